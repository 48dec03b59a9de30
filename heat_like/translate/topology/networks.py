"""The facts of networks and ports, and of those that a Compute only names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.limits.budget import current_budget
from heat_like.template.tosca.model.entities import NodeTemplate
from heat_like.template.tosca.model.instances import Instance
from heat_like.translate.mapping.subjects import Fact, Subject
from heat_like.translate.topology.properties import NOTHING, Properties, address, block, contains, together
from heat_like.translate.topology.subjects import BINDS_TO, LINKS_TO, Subjects
from heat_like.translate.values import is_plain


class Interface(NamedTuple):
    """A port of the topology, or the facts of one that each instance gets. The keys are those in its attributes."""

    network_key: str
    port_key: str
    port: Subject | dict[str, Fact]
    is_default: bool = False


class Networks:
    """On a provider that `has_ports`, each instance has addresses of its own."""

    def __init__(self, subjects: Subjects, has_ports: bool) -> None:
        self._subjects, self._has_ports = subjects, has_ports
        self._networks: list[Subject] = []
        self._ports: list[Subject] = []
        self._bound: dict[Subject, list[tuple[int, Interface]]] = {}

    def read_network(self, node: NodeTemplate) -> None:
        own, network = self._subjects.properties(node), self._subjects.of[node]
        cidr, network_id = own.settled("cidr", lambda text: str(block(text))), own.passed("network_id")
        name, version = own.passed("network_name"), own.settled("ip_version")
        if not (own.has("cidr") or network_id.sources or name.sources):
            self._subjects.refuse(node, "a network needs a cidr, or the network_name or network_id of one that exists")
        ends = {key: own.passed(key, address) for key in ("start_ip", "end_ip", "gateway_ip")}
        for fact in ends.values():
            self._check_inside(own, fact, [fact.value], cidr.value)
        has_usual_gateway = True
        if isinstance(cidr.value, str):
            whole = block(cidr.value)
            if version.value in (4, 6) and version.value != whole.version:
                own.refuse(version, BadValue("the cidr is of IP version {}", whole.version))
            version = together(6, version) if whole.version == 6 else version
            # The first address is for the gateway.
            first, last = whole.network_address + 1, whole.broadcast_address - (whole.version == 4)
            has_usual_gateway = own.plain(ends["gateway_ip"]).value in (None, UNKNOWN, str(first))
            if ends["start_ip"].sources or ends["end_ip"].sources:
                for key, usual in (("start_ip", first + 1), ("end_ip", last)):
                    ends[key] = ends[key] if ends[key].sources else Fact(str(usual))
        elif cidr.value is UNKNOWN and (ends["start_ip"].sources or ends["end_ip"].sources):
            ends |= {key: Fact(UNKNOWN) for key in ("start_ip", "end_ip") if not ends[key].sources}
        network.say(
            is_new=own.has("cidr") and not network_id.sources,
            network_id=together(network_id.value, network_id, name) if network_id.sources else NOTHING,
            network_name=name,
            cidr=cidr,
            ip_version=version,
            has_usual_gateway=has_usual_gateway,
            dhcp_enabled=own.settled("dhcp_enabled"),
            **ends,
            **{key: own.passed(key) for key in ("network_type", "physical_network", "segmentation_id")},
        )
        self._networks.append(network)

    def read_port(self, node: NodeTemplate) -> None:
        subjects = self._subjects
        own, port = subjects.properties(node), subjects.of[node]
        fixed = own.passed("ip_address", address)
        port.say(is_loose=True, addresses=together([fixed.value], fixed) if fixed.sources else NOTHING)
        if fixed.sources:
            port.say(name=fixed.value)
        for _, network in subjects.targets(node, LINKS_TO, "network"):
            port.say(network=network)
            self._check_inside(own, fixed, [fixed.value], network.peek("cidr"))
        order, is_default = own.settled("order").read(), own.settled("is_default").read()
        for link, compute in subjects.targets(node, BINDS_TO, "compute"):
            port.say(is_loose=False)
            if len(subjects.reader.topology.multiplied.of[link.target]) > 1:
                subjects.refuse(node, f"a port is bound to one server, and {link.target} has several", link)
            interface = Interface(
                port.peek("network").node if port.peek("network") else "", node.name, port, is_default is True
            )
            self._bound.setdefault(compute, []).append((order if isinstance(order, int) else 0, interface))
        self._ports.append(port)

    def interfaces(self, node: NodeTemplate, private: Fact) -> list[Interface]:
        """In the order of the server's network cards. That of its `private` address is the default one."""
        own, compute = self._subjects.properties(node), self._subjects.of[node]
        found = [interface for _, interface in sorted(self._bound.get(compute, []), key=lambda pair: pair[0])]
        for key, record in own.entries("networks").items():
            found.append(Interface(key, key, self._new_port(node, f"_{key}", record)))
        for key, record in own.entries("ports").items():
            port = self._named_port(node, key, record)
            if not any(port is interface.port for interface in found):
                found.append(Interface(key, key, port))
        return self._with_address(node, found, private) if private.sources else found

    def default(self, node: NodeTemplate) -> Subject:
        return self._subjects.add("network", node, node.full_name, "_default").say(is_default=True)

    def ports(self, instance: Instance, suffix: str, interfaces: list[Interface]) -> Iterator[Subject]:
        node, compute = instance.node, self._subjects.of[instance.node]
        for index, interface in enumerate(interfaces):
            if isinstance(port := interface.port, dict):
                facts, own_suffix = port, f"_{index}{suffix}"
                port = self._subjects.add("port", node, f"{node.full_name}_port{own_suffix}", own_suffix, instance.name)
                port.say(**facts)
            elif port.peek("compute") not in (None, compute):
                self._subjects.refuse(node, f'its port "{port.node}" is also that of "{port.peek("compute").node}"')
            is_particular = port.peek("is_existing") or port.peek("addresses") or port is interface.port
            if suffix and self._has_ports and is_particular:
                naming = (port.facts[key] for key in ("addresses", "port_name", "port_id") if port.peek(key))
                error = BadValue("several instances cannot share a port or an address")
                self._subjects.properties(node).refuse(next(naming, NOTHING), error)
            yield port.say(compute=compute)

    def _new_port(self, node: NodeTemplate, suffix: str, record: dict[str, Fact]) -> dict[str, Fact]:
        """A CIDR block among the addresses only chooses the network."""
        own = self._subjects.properties(node)
        listed = own.plain(record.get("addresses", NOTHING), lambda texts: [_address_or_block(one) for one in texts])
        places = listed.value if is_plain(listed.value) and listed.value else []
        fixed = [place for place in places if "/" not in place]
        name, network_id = record.get("network_name", NOTHING), record.get("network_id", NOTHING)
        is_named = bool(name.sources or network_id.sources)
        if network := self._own_network(own, name, network_id, None if is_named else next(iter(places), None)):
            self._check_inside(own, listed, places, network.peek("cidr"))
            return {"network": together(network, name, network_id, listed), "addresses": Fact(fixed or None)}
        network = self._subjects.add("network", node, node.full_name, suffix)
        network.say(network_id=together(network_id.value, network_id, name), network_name=name)
        network.say(is_default=not (is_named or places))
        if places and not (is_named and fixed == places):
            network.say(holds=places[0])
        if any("/" in place for place in places[1:]):
            own.refuse(listed, BadValue("only the first can be a CIDR block, which chooses the network"))
        return {"network": Fact(network), "addresses": together(fixed or None, listed)}

    def _named_port(self, node: NodeTemplate, key: str, record: dict[str, Fact]) -> Subject | dict[str, Fact]:
        own = self._subjects.properties(node)
        criteria: dict[str, Fact] = {
            name: record[name] for name in ("port_name", "port_id", "mac_address") if name in record
        }
        if not criteria:
            return self._new_port(node, f"_{key}_port", record)
        if "port_name" in criteria:
            for port in self._ports:
                if any(self._is_same(own, criteria["port_name"], name) for name in (port.peek("name"), port.node)):
                    criteria["port_name"].read()
                    return port
        if "network_id" in record:
            network = self._subjects.add("network", node, node.full_name, f"_{key}_port")
            criteria["network"] = Fact(network.say(network_id=record["network_id"]))
        return criteria | {"is_existing": Fact(True)}

    def _with_address(self, node: NodeTemplate, interfaces: list[Interface], private: Fact) -> list[Interface]:
        """It goes to the interface that has it, or whose network holds it; else it gets one of its own."""
        own = self._subjects.properties(node)
        private = own.plain(private, address) if self._networks or self._ports else private
        for index, interface in enumerate(interfaces):
            facts = interface.port.facts if isinstance(interface.port, Subject) else interface.port
            fixed, network = facts.get("addresses", NOTHING), facts.get("network", NOTHING).value
            has_it = private.value in (own.plain(fixed).value or ())
            if (
                has_it
                or private.value is UNKNOWN
                or (not fixed.value and network and contains(network.peek("cidr"), private.value))
            ):
                facts["addresses"] = together(fixed.value or [private.value], fixed, private)
                return [other._replace(is_default=number == index) for number, other in enumerate(interfaces)]
        network = self._own_network(own, NOTHING, NOTHING, private.value)
        network = network or self._subjects.add("network", node, node.full_name).say(holds=private.value)
        port = {"network": Fact(network), "addresses": together([private.value], private)}
        return [
            Interface("private", "private", port, True),
            *(other._replace(is_default=False) for other in interfaces),
        ]

    def _own_network(self, own: Properties, name: Fact, network_id: Fact, place: str | None) -> Subject | None:
        for network in self._networks:
            current_budget().tick()
            if network_id.sources:
                is_meant = self._is_same(own, network_id, network.peek("network_id"))
            elif name.sources:
                is_meant = self._is_same(own, name, network.peek("network_name") or network.node)
            else:
                is_meant = contains(network.peek("cidr"), place)
            if is_meant:
                return network
        return None

    @staticmethod
    def _is_same(own: Properties, fact: Fact, other: object) -> bool:
        current_budget().tick()
        if other is None or fact.value == other or (isinstance(other, str) and isinstance(fact.value, str)):
            return other is not None and bool(fact.value == other)
        return bool(own.plain(fact).value == own.plain(fact._replace(value=other)).value)

    @staticmethod
    def _check_inside(own: Properties, fact: Fact, places: list[object], cidr: object) -> None:
        for place in places if isinstance(cidr, str) else ():
            if isinstance(place, str) and not contains(cidr, place):
                own.refuse(fact, BadValue("{} is outside the network's {}", place, cidr))


def _address_or_block(text: object) -> str:
    return str(block(text)) if "/" in str(text) else address(text)
