"""Subnets, and the pools that their prefixes come from."""

import ipaddress
from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import SUBNET_POOLS, SUBNETS, Api, Object
from heat_like.resources.openstack.base import SHOW
from heat_like.resources.openstack.neutron import base
from heat_like.resources.openstack.neutron.base import NeutronObject, fields_as_attributes, records
from heat_like.resources.openstack.neutron.ordering import subnets_of
from heat_like.resources.openstack.neutron.values import may_be_one
from heat_like.resources.schema import Boolean, Integer, List, String
from heat_like.template.evaluator.function import BadValue

_IPV6_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")


class _Gateway(String):
    """Null says that there is none, as "" does. If it is left out, the cloud chooses."""

    def when_null(self) -> str:
        return ""


class Subnet(NeutronObject):
    """A range of addresses on a network."""

    kind = SUBNETS
    properties = {
        **base.NAME,
        "network": String("Its network.", required=True, constraint="neutron.network", formerly=["network_id"]),
        "cidr": String("Its prefix.", constraint="net_cidr"),
        "subnetpool": String("The pool that its prefix is taken from.", constraint="neutron.subnetpool"),
        "prefixlen": Integer("The length of the prefix to take from the pool.", minimum=0),
        "ip_version": Integer("Its IP version.", default=4, choices=(4, 6)),
        "gateway_ip": _Gateway(
            'Its gateway: by default its first address, and none for null or "".', updatable=True, constraint="ip_addr"
        ),
        "enable_dhcp": Boolean("Whether DHCP serves it.", default=True, updatable=True),
        "dns_nameservers": List("The name servers for its hosts, in order.", default=[], updatable=True),
        "allocation_pools": records(
            "The ranges that addresses are handed out from.",
            start=String("The first address.", required=True, constraint="ip_addr"),
            end=String("The last address.", required=True, constraint="ip_addr"),
        ),
        "host_routes": records(
            "Routes for its hosts.",
            destination=String("The prefix to reach.", required=True, constraint="net_cidr"),
            nexthop=String("The address to reach it through.", required=True, constraint="ip_addr"),
        ),
        "ipv6_ra_mode": String("What routers advertise.", choices=_IPV6_MODES),
        "ipv6_address_mode": String("How hosts get their addresses.", choices=_IPV6_MODES),
        "segment": String("The network's segment that it is on.", updatable=True, constraint="neutron.segment"),
        **base.OWNER,
        **base.TAGS,
        **base.VALUE_SPECS,
    }
    attributes = fields_as_attributes(
        name="Its name.",
        network_id="The id of its network.",
        tenant_id="The project that owns it.",
        allocation_pools="The ranges that addresses are handed out from.",
        gateway_ip="The address of its gateway.",
        host_routes="The routes for its hosts.",
        ip_version="Its IP version.",
        cidr="Its prefix.",
        dns_nameservers="The name servers for its hosts.",
        enable_dhcp="Whether DHCP serves it.",
    )
    api_names = {"subnetpool": "subnetpool_id", "segment": "segment_id"}
    ordered = ("dns_nameservers",)
    busy_statuses = ()

    def validate(self, properties: dict[str, Any]) -> None:
        super().validate(properties)
        base.refuse_both(properties, "cidr", "prefixlen")
        if not (
            properties["cidr"] or properties["subnetpool"] or "use_default_subnetpool" in properties["value_specs"]
        ):
            raise BadValue("either cidr or subnetpool is required")
        modes = {properties["ipv6_ra_mode"], properties["ipv6_address_mode"]} - {None}
        if modes and properties["ip_version"] != 6:
            raise BadValue("ipv6_ra_mode and ipv6_address_mode need an ip_version of 6")
        if len(modes) > 1:
            raise BadValue("ipv6_ra_mode and ipv6_address_mode must be equal if both are given")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """The subnets of a network cannot overlap."""
        cidrs = [cidr for cidr in (old["cidr"], new.get("cidr")) if cidr and isinstance(cidr, str)]
        if len(cidrs) < 2 or not may_be_one(old["network"], new.get("network")):
            return False
        one, other = (ipaddress.ip_network(cidr, strict=False) for cidr in cidrs)
        return one.overlaps(other)

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return subnets_of(properties.get("network"))

    def creation(self, api: Api, step: Step) -> Object:
        return super().creation(api, step) | ({"gateway_ip": None} if step.properties["gateway_ip"] == "" else {})

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        actual = super().read_back(api, step, found)
        if step.properties["gateway_ip"] == "":
            actual["gateway_ip"] = found["gateway_ip"] or ""
        return actual


class SubnetPool(NeutronObject):
    """Prefixes that subnets are cut from."""

    kind = SUBNET_POOLS
    properties = {
        **base.NAME,
        "prefixes": List(
            "Its prefixes. An update may only add to them.",
            required=True,
            updatable=True,
            item=String("One prefix.", shortest=1, constraint="net_cidr"),
        ),
        "address_scope": String("Its address scope.", updatable=True, constraint="neutron.address_scope"),
        "default_quota": Integer("How much of it a project may take.", updatable=True, minimum=0),
        "default_prefixlen": Integer("The prefix length of a subnet that gives none.", updatable=True, minimum=0),
        "min_prefixlen": Integer("The least prefix length of a subnet.", updatable=True, minimum=0),
        "max_prefixlen": Integer("The greatest prefix length of a subnet.", updatable=True, minimum=0),
        "is_default": Boolean(
            "Whether it is its IP version's default pool. For admins.", default=False, updatable=True
        ),
        "shared": Boolean("Whether all projects may use it. For admins.", default=False),
        **base.OWNER,
        **base.TAGS,
    }
    attributes = SHOW
    api_names = {"address_scope": "address_scope_id"}
    busy_statuses = ()

    def validate(self, properties: dict[str, Any]) -> None:
        if not properties["prefixes"]:
            raise BadValue("prefixes needs at least one item")
        if len({":" in prefix for prefix in properties["prefixes"]}) > 1:
            raise BadValue("prefixes must all be of one IP version")
        lengths = [properties[f"{bound}_prefixlen"] for bound in ("min", "default", "max")]
        if (given := [length for length in lengths if length is not None]) != sorted(given):
            raise BadValue("min_prefixlen, default_prefixlen and max_prefixlen must not decrease, in that order")

    def holds(self, api: Api, name: str, sent: Any, actual: Any) -> bool:
        if name == "prefixes":
            return _merged(sent) == _merged(actual)
        return super().holds(api, name, sent, actual)

    def as_property(self, name: str, actual: Any) -> Any:
        return int(actual) if name.endswith("_prefixlen") else actual


def _merged(prefixes: list[str]) -> list[Any]:
    """Neutron joins neighbours."""
    networks: list[Any] = [ipaddress.ip_network(prefix, strict=False) for prefix in prefixes]
    return list(ipaddress.collapse_addresses(networks))
