"""Follows the scheduler's graphs, to tell what each step waited for. Neither time nor a limit on workers counts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from heat_like.engine.runs.walk import Graph, StepFailure, Task
from heat_like.records import COMPLETE, Copy, Intent


@dataclass(eq=False)
class Taken:
    """The step of a resource, or one `operation` of a node. Were each to take one wave, it would run in these."""

    copy: Copy
    waited_for: list[Taken]
    wave: int
    last_wave: int
    operation: Intent | None = None


@dataclass
class _Place:
    """How far one task has got: the last wave behind it, and the steps that it follows directly."""

    wave: int = 0
    after: list[Taken] = field(default_factory=list)


class Tracer:
    def __init__(self) -> None:
        self.steps: list[Taken] = []
        self._by_copy: dict[str, Taken] = {}
        self._operations: set[str] = set()
        # Of the task that is running: its place, and the steps that it has begun.
        self._place, self._begun = _Place(), list[Taken]()

    def begin(self, copy: Copy) -> None:
        """For each change of a resource's state."""
        if copy.id in self._by_copy:
            return
        place = self._place
        step = self._by_copy[copy.id] = Taken(copy, place.after, place.wave + 1, place.wave + 1)
        self.steps.append(step)
        self._begun.append(step)
        if copy.child_id:  # what a nested stack waited for is not said again for each of its resources
            place.after = []

    def traced(self, task: Task, in_flight: Callable[[str], Intent | None]) -> Task:
        return self._follow(task, None, _Place(), in_flight)

    def _follow(self, task: Task, name: str | None, place: _Place, in_flight: Callable[[str], Intent | None]) -> Task:
        begun: list[Taken] = []
        message: Any = None
        while True:
            self._place, self._begun = place, begun
            try:
                wanted = task.throw(message) if isinstance(message, StepFailure) else task.send(message)
            except StopIteration:
                return
            finally:
                self._note_progress(name, place, begun)
            places: dict[str, _Place] = {}
            if isinstance(graph := wanted, Graph):
                wanted = replace(graph, start=self._starter(graph, place, places, in_flight))
            elif isinstance(wanted, str) and (intent := in_flight(wanted)) and intent.order.call:
                self._note_operation(intent, place)
            try:
                message = yield wanted
            except StepFailure as failure:
                message = failure
            if isinstance(graph, Graph) and places:
                needed = {other for key in places for other in graph.needs[key]}
                end = _joined([places[key] for key in places if key not in needed])
                place.wave, place.after = end.wave, end.after

    def _starter(
        self, graph: Graph, outset: _Place, places: dict[str, _Place], in_flight: Callable[[str], Intent | None]
    ) -> Callable[[str], Task]:
        def start(name: str) -> Task:
            places[name] = _joined([places[other] for other in graph.needs[name]] or [outset])
            return self._follow(graph.start(name), name, places[name], in_flight)

        return start

    def _note_progress(self, name: str | None, place: _Place, begun: list[Taken]) -> None:
        """What comes after a resource's own task follows that resource. In a workflow, it follows the operations."""
        if begun and (step := begun[0]).copy.name == name:
            step.last_wave = max(step.last_wave, place.wave)
            if step.copy.status == COMPLETE:
                place.wave, place.after = step.last_wave, [step]

    def _note_operation(self, intent: Intent, place: _Place) -> None:
        if intent.id not in self._operations:
            self._operations.add(intent.id)
            node, place.wave = self._by_copy[intent.copy_id], place.wave + 1
            self.steps.append(Taken(node.copy, place.after, place.wave, place.wave, intent))
            place.after, node.last_wave = self.steps[-1:], max(node.last_wave, place.wave)


def _joined(places: list[_Place]) -> _Place:
    after = places[0].after if len(places) == 1 else list(dict.fromkeys(one for at in places for one in at.after))
    return _Place(max(place.wave for place in places), after)
