"""Messages for the person at the terminal. They go to standard error, so that results can be piped."""

import os
import re
import shlex
import sys
from argparse import Namespace

from heat_like.errors import HeatLikeError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The file of a `file:line` that starts a message, or ends a status reason. Other paths may be users' values.
_LOCATION = re.compile(r"(?:^|(?<=\()|(?<=, at ))/[^\n:]*(?=:\d)", re.MULTILINE)
_typed_folders: dict[str, str] = {}


def absolute(path: str) -> str:
    """Files are known by absolute names, and shown as they were typed."""
    if "://" in path:
        return path
    full = os.path.abspath(path)
    _typed_folders[os.path.dirname(full)] = os.path.dirname(path)
    return full


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def tell(message: str) -> None:
    print(printable(_LOCATION.sub(lambda match: _as_typed(match[0]), message)), file=sys.stderr, flush=True)


def report_error(error: HeatLikeError) -> None:
    is_rendered = re.match(r"(.*:\d+:\d+: )?error: ", error.message)
    tell(error.message if is_rendered else f"error: {error.message}")


def confirm(question: str, arguments: Namespace) -> bool:
    """Only a terminal is asked."""
    if arguments.yes or sys.stdin is None or not sys.stdin.isatty():
        return True
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower().startswith("y")


def command_line(arguments: Namespace, *words: str) -> str:
    """A command to suggest, which reaches the same store or server as this one."""
    flags = [f"--config-file={name}" for name in arguments.config_file]
    for name in ("state_dir", "url", "os_cloud", "os_cacert"):
        if (value := getattr(arguments, name)) is not None:
            flags.append(f"--{name.replace('_', '-')}={value}")
    if arguments.transport_url is not None:
        flags.append("--transport-url=URL")  # it holds a password
    return shlex.join(["heat-like", *words, *flags])


def _as_typed(path: str) -> str:
    folder = os.path.dirname(path)
    while folder not in _typed_folders and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if folder in _typed_folders:
        return os.path.join(_typed_folders[folder], os.path.relpath(path, folder))
    return path.removeprefix(os.getcwd() + "/")
