"""Regular expressions that templates bring, compiled and matched within the budget's time for them.

Unlike `re`, the `regex` library reads the Java patterns of AWS templates, can give up on a slow match, and lets other
threads run meanwhile.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn, TypeVar

from heat_like.template.limits.budget import Budget, current_budget
from heat_like.template.limits.clock import work_time
from heat_like.template.limits.sizes import ITEM

# Compiling cannot be stopped, so its time is forecast: from the pattern's length, and its length with repeats unrolled.
_SECONDS_TO_READ, _SECONDS_TO_UNROLL = 5e-5, 2e-6
# With full case folding, a set becomes a choice among a hundred texts.
_FULL_FOLDING, _COST_OF_FULL_FOLDING = re.compile(r"\(\?[a-zA-Z0-9-]*(f|V1)"), 50
_LONGEST_CACHED = 2000
_MATCH_SIZE = 200
_COUNT = r"\{([0-9]+)(?:,[0-9]*)?\}"
_TOKEN = re.compile(
    rf"{_COUNT}|\\.|\[\^?\]?(?:\\.|\[:\^?[\w .&/=:-]*?:\]|[^\]\\])*+\]|\(\?[a-zA-Z0-9-]*\)|\{{[0-9deis<=+,]*\}}|.", re.S
)
# Comments, free spacing and nested sets can make a bracket mean something else.
_OTHER_SYNTAX = re.compile(r"\(\?(#|[a-zA-Z0-9-]*[xV])")

_Result = TypeVar("_Result")


class BadPattern(ValueError):
    pass


class Pattern:
    def __init__(self, text: str, flags: int = 0) -> None:
        import regex

        self.text, budget = text, current_budget()
        most = budget.limits.max_pattern_time
        if len(text) * _SECONDS_TO_READ > most:
            _refuse(budget)
        length = _unrolled_length(text)
        most /= _COST_OF_FULL_FOLDING if _FULL_FOLDING.search(text) else 1
        if length > (most - len(text) * _SECONDS_TO_READ) / _SECONDS_TO_UNROLL:
            _refuse(budget)
        compile_it = _compile if length <= _LONGEST_CACHED else _compile.__wrapped__
        try:
            self._compiled = _timed(lambda _: compile_it(text, flags))
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise BadPattern(str(error)) from None

    def matches_whole(self, text: str) -> bool:
        return _timed(lambda seconds: self._compiled.fullmatch(text, timeout=seconds)) is not None

    def search(self, text: str) -> Any:
        return _timed(lambda seconds: self._compiled.search(text, timeout=seconds))

    def find_all(self, text: str, most: int = 0) -> list[Any]:
        """The first `most` matches; all for 0."""
        budget, each = current_budget(), _MATCH_SIZE + ITEM * self._compiled.groups

        def find(seconds: float) -> list[Any]:
            matches = []
            for match in islice(self._compiled.finditer(text, timeout=seconds), most or None):
                matches.append(match)
                budget.allow(len(matches) * each)
            return matches

        return _timed(find)


def _timed(work: Callable[[float], _Result]) -> _Result:
    budget = current_budget()
    while True:
        if budget.pattern_seconds <= 0:
            _refuse(budget)
        began = work_time()
        try:
            return work(max(budget.pattern_seconds, budget.limits.max_pattern_time / 10))
        except TimeoutError:
            continue  # the library's clock also counts other threads, so there may be time left
        except MemoryError:
            _refuse(budget)
        finally:
            budget.pattern_seconds -= work_time() - began


def _refuse(budget: Budget) -> NoReturn:
    budget.refuse(f"patterns take more than {budget.limits.max_pattern_time:g} s", "max_pattern_time")


@lru_cache(maxsize=128)
def _compile(text: str, flags: int) -> Any:
    import regex

    return regex.compile(text, flags, cache_pattern=False)


@lru_cache(maxsize=128)
def _unrolled_length(text: str) -> int:
    """The library writes `x{3}` out as `xxx`."""
    if _OTHER_SYNTAX.search(text):
        counts = re.findall(r"\{((?:[0-9\s]|#.*\n)++)", text)
        return len(text) * math.prod(_count(re.sub(r"#.*|\s", "", digits)) for digits in counts)
    groups, last = [0], 0
    for token in _TOKEN.finditer(text):
        if token[1]:
            groups[-1] += last * (_count(token[1]) - 1)
            last *= _count(token[1])
        elif token[0] == "(":
            groups.append(0)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop() + 1
            groups[-1] += last
        elif token[0][0] not in "({" or len(token[0]) == 1:  # a repeat passes over flags and fuzzy limits
            last = 1 + len(token[0]) // 4
            groups[-1] += last
    return sum(groups)


def _count(digits: str) -> int:
    return max(1, int(digits.lstrip("0")[:12] or 0))
