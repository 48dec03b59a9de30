"""Requests to one endpoint. Every fault becomes one message, and no request goes anywhere else."""

import ipaddress
import json
import os
import ssl
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from heat_like.errors import HeatLikeError

# Heat checks a template before it answers, which for a large one takes minutes.
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 10, 600
_EXAMPLE = "such as http://127.0.0.1:8004/v1/demo"

Path = Sequence[str]


@dataclass(frozen=True)
class Endpoint:
    """`login` gives the headers that say who is calling. `verify` and `certificate` are as `requests` takes them."""

    url: str
    login: Callable[[], Mapping[str, str]] = dict
    verify: bool | str = True
    certificate: str | tuple[str, str] | None = None


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self.url = endpoint, _checked(endpoint.url)
        if isinstance(endpoint.verify, str) and not os.path.exists(endpoint.verify):
            raise HeatLikeError(f"there is no CA file {endpoint.verify}")
        self._session = requests.Session()
        self._session.auth = lambda request: request  # or ~/.netrc would log in
        # A server may close an idle connection just as it is used again.
        once_more = Retry(total=1, connect=0, other=0, allowed_methods=["GET"], respect_retry_after_header=False)
        self._session.mount(self.url.partition(":")[0], HTTPAdapter(max_retries=once_more))
        self._proxies = {"no_proxy": host} if _is_loopback(host := urlsplit(self.url).hostname or "") else {}

    def close(self) -> None:
        self._session.close()

    def send(self, method: str, path: Path, body: Any = None, query: Mapping[str, Any] | None = None) -> Any:
        """The JSON of the answer; None if it is empty."""
        return self._read(self._request(method, path, body, query))

    def get_map(self, path: Path, key: str | None = None, query: Mapping[str, Any] | None = None) -> Any:
        return self.map_in(self.send("GET", path, query=query), key)

    def get_list(self, path: Path, key: str, query: Mapping[str, Any] | None = None) -> list[Any]:
        return self.list_in(self.send("GET", path, query=query), key)

    def map_in(self, answer: Any, key: str | None = None) -> Any:
        if not isinstance(answer, dict) or not isinstance(found := answer.get(key) if key else answer, dict):
            raise self._foreign(f'has no "{key}"' if key else "is not a JSON object")
        return found

    def list_in(self, answer: Any, key: str) -> list[Any]:
        found = self.map_in(answer).get(key)
        if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
            raise self._foreign(f'has no list of "{key}"')
        return found

    def find_stack(self, name_or_id: str) -> tuple[str, str]:
        """The name and the id. They are read from the redirect, whose host a proxy often leaves wrong."""
        reply = self._request("GET", ["stacks", name_or_id], None, {"resolve_outputs": False})
        if reply.is_redirect and (found := stack_in(reply.headers["Location"])):
            return found
        stack = self.map_in(self._read(reply), "stack")
        return str(stack.get("stack_name")), str(stack.get("id"))

    def _request(self, method: str, path: Path, body: Any, query: Mapping[str, Any] | None) -> requests.Response:
        for name in path:
            # The URL would lose a level, and a delete would reach the whole stack.
            if {"", ".", ".."} & set(name.split("/")):
                raise HeatLikeError(f'"{name}" cannot be part of a URL')
        url = "/".join([self.url, *(quote(name, safe="") for name in path)])
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "heat-like"}
        try:
            return self._session.request(
                method,
                url,
                params=query,
                data=None if body is None else json.dumps(body),
                headers=headers | dict(self._endpoint.login()),
                timeout=(_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER),
                allow_redirects=False,
                proxies=dict(self._proxies),
                verify=self._endpoint.verify,
                cert=self._endpoint.certificate,
            )
        except requests.exceptions.InvalidHeader:  # its message quotes the header
            raise HeatLikeError("the token holds a character that a header cannot") from None
        except (OSError, ValueError) as error:
            raise HeatLikeError(f"cannot reach {self.url}: {first_cause(error)}", "Unavailable") from None

    def _read(self, reply: requests.Response) -> Any:
        status = f"{reply.status_code} {reply.reason or ''}".strip()
        if reply.status_code == 401:
            if self._endpoint.login():
                raise HeatLikeError(f"{self.url} refused the login ({status})", "Unauthorized")
            ways = "$OS_AUTH_TOKEN, OS_AUTH_TYPE=http_basic, or Keystone's OS_* variables"
            raise HeatLikeError(f"{self.url} wants a login ({status}): set {ways}", "Unauthorized")
        if 300 <= reply.status_code < 400:
            target = reply.headers.get("Location")
            raise self._foreign(f"is {status}" + (f", a redirect to {target} that is not followed" if target else ""))
        try:
            answer = json.loads(reply.content or "null")
        except (ValueError, RecursionError):
            if reply.status_code == 202:  # Heat writes some of these as text
                return None
            raise self._foreign(f"is {status}, and not JSON") from None
        if reply.ok:
            return answer
        fault = answer.get("error") if isinstance(answer, dict) else None
        if not isinstance(fault, dict):
            raise self._foreign(f"is {status}")
        message = str(fault.get("message") or f"{self.url} answered {status}")
        if reply.status_code >= 500 and (request_id := reply.headers.get("X-Openstack-Request-Id")):
            message += f" (its log knows the request as {request_id})"
        kind = "Unavailable" if reply.status_code >= 500 else str(fault.get("type"))
        raise HeatLikeError(message, kind)

    def _foreign(self, what: str) -> HeatLikeError:
        is_complete = "/v1/" in urlsplit(self.url).path
        hint = "" if is_complete else f". An endpoint ends with its project, {_EXAMPLE}"
        return HeatLikeError(f"the answer from {self.url} {what}{hint}", "Unavailable")


def stack_in(url: str) -> tuple[str, str] | None:
    """The name and the id in a stack's URL."""
    match url.partition("?")[0].split("/")[-3:]:
        case ["stacks", name, stack_id]:
            return unquote(name), unquote(stack_id)
    return None


def first_cause(error: BaseException) -> str:
    """One line, from below the wrappers of requests and urllib3."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')}); --os-cacert names a CA file"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({(error.reason or 'for no stated reason').replace('_', ' ').lower()})"
    return " ".join(str(getattr(error, "strerror", None) or error).split())[:200] or type(error).__name__


def _checked(url: str) -> str:
    """No message quotes the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if "@" in url.partition("/v1/")[0]:
        raise HeatLikeError("a URL cannot hold a login: set OS_AUTH_TYPE=http_basic, $OS_USERNAME and $OS_PASSWORD")
    if not is_valid or parts.query or parts.fragment:
        raise HeatLikeError(f"the URL must be an endpoint with its project, {_EXAMPLE}")
    return parts.geturl().rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
