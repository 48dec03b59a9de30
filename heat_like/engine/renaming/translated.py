"""The resources that a node of a translated topology stands for. Their names are made of the node's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from heat_like.records import Copy
from heat_like.template.tosca.compiled.specs import OPERATION_STEP

if TYPE_CHECKING:
    from heat_like.template.tosca.model.instances import Link
    from heat_like.template.tosca.topology import Topology

Names = Mapping[str, str]


def steps_renamed(stored: Mapping[str, list[Copy]], node_of: Names, nodes: Names, links: Names) -> dict[str, str]:
    """The new names of resources, if `nodes` and `links` get theirs. `node_of` has the node behind each resource."""
    owners = {copy.id: node_of.get(name) for name, named in stored.items() for copy in named}
    moves = {}
    for name, node in node_of.items():
        if name not in stored:
            continue
        copy, new = stored[name][0], nodes.get(node, node) + name.removeprefix(node)
        if copy.implementation != OPERATION_STEP:
            # An attachment is named after its volume too.
            for other in {owners.get(key) for key in copy.requires} & nodes.keys() - {node}:
                new = new.removesuffix(str(other)) + nodes[str(other)] if name.endswith(f"_{other}") else new
        elif copy.details.properties["owner"].startswith("link "):
            ending = "_" + copy.details.properties["label"].partition(" ")[0].rpartition(".")[2]
            new = links.get(link := name.removesuffix(ending), link) + ending if name.endswith(ending) else new
        if new != name:
            moves[name] = new
    return moves


def links_renamed(topology: Topology, now: Names, nodes: Names) -> dict[str, str]:
    """What the names of relationships' operations begin with. `now` has the present name of each node template."""

    def beginning(link: Link, names: Names) -> str:
        ends = [(end.node.full_name, end.name) for end in (link.source, link.target)]
        source, target = (names[node] + instance.removeprefix(node) for node, instance in ends)
        return f"{source}_{link.relationship.requirement}_{target}"

    then = {written: nodes.get(name, name) for written, name in now.items()}
    return {beginning(link, now): beginning(link, then) for own in topology.multiplied.links.values() for link in own}
