"""Reads the steps of a stack's last operation from its events."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from heat_like.records import COMPLETE, FAILED, IN_PROGRESS, ROLLBACK, RUN, SIGNAL, SNAPSHOT
from heat_like.rpc.client import messages

# The actions of steps that are not a resource's own.
HOOK, OPERATION = "HOOK", "OPERATION"
_PAUSED, _CLEARED = re.compile(r"\w+ paused until Hook (\S+) is cleared"), re.compile(r"Hook \S+ is cleared")
_RUNNING = re.compile(r"Running (\S+) on (.*)", re.DOTALL)

Path = tuple[str, ...]


@dataclass(eq=False)
class Step:
    """`label` names a hook or a TOSCA operation. The steps of a nested stack are among its resource's `children`."""

    path: Path
    stack_id: str
    type_name: str
    action: str
    start: float
    label: str = ""
    end: float | None = None
    status: str = IN_PROGRESS
    reason: str = ""
    children: list["Step"] = field(default_factory=list)


def last_operation(own_events: list[messages.Event]) -> list[messages.Event]:
    """Of a stack's own events, newest first: those of its last operation, oldest first.

    A rollback goes with what it undid, and an operation with those of its kind that it superseded.
    """
    events = [event for event in own_events if action_and_status(event)[0] != SNAPSHOT]
    found = events[:1]
    for later, earlier in pairwise(events):
        action, status = action_and_status(later)
        if status == IN_PROGRESS and action != ROLLBACK and action_and_status(earlier) != (action, IN_PROGRESS):
            break
        found.append(earlier)
    return found[::-1]


def steps_of(events: list[messages.Event], end: float | None) -> list[Step]:
    """The outermost steps. None starts after the operation's `end`, but those in flight at a failure still finish."""
    reader = _Reader()
    for event in events:
        if not is_own(event) and action_and_status(event)[0] != SIGNAL:
            reader.take(event, may_start=end is None or event["seconds"] <= end)
    return reader.outermost


def is_own(event: messages.Event) -> bool:
    """Whether it is an event of a stack, and not of a resource."""
    stack = event["stack"]
    return (event["physical_resource_id"], event["resource_name"]) == (stack["id"], stack["stack_name"])


def action_and_status(event: messages.Event) -> tuple[str, str]:
    action, _, status = event["resource_status"].partition("_")
    return action, status


class _Reader:
    """Pairs the events that start steps with those that end them. Only its reason tells a hook or an operation."""

    def __init__(self) -> None:
        self.outermost: list[Step] = []
        self._running: dict[Path, dict[str, Step]] = {}

    def take(self, event: messages.Event, may_start: bool) -> None:
        (action, status), reason = action_and_status(event), event["resource_status_reason"]
        if _CLEARED.fullmatch(reason):
            self._end(event, HOOK, COMPLETE)
        elif paused := _PAUSED.fullmatch(reason):
            if may_start:
                self._start(event, HOOK, f"hook {paused[1]}")
        elif status != IN_PROGRESS:
            had_operation = self._end(event, OPERATION, status)
            # A step can fail before it starts, and one that has nothing to do records only its end.
            if may_start and not (had_operation and action == RUN):
                self._start(event, action)
            self._end(event, action, status)
        elif running := _RUNNING.fullmatch(reason):
            self._end(event, OPERATION, COMPLETE)
            if may_start:
                is_on_itself = running[2] == event["physical_resource_id"]  # or else on one of its relationships
                self._start(event, OPERATION, running[1] if is_on_itself else f"{running[1]} on {running[2]}")
        elif reason.startswith("Finished "):
            self._end(event, OPERATION, COMPLETE)
        elif reason == "state changed" and may_start:
            self._start(event, action)

    def _start(self, event: messages.Event, action: str, label: str = "") -> None:
        path = tuple(event["path"])
        if action in (running := self._running.setdefault(path, {})):
            return
        step = Step(path, event["stack"]["id"], event["resource_type"], action, event["seconds"], label)
        holder = self._holder(path if action == OPERATION else path[:-1])
        (holder.children if holder else self.outermost).append(step)
        running[action] = step

    def _end(self, event: messages.Event, action: str, status: str) -> bool:
        if step := self._running.get(tuple(event["path"]), {}).pop(action, None):
            step.end, step.status = max(event["seconds"], step.start), status
            step.reason = event["resource_status_reason"] if status == FAILED else ""
        return step is not None

    def _holder(self, path: Path) -> Step | None:
        """Cleanup comes after the whole tree's other steps, so the nearest resource around a step may have ended."""
        for length in range(len(path), 0, -1):
            for action, step in reversed(self._running.get(path[:length], {}).items()):
                if action not in (HOOK, OPERATION):
                    return step
        return None
