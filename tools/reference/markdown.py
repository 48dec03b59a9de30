"""Turns the code's texts into pieces of Markdown."""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Sequence


class Undescribed(Exception):
    """The code has no text for something that a reference lists."""


def prose(text: str | None, subject: str) -> str:
    """The first paragraph of a help text or a docstring, on one line. Only what is in backquotes is markup."""
    if not text:
        raise Undescribed(f"Nothing describes {subject}: give it a help text, a description or a docstring.")
    line = " ".join(inspect.cleandoc(text).partition("\n\n")[0].split())
    return re.sub(r"`[^`]*`|([\\*<$\[]|(?<!\w)_)", lambda match: f"\\{match[1]}" if match[1] else match[0], line)


def code(value: object) -> str:
    return f"`{value if isinstance(value, str) and value else json.dumps(value)}`"


def codes(values: Iterable[object]) -> str:
    return ", ".join(map(code, values))


def bounds(least: float | None, most: float | None) -> str:
    if least is not None and most is not None:
        return f"From {least} to {most}."
    if least is not None:
        return f"At least {least}."
    return "" if most is None else f"At most {most}."


def sentences(*parts: object) -> str:
    """Those that are not empty or false."""
    return " ".join(str(part) for part in parts if part)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def link_to(heading: str) -> str:
    return f"[`{heading}`](#{re.sub(r'[^a-z0-9_ -]', '', heading.lower()).replace(' ', '-')})"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (columns, *rows)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])
