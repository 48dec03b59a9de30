"""A TCP proxy whose connections can be reset, refused or stalled, so that the server behind it is left alone."""

import contextlib
import selectors
import socket
import struct
import threading

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_CHUNK = 65536


class Proxy:
    def __init__(self, name: str, upstream: tuple[str, int]) -> None:
        self.name, self._upstream = name, upstream
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.port: int = self._listener.getsockname()[1]
        self._lock, self._flowing = threading.Lock(), threading.Event()
        self._flowing.set()
        self._is_refusing = False
        self._clients: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def is_used(self) -> bool:
        return bool(self._clients)

    def reset(self) -> None:
        """Both ends of every connection get a reset, and bytes that a stall held back are lost."""
        with self._lock:
            for client in self._clients:
                with contextlib.suppress(OSError):
                    client.shutdown(socket.SHUT_RD)  # wakes its thread, and sends nothing
            self._clients.clear()

    def refuse(self) -> None:
        self._is_refusing = True
        self.reset()

    def stall(self) -> None:
        """Nothing passes, not even the news that the other end has closed."""
        self._flowing.clear()

    def heal(self) -> None:
        self._is_refusing = False
        self._flowing.set()

    def close(self) -> None:
        self.refuse()
        self._flowing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        while True:
            try:
                client = self._listener.accept()[0]
            except ConnectionError:
                continue
            except OSError:
                return
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        ends, has_ended_well = [client], False
        with contextlib.suppress(OSError):
            with self._lock:
                if not self._is_refusing:
                    self._clients.add(client)
            if client in self._clients:
                ends.append(socket.create_connection(self._upstream))
                has_ended_well = self._relay(*ends)
        with self._lock:
            self._clients.discard(client)
        for end in ends:
            if not has_ended_well:
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            end.close()

    def _relay(self, client: socket.socket, server: socket.socket) -> bool:
        """True if one end closed, and False if the connection was reset."""
        with selectors.PollSelector() as selector:
            for source, target in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(source, selectors.EVENT_READ, (source, target))
            while True:
                for key, _ in selector.select():
                    self._flowing.wait()
                    if client not in self._clients:
                        return False
                    source, target = key.data
                    if not (chunk := source.recv(_CHUNK)):
                        return True
                    target.sendall(chunk)
