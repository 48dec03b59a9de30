"""Plays a transcript: lines `$ command`, each followed by what it prints."""

import logging
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from heat_like.cli.main import main

_LITERAL_QUOTES = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_PLAIN_COMMAND = re.compile(r"heat-like [\w =./:,@%+-]*")


@dataclass(frozen=True)
class Exchange:
    command: str
    expected: str
    line: int


def exchanges(transcript, first_line=1):
    found = re.finditer(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)
    assert transcript.startswith("$ "), f"line {first_line}: a console block starts with `$ `"
    return [
        Exchange(match[1].replace("\\\n", ""), match[2], first_line + transcript.count("\n", 0, match.start()))
        for match in found
    ]


def matches(expected, printed):
    """A line `...` stands for any lines, and `...` within a line for any text."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in _lines(expected)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in _lines(printed))) is not None


def _lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


class Console:
    """A shell in the current folder. What `pip install` adds goes to `packages`, and never to the environment."""

    def __init__(self, packages):
        self.packages = packages
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(packages),
            "PIP_TARGET": str(packages),
            "PIP_NO_INDEX": "true",
            "PIP_NO_DEPS": "true",
            "PIP_NO_BUILD_ISOLATION": "false",  # pip reads this one as "build isolation"
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_DISABLE_PIP_VERSION_CHECK": "true",
        }

    def play(self, transcript, first_line=1):
        """Gives the first thing that differs from the transcript, or None."""
        status, played = 0, exchanges(transcript, first_line)
        for exchange, following in zip(played, [*played[1:], None], strict=True):
            status, printed = (0, f"{status}\n") if exchange.command == "echo $?" else self.run(exchange.command)
            where = f"line {exchange.line}: $ {exchange.command}"
            if not matches(exchange.expected, printed):
                return f"{where}\nprinted:\n{printed}\nbut the page shows:\n{exchange.expected}"
            if status and (following is None or following.command != "echo $?"):
                return f"{where}\nexited with {status}, and no `$ echo $?` follows"
        return None

    def run(self, command):
        """Gives the exit status, and both streams as one text."""
        with tempfile.TemporaryFile("w+", encoding="utf-8") as screen:
            # A new process takes most of a second, and only a shell's syntax or a new plug-in needs one.
            if _PLAIN_COMMAND.fullmatch(_LITERAL_QUOTES.sub("", command)) and not self.packages.exists():
                status = _run_here(shlex.split(command)[1:], screen)
            else:
                shell, variables = ["bash", "-o", "pipefail", "-c", command], os.environ | self.variables
                streams = {"stdin": subprocess.DEVNULL, "stdout": screen, "stderr": screen}
                status = subprocess.run(shell, env=variables, **streams).returncode
            screen.seek(0)
            return status, screen.read()


def _run_here(arguments, screen):
    with (
        open(os.devnull) as nothing,
        mock.patch.object(sys, "stdin", nothing),
        mock.patch.object(logging.root, "handlers", []),
        redirect_stdout(screen),
        redirect_stderr(screen),
    ):
        try:
            return main(arguments)
        except SystemExit as exit:
            return exit.code or 0
