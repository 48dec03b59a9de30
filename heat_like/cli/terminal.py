"""Messages for the person at the terminal. They go to standard error, so that results can be piped."""

import os
import re
import sys

from heat_like.errors import HeatLikeError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_as_typed: dict[str, str] = {}


def absolute(path: str) -> str:
    """Files are known by absolute names, and shown as they were typed."""
    if "://" in path:
        return path
    _as_typed[full := os.path.abspath(path)] = path
    if folder := os.path.dirname(path):
        _as_typed[os.path.dirname(full).rstrip("/") + "/"] = folder.rstrip("/") + "/"
    return full


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def tell(message: str) -> None:
    names = {os.getcwd().rstrip("/") + "/": "", **_as_typed}
    names.pop("/", None)
    if names:
        # Only where a name starts a location, `file:line`: elsewhere it may be part of a quoted line or value.
        starts = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        message = re.sub(
            rf"(?:^|(?<=[ (]))({starts})(?=[^\s:]*:\d)", lambda m: names[m[1]], message, flags=re.MULTILINE
        )
    print(printable(message), file=sys.stderr, flush=True)


def report_error(error: HeatLikeError) -> None:
    is_rendered = re.match(r"(.*:\d+:\d+: )?error: ", error.message)
    tell(error.message if is_rendered else f"error: {error.message}")
