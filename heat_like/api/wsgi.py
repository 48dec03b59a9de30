"""The API for any WSGI server: `gunicorn heat_like.api.wsgi:application`.

$HEAT_LIKE_CONFIG_FILE names the configuration; without it, heat-like.conf is looked for in the usual folders.
"""

import atexit
import logging
import os
import threading
from collections.abc import Sequence
from typing import Any

from heat_like.api.app import make_app
from heat_like.config import open_config, read_settings
from heat_like.rpc.in_process import InProcess
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)


class _OnFirstCall(InProcess):
    """A server may import the application and then fork, which threads, locks and connections do not survive."""

    def __init__(self, settings: Settings, config_files: Sequence[str]) -> None:
        self._settings, self._config_files, self._lock = settings, config_files, threading.Lock()
        self._transport: Transport | None = None

    def call(self, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            self._transport = self._transport or self._open()
        return self._transport.call(*arguments, **keywords)

    def _open(self) -> Transport:
        if url := self._settings.service.transport_url:
            from heat_like.rpc.broker import Broker

            return Broker(open_config(self._config_files), url)
        from heat_like.rpc.node import Node

        transport = InProcess()
        atexit.register((node := Node(self._settings, transport, is_server=True)).stop)
        node.start()
        return transport


def _make_application() -> Any:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    config_files = [name] if (name := os.environ.get("HEAT_LIKE_CONFIG_FILE")) else []
    settings = read_settings(config_files)
    if not settings.api.public_url:
        LOG.warning("[api] public_url is not set: signal and metadata URLs will name 127.0.0.1:%d", settings.api.port)
    return make_app(_OnFirstCall(settings, config_files), settings, config_files)


application = _make_application()
