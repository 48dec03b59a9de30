"""HOT's `yaql`, on the real library. It is imported when a template first uses it."""

import collections.abc  # noqa: F401  yaql 3.2 fails to import unless this came first
import json
import re
import threading
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from heat_like.settings import Limits
from heat_like.template.evaluation import Evaluation
from heat_like.template.function import BadValue, Function
from heat_like.template.nodes import Literal, entries_of

_VOLATILE = re.compile(r"\b(random|now|localtz)\s*\(")
_NO_DATA: Any = {}
# The library's lexer and parser keep their state in themselves.
_parser_lock = threading.Lock()


class Yaql(Function):
    """`{expression, data}`: the value of a YAQL expression, which reads the data as `$.data`."""

    typed_early = ("expression",)

    def check(self) -> None:
        super().check()
        if (expression := self._written_expression()) is not None:
            _parse(expression)

    def can_fold(self) -> bool:
        return not _VOLATILE.search(self._written_expression() or "")

    def apply(self, *, expression: str, data: Any = _NO_DATA) -> tuple[str, Any]:
        return expression, data

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        expression, data = super().call(arguments, evaluation)
        return _evaluate(expression, data, evaluation.scope.surroundings.limits)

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


def _evaluate(expression: str, data: Any, limits: Limits) -> Any:
    from yaql.language import exceptions, expressions

    statement = expressions.Statement(_parse(expression), _limited_engine(limits))
    try:
        result = statement.evaluate({"data": data}, _standard_context().create_child_context())
        return json.loads(json.dumps(result, default=_as_json, allow_nan=False))
    except exceptions.CollectionTooLargeException:
        raise BadValue(f"a collection has more than {limits.yaql_iterators} items ([limits] yaql_iterators)") from None
    except exceptions.MemoryQuotaExceededException:
        raise BadValue(f"a value takes more than {limits.yaql_memory} bytes ([limits] yaql_memory)") from None
    except Exception as error:  # the library lets Python's own errors through
        raise BadValue(f"{type(error).__name__}: {{}}", error) from None


@lru_cache(maxsize=4096)
def _parse(expression: str) -> Any:
    from yaql.language import exceptions

    try:
        with _parser_lock:
            return _engine()(expression).expression
    except (exceptions.YaqlException, ValueError) as error:
        raise BadValue("the expression is not valid: {}", error) from None


@cache
def _engine() -> Any:
    import yaql

    return yaql.YaqlFactory().create()


@cache
def _limited_engine(limits: Limits) -> Any:
    options = {"limitIterators": limits.yaql_iterators, "memoryQuota": limits.yaql_memory, "convertSetsToLists": True}
    return _engine().copy({f"yaql.{name}": value for name, value in options.items()})


@cache
def _standard_context() -> Any:
    import yaql

    return yaql.create_context()


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(timespec="microseconds")
    return str(value)
