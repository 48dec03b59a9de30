"""VPCs, subnets and gateways."""

from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names
from heat_like.resources.amazon.ec2 import kinds
from heat_like.resources.amazon.ec2.base import ATTACHED_GATEWAY, Ec2Object, group_id
from heat_like.resources.amazon.fields import TAGS, Text, at_least_one, at_most_one, described, exactly_one, unsupported
from heat_like.resources.amazon.places import Link
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import picked
from heat_like.resources.contract import Done, NotYet, Progress, Step
from heat_like.resources.schema import Boolean, Integer, Map

VPC_ID = Text("The VPC.", required=True)
ZONE = {"AvailabilityZone": Text("Its zone, by name."), "AvailabilityZoneId": Text("Its zone, by id.")}
HOST_NAMES = {
    "HostnameType": Text("What a host is named after.", choices=("ip-name", "resource-name")),
    "EnableResourceNameDnsARecord": Boolean("Whether its name has an A record."),
    "EnableResourceNameDnsAAAARecord": Boolean("Whether its name has an AAAA record."),
}
_IPV4 = {
    "CidrBlock": Text("Its IPv4 addresses."),
    "Ipv4IpamPoolId": Text("The IPAM pool to take them from."),
    "Ipv4NetmaskLength": Integer("The length of the prefix to take."),
}
_DNS = ("EnableDnsSupport", "EnableDnsHostnames")
_SWITCHES = ("AssignIpv6AddressOnCreation", "EnableDns64", "MapPublicIpOnLaunch")


def host_names(value: Object | None) -> Object:
    """With EC2's defaults, for a call that changes them."""
    return dict.fromkeys(HOST_NAMES, False) | {"HostnameType": "ip-name"} | picked(value or {}, *HOST_NAMES)


def _ipv6_blocks(found: Object) -> list[str]:
    listed = found.get("Ipv6CidrBlockAssociationSet", ())
    ended = ("disassociating", "disassociated", "failing", "failed")
    return [one["Ipv6CidrBlock"] for one in listed if one["Ipv6CidrBlockState"]["State"] not in ended]


class VPC(Ec2Object):
    """A private network."""

    kind, after_create = kinds.VPCS, _DNS
    properties = {
        **_IPV4,
        "EnableDnsHostnames": Boolean("Whether instances get public host names.", default=False, updatable=True),
        "EnableDnsSupport": Boolean("Whether AWS's resolver answers in it.", default=True, updatable=True),
        "InstanceTenancy": Text(
            "Whether instances share hardware. Only a change to default is made in place.",
            default="default",
            updatable=True,
            choices=("default", "dedicated", "host"),
        ),
        **TAGS,
        **unsupported("VpcEncryptionControl"),
    }
    attributes = described(
        CidrBlock="Its first IPv4 block.",
        CidrBlockAssociations="The ids of the associations of its IPv4 blocks.",
        DefaultNetworkAcl="The id of its default network ACL.",
        DefaultSecurityGroup="The id of its default security group.",
        Ipv6CidrBlocks="Its IPv6 blocks.",
        VpcId="Its id.",
    )
    paths = {"CidrBlockAssociations": "CidrBlockAssociationSet.AssociationId"}

    def validate(self, properties: dict[str, Any]) -> None:
        exactly_one(properties, "CidrBlock", "Ipv4IpamPoolId")

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """A new `InstanceTenancy` other than `default` replaces it."""
        is_stricter = new.get("InstanceTenancy") not in ("default", old.get("InstanceTenancy"))
        return super().replacing_properties(old, new) + ["InstanceTenancy"] * is_stricter

    def creation(self, aws: Aws, step: Step) -> Object:
        return picked(step.properties, *_IPV4, "InstanceTenancy")

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        # Host names need the resolver, so it is the first to come and the last to go.
        for name in _DNS if step.properties["EnableDnsSupport"] else reversed(_DNS):
            if name in names:
                aws.ec2.call("modify_vpc_attribute", VpcId=step.physical_id, **{name: {"Value": step.properties[name]}})
        if "InstanceTenancy" in names:
            aws.ec2.call("modify_vpc_tenancy", VpcId=step.physical_id, **picked(step.properties, "InstanceTenancy"))

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        vpc_id = found["VpcId"]
        if name in _DNS:
            return aws.ec2.call("describe_vpc_attribute", VpcId=vpc_id, Attribute=f"e{name[1:]}")[name]["Value"]
        if name == "DefaultNetworkAcl":
            acls = kinds.NETWORK_ACLS.where(aws, {"vpc-id": vpc_id})
            return next((acl["NetworkAclId"] for acl in acls if acl["IsDefault"]), None)
        if name == "DefaultSecurityGroup":
            return group_id(aws, "default", vpc_id)
        return _ipv6_blocks(found) if name == "Ipv6CidrBlocks" else super().read(aws, step, found, name)


