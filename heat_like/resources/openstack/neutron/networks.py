"""Networks."""

from collections.abc import Collection as Names
from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import NETWORKS, SEGMENTS, Api, Object
from heat_like.resources.openstack.base import api_of
from heat_like.resources.openstack.neutron import base
from heat_like.resources.openstack.neutron.base import Agents, NeutronObject, fields_as_attributes
from heat_like.resources.schema import Boolean, List, String
from heat_like.template.evaluator.function import BadValue

_PROPERTIES = base.NAME | base.ADMIN_STATE | base.OWNER | base.PORT_SECURITY | base.DNS_DOMAIN | base.TAGS
_ATTRIBUTES = fields_as_attributes(status="Its status.", subnets="The ids of its subnets.", segments="Its segments.")
_SEGMENT = ("network_type", "physical_network", "segmentation_id")


class _Network(NeutronObject):
    kind = NETWORKS

    def attribute(self, step: Step, name: str) -> Any:
        if name == "segments":
            return list(api_of(step).list(SEGMENTS, network_id=step.physical_id))
        return super().attribute(step, name)


class Net(_Network):
    """A network of the project's own."""

    properties = {
        **_PROPERTIES,
        **base.QOS_POLICY,
        **base.VALUE_SPECS,
        "shared": Boolean("Whether all projects may use it. For admins.", default=False, updatable=True),
        "dhcp_agent_ids": List("The DHCP agents that serve it. For admins.", updatable=True, item=String("An id.")),
        "availability_zone_hints": List("The zones that it may be placed in."),
    }
    attributes = _ATTRIBUTES | fields_as_attributes(
        name="Its name.",
        admin_state_up="Whether it is switched on.",
        tenant_id="The project that owns it.",
        port_security_enabled="Whether its ports have port security by default.",
        mtu="Its MTU, in bytes.",
        qos_policy_id="The id of its QoS policy.",
        l2_adjacency="Whether all its ports reach each other on layer 2.",
    )
    api_names = {"dhcp_agent_ids": None}
    agents = Agents("dhcp_agent_ids", "dhcp-agents", "dhcp-networks")


class ProviderNet(_Network):
    """A network on a given physical network or tunnel. For admins."""

    properties = {
        **_PROPERTIES,
        "network_type": String(
            "How it is carried.",
            required=True,
            updatable=True,
            choices=("local", "vlan", "vxlan", "gre", "geneve", "flat"),
        ),
        "physical_network": String("The physical network that carries it.", updatable=True),
        "segmentation_id": String("Its VLAN or tunnel id.", updatable=True),
        "shared": Boolean("Whether all projects may use it.", default=True, updatable=True),
        "router_external": Boolean("Whether routers may have gateways on it.", default=False, updatable=True),
        "availability_zone_hints": List("The zones that it may be placed in.", updatable=True),
    }
    attributes = _ATTRIBUTES
    api_names = {"router_external": "router:external", **{name: f"provider:{name}" for name in _SEGMENT}}

    def validate(self, properties: dict[str, Any]) -> None:
        if properties["network_type"] == "flat" and properties["segmentation_id"]:
            raise BadValue("a flat network has no segmentation_id")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """A segment carries one network."""
        is_fixed = old["network_type"] == "flat" or bool(old["segmentation_id"])
        return is_fixed and all(old[name] == new.get(name) for name in _SEGMENT)

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        """What is no longer said of the segment is the cloud's to choose, and it has chosen."""
        return super().changes(api, step, [name for name in changed if name not in _SEGMENT or step.properties[name]])
