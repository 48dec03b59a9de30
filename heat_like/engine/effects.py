"""The owner's side of steps with outside effects: it writes intents, and takes in what workers report."""

import uuid
from collections.abc import Callable, Generator
from typing import Any

from heat_like.db.writer import Writer
from heat_like.engine.ledger import Ledger, unique_name
from heat_like.engine.walk import Graph
from heat_like.records import (
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    UPDATE,
    Copy,
    Details,
    Intent,
    Order,
    Outcome,
)
from heat_like.secrecy import Secrecy


class Effects:
    def __init__(self, ledger: Ledger, directory: Callable[[], str], stored: list[Intent]) -> None:
        self._ledger, self._directory = ledger, directory
        self.in_flight = {intent.copy_id: intent for intent in stored}
        # Once set, every step is aborted as it starts.
        self.stop_reason: str | None = None
        self._new: list[Intent] = []
        self._absorbed: list[str] = []
        self._aborts: dict[str, str] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._new or self._absorbed or self._aborts)

    def start(
        self,
        copy: Copy,
        action: str,
        properties: dict[str, Any],
        secrecy: Secrecy,
        wanted: list[str],
    ) -> None:
        details = copy.details
        order = Order(
            copy.implementation,
            copy.name,
            unique_name(self._ledger.stacks[copy.stack_id], copy.name, copy.id),
            self._directory(),
            properties,
            secrecy,
            details.properties if action == UPDATE else None,
            details.secrecy,
            wanted,
            [copy.action, copy.status, copy.reason],
        )
        intent = Intent(
            str(uuid.uuid4()), copy.root_id, copy.id, action, order, Outcome(copy.physical_id, details.data)
        )
        intent.abort_reason = self.stop_reason
        self.in_flight[copy.id] = intent
        self._new.append(intent)
        details.properties, details.secrecy = properties, secrecy
        self._ledger.set_copy(copy, action, IN_PROGRESS)

    def wait(self, copy: Copy) -> Generator[Graph | str, Any, str | None]:
        """Wait for the copy's step, if one is in flight. Gives its error."""
        return (yield copy.id) if copy.id in self.in_flight else None

    def abort(self, copy_id: str, reason: str) -> None:
        if (intent := self.in_flight.get(copy_id)) and intent.abort_reason is None:
            intent.abort_reason = self._aborts[intent.id] = reason

    def abort_all(self, reason: str, *, but_deletes: bool = False) -> None:
        for copy_id, intent in self.in_flight.items():
            if not (but_deletes and intent.action == DELETE):
                self.abort(copy_id, reason)

    def absorb(self, intent: Intent) -> None:
        """Bring a finished step into the rows."""
        del self.in_flight[intent.copy_id]
        self._absorbed.append(intent.id)
        ledger, order, outcome = self._ledger, intent.order, intent.outcome
        copy = ledger.by_id[intent.copy_id]
        details = copy.details
        if outcome.is_untouched and intent.action != CREATE:
            ledger.note(copy, intent.action, FAILED, str(outcome.error))
            (copy.action, copy.status, copy.reason), copy.goal = order.resting, 0
            if order.previous is not None:
                details.properties, details.secrecy = order.previous, order.previous_secrecy
            ledger.save(copy)
            return
        details.data, details.attributes, copy.physical_id = outcome.data, outcome.attributes, outcome.physical_id
        for physical_id in outcome.spares:
            self._add_spare(copy, physical_id)
        if outcome.error is not None:
            ledger.set_copy(copy, intent.action, FAILED, outcome.error)
            return
        ledger.set_copy(copy, intent.action, COMPLETE)
        if intent.action == DELETE:
            ledger.remove(copy)

    def write(self, rows: Writer) -> list[str]:
        """Gives the intents that workers must hear of, once this is committed."""
        rows.delete(Intent, self._absorbed)
        rows.insert(self._new)
        rows.abort_intents(self._aborts)
        to_ring = [*(intent.id for intent in self._new), *self._aborts]
        self._new, self._absorbed, self._aborts = [], [], {}
        return to_ring

    def _add_spare(self, copy: Copy, physical_id: str) -> None:
        """A second object from a repeated create becomes a failed copy, which cleanup deletes."""
        stack = self._ledger.stacks[copy.stack_id]
        spare = self._ledger.add_copy(stack, copy.name, copy.type_name, copy.born, is_current=False)
        spare.implementation, spare.physical_id, spare.requires = copy.implementation, physical_id, copy.requires
        spare.details = Details(copy.details.properties, copy.details.secrecy)
        self._ledger.set_copy(spare, CREATE, FAILED, "a spare from a repeated create")
