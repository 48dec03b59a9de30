"""AWS::EC2::NetworkInterface."""

from typing import Any, NamedTuple

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names
from heat_like.resources.amazon.ec2.base import Ec2Object, group_id
from heat_like.resources.amazon.ec2.kinds import INTERFACES
from heat_like.resources.amazon.fields import TAGS, Text, at_most_one, described, records, texts, unsupported
from heat_like.resources.amazon.values import canonical, dig, picked
from heat_like.resources.contract import Step
from heat_like.resources.schema import Boolean, Integer, Map
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown

_PRIVATE_ADDRESS = {
    "PrivateIpAddress": Text("The address.", required=True),
    "Primary": Boolean("Whether it is the primary one.", default=False),
}
IPV6_ADDRESS = {"Ipv6Address": Text("The address.", required=True)}
# An instance's own interfaces have these too.
SHARED_FIELDS = {
    "Description": Text("What it is for.", updatable=True),
    "GroupSet": texts("Its security groups.", updatable=True),
    "PrivateIpAddress": Text("Its primary address."),
    "PrivateIpAddresses": records(
        "Its IPv4 addresses. A new primary one replaces it.", _PRIVATE_ADDRESS, updatable=True
    ),
    "SecondaryPrivateIpAddressCount": Integer("How many further IPv4 addresses.", updatable=True, minimum=0),
    "Ipv6Addresses": records("Its IPv6 addresses.", IPV6_ADDRESS, updatable=True),
    "Ipv6AddressCount": Integer("How many IPv6 addresses.", updatable=True, minimum=0),
}
_TRACKING = {
    "TcpEstablishedTimeout": Integer("Seconds for an idle TCP connection."),
    "UdpStreamTimeout": Integer("Seconds for an idle UDP stream."),
    "UdpTimeout": Integer("Seconds for an idle UDP exchange."),
}


class _Pool(NamedTuple):
    """Addresses that are given as a list of maps with a `key`, or as a count."""

    listing: str
    count_name: str
    key: str
    calls: str

    def secondary(self, interface: Object) -> list[str]:
        listed = interface.get(self.listing) or ()
        return [canonical(one[self.key]) for one in listed if not one.get("Primary")]


_POOLS = (
    _Pool("PrivateIpAddresses", "SecondaryPrivateIpAddressCount", "PrivateIpAddress", "assign_private_ip_addresses"),
    _Pool("Ipv4Prefixes", "Ipv4PrefixCount", "Ipv4Prefix", "assign_private_ip_addresses"),
    _Pool("Ipv6Addresses", "Ipv6AddressCount", "Ipv6Address", "assign_ipv6_addresses"),
    _Pool("Ipv6Prefixes", "Ipv6PrefixCount", "Ipv6Prefix", "assign_ipv6_addresses"),
)


def with_groups(aws: Aws, interface: Object) -> Object:
    """As EC2 takes it: with the ids of its groups, and without counts of nothing."""
    fields = {name: value for name, value in interface.items() if value or not name.endswith("Count")}
    groups = [group_id(aws, group) for group in fields.pop("GroupSet", ())]
    return fields | {"Groups": groups or None}


