"""What one request, or one operation on a stack, may spend on evaluating templates."""

from __future__ import annotations

from contextvars import ContextVar, Token
from time import monotonic
from typing import Any, NoReturn

from heat_like.settings import Limits
from heat_like.template.limits.clock import work_time
from heat_like.template.limits.sizes import Sizer, TooDeep, TooLarge
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, over_limit

# The figures below are multiples of a time limit. Each part of a stack earns some time, so that a large stack of
# ordinary parts does not run out. Little can be saved up, so that a costly part is refused soon in any stack.
_FOR_A_REFERENCE, _FOR_A_RESOURCE, _FOR_A_RUNNING_STACK = 0.00005, 0.001, 0.05
_MOST_SAVED_BY_RUNNING_STACKS, _MOST_SPENT = 10, 100
_RESOURCES_AT_ONCE, _REFERENCES_AT_ONCE = 20, 400

_current: ContextVar[Budget] = ContextVar("budget")


def current_budget() -> Budget:
    """The budget of the evaluation that this thread is in; outside any, a fresh one with the default limits."""
    return _current.get(None) or Budget(Limits())


class Budget:
    """Inside `with budget:` its clock runs and it is the current one. Once it is used up, it refuses everything."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.pattern_seconds = limits.max_pattern_time
        self.paused = _Pause(self)
        # A value from one file may be put at the deepest place of another.
        self.sizer = Sizer(limits.max_value_size, 2 * limits.max_nesting)
        self._kept = self._items_read = self._resources = self._references = 0
        self._seconds, self._seconds_spent = limits.max_evaluation_time, 0.0
        self._running_since: float | None = None
        self._next_look = 0.0
        self._entered: list[Token[Budget] | None] = []
        self._refusal: LimitExceeded | None = None

    def __enter__(self) -> Budget:
        if self._running_since is None:
            self._running_since = work_time()
            self._entered.append(_current.set(self))
        else:
            self._entered.append(None)
        return self

    def __exit__(self, *error: object) -> None:
        if token := self._entered.pop():
            _current.reset(token)
            self._settle()
            self._running_since = None

    def tick(self) -> None:
        """Raise if the budget is used up. It is cheap: call it in every loop whose length a template chooses."""
        # CPU time cannot pass faster than the wall clock, which is quicker to read.
        if monotonic() < self._next_look:
            return
        if self._refusal:
            raise self._refusal.with_traceback(None)
        self._settle()
        if self._seconds <= 0:
            self.refuse(f"evaluation takes more than {self.limits.max_evaluation_time:g} s", "max_evaluation_time")
        self._next_look = monotonic() + self._seconds

    def add_resource(self) -> None:
        self._resources += 1
        if not self._resources % _RESOURCES_AT_ONCE:
            self._earn(_FOR_A_RESOURCE * _RESOURCES_AT_ONCE, 1)

    def add_reference(self) -> None:
        self._references += 1
        if not self._references % _REFERENCES_AT_ONCE:
            self._earn(_FOR_A_REFERENCE * _REFERENCES_AT_ONCE, 1)

    def add_running_stack(self) -> None:
        """Its parent may work on the outputs of hundreds like it, so what it earns can be saved for that."""
        self._earn(_FOR_A_RUNNING_STACK, _MOST_SAVED_BY_RUNNING_STACKS)

    def measure(self, value: Any, sizer: Sizer | None = None) -> int:
        """The size of a value, which must be within the limits. A child `sizer` lets it be dropped sooner."""
        try:
            size = (sizer or self.sizer).measure(value)
        except TooLarge:
            raise self._too_large() from None
        except TooDeep:
            message = f"a value is nested more than twice {self.limits.max_nesting} deep"
            raise over_limit(message, "max_nesting") from None
        if self.sizer.held + (sizer.held if sizer else 0) > self.limits.max_evaluated_size:
            self._refuse_total()
        return size

    def allow(self, size: int) -> None:
        """Ask before building a value of this size."""
        if size > self.limits.max_value_size:
            raise self._too_large()

    def keep(self, value: Any, where: Where | None, copies: int = 1) -> None:
        """Count a value that will be stored or sent, where nothing in it is shared any more."""
        try:
            self._kept += self.measure(value) * copies
            if self._kept > self.limits.max_evaluated_size:
                self._refuse_total()
        except LimitExceeded as error:
            raise error.at(where) from None

    def count_items(self, items: int) -> None:
        """Count the items of a file that was read."""
        self._items_read += items
        if self._items_read > (most := self.limits.max_expanded_items):
            self.refuse(f"the nested templates have more than {most} items", "max_expanded_items")

    def refuse(self, message: str, setting: str) -> NoReturn:
        self._refusal = self._refusal or over_limit(message, setting)
        self._next_look = 0.0
        raise self._refusal.with_traceback(None)

    def _earn(self, share: float, most_saved: float) -> None:
        self._settle()
        seconds, pattern_seconds = self.limits.max_evaluation_time, self.limits.max_pattern_time
        if self._seconds_spent < _MOST_SPENT * seconds:
            self._seconds = max(self._seconds, min(self._seconds + share * seconds, most_saved * seconds))
            self.pattern_seconds = min(self.pattern_seconds + share * pattern_seconds, pattern_seconds)

    def _refuse_total(self) -> NoReturn:
        self.refuse(f"the values add up to more than {self.limits.max_evaluated_size} bytes", "max_evaluated_size")

    def _too_large(self) -> LimitExceeded:
        return over_limit(f"a value would take more than {self.limits.max_value_size} bytes", "max_value_size")

    def _settle(self) -> None:
        if self._running_since is not None:
            now = work_time()
            self._seconds -= now - self._running_since
            self._seconds_spent += now - self._running_since
            self._running_since = now


class _Pause:
    """Stops the clock for work that is not the template's, such as reading rows. Evaluation inside starts it again."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._was_running: list[bool] = []

    def __enter__(self) -> None:
        budget = self._budget
        self._was_running.append(budget._running_since is not None)
        budget._settle()
        budget._running_since = None

    def __exit__(self, *error: object) -> None:
        if self._was_running.pop():
            self._budget._running_since = work_time()
