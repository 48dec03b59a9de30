"""What Neutron's objects share: tags, `value_specs`, and a description that carries the mark."""

from collections.abc import Collection as Names
from typing import Any, ClassVar, NamedTuple

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import NETWORK, Api, Collection, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, agrees
from heat_like.resources.openstack.marks import InDescription, Mark
from heat_like.resources.openstack.neutron.values import canonical
from heat_like.resources.schema import Attribute, Boolean, List, Map, Property, String
from heat_like.template.evaluator.function import BadValue

NAME = {"name": String("Its name. By default, one made of those of the stack and the resource.", updatable=True)}
TAGS = {"tags": List("Its tags.", updatable=True, item=String("One tag."))}
OWNER = {"tenant_id": String("The project that owns it. Only an admin may give another's.")}
ADMIN_STATE = {"admin_state_up": Boolean("Whether it is switched on.", default=True, updatable=True)}
VALUE_SPECS = {"value_specs": Map("Further fields, which Neutron gets as they are.", default={}, updatable=True)}
PORT_SECURITY = {"port_security_enabled": Boolean("Whether security groups and anti-spoofing apply.", updatable=True)}
QOS_POLICY = {"qos_policy": String("Its QoS policy.", updatable=True, constraint="neutron.qos_policy")}
DNS_DOMAIN = {"dns_domain": String("Its DNS domain, with the final dot.", updatable=True, constraint="dns_domain")}
VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")

_AGENTS = Collection(NETWORK, "/agents", "agent")
_API_NAMES = {"network": "network_id", "qos_policy": "qos_policy_id", "tags": None, "value_specs": None}
# Attributes that other resources, or the cloud itself, change.
_LIVE = (
    "status",
    "subnets",
    "device_id",
    "device_owner",
    "dns_assignment",
    "external_gateway_info",
    "router_id",
    "port_id",
    "fixed_ip_address",
)


def fields_as_attributes(**descriptions: str) -> dict[str, Attribute]:
    return {name: Attribute(text, live=name in _LIVE) for name, text in descriptions.items()} | SHOW


def records(description: str, /, **fields: Property) -> List:
    return List(description, updatable=True, item=Map("One of them.", fields=fields))


def refuse_both(properties: dict[str, Any], one: str, other: str) -> None:
    if properties[one] and properties[other]:
        raise BadValue(f"{one} and {other} cannot both be given")


def require_one(properties: dict[str, Any], one: str, other: str) -> None:
    refuse_both(properties, one, other)
    if not properties[one] and not properties[other]:
        raise BadValue(f"either {one} or {other} is required")


def without_blanks(fields: Object) -> Object:
    """Templates pass "" for an optional parameter that is not given."""
    return {key: value for key, value in fields.items() if value not in (None, "")}


class _InDescriptionOfSpecs(InDescription):
    def restored(self, found: Object, properties: dict[str, Any], token: str) -> Object:
        return super().restored(found, properties | (properties.get("value_specs") or {}), token)


class Agents(NamedTuple):
    """The property that lists the agents which host an object, and the paths below the object and below an agent."""

    property: str
    hosting: str
    hosted: str


class NeutronObject(OpenStackObject):
    mark: ClassVar[Mark] = _InDescriptionOfSpecs()
    busy_statuses: ClassVar[Names[str]] = ("BUILD",)
    never_null: ClassVar[Names[str]] = ("dns_name", "dns_domain")
    agents: ClassVar[Agents | None] = None

    def validate(self, properties: dict[str, Any]) -> None:
        for key in properties.get("value_specs") or ():
            if key in self.properties and properties[key] != self.properties[key].default:
                raise BadValue("{} is given both as a property and in value_specs", key)

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        # Empty is as good as not set.
        changed = super().replacing_properties(old, new)
        return [name for name in changed if any(side.get(name) not in (None, "", [], {}) for side in (old, new))]

    def keys(self, names: Names[str]) -> dict[str, str]:
        keys = {**_API_NAMES, **self.api_names}
        return {name: key for name in names if (key := keys.get(name, name))}

    def sent(self, api: Api, step: Step, name: str) -> Any:
        return None if (value := super().sent(api, step, name)) == "" else value

    def holds(self, api: Api, name: str, sent: Any, actual: Any) -> bool:
        return super().holds(api, name, canonical(sent), canonical(actual))

    def creation(self, api: Api, step: Step) -> Object:
        return super().creation(api, step) | (step.properties.get("value_specs") or {})

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        # Neutron refuses a field that only a create may set, even with the value that it has.
        before = (step.previous or {}).get("value_specs") or {}
        specs = step.properties.get("value_specs") or {}
        new_specs = {key: value for key, value in specs.items() if key not in before or before[key] != value}
        return super().changes(api, step, changed) | new_specs

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        if "tags" in names:
            path = self.kind.path_of(str(step.physical_id), "tags")
            api.call(NETWORK, "PUT", path, {"tags": sorted(set(step.properties["tags"] or ()))})
        if self.agents and self.agents.property in names:
            self.schedule(api, step, step.properties[self.agents.property] or [])

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        wanted = {name: value for name, value in step.properties.items() if value not in (None, "")}
        specs = wanted.get("value_specs") or {}
        actual = super().read_back(api, step, {key: value for key, value in found.items() if key not in specs})
        if "tags" in wanted:
            actual["tags"] = _same_set(wanted["tags"], found.get("tags") or [])
        if self.agents and (name := self.agents.property) in wanted:
            actual[name] = _same_set(wanted[name], self._hosting_agents(api, step))
        if specs:
            differing = [
                key for key in specs if key in found and not agrees(canonical(specs[key]), canonical(found[key]))
            ]
            actual["value_specs"] = specs | {key: found[key] for key in differing}
        return actual

    def schedule(self, api: Api, step: Step, agent_ids: list[str]) -> None:
        """The others go first: a router that is not highly available takes one agent at a time."""
        assert self.agents
        hosting, hosted, object_id = self._hosting_agents(api, step), self.agents.hosted, str(step.physical_id)
        for agent in sorted(set(hosting) - set(agent_ids)):
            api.call(NETWORK, "DELETE", _AGENTS.path_of(agent, hosted, object_id), missing_ok=True)
        for agent in sorted(set(agent_ids) - set(hosting)):
            api.call(NETWORK, "POST", _AGENTS.path_of(agent, hosted), {f"{self.kind.key}_id": object_id})

    def _hosting_agents(self, api: Api, step: Step) -> list[str]:
        assert self.agents
        answer = api.call(NETWORK, "GET", self.kind.path_of(str(step.physical_id), self.agents.hosting))
        return [agent["id"] for agent in answer["agents"]]


def _same_set(wanted: list[str], actual: list[str]) -> list[str]:
    return wanted if set(wanted) == set(actual) else sorted(actual)
