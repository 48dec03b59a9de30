"""Messages for the person at the terminal. They go to standard error, so that results can be piped."""

import re
import shlex
import sys
from argparse import Namespace

from heat_like.errors import HeatLikeError
from heat_like.sources.names import as_typed

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The file of a `file:line` that starts a message, or ends a status reason. Other paths may be users' values.
_LOCATION = re.compile(r"(?:^|(?<=\()|(?<=, at ))/[^\n:]*(?=:\d)", re.MULTILINE)


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def tell(message: str) -> None:
    print(printable(_LOCATION.sub(lambda match: as_typed(match[0]), message)), file=sys.stderr, flush=True)


def report_error(error: HeatLikeError) -> None:
    is_rendered = re.match(r"(.*:\d+:\d+: )?error: ", error.message)
    tell(error.message if is_rendered else f"error: {error.message}")


def confirm(question: str, arguments: Namespace) -> bool:
    """Only a terminal is asked."""
    if arguments.yes or sys.stdin is None or not sys.stdin.isatty():
        return True
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = ""
    try:
        answer = sys.stdin.readline()
    finally:
        if not answer.endswith("\n"):  # after Control-C or Control-D, the question's line is still open
            print(file=sys.stderr)
    return answer.strip().lower().startswith("y")


def command_line(arguments: Namespace, *words: str) -> str:
    """A command to suggest, which reaches the same store or server as this one."""
    flags = [f"--config-file={name}" for name in arguments.config_file]
    for name in ("state_dir", "url", "os_cloud", "os_cacert"):
        if (value := getattr(arguments, name)) is not None:
            flags.append(f"--{name.replace('_', '-')}={value}")
    if arguments.transport_url is not None:
        flags.append("--transport-url=URL")  # it holds a password
    return shlex.join(["heat-like", *words, *flags])
