"""Users' names as text that can be shown, and fitted to a width in a monospaced font."""

import re
import unicodedata
from functools import lru_cache

_ELLIPSIS = "…"
# Controls, halves of pairs, what XML cannot hold, and the marks that would turn the text around them.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile("[-_./: ]|[a-z](?=[A-Z])")


def visible(text: str) -> str:
    """What cannot be shown is spelt out, as in `\\x1b`."""
    return _UNSEEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells_of, text))


def shortened(text: str, width: int) -> str:
    """It keeps its end, which tells most about a type or a file."""
    tail = _fitting(text[: -4 * width : -1], width)[::-1]
    return text if tail == text else _ELLIPSIS + _fitting(tail[::-1], width - 1)[::-1]


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    lines: list[str] = []
    while len(lines) < most_lines - 1 and (line := _fitting(text[: 4 * width], width)) != text:
        cut = max((found.end() for found in _BREAKS.finditer(line)), default=0)
        lines.append(line[:cut] if cut > len(line) / 2 else line)
        text = text[len(lines[-1]) :]
    return [*lines, shortened(text, width)]


def _fitting(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    for index, character in enumerate(text):
        if (width := width - _cells_of(character)) < 0:
            return text[:index]
    return text


@lru_cache(4096)
def _cells_of(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
