"""Requests that read events."""

import json
import re

from heat_like.db.reader import Reader
from heat_like.engine import messages
from heat_like.engine.queries.views import check_keys
from heat_like.errors import HeatLikeError
from heat_like.records import Event, Stack, timestamp

_DEEPEST = 1000
_EVENT_COLUMNS = {
    "resource_name": "name",
    "resource_type": "type_name",
    "resource_action": "action",
    "resource_status": "status",
}


def event_id(root_id: str, number: int) -> str:
    """A UUID that holds the event's number, so that a marker needs no index of its own."""
    return f"{root_id[:24]}{number:012x}"


def list_events(rows: Reader, stack: Stack, query: messages.EventQuery) -> list[messages.Event]:
    if query.get("nested_depth") and not stack.parent_id:
        return events_of(rows, stack, None, query)
    stack_ids = level = [stack.id]
    parents = rows.tree_parents(stack.root_id) if query.get("nested_depth") else {}
    for _ in range(min(query.get("nested_depth", 0), len(parents))):
        above = set(level)
        if not (level := [child for child, parent in parents.items() if parent in above]):
            break
        stack_ids = stack_ids + level
    return events_of(rows, stack, stack_ids, query)


def show_event(rows: Reader, stack: Stack, name: str, wanted_id: str) -> messages.Event:
    if number := _number(stack, wanted_id):
        marker = event_id(stack.root_id, number - 1)
        query: messages.EventQuery = {"marker": marker, "limit": 1, "with_properties": True}
        for event in events_of(rows, stack, [stack.id], query):
            if event["id"] == wanted_id and event["resource_name"] == name:
                return event
    raise HeatLikeError(f"No event {wanted_id} found", "HTTPNotFound")


def events_of(
    rows: Reader, stack: Stack, stack_ids: list[str] | None, query: messages.EventQuery
) -> list[messages.Event]:
    """Without `stack_ids`: of the whole tree, down to the query's depth if it has one."""
    filters, marker = query.get("filters", {}), query.get("marker")
    check_keys(list(filters), _EVENT_COLUMNS)
    after = _number(stack, marker) if marker else None
    if marker and after is None:
        raise HeatLikeError(f"The marker {marker} is no event of this stack", "EntityNotFound")
    found = rows.events(
        stack.root_id,
        stack_ids=stack_ids,
        deepest=min(query["nested_depth"], _DEEPEST) if stack_ids is None and "nested_depth" in query else None,
        matching={_EVENT_COLUMNS[key]: allowed for key, allowed in filters.items()},
        marker=after,
        limit=query.get("limit"),
        newest_first=query.get("newest_first", False),
        with_properties=query.get("with_properties", False),
    )
    shown = [_event(*entry) for entry in found]
    if query.get("with_detail"):
        paths: dict[str, list[str]] = {stack.id: []}
        for one, (_, stack_name, event) in zip(shown, found, strict=True):
            path = _path(rows, event.stack_id, paths)
            is_own = (event.physical_id, event.name) == (event.stack_id, stack_name)
            one["path"], one["seconds"] = path if is_own else [*path, event.name], event.created_at
    return shown


def _path(rows: Reader, stack_id: str, known: dict[str, list[str]]) -> list[str]:
    """The names of the resources that hold a stack, which may be deleted. `known` has a stack above it."""
    between: list[Stack] = []
    while stack_id not in known:
        stack = rows.summary(stack_id)
        assert stack is not None
        between.append(stack)
        stack_id = str(stack.parent_id)
    path = known[stack_id]
    for stack in reversed(between):
        path = known[stack.id] = [*path, str(stack.parent_resource)]
    return path


def _event(number: int, stack_name: str, event: Event) -> messages.Event:
    shown: messages.Event = {
        "id": event_id(event.root_id, number),
        "event_time": timestamp(event.created_at),
        "resource_name": event.name,
        "resource_type": event.type_name,
        "physical_resource_id": event.physical_id or "",
        "resource_status": f"{event.action}_{event.status}",
        "resource_status_reason": event.reason,
        "stack": {"id": event.stack_id, "stack_name": stack_name},
    }
    if event.properties is not None:
        shown["resource_properties"] = json.loads(event.properties)
    return shown


def _number(stack: Stack, wanted_id: str) -> int | None:
    return int(wanted_id[24:], 16) if re.fullmatch(f"{stack.root_id[:24]}[0-9a-f]{{12}}", wanted_id) else None
