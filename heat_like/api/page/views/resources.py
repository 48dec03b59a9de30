"""Views of a stack's resources: as a graph, as a list, and one by one."""

from collections.abc import Callable, Iterator
from typing import Any

from heat_like.api.page.picture import picture_of
from heat_like.api.page.views.query import required, searched
from heat_like.api.page.views.texts import named_texts, reason_of
from heat_like.api.routes.call import Call
from heat_like.pictures.graph import Graph, Node
from heat_like.pictures.scene import in_natural_order
from heat_like.rpc.client import messages

_MOST_CARDS, _MOST_USERS_NAMED = 5000, 10

Path = tuple[str, ...]


def graph(call: Call) -> Any:
    """The nested stacks that `toggle` names are open, or with `all` the others."""
    toggled, opens_all = set(call.texts("toggle")), bool(call.text("all"))
    depth = messages.EVERY_DEPTH if opens_all else max((key.count("/") + 1 for key in toggled), default=0)
    top = call.client.show_graph(required(call, "stack"), depth)
    too_many = _close_stacks(top, lambda path: ("/".join(path) in toggled) != opens_all)
    picture, summaries = picture_of(top), {entry[0]: _summary(*entry) for entry in _walk(top)}
    return {**picture, "cards": [card | summaries[card["path"]] for card in picture["cards"]], "too_many": too_many}


def index(call: Call) -> Any:
    listed = [
        _summary(*entry) for entry in _walk(call.client.show_graph(required(call, "stack"), messages.EVERY_DEPTH))
    ]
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


def _walk(top: Graph) -> Iterator[tuple[Path, Graph, Node]]:
    """Each resource with the stack that has it. Those of a nested stack follow their holder."""

    def last_first(holders: Path, stack: Graph) -> list[tuple[Path, Graph, Node]]:
        nodes = sorted(stack["resources"] or (), key=in_natural_order, reverse=True)
        return [((*holders, node["resource_name"]), stack, node) for node in nodes]

    pending = last_first((), top)
    while pending:
        path, stack, node = pending.pop()
        yield path, stack, node
        if inner := node["nested_stack"]:
            pending += last_first(path, inner)


def _summary(path: Path, stack: Graph, node: Node) -> dict[str, Any]:
    inner = node["nested_stack"]
    return {
        "path": path,
        "type": node["resource_type"],
        "state": node["resource_status"],
        "reason": reason_of(node["resource_status_reason"]),
        "stack_id": stack["id"],
        "nested_id": inner and inner["id"],
        "size": inner["size"] if inner else 0,
    }


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
