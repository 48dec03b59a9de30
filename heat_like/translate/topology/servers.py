"""The facts of Computes, of their instances, and of the volumes that they attach."""

from __future__ import annotations

import string
from collections.abc import Container
from typing import NamedTuple

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem
from heat_like.template.tosca.model.entities import NodeTemplate, Relationship
from heat_like.template.tosca.model.instances import Instance
from heat_like.translate.mapping.subjects import Fact, Subject
from heat_like.translate.topology.endpoints import INGRESS, admits, rule_facts, rules_of
from heat_like.translate.topology.networks import Interface, Networks
from heat_like.translate.topology.properties import (
    GIB,
    MIB,
    NOTHING,
    Properties,
    address,
    capabilities_of,
    quantity,
    size_in,
    together,
)
from heat_like.translate.topology.subjects import ATTACHES_TO, Subjects
from heat_like.translate.values import Value

_SSH_PORT = 22
# The letters that EC2 recommends for the devices of volumes.
_DEVICE_LETTERS = string.ascii_lowercase[5:]


class Access(NamedTuple):
    """The Computes that need a public address, and those that operations log in to with the `public_key`."""

    public: Container[NodeTemplate]
    over_ssh: Container[NodeTemplate]
    public_key: Value


class Servers:
    def __init__(self, subjects: Subjects, networks: Networks, access: Access) -> None:
        self._subjects, self._networks, self._access = subjects, networks, access

    def read_volume(self, node: NodeTemplate) -> None:
        own, volume = self._subjects.properties(node), self._subjects.of[node]
        volume_id, name = own.passed("volume_id"), own.passed("name")
        size = own.settled("size", size_in(GIB))
        if not any(map(own.has, ("size", "volume_id", "snapshot_id"))):
            self._subjects.refuse(node, "a volume needs a size, a snapshot_id or the volume_id of one that exists")
        volume.say(
            # The standard asks for a name and a size, and ignores them beside an id.
            volume_id=together(volume_id.value, volume_id, name, size) if volume_id.sources else NOTHING,
            snapshot_id=own.passed("snapshot_id"),
            size_gib=size,
            size_quantity=own.settled("size", quantity),
            default_network=self._networks.default(node),
        )
        if name.sources:
            volume.say(name=name, label=together(volume.peek("label"), name))

    def read_compute(self, node: NodeTemplate) -> None:
        own, compute = self._subjects.properties(node), self._subjects.of[node]
        instances = self._subjects.reader.topology.multiplied.of[node]
        for name in ("min", "default", "max"):
            own.settled(f"scalable/{name}_instances").read()
        private, public = (own.passed(f"{which}_address", address) for which in ("private", "public"))
        memory, default_network = own.settled("host/mem_size", size_in(MIB)), self._networks.default(node)
        compute.say(
            count=len(instances),
            meta=own.passed("meta"),
            cpus=own.passed("host/num_cpus"),
            memory_mib=memory,
            memory_gib=memory._replace(value=memory.value / 1024) if isinstance(memory.value, int) else memory,
            memory_quantity=own.settled("host/mem_size", quantity),
            disk_gib=own.settled("host/disk_size", size_in(GIB)),
            disk_quantity=own.settled("host/disk_size", quantity),
            public_key=self._access.public_key,
            private_address=private,
            public_address=public,
            default_network=default_network,
            **_image_facts(node, own),
        )
        interfaces = self._networks.interfaces(node, private)
        is_public = bool(public.sources) or node in self._access.public
        if is_public and not interfaces:
            interfaces = [Interface("default", "default", {"network": Fact(default_network)})]
        servers = [
            self._server(instance, number, interfaces, is_public) for number, instance in enumerate(instances, 1)
        ]
        ports = servers[0].peek("ports") or [] if servers else []
        new = {network for port in ports if (network := port.peek("network")) and network.peek("is_new")}
        compute.say(
            port=ports[0] if ports else None,
            spans_networks=bool(new) and any(port.peek("network") is not ports[0].peek("network") for port in ports),
        )
        self._add_rules(node, ports)
        links = self._subjects.targets(node, ATTACHES_TO, "volume")
        compute.say(attachments=[self._attachment(index, *pair, servers) for index, pair in enumerate(links)] or None)

    def _server(self, instance: Instance, number: int, interfaces: list[Interface], is_public: bool) -> Subject:
        """The first instance keeps the names of its steps, so that scaling does not replace it."""
        node, subjects = instance.node, self._subjects
        compute, suffix = subjects.of[node], f"_{number}" * (number > 1)
        name = f"{node.full_name}_{number}" if compute.peek("count") > 1 else node.full_name
        subjects.running[instance.name] = server = subjects.add("server", node, name, suffix, instance.name)
        ports = list(self._networks.ports(instance, suffix, interfaces))
        subjects.interfaces[server] = [(*one[:2], port) for one, port in zip(interfaces, ports, strict=True)]
        chosen = (port for one, port in zip(interfaces, ports, strict=True) if one.is_default)
        main, public = next(chosen, ports[0] if ports else None), compute.facts["public_address"]
        pool = public.value
        if is_public and main and (network := main.peek("network")) and network.peek("cidr"):
            # Its router has one gateway.
            pool = pool or network.peek("public_pool_address")
            network.say(is_routed=True, public_pool_address=network.peek("public_pool_address") or pool)
        server.say(compute=compute, ports=ports or None, main_port=main, is_public=is_public, public_pool_address=pool)
        return server.say(public_address=public if number == 1 else NOTHING)

    def _add_rules(self, node: NodeTemplate, ports: list[Subject]) -> None:
        subjects = self._subjects
        own, compute, rules = subjects.properties(node), subjects.of[node], list[Subject]()

        def add(suffix: str, facts: dict[str, Fact]) -> None:
            rules.append(subjects.add("rule", node, suffix.strip("_") or "port", suffix).say(compute=compute, **facts))

        for capability in capabilities_of(node, "Endpoint"):
            for suffix, facts in rules_of(own, capability):
                add(suffix, facts)
        has_only_others = bool(ports) and all(port.peek("is_existing") for port in ports)
        if rules and has_only_others:
            own.refuse(rules[0].facts["first_port"], BadValue("its ports exist already, and keep their own rules"))
        if node in self._access.over_ssh and not has_only_others:
            ends = ([own.plain(rule.facts[f"{end}_port"]).value for end in ("first", "last")] for rule in rules)
            if not any(admits(rule, first, last, _SSH_PORT) for rule, (first, last) in zip(rules, ends, strict=True)):
                add("_ssh", rule_facts(Fact(INGRESS), NOTHING, Fact(_SSH_PORT), Fact(_SSH_PORT), NOTHING))
                message = f'port {_SSH_PORT} of the node "{node.full_name}" is opened to anyone, for its operations'
                hint = "To narrow that, give its endpoint this port and an ip_address."
                subjects.reader.report.warn(Problem(message, node.written.where, hint=hint, on_key=True))
        compute.say(rules=rules or None)

    def _attachment(self, index: int, link: Relationship, volume: Subject, servers: list[Subject]) -> Subject:
        node, subjects = link.source, self._subjects
        own, compute = subjects.properties(link), subjects.of[node]
        if len(servers) != 1 or volume.peek("compute"):
            subjects.refuse(node, f'the volume "{volume.node}" can be attached to exactly one server', link)
        location, device = own.settled("location"), own.passed("device")
        is_raw = isinstance(location.value, str) and location.value.startswith("/dev/")
        if is_raw and not device.sources:
            device = location
        volume.say(compute=compute, is_raw=is_raw)
        return subjects.add("attachment", node, volume.node, f"_{volume.node}").say(
            compute=compute,
            server=servers[0] if servers else None,
            volume=volume,
            location=location,
            device=device,
            usual_device=f"/dev/sd{_DEVICE_LETTERS[index % len(_DEVICE_LETTERS)]}",
            needs_mounting=bool(location.sources) and not (is_raw or link.operations),
        )


def _image_facts(node: NodeTemplate, own: Properties) -> dict[str, Fact]:
    kind, distribution, version, architecture = (
        own.passed(f"os/{key}", str) for key in ("type", "distribution", "version", "architecture")
    )
    if distribution.sources and str(own.plain(kind).value).lower() == "linux":  # few images say that they are
        kind, distribution = NOTHING, together(distribution.value, distribution, kind)
    facts = {"os_type": kind, "os_distribution": distribution, "os_version": version, "architecture": architecture}
    words = [fact.value for fact in facts.values() if fact.value is not None]
    images = (
        artifact.file.value
        for artifact in node.artifacts.values()
        if artifact.type and artifact.type.is_a("tosca.artifacts.Deployment.Image")
    )
    return facts | {"image_words": together(words or None, *facts.values()), "image_name": Fact(next(images, None))}
