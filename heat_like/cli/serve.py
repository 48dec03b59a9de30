"""`heat-like serve`: the REST API, the engine and a worker in one process."""

import contextlib
import signal
import threading
from argparse import Namespace

from cheroot import wsgi

from heat_like.api.app import make_app
from heat_like.config import open_config, read_settings
from heat_like.errors import HeatLikeError
from heat_like.rpc.in_process import InProcess
from heat_like.rpc.node import Node
from heat_like.rpc.transport import Transport

_HOST = "127.0.0.1"
_THREADS, _BACKLOG, _LARGEST_HEADERS = 16, 256, 64 * 1024


def serve(arguments: Namespace) -> None:
    settings = read_settings(arguments.config_file, state_dir=arguments.state_dir, port=arguments.port)
    transport: Transport = InProcess()
    if settings.service.transport_url:
        from heat_like.rpc.broker import Broker

        transport = Broker(open_config(arguments.config_file), settings.service.transport_url)
    server = wsgi.Server(
        (_HOST, settings.api.port), make_app(transport, settings), _THREADS, request_queue_size=_BACKLOG
    )
    server.max_request_header_size = _LARGEST_HEADERS
    # The application refuses less, and says why; but the server reads such a body whole before it answers.
    server.max_request_body_size = 2 * settings.api.max_body_size
    stopping = threading.Event()
    with contextlib.ExitStack() as cleanup:
        try:
            server.prepare()
        except OSError as error:
            raise HeatLikeError(f"cannot listen on {_HOST}:{settings.api.port}: {error}") from None
        cleanup.callback(server.stop)
        cleanup.callback(transport.close)
        cleanup.callback(Node(settings, transport, adopts_orphans=True).stop)
        cleanup.callback(server.stop)  # requests end before the engine does
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        threading.Thread(target=server.serve, name="api", daemon=True).start()
        print(f"Serving http://{_HOST}:{server.bind_addr[1]}/v1/{{project}}", flush=True)
        stopping.wait()
