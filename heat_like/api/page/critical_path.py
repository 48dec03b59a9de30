"""Finds the chain of steps that decided how long an operation took."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping

from heat_like.api.page.timeline import Path, Step
from heat_like.records import DELETE, FAILED, SUSPEND
from heat_like.template.graph import components

# A step that is quicker than this holds up only those that need it.
_NOTICEABLE_SECONDS = 0.05

Needs = Mapping[str, Collection[str]]


def critical_path(outermost: list[Step], end: float | None, needs: Mapping[str, Needs]) -> set[Step]:
    """From the step that brought the `end`, back through what each waited for; and the same inside each of these.

    `needs` has, by the id of a stack, what each of its resources needs.
    """
    critical: set[Step] = set()
    levels = [(outermost, end)]
    for steps, own_end in levels:
        siblings = _Siblings(steps, needs)
        step = siblings.last(math.inf if own_end is None else own_end)
        while step:
            critical.add(step)
            if step.children:
                levels.append((step.children, step.end))
            step = siblings.awaited_by(step)
    return critical


class _Siblings:
    """The steps directly inside one step, or the outermost ones."""

    def __init__(self, steps: list[Step], needs: Mapping[str, Needs]) -> None:
        self._needs = needs
        by_end = sorted(steps, key=lambda step: (_end(step), -step.start if step.end is None else step.start))
        self._by_end = by_end
        self._rank = {step: rank for rank, step in enumerate(by_end)}
        self._slow = [step for step in by_end if _end(step) - step.start >= _NOTICEABLE_SECONDS]
        self._of_resource: dict[Path, list[Step]] = {}
        for step in by_end:
            self._of_resource.setdefault(step.path, []).append(step)
        self._upstream: dict[tuple[str, bool], dict[str, set[Path]]] = {}

    def last(self, end: float) -> Step | None:
        """A failure ends an operation, whatever else finishes in that moment or later."""
        ended = self._by_end[: bisect_right(self._by_end, end, key=_end)]
        at_the_end = (step for step in ended if _end(step) >= _end(ended[-1]) - _NOTICEABLE_SECONDS)
        return next((step for step in at_the_end if step.status == FAILED), ended[-1] if ended else None)

    def awaited_by(self, step: Step) -> Step | None:
        """What it needs and ended last. But a limit, a batch or a phase can make it wait for any other step."""
        needed = self._latest(step, [self._last_before(step, self._of_resource[path]) for path in self._needed(step)])
        other = self._last_before(step, self._slow)
        return other if other and (not needed or _end(other) - _end(needed) > _NOTICEABLE_SECONDS) else needed

    def _needed(self, step: Step) -> set[Path]:
        if len(self._of_resource) == 1:  # such as the operations of a TOSCA node
            return {step.path}
        runs_backwards = step.action in (DELETE, SUSPEND)
        if (key := (step.stack_id, runs_backwards)) not in self._upstream:
            needs = self._needs.get(step.stack_id, {})
            self._upstream[key] = self._past_idle(_reversed(needs) if runs_backwards else needs, step.path[:-1])
        return {step.path, *self._upstream[key].get(step.path[-1], ())}

    def _past_idle(self, needs: Needs, stack: Path) -> dict[str, set[Path]]:
        """What each resource needs, where one that had no step stands for the last to end of those that it needs."""
        upstream: dict[str, set[Path]] = {}
        for name in (name for component in components(needs) for name in component):
            paths: set[Path] = set()
            for other in needs[name]:
                paths |= {(*stack, other)} if (*stack, other) in self._of_resource else upstream.get(other, set())
            if paths and (*stack, name) not in self._of_resource:
                paths = {max(paths, key=lambda path: self._rank[self._of_resource[path][-1]])}
            upstream[name] = paths
        return upstream

    def _last_before(self, step: Step, by_end: list[Step]) -> Step | None:
        count = bisect_right(by_end, step.start, key=_end)
        return self._latest(step, by_end[max(0, count - 2) : count])  # the last may be the step itself

    def _latest(self, step: Step, steps: Collection[Step | None]) -> Step | None:
        earlier = [other for other in steps if other and self._rank[other] < self._rank[step]]
        return max(earlier, key=self._rank.__getitem__, default=None)


def _end(step: Step) -> float:
    return math.inf if step.end is None else step.end


def _reversed(needs: Needs) -> Needs:
    users: dict[str, list[str]] = {name: [] for name in needs}
    for name, needed in needs.items():
        for other in needed:
            users.setdefault(other, []).append(name)
    return users
