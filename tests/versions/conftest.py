import re

import pytest


@pytest.fixture
def upgrade(cli, write):
    """Runs the command on a text, for standard output."""
    return lambda text, *flags, to="wallaby": cli(
        "template", "upgrade", write("t.yaml", text), "--to", to, "-o", "-", *flags
    )


@pytest.fixture
def upgraded(upgrade):
    def run(text, *flags, **options):
        result = upgrade(text, *flags, **options)
        assert result.status == 0, result.err
        return result.out

    return run


@pytest.fixture
def refusals(upgrade):
    """Each error, after its line."""

    def run(text, *flags, **options):
        result = upgrade(text, *flags, **options)
        assert (result.status, result.out) == (1, "")
        return [
            " ".join(found).strip() for found in re.findall(r"(?m)^(?:t\.yaml:(\d+):\d+: )?error: (.*)", result.err)
        ]

    return run
