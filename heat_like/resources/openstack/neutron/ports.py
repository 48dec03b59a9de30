"""Ports."""

from collections.abc import Collection as Names
from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.contract import NotYet, Progress, Step
from heat_like.resources.openstack.api import NETWORKS, PORTS, SECURITY_GROUPS, SUBNETS, Api, Object
from heat_like.resources.openstack.base import api_of
from heat_like.resources.openstack.lookups import NEUTRON_SECURITY_GROUP
from heat_like.resources.openstack.neutron import base, fixed_ips
from heat_like.resources.openstack.neutron.base import NeutronObject, fields_as_attributes, records, without_blanks
from heat_like.resources.openstack.neutron.ordering import subnets_of
from heat_like.resources.openstack.neutron.values import is_kept, may_be_one
from heat_like.resources.schema import Boolean, List, String


class Port(NeutronObject):
    """A place on a network for a server or another device."""

    kind = PORTS
    properties = {
        **base.NAME,
        "network": String("Its network.", required=True, constraint="neutron.network", formerly=["network_id"]),
        "fixed_ips": fixed_ips.schema("Its addresses. By default, the cloud chooses."),
        "no_fixed_ips": Boolean("Whether it has no address at all.", default=False, updatable=True),
        "mac_address": String("Its MAC address.", constraint="mac_addr"),
        # No constraint: this very stack may yet create a group that is given by name.
        "security_groups": List(
            "Its security groups. By default, the project's default group.",
            updatable=True,
            item=String("A name or id."),
        ),
        "allowed_address_pairs": records(
            "Further addresses that it may send from.",
            ip_address=String("An address or a prefix.", required=True, constraint="ip_or_cidr"),
            mac_address=String("A MAC address. By default, the port's.", constraint="mac_addr"),
        ),
        "device_id": String("The id of the device that uses it.", default="", updatable=True),
        "device_owner": String("The kind of device that uses it.", default="", updatable=True),
        "dns_name": String("Its DNS name.", updatable=True, constraint="dns_name"),
        "binding:vnic_type": String("How it is plugged in.", default="normal", updatable=True, choices=base.VNIC_TYPES),
        "propagate_uplink_status": Boolean("Whether its link goes down with the physical one.", updatable=True),
        "replacement_policy": String(
            "Deprecated. With REPLACE_ALWAYS, every update replaces it.",
            default="AUTO",
            updatable=True,
            choices=("AUTO", "REPLACE_ALWAYS"),
        ),
        **base.ADMIN_STATE,
        **base.PORT_SECURITY,
        **base.QOS_POLICY,
        **base.TAGS,
        **base.VALUE_SPECS,
    }
    attributes = fields_as_attributes(
        admin_state_up="Whether it is switched on.",
        device_id="The id of the device that uses it.",
        device_owner="The kind of device that uses it.",
        fixed_ips="Its addresses, each with its subnet's id.",
        mac_address="Its MAC address.",
        name="Its name.",
        network_id="The id of its network.",
        security_groups="The ids of its security groups.",
        status="Its status.",
        tenant_id="The project that owns it.",
        allowed_address_pairs="The further addresses that it may send from.",
        subnets="The subnet of each of its addresses, in full.",
        port_security_enabled="Whether it has port security.",
        qos_policy_id="The id of its QoS policy.",
        dns_assignment="Its host names.",
        network="Its network, in full.",
        propagate_uplink_status="Whether its link goes down with the physical one.",
    )
    api_names = {"no_fixed_ips": None, "replacement_policy": None}

    def validate(self, properties: dict[str, Any]) -> None:
        super().validate(properties)
        base.refuse_both(properties, "fixed_ips", "no_fixed_ips")

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        """With the `replacement_policy` REPLACE_ALWAYS, every update replaces it."""
        return new.get("replacement_policy") == "REPLACE_ALWAYS"

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Only an admin could take a MAC address from the old port."""
        return may_be_one(old["network"], new.get("network")) and is_kept("mac_address", old, new)

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        common = fixed_ips.chosen(old["fixed_ips"]) & fixed_ips.chosen(new.get("fixed_ips"))
        return bool(common) and may_be_one(old["network"], new.get("network"))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return subnets_of(properties.get("network"))

    def sent(self, api: Api, step: Step, name: str) -> Any:
        value = super().sent(api, step, name)
        if name == "fixed_ips":
            return [] if step.properties["no_fixed_ips"] else fixed_ips.for_api(value)
        if name == "security_groups" and value:
            return sorted({NEUTRON_SECURITY_GROUP.id_of(api, group) for group in value if group})
        return list(map(without_blanks, value)) if name == "allowed_address_pairs" and value else value

    def holds(self, api: Api, name: str, sent: Any, actual: Any) -> bool:
        return fixed_ips.are_held(api, sent, actual) if name == "fixed_ips" else super().holds(api, name, sent, actual)

    def as_property(self, name: str, actual: Any) -> Any:
        return fixed_ips.as_property(actual) if name == "fixed_ips" else actual

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        actual = super().read_back(api, step, found)
        return actual | {"no_fixed_ips": not found["fixed_ips"]} if step.properties["no_fixed_ips"] else actual

    def creation(self, api: Api, step: Step) -> Object:
        """Nothing is taken from the old port until the cloud has accepted the new one."""
        return super().creation(api, step) | ({"fixed_ips": []} if step.displaced else {})

    def poll_create(self, step: Step) -> Progress:
        return self._with_addresses(step, super().poll_create(step))

    def poll_update(self, step: Step) -> Progress:
        return self._with_addresses(step, super().poll_update(step))

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        fields, properties = super().changes(api, step, changed), step.properties
        fields.pop("fixed_ips", None)
        if {"fixed_ips", "no_fixed_ips"} & set(changed) and not step.displaced:
            asked = self.sent(api, step, "fixed_ips")
            fields |= self._any_addresses(api, step) if asked is None else {"fixed_ips": asked}
        if properties["security_groups"] is None and {"security_groups", "port_security_enabled"} & set(changed):
            fields |= self._default_groups(api, step, "security_groups" in changed)
        return fields

    def attribute(self, step: Step, name: str) -> Any:
        if name not in ("network", "subnets") or (port := super().attribute(step, "show")) is None:
            return super().attribute(step, name)
        api = api_of(step)
        if name == "network":
            return api.get(NETWORKS, port["network_id"])
        return [api.get(SUBNETS, fixed_ip["subnet_id"]) for fixed_ip in port["fixed_ips"]]

    def _with_addresses(self, step: Step, progress: Progress) -> Progress:
        if isinstance(progress, NotYet) or not step.displaced:
            return progress
        api = api_of(step)
        return fixed_ips.take_over(api, step, self.sent(api, step, "fixed_ips"))

    def _any_addresses(self, api: Api, step: Step) -> Object:
        """It keeps those that it has. Neutron chooses subnets only in a create, so one that has none needs ours."""
        if (port := self.require(api, step))["fixed_ips"]:
            return {}
        by_version = {subnet["ip_version"]: subnet["id"] for subnet in api.list(SUBNETS, network_id=port["network_id"])}
        return {"fixed_ips": [{"subnet_id": subnet} for subnet in by_version.values()]}

    def _default_groups(self, api: Api, step: Step, is_reset: bool) -> Object:
        """What a create without `security_groups` would give it."""
        port, is_secured = self.require(api, step), step.properties["port_security_enabled"]
        if not (port.get("port_security_enabled", True) if is_secured is None else is_secured):
            return {"security_groups": []}
        if port.get("port_security_enabled", True) and not is_reset:
            return {}
        groups = api.list(SECURITY_GROUPS, name="default", project_id=port["project_id"])
        return {"security_groups": [group["id"] for group in groups]}
