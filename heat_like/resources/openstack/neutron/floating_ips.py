"""Floating IPs, and what joins them to ports."""

from collections.abc import Collection as Names
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from heat_like.resources.contract import Done, NotYet, Observation, Progress, Step
from heat_like.resources.openstack.api import FLOATING_IPS, Api, Object
from heat_like.resources.openstack.base import api_of
from heat_like.resources.openstack.lookups import NEUTRON_FLOATINGIP, NEUTRON_PORT
from heat_like.resources.openstack.neutron import base
from heat_like.resources.openstack.neutron.base import NeutronObject, fields_as_attributes, without_blanks
from heat_like.resources.openstack.neutron.links import Link
from heat_like.resources.openstack.neutron.ordering import GATEWAY, INTERFACE, subnets_of
from heat_like.resources.openstack.neutron.values import canonical, is_kept, may_be_one
from heat_like.resources.schema import String
from heat_like.template.evaluator.function import BadValue

_FIXED_IP = {
    "fixed_ip_address": String("Which address of the port, if it has several.", updatable=True, constraint="ip_addr")
}


class FloatingIP(NeutronObject):
    """An address of an external network, which can lead to a port."""

    kind = FLOATING_IPS
    properties = {
        "floating_network": String(
            "The external network.", required=True, constraint="neutron.network", formerly=["floating_network_id"]
        ),
        "floating_subnet": String("The subnet to take the address from.", constraint="neutron.subnet"),
        "floating_ip_address": String("The address. For admins.", constraint="ip_addr"),
        "port_id": String("The port that it leads to.", updatable=True, constraint="neutron.port"),
        **_FIXED_IP,
        "dns_name": String("Its DNS name.", updatable=True, constraint="rel_dns_name"),
        **base.DNS_DOMAIN,
        "value_specs": replace(base.VALUE_SPECS["value_specs"], updatable=False),
    }
    attributes = fields_as_attributes(
        router_id="The id of the router that translates it.",
        tenant_id="The project that owns it.",
        floating_network_id="The id of its network.",
        fixed_ip_address="The address that it leads to.",
        floating_ip_address="Its address.",
        port_id="The id of the port that it leads to.",
    )
    api_names = {"floating_network": "floating_network_id", "floating_subnet": "subnet_id"}
    busy_statuses = ()

    def validate(self, properties: dict[str, Any]) -> None:
        super().validate(properties)
        if properties["fixed_ip_address"] and not properties["port_id"]:
            raise BadValue("fixed_ip_address needs a port_id")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return is_kept("floating_ip_address", old, new)

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """An address has one floating IP of each network. The old one may have followed it to a port's replacement."""
        have_ports = bool(old["port_id"] and new.get("port_id"))
        return have_ports and may_be_one(old["floating_network"], new.get("floating_network"))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [INTERFACE, GATEWAY, *subnets_of(properties.get("floating_network"))]

    def creation(self, api: Api, step: Step) -> Object:
        """Nothing is taken from the old one until the cloud has given the new."""
        fields = super().creation(api, step)
        return without_blanks(fields | {"port_id": None, "fixed_ip_address": None}) if step.displaced else fields

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        fields = super().changes(api, step, [name for name in changed if name not in ("port_id", *_FIXED_IP)])
        is_moved = not step.displaced and {"port_id", *_FIXED_IP} & set(changed)
        return fields | self._target(api, step) if is_moved else fields

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        if step.displaced:
            target = self._target(api, step)
            if (api.get(FLOATING_IPS, step.displaced) or {}).get("port_id") == target["port_id"]:
                api.update(FLOATING_IPS, step.displaced, {"port_id": None})
            self.send(api, step, target)

    def _target(self, api: Api, step: Step) -> Object:
        return _target(self.sent(api, step, "port_id"), step)


class FloatingIPAssociation(Link):
    """Leads a floating IP to a port.

    Its id is the floating IP's. That of an adopted one may be anything, so the properties count, where there are any.
    """

    properties = {
        "floatingip_id": String("The id of the floating IP.", required=True, updatable=True),
        "port_id": String("The port.", required=True, updatable=True, constraint="neutron.port"),
        **_FIXED_IP,
    }

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [INTERFACE, GATEWAY]

    def floating_ip(self, api: Api, step: Step) -> Object:
        """Raises BadValue if it is gone."""
        return NEUTRON_FLOATINGIP.find(api, step.properties.get("floatingip_id") or str(step.physical_id))

    def ports(self, api: Api, step: Step) -> list[str]:
        """The ids of those that the floating IP may lead to, the first by choice. Raises BadValue if there is none."""
        return [NEUTRON_PORT.id_of(api, step.properties["port_id"])]

    def properties_for(self, api: Api, step: Step, port_id: str) -> dict[str, Any]:
        """Those that would have led to this port."""
        return {"port_id": port_id}

    def id_of(self, api: Api, step: Step) -> str:
        return str(self.floating_ip(api, step)["id"])

    def fetch(self, api: Api, step: Step) -> Object | None:
        with suppress(BadValue):
            found = self.floating_ip(api, step)
            is_external = not any(step.properties.values())
            if found["port_id"] and (is_external or found["port_id"] in self.ports(api, step)):
                return found
        return None

    def obstacle(self, api: Api, step: Step) -> str | None:
        port = self.floating_ip(api, step)["port_id"]
        return f"the floating IP already has an association with the port {port}" if port else None

    def make(self, api: Api, step: Step) -> None:
        api.update(FLOATING_IPS, self.id_of(api, step), _target(self.ports(api, step)[0], step))

    def remove(self, api: Api, step: Step, found: Object) -> None:
        api.update(FLOATING_IPS, found["id"], {"port_id": None}, missing_ok=True)

    def update(self, step: Step) -> Progress:
        """As in a create, another floating IP is first only seen to be free."""
        api = api_of(step)
        new_id = self.id_of(api, step)
        with suppress(BadValue):
            if self.id_of(api, _before(step)) == new_id:
                return NotYet(after=0)
        self.require_free(api, step)
        return NotYet(after=0)

    def poll_update(self, step: Step) -> Progress:
        api = api_of(step)
        new_id, old = self.id_of(api, step), self.fetch(api, _before(step))
        if not (old and old["id"] == new_id) and not self.fetch(api, step):
            self.require_free(api, step)
        if old and old["id"] != new_id:
            self.remove(api, step, old)
        self.make(api, step)
        return Done(new_id)

    def observe(self, step: Step) -> Observation | None:
        api = api_of(step)
        try:
            found = self.floating_ip(api, step)
        except BadValue:
            return None
        if not found["port_id"]:
            return None
        actual = {} if self.fetch(api, step) else self.properties_for(api, step, found["port_id"])
        if (address := step.properties.get("fixed_ip_address")) and canonical(address) != found["fixed_ip_address"]:
            actual["fixed_ip_address"] = found["fixed_ip_address"]
        return Observation(actual)


def _before(step: Step) -> Step:
    return replace(step, properties=step.previous or step.properties)


def _target(port_id: str | None, step: Step) -> Object:
    """Neutron takes an address only together with its port."""
    return {"port_id": port_id} | without_blanks({"fixed_ip_address": step.properties.get("fixed_ip_address")})
