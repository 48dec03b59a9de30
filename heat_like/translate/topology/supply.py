"""Makes the steps of all nodes that the provider supplies, and knows their attributes."""

from __future__ import annotations

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem
from heat_like.template.tosca.compiled.specs import ATTRIBUTES
from heat_like.template.tosca.model.entities import NodeTemplate
from heat_like.template.tosca.model.instances import Instance
from heat_like.translate.dialect import provider_type_of
from heat_like.translate.mapping.mapper import Mapper
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.mapping.subjects import Subject
from heat_like.translate.steps import Resource, Step, Steps
from heat_like.translate.topology.networks import Networks
from heat_like.translate.topology.passing import AS, Passer
from heat_like.translate.topology.properties import capabilities_of
from heat_like.translate.topology.reading import Reader, Reading
from heat_like.translate.topology.servers import Access, Servers
from heat_like.translate.topology.subjects import Subjects, kind_of
from heat_like.translate.values import Attribute, Value, steps_read

PUBLIC, PRIVATE = "public_address", "private_address"
NOT_SUPPLIED = object()
# By kind of subject: the value of its mapping that gives each attribute.
_ATTRIBUTES = {
    "server": {PRIVATE: "private_ip", PUBLIC: "public_ip"},
    "port": {"ip_address": "address"},
    "network": {"network_id": "id"},
    "volume": {"volume_id": "id"},
}
ONLY_ELSEWHERE = 'A node with `metadata: {providers: "openstack, amazon"}` is left out on other providers.'


