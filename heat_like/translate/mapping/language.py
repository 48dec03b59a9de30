"""The expressions of a mapping.

`$name.member` reads a fact, a step or a value of the subject, and passes through lists. `{$function: arguments}` is a
call. All else is data, from which nulls are dropped, and then the maps and lists that have become empty.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Where
from heat_like.template.problems import type_name
from heat_like.translate.inputs import Settler
from heat_like.translate.values import Call, Input, Value, call, is_plain

ITEM, INDEX = "item", "index"
# The fewest and the most arguments of each function.
ARITY = {
    **dict.fromkeys(("$first", "$max", "$concat", "$all", "$any", "$flatten"), (1, 99)),
    **dict.fromkeys(("$not", "$as_map", "$as_text", "$entries"), (1, 1)),
    **dict.fromkeys(("$equals", "$each"), (2, 2)),
    "$if": (2, 3),
    "$pick": (2, 99),
}
_PAIR = r"\s*[\w.:/-]+\s*="


class Scope(Protocol):
    settler: Settler

    def read(self, path: list[str]) -> Value: ...

    def within(self, item: Value, index: int) -> "Scope":
        """The same, with `$item` and `$index`."""


def as_path(expression: Any) -> list[str] | None:
    return expression[1:].split(".") if isinstance(expression, str) and expression.startswith("$") else None


def as_call(expression: Any) -> tuple[str, list[Any]] | None:
    if not isinstance(expression, dict) or len(expression) != 1 or not (name := next(iter(expression))).startswith("$"):
        return None
    return name, expression[name] if isinstance(expression[name], list) else [expression[name]]


def walk(expression: Any, where: Where, has_item: bool = False) -> Iterator[tuple[Any, Where, bool]]:
    """Each part with its place, and whether `$item` means something there."""
    yield expression, where, has_item
    is_loop = where.path[-1:] == ("$each",)
    if isinstance(expression, dict | list):
        for key, part in expression.items() if isinstance(expression, dict) else enumerate(expression):
            yield from walk(part, where.at(key), has_item or (is_loop and key == 1))


def is_true(value: Value, scope: Scope) -> bool:
    """What is not known yet counts as given."""
    value = scope.settler.settle(value) if scope.settler.kind_of(value) == "boolean" else value
    return not (value is None or value is False or value == [] or value == {})


def evaluate(expression: Any, scope: Scope) -> Value:
    """Raises BadValue."""
    if path := as_path(expression):
        return scope.read(path)
    if found := as_call(expression):
        return _call(*found, scope)
    if isinstance(expression, list) and expression:
        return _kept([evaluate(item, scope) for item in expression])
    if isinstance(expression, dict) and expression:
        entries = ((key, evaluate(item, scope)) for key, item in expression.items())
        return {key: item for key, item in entries if item is not None} or None
    return expression


def holds(rule: dict[str, Any], scope: Scope) -> bool:
    """Whether its `when` is true, or it has none."""
    return "when" not in rule or is_true(evaluate(rule["when"], scope), scope)


def items_of(value: Value, scope: Scope) -> list[Value]:
    """A lone value counts as a list of one."""
    value = scope.settler.settle(value) if isinstance(value, Input | Call) else value
    return [] if value is None or value is UNKNOWN else value if isinstance(value, list) else [value]


def _call(name: str, arguments: list[Any], scope: Scope) -> Value:
    # These evaluate no more than they use, so that a fact that they pass over is seen to be dropped.
    values = (evaluate(argument, scope) for argument in arguments)
    if name == "$first":
        return next((value for value in values if value is not None), None)
    if name in ("$all", "$any"):
        return (all if name == "$all" else any)(is_true(value, scope) for value in values)
    if name == "$if":
        return evaluate([*arguments, None][1 if is_true(next(values), scope) else 2], scope)
    if name == "$each":
        items = enumerate(items_of(next(values), scope))
        return _kept([evaluate(arguments[1], scope.within(item, index)) for index, item in items])
    return _EAGER[name](list(values), scope)


def _kept(values: list[Value]) -> list[Value] | None:
    return [value for value in values if value is not None] or None


def _as_map(value: Value, scope: Scope) -> Value:
    """`a=1,b=2` as a map. Other text goes under the key `meta`."""
    if isinstance(value, dict | None) or (value := scope.settler.settle(value)) is UNKNOWN or isinstance(value, dict):
        return value
    if isinstance(value, list):
        raise BadValue(f"it must be text or a map, not {type_name(value)}")
    if not re.match(_PAIR, text := str(value)):
        return {"meta": text}
    pairs = (pair.partition("=") for pair in re.split(f",(?={_PAIR})", text))
    return {key.strip(): item for key, _, item in pairs}


def _as_text(value: Value, scope: Scope) -> Value:
    value = scope.settler.settle(value) if scope.settler.kind_of(value) in ("json", "any") else value
    if not isinstance(value, dict):
        return value if value is None or isinstance(value, str) else call("concat", [value])
    return call("concat", [piece for key, item in value.items() for piece in (",", f"{key}=", item)][1:])


def _entries(value: Value, scope: Scope) -> Value:
    value = _as_map(value, scope)
    return None if value in (None, UNKNOWN) else [{"key": key, "value": item} for key, item in value.items()]


def _equals(values: list[Value], scope: Scope) -> bool:
    left, right = (value if is_plain(value) else scope.settler.settle(value) for value in values)
    return bool(left == right)


_EAGER: dict[str, Callable[[list[Value], Scope], Value]] = {
    "$not": lambda values, scope: not is_true(values[0], scope),
    "$equals": _equals,
    "$concat": lambda values, _: None if None in values else call("concat", values),
    "$max": lambda values, _: call("max", values),
    "$pick": lambda values, _: call("pick", values),
    "$flatten": lambda values, _: _kept([item for one in values for item in (one if isinstance(one, list) else [one])]),
    "$as_map": lambda values, scope: _as_map(values[0], scope),
    "$as_text": lambda values, scope: _as_text(values[0], scope),
    "$entries": lambda values, scope: _entries(values[0], scope),
}
