"""Views of what has happened to a stack."""

import time
from typing import Any

from heat_like.api.page.critical_path import Needs, critical_path
from heat_like.api.page.timeline import Step, action_and_status, is_own, last_operation, steps_of
from heat_like.api.page.views.query import PAGE_SIZE, paged, required
from heat_like.api.page.views.texts import reason_of
from heat_like.api.routes.call import Call
from heat_like.records import FAILED, IN_PROGRESS
from heat_like.rpc.client import Client, messages

_MOST_EVENTS, _MOST_OWN_EVENTS = 40_000, 200


def events(call: Call) -> Any:
    filters = {"resource_name": call.texts("find"), "resource_status": [FAILED] if call.text("failed") else []}
    query: messages.EventQuery = {
        "filters": {key: allowed for key, allowed in filters.items() if allowed},
        "nested_depth": messages.EVERY_DEPTH,
        "newest_first": True,
        "with_detail": True,
        "marker": call.text("before"),
        "limit": PAGE_SIZE + 1,
    }
    found = call.client.list_events(required(call, "stack"), query)
    return {"events": list(map(_event, found[:PAGE_SIZE])), "has_older": len(found) > PAGE_SIZE}


def failures(call: Call) -> Any:
    return paged(call, call.client.list_failures(required(call, "stack")))


def timeline(call: Call) -> Any:
    """Times are seconds from the operation's start. `states` has how it ended, and then how its rollback did."""
    client = call.client
    stack = client.find_stack(required(call, "stack"))
    if not (own := last_operation(_own_events(client, stack))):
        return {"states": [], "seconds": 0, "is_running": False, "is_too_long": False, "steps": []}
    start, end = own[0]["seconds"], None if action_and_status(own[-1])[1] == IN_PROGRESS else own[-1]["seconds"]
    later = client.list_events(
        stack["id"],
        {"nested_depth": messages.EVERY_DEPTH, "marker": own[0]["id"], "with_detail": True, "limit": _MOST_EVENTS},
    )
    is_too_long = len(later) == _MOST_EVENTS and (end is None or later[-1]["seconds"] < end)
    outermost = [] if is_too_long else steps_of(later, end)
    steps = _rows(outermost, start, critical_path(outermost, end, _needs_by_stack(client, stack["id"])))
    is_running = end is None or any(step["end"] is None for step in steps)
    now = time.time() if is_running or end is None else end
    return {
        "states": list({action_and_status(event)[0]: event["resource_status"] for event in own}.values()),
        "seconds": max([now - start, *(step["end"] or step["start"] for step in steps)]),
        "is_running": is_running,
        "is_too_long": is_too_long,
        "steps": steps,
    }


def _event(event: messages.Event) -> dict[str, Any]:
    return {
        "id": event["id"],
        "seconds": event["seconds"],
        "path": event["path"],
        "state": event["resource_status"],
        "reason": reason_of(event["resource_status_reason"]),
        "is_own": is_own(event),
    }


def _own_events(client: Client, stack: messages.StackSummary) -> list[messages.Event]:
    query: messages.EventQuery = {
        "filters": {"resource_name": [stack["stack_name"]]},
        "newest_first": True,
        "with_detail": True,
        "limit": _MOST_OWN_EVENTS,
    }
    return list(filter(is_own, client.list_events(stack["id"], query)))


def _rows(outermost: list[Step], start: float, critical: set[Step]) -> list[dict[str, Any]]:
    """Each step before those inside it. `shared` counts the names of its path that the step around it has too."""
    rows, pending = [], [(step, 0, 0) for step in reversed(outermost)]
    while pending:
        step, depth, shared = pending.pop()
        rows.append(
            {
                "path": step.path,
                "shared": shared,
                "depth": depth,
                "size": len(step.children),
                "label": step.label,
                "type": step.type_name,
                "action": step.action,
                "status": step.status,
                "reason": step.reason,
                "start": round(step.start - start, 4),
                "end": step.end and round(step.end - start, 4),
                "is_critical": step in critical,
            }
        )
        pending += [(child, depth + 1, len(step.path)) for child in reversed(step.children)]
    return rows


def _needs_by_stack(client: Client, stack_id: str) -> dict[str, Needs]:
    """What is deleted has left no rows, and so no edges."""
    needs: dict[str, Needs] = {}
    graphs = [client.show_graph(stack_id, messages.EVERY_DEPTH)]
    for graph in graphs:
        nodes = graph["resources"] or []
        needs[graph["id"]] = {node["resource_name"]: node["needs"] for node in nodes}
        graphs += [inner for node in nodes if (inner := node["nested_stack"])]
    return needs
