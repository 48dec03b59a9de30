"""HOT's functions on lists and maps."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue, Function, form_of
from heat_like.template.evaluator.nodes import items_of
from heat_like.template.evaluator.text import as_text
from heat_like.template.limits.budget import current_budget
from heat_like.template.limits.sizes import ITEM
from heat_like.template.problems import type_name


class RepeatLists(Function):
    """`{for_each, template}`: a copy of the template for each combination of the lists' items."""

    takes_maps: ClassVar[bool] = False
    typed_early = ("for_each", "permutations")

    def apply(self, *, for_each: dict[str, Any], template: Any, **ignored: Any) -> Any:
        return self.combine(for_each, template, True)

    def combine(self, for_each: dict[str, Any], template: Any, permutations: bool) -> Any:
        if not for_each:
            raise BadValue("for_each is empty")
        columns = [self._column(items) for items in for_each.values()]
        if not permutations and len({len(items) for items in for_each.values() if items is not None}) > 1:
            raise BadValue("without permutations, the lists of for_each must have the same length")
        if not all(columns):
            return []
        budget = current_budget()
        size = ITEM + budget.measure(template)
        for column in columns if permutations else columns[:1]:
            budget.allow(size := size * len(column))
        rows = itertools.product(*columns) if permutations else zip(*columns, strict=True)
        filler = _Filler(size)
        return [filler.fill(template, list(zip(for_each, row, strict=True))) for row in rows]

    def _column(self, items: Any) -> list[str]:
        if not (items is None or isinstance(items, list) or (self.takes_maps and isinstance(items, dict))):
            raise BadValue(f"for_each takes lists, not {type_name(items)}")
        for item in items or ():
            if isinstance(item, dict | list):
                raise BadValue(f"a placeholder stands for text, not for {type_name(item)}")
        return [as_text(item) for item in items or ()]


class RepeatMaps(RepeatLists):
    """`{for_each, template}`: a copy of the template for each combination of list items or map keys."""

    takes_maps = True


class Repeat(RepeatMaps):
    """`{for_each, template, permutations}`: a copy of the template for each combination, or each row, of items."""

    def apply(self, *, for_each: dict[str, Any], template: Any, permutations: bool = True, **ignored: Any) -> Any:
        return self.combine(for_each, template, permutations)


class _Filler:
    """Makes the copies of a template. `size` is theirs before any placeholder is replaced."""

    def __init__(self, size: int) -> None:
        self._budget, self._size = current_budget(), size

    def fill(self, template: Any, replacements: list[tuple[str, str]]) -> Any:
        self._budget.tick()
        if isinstance(template, str):
            for placeholder, text in replacements:
                if count := template.count(placeholder):
                    self._size += count * (len(text) - len(placeholder))
                    self._budget.allow(self._size)
                    template = template.replace(placeholder, text)
                self._budget.tick()
        elif isinstance(template, list):
            return [self.fill(item, replacements) for item in template]
        elif isinstance(template, dict):
            return {self.fill(key, replacements): self.fill(item, replacements) for key, item in template.items()}
        return template


class MapMerge(Function):
    """`[map, ...]`: one map with the keys of all; a later value wins."""

    checks_form_early = False

    def apply(self, *each_item: dict[str, Any] | None) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for item in each_item:
            merged.update(item or {})
        return merged


class MapReplace(Function):
    """`[map, {keys, values}]`: the map with some keys renamed and some values exchanged."""

    checks_form_early = False

    def apply(self, original: dict[str, Any] | None, replacements: dict[str, Any] | None) -> dict[str, Any]:
        original, replacements = original or {}, replacements or {}
        keys, values = replacements.get("keys") or {}, replacements.get("values") or {}
        if replacements.keys() - {"keys", "values"} or not (isinstance(keys, dict) and isinstance(values, dict)):
            raise BadValue("its second item takes a map under keys, a map under values, or both")
        result: dict[str, Any] = {}
        for key, value in original.items():
            if (new_key := keys.get(key)) is not None and (new_key := as_text(new_key)) != key:
                if new_key in original or new_key in result:
                    raise BadValue("the new key {} is taken", new_key)
                key = new_key
            result[key] = values.get(value, value) if isinstance(value, str) else value
        return result


class Filter(Function):
    """`[values, list]`: the list without those values."""

    def could_be_meant(self) -> bool:
        forms = map(form_of, items_of(self.arguments) or ())
        return super().could_be_meant() and all(form in (UNKNOWN, None) or isinstance(form, list) for form in forms)

    def apply(self, values: Any, items: Any) -> Any:
        if not items:
            return items
        for argument in (items, values or []):
            if not isinstance(argument, list):
                raise BadValue(f"it takes two lists, not {type_name(argument)}")
        unwanted = {key for key, _ in _with_keys(values or ())}
        return [item for key, item in _with_keys(items) if key not in unwanted]


class ListConcat(Function):
    """`[list, ...]`: one list with the items of all."""

    checks_form_early = False

    def apply(self, *each_item: list[Any] | None) -> list[Any]:
        return self.select(item for items in each_item for item in items or ())

    def select(self, items: Iterable[Any]) -> list[Any]:
        return list(items)


class ListConcatUnique(ListConcat):
    """`[list, ...]`: one list with the first of each item."""

    def select(self, items: Iterable[Any]) -> list[Any]:
        first: dict[Any, Any] = {}
        for key, item in _with_keys(items):
            first.setdefault(key, item)
        return list(first.values())


def _with_keys(items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    budget = current_budget()
    for item in items:
        budget.tick()  # numbers can be chosen to share a hash
        yield _hashable(item), item


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


class Contains(Function):
    """`[value, list]`: whether the list, or the text, holds the value."""

    def apply(self, value: Any, sequence: list[Any] | str) -> bool:
        if isinstance(sequence, str) and not isinstance(value, str):
            raise BadValue(f"text can hold only text, not {type_name(value)}")
        return value in sequence
