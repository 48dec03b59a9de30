"""Where two values differ, down to the keys of maps and the items of lists."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from heat_like.plan.choices.changes import same
from heat_like.secrecy import MASK, Secrecy, within
from heat_like.template.evaluator.evaluation import holds_unknown

Path = tuple[str | int, ...]
_ABSENT = object()


class Difference(NamedTuple):
    """Both values are fit to show: hidden ones are masked, and unknown or absent ones are null."""

    path: Path
    old: Any
    new: Any
    is_unknown: bool = False


def differences(path: Path, old: Any, new: Any, secrecy: Secrecy) -> Iterator[Difference]:
    """`secrecy` is that of both sides. Nothing is told of the inside of a hidden value, not even its keys."""
    if same(old, new):
        return
    old, new = (None if side is _ABSENT else side for side in (old, new))
    if secrecy is not True and _are_both(dict, old, new, secrecy):
        old, new = old or {}, new or {}
        for key in new | old:
            yield from differences((*path, key), old.get(key, _ABSENT), new.get(key, _ABSENT), within(secrecy, key))
    elif not secrecy and _are_both(list, old, new, secrecy):
        for index, before, after in _aligned(old or [], new):
            yield from differences((*path, index), before, after, False)
    else:
        is_unknown = holds_unknown(new)
        shown = (MASK if secrecy and side is not None else side for side in (old, None if is_unknown else new))
        yield Difference(path, next(shown), next(shown), is_unknown)


def dotted(path: Path) -> str:
    def step(key: str | int) -> str:
        is_word = isinstance(key, str) and key and not any(char in '.[]"' or char.isspace() for char in key)
        return f".{key}" if is_word else f"[{json.dumps(key, ensure_ascii=False)}]"

    return "".join(map(step, path)).removeprefix(".")


def _are_both(kind: type, old: Any, new: Any, secrecy: Secrecy) -> bool:
    """A new value is taken apart only if some of it is unknown or hidden."""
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
