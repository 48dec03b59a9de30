"""PyMySQL's connection, made cheaper to open and to use."""

import io
import socket
import struct
import sys
from functools import lru_cache
from typing import Any, ClassVar

import pymysql
from pymysql.constants import SERVER_STATUS
from pymysql.protocol import FieldDescriptorPacket, MysqlPacket

# Every answer describes its columns anew, which takes longer to read than a row does.
_described_column = lru_cache(1024)(FieldDescriptorPacket)


class _Receiver(io.RawIOBase):
    """Unlike a socket's own file, it takes the kernel's timeout for an error."""

    def __init__(self, link: socket.socket) -> None:
        self.readinto = link.recv_into  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True


class Connection(pymysql.connections.Connection):  # type: ignore[misc]
    _unchecked_tls: ClassVar[Any] = None

    def connect(self, sock: socket.socket | None = None) -> None:
        """Leave timeouts to the kernel. Python's take a second system call each time, and with it another thread."""
        super().connect(sock)
        link, timeouts = self._sock, {socket.SO_RCVTIMEO: self._read_timeout, socket.SO_SNDTIMEO: self._write_timeout}
        if sys.platform != "linux" or type(link).__module__ != "socket":  # TLS, or green
            return
        for option, seconds in timeouts.items():
            link.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", *divmod(int((seconds or 0) * 1e6), 10**6)))
        link.settimeout(None)
        self._read_timeout: float | None = None
        self._write_timeout: float | None = None
        self._rfile.close()
        self._rfile: Any = io.BufferedReader(_Receiver(link), 2**16)

    def rollback(self) -> None:
        """The last answer has told whether a transaction is open, unless it was an error."""
        if self.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS or self._result is None:
            super().rollback()

    def _read_packet(self, packet_type: Any = MysqlPacket) -> Any:
        return super()._read_packet(_described_column if packet_type is FieldDescriptorPacket else packet_type)

    def _create_ssl_ctx(self, options: Any) -> Any:
        """Without TLS options, PyMySQL reads all of the system's CAs for each connection, and checks against none."""
        if options != {}:
            return super()._create_ssl_ctx(options)
        if Connection._unchecked_tls is None:
            Connection._unchecked_tls = super()._create_ssl_ctx(options)
        return Connection._unchecked_tls
