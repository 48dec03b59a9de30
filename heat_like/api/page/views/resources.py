"""Views of a stack's resources: as a graph, as a list, and one by one."""

from collections.abc import Callable
from typing import Any

from heat_like.api.page.views.forms import ALL_LEVELS, named_texts, reason_of, required, searched
from heat_like.api.routes.call import Call
from heat_like.pictures.graph import Graph, Node
from heat_like.pictures.layout import path_data
from heat_like.pictures.layout.thinning import without_implied
from heat_like.pictures.scene import Scene, arrange, in_natural_order

_MOST_CARDS, _MOST_USERS_NAMED = 5000, 10


def graph(call: Call) -> Any:
    """The nested stacks that `toggle` names are open, or with `all` the others."""
    toggled, opens_all = set(call.texts("toggle")), bool(call.text("all"))
    depth = ALL_LEVELS if opens_all else max((key.count("/") + 1 for key in toggled), default=0)
    top = call.client.show_graph(required(call, "stack"), depth)
    too_many = _close_stacks(top, lambda path: ("/".join(path) in toggled) != opens_all)
    scene = arrange(top)
    cards, edges = _flattened(top, scene)
    counts = {"too_many": too_many, "edges_left_out": scene.left_out}
    return {"width": scene.width, "height": scene.height, "cards": cards, "edges": edges, **counts}


def index(call: Call) -> Any:
    """Each nested stack's resources follow their holder."""
    top = call.client.show_graph(required(call, "stack"), ALL_LEVELS)
    listed, pending = [], _last_first(top, [])
    while pending:
        node, path = pending.pop()
        listed.append(_summary(node, path))
        pending += _last_first(node["nested_stack"], path)
    return searched(call, listed, lambda one: [one["path"][-1], "/".join(one["path"]), one["type"]])


def show(call: Call) -> Any:
    """Both calls mask all that is hidden, which `show_resource` does not. A resource may have no row yet."""
    stack, name = required(call, "stack"), required(call, "name")
    if not (found := call.client.list_resources(stack, {"filters": {"name": [name]}, "with_detail": True})):
        return {}
    events = call.client.list_events(
        stack, {"filters": {"resource_name": [name]}, "newest_first": True, "limit": 1, "with_properties": True}
    )
    resource, properties = found[0], events[0].get("resource_properties", {}) if events else {}
    users, others = resource["required_by"][:_MOST_USERS_NAMED], resource["required_by"][_MOST_USERS_NAMED:]
    return {
        "description": resource["description"],
        "physical_id": resource["physical_resource_id"],
        "updated_time": resource["updated_time"],
        "required_by": ", ".join(users) + (f" and {len(others)} more" if others else ""),
        "properties": named_texts(_given(properties)),
        "attributes": named_texts(_given(resource["attributes"])),
    }


def _close_stacks(top: Graph, is_wanted: Callable[[list[str]], bool]) -> int:
    """Close those that are not wanted, or do not fit. Gives the number of resources that do not."""
    room, too_many = _MOST_CARDS, 0
    graphs: list[tuple[Graph, list[str]]] = [(top, [])]
    for one, path in graphs:
        if path and not is_wanted(path):
            one["resources"] = None
        elif one["size"] > room:
            one["resources"], too_many = None, too_many + one["size"]
        else:
            room -= one["size"]
            for node in one["resources"] or ():
                if inner := node["nested_stack"]:
                    graphs.append((inner, [*path, node["resource_name"]]))
    return too_many


def _flattened(top: Graph, outermost: Scene) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Cards and edges in the coordinates of the whole picture. A card comes before those inside it."""
    cards: list[dict[str, Any]] = []
    edges: list[dict[str, Any]] = []
    scenes: list[tuple[Graph, Scene, list[str], float, float]] = [(top, outermost, [], 0, 0)]
    for stack, scene, holders, left, above in scenes:
        deciding = set(without_implied(len(scene.cards), list(scene.paths)))
        for edge, points in scene.paths.items():
            ends, line = [len(cards) + end for end in edge], path_data([(left + x, above + y) for x, y in points])
            edges.append({"ends": ends, "d": line, "is_implied": edge not in deciding})
        for card in scene.cards:
            path, inner = [*holders, card.node["resource_name"]], card.node["nested_stack"]
            cards.append(
                {
                    **_summary(card.node, path),
                    "box": card.box._replace(x=left + card.box.x, y=above + card.box.y)._asdict(),
                    "name_lines": card.name_lines,
                    "type_line": card.type_line,
                    "stack_id": stack["id"],
                    "nested_id": inner and inner["id"],
                    "size": inner["size"] if inner else 0,
                    "is_open": card.inner is not None,
                }
            )
            if inner and card.inner:
                scenes.append((inner, card.inner, path, left + card.inner_corner[0], above + card.inner_corner[1]))
    return cards, edges


def _last_first(stack: Graph | None, holders: list[str]) -> list[tuple[Node, list[str]]]:
    nodes = sorted((stack and stack["resources"]) or (), key=in_natural_order, reverse=True)
    return [(node, [*holders, node["resource_name"]]) for node in nodes]


def _summary(node: Node, path: list[str]) -> dict[str, Any]:
    reason = reason_of(node["resource_status_reason"])
    return {"path": path, "type": node["resource_type"], "state": node["resource_status"], "reason": reason}


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
