"""Route tables, their routes, and their links to subnets."""

from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names
from heat_like.resources.amazon.ec2.base import AfterGateways, Ec2Object
from heat_like.resources.amazon.ec2.kinds import ROUTE_TABLES
from heat_like.resources.amazon.ec2.networks import VPC_ID
from heat_like.resources.amazon.fields import TAGS, Text, described, exactly_one
from heat_like.resources.amazon.places import Link
from heat_like.resources.amazon.values import canonical, picked
from heat_like.resources.contract import NotYet, Step

_TABLE = Text("The route table.", required=True)
_DESTINATIONS = {
    "DestinationCidrBlock": Text("The IPv4 addresses that it leads to."),
    "DestinationIpv6CidrBlock": Text("The IPv6 addresses that it leads to."),
    "DestinationPrefixListId": Text("The prefix list that it leads to."),
}
_TARGETS = {
    "CarrierGatewayId": "a carrier gateway",
    "CoreNetworkArn": "a core network",
    "EgressOnlyInternetGatewayId": "an egress-only gateway",
    "GatewayId": "an internet or VPN gateway",
    "InstanceId": "an instance",
    "LocalGatewayId": "a local gateway",
    "NatGatewayId": "a NAT gateway",
    "NetworkInterfaceId": "a network interface",
    "OdbNetworkArn": "an ODB network",
    "TransitGatewayId": "a transit gateway",
    "VpcEndpointId": "a VPC endpoint",
    "VpcPeeringConnectionId": "a peering connection",
}


class RouteTable(Ec2Object):
    """The routes of some subnets."""

    kind, properties = ROUTE_TABLES, {"VpcId": VPC_ID, **TAGS}
    attributes = described(RouteTableId="Its id.")

    def creation(self, aws: Aws, step: Step) -> Object:
        return {"VpcId": step.properties["VpcId"], "ClientToken": step.token}


class Route(Link, AfterGateways):
    """One route of a table."""

    noun, unique = "route", ("RouteTableId", *_DESTINATIONS)
    properties = {
        "RouteTableId": _TABLE,
        **_DESTINATIONS,
        **{name: Text(f"Goes through {target}.", updatable=True) for name, target in _TARGETS.items()},
    }
    attributes = described(CidrBlock="Its destination.")
    paths = {"VpcEndpointId": "GatewayId"}

    def validate(self, properties: dict[str, Any]) -> None:
        exactly_one(properties, *_DESTINATIONS)
        exactly_one(properties, *_TARGETS)

    def place(self, aws: Aws, step: Step) -> str:
        return f"{step.properties['RouteTableId']}|{_destination(step.properties)}"

    def make(self, aws: Aws, step: Step) -> str:
        aws.ec2.call("create_route", **self._arguments(step))
        return self.place(aws, step)

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        table_id, _, destination = physical_id.partition("|")
        for route in (ROUTE_TABLES.get(aws, table_id) or {}).get("Routes", ()):
            if _destination(route) == destination and route.get("Origin") != "EnableVgwRoutePropagation":
                return {**route, "RouteTableId": table_id, "CidrBlock": destination}
        return None

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if names:
            aws.ec2.call("replace_route", **self._arguments(step))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.ec2.maybe("delete_route", **picked(found, *self.unique))

    def _arguments(self, step: Step) -> Object:
        return {name: canonical(value) for name, value in picked(step.properties, *self.properties).items()}


class SubnetRouteTableAssociation(Link):
    """Gives a subnet a route table."""

    noun, unique = "route table association", ("SubnetId",)
    properties = {"RouteTableId": _TABLE, "SubnetId": Text("The subnet.", required=True)}
    attributes = described(Id="Its id.")
    paths = {"Id": "RouteTableAssociationId"}

    def place(self, aws: Aws, step: Step) -> str | None:
        return (_association(aws, "subnet-id", "SubnetId", step.properties["SubnetId"]) or {}).get(self.paths["Id"])

    def make(self, aws: Aws, step: Step) -> str:
        return str(aws.ec2.call("associate_route_table", **step.properties)["AssociationId"])

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        return _association(aws, "route-table-association-id", self.paths["Id"], physical_id)

    def waiting(self, found: Object) -> NotYet | None:
        return NotYet(waiting_for="the association") if _state(found) == "associating" else None

    def fault(self, found: Object) -> str | None:
        return found["AssociationState"].get("StatusMessage", "it failed") if _state(found) == "failed" else None

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.ec2.maybe("disassociate_route_table", AssociationId=step.physical_id)


def _destination(route: Object) -> str:
    return canonical(next(iter(picked(route, *_DESTINATIONS).values()), ""))


def _state(association: Object) -> str | None:
    return dict(association.get("AssociationState", {})).get("State")


def _association(aws: Aws, filter_name: str, key: str, value: str) -> Object | None:
    tables = ROUTE_TABLES.where(aws, {f"association.{filter_name}": value})
    links = (link for table in tables for link in table["Associations"] if _state(link) != "disassociated")
    return next((link for link in links if link.get(key) == value), None)
