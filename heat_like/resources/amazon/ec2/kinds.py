"""EC2's kinds of object, whose calls are all named alike."""

import re
from dataclasses import dataclass
from typing import Any

from heat_like.resources.amazon.api import Aws, Object, code_of


@dataclass(frozen=True)
class Kind:
    """`name` is the API's, such as RouteTable. Objects are asked for by their `key`, which is by default its id."""

    name: str
    noun: str
    key: str = ""
    plural: str = ""

    @property
    def id_key(self) -> str:
        return self.key or f"{self.name}Id"

    def spelled(self, separator: str) -> str:
        return _spelled(self.name, separator)

    def get(self, aws: Aws, key: str) -> Object | None:
        try:
            listed = self._describe(aws, {f"{self.id_key}s": [key]}) if key else []
        except Exception as error:
            if code_of(error).endswith((".NotFound", ".Malformed", ".Unavailable")):
                return None
            raise
        return next((found for found in listed if found[self.id_key] == key), None)

    def where(self, aws: Aws, filters: dict[str, str]) -> list[Object]:
        # In a filter, * and ? are wildcards.
        plain = [{"Name": name, "Values": [re.sub(r"([*?\\])", r"\\\1", value)]} for name, value in filters.items()]
        return self._describe(aws, {"Filters": plain})

    def _describe(self, aws: Aws, arguments: dict[str, Any]) -> list[Object]:
        plural = self.plural or f"{self.name}s"
        operation = f"describe_{_spelled(plural, '_')}"
        if self is INSTANCES:
            return [one for group in aws.ec2.list(operation, "Reservations", **arguments) for one in group[plural]]
        listed = aws.ec2.list(operation, plural, **arguments)
        return [found | {"Tags": found.get("TagSet")} for found in listed] if self is INTERFACES else listed


def _spelled(name: str, separator: str) -> str:
    return separator.join(re.findall("[A-Z][a-z]+", name)).lower()


ADDRESSES = Kind("ElasticIp", "address", "PublicIp", "Addresses")
GATEWAYS = Kind("InternetGateway", "internet gateway")
GROUPS = Kind("SecurityGroup", "security group", "GroupId")
IMAGES = Kind("Image", "image")
INSTANCES = Kind("Instance", "instance")
INTERFACES = Kind("NetworkInterface", "network interface")
KEY_PAIRS = Kind("KeyPair", "key pair", "KeyName")
NETWORK_ACLS = Kind("NetworkAcl", "network ACL")
ROUTE_TABLES = Kind("RouteTable", "route table")
RULES = Kind("SecurityGroupRule", "security group rule")
SUBNETS = Kind("Subnet", "subnet")
VOLUMES = Kind("Volume", "volume")
VPCS = Kind("Vpc", "VPC")
VPN_GATEWAYS = Kind("VpnGateway", "VPN gateway")
