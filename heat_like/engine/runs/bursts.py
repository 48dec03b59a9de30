"""Lets a poll of a stack's status wait for the first burst of work on a new goal, which is often all of it.

Answered at once, the poll would take the processor from that work, to give a status that is about to change.
"""

import threading
import time

_LONGEST_SECONDS = 0.5


class Bursts:
    """A burst lasts until the run ends or has to wait for something. A long one holds up no poll after its start."""

    def __init__(self) -> None:
        self._under_way: dict[str, tuple[threading.Event, float]] = {}

    def begin(self, root_id: str) -> None:
        self._under_way.setdefault(root_id, (threading.Event(), time.monotonic() + _LONGEST_SECONDS))

    def end(self, root_id: str) -> None:
        if burst := self._under_way.pop(root_id, None):
            burst[0].set()

    def await_end(self, root_id: str) -> None:
        if burst := self._under_way.get(root_id):
            burst[0].wait(burst[1] - time.monotonic())
