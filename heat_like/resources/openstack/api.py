"""OpenStack's REST APIs through openstacksdk's adapters, which keep each API's own field names, as Heat does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from heat_like.resources.connector import CONNECT_TIMEOUT, READ_TIMEOUT

Object = dict[str, Any]

COMPUTE, NETWORK, VOLUME, IMAGE, IDENTITY = "compute", "network", "block_storage", "image", "identity"
# Stein's, of 2019: a server takes tags in its create call, and a block device a volume type.
_MICROVERSIONS = {COMPUTE: "2.67"}


@dataclass(frozen=True)
class Collection:
    """`key` is the envelope of one object, if it has one. `listing` is appended to the path to list whole objects."""

    service: str
    path: str
    key: str | None
    listing: str = ""

    @property
    def noun(self) -> str:
        return (self.key or self.path.strip("/").removesuffix("s")).replace("_", " ")

    def path_of(self, *segments: str) -> str:
        """A user's text stays one segment."""
        return "/".join([self.path, *(quote(str(segment), safe="") for segment in segments)])

    def wrapped(self, fields: Object) -> Object:
        return {self.key: fields} if self.key else fields

    def unwrapped(self, answer: Object) -> Object:
        return answer[self.key] if self.key else answer


class Api:
    """Errors are left to the connector to explain."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @property
    def project_id(self) -> str:
        return str(self.connection.session.get_project_id())

    @property
    def user_id(self) -> str:
        return str(self.connection.session.get_user_id())

    def call(
        self, service: str, method: str, path: str, body: Any = None, *, missing_ok: bool = False, **options: Any
    ) -> Any:
        """The answer's JSON, which is `{}` if it has none. With `missing_ok`, None for a 404.

        `options` are keystoneauth's, such as `params`, `headers` and `microversion`.
        """
        from openstack.exceptions import raise_from_response

        options.setdefault("microversion", _MICROVERSIONS.get(service))
        once = {"connect_retries": 0, "status_code_retries": 0, "timeout": (CONNECT_TIMEOUT, READ_TIMEOUT)}
        response = getattr(self.connection, service).request(path, method, json=body, **once, **options)
        if missing_ok and response.status_code == 404:
            return None
        raise_from_response(response)
        return response.json() if response.content and "json" in response.headers.get("Content-Type", "") else {}

    def create(self, kind: Collection, fields: Object, **options: Any) -> Object:
        return kind.unwrapped(self.call(kind.service, "POST", kind.path, kind.wrapped(fields), **options))

    def get(self, kind: Collection, object_id: str, **options: Any) -> Object | None:
        if object_id in ("", ".", ".."):  # as a path, each leads somewhere else
            return None
        answer = self.call(kind.service, "GET", kind.path_of(object_id), missing_ok=True, **options)
        return answer.get(kind.key) if answer and kind.key else answer or None

    def update(self, kind: Collection, object_id: str, fields: Object, **options: Any) -> None:
        method = "PATCH" if kind.service == IDENTITY else "PUT"
        self.call(kind.service, method, kind.path_of(object_id), kind.wrapped(fields), **options)

    def delete(self, kind: Collection, object_id: str, **options: Any) -> bool:
        """False if it was gone."""
        return self.call(kind.service, "DELETE", kind.path_of(object_id), missing_ok=True, **options) is not None

    def list(self, kind: Collection, **filters: Any) -> Iterator[Object]:
        """All pages."""
        query: dict[str, Any] | None = filters
        while query is not None:
            page = self.call(kind.service, "GET", kind.path + kind.listing, params=query)
            items = next((v for key, v in page.items() if isinstance(v, list) and not key.endswith("links")), [])
            # Nova wraps each key pair of a list.
            yield from (item[kind.key] if item.keys() == {kind.key} else item for item in items)
            # Only the query of the link is taken: behind a proxy, its host may be one that we cannot reach.
            link = _next_link(page) if items else None
            following = filters | parse_qs(urlsplit(link).query) if link else None
            query = None if following == query else following


def _next_link(page: Object) -> str | None:
    for key, value in page.items():
        if key.endswith("_links"):
            return next((link["href"] for link in value if link["rel"] == "next"), None)
    link: str | None = page.get("next") or page.get("links", {}).get("next")  # Glance's, and Keystone's
    return link


NETWORKS = Collection(NETWORK, "/networks", "network")
SUBNETS = Collection(NETWORK, "/subnets", "subnet")
SUBNET_POOLS = Collection(NETWORK, "/subnetpools", "subnetpool")
PORTS = Collection(NETWORK, "/ports", "port")
ROUTERS = Collection(NETWORK, "/routers", "router")
FLOATING_IPS = Collection(NETWORK, "/floatingips", "floatingip")
SECURITY_GROUPS = Collection(NETWORK, "/security-groups", "security_group")
SECURITY_GROUP_RULES = Collection(NETWORK, "/security-group-rules", "security_group_rule")
ADDRESS_SCOPES = Collection(NETWORK, "/address-scopes", "address_scope")
QOS_POLICIES = Collection(NETWORK, "/qos/policies", "policy")
SEGMENTS = Collection(NETWORK, "/segments", "segment")
SERVERS = Collection(COMPUTE, "/servers", "server", "/detail")
FLAVORS = Collection(COMPUTE, "/flavors", "flavor", "/detail")
KEY_PAIRS = Collection(COMPUTE, "/os-keypairs", "keypair")
SERVER_GROUPS = Collection(COMPUTE, "/os-server-groups", "server_group")
VOLUMES = Collection(VOLUME, "/volumes", "volume", "/detail")
VOLUME_TYPES = Collection(VOLUME, "/types", "volume_type")
SNAPSHOTS = Collection(VOLUME, "/snapshots", "snapshot", "/detail")
BACKUPS = Collection(VOLUME, "/backups", "backup", "/detail")
IMAGES = Collection(IMAGE, "/images", None)
PROJECTS = Collection(IDENTITY, "/projects", "project")
USERS = Collection(IDENTITY, "/users", "user")
GROUPS = Collection(IDENTITY, "/groups", "group")
ROLES = Collection(IDENTITY, "/roles", "role")
DOMAINS = Collection(IDENTITY, "/domains", "domain")
REGIONS = Collection(IDENTITY, "/regions", "region")
SERVICES = Collection(IDENTITY, "/services", "service")
TRUSTS = Collection(IDENTITY, "/OS-TRUST/trusts", "trust")
