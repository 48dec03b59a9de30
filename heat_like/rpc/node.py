"""One process on the store: an engine, a worker, or both."""

import contextlib
import logging
import socket
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from heat_like.db.connection import open_store
from heat_like.db.errors import StoreError
from heat_like.db.leases import Leases
from heat_like.db.store import Store
from heat_like.engine.processes.agenda import Agenda
from heat_like.engine.processes.presence import FilePresence, LeasePresence, Presence
from heat_like.engine.runs.owner import Owner
from heat_like.engine.service import Service
from heat_like.engine.workers.spools import spool_name
from heat_like.engine.workers.strays import StraySweeper
from heat_like.engine.workers.worker import Worker
from heat_like.metrics import Reading
from heat_like.records import CLAIMED, ENGINE, HELD, PENDING, QUEUED, WORKER, Card
from heat_like.rpc.doorbells import Doorbells, OwnerEndpoint, WorkerEndpoint
from heat_like.rpc.transport import ENGINE_TOPIC, LOCAL_WORKER_TOPIC, OWNER_TOPIC, VERSION, WORKER_TOPIC, Transport
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_SECONDS_TO_STOP_A_COMMAND = 5.0


class Node:
    """A server takes over whatever is left undone. An embedded command runs only the stack that it was asked to change.

    `on_end` is told of each root stack that has no work left.
    """

    def __init__(
        self,
        settings: Settings,
        transport: Transport,
        *,
        is_server: bool,
        roles: Sequence[str] = (ENGINE, WORKER),
        on_end: Callable[[str], None] | None = None,
        agendas: type[Agenda] = Agenda,
    ) -> None:
        self.id, self._transport, self._is_server, service = str(uuid.uuid4()), transport, is_server, settings.service
        self._patience = service.drain_time if is_server else _SECONDS_TO_STOP_A_COMMAND
        self.store = open_store(settings, self.id)
        try:
            self.presence = self._join(self.store, settings, roles, agendas)
        except BaseException:
            self.store.close()
            raise
        doorbells = Doorbells(transport, service.allow_local_types)
        self._owner = Owner(self.store, settings, self.presence, doorbells, agendas, on_end)
        self._worker = Worker(self.store, settings, self.presence, doorbells.wake, agendas)
        self._sweeper = StraySweeper(self.store, settings, agendas, None if is_server else self._owner.own_trees)
        self._settings = settings

    def start(self) -> None:
        """Over a broker, this waits until the broker answers."""
        roles, transport = self.presence.card.roles, self._transport
        if WORKER in roles:
            transport.serve(WORKER_TOPIC, WorkerEndpoint(self._worker))
            if self._settings.service.allow_local_types:
                transport.serve(LOCAL_WORKER_TOPIC, WorkerEndpoint(self._worker))
            self._sweeper.start()
        if ENGINE in roles:
            transport.serve(OWNER_TOPIC, OwnerEndpoint(self._owner))
            if self._is_server:
                self._owner.adopt_orphans()
            transport.serve(ENGINE_TOPIC, Service(self.store, self._settings, self._owner))

    def stop(self) -> None:
        """Calls under way end first. Unfinished work stays in the store, and is free for another process at once."""
        deadline = time.monotonic() + self._patience
        try:
            for stop in (self._transport.stop_serving, self._owner.stop, self._worker.stop, self._sweeper.stop):
                stop(max(0, deadline - time.monotonic()))
            if not self._is_server:
                self._sweeper.sweep_once()
        except StoreError as error:
            LOG.warning("%s; the next process will find out how the last steps have ended", error)
        finally:
            self._sweeper.stop(0)
            self.presence.leave()
            self.store.close()

    def gauges(self) -> Iterator[Reading]:
        """They are of the whole cluster, so only engines give them."""
        if ENGINE not in self.presence.card.roles:
            return
        with contextlib.suppress(StoreError):
            with self.store.read() as rows:
                pending, (steps, doubts) = rows.pending_owners(), rows.count_work()
            living = Counter(role for one in self.presence.processes() if one.is_alive for role in one.card.roles)
            by_state = {state: steps.get(state, 0) for state in (QUEUED, PENDING, CLAIMED, HELD)}
            yield "busy_stacks", "Root stacks that have work left.", "", {"": len(pending)}
            yield "steps", "Steps that have not ended.", "state", by_state
            yield "doubted_creates", "Creates for whose strays workers still look.", "", {"": doubts}
            yield "processes", "Processes that are alive.", "role", {role: living[role] for role in (ENGINE, WORKER)}

    def _join(self, store: Store, settings: Settings, roles: Sequence[str], agendas: type[Agenda]) -> Presence:
        spool = spool_name(settings) if WORKER in roles else ""
        card = Card(list(roles), socket.gethostname(), time.time(), VERSION, store.vault.key_id, spool)
        if settings.database.connection:
            return LeasePresence(self.id, card, Leases(store.backend), settings.service.lease_time, agendas)
        return FilePresence(self.id, card, settings.service.state_dir)
