"""Lists and shows the events of a stack, or of one of its resources."""

import threading
import time
from typing import Any

from heat_like.api.routes.call import Call, links, url_below, without
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages

_FILTERS = ("resource_name", "resource_type", "resource_action", "resource_status")
_SECONDS_TO_LINGER, _SECONDS_BETWEEN_LOOKS = 1.0, 0.02
_places_to_linger = threading.Semaphore(4)  # the other threads of the server stay free


def index(call: Call) -> Any:
    query = _query(call)
    if resource := call.path.get("resource"):
        query["filters"]["resource_name"] = [resource]
    events = call.client.list_events(call.stack, query)
    if _is_waiting_client(call, query, events) and _linger(call):
        events = call.client.list_events(call.stack, query)
    if resource and not events and not query["marker"]:
        raise HeatLikeError(f"No events found for resource {resource}", "HTTPNotFound")
    # Without this link, clients take the server for one that does not know nested_depth.
    root = {"root_stack": call.stack_url({"id": call.path["stack"], "stack_name": call.path["name"]})}
    more_urls = root if query["nested_depth"] else {}
    return {"events": [without(_linked(call, event, more_urls), "resource_type") for event in events]}


def show(call: Call) -> Any:
    event = call.client.show_event(call.stack, call.path["resource"], call.path["event"])
    return {"event": {"resource_properties": {}} | _linked(call, event, {})}


def _query(call: Call) -> messages.EventQuery:
    # As in Heat, the newest comes first unless an order is asked for.
    is_sorted = not {"event_time", "resource_type"}.isdisjoint(call.words("sort_keys"))
    direction = call.choice("sort_dir", "asc", "desc") or ("asc" if is_sorted else "desc")
    query: messages.EventQuery = {
        "filters": call.filters(_FILTERS),
        "nested_depth": call.nested_depth(),
        "newest_first": direction == "desc",
        "marker": call.text("marker"),
    }
    if (limit := call.number("limit")) is not None:
        query["limit"] = limit
    return query


def _is_waiting_client(call: Call, query: messages.EventQuery, events: list[messages.Event]) -> bool:
    """Whether this is how `--wait` reads events, and they hold the start of an operation but not its end."""
    if query["newest_first"] or query["filters"] or "limit" in query:
        return False
    own = [e for e in events if e["physical_resource_id"] == e["stack"]["id"] == call.path["stack"]]
    return bool(own) and own[-1]["resource_status"].endswith("_IN_PROGRESS")


def _linger(call: Call) -> bool:
    """Clients sleep 5 s unless their first look shows the end, which is often only milliseconds away."""
    if not _places_to_linger.acquire(blocking=False):
        return False
    try:
        until = time.monotonic() + _SECONDS_TO_LINGER
        while time.monotonic() < until and call.client.find_stack(call.stack)["stack_status"].endswith("_IN_PROGRESS"):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        _places_to_linger.release()
    return True


def _linked(call: Call, event: messages.Event, more_urls: dict[str, str]) -> dict[str, Any]:
    stack_url = call.stack_url(event["stack"])
    resource_url = url_below(stack_url, "resources", event["resource_name"])
    event_url = url_below(resource_url, "events", event["id"])
    return without(event, "stack") | {
        "logical_resource_id": event["resource_name"],
        "links": links(self=event_url, resource=resource_url, stack=stack_url, **more_urls),
    }
