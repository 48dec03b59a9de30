"""The API server, through the client's credentials and connections.

Its generated calls know only the built-in kinds, and its dynamic client keeps discovery in a file. Its REST layer
differs between releases, and in some logs every answer, Secrets included.
"""

import json
import re
import threading
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from heat_like.resources.connector import CONNECT_TIMEOUT, READ_TIMEOUT
from heat_like.resources.contract import StepFailed
from heat_like.resources.kubernetes.addresses import Address, Object, field_at

_CONNECTIONS = 64
_LONGEST_PAGE = 300
_NOT_PLAIN_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Refusal(Exception):
    """An answer that is no success. `causes` say which fields are invalid."""

    def __init__(self, method: str, status: int, content: bytes, retry_after: str = "") -> None:
        answer = _as_object(content) or {}
        words = answer.get("message") or f"HTTP {status}: {content.decode(errors='replace')[:_LONGEST_PAGE]}"
        super().__init__(words := " ".join(str(words).split()))
        self.method, self.status, self.words = method, status, words
        self.reason: str = answer.get("reason") or ""
        self.causes: list[Object] = field_at(answer, "details", "causes") or []
        self.retry_after = int(retry_after) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class Collection:
    """Where the cluster serves one version of a kind."""

    api_version: str
    plural: str
    is_namespaced: bool

    def path_of(self, address: Address) -> str:
        within = ["namespaces", address.namespace] if self.is_namespaced else []
        segments = (quote(segment, safe="") for segment in (*within, self.plural, address.name))
        return "/".join([_root(self.api_version), *segments])


class Api:
    """Serves all threads. Errors are left to the connector to explain."""

    def __init__(self, configuration: Any) -> None:
        from kubernetes.client.rest import RESTClientObject

        configuration.retries, configuration.connection_pool_maxsize = False, _CONNECTIONS
        self.configuration, self.server = configuration, str(configuration.host)
        self._pools = RESTClientObject(configuration).pool_manager
        self._lock = threading.Lock()
        self._built_in: dict[tuple[str, str], Collection] = {}

    def call(self, method: str, path: str, body: Any = None, content_type: str = "json", **query: str) -> Object:
        from urllib3 import Timeout

        headers = {
            "Accept": "application/json",
            "Content-Type": f"application/{content_type}",
            "User-Agent": "heat-like",
        }
        with self._lock:  # this may renew the token
            headers |= {auth["key"]: auth["value"].strip() for auth in self.configuration.auth_settings().values()}
        response = self._pools.request(
            method,
            f"{self.server}{path}{'?' if query else ''}{urlencode(query)}",
            body=None if body is None else _as_json(body),
            headers=headers,
            timeout=Timeout(connect=CONNECT_TIMEOUT, read=READ_TIMEOUT),
            redirect=False,
        )
        if response.status >= 300:
            raise Refusal(method, response.status, response.data, response.headers.get("Retry-After", ""))
        if (answer := _as_object(response.data)) is None:
            raise StepFailed(f"{self.server} does not answer as a Kubernetes API server does")
        return answer

    def get(self, path: str) -> Object | None:
        try:
            return self.call("GET", path)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            return None

    def collection(self, api_version: str, kind: str) -> Collection | None:
        """None if it is not served. Only a group without a dot is remembered: a definition can change any other."""
        if known := self._built_in.get((api_version, kind)):
            return known
        for entry in (self.get(_root(api_version)) or {}).get("resources") or ():
            if entry["kind"] == kind and "/" not in entry["name"]:
                collection = Collection(api_version, entry["name"], entry["namespaced"])
                if "." not in api_version:
                    self._built_in[api_version, kind] = collection
                return collection
        return None

    def any_collection(self, group: str, kind: str, preferred: str | None = None) -> Collection | None:
        """An object outlives the version that made it."""
        if not group:
            return self.collection("v1", kind)
        if preferred and (collection := self.collection(preferred, kind)):
            return collection
        versions = (self.get(f"/apis/{group}") or {}).get("versions") or ()
        return next(filter(None, (self.collection(version["groupVersion"], kind) for version in versions)), None)


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{api_version}"


def _as_json(body: Any) -> bytes:
    """The server reads an apply as YAML, which takes no escaped surrogate pairs, and no raw control characters."""
    text = json.dumps(body, ensure_ascii=False)
    return _NOT_PLAIN_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _as_object(content: bytes) -> Object | None:
    try:
        answer = json.loads(content)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None
