"""Tells, from a stack's status and events alone, whether the work of a request has ended.

Heat accepts a request before the stack shows it, so a status may be that of the operation before; and it may show a
failure for a moment before the rollback begins.
"""

import time
from dataclasses import dataclass, field

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages

_SECONDS_TO_BEGIN = 600


@dataclass
class Watch:
    """`earlier_status` is from before the request; None if any end that shows is that of the request."""

    earlier_status: str | None = None
    may_roll_back: bool = True
    _failure: str = ""
    _is_running: bool = False  # a TOSCA workflow, which leaves the status alone
    _seen: set[str] = field(default_factory=set)
    _since: float = field(default_factory=time.monotonic)

    def take(self, stack_id: str, events: list[messages.Event]) -> list[messages.Event]:
        """The events that are new. Heat purges old ones, and answers a marker that has gone with all that are left."""
        new = [event for event in events if event["id"] not in self._seen]
        self._seen.update(event["id"] for event in new)
        for event in new:
            is_own = event["physical_resource_id"] == event["stack"]["id"] == stack_id
            if is_own:
                self._is_running = event["resource_status"] == "RUN_IN_PROGRESS"
            if is_own and event["resource_status"].endswith("IN_PROGRESS"):
                self.earlier_status = None
            elif is_own and event["resource_status"].endswith("FAILED"):
                self._failure = event["resource_status_reason"]
        return new

    def reason(self, stack: messages.StackDetail) -> str:
        """Heat's reason for a rollback is only that it went well."""
        reason = stack["stack_status_reason"]
        lacks_cause = stack["stack_status"] == "ROLLBACK_COMPLETE" and self._failure not in reason
        return f"Rolled back after: {self._failure}" if lacks_cause else reason

    def is_busy(self, stack: messages.StackDetail) -> bool:
        """`stack` must have been read after the events that were taken."""
        status = stack["stack_status"]
        if self._is_running:
            return True
        if self.earlier_status and status.partition("_")[0] == self.earlier_status.partition("_")[0]:
            has_begun = status.endswith("IN_PROGRESS") and not self.earlier_status.endswith("IN_PROGRESS")
            if not has_begun:
                if time.monotonic() - self._since > _SECONDS_TO_BEGIN:
                    raise HeatLikeError(f"the server took the request, but has not begun it in {_SECONDS_TO_BEGIN} s")
                return True
        self.earlier_status = None
        if status in ("CREATE_FAILED", "UPDATE_FAILED", "ADOPT_FAILED"):
            return self.may_roll_back and stack["disable_rollback"] is False
        return status.endswith("IN_PROGRESS")
