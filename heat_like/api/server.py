"""The HTTP server of `heat-like serve`: cheroot, changed so that no client can hold up the others.

Left alone, it shakes hands in the one thread that accepts, lends its few threads to clients however slow, and reads
chunks and unwanted bodies into memory whole.
"""

import contextlib
import json
import logging
import re
import select
import socket
import ssl
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import IO, Any

from cheroot import makefile, server, wsgi

from heat_like.api.faults import error_body
from heat_like.api.middleware import REQUEST_ID
from heat_like.errors import HeatLikeError
from heat_like.settings import Api
from heat_like.tracing import new_request_id

LOG = logging.getLogger(__name__)

_CONNECTIONS_AT_ONCE, _REQUESTS_AT_ONCE, _BACKLOG = 512, 16, 256
_LARGEST_HEADERS, _LARGEST_BODY_IN_MEMORY, _BLOCK = 64 * 1024, 256 * 1024, 64 * 1024
_MILLISECONDS_TO_STAY = 20
_CHUNK_HEADER = re.compile(rb"([0-9A-Fa-f]{1,15})[ \t]*(;[^\r\n]*)?\r\n")


class _BadBody(Exception):
    pass


class _Request(server.HTTPRequest):
    close_connection: bool

    def parse_request(self) -> None:
        try:
            super().parse_request()
        except (ValueError, UnboundLocalError):  # a bracket in the target; a first header that is a continuation
            self.simple_response("400", "the request line or a header is malformed")
        # WSGI spells - and _ alike, so such a header could pass for one that a proxy has set.
        self.inheaders: dict[bytes, bytes] = {name: v for name, v in self.inheaders.items() if b"_" not in name}

    def respond(self) -> None:
        """The application gets a request only when all of it is here."""
        with tempfile.SpooledTemporaryFile(_LARGEST_BODY_IN_MEMORY) as body:
            try:
                size = self._receive(body)
            except _BadBody as error:
                self.simple_response("400", str(error))
                return
            body.seek(0)
            self.inheaders.pop(b"Transfer-Encoding", None)
            self.inheaders[b"Content-Length"], self.rfile = b"%d" % size, body
            self.server.gateway(self).respond()
        if self.chunked_write:
            self.conn.wfile.write(b"0\r\n\r\n")

    def write(self, chunk: bytes) -> None:
        """cheroot copies all that is left after each send, and TLS sends 16 KiB at a time."""
        for start in range(0, len(chunk), _BLOCK):
            super().write(chunk[start : start + _BLOCK])

    def simple_response(self, status: str, msg: str = "") -> None:
        """cheroot's own refusals, with Heat's error body. An unknown version or encoding is the caller's fault."""
        code = HTTPStatus(400 if status[:3] in ("501", "505") else int(status[:3]))
        self.close_connection, request_id = True, new_request_id()
        LOG.warning("[%s] a request that could not be read: %d", request_id, code)
        body = json.dumps(error_body(code, f"HTTP{code.phrase.replace(' ', '')}", msg or status[4:]))
        head = f"HTTP/1.1 {code.value} {code.phrase}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        with contextlib.suppress(OSError):
            self.conn.wfile.write(f"{head}\r\n{REQUEST_ID}: {request_id}\r\nConnection: close\r\n\r\n{body}".encode())

    def _receive(self, body: IO[bytes]) -> int:
        """Gives the body's size. One that is too large is not kept: the application refuses it by its size."""
        most, size = self.server.max_body_size, 0
        for length in self._chunk_lengths() if self.chunked_read else [self._content_length()]:
            size += length
            # Most clients hear no answer until they have sent all, so up to a point the excess is read and dropped.
            if size > 2 * most:
                self.close_connection = True
                break
            while length:
                if not (block := self.conn.rfile.read(min(length, _BLOCK))):
                    raise _BadBody("the body is shorter than its stated length")
                length -= len(block)
                if size <= most:
                    body.write(block)
        return size

    def _content_length(self) -> int:
        if not (length := self.inheaders.get(b"Content-Length", b"0")).isdigit():
            raise _BadBody("Content-Length is not a whole number")
        return int(length)

    def _chunk_lengths(self) -> Iterator[int]:
        if b"Content-Length" in self.inheaders:
            raise _BadBody("a chunked body cannot have a Content-Length")
        while header := _CHUNK_HEADER.fullmatch(self.conn.rfile.readline(256)):
            yield (length := int(header[1], 16))
            if self.conn.rfile.read(2) != b"\r\n":
                break
            if length == 0:
                return
        raise _BadBody("the body's chunks are malformed, or have trailers")


