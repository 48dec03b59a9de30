"""The rules of security groups: their fields, and when Neutron takes two for the same."""

from typing import Any

from heat_like.resources.openstack.api import Object
from heat_like.resources.openstack.neutron.values import canonical
from heat_like.resources.schema import Integer, Property, String
from heat_like.template.evaluator.function import BadValue

# IANA's numbers.
_NUMBERS = {
    "ah": 51,
    "dccp": 33,
    "egp": 8,
    "esp": 50,
    "gre": 47,
    "icmp": 1,
    "icmpv6": 58,
    "igmp": 2,
    "ipv6-encap": 41,
    "ipv6-frag": 44,
    "ipv6-icmp": 58,
    "ipv6-nonxt": 59,
    "ipv6-opts": 60,
    "ipv6-route": 43,
    "ospf": 89,
    "pgm": 113,
    "rsvp": 46,
    "sctp": 132,
    "tcp": 6,
    "udp": 17,
    "udplite": 136,
    "vrrp": 112,
}
_PROTOCOLS = (*_NUMBERS, *map(str, range(256)))
_ICMP, _ICMPV6 = "1", "58"

Traffic = tuple[Any, ...]


def schema(default_protocol: str | None) -> dict[str, Property]:
    return {
        "description": String("What the rule is for."),
        "direction": String("Which way the traffic goes.", default="ingress", choices=("ingress", "egress")),
        "ethertype": String("The IP version.", default="IPv4", choices=("IPv4", "IPv6")),
        "protocol": String("The protocol's name or number.", default=default_protocol, choices=_PROTOCOLS),
        "port_range_min": Integer("The first port, or the ICMP type.", minimum=0, maximum=65535),
        "port_range_max": Integer("The last port, or the ICMP code.", minimum=0, maximum=65535),
        "remote_ip_prefix": String("The addresses at the other end.", constraint="net_cidr"),
    }


def check_ports(rule: Object) -> None:
    first, last = rule["port_range_min"], rule["port_range_max"]
    if None not in (first, last) and first > last and _protocol(rule) not in (_ICMP, _ICMPV6):
        raise BadValue("port_range_min {} is above port_range_max {}", first, last)


def traffic(rule: Object) -> Traffic:
    """What a rule in the API's form lets through. A group cannot have two that are equal in this."""
    ports = (rule.get("port_range_min"), rule.get("port_range_max"))
    prefix = canonical(rule.get("remote_ip_prefix"))
    return (
        rule["direction"],
        rule["ethertype"],
        _protocol(rule),
        (None, None) if ports == (1, 65535) else ports,
        None if prefix in ("", "0.0.0.0/0", "::/0") else prefix,
        rule.get("remote_group_id") or rule.get("remote_address_group_id") or None,
    )


def identity(rule: Object) -> tuple[Traffic, str]:
    return traffic(rule), rule.get("description") or ""


def _protocol(rule: Object) -> str | None:
    if not (name := rule.get("protocol")):
        return None
    number = str(_NUMBERS.get(name, name))
    return _ICMPV6 if number == _ICMP and rule["ethertype"] == "IPv6" else number
