import json

import pytest


@pytest.fixture
def tree(cli):
    """The lines that `explain` prints, without the branches."""

    def run(*arguments):
        result = cli("explain", *arguments)
        assert result.status == 0, result.err
        return [line.replace("│", " ").replace("├─", "  ").replace("└─", "  ") for line in result.out.splitlines()]

    return run


@pytest.fixture
def steps(cli):
    """Every step of the JSON, parents first."""

    def run(*arguments):
        result = cli("explain", *arguments, "-f", "json")
        assert result.status == 0, result.err
        found = [json.loads(result.out)]
        for step in found:
            found += step["sources"]
        return found

    return run
