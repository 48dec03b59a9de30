"""The outputs of a TOSCA operation that does not run."""

from collections.abc import Iterator
from typing import Any

import yaml

from heat_like.engine.simulation.world import id_for
from heat_like.engine.stacks.tree import Tree
from heat_like.engine.topology.progress import record_of
from heat_like.records import Order
from heat_like.template.evaluator.placeholders import placeholder
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, DATA, PLAYBOOK
from heat_like.template.tosca.files.packing import unpack_file


def outputs_of(order: Order, tree: Tree) -> dict[str, str]:
    """Those that the topology maps or reads, and the attributes that a playbook sets with no mapping."""
    call, properties = order.call, order.properties
    assert call is not None
    owner, names = tree.by_id[call["owner"]], [*call["outputs"], *properties["outputs"]]
    if properties["kind"] == PLAYBOOK:
        spec = record_of(owner)["spec"]
        attributes = next((link for link in spec["links"] if link["id"] == call["link"]), spec)[ATTRIBUTES]
        for data in _stats_in(properties["files"]):
            if isinstance(data, dict) and not any("{{" in str(key) for key in data):
                names += [name for name in attributes if name in data]
            else:  # only running it would tell which
                names += [name for name, value in attributes.items() if value in (None, [DATA, None])]
    origin = id_for(tree, owner.stack_id, call["link"] or owner.name)
    return {name: placeholder(origin, call["name"].rpartition(".")[2], name) for name in names}


def _stats_in(files: dict[str, str]) -> Iterator[Any]:
    """The `data` of each set_stats task."""
    for packed in files.values():
        try:
            content = unpack_file(packed)[0]
            pending = list(yaml.load_all(content, yaml.BaseLoader)) if b"set_stats" in content else []
        except (ValueError, RecursionError, yaml.YAMLError):  # not every file is a playbook
            continue
        seen = set()
        for item in pending:
            if isinstance(item, dict | list) and id(item) not in seen:
                seen.add(id(item))
                pending += item.values() if isinstance(item, dict) else item
                for key in item if isinstance(item, dict) else ():
                    if key.rpartition(".")[2] == "set_stats":
                        yield item[key].get("data") if isinstance(item[key], dict) else None
