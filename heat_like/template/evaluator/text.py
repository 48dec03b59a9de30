"""Joining, splitting and substituting text, which the languages share under different names."""

import json
from typing import Any, ClassVar

from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.limits.budget import current_budget
from heat_like.template.limits.sizes import ITEM
from heat_like.template.problems import type_name


def as_text(value: Any) -> str:
    """A value as Heat writes it into text."""
    if isinstance(value, dict | list):
        return json.dumps(value, sort_keys=True)
    return "" if value is None else str(value)


def as_index(index: Any) -> int:
    try:
        return int(index)
    except (TypeError, ValueError):
        raise BadValue("the index {} is not a whole number", index) from None


def substitute(text: str, replacements: dict[str, str]) -> tuple[str, list[str]]:
    """Replace longer keys first, and never inside a replacement. Also gives the keys that were not met."""
    pieces, unused = [text], []  # pieces at odd places are replacements
    budget, size = current_budget(), len(text)
    for key in sorted(replacements, key=lambda key: (-len(key), key)):
        if not key:
            raise BadValue("a placeholder cannot be empty")
        budget.tick()
        before, split = len(pieces), []
        for place, piece in enumerate(pieces):
            if place % 2 or key not in piece:
                split.append(piece)
                continue
            size += piece.count(key) * (ITEM + len(replacements[key]) - len(key))
            budget.allow(size)
            for part in piece.split(key):
                split += (part, replacements[key])
            split.pop()
        pieces = split
        if len(pieces) == before:
            unused.append(key)
    return "".join(pieces), unused


def scalar_replacements(params: dict[str, Any]) -> dict[str, str]:
    for key, value in params.items():
        if isinstance(value, dict | list):
            raise BadValue(f"in this template version, the value of {{}} cannot be {type_name(value)}", key)
    return {key: as_text(value) for key, value in params.items()}


class Join(Function):
    """`[delimiter, list]`: the items of a list of texts, joined."""

    item_types: ClassVar[tuple[type, ...]] = (str, type(None))

    def apply(self, delimiter: str, items: Any) -> str:
        return join(delimiter, self.texts(items))

    def texts(self, items: Any) -> list[str]:
        if items and not isinstance(items, list):
            raise BadValue(f"it joins lists, not {type_name(items)}")
        for item in items or ():
            if type(item) not in self.item_types:
                raise BadValue(f"it cannot join {{}}, which is {type_name(item)}", item)
        return [self.text(item) for item in items or ()]

    def text(self, item: Any) -> str:
        return as_text(item)


def join(delimiter: str, texts: list[str]) -> str:
    current_budget().allow(len(delimiter) * (len(texts) - 1) + sum(map(len, texts)))
    return delimiter.join(texts)


def split(text: str, delimiter: str | None) -> list[str]:
    if delimiter == "":
        raise BadValue("the delimiter is empty")
    budget = current_budget()
    pieces = text.split(delimiter, budget.limits.max_value_size // ITEM)
    budget.allow(len(pieces) * ITEM)
    return pieces
