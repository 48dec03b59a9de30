"""Routers."""

from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import ROUTERS, Api
from heat_like.resources.openstack.lookups import NEUTRON_NETWORK
from heat_like.resources.openstack.neutron import base, fixed_ips
from heat_like.resources.openstack.neutron.base import Agents, NeutronObject, fields_as_attributes, without_blanks
from heat_like.resources.openstack.neutron.ordering import GATEWAY, subnets_of
from heat_like.resources.openstack.neutron.values import may_be_one
from heat_like.resources.schema import Boolean, Fault, List, Map, String
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue

_GATEWAY = "external_gateway_info"


class Router(NeutronObject):
    """Joins subnets to each other, and to an external network."""

    kind = ROUTERS
    properties = {
        **base.NAME,
        _GATEWAY: Map(
            "Its gateway.",
            updatable=True,
            fields={
                # No constraint: this very stack may yet create a network that is given by name.
                "network": String("The external network.", required=True, updatable=True),
                "enable_snat": Boolean("Whether it translates source addresses. For admins.", updatable=True),
                "external_fixed_ips": fixed_ips.schema("Its addresses there. For admins."),
            },
        ),
        "l3_agent_ids": List("The L3 agents that host it. For admins.", updatable=True, item=String("An id.")),
        "l3_agent_id": String("Deprecated: one item of l3_agent_ids.", updatable=True),
        "distributed": Boolean("Whether it runs on every compute host. For admins."),
        "ha": Boolean("Whether it has standbys. For admins."),
        "availability_zone_hints": List("The zones that it may be placed in.", updatable=True),
        **base.ADMIN_STATE,
        **base.OWNER,
        **base.TAGS,
        **base.VALUE_SPECS,
    }
    attributes = fields_as_attributes(
        status="Its status.",
        external_gateway_info="Its gateway.",
        name="Its name.",
        admin_state_up="Whether it is switched on.",
        tenant_id="The project that owns it.",
    )
    api_names = {"l3_agent_ids": None, "l3_agent_id": None}
    agents = Agents("l3_agent_ids", "l3-agents", "l3-routers")

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        checked = super().check_properties(values, faults)
        if (agent := checked["l3_agent_id"]) and agent is not UNKNOWN and not checked["l3_agent_ids"]:
            checked |= {"l3_agent_ids": [agent], "l3_agent_id": None}
        return checked

    def validate(self, properties: dict[str, Any]) -> None:
        super().validate(properties)
        base.refuse_both(properties, "l3_agent_id", "l3_agent_ids")
        base.refuse_both(properties, "distributed", "l3_agent_ids")
        if len(properties["l3_agent_ids"] or ()) > 1 and not properties["ha"]:
            raise BadValue("only a router with ha can have more than one L3 agent")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Whether both ask for one external address."""
        one, other = (gateway if isinstance(gateway := side.get(_GATEWAY), dict) else {} for side in (old, new))
        common = fixed_ips.chosen(one.get("external_fixed_ips")) & fixed_ips.chosen(other.get("external_fixed_ips"))
        return bool(common) and may_be_one(one["network"], other["network"])

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [GATEWAY]

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return subnets_of(gateway.get("network")) if isinstance(gateway := properties.get(_GATEWAY), dict) else ()

    def sent(self, api: Api, step: Step, name: str) -> Any:
        if (value := super().sent(api, step, name)) is None or name != _GATEWAY:
            return value
        return without_blanks(
            {
                "network_id": NEUTRON_NETWORK.id_of(api, value["network"]),
                "enable_snat": value.get("enable_snat"),
                "external_fixed_ips": fixed_ips.for_api(value.get("external_fixed_ips")),
            }
        )

    def holds(self, api: Api, name: str, sent: Any, actual: Any) -> bool:
        if name != _GATEWAY or not actual:
            return super().holds(api, name, sent, actual)
        has_addresses = fixed_ips.are_held(api, sent.get("external_fixed_ips"), actual["external_fixed_ips"])
        return has_addresses and all(sent[key] == actual.get(key) for key in sent.keys() - {"external_fixed_ips"})

    def as_property(self, name: str, actual: Any) -> Any:
        if name != _GATEWAY or not actual:
            return actual
        addresses = fixed_ips.as_property(actual["external_fixed_ips"])
        return {
            "network": actual["network_id"],
            "enable_snat": actual.get("enable_snat"),
            "external_fixed_ips": addresses,
        }
