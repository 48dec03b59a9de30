"""AWS::EC2::SecurityGroup, EIP and EIPAssociation, on Neutron."""

from contextlib import suppress
from itertools import combinations
from typing import Any

from heat_like.resources.contract import Observation, Step
from heat_like.resources.openstack.api import FLOATING_IPS, NETWORKS, PORTS, Api, Object
from heat_like.resources.openstack.base import SHOW
from heat_like.resources.openstack.lookalikes.mapping import From, LookAlike
from heat_like.resources.openstack.lookups import NOVA_SERVER
from heat_like.resources.openstack.neutron import security_groups
from heat_like.resources.openstack.neutron.base import records, refuse_both, require_one, without_blanks
from heat_like.resources.openstack.neutron.floating_ips import FloatingIP, FloatingIPAssociation
from heat_like.resources.schema import Attribute, String, Unsupported
from heat_like.template.evaluator.function import BadValue

_DIRECTIONS = {"SecurityGroupIngress": "ingress", "SecurityGroupEgress": "egress"}
_RULE = {
    "IpProtocol": String("The protocol's name or number, or -1 for all."),
    "FromPort": String("The first port, or the ICMP type, or -1 for all."),
    "ToPort": String("The last port, or the ICMP code, or -1 for all."),
    "CidrIp": String("The addresses at the other end."),
    "SourceSecurityGroupId": String("The id of the group at the other end."),
    "SourceSecurityGroupName": String("The name of the group at the other end."),
    "SourceSecurityGroupOwnerId": Unsupported(),
}


def _native_rule(direction: str, rule: Object) -> Object:
    protocol, first, last = (None if rule[key] == "-1" else rule[key] for key in ("IpProtocol", "FromPort", "ToPort"))
    if not protocol or (first, last) == ("0", "65535"):  # Neutron has no port 0, and no ports without a protocol
        first = last = None
    group = rule["SourceSecurityGroupId"] or rule["SourceSecurityGroupName"]
    return without_blanks(
        {
            "direction": direction,
            "ethertype": "IPv6" if ":" in (rule["CidrIp"] or "") else "IPv4",
            "protocol": protocol and protocol.lower(),
            "port_range_min": first,
            "port_range_max": last,
            "remote_ip_prefix": None if group else rule["CidrIp"],
            "remote_mode": "remote_group_id" if group else None,
            "remote_group_id": group,
        }
    )


def _native_rules(*lists: list[Object] | None) -> list[Object]:
    pairs = zip(_DIRECTIONS.values(), lists, strict=True)
    return [_native_rule(direction, rule) for direction, listed in pairs for rule in listed or ()]


def _own_rule(rule: Object) -> Object:
    numbers = {"IpProtocol": "protocol", "FromPort": "port_range_min", "ToPort": "port_range_max"}
    own = dict.fromkeys(_RULE) | {key: "-1" if rule[name] is None else str(rule[name]) for key, name in numbers.items()}
    # A rule of AWS tells its IP version only by its prefix.
    prefix = rule["remote_ip_prefix"] or ("::/0" if rule["ethertype"] == "IPv6" else None)
    return own | {"CidrIp": prefix, "SourceSecurityGroupId": rule["remote_group_id"]}


def _own_rules(native: list[Object]) -> tuple[list[Object], ...]:
    return tuple([_own_rule(rule) for rule in native if rule["direction"] == way] for way in _DIRECTIONS.values())


