"""What is drawn: the resources of a stack, what each waits for, and the stacks inside them."""

from __future__ import annotations

from typing import TypedDict


class Node(TypedDict):
    """`needs` names resources of the same stack. One that has not begun is INIT_COMPLETE, and a file's has no status.

    `is_certain` is false in a file's graph if only a running stack can tell whether the resource is there.
    """

    resource_name: str
    resource_type: str
    resource_status: str
    resource_status_reason: str
    is_certain: bool
    needs: list[str]
    nested_stack: Graph | None


class Graph(TypedDict):
    """`size` counts the stack's own resources. They are None in a stack that lies deeper than was asked for."""

    id: str
    stack_name: str
    stack_status: str
    size: int
    resources: list[Node] | None


def node(name: str, type_name: str, needs: list[str], status: str = "", reason: str = "") -> Node:
    return {
        "resource_name": name,
        "resource_type": type_name,
        "resource_status": status,
        "resource_status_reason": reason,
        "is_certain": True,
        "needs": needs,
        "nested_stack": None,
    }


def edges_of(nodes: list[Node]) -> list[tuple[int, int]]:
    """By their places in the list, from what comes first to what needs it."""
    place = {one["resource_name"]: index for index, one in enumerate(nodes)}
    return [(place[name], index) for index, one in enumerate(nodes) for name in one["needs"] if name in place]


def open_graphs(graph: Graph) -> list[Graph]:
    """The graph, and those of the nested stacks that show resources, each before the ones inside it."""
    graphs = [graph]
    for one in graphs:
        graphs += [inner for own in one["resources"] or () if (inner := own["nested_stack"]) and inner["resources"]]
    return graphs


def size_note(holder: Node) -> str:
    """What follows the type of a nested stack whose resources are not shown."""
    inner = holder["nested_stack"]
    return f" ({inner['size']})" if inner and not inner["resources"] else ""


def keep_only(graph: Graph, wanted: set[tuple[str, str]]) -> None:
    """`wanted` has a stack's id and a name for each resource to keep. The stacks around those stay too."""
    for one in reversed(open_graphs(graph)):
        one["resources"] = [
            own
            for own in one["resources"] or ()
            if (one["id"], own["resource_name"]) in wanted or (own["nested_stack"] and own["nested_stack"]["resources"])
        ]
