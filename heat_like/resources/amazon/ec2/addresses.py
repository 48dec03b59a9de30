"""Elastic IP addresses."""

from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names, previously
from heat_like.resources.amazon.ec2.base import AfterGateways, Ec2Object
from heat_like.resources.amazon.ec2.kinds import ADDRESSES
from heat_like.resources.amazon.fields import TAGS, Text, at_least_one, described, exactly_one, unsupported
from heat_like.resources.amazon.places import Link
from heat_like.resources.amazon.values import picked
from heat_like.resources.contract import Step, TryAgain

_ORIGIN = {
    "Address": Text("The address to take from a pool."),
    "IpamPoolId": Text("The IPAM pool to take it from."),
    "NetworkBorderGroup": Text("The zones from which it is announced."),
    "PublicIpv4Pool": Text("Your own pool to take it from."),
}


class EIP(Ec2Object, AfterGateways):
    """A public address. A reference gives the address."""

    kind, tagged_by, unique = ADDRESSES, "AllocationId", ("Address",)
    after_create, write_only = ("InstanceId",), ("Domain",)
    properties = {
        "Domain": Text("Either gives an address for VPCs.", updatable=True, choices=("vpc", "standard")),
        "InstanceId": Text("The instance that it leads to.", updatable=True),
        **_ORIGIN,
        **TAGS,
        **unsupported("TransferAddress"),
    }
    attributes = described(AllocationId="Its id.", PublicIp="The address.")

    def make(self, aws: Aws, step: Step) -> str:
        answer = self.send(aws, step, "allocate_address", Domain="vpc", **picked(step.properties, *_ORIGIN))
        return str(answer["PublicIp"])

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        wanted, actual = step.properties["InstanceId"], found.get("InstanceId")
        if "InstanceId" not in names or wanted == actual:
            return
        if wanted or actual == previously(step, "InstanceId"):
            _disassociate(aws, found)
        if wanted:
            aws.ec2.call("associate_address", AllocationId=found["AllocationId"], InstanceId=wanted)

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        _disassociate(aws, found)
        aws.ec2.maybe("release_address", **picked(found, "AllocationId", "NetworkBorderGroup"))


class EIPAssociation(Link, AfterGateways):
    """Leads a public address to an instance or an interface."""

    noun = "address association"
    properties = {
        "AllocationId": Text("The address, by id."),
        "EIP": Text("The address itself."),
        "InstanceId": Text("The instance."),
        "NetworkInterfaceId": Text("The interface."),
        "PrivateIpAddress": Text("Which of its addresses; else the primary one."),
    }
    attributes = described(Id="Its id.")
    paths = {"Id": "AssociationId", "EIP": "PublicIp"}

    def validate(self, properties: dict[str, Any]) -> None:
        exactly_one(properties, "AllocationId", "EIP")
        at_least_one(properties, "InstanceId", "NetworkInterfaceId")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True

    def place(self, aws: Aws, step: Step) -> str | None:
        return (_address(aws, step) or {}).get("AssociationId")

    def make(self, aws: Aws, step: Step) -> str:
        values = step.properties
        if (address := _address(aws, step)) is None:
            raise TryAgain(f"the account has no address {values['AllocationId'] or values['EIP']}")
        # EC2 takes only one of the two.
        target = picked(values, "NetworkInterfaceId") or picked(values, "InstanceId")
        arguments = target | picked(values, "PrivateIpAddress") | picked(address, "AllocationId")
        return str(aws.ec2.call("associate_address", AllowReassociation=False, **arguments)["AssociationId"])

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        listed = ADDRESSES.where(aws, {"association-id": physical_id})
        return listed[0] | {"Tags": []} if listed else None  # the tags are the address's

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        _disassociate(aws, found)


def _address(aws: Aws, step: Step) -> Object | None:
    if step.properties["EIP"]:
        return ADDRESSES.get(aws, step.properties["EIP"])
    return next(iter(ADDRESSES.where(aws, {"allocation-id": step.properties["AllocationId"]})), None)


def _disassociate(aws: Aws, address: Object) -> None:
    if address.get("AssociationId"):
        aws.ec2.maybe("disassociate_address", AssociationId=address["AssociationId"])
