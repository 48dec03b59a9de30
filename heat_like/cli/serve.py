"""`heat-like serve`: the REST API, the engine and a worker in one process."""

import contextlib
import gc
import logging
import signal
import socket
import threading
from argparse import Namespace
from dataclasses import replace

from heat_like.api.app import make_app
from heat_like.api.auth.loopback import is_loopback
from heat_like.api.server import Server
from heat_like.config import open_config, read_settings
from heat_like.errors import HeatLikeError
from heat_like.rpc.in_process import InProcess
from heat_like.rpc.node import Node
from heat_like.rpc.transport import Transport
from heat_like.settings import Api, Settings

LOG = logging.getLogger(__name__)

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def serve(arguments: Namespace) -> None:
    files = arguments.config_file
    settings = read_settings(files, state_dir=arguments.state_dir, bind_host=arguments.host, port=arguments.port)
    check_exposure(settings)
    # Templates are large trees without cycles, which the collector's default pace would walk again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    transport: Transport = InProcess()
    if settings.service.transport_url:
        from heat_like.rpc.broker import Broker

        transport = Broker(open_config(files), settings.service.transport_url)
    server = Server(settings.api, make_app(transport, settings, files))
    stopping = threading.Event()
    with contextlib.ExitStack() as cleanup:
        try:
            server.prepare()
        except (OSError, UnicodeError) as error:
            raise HeatLikeError(f"cannot listen on {settings.api.bind_host}:{settings.api.port}: {error}") from None
        cleanup.callback(server.stop)
        cleanup.callback(transport.close)
        url = own_url(settings.api, server.bind_addr[1])
        settings = replace(settings, api=replace(settings.api, public_url=settings.api.public_url or url))
        cleanup.callback(Node(settings, transport, adopts_orphans=True).stop)
        cleanup.callback(server.stop)  # requests end before the engine does
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        threading.Thread(target=server.serve, name="api", daemon=True).start()
        print(f"Serving {url}/v1/{{project}}", flush=True)
        stopping.wait()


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
