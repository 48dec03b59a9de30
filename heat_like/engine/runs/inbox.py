"""The owner's side of signals: it applies them in the order in which they were stored."""

from typing import Any

from heat_like.db.writer import Writer
from heat_like.engine.runs.operation import Operation, is_transient
from heat_like.engine.stacks.runtime import type_of
from heat_like.records import COMPLETE, DELETE, FAILED, SIGNAL, Copy, Signal
from heat_like.resources.contract import StepFailed, describe
from heat_like.resources.facilities import Signalled
from heat_like.secrecy import scrubbed

_LONGEST_REASON = 255


class Inbox:
    def __init__(self, operation: Operation) -> None:
        self._operation, self._ledger = operation, operation.ledger
        operation.runtime.deliver = self._forward
        self.applied: list[int] = []

    def apply(self, number: int, signal: Signal) -> None:
        operation = self._operation
        self.applied.append(number)
        if signal.pause_id:
            operation.pauses.end(signal.pause_id)
        elif copy := self._ledger.by_id.get(str(signal.copy_id)):
            if signal.has_body:
                self._receive(copy, signal.body)
            for copy_id in (copy.id, *operation.runtime.watchers.get(copy.id, ())):
                operation.effects.nudge(copy_id)

    def refuse(self, number: int, signal: Signal, reason: str) -> None:
        self.applied.append(number)
        if copy := self._ledger.by_id.get(str(signal.copy_id)):
            self._note(copy, FAILED, reason)

    def write(self, rows: Writer) -> None:
        rows.delete_signals(self.applied)
        self.applied = []

    def _receive(self, copy: Copy, body: Any) -> None:
        try:
            status, reason = COMPLETE, self._deliver(copy, body).reason
        except Exception as error:
            if is_transient(error):
                raise
            status, reason = FAILED, describe(error)
        self._note(copy, status, reason)

    def _note(self, copy: Copy, status: str, reason: str) -> None:
        reason = scrubbed(reason, copy.details.properties, copy.details.secrecy)
        self._ledger.note(copy, SIGNAL, status, f"Signal: {reason}"[:_LONGEST_REASON])

    def _forward(self, copy: Copy, body: Any) -> Signalled:
        if copy.details.is_suspended or copy.action == DELETE or not copy.is_current:
            raise StepFailed(f"{copy.name} is suspended, replaced or being deleted")
        return self._deliver(copy, body)

    def _deliver(self, copy: Copy, body: Any) -> Signalled:
        result = type_of(copy).signal(self._operation.runtime.step_of(copy), body)
        if result.data is not None:
            copy.details.data = result.data
            copy.details.is_stale |= result.resizes
            self._ledger.save(copy)
        return result
