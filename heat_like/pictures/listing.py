"""Makes a graph from a list of resources in the form of Heat's API, which is all that Heat tells of one."""

from collections.abc import Iterable, Mapping
from typing import Any

from heat_like.pictures.graph import Graph, Node, node


def listed_graph(top: Mapping[str, Any], resources: Iterable[Mapping[str, Any]], nested_depth: int) -> Graph:
    """`top` describes the stack. The stacks that stay closed have a size only if their resources are listed too."""
    by_stack: dict[str, list[Mapping[str, Any]]] = {}
    for resource in resources:
        by_stack.setdefault(resource["stack"]["id"], []).append(resource)

    def closed(stack: Mapping[str, Any], status: str) -> Graph:
        stack_id, name = stack["id"], stack["stack_name"]
        size = len(by_stack.get(stack_id, ()))
        return {"id": stack_id, "stack_name": name, "stack_status": status, "size": size, "resources": None}

    graph = closed(top, top["stack_status"])
    opened = [(graph, 0)]
    for own, depth in opened:
        listed = sorted(by_stack.pop(own["id"], []), key=lambda resource: resource["resource_name"])
        own["resources"] = nodes = _nodes(listed)
        for resource, holder in zip(listed, nodes, strict=True):
            if resource["nested_stack"]:
                holder["nested_stack"] = inner = closed(resource["nested_stack"], resource["resource_status"])
                if depth < nested_depth:
                    opened.append((inner, depth + 1))
    return graph


def _nodes(listed: list[Mapping[str, Any]]) -> list[Node]:
    needs: dict[str, list[str]] = {}
    for resource in listed:
        for dependent in resource["required_by"]:
            needs.setdefault(dependent, []).append(resource["resource_name"])
    return [
        node(
            name := one["resource_name"],
            one["resource_type"],
            needs.get(name, []),
            one["resource_status"],
            one["resource_status_reason"],
        )
        for one in listed
    ]
