"""The custom constraints that name an object. The same look-ups turn a name into an id when a step runs."""

import re
from dataclasses import dataclass, field
from typing import Any

from heat_like.resources.connector import OPENSTACK
from heat_like.resources.contract import Login
from heat_like.resources.openstack import api as apis
from heat_like.resources.openstack.api import Api, Collection, Object
from heat_like.resources.openstack.sessions import connect
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.constraints import CloudConstraint

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_IN_DOMAIN = re.compile(r"(.+)\{(.+)\}", re.DOTALL)


@dataclass(frozen=True)
class Lookup(CloudConstraint):
    """`filters` go with every listing. Nova's flavors and Cinder's types cannot be listed by name."""

    kind: Collection
    has_uuids: bool = True
    lists_by_name: bool = True
    filters: dict[str, Any] = field(default_factory=dict)
    connector = OPENSTACK

    def __call__(self, login: Login, value: Any) -> None:
        for item in value if isinstance(value, list) else [value]:
            self.find(connect(login), str(item))

    def id_of(self, api: Api, name_or_id: str) -> str:
        return str(self.find(api, name_or_id).get("id") or name_or_id)

    def find(self, api: Api, name_or_id: str) -> Object:
        """Raises BadValue unless exactly one object has this id or name."""
        if (not self.has_uuids or _UUID.fullmatch(name_or_id)) and (found := api.get(self.kind, name_or_id)):
            return found
        named = self._named(api, name_or_id)
        if len(named) > 1:  # an admin sees those of all projects
            named = [one for one in named if api.project_id in (one.get("project_id"), one.get("owner"))] or named
        if len(named) > 1:
            raise BadValue(f"more than one {self.kind.noun} is named {{}}: give its id", name_or_id)
        if not named:
            raise BadValue(f"the cloud has no {self.kind.noun} {{}}", name_or_id)
        return named[0]

    def _named(self, api: Api, name: str) -> list[Object]:
        filters = dict(self.filters)
        if self.kind.service == apis.IDENTITY and (match := _IN_DOMAIN.fullmatch(name)):
            name, filters["domain_id"] = match[1], KEYSTONE_DOMAIN.id_of(api, match[2])
        if self.lists_by_name:
            # Nova takes a pattern.
            filters["name"] = f"^{re.escape(name)}$" if self.kind is apis.SERVERS else name
        return [one for one in api.list(self.kind, **filters) if one.get("name") == name]


class _ByIdAlone(Lookup):
    def _named(self, api: Api, name: str) -> list[Object]:
        return []


class _KeyPairs(_ByIdAlone):
    def id_of(self, api: Api, name_or_id: str) -> str:
        return str(self.find(api, name_or_id)["name"])


CINDER_BACKUP = Lookup(apis.BACKUPS)
CINDER_SNAPSHOT = Lookup(apis.SNAPSHOTS)
CINDER_VOLUME = Lookup(apis.VOLUMES)
CINDER_VTYPE = Lookup(apis.VOLUME_TYPES, lists_by_name=False, filters={"is_public": "None"})
GLANCE_IMAGE = Lookup(apis.IMAGES)
KEYSTONE_DOMAIN = Lookup(apis.DOMAINS, has_uuids=False)
KEYSTONE_GROUP = Lookup(apis.GROUPS, has_uuids=False)
KEYSTONE_PROJECT = Lookup(apis.PROJECTS)
KEYSTONE_REGION = _ByIdAlone(apis.REGIONS, has_uuids=False)
KEYSTONE_ROLE = Lookup(apis.ROLES)
KEYSTONE_SERVICE = Lookup(apis.SERVICES)
KEYSTONE_USER = Lookup(apis.USERS, has_uuids=False)
NEUTRON_ADDRESS_SCOPE = Lookup(apis.ADDRESS_SCOPES)
NEUTRON_FLOATINGIP = _ByIdAlone(apis.FLOATING_IPS)
NEUTRON_NETWORK = NOVA_NETWORK = Lookup(apis.NETWORKS)
NEUTRON_PORT = Lookup(apis.PORTS)
NEUTRON_QOS_POLICY = Lookup(apis.QOS_POLICIES)
NEUTRON_ROUTER = Lookup(apis.ROUTERS)
NEUTRON_SECURITY_GROUP = Lookup(apis.SECURITY_GROUPS)
NEUTRON_SEGMENT = Lookup(apis.SEGMENTS)
NEUTRON_SUBNET = Lookup(apis.SUBNETS)
NEUTRON_SUBNETPOOL = Lookup(apis.SUBNET_POOLS)
NOVA_FLAVOR = Lookup(apis.FLAVORS, has_uuids=False, lists_by_name=False, filters={"is_public": "None"})
NOVA_KEYPAIR = _KeyPairs(apis.KEY_PAIRS, has_uuids=False)
NOVA_SERVER = Lookup(apis.SERVERS)
