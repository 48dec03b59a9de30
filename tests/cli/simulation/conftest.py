import json
from collections import namedtuple

import pytest

Simulated = namedtuple("Simulated", "status result err")


@pytest.fixture
def simulate(cli, write):
    """Gives the status, the result if the template was run, and what went to standard error."""

    def run(template, *flags, **files):
        write("main.yaml", template)
        for name, text in files.items():
            write(name.replace("_", "."), text)
        status, out, err = cli("stack", "create", "demo", "-t", "main.yaml", "--simulate", "-f", "json", *flags)
        return Simulated(status, out and json.loads(out), err)

    return run


@pytest.fixture
def outputs(simulate):
    def run(*arguments, **files):
        status, result, err = simulate(*arguments, **files)
        assert status == 0, err
        return result["outputs"]

    return run


@pytest.fixture
def order(simulate):
    """A line for each step: its waves, its name, and what it waited for."""

    def run(*arguments, **files):
        status, result, err = simulate(*arguments, **files)
        assert status == 0, err
        return [
            " ".join([f"{step['wave']}-{step['last_wave']}", step["name"], *step["waited_for"]])
            for step in result["steps"]
        ]

    return run
