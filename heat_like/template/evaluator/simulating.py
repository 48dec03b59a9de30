"""All that the evaluator, the checks and the loading of types know of a simulation. Outside one, marks are text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol

from heat_like.template.evaluator.placeholders import first_placeholder, is_placeholder

if TYPE_CHECKING:
    from heat_like.template.evaluator.evaluation import Evaluation
    from heat_like.template.evaluator.function import BadValue, Function
    from heat_like.template.problems import Problem


class Simulation(Protocol):
    def call(self, function: Function, arguments: Any, evaluation: Evaluation) -> Any:
        """In place of `Function.call`."""

    def stand_in(self, type_name: str) -> Any:
        """In place of the resource type."""

    def stand_in_name(self, missing_type: str) -> str | None:
        """What to load for a type that is not installed; None if its name is surely misspelt."""

    def warn(self, problem: Problem) -> None: ...


_CURRENT: ContextVar[Simulation | None] = ContextVar("simulation", default=None)
current_simulation: Callable[[], Simulation | None] = _CURRENT.get


@contextmanager
def simulating(simulation: Simulation) -> Iterator[None]:
    """For this thread alone."""
    token = _CURRENT.set(simulation)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def is_simulated(value: Any) -> bool:
    return current_simulation() is not None and is_placeholder(value)


def is_excused(value: Any, error: BadValue) -> bool:
    """Whether a value was refused for a placeholder in it, so that the real one may well pass."""
    suspects = [value if isinstance(value, str) else None, error.message, *error.values[:1]]
    return current_simulation() is not None and first_placeholder(suspects) is not None


def only_warned(problem: Problem) -> bool:
    """For what this installation cannot run. A simulation runs nothing, so it takes the problem as a warning."""
    if simulation := current_simulation():
        simulation.warn(problem)
    return simulation is not None
