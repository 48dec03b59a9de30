import io
import sys
from argparse import Namespace

import pytest

from heat_like.cli.terminal import confirm


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("typed", "agrees", "after"),
    [
        pytest.param(" Yes\n", True, "", id="yes"),
        pytest.param("\n", False, "", id="no is the default"),
        pytest.param("", False, "\n", id="Control-D ends the line"),
    ],
)
def test_a_question(monkeypatch, capsys, typed, agrees, after):
    monkeypatch.setattr(sys, "stdin", Keyboard(typed))
    assert (confirm("Go?", Namespace(yes=False)), capsys.readouterr().err) == (agrees, f"Go? [y/N] {after}")
