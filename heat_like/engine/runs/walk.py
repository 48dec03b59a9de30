"""The scheduler. It knows only steps and edges; a step can open a graph of its own, so the graph grows as it runs.

A step is a generator. It yields a `Graph` to run those steps, an `Entry` to wait for room at a gate, or a key to
wait until `resume` is called with it.
"""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Task: TypeAlias = "Generator[Graph | Entry | str, Any, None]"

_CROWD = 500


class StepFailure(Exception):
    """A step has failed. `reason` leads with the innermost cause."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass
class Graph:
    """`needs` has a key for every step. A failure stops the whole walk or, with `keeps_going`, its dependents."""

    needs: Mapping[str, Iterable[str]]
    start: Callable[[str], Task]
    keeps_going: bool = False


class Gate:
    """Lets so many tasks through at a time: those of the lowest rank, and of these the first to come."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.queue: list[tuple[float, int, _Running]] = []

    def passing(self, task: Task, rank: float = 0) -> Task:
        try:
            yield Entry(self, rank)
            yield from task
        finally:
            self.room += 1


class Entry(NamedTuple):
    gate: Gate
    rank: float


@dataclass(slots=True)
class _Running:
    task: Task
    name: str = ""
    group: _Group | None = None


@dataclass(slots=True)
class _Group:
    graph: Graph
    parent: _Running
    unmet: dict[str, int] = field(default_factory=dict)
    dependents: dict[str, list[str]] = field(default_factory=dict)
    active: int = 0
    failure: StepFailure | None = None


class Walk:
    def __init__(self, root: Task) -> None:
        self.failure: StepFailure | None = None
        self.is_finished = False
        self._ready: deque[tuple[_Running, Any]] = deque([(_Running(root), None)])
        self._waiting: dict[str, _Running] = {}
        self._crowded: dict[Gate, None] = {}
        self._arrivals = itertools.count()

    @property
    def has_ready_steps(self) -> bool:
        return bool(self._ready) or any(gate.room > 0 for gate in self._crowded)

    def advance(self, most: int) -> None:
        """Run what can run, but resume no more than `most` steps."""
        for _ in range(most):
            if not self._ready and not self._admit():
                return
            running, message = self._ready.popleft()
            try:
                task = running.task
                wanted = task.throw(message) if isinstance(message, StepFailure) else task.send(message)
            except StopIteration:
                self._end(running, None)
            except StepFailure as failure:
                self._end(running, failure)
            else:
                if isinstance(wanted, Graph):
                    self._open(wanted, running)
                elif isinstance(wanted, Entry):
                    heapq.heappush(wanted.gate.queue, (wanted.rank, next(self._arrivals), running))
                    self._crowded[wanted.gate] = None
                else:
                    self._waiting[wanted] = running

    def resume(self, key: str, message: Any) -> None:
        if running := self._waiting.pop(key, None):
            self._ready.append((running, message))

    def halt(self, failure: StepFailure) -> None:
        """Let no further step become ready."""
        self.failure = self.failure or failure

    def abandon_waits(self) -> None:
        """After a halt: end the steps that still wait, with its failure."""
        for key in list(self._waiting):
            self.resume(key, self.failure)

    def _admit(self) -> bool:
        """Only when nothing else can run, so that all who will come soon are there to be ranked."""
        for gate in [gate for gate in self._crowded if gate.room > 0]:
            while gate.room > 0 and gate.queue:
                gate.room -= 1
                self._ready.append((heapq.heappop(gate.queue)[2], self.failure))
            if not gate.queue:
                del self._crowded[gate]
        return bool(self._ready)

    def _open(self, graph: Graph, parent: _Running) -> None:
        group = _Group(graph, parent)
        for name, needed in graph.needs.items():
            group.unmet[name] = 0
            for other in needed:
                group.unmet[name] += 1
                group.dependents.setdefault(other, []).append(name)
        self._release(group, [name for name, count in group.unmet.items() if not count])

    def _end(self, running: _Running, failure: StepFailure | None) -> None:
        group = running.group
        if failure and not (group and group.graph.keeps_going):
            self.halt(failure)
        if group is None:
            self.is_finished = True
            return
        group.active -= 1
        group.failure = group.failure or failure
        freed = []
        for name in () if failure else group.dependents.get(running.name, ()):
            group.unmet[name] -= 1
            if not group.unmet[name]:
                freed.append(name)
        self._release(group, freed)

    def _release(self, group: _Group, names: list[str]) -> None:
        ready: list[tuple[_Running, Any]] = []
        for name in () if self.failure else names:
            del group.unmet[name]
            group.active += 1
            ready.append((_Running(group.graph.start(name), name, group), None))
        if not group.active:
            failure = group.failure
            if group.unmet and not failure:
                failure = self.failure or StepFailure(f"these steps wait for one another: {', '.join(group.unmet)}")
            ready.append((group.parent, failure))
        # In a crowd, what has begun goes on first, so that its rows are written once and its memory is free sooner.
        if len(self._ready) > _CROWD:
            self._ready.extendleft(reversed(ready))
        else:
            self._ready += ready
