"""The owner's side of steps in flight: it writes intents, and takes in how they ended."""

import time
from collections.abc import Generator
from typing import Any

from heat_like import tracing
from heat_like.db.reader import Reader
from heat_like.db.writer import Writer
from heat_like.engine.runs.admission import Admission
from heat_like.engine.runs.ledger import Ledger, new_id, unique_name
from heat_like.engine.stacks import doubts
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.topology.progress import take_result
from heat_like.records import (
    CREATE,
    DELETE,
    FAILED,
    HELD,
    IN_PROGRESS,
    OBSERVE,
    QUEUED,
    UPDATE,
    Call,
    Copy,
    Details,
    Intent,
    Order,
    Outcome,
)
from heat_like.resources.contract import ResourceType
from heat_like.resources.installed import TOSCA_OPERATION, load_type
from heat_like.secrecy import Secrecy, joined

_LONGEST_CLOUD_NAME = 255


class Effects:
    def __init__(self, ledger: Ledger, runtime: Runtime, stored: list[Intent], admission: Admission) -> None:
        self._ledger, self._runtime, self._admission = ledger, runtime, admission
        self.in_flight = {intent.copy_id: intent for intent in stored}
        # Once set, every step is aborted as it starts.
        self.stop_reason: str | None = None
        # When each held step is to be polled, by its copy.
        self.due = {intent.copy_id: 0.0 for intent in stored if intent.state == HELD}
        self._new: list[Intent] = []
        self._changed: dict[str, Intent] = {}
        self._absorbed: list[str] = []
        self._aborts: dict[str, Intent] = {}
        self._doubted: list[Intent] = []
        self._hastens_doubts = False
        self._observed: dict[str, Outcome] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._new or self._changed or self._absorbed or self._aborts)

    def start(
        self,
        copy: Copy,
        action: str,
        properties: dict[str, Any],
        secrecy: Secrecy,
        wanted: list[str],
    ) -> Order:
        """Hand a step to the workers. Its order can still be added to."""
        prepared = self._prepare(copy, properties, secrecy) if action in (CREATE, UPDATE) else {}
        order = self._queue(copy, copy.implementation, action, properties, secrecy, wanted).order
        order.prepared, details = prepared, copy.details
        if details.before_failure:
            order.previous_secrecy = joined(order.previous_secrecy, details.before_failure[1])
        details.properties, details.secrecy = properties, secrecy
        self._ledger.set_copy(copy, action, IN_PROGRESS)
        return order

    def observe(self, copy: Copy) -> Generator[str, Any, Outcome]:
        """Have a worker read the copy's object back. The copy stays as it is."""
        self._queue(copy, copy.implementation, OBSERVE, copy.details.properties, copy.details.secrecy, [])
        yield copy.id
        return self._observed.pop(copy.id)

    def start_call(self, copy: Copy, action: str, properties: dict[str, Any], secrecy: Secrecy, call: Call) -> None:
        """Hand one of a TOSCA node's operations to the workers. The copy stays as it is."""
        order = self._queue(copy, TOSCA_OPERATION, action, properties, secrecy, []).order
        order.previous, order.call = None, call

    def hold(self, copy: Copy, waiting_for: str | None, after: float | None) -> None:
        """Note that a step without effects, which has begun, waits."""
        if (intent := self.in_flight.get(copy.id)) is None:
            intent = self._add(copy, copy.action, copy.details.properties, copy.details.secrecy, [])
            intent.state, intent.waiting_for = HELD, waiting_for
        elif intent.waiting_for != waiting_for:
            intent.waiting_for, self._changed[intent.id] = waiting_for, intent
        if intent.abort_reason is not None or after is not None:
            self.due[copy.id] = time.time() + (0 if intent.abort_reason else after or 0)

    def nudge(self, copy_id: str) -> None:
        """Have the copy's step polled at once, if it is held."""
        if (intent := self.in_flight.get(copy_id)) and intent.state == HELD:
            self.due[copy_id] = 0

    def release(self, copy_id: str) -> None:
        """The step has ended."""
        intent = self.in_flight.pop(copy_id)
        self._admission.release(intent)
        self._absorbed.append(intent.id)
        self._changed.pop(intent.id, None)

    def wait(self, copy: Copy) -> Generator[str, Any, str | None]:
        """Wait for the copy's step, if one is in flight. Gives its error."""
        return (yield copy.id) if copy.id in self.in_flight else None

    def abort(self, copy_id: str, reason: str) -> None:
        if (intent := self.in_flight.get(copy_id)) and intent.abort_reason is None:
            intent.abort_reason, self._aborts[intent.id] = reason, intent
            self._admission.hurry(intent)
            self.nudge(copy_id)

    def abort_all(self, reason: str, *, but_deletes: bool = False) -> None:
        for copy_id, intent in self.in_flight.items():
            if not (but_deletes and intent.action == DELETE):
                self.abort(copy_id, reason)

    def absorb(self, intent: Intent) -> None:
        """Bring a step that a worker has finished into the rows."""
        self.release(intent.copy_id)
        ledger, order, outcome = self._ledger, intent.order, intent.outcome
        copy = ledger.by_id[intent.copy_id]
        details = copy.details
        if outcome.is_doubted and doubts.may_leave_strays(intent):
            self._doubted.append(intent)
        if intent.action == OBSERVE:
            self._observed[copy.id] = outcome
            return
        if order.call:
            take_result(ledger, copy, order, outcome)
            return
        if outcome.is_untouched and intent.action != CREATE:
            ledger.note(copy, intent.action, FAILED, str(outcome.error))
            (copy.action, copy.status, copy.reason), copy.goal = order.resting, 0
            if order.previous is not None:
                details.properties, details.secrecy = order.previous, order.previous_secrecy
            ledger.save(copy)
            return
        details.data, details.attributes, copy.physical_id = outcome.data, outcome.attributes, outcome.physical_id
        if intent.action == UPDATE and outcome.error is None:
            details.before_failure, details.is_displaced = None, False
        elif intent.action == UPDATE:
            details.before_failure = [order.observed or order.previous, order.previous_secrecy]
        for physical_id in outcome.spares:
            self._add_spare(copy, physical_id)
        ledger.end_step(copy, intent.action, outcome.error)

    def hasten_doubts(self, rows: Reader) -> bool:
        """Have workers look for the tree's strays at once. False if it can have none."""
        self._hastens_doubts = bool(self._doubted or rows.due_doubts(None, [self._ledger.root.id]))
        return self._hastens_doubts

    def write(self, rows: Writer) -> list[Intent]:
        """Gives the intents that workers must hear of, once this is committed."""
        rows.delete(Intent, self._absorbed)
        for intent in self._doubted:
            doubts.record_end(rows, intent)
        if self._hastens_doubts:
            rows.hasten_doubts(self._ledger.root.id, time.time())
            self._hastens_doubts = False
        rows.update(list(self._changed.values()))
        rows.abort_intents({key: str(intent.abort_reason) for key, intent in self._aborts.items()})
        admitted, new = self._admission.admit(rows), {intent.id for intent in self._new}
        rows.insert(self._new)
        rows.admit_intents([intent.id for intent in admitted if intent.id not in new])
        to_ring = {intent.id: intent for intent in (*admitted, *self._aborts.values()) if intent.state != HELD}
        self._new, self._changed, self._absorbed, self._aborts, self._doubted = [], {}, [], {}, []
        return list(to_ring.values())

    def _prepare(self, copy: Copy, properties: dict[str, Any], secrecy: Secrecy) -> dict[str, Any]:
        if type(kind := load_type(copy.implementation)).prepare is ResourceType.prepare:
            return {}
        step = self._runtime.step_of(copy)
        step.properties, step.secrecy = properties, secrecy
        return kind.prepare(step)

    def _queue(
        self, copy: Copy, type_name: str, action: str, properties: dict[str, Any], secrecy: Secrecy, wanted: list[str]
    ) -> Intent:
        cloud = (kind := load_type(type_name)).cloud_name(properties)
        intent = self._add(copy, action, properties, secrecy, wanted)
        intent.order.implementation, intent.order.is_local = type_name, kind.is_local
        intent.order.login = self._ledger.root.login(kind.connector)
        intent.state, intent.cloud = QUEUED, cloud and cloud[:_LONGEST_CLOUD_NAME]
        self._admission.add(intent)
        return intent

    def _add(self, copy: Copy, action: str, properties: dict[str, Any], secrecy: Secrecy, wanted: list[str]) -> Intent:
        details = copy.details
        order = Order(
            copy.implementation,
            copy.name,
            unique_name(self._ledger.stacks[copy.stack_id], copy.first_name, copy.id),
            self._runtime.directory,
            properties,
            secrecy,
            details.properties if action == UPDATE else None,
            details.secrecy,
            wanted,
            [copy.action, copy.status, copy.reason],
            stack_id=copy.stack_id,
            request_id=tracing.current().request_id,
            started_at=time.time(),
        )
        intent = Intent(new_id(), copy.root_id, copy.id, action, order, Outcome(copy.physical_id, details.data))
        intent.abort_reason, intent.started_at = self.stop_reason, order.started_at
        intent.project = self._ledger.root.project
        self.in_flight[copy.id] = intent
        self._new.append(intent)
        return intent

    def _add_spare(self, copy: Copy, physical_id: str) -> None:
        """A second object from a repeated create becomes a failed copy, which cleanup deletes."""
        stack = self._ledger.stacks[copy.stack_id]
        spare = self._ledger.add_copy(stack, copy.name, copy.type_name, copy.born, is_current=False)
        spare.implementation, spare.physical_id, spare.requires = copy.implementation, physical_id, copy.requires
        spare.details = Details(copy.details.properties, copy.details.secrecy)
        self._ledger.set_copy(spare, CREATE, FAILED, "a spare from a repeated create")