class _Connection(server.HTTPConnection):
    RequestHandlerClass = _Request

    def communicate(self) -> bool:
        if isinstance(self.socket, ssl.SSLSocket) and self.socket.version() is None:
            self.socket.do_handshake()
        return bool(super().communicate())  # type: ignore[no-untyped-call]

    def asks_again(self) -> bool:
        """Waits a moment: handing a connection to the selector's thread and back costs more than most requests."""
        (watch := select.poll()).register(self.socket, select.POLLIN)
        return bool(self.rfile.has_data() or watch.poll(_MILLISECONDS_TO_STAY))


class _Tls:
    """What cheroot needs of an adapter. The handshake is left to the connection's thread."""

    makefile = staticmethod(makefile.MakeFile)

    def __init__(self, settings: Api) -> None:
        def refuse_passphrase() -> str:
            raise HeatLikeError(f"{settings.key_file} has a passphrase, which a server cannot ask for ([api] key_file)")

        if not settings.cert_file:
            raise HeatLikeError("[api] key_file is set, but [api] cert_file is not")
        for name, path in (("cert_file", settings.cert_file), ("key_file", settings.key_file or settings.cert_file)):
            try:
                open(path, "rb").close()
            except OSError as error:
                raise HeatLikeError(f"cannot read {path} ([api] {name}): {error.strerror}") from None
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            self._context.load_cert_chain(settings.cert_file, settings.key_file or None, refuse_passphrase)
        except ssl.SSLError as error:
            cause = (error.reason or "not PEM, or no key").lower().replace("_", " ")
            raise HeatLikeError(f"[api] cert_file and key_file are not a certificate and its key: {cause}") from None

    def bind(self, listener: socket.socket) -> socket.socket:
        return listener

    def wrap(self, peer: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        return self._context.wrap_socket(peer, server_side=True, do_handshake_on_connect=False), {}


class Server(wsgi.Server):
    """A connection has a thread while it sends or receives. Only a few requests are in the application at once."""

    ConnectionClass = _Connection
    max_request_header_size = _LARGEST_HEADERS
    keep_alive_conn_limit = 128

    def __init__(self, settings: Api, application: Any = None) -> None:
        """The application may be set later, once the port is known."""
        self.application = application
        places = threading.Semaphore(_REQUESTS_AT_ONCE)

        def in_turn(environ: dict[str, Any], start_response: Any) -> Any:
            with places:
                return self.application(environ, start_response)

        super().__init__((settings.bind_host, settings.port), in_turn, 1, "heat-like", request_queue_size=_BACKLOG)
        self.requests.min = 0  # its pool cannot grow without sleeping
        self.max_body_size = settings.max_body_size
        self.ssl_adapter = _Tls(settings) if settings.cert_file or settings.key_file else None
        self._threads = ThreadPoolExecutor(_CONNECTIONS_AT_ONCE, "api")
        self._busy: set[_Connection] = set()

    def process_conn(self, connection: _Connection) -> None:
        if len(self._busy) >= _CONNECTIONS_AT_ONCE:  # a queue would take the file descriptors that the engine needs
            connection.close()
            return
        self._busy.add(connection)
        self._threads.submit(self._converse, connection)

    def stop(self) -> None:
        """Requests that have arrived are answered; clients that are still sending are cut off."""
        super().stop()
        for connection in self._busy.copy():
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection.socket, socket.SHUT_RD)  # SSLSocket's own would also drop TLS
        self._threads.shutdown()

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        LOG.log(level, "%s", msg, exc_info=traceback and level >= logging.ERROR)

    def _converse(self, connection: _Connection) -> None:
        stays_open = False
        try:
            with contextlib.suppress(OSError):  # a failed handshake, or a client that has gone
                while connection.communicate():
                    if stays_open := not (self.ready and connection.asks_again()):
                        break
        finally:
            self._busy.discard(connection)
            if stays_open:
                self.put_conn(connection)
            else:
                connection.close()
