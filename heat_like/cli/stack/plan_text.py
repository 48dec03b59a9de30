"""A plan as text for people."""

import difflib
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from heat_like.cli.terminal import printable
from heat_like.rpc.client import messages
from heat_like.secrecy import MASK

_GREEN, _YELLOW, _RED, _CYAN = "32", "33", "31", "36"
# A sign, a colour and a participle.
_LOOKS = {
    "create": ("+", _GREEN, "created"),
    "update": ("~", _YELLOW, "updated"),
    "replace": ("-/+", _RED, "replaced"),
    "delete": ("-", _RED, "deleted"),
    "retain": ("<", _CYAN, "left in place"),
}
_OTHER_PARTS = ("metadata", "type", "external_id", "deletion_policy", "update_replace_policy")
_INDENT = " " * 6
# A longer name or value does not widen its column for the others.
_WIDEST_COLUMN = 40
_LONGEST_VALUE, _MOST_LINES_COMPARED, _MOST_LINES_SHOWN = 200, 2000, 40


def print_plan(plan: messages.Plan, stream: TextIO) -> None:
    has_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line, colour in _lines(plan):
        line = printable(line).replace("\n", "\\n").rstrip()
        print(f"\x1b[{colour}m{line}\x1b[0m" if colour and has_colour else line, file=stream)


def _lines(plan: messages.Plan) -> Iterator[tuple[str, str]]:
    changes, name = plan["resources"], plan["stack_name"]
    if not (changes or plan["differences"] or plan["is_new"]):
        yield f"No changes to the stack {name}.", ""
        return
    yield f"The stack {name} {'does not exist, and will be created' if plan['is_new'] else 'will be updated'}.", ""
    paths = [printable("/".join(change["path"])) for change in changes]
    widths = _width(paths), _width([change["resource_type"] for change in changes])
    yield from [("", "")] * bool(changes)
    for path, change in zip(paths, changes, strict=True):
        sign, colour, done = _LOOKS[_kind(change)]
        verdict = f"{'will' if change['is_certain'] else 'may'} be {done}"
        if change["is_retained"] and change["action"] == "replace":
            verdict += ", and the old one left in place"
        yield f"{sign:>3} {path:{widths[0]}}  {change['resource_type']:{widths[1]}}  {verdict}", colour
        yield from ((f"{_INDENT}# {cause}", "") for cause in change["causes"])
        if change["has_unknown_content"]:
            risk = "" if change["action"] == "create" else ": anything in it may be replaced or deleted"
            yield f"{_INDENT}# its content is known only after apply{risk}", ""
        forces = "forces replacement" if change["is_certain"] else "may force replacement"
        yield from _fields(change["differences"], _INDENT, change["action"] == "create", forces)
    if plan["differences"]:
        yield "", ""
        yield from _fields(plan["differences"], " " * 4, plan["is_new"], "")
    yield "", ""
    yield _summary(changes), ""


def _kind(change: messages.ResourceChange) -> str:
    return "retain" if change["is_retained"] and change["action"] == "delete" else change["action"]


def _fields(fields: list[messages.FieldChange], indent: str, is_new: bool, forces: str) -> Iterator[tuple[str, str]]:
    names = [_name(field["field"]) for field in fields]
    width = _width(names)
    for name, field in zip(names, fields, strict=True):
        old, new = field["old"], field["new"]
        remark, colour = (f"  # {forces}", _RED) if field["forces_replacement"] else ("", "")
        if isinstance(old, str) and isinstance(new, str) and old.splitlines() != new.splitlines() and "\n" in old + new:
            yield f"{indent}{name:{width}}{remark}", colour
            yield from ((f"{indent}  {line}", {"+": _GREEN, "-": _RED}.get(line[0], "")) for line in _diff(old, new))
            continue
        before, after = _values(old, new)
        after = "(known after apply)" if field["is_unknown"] else after
        yield f"{indent}{name:{width}}  {after if is_new else f'{before} -> {after}'}{remark}", colour


def _name(field: str) -> str:
    """Properties go by their names alone, unless another part of a resource has that name."""
    short = field.removeprefix("properties.")
    return field if short.partition(".")[0].partition("[")[0] in _OTHER_PARTS else short


def _values(old: Any, new: Any) -> list[str]:
    """Long ones are cut to the place where they part."""
    texts = [MASK if value == MASK else json.dumps(value, ensure_ascii=False) for value in (old, new)]
    parting = next(
        (index for index, pair in enumerate(zip(*texts, strict=False)) if pair[0] != pair[1]), min(map(len, texts))
    )
    start = parting - _LONGEST_VALUE // 4 if parting > _LONGEST_VALUE // 2 and texts[0] != texts[1] else 0
    end = start + _LONGEST_VALUE
    return ["..." * bool(start) + text[start:end] + "..." * (len(text) > end) for text in texts]


def _diff(old: str, new: str) -> list[str]:
    sides = old.splitlines(), new.splitlines()
    if max(map(len, sides)) > _MOST_LINES_COMPARED:  # comparing can take the square of the time
        return [" -> ".join(_values(old, new))]
    found = list(difflib.unified_diff(*sides, n=1, lineterm=""))[3:]
    lines = ["..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in found]
    more = [f"... and {len(lines) - _MOST_LINES_SHOWN} more lines, which -f json has"]
    return lines[:_MOST_LINES_SHOWN] + more * (len(lines) > _MOST_LINES_SHOWN)


def _summary(changes: list[messages.ResourceChange]) -> str:
    counts = Counter((_kind(change), change["is_certain"]) for change in changes)
    certain = [f"{counts[kind, True]} to {kind}" for kind in _LOOKS if kind != "retain" or counts[kind, True]]
    possible = [f"{counts[kind, False]} may be {done}" for kind, (*_, done) in _LOOKS.items() if counts[kind, False]]
    return f"Plan: {'; '.join(filter(None, [', '.join(certain), ', '.join(possible)]))}."


def _width(texts: list[str]) -> int:
    return max((len(text) for text in texts if len(text) <= _WIDEST_COLUMN), default=1)
