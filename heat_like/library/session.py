"""Reaches the service: one that runs in this process, one behind a broker, or a REST server."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, TypeAlias

from heat_like.config import open_config
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client, messages
from heat_like.settings import Settings

if TYPE_CHECKING:
    from heat_like.remote.client import RestClient

AnyClient: TypeAlias = "Client | RestClient"

SECONDS_AFTER_A_FAILURE = 10
_FIRST_PAUSE = 0.005
# Work in this process ends a pause when it is done, and each look takes time from that work.
_FIRST_PAUSE_FOR_OWN_WORK = 0.1
_LONGEST_PAUSE, _LONGEST_PAUSE_FOR_A_SERVER = 0.2, 2.0


@dataclass
class Session:
    client: AnyClient
    settings: Settings
    is_embedded: bool
    ended: SimpleQueue[str] | None = None

    def follow(
        self, stack_id: str, marker: str | None, is_run_here: bool, patience: float, longest_pause: float | None = None
    ) -> Iterator[messages.Progress]:
        """Look at an operation until nothing is in flight, but after a failure for `patience` seconds at most.

        Should the process that does the work die, take the work over.
        """
        longest = longest_pause or (_LONGEST_PAUSE if isinstance(self.client, Client) else _LONGEST_PAUSE_FOR_A_SERVER)
        pause, leave_at = _FIRST_PAUSE_FOR_OWN_WORK if self.is_embedded and is_run_here else _FIRST_PAUSE, math.inf
        while True:
            self.pause(pause)
            pause = min(pause * 1.3, max(_FIRST_PAUSE, longest))
            yield (progress := self.client.watch_stack(stack_id, marker))
            marker = progress["events"][-1]["id"] if progress["events"] else marker
            has_failed = progress["stack_status"].endswith("FAILED")
            leave_at = min(leave_at, time.monotonic() + patience) if has_failed else math.inf
            if not progress["is_busy"] or time.monotonic() >= leave_at:
                return
            if len(progress["events"]) >= messages.EVENTS_PER_LOOK:
                pause = _FIRST_PAUSE
            if progress["is_interrupted"]:
                self.client.continue_stack(stack_id)

    def has_stack(self, stack: str) -> bool:
        try:
            return self.client.find_stack(stack)["stack_status"] != "DELETE_COMPLETE"  # an id outlives its stack
        except HeatLikeError as error:
            if error.kind != "EntityNotFound":
                raise
            return False

    def pause(self, seconds: float) -> None:
        """Sleep, but only until an operation that runs in this process ends."""
        if self.ended is None:
            time.sleep(seconds)
        else:
            with suppress(Empty):
                self.ended.get(timeout=seconds)


@contextmanager
def over_rest(settings: Settings, url: str | None, cloud: str | None, ca_file: str | None) -> Iterator[Session]:
    from heat_like.remote.client import RestClient
    from heat_like.remote.connection import Connection
    from heat_like.remote.login import find_endpoint

    with closing(Connection(find_endpoint(url, cloud, ca_file))) as connection:
        yield Session(RestClient(connection, settings.limits), settings, is_embedded=False)


@contextmanager
def over_broker(settings: Settings, config_files: Sequence[str]) -> Iterator[Session]:
    from heat_like.rpc.broker import Broker

    with closing(Broker(open_config(config_files), settings.service.transport_url)) as broker:
        yield Session(Client(broker, settings.service.default_project), settings, is_embedded=False)


@contextmanager
def in_process(settings: Settings) -> Iterator[Session]:
    """The service acts as the user then, so it may use the local types."""
    from heat_like.rpc.in_process import InProcess
    from heat_like.rpc.node import Node

    settings, transport = replace(settings, service=replace(settings.service, allow_local_types=True)), InProcess()
    ended: SimpleQueue[str] = SimpleQueue()
    node = Node(settings, transport, is_server=False, on_end=ended.put)
    try:
        node.start()
        yield Session(Client(transport, settings.service.default_project), settings, is_embedded=True, ended=ended)
    finally:
        node.stop()
