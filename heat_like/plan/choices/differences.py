"""Where two values differ, down to the keys of maps and the items of lists."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from heat_like.plan.choices.changes import same
from heat_like.secrecy import MASK, Secrecy, within
from heat_like.template.evaluator.evaluation import holds_unknown

Path = tuple[str | int, ...]
# They stand for texts that are compared and not shown.
CONTENT, OTHER_CONTENT = "(content)", "(other content)"
_ABSENT = object()


class Difference(NamedTuple):
    """Both values are fit to show: hidden ones are masked, and unknown or absent ones are null."""

    path: Path
    old: Any
    new: Any
    is_unknown: bool = False


def differences(path: Path, old: Any, new: Any, secrecy: Secrecy) -> Iterator[Difference]:
    """`secrecy` is that of both sides. Nothing is told of the inside of a hidden value, not even its keys."""
    old, new = (None if side is _ABSENT else side for side in (old, new))
    if same(old, new):
        return
    parts: list[tuple[Any, Any, Any]] = []
    if secrecy is not True and _is_taken_apart(dict, old, new, secrecy):
        parts = [(key, (old or {}).get(key, _ABSENT), new.get(key, _ABSENT)) for key in new | (old or {})]
    elif not secrecy and _is_taken_apart(list, old, new, secrecy):
        parts = list(_aligned(old or [], new))
    # What is absent shows as null, so a null that comes or goes can be seen only in the whole.
    if parts and not (old is not None and any(_is_null_against_absent(*sides) for _, *sides in parts)):
        for key, before, after in parts:
            yield from differences((*path, key), before, after, within(secrecy, key))
    else:
        is_unknown = holds_unknown(new)
        shown = (MASK if secrecy and side is not None else side for side in (old, None if is_unknown else new))
        yield Difference(path, next(shown), next(shown), is_unknown)


def dotted(path: Path) -> str:
    def step(key: str | int) -> str:
        is_word = isinstance(key, str) and key and not any(char in '.[]"' or char.isspace() for char in key)
        return f".{key}" if is_word else f"[{json.dumps(key, ensure_ascii=False)}]"

    return "".join(map(step, path)).removeprefix(".")


def _is_null_against_absent(old: Any, new: Any) -> bool:
    return (old is None and new is _ABSENT) or (old is _ABSENT and new is None)


def _is_taken_apart(kind: type, old: Any, new: Any, secrecy: Secrecy) -> bool:
    """If both are of that kind. A value that is new is taken apart only if some of it is unknown or hidden."""
    if not isinstance(new, kind):
        return False
    return isinstance(old, kind) or (old is None and bool(new) and (bool(secrecy) or holds_unknown(new)))


def _aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any, Any]]:
    """The items that both end with are left out, so that one more item is one difference."""
    tail = 0
    while len(old) != len(new) and tail < min(len(old), len(new)) and same(old[-1 - tail], new[-1 - tail]):
        tail += 1
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    for index in range(max(len(old), len(new))):
        yield index, old[index] if index < len(old) else _ABSENT, new[index] if index < len(new) else _ABSENT