class Supply:
    """A normative node goes through the mapping, and one of the provider's own types is passed on."""

    def __init__(self, reader: Reader, provider: Provider, steps: Steps, prefix: Value) -> None:
        self._reader, self._provider, self._steps, self._report = reader, provider, steps, reader.report
        self._subjects = Subjects(reader, prefix)
        self._mapper = Mapper(provider, steps, reader.settler, reader.report)
        self._passed: dict[NodeTemplate, list[Step]] = {}
        self._by_owner: dict[tuple[str, str | None], list[Subject]] = {}

    def make(self, nodes: list[NodeTemplate], access: Access) -> None:
        typed = {node: found for node in nodes if not node.inner and (found := provider_type_of(node.type))}
        for node in typed:
            self._steps.claim(node.full_name)
        passer = Passer(self._reader, self._provider, self._steps)
        for node, (provider, type_name) in typed.items():
            if provider.name == self._provider.name:
                self._passed[node] = passer.steps_of(node, type_name)
            else:
                self.refuse_type(node)
        self._read([node for node in nodes if node not in typed], access)
        for subject in self._subjects.all:
            self._by_owner.setdefault((subject.node, subject.instance), []).append(subject)
            self._mapper.apply(subject)

    def refuse_type(self, node: NodeTemplate) -> None:
        self._reader.incomplete.add(node.full_name)
        message = f'{self._provider.title} cannot express the node "{node.full_name}": it has no {node.type.name}'
        self._report.error(Problem(message, node.written.where.at("type"), hint=ONLY_ELSEWHERE))

    def refuse_unread(self) -> None:
        incomplete = self._reader.incomplete | self._mapper.failed
        for given in self._subjects.given:
            if not given.is_read and given.node not in incomplete:
                message = f'{self._provider.title} cannot express {given.what} of the node "{given.node}"'
                self._report.error(Problem(message, given.where, on_key=True))

    def supplies(self, node: NodeTemplate) -> bool:
        return node in self._passed or node in self._subjects.of

    def steps_of(self, instance: Instance) -> list[Step]:
        owners = [(instance.node.full_name, name) for name in (None, instance.name)]
        subjects = (subject for owner in owners for subject in self._by_owner.get(owner, ()))
        made = self._mapper.made
        return self._passed.get(instance.node) or [step for subject in subjects for step in made.get(subject, ())]

    def main_step(self, instance: Instance) -> str | None:
        """The one that makes the node itself."""
        value = self.attribute(instance, "id") if self.supplies(instance.node) else None
        return next((name for name in steps_read(value) if isinstance(self._steps[name], Resource)), None)

    def attribute(self, instance: Instance, key: str) -> Value:
        """NOT_SUPPLIED for one that is none of the provider's business. Raises BadValue."""
        if instance.node in self._passed:
            return self._passed_attribute(instance, key)
        if (subject := self._subjects.running.get(instance.name)) is None:
            return NOT_SUPPLIED
        if subject.kind == "server" and key in ("networks", "ports"):
            return self._interfaces(subject, key)
        names = {"id": "id", "tosca_id": "id"} | _ATTRIBUTES[subject.kind]
        if subject.kind == "server":
            names |= {f"{name}/ip_address": "private_ip" for name in capabilities_of(instance.node, "Endpoint")}
        if key.startswith(AS):
            own = f"{key.removeprefix(AS)}_id"
            names[key] = own if own in self._provider.normative[subject.kind]["values"] else "id"
        if key not in names:
            return NOT_SUPPLIED
        if (value := self._mapper.value(subject, names[key])) is None and key != "id":
            raise BadValue(f"{self._provider.title} has no attribute {{}} for the node {{}}", key, subject.node)
        return value

    def _read(self, nodes: list[NodeTemplate], access: Access) -> None:
        subjects, kinds = self._subjects, {node: kind for node in nodes if (kind := kind_of(node))}
        for node, kind in kinds.items():
            if kind not in self._provider.normative:
                self.refuse_type(node)
            for key in filter(node.assigned[ATTRIBUTES].__contains__, (PRIVATE, "networks", "ports", "ip_address")):
                message = f'the provider gives the attribute "{key}" of {node}: to ask for a value, make it a property'
                self._report.error(Problem(message, node.assigned[ATTRIBUTES][key].where, on_key=True))
            subjects.add_node(kind, node)
        networks = Networks(subjects, has_ports="port" in self._provider.normative)
        servers = Servers(subjects, networks, access)
        for kind, read in (
            ("network", networks.read_network),
            ("port", networks.read_port),
            ("volume", servers.read_volume),
            ("compute", servers.read_compute),
        ):
            for node in (node for node, own in kinds.items() if own == kind):
                read(node)

    def _interfaces(self, server: Subject, key: str) -> Value:
        records = {}
        for network_key, port_key, port in self._subjects.interfaces[server]:
            own = {name: self._mapper.value(port, name) for name in ("id", "address", "mac", "on_network")}
            record = {"network_id": own["on_network"], "addresses": [own["address"]]}
            if key == "networks":
                network = port.peek("network")
                name = network and (network.peek("network_name") or (network.peek("is_new") and network.node))
                records[network_key] = {"network_name": name or None, **record}
            else:
                name = port.peek("port_name" if port.peek("is_existing") else "name")
                records[port_key] = {"port_name": name, "port_id": own["id"], "mac_address": own["mac"], **record}
        return records

    def _passed_attribute(self, instance: Instance, key: str) -> Value:
        resource = self._passed[instance.node][0]
        assert isinstance(resource, Resource)
        known, host = self._provider.attributes(resource.type), self._provider.types[resource.type].get("host", {})
        if "." in host.get(key, ""):  # TYPE.ARGUMENT.ATTRIBUTE: of the resource whose argument names this one
            type_name, argument, name = host[key].split(".")
            for other, *_ in self._passed.values():
                if not isinstance(other, Resource) or other.type != type_name:
                    continue
                value = other.arguments.get(argument)
                if value == Attribute(resource.name, "id") or (isinstance(value, Reading) and value.owner is instance):
                    return Attribute(other.name, name)
            key = key if key in known else PRIVATE
        key = "id" if key == "tosca_id" or key.startswith(AS) else key
        return Attribute(resource.name, key) if key in known else NOT_SUPPLIED
