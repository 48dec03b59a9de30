"""Reads URLs for one request, within the operator's list of hosts and limits.

It uses http.client, which knows no proxies, redirects or other schemes: the host that was checked is the one reached.
"""

import contextlib
import http.client
import socket
import threading
import time
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from heat_like.errors import HeatLikeError
from heat_like.plan.request.gathering import cause_of
from heat_like.settings import Api
from heat_like.template.loading.document import decode
from heat_like.template.problems import MALFORMED, TemplateError

_CONNECTIONS: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5


class _Missing(HeatLikeError):
    pass


class Downloader:
    def __init__(self, settings: Api) -> None:
        self._settings, self._hosts = settings, listed_hosts(settings)
        self._fetches_left, self._bytes_left = settings.max_fetches, settings.max_fetched_size
        self._seconds_left = settings.max_fetch_time
        self._missing: set[str] = set()

    def read_if_there(self, url: str) -> str:
        """A name that is not fetched may be unused, or among the files that the stack has."""
        if url not in self._missing and self._listed(url):
            with contextlib.suppress(_Missing):
                return self.read(url)
            self._missing.add(url)
        raise FileNotFoundError(url)

    def read(self, url: str) -> str:
        target = url
        for _ in range(_MOST_REDIRECTS + 1):
            if (parts := self._listed(target)) is None:
                subject = "it is" if target is url else "it redirects to what is"
                raise _failure(url, f"{subject} not an http or https URL of a host in [api] allowed_template_hosts")
            if url.startswith("https:") and parts.scheme != "https":
                raise _failure(url, "it redirects from https to http")
            try:
                status, location, content = self._get(parts)
                if status == 200:
                    return decode(content, url)
                if status not in _REDIRECTS or not location:
                    raise _failure(url, f"the host answered {status}", _Missing if status == 404 else HeatLikeError)
                target = urljoin(target, location)
            except TemplateError:
                raise _failure(url, "it is not text") from None
            except http.client.HTTPException as error:
                raise _failure(url, f"the answer is broken ({type(error).__name__})") from None
            except (OSError, ValueError) as error:
                raise _failure(url, cause_of(error)) from None
        raise _failure(url, f"it redirects more than {_MOST_REDIRECTS} times")

    def _listed(self, url: str) -> SplitResult | None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in _CONNECTIONS or "@" in parts.netloc:
                return None
            is_usual = parts.port in (None, usual := _CONNECTIONS[parts.scheme].default_port)
        except ValueError:
            return None
        ports = (None, usual) if is_usual else (parts.port,)
        return parts if any((parts.hostname, port) in self._hosts for port in ports) else None

    def _get(self, url: SplitResult) -> tuple[int, str | None, bytes]:
        self._fetches_left -= 1
        if self._fetches_left < 0:
            raise _over_limit(f"the request needs more than {self._settings.max_fetches} fetches", "max_fetches")
        deadline, kind = time.monotonic() + self._seconds_left, _CONNECTIONS[url.scheme]
        connection = kind(url.hostname or "", url.port or kind.default_port, timeout=self._seconds_left)
        try:
            connection.connect()
            # A socket's timeout starts anew with each byte.
            alarm = threading.Timer(deadline - time.monotonic(), _cut_off, [connection.sock])
            alarm.start()
            try:
                return self._exchange(connection, url)
            finally:
                alarm.cancel()
        finally:
            connection.close()
            self._seconds_left = deadline - time.monotonic()
            if self._seconds_left <= 0:
                raise _over_limit(f"fetching takes more than {self._settings.max_fetch_time:g} s", "max_fetch_time")

    def _exchange(self, connection: http.client.HTTPConnection, url: SplitResult) -> tuple[int, str | None, bytes]:
        target = f"{url.path or '/'}?{url.query}".removesuffix("?")
        connection.request("GET", quote(target, safe="/?%:@!$&'()*+,;="))
        with connection.getresponse() as reply:
            if reply.status != 200:
                return reply.status, reply.getheader("Location"), b""
            content = reply.read(self._bytes_left + 1)
            self._bytes_left -= len(content)
            if self._bytes_left < 0:
                most = self._settings.max_fetched_size
                raise _over_limit(f"the fetched files hold more than {most} bytes", "max_fetched_size")
            if reply.length:
                raise http.client.IncompleteRead(b"")
            return reply.status, None, content


def listed_hosts(settings: Api) -> set[tuple[str | None, int | None]]:
    hosts: set[tuple[str | None, int | None]] = set()
    for entry in settings.allowed_template_hosts:
        try:
            parts = urlsplit(f"//{entry}")
            if parts.netloc != entry or not parts.hostname or "@" in entry or "*" in entry:
                raise ValueError(entry)
            hosts.add((parts.hostname, parts.port))
        except ValueError:
            raise HeatLikeError(f'"{entry}" is not HOST or HOST:PORT ([api] allowed_template_hosts)') from None
    return hosts


def _cut_off(peer: socket.socket) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(peer, socket.SHUT_RDWR)


def _failure(url: str, cause: str, error_class: type[HeatLikeError] = HeatLikeError) -> HeatLikeError:
    return error_class(f"cannot fetch {url[:500]}: {cause}", MALFORMED)


def _over_limit(message: str, setting: str) -> HeatLikeError:
    return HeatLikeError(f"{message} ([api] {setting})", "RequestLimitExceeded")
