"""The resources that a node of a translated topology stands for. Their names are made of the node's."""

import re
from collections.abc import Mapping

from heat_like.records import Copy
from heat_like.template.tosca.specs import OPERATION_STEP


def steps_renamed(
    stored: Mapping[str, list[Copy]], node_of: Mapping[str, str], nodes: Mapping[str, str]
) -> dict[str, str]:
    """The new names of resources, if `nodes` get theirs. `node_of` has the node that each resource comes from."""
    owners = {copy.id: node_of.get(name) for name, named in stored.items() for copy in named}
    moves = {}
    for name, node in node_of.items():
        if name not in stored:
            continue
        rest = name.removeprefix(node)
        for other in _others_named(stored[name][0], owners, nodes):
            # The last: a requirement, which comes before its target, may have the same name.
            if found := list(re.finditer(rf"_{re.escape(other)}(?=(\.\d+)?(_|$))", rest)):
                rest = f"{rest[: found[-1].start()]}_{nodes[other]}{rest[found[-1].end() :]}"
        if (new := nodes.get(node, node) + rest) != name:
            moves[name] = new
    return moves


def _others_named(copy: Copy, owners: Mapping[str, str | None], nodes: Mapping[str, str]) -> list[str]:
    """An operation of a relationship is named after its target too, and an attachment after its volume."""
    if copy.implementation == OPERATION_STEP:
        return list(nodes) if copy.details.properties["owner"].startswith("link ") else []
    needed = {owners.get(key) for key in copy.requires} - {owners[copy.id]}
    return [node for node in nodes if node in needed and copy.name.endswith(f"_{node}")]
