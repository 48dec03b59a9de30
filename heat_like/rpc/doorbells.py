"""The messages between owners and workers. They carry only ids."""

from typing import Any

from heat_like.engine.runs.owner import Owner
from heat_like.engine.workers.worker import Worker
from heat_like.records import Intent
from heat_like.rpc.transport import LOCAL_WORKER_TOPIC, OWNER_TOPIC, WORKER_TOPIC, Transport

# The broker hands messages to the workers in turn, so many steps are spread over all of them.
_STEPS_PER_MESSAGE = 64


class Doorbells:
    def __init__(self, transport: Transport, allows_local: bool) -> None:
        self._transport = transport
        # If the engine does not allow them, any worker may say so.
        self._local_topic = LOCAL_WORKER_TOPIC if allows_local else WORKER_TOPIC

    def ring(self, intents: list[Intent]) -> None:
        for topic, is_local in ((WORKER_TOPIC, False), (self._local_topic, True)):
            ids = [intent.id for intent in intents if intent.order.is_local == is_local]
            for start in range(0, len(ids), _STEPS_PER_MESSAGE):
                some = ids[start : start + _STEPS_PER_MESSAGE]
                self._transport.cast(topic, "ring", {"project": intents[0].project, "intent_ids": some})

    def wake(self, root_ids: list[str]) -> None:
        self._transport.cast(OWNER_TOPIC, "wake", {"root_ids": root_ids}, to_all=True)


class WorkerEndpoint:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def ring(self, context: dict[str, Any], project: str, intent_ids: list[str]) -> None:
        self._worker.ring(project, intent_ids)


class OwnerEndpoint:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner

    def wake(self, context: dict[str, Any], root_ids: list[str]) -> None:
        self._owner.wake(root_ids)
