"""The rules that the endpoints of a Compute ask for."""

from collections.abc import Iterator
from typing import Any

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.tosca.typesystem.types import key_of
from heat_like.translate.mapping.subjects import Fact, Subject
from heat_like.translate.topology.properties import NOTHING, Properties, block, together
from heat_like.translate.values import is_plain

INGRESS, EGRESS = "ingress", "egress"
ANYONE = "0.0.0.0/0"
_DIRECTIONS = {None: [INGRESS], UNKNOWN: [INGRESS], "target": [INGRESS], "source": [EGRESS], "peer": [INGRESS, EGRESS]}
_TRANSPORTS = ("tcp", "udp", "sctp", "icmp", "igmp")
# An endpoint may name the protocol of its application.
_TCP_PORTS = {"ftp": 21, "ssh": 22, "smtp": 25, "http": 80, "https": 443}

# A rule's name among those of its node, and its facts.
Rule = tuple[str, dict[str, Fact]]


def rules_of(own: Properties, capability: str) -> Iterator[Rule]:
    def key(name: str) -> str:
        return key_of(capability, name)

    start = "" if capability == "endpoint" else f"_{capability}"
    prefix, protocol = own.passed(key("ip_address"), _prefix), own.settled(key("protocol"), _protocol)
    prefix = prefix if is_plain(prefix.value) else own.plain(prefix, _prefix)
    initiator, port, listed = own.settled(key("initiator")), own.passed(key("port")), own.entries(key("ports"))
    if port.sources or (not listed and (prefix.sources or protocol.sources or initiator.sources)):
        usual = _TCP_PORTS.get(protocol.value)
        port = port if port.sources else Fact(usual)
        protocol = protocol._replace(value="tcp") if usual else protocol
        target = own.settled(key("port_name"), _target_port)
        for index, direction in enumerate(_DIRECTIONS[initiator.value]):
            facts = rule_facts(together(direction, initiator), protocol, port, port, prefix)
            yield start + f"_{direction}" * index, facts | {"target_port": target}
    for name, spec in listed.items():
        transport = together(own.plain(spec.get("protocol", NOTHING)).value, spec.get("protocol", NOTHING), protocol)
        ends = [end for end in ("target", "target_range", "source", "source_range") if end in spec]
        for index, end in enumerate(ends):
            first = last = spec[end]
            if end.endswith("range") and isinstance(span := own.plain(first).value, list):
                first, last = (first._replace(value=bound) for bound in span)
            way = together(INGRESS if end.startswith("target") else EGRESS, initiator)
            yield f"{start}_{name}" + f"_{end}" * bool(index), rule_facts(way, transport, first, last, prefix)


def rule_facts(direction: Fact, protocol: Fact, first: Fact, last: Fact, prefix: Fact) -> dict[str, Fact]:
    transport, remote = protocol.value if isinstance(protocol.value, str) else "tcp", prefix.value or ANYONE
    return {
        "direction": direction,
        "protocol": together(transport, protocol),
        "protocol_in_capitals": together(transport.upper(), protocol),
        "first_port": first,
        "last_port": last,
        "is_range": Fact(first.value != last.value and UNKNOWN not in (first.value, last.value)),
        "remote_prefix": together(remote, prefix),
        "is_ipv6": Fact(isinstance(remote, str) and ":" in remote),
        "is_for_anyone": Fact(remote in (ANYONE, "::/0", UNKNOWN)),
    }


def admits(rule: Subject, first: Any, last: Any, port: int) -> bool:
    is_inward = (rule.peek("direction"), rule.peek("protocol")) == (INGRESS, "tcp")
    return is_inward and (first is None or UNKNOWN in (first, last) or int(first) <= port <= int(last))


def _prefix(text: Any) -> str:
    """Clouni's templates write 0.0.0.0 for anyone."""
    return {"0.0.0.0": ANYONE, "::": "::/0"}.get(text) or str(block(text))


def _protocol(name: Any) -> str:
    if (protocol := str(name).lower()) not in (known := (*_TRANSPORTS, *_TCP_PORTS)):
        raise BadValue(f"{{}} is none of {', '.join(known)}", name, near=known)
    return protocol


def _target_port(name: Any) -> int:
    if not (str(name).isascii() and str(name).isdigit() and 0 < int(name) < 2**16):
        raise BadValue("it is the port in the container, and {} is no port's number", name)
    return int(name)
