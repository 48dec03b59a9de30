"""The functions that a translated value can call."""

from typing import Any

from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import NULL
from heat_like.template.evaluator.references import follow
from heat_like.template.loading.source import Source, Where
from heat_like.template.tosca.functions.strings import Concat, Join, Token


class Pick(Function):
    def apply(self, whole: Any, *path: Any) -> Any:
        return follow(whole, list(path)) if isinstance(whole, dict | list) or not path else None


class First(Function):
    def apply(self, *values: Any) -> Any:
        return next((value for value in values if value is not None), None)


class Max(Function):
    def apply(self, *numbers: float | None) -> float | None:
        return max((number for number in numbers if number is not None), default=None)


FUNCTIONS: dict[str, type[Function]] = {
    "concat": Concat,
    "join": Join,
    "token": Token,
    "pick": Pick,
    "first": First,
    "max": Max,
}


def apply(name: str, arguments: list[Any]) -> Any:
    """Raises BadValue."""
    evaluation: Any = None  # none of them reads it
    return FUNCTIONS[name](name, NULL, Where(Source("", ""))).call(arguments, evaluation)