class SecurityGroup(LookAlike):
    """A security group of Neutron."""

    native = security_groups.SecurityGroup()
    properties = {
        "GroupDescription": String("What it is for.", required=True),
        "SecurityGroupIngress": records("What may come in.", **_RULE),
        "SecurityGroupEgress": records("What may go out. By default, everything.", **_RULE),
        "VpcId": String("Any will do: a group of Neutron serves all networks."),
    }
    attributes = SHOW
    mapped = {
        "description": From("GroupDescription"),
        "rules": From(*_DIRECTIONS, forth=_native_rules, back=_own_rules),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        for rule in (rule for name in _DIRECTIONS for rule in properties[name] or ()):
            for one, other in combinations(("CidrIp", "SourceSecurityGroupId", "SourceSecurityGroupName"), 2):
                refuse_both(rule, one, other)
        super().validate(properties)

    def observe(self, step: Step) -> Observation | None:
        """A rule that is as it was keeps its spelling."""
        if observation := super().observe(step):
            for name in _DIRECTIONS:
                written = step.properties.get(name) or []
                spelled = [_own_rule(rule) for rule in self.native_properties({name: written})["rules"]]
                actual = observation.properties[name] or []
                actual = [written[spelled.index(rule)] if rule in spelled else rule for rule in actual]
                observation.properties[name] = step.properties.get(name) if actual == written else actual
        return observation


def _ports_of(api: Api, server: str) -> list[str]:
    """Those that a floating IP can lead to, the oldest first."""
    ports = api.list(PORTS, device_id=NOVA_SERVER.id_of(api, server))
    usable = [port for port in ports if any("." in fixed_ip["ip_address"] for fixed_ip in port["fixed_ips"])]
    if not usable:
        raise BadValue("the server {} has no port with an IPv4 address", server)
    return [port["id"] for port in sorted(usable, key=lambda port: (port.get("created_at"), port["id"]))]


def _device_at(api: Api, port_id: str | None) -> str | None:
    return (api.get(PORTS, port_id) or {}).get("device_id") or port_id if port_id else None


class _ServersFloatingIP(FloatingIP):
    """It is on the default external network, or else on the oldest."""

    properties = FloatingIP.properties | {
        "floating_network": String("The cloud's choice."),
        "port_id": String("The server, in place of its port.", updatable=True),
    }

    def sent(self, api: Api, step: Step, name: str) -> Any:
        value = super().sent(api, step, name)
        if name == "floating_network":
            external: dict[str, Any] = {"router:external": True}
            if not (networks := [network for network in api.list(NETWORKS, **external) if network["subnets"]]):
                raise BadValue("the cloud has no external network to take an address from")
            return min(networks, key=lambda network: (not network.get("is_default"), network.get("created_at")))["id"]
        return _ports_of(api, value)[0] if name == "port_id" and value else value

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return super().displaces(*(side | {"floating_network": "the same"} for side in (old, new)))

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        if server := step.properties["port_id"]:
            with suppress(BadValue):
                if found["port_id"] in _ports_of(api, server):
                    return {"port_id": server}
            return {"port_id": _device_at(api, found["port_id"])}
        return {}


class EIP(LookAlike):
    """A floating IP of Neutron. `Ref` gives its address."""

    native = _ServersFloatingIP()
    properties = {
        "Domain": String("Every floating IP has an AllocationId, so this makes no difference.", choices=("vpc",)),
        "InstanceId": String("The server that it leads to.", updatable=True, constraint="nova.server"),
    }
    attributes = {"AllocationId": Attribute("Its id."), "PublicIp": Attribute("Its address."), **SHOW}
    mapped = {"port_id": From("InstanceId")}
    attribute_names = {"AllocationId": "id", "PublicIp": "floating_ip_address"}
    reference_attribute = "PublicIp"


class _ServersAssociation(FloatingIPAssociation):
    """An address may stand for the floating IP, and a server for the port."""

    properties = {
        name: String("See EIPAssociation.", updatable=True)
        for name in ("floatingip_id", "address", "port_id", "server")
    }

    def floating_ip(self, api: Api, step: Step) -> Object:
        if not (address := step.properties["address"]):
            return super().floating_ip(api, step)
        found = list(api.list(FLOATING_IPS, floating_ip_address=address))
        found = [one for one in found if one["project_id"] == api.project_id] or found
        if len(found) != 1:
            raise BadValue(f"the cloud has {'more than one' if found else 'no'} floating IP {{}}", address)
        return found[0]

    def ports(self, api: Api, step: Step) -> list[str]:
        return super().ports(api, step) if step.properties["port_id"] else _ports_of(api, step.properties["server"])

    def properties_for(self, api: Api, step: Step, port_id: str) -> dict[str, Any]:
        if step.properties["port_id"] or (server := _device_at(api, port_id)) == port_id:
            return {"port_id": port_id}
        return {"server": server}


class EIPAssociation(LookAlike):
    """Leads a floating IP of Neutron to a server or a port."""

    native = _ServersAssociation()
    properties = {
        "EIP": String("The address.", updatable=True, constraint="ip_addr"),
        "AllocationId": String("The floating IP's id, in place of its address.", updatable=True),
        "InstanceId": String("The server.", updatable=True, constraint="nova.server"),
        "NetworkInterfaceId": String("The port. By default, the server's oldest.", updatable=True),
    }
    attributes = {"Id": Attribute("Its physical name, which `Ref` gives too."), **SHOW}
    reference_attribute = "Id"
    mapped = {
        "address": From("EIP"),
        "floatingip_id": From("AllocationId"),
        "server": From("InstanceId"),
        "port_id": From("NetworkInterfaceId"),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        require_one(properties, "EIP", "AllocationId")
        if not properties["InstanceId"] and not properties["NetworkInterfaceId"]:
            raise BadValue("either InstanceId or NetworkInterfaceId is required")

    def attribute(self, step: Step, name: str) -> Any:
        return step.physical_name if name == "Id" else super().attribute(step, name)