class NetworkInterface(Ec2Object):
    """A network card, with its addresses."""

    kind, after_create = INTERFACES, ("SourceDestCheck",)
    write_only = ("EnablePrimaryIpv6",)
    properties = {
        "SubnetId": Text("The subnet.", required=True),
        **SHARED_FIELDS,
        "InterfaceType": Text("interface, efa or trunk."),
        "SourceDestCheck": Boolean("Whether it drops traffic for other addresses.", default=True, updatable=True),
        "Ipv4Prefixes": records("Its IPv4 prefixes.", {"Ipv4Prefix": Text("One.", required=True)}, updatable=True),
        "Ipv4PrefixCount": Integer("How many IPv4 prefixes.", updatable=True, minimum=0),
        "Ipv6Prefixes": records("Its IPv6 prefixes.", {"Ipv6Prefix": Text("One.", required=True)}, updatable=True),
        "Ipv6PrefixCount": Integer("How many IPv6 prefixes.", updatable=True, minimum=0),
        "EnablePrimaryIpv6": Boolean("Whether its first IPv6 address stays. Ending that replaces it.", updatable=True),
        "ConnectionTrackingSpecification": Map(
            "Timeouts. Removing them replaces it.", updatable=True, fields=_TRACKING
        ),
        **TAGS,
        **unsupported("PublicIpDnsHostnameTypeSpecification"),
    }
    attributes = described(
        Id="Its id.",
        PrimaryIpv6Address="Its primary IPv6 address.",
        PrimaryPrivateIpAddress="Its primary IPv4 address.",
        PublicIpDnsNameOptions="Its public host names.",
        SecondaryPrivateIpAddresses="Its other IPv4 addresses.",
        VpcId="Its VPC.",
    )
    paths = {
        "Id": "NetworkInterfaceId",
        "PrimaryIpv6Address": "Ipv6Address",
        "PrimaryPrivateIpAddress": "PrivateIpAddress",
        "ConnectionTrackingSpecification": "ConnectionTrackingConfiguration",
    }

    def validate(self, properties: dict[str, Any]) -> None:
        for pool in _POOLS[1:]:
            at_most_one(properties, pool.listing, pool.count_name)
        if properties["SecondaryPrivateIpAddressCount"] and _POOLS[0].secondary(properties):
            at_most_one(properties, "PrivateIpAddresses", "SecondaryPrivateIpAddressCount")

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """Another primary address, or ending `EnablePrimaryIpv6` or `ConnectionTrackingSpecification`, replaces it."""
        ended = [
            name
            for name in ("EnablePrimaryIpv6", "ConnectionTrackingSpecification")
            if old.get(name) and not new.get(name)
        ]
        is_moved = _listed_primary(new) not in (None, _listed_primary(old), old.get("PrivateIpAddress"))
        return super().replacing_properties(old, new) + ended + ["PrivateIpAddresses"] * is_moved

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return old.get("SubnetId") == new.get("SubnetId") and bool(fixed_addresses(old) & fixed_addresses(new))

    def creation(self, aws: Aws, step: Step) -> Object:
        fields = picked(step.properties, *(self.properties.keys() - {"SourceDestCheck", "Tags"}))
        return with_groups(aws, fields) | {"ClientToken": step.token}

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if name == "SecondaryPrivateIpAddresses":
            return _POOLS[0].secondary(found)
        if name == "GroupSet":
            return groups_as_written(step.properties[name], found["Groups"])
        for pool in _POOLS:
            actual = pool.secondary(found)
            if name == pool.count_name:
                return len(actual)
            if name == pool.listing:
                is_counted = step.properties[pool.count_name]
                if is_counted or set(actual) == set(pool.secondary(step.properties)):
                    return step.properties[name]
                return [picked(one, pool.key, "Primary") for one in found.get(name, ())]
        return super().read(aws, step, found, name)

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        values = step.properties
        changes = picked(values, *({"EnablePrimaryIpv6", "ConnectionTrackingSpecification"} & set(names)))
        if "Description" in names:
            changes["Description"] = {"Value": values["Description"] or ""}
        if "SourceDestCheck" in names:
            changes["SourceDestCheck"] = {"Value": values["SourceDestCheck"]}
        if "GroupSet" in names:
            changes["Groups"] = [group_id(aws, group, found["VpcId"]) for group in values["GroupSet"] or ["default"]]
        for pool in _POOLS:
            if pool.listing in names or pool.count_name in names:
                _fill(aws, pool, values, found)
        for name, value in changes.items():  # EC2 takes one at a time
            aws.ec2.call("modify_network_interface_attribute", NetworkInterfaceId=step.physical_id, **{name: value})


def groups_as_written(written: list[str], groups: list[Object]) -> list[str]:
    """The groups of an interface or an instance, each by name if it was given so. An empty list is the default one."""
    if not written and dig(groups, "GroupName") == ["default"]:
        return []
    return [group["GroupName"] if group["GroupName"] in written else group["GroupId"] for group in groups]


def fixed_addresses(interface: Object) -> set[str]:
    listed = interface.get("PrivateIpAddresses") or []
    addresses = [interface.get("PrivateIpAddress"), *([] if holds_unknown(listed) else dig(listed, "PrivateIpAddress"))]
    return {address for address in addresses if address and address is not UNKNOWN}


def _listed_primary(properties: Object) -> Any:
    if holds_unknown(listed := properties.get("PrivateIpAddresses") or []):
        return UNKNOWN
    return next((one["PrivateIpAddress"] for one in listed if one.get("Primary")), None)


def _fill(aws: Aws, pool: _Pool, values: Object, found: Object) -> None:
    actual, count = pool.secondary(found), values[pool.count_name] or 0
    wanted = pool.secondary(values) or actual[:count]
    interface = {"NetworkInterfaceId": found["NetworkInterfaceId"]}
    if spent := [address for address in actual if address not in wanted]:
        aws.ec2.call(f"un{pool.calls}", **interface, **{pool.listing: spent})
    if missing := [address for address in wanted if address not in actual and address != found["PrivateIpAddress"]]:
        aws.ec2.call(pool.calls, **interface, **{pool.listing: missing})
    if count > len(wanted):
        aws.ec2.call(pool.calls, **interface, **{pool.count_name: count - len(wanted)})
