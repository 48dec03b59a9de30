"""`heat-like serve`, which is the REST API, an engine and a worker in one process, and `heat-like api`."""

import logging
import socket
import threading
from argparse import Namespace
from dataclasses import replace

from heat_like.api.app import make_app
from heat_like.api.auth.loopback import is_loopback
from heat_like.api.server import Server
from heat_like.cli.servers.daemon import Daemon
from heat_like.errors import HeatLikeError
from heat_like.records import ENGINE, WORKER
from heat_like.settings import Api, Settings

LOG = logging.getLogger(__name__)


def serve(arguments: Namespace) -> None:
    _serve(arguments, ENGINE, WORKER)


def serve_api(arguments: Namespace) -> None:
    _serve(arguments)


def _serve(arguments: Namespace, *roles: str) -> None:
    with Daemon(arguments, needs_broker=not roles) as daemon:
        check_exposure(settings := daemon.settings)
        transport = daemon.open_transport()
        server = Server(settings.api)
        try:
            server.prepare()
        except (OSError, UnicodeError) as error:
            raise HeatLikeError(f"cannot listen on {settings.api.bind_host}:{settings.api.port}: {error}") from None
        daemon.callback(server.stop)
        url = own_url(settings.api, server.bind_addr[1])
        daemon.settings = replace(settings, api=replace(settings.api, public_url=settings.api.public_url or url))
        server.application = make_app(transport, daemon.settings, arguments.config_file)
        node = daemon.open_node(transport, *roles) if roles else None
        daemon.callback(server.stop)  # requests end before the engine does

        def start() -> str:
            if node:
                node.start()
            threading.Thread(target=server.serve, name="api", daemon=True).start()
            return f"Serving {url}/v1/{{project}}\nThe web page is at {url}/ui"

        daemon.run(start)


def check_exposure(settings: Settings) -> None:
    if not (host := settings.api.bind_host):
        raise HeatLikeError("[api] bind_host is empty: 0.0.0.0 or :: listens on every address")
    if is_loopback(host):
        return
    if settings.service.auth_strategy == "none":
        raise HeatLikeError(f"with auth_strategy = none the server listens on loopback alone, not on {host}")
    if not settings.api.cert_file:
        LOG.warning("passwords and tokens will reach %s unencrypted: set [api] cert_file and key_file", host)


def own_url(settings: Api, port: int) -> str:
    host = socket.gethostname() if settings.bind_host in ("0.0.0.0", "::") else settings.bind_host
    return f"{'https' if settings.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
