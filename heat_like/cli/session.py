"""Connects a command to the service: one that runs in this process, or one behind a broker."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from heat_like.cli.main import interrupt_on_sigterm
from heat_like.config import open_config, read_settings
from heat_like.rpc.client import Client
from heat_like.settings import Settings


@dataclass
class Session:
    client: Client
    settings: Settings
    is_embedded: bool


@contextmanager
def connect(arguments: Namespace) -> Iterator[Session]:
    project = getattr(arguments, "project", None)
    settings = read_settings(arguments.config_file, state_dir=arguments.state_dir, default_project=project)
    service = settings.service
    if service.transport_url:
        from heat_like.rpc.broker import Broker

        with closing(Broker(open_config(arguments.config_file), service.transport_url)) as broker:
            yield Session(Client(broker, service.default_project), settings, is_embedded=False)
        return
    from heat_like.rpc.in_process import InProcess
    from heat_like.rpc.node import Node

    interrupt_on_sigterm()
    settings, transport = replace(settings, service=replace(service, allow_local_types=True)), InProcess()
    node = Node(settings, transport, adopts_orphans=False)
    try:
        yield Session(Client(transport, service.default_project), settings, is_embedded=True)
    finally:
        node.stop()
