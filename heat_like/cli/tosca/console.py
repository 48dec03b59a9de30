"""What opera writes to standard output: progress, questions and documents."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

from heat_like.cli.saving import save
from heat_like.cli.terminal import printable
from heat_like.errors import HeatLikeError

_ANSWERS = {"": True, "y": True, "yes": True, "n": False, "no": False}


def say(text: str, end: str = "\n") -> None:
    try:
        print(printable(text), end=end, flush=True)
    except BrokenPipeError:  # a reader that has gone must not stop the work
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def agrees(caution: str, arguments: Namespace) -> bool:
    """As in opera, a pipe may answer too, and an empty line is a yes."""
    if arguments.force:
        return True
    say(caution)
    while True:
        say("Do you want to continue? (Y/n): ", end="")
        try:
            line = sys.stdin.readline() if sys.stdin else ""
        except (OSError, UnicodeDecodeError):
            line = ""
        if not line:
            say("")
            raise HeatLikeError("no answer came, so nothing was done. --force goes on without asking.")
        if (answer := _ANSWERS.get(line.strip().lower())) is not None:
            return answer
        say("Answer y or n.")


def write_document(document: dict[str, Any], arguments: Namespace) -> None:
    """Both formats escape all but ASCII, as opera's do."""
    if arguments.format == "json":
        text = json.dumps(document, indent=2) + "\n"
    else:
        from heat_like.template.loading.dumping import dump

        text = dump(document, sort_keys=False)
    if arguments.output is None:
        print(text, end="")
    else:
        save(arguments.output, text)