class Subnet(Ec2Object):
    """A range of a VPC's addresses in one zone."""

    kind, unique = kinds.SUBNETS, ("CidrBlock", "VpcId")
    after_create = (*_SWITCHES, "EnableLniAtDeviceIndex", "PrivateDnsNameOptionsOnLaunch")
    properties = {
        "VpcId": VPC_ID,
        **_IPV4,
        **ZONE,
        "Ipv6CidrBlock": Text("Its IPv6 addresses. They can be added in place, and not changed.", updatable=True),
        "Ipv6IpamPoolId": Text("The IPAM pool to take them from."),
        "Ipv6NetmaskLength": Integer("The length of the IPv6 prefix to take."),
        "Ipv6Native": Boolean("Whether it has only IPv6."),
        "OutpostArn": Text("The Outpost that it is on."),
        "AssignIpv6AddressOnCreation": Boolean("Whether new interfaces get an IPv6 address.", updatable=True),
        "EnableDns64": Boolean("Whether IPv4 hosts resolve to IPv6 addresses.", updatable=True),
        "EnableLniAtDeviceIndex": Integer("The position of local network interfaces.", updatable=True),
        "MapPublicIpOnLaunch": Boolean("Whether new instances get a public address.", default=False, updatable=True),
        "PrivateDnsNameOptionsOnLaunch": Map("The host names of new instances.", updatable=True, fields=HOST_NAMES),
        **TAGS,
    }
    attributes = described(
        AvailabilityZone="The name of its zone.",
        AvailabilityZoneId="The id of its zone.",
        BlockPublicAccessStates="How access from the internet is blocked.",
        CidrBlock="Its IPv4 block.",
        Ipv6CidrBlocks="Its IPv6 blocks.",
        NetworkAclAssociationId="The id of its link to a network ACL.",
        OutpostArn="Its Outpost.",
        SubnetId="Its id.",
        VpcId="Its VPC.",
    )

    def validate(self, properties: dict[str, Any]) -> None:
        at_least_one(properties, "CidrBlock", "Ipv4IpamPoolId", "Ipv6CidrBlock", "Ipv6IpamPoolId")
        at_most_one(properties, *ZONE)

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """Changing or removing its `Ipv6CidrBlock` replaces it."""
        is_moved = old.get("Ipv6CidrBlock") not in (None, "", new.get("Ipv6CidrBlock"))
        return super().replacing_properties(old, new) + ["Ipv6CidrBlock"] * is_moved

    def creation(self, aws: Aws, step: Step) -> Object:
        return picked(step.properties, *(self.properties.keys() - {*self.after_create, "Tags"}))

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        values = step.properties
        if "Ipv6CidrBlock" in names and values["Ipv6CidrBlock"] and not _ipv6_blocks(found):
            aws.ec2.call("associate_subnet_cidr_block", SubnetId=step.physical_id, **picked(values, "Ipv6CidrBlock"))
        changes: Object = {name: {"Value": bool(values[name])} for name in _SWITCHES if name in names}
        if "EnableLniAtDeviceIndex" in names:
            changes |= picked(values, "EnableLniAtDeviceIndex") or {"DisableLniAtDeviceIndex": {"Value": True}}
        if "PrivateDnsNameOptionsOnLaunch" in names:
            options = host_names(values["PrivateDnsNameOptionsOnLaunch"])
            changes["PrivateDnsHostnameTypeOnLaunch"] = options.pop("HostnameType")
            changes |= {f"{name}OnLaunch": {"Value": value} for name, value in options.items()}
        for name, value in changes.items():  # EC2 takes one at a time
            aws.ec2.call("modify_subnet_attribute", SubnetId=step.physical_id, **{name: value})

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if name == "NetworkAclAssociationId":
            acls = kinds.NETWORK_ACLS.where(aws, {"association.subnet-id": found["SubnetId"]})
            links = [link for acl in acls for link in acl["Associations"] if link["SubnetId"] == found["SubnetId"]]
            return links[0][name] if links else None
        if name == "Ipv6CidrBlock":
            return next(iter(_ipv6_blocks(found)), None)
        return _ipv6_blocks(found) if name == "Ipv6CidrBlocks" else found.get(name)


