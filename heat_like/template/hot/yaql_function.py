"""HOT's `yaql`, on the real library. It is imported when a template first uses it."""

import re
from functools import cache
from typing import Any

from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import Literal, entries_of
from heat_like.template.limits.budget import current_budget

_VOLATILE = re.compile(r"\b(random|now|localtz)\s*\(")
_NO_DATA: Any = {}


class Yaql(Function):
    """`{expression, data}`: the value of a YAQL expression, which reads the data as `$.data`."""

    typed_early = ("expression",)

    def check(self) -> None:
        super().check()
        if (expression := self._written_expression()) is not None:
            _library().parse(expression)

    def can_fold(self) -> bool:
        return not _VOLATILE.search(self._written_expression() or "")

    def apply(self, *, expression: str, data: Any = _NO_DATA) -> Any:
        return _library().evaluate(expression, data)

    def _written_expression(self) -> str | None:
        node = (entries_of(self.arguments) or {}).get("expression")
        return node.value if isinstance(node, Literal) and isinstance(node.value, str) else None


class ConditionYaql(Yaql):
    """`{expression, data}`. A verdict that rests on chance or on the time is kept with the stack."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        compute = super().call
        if isinstance(arguments, dict) and _VOLATILE.search(str(arguments.get("expression"))):
            return evaluation.scope.pinned(f"yaql:{self.where.dotted}", lambda: compute(arguments, evaluation))
        return compute(arguments, evaluation)


@cache
def _library() -> Any:
    with current_budget().paused:  # the import is slow, and not the template's doing
        from heat_like.template.hot import yaql_engine

    return yaql_engine
