"""What the commands that run until they are told to stop have in common."""

import gc
import logging
import os
import signal
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from heat_like import logs, metrics
from heat_like.config import open_config, read_settings
from heat_like.errors import HeatLikeError
from heat_like.rpc.in_process import InProcess
from heat_like.rpc.transport import Transport

if TYPE_CHECKING:
    from heat_like.rpc.node import Node

LOG = logging.getLogger(__name__)

# Old objects are collected once the process is idle, as a rule: all that a large run has made would be walked again.
_COLLECTION_THRESHOLDS, _YOUNG_COLLECTIONS_FOR_A_FULL_ONE = (50_000, 1000, 1), 100
_SECONDS_TO_BE_IDLE, _SHARE_OF_WORK_WHEN_IDLE = 2.0, 0.1
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_TO_EXIT = 2.0
_NOTIFICATIONS = "oslo_messaging_notifications"


class Daemon(ExitStack):
    """What is pushed onto it is undone when the process stops."""

    def __init__(self, arguments: Namespace, *, needs_broker: bool) -> None:
        super().__init__()
        flags = ("state_dir", "port", "metrics_port")
        overrides = {name: getattr(arguments, name, None) for name in flags}
        self.settings = read_settings(arguments.config_file, bind_host=getattr(arguments, "host", None), **overrides)
        if needs_broker and not self.settings.service.transport_url:
            raise HeatLikeError("a cluster needs [DEFAULT] transport_url; `heat-like serve` runs without a broker")
        self._conf = open_config(arguments.config_file, logs.register_options)
        self._read_gauges: Callable[[], Iterable[metrics.Reading]] = list
        # Templates are large trees without cycles, which the collector's default pace would walk again and again.
        gc.set_threshold(*_COLLECTION_THRESHOLDS)

    def open_transport(self) -> Transport:
        if not (url := self.settings.service.transport_url):
            return InProcess()
        from heat_like.rpc.broker import Broker

        self.callback((broker := Broker(self._conf, url)).close)
        return broker

    def open_node(self, transport: Transport, *roles: str) -> "Node":
        from heat_like.records import ENGINE
        from heat_like.rpc.node import Node

        self.callback((node := Node(self.settings, transport, is_server=True, roles=roles)).stop)
        self._read_gauges = node.gauges
        has_variable = f"OS_{_NOTIFICATIONS}__DRIVER".upper() in os.environ
        if ENGINE in roles and (has_variable or _NOTIFICATIONS in self._conf.list_all_sections()):
            from heat_like.rpc.notifications import Notifier

            self.callback(Notifier(self._conf, node).stop)
        return node

    def run(self, start: Callable[[], str]) -> None:
        """`start` gives the line that says so. It may wait long for a broker, and a signal must get through."""
        logs.set_up(self._conf)
        self._expose_metrics()
        endings: list[Any] = []

        def begin() -> None:
            try:
                print(start(), flush=True)
            except Exception as error:
                endings.append(error)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: endings.append(received))  # a handler may take no lock
        threading.Thread(target=begin, name="start", daemon=True).start()
        threading.Thread(target=_collect_when_idle, name="collector", daemon=True).start()
        while not endings:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if isinstance(endings[0], Exception):
            raise endings[0]
        LOG.info("draining")
        self.close()
        LOG.info("stopped")
        # oslo.messaging's threads are waited for at exit, and without a broker they never end.
        timer = threading.Timer(_SECONDS_TO_EXIT, os._exit, [0])
        timer.daemon = True
        timer.start()

    def _expose_metrics(self) -> None:
        host, port = self.settings.metrics.metrics_host, self.settings.metrics.metrics_port
        if port:
            try:
                metrics.expose(host, port, self._read_gauges)
            except (OSError, UnicodeError) as error:
                raise HeatLikeError(f"cannot listen on {host}:{port} for metrics: {error}") from None


def _collect_when_idle() -> None:
    while True:
        worked = time.process_time()
        time.sleep(_SECONDS_TO_BE_IDLE)
        is_idle = time.process_time() - worked < _SHARE_OF_WORK_WHEN_IDLE * _SECONDS_TO_BE_IDLE
        if is_idle and gc.get_count()[1] >= _YOUNG_COLLECTIONS_FOR_A_FULL_ONE:
            gc.collect()
