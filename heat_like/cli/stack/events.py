"""The commands for a stack's events."""

import time
from argparse import Namespace
from typing import Any

from heat_like.cli import formats
from heat_like.cli.session import AnyClient, connect
from heat_like.cli.stack.progress import event_line
from heat_like.cli.stack.queries import grouped
from heat_like.cli.terminal import printable
from heat_like.rpc.client import messages

_EVENT_COLUMNS = ("resource_name", "id", "resource_status", "resource_status_reason", "event_time")
_FOLLOW_SECONDS = 0.5


def list_events(arguments: Namespace) -> None:
    if arguments.follow and arguments.format != "log":
        arguments.misuse("--follow needs the log format")
    sort = [(key or "event_time", descending) for key, descending in arguments.sort]
    if unknown := {key for key, _ in sort} - {*_EVENT_COLUMNS, "logical_resource_id", "physical_resource_id"}:
        arguments.misuse(f"cannot sort by {', '.join(unknown)}")
    query: messages.EventQuery = {
        "filters": grouped(
            [*arguments.filter, *([("resource_name", arguments.resource)] if arguments.resource else [])]
        ),
        "nested_depth": arguments.nested_depth,
        "newest_first": ("event_time", True) in sort,
        "with_properties": arguments.format in ("json", "yaml") or "resource_properties" in arguments.column,
        "marker": arguments.marker,
        "limit": arguments.limit,
    }
    with connect(arguments) as session:
        if arguments.follow:
            _follow_events(session.client, session.client.show_stack(arguments.stack, False)["id"], query)
        events = session.client.list_events(arguments.stack, query)
        if arguments.resource and not events:
            session.client.show_resource(arguments.stack, arguments.resource)  # says so if there is none
    rows: list[Any] = [
        {
            "resource_properties": None,
            **event,
            "stack_name": event["stack"]["stack_name"],
            "logical_resource_id": event["resource_name"],
        }
        for event in events
    ]
    for key, descending in reversed(sort):
        if key != "event_time":
            rows.sort(key=lambda row: row[key], reverse=descending)
    if arguments.format == "log":
        _print_log(rows)
        return
    columns = [*_EVENT_COLUMNS, *(("stack_name", "logical_resource_id") if arguments.nested_depth else ())]
    formats.print_list([*columns, *(["resource_properties"] if query["with_properties"] else [])], rows, arguments)


def show_event(arguments: Namespace) -> None:
    with connect(arguments) as session:
        event = session.client.show_event(arguments.stack, arguments.resource, arguments.event)
    fields = {key: value for key, value in event.items() if key != "stack"}
    formats.print_one(fields | {"logical_resource_id": event["resource_name"]}, arguments)


def _follow_events(client: AnyClient, stack_id: str, query: messages.EventQuery) -> None:
    query["newest_first"] = False
    while True:
        if events := client.list_events(stack_id, query):
            _print_log(events)
            query["marker"] = events[-1]["id"]
        time.sleep(_FOLLOW_SECONDS)


def _print_log(events: list[messages.Event]) -> None:
    if events:
        print(printable("\n".join(map(event_line, events))), flush=True)
