"""What a topology asks for, in words that no provider owns. A mapping turns each subject into steps."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from heat_like.template.loading.source import Where
from heat_like.translate.values import Value


def _facts(names: str, **subjects: str) -> dict[str, str | None]:
    return dict.fromkeys(["name", "label", "word", "prefix", *names.split()]) | subjects


# By kind of subject: its facts, each with the kind of subject that it holds, if it does. A `label` is the name as one
# of DNS, a `word` has only letters, digits, _ and -, and a `prefix` goes before a name that must be unique.
FACTS = {
    "compute": _facts(
        "count meta cpus memory_mib memory_gib memory_quantity disk_gib disk_quantity os_type os_distribution"
        " os_version architecture image_words image_name public_key public_address private_address"
        " spans_networks",
        rules="rule",
        attachments="attachment",
        port="port",
        default_network="network",
    ),
    "server": _facts("is_public public_address public_pool_address", compute="compute", ports="port", main_port="port"),
    "rule": _facts(
        "direction protocol protocol_in_capitals first_port last_port is_range remote_prefix is_ipv6 is_for_anyone"
        " target_port",
        compute="compute",
    ),
    "port": _facts(
        "is_existing is_loose port_id port_name mac_address addresses", network="network", compute="compute"
    ),
    "network": _facts(
        "is_new is_default is_routed network_id network_name holds public_pool_address cidr ip_version start_ip end_ip"
        " gateway_ip has_usual_gateway dhcp_enabled network_type physical_network segmentation_id"
    ),
    "volume": _facts(
        "size_gib size_quantity volume_id snapshot_id is_raw", compute="compute", default_network="network"
    ),
    "attachment": _facts(
        "device usual_device location needs_mounting", volume="volume", compute="compute", server="server"
    ),
}
# What a mapping must say of each kind, in its `values`, for get_attribute and for operations.
ATTRIBUTES = {
    "server": ("id", "private_ip", "public_ip"),
    "port": ("id", "address", "mac", "on_network"),
    "network": ("id",),
    "volume": ("id",),
}


@dataclass(eq=False)
class Given:
    """Something that the template says. If no mapping reads it, the provider cannot express it."""

    node: str
    what: str
    where: Where
    is_read: bool = False


class Fact(NamedTuple):
    value: Value
    sources: tuple[Given, ...] = ()

    def read(self) -> Value:
        for given in self.sources:
            given.is_read = True
        return self.value


@dataclass(eq=False)
class Subject:
    """Its steps are named NODE_STEP, and then `suffix`. Those of one `instance` of a scaled node name it."""

    kind: str
    node: str
    where: Where
    suffix: str = ""
    instance: str | None = None
    facts: dict[str, Fact] = field(default_factory=dict)

    def say(self, **facts: Value) -> Subject:
        assert facts.keys() <= FACTS[self.kind].keys(), facts.keys()
        self.facts |= {name: fact if isinstance(fact, Fact) else Fact(fact) for name, fact in facts.items()}
        return self

    def peek(self, name: str) -> Value:
        return self.facts[name].value if name in self.facts else None
