"""Runs the yaql library within the budget: every call and every item of a stream is timed and measured."""

import collections.abc  # noqa: F401  yaql 3.2 fails to import unless this came first
import json
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any

import cachetools
import yaql
from yaql.language import contexts, conventions, exceptions, expressions, runner, specs, utils

from heat_like.settings import Limits
from heat_like.template.evaluator.function import BadValue
from heat_like.template.hot import yaql_guards, yaql_regex
from heat_like.template.limits.budget import Budget, current_budget
from heat_like.template.limits.sizes import ITEM
from heat_like.template.problems import LimitExceeded, over_limit

# Parsing cannot be stopped, so its time is forecast from the expression's length.
_SECONDS_TO_PARSE = 2e-5
_CACHED_CHARACTERS = 2**19
# The library's lexer and parser keep their state in themselves.
_parser_lock = threading.Lock()
_meter: ContextVar["_Meter"] = ContextVar("meter")


class _Meter:
    """Watches the values of one expression. The library's own quota sees only the outermost list of a value."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self._sizer = budget, budget.sizer.child()

    def frozen(self, value: Any) -> Any:
        """Data as the library wants it. Many expressions often read the same, so large parts are converted once."""
        return self.budget.sizer.converted(value, self._freeze) if type(value) in (dict, list) else value

    def _freeze(self, value: Any) -> Any:
        self.budget.tick()
        if type(value) is dict:
            return utils.FrozenDict(zip(value, map(self.frozen, value.values()), strict=True))
        return tuple(map(self.frozen, value))

    def checked(self, value: Any) -> Any:
        kind = type(value)
        if kind is bool or value is None:
            return value
        if kind is int:
            yaql_guards.check_bits(value.bit_length())
        elif kind is not tuple and kind is not utils.FrozenDict and isinstance(value, Iterator):
            # One that starts again for each reader draws on a stream that is watched already.
            return map(self._item_checker(), value) if iter(value) is value else value
        else:
            self.budget.measure(value, self._sizer)
        return value

    def _item_checker(self) -> Callable[[Any], Any]:
        size = 0

        def check(item: Any) -> Any:
            nonlocal size
            self.budget.tick()
            self.budget.allow(size := size + ITEM + self.budget.measure(item, self._sizer))
            return item

        return check


class _Context(contexts.Context):  # type: ignore[misc]
    def __call__(
        self,
        name: str,
        engine: Any,
        receiver: Any = utils.NO_VALUE,
        data_context: Any = None,
        use_convention: bool = False,
        function_filter: Any = None,
    ) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            meter = _meter.get()
            meter.budget.tick()
            # A third of all calls only read a variable, and choosing among one overload takes far longer than that.
            if name == "#get_context_data" and self._reads_a_variable(args):
                return self[args[0].value]
            result = runner.call(
                name, self, args, kwargs, engine, receiver, data_context, use_convention, function_filter
            )
            # These only hand on what has been checked.
            return result if name == "#get_context_data" or name == "#indexer" else meter.checked(result)

        return call

    def _reads_a_variable(self, args: tuple[Any, ...]) -> bool:
        is_named = len(args) == 1 and type(args[0]) is expressions.Constant and type(args[0].value) is str
        return is_named and len(self.collect_functions("#get_context_data")) == 1  # `def` can add another

    def collect_functions(self, name: str, predicate: Any = None, use_convention: bool = False) -> Any:
        # Each call adds a context, and nearly all hold no functions. Passing over those saves much of the time.
        context = self
        while not context._functions and context._parent_context:
            context = context._parent_context
        return contexts.Context.collect_functions(context, name, predicate, use_convention)


class _StandardContext(_Context):
    """Takes the library's functions, and guards them."""

    @staticmethod
    def _import_function_definition(definition: Any) -> Any:
        yaql_regex.adapt(definition)
        yaql_guards.adapt(definition)
        return definition


@specs.name("#finalize")  # type: ignore[untyped-decorator]
def _finalize(value: Any, engine: Any) -> Any:
    """As the library's, which makes a whole call of its own for each list and map."""
    budget, size = current_budget(), 0

    def limited(items: Any) -> Iterator[Any]:
        nonlocal size
        budget.tick()
        for item in utils.limit_iterable(items, engine):
            budget.allow(size := size + ITEM)
            yield item

    return utils.convert_output_data(value, limited, engine)


_ENGINE = yaql.YaqlFactory().create()
_STANDARD = yaql.create_context(
    context=_StandardContext(convention=conventions.CamelCaseConvention()), finalizer=_finalize
)


def evaluate(expression: str, data: Any) -> Any:
    budget = current_budget()
    limits, statement = budget.limits, expressions.Statement(parse(expression), _limited_engine(budget.limits))
    token = _meter.set(meter := _Meter(budget))
    try:
        result = statement.evaluate(utils.FrozenDict(data=meter.frozen(data)), _Context(_STANDARD))
        return json.loads(json.dumps(meter.checked(result), default=_as_json, allow_nan=False))
    except exceptions.CollectionTooLargeException:  # as in Heat, the library's two limits spoil only this value
        raise BadValue(f"a collection has more than {limits.yaql_iterators} items ([limits] yaql_iterators)") from None
    except exceptions.MemoryQuotaExceededException:
        raise BadValue(f"a value takes more than {limits.yaql_memory} bytes ([limits] yaql_memory)") from None
    except LimitExceeded:
        raise
    except RecursionError:
        raise BadValue("the expression is nested too deeply, or calls itself without end") from None
    except Exception as error:  # the library lets Python's own errors through
        raise BadValue(f"{type(error).__name__}: {{}}", error) from None
    finally:
        _meter.reset(token)


def parse(expression: str) -> Any:
    with current_budget() as budget:
        budget.tick()
        if len(expression) * _SECONDS_TO_PARSE > (most := budget.limits.max_evaluation_time):
            raise over_limit(f"the expression is too long to read in {most:g} s", "max_evaluation_time")
        return _parse(expression)[0]


@cachetools.cached(cachetools.LRUCache(_CACHED_CHARACTERS, getsizeof=lambda entry: entry[1]), lock=threading.Lock())
def _parse(expression: str) -> tuple[Any, int]:
    try:
        with _parser_lock:
            return _ENGINE(expression).expression, len(expression)
    except (exceptions.YaqlException, ValueError) as error:
        raise BadValue("the expression is not valid: {}", error) from None


@cache
def _limited_engine(limits: Limits) -> Any:
    options = {
        "limitIterators": limits.yaql_iterators,
        "memoryQuota": limits.yaql_memory,
        "convertSetsToLists": True,
        "convertInputData": False,
    }
    return _ENGINE.copy({f"yaql.{name}": value for name, value in options.items()})


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(timespec="microseconds")
    return str(value)
