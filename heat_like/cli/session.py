"""Connects a command to the service: one that runs in this process, one behind a broker, or a REST server."""

import logging
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, TypeAlias

from heat_like.cli.main import interrupt_on_sigterm
from heat_like.config import open_config, read_settings
from heat_like.rpc.client import Client
from heat_like.settings import Settings

if TYPE_CHECKING:
    from heat_like.remote.client import RestClient

AnyClient: TypeAlias = "Client | RestClient"


@dataclass
class Session:
    client: AnyClient
    settings: Settings
    is_embedded: bool
    ended: SimpleQueue[str] | None = None

    def pause(self, seconds: float) -> None:
        """Sleep, but only until an operation that runs in this process ends."""
        if self.ended is None:
            time.sleep(seconds)
        else:
            with suppress(Empty):
                self.ended.get(timeout=seconds)


def is_remote(arguments: Namespace) -> bool:
    """Only a flag leads to a server: no variable does."""
    return arguments.url is not None or arguments.os_cloud is not None


@contextmanager
def connect(arguments: Namespace) -> Iterator[Session]:
    project = getattr(arguments, "project", None)
    overrides = {"state_dir": arguments.state_dir, "transport_url": arguments.transport_url}
    settings = read_settings(arguments.config_file, default_project=project, **overrides)
    service = settings.service
    if is_remote(arguments):
        from heat_like.remote.client import RestClient
        from heat_like.remote.connection import Connection
        from heat_like.remote.login import find_endpoint

        with closing(Connection(find_endpoint(arguments.url, arguments.os_cloud, arguments.os_cacert))) as connection:
            yield Session(RestClient(connection, settings.limits), settings, is_embedded=False)
        return
    if service.transport_url:
        from heat_like.rpc.broker import Broker

        for name in ("oslo.messaging", "oslo_messaging", "amqp"):  # a failure is told once, by the error
            logging.getLogger(name).setLevel(logging.CRITICAL)
        with closing(Broker(open_config(arguments.config_file), service.transport_url)) as broker:
            yield Session(Client(broker, service.default_project), settings, is_embedded=False)
        return
    with embedded(settings) as session:
        yield session


@contextmanager
def embedded(settings: Settings) -> Iterator[Session]:
    """Run the service in this process. It acts as the user, so it may use the local types."""
    from heat_like.rpc.in_process import InProcess
    from heat_like.rpc.node import Node

    interrupt_on_sigterm()
    settings, transport = replace(settings, service=replace(settings.service, allow_local_types=True)), InProcess()
    ended: SimpleQueue[str] = SimpleQueue()
    node = Node(settings, transport, is_server=False, on_end=ended.put)
    try:
        node.start()
        yield Session(Client(transport, settings.service.default_project), settings, is_embedded=True, ended=ended)
    finally:
        node.stop()