class InternetGateway(Ec2Object):
    """A VPC's way to the internet."""

    kind, properties = kinds.GATEWAYS, TAGS
    attributes = described(InternetGatewayId="Its id.")


# By the start of an attachment's id: the kind of its gateway, and where that lists its VPCs.
_GATEWAYS = {"IGW": (kinds.GATEWAYS, "Attachments"), "VGW": (kinds.VPN_GATEWAYS, "VpcAttachments")}


class VPCGatewayAttachment(Link):
    """Joins an internet gateway or a VPN gateway to a VPC."""

    noun, is_deleted_slowly = "gateway attachment", True
    properties = {
        "VpcId": VPC_ID,
        "InternetGatewayId": Text("The internet gateway.", updatable=True),
        "VpnGatewayId": Text("The VPN gateway.", updatable=True),
    }
    attributes = described(AttachmentType="IGW or VGW.")

    def validate(self, properties: dict[str, Any]) -> None:
        exactly_one(properties, "InternetGatewayId", "VpnGatewayId")

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [ATTACHED_GATEWAY]

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """A gateway of the other kind replaces it."""
        is_other_kind = bool(old.get("VpnGatewayId")) != bool(new.get("VpnGatewayId"))
        return super().replacing_properties(old, new) + ["VpnGatewayId"] * is_other_kind

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return any(old.get(name) and old[name] == new.get(name) for name in ("InternetGatewayId", "VpnGatewayId"))

    def place(self, aws: Aws, step: Step) -> str:
        return f"{'VGW' if step.properties['VpnGatewayId'] else 'IGW'}|{step.properties['VpcId']}"

    def make(self, aws: Aws, step: Step) -> str:
        kind, _ = _GATEWAYS[(physical_id := self.place(aws, step))[:3]]
        aws.ec2.call(f"attach_{kind.spelled('_')}", **picked(step.properties, "VpcId", kind.id_key))
        return physical_id

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        start, _, vpc_id = physical_id.partition("|")
        if start not in _GATEWAYS:
            return None
        kind, key = _GATEWAYS[start]
        for gateway in kind.where(aws, {"attachment.vpc-id": vpc_id}):
            for link in gateway[key]:
                if link["VpcId"] == vpc_id and link["State"] != "detached":
                    return {**link, kind.id_key: gateway[kind.id_key], "AttachmentType": start}
        return None

    def waiting(self, found: Object) -> NotYet | None:
        is_busy = found["State"] in ("attaching", "detaching")
        return NotYet(waiting_for=f"the gateway, which is {found['State']}") if is_busy else None

    def update(self, step: Step) -> Progress:
        """One gateway goes and another comes, so the place is empty for a while."""
        aws, found = connect(step.login), self.current(step)
        if found is None:
            self.make(aws, step)
        elif waiting := self.waiting(found):
            return waiting
        elif self._joins(step, found):
            return Done()
        else:
            self.remove(aws, step, found)
        return NotYet()

    def delete(self, step: Step) -> Progress:
        found = self.current(step)
        return super().delete(step) if found and self._joins(step, found) else Done()

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        kind, _ = _GATEWAYS[found["AttachmentType"]]
        aws.ec2.maybe(f"detach_{kind.spelled('_')}", "Gateway.NotAttached", **picked(found, "VpcId", kind.id_key))

    def _joins(self, step: Step, found: Object) -> bool:
        return picked(step.properties, *self.properties).items() <= found.items()
