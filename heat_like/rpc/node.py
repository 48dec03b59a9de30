"""One process that runs the service, an owner and a worker on one store."""

from collections.abc import Callable
from typing import Any

from heat_like.db.connection import open_store
from heat_like.engine.owner import Owner
from heat_like.engine.presence import Presence
from heat_like.engine.service import Service
from heat_like.engine.worker import Worker
from heat_like.rpc.transport import ENGINE_TOPIC, WORKER_TOPIC, Transport
from heat_like.settings import Settings

_SECONDS_TO_STOP = 5.0


class _WorkerEndpoint:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def ring(self, context: dict[str, Any], intent_ids: list[str]) -> None:
        self._worker.ring(intent_ids)


class Node:
    """A server `adopts_orphans`. An embedded command does not: it runs only the stack that it was asked to change."""

    def __init__(
        self,
        settings: Settings,
        transport: Transport,
        *,
        adopts_orphans: bool,
        on_end: Callable[[str], None] | None = None,
    ) -> None:
        def ring(intent_ids: list[str]) -> None:
            transport.cast(WORKER_TOPIC, "ring", {"intent_ids": intent_ids})

        def wake(root_ids: list[str]) -> None:
            transport.cast(ENGINE_TOPIC, "wake", {"root_ids": root_ids}, to_all=True)

        self.store = open_store(settings.service.state_dir)
        self._presence = Presence(settings.service.state_dir)
        self._owner = Owner(self.store, settings, self._presence, ring, on_end)
        self._worker = Worker(self.store, settings, self._presence.id, wake)
        transport.serve(WORKER_TOPIC, _WorkerEndpoint(self._worker))
        transport.serve(ENGINE_TOPIC, Service(self.store, settings, self._owner))
        if adopts_orphans:
            self._owner.adopt_orphans()

    def stop(self) -> None:
        """Unfinished work stays in the store for the next process."""
        try:
            self._owner.stop(_SECONDS_TO_STOP)
            self._worker.stop(_SECONDS_TO_STOP)
        finally:
            self._presence.leave()
            self.store.close()
