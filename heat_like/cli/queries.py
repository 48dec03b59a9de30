"""The stack commands that only read."""

import json
import time
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.progress import event_line
from heat_like.cli.session import connect
from heat_like.cli.terminal import printable, tell
from heat_like.rpc.client import Client, messages

BRIEF_FIELDS = (
    "id",
    "stack_name",
    "description",
    "creation_time",
    "updated_time",
    "stack_status",
    "stack_status_reason",
)
_STACK_COLUMNS = ("ID", "Stack Name", "Stack Status", "Creation Time", "Updated Time")
_RESOURCE_COLUMNS = ("resource_name", "physical_resource_id", "resource_type", "resource_status", "updated_time")
_EVENT_COLUMNS = ("resource_name", "id", "resource_status", "resource_status_reason", "event_time")
_FOLLOW_SECONDS = 0.5


def list_stacks(arguments: Namespace) -> None:
    query: Any = {
        "filters": _grouped(arguments.property),
        "show_nested": arguments.nested,
        "show_deleted": arguments.deleted,
        "all_projects": arguments.all_projects,
        "sort": arguments.sort,
        "marker": arguments.marker,
        "limit": arguments.limit,
    }
    if arguments.tags:
        query[{"any": "tags_any", "not": "not_tags", "not-any": "not_tags_any"}.get(arguments.tag_mode, "tags")] = (
            arguments.tags
        )
    columns = list(_STACK_COLUMNS[:3] if arguments.short else _STACK_COLUMNS)
    columns += ["Project", "Tags"] if arguments.long or arguments.all_projects else []
    columns += ["Parent"] if arguments.nested else []
    columns += ["Deletion Time"] if arguments.deleted else []
    with connect(arguments) as session:
        print_stacks(session.client.list_stacks(query), arguments, columns)


def print_stacks(
    stacks: list[messages.StackSummary], arguments: Namespace, columns: Iterable[str] = _STACK_COLUMNS
) -> None:
    rows = [{column: stack.get(column.lower().replace(" ", "_")) for column in columns} for stack in stacks]
    formats.print_list(list(columns), rows, arguments)


def show_stack(arguments: Namespace) -> None:
    with connect(arguments) as session:
        stack = session.client.show_stack(arguments.stack, not arguments.no_resolve_outputs)
        formats.print_one(dict.fromkeys(BRIEF_FIELDS) | dict(stack), arguments)
        if stack["stack_status"].endswith("IN_PROGRESS") and session.client.watch_stack(stack["id"])["is_interrupted"]:
            tell(f"This operation was interrupted. To finish it: heat-like stack continue {stack['stack_name']}")


def list_outputs(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_list(["output_key", "description"], session.client.list_outputs(arguments.stack), arguments)


def show_output(arguments: Namespace) -> int:
    if (arguments.output is None) != arguments.all:
        arguments.misuse("name one output, or give --all")
    with connect(arguments) as session:
        if arguments.all:
            outputs = session.client.show_stack(arguments.stack).get("outputs", [])
            fields: dict[str, Any] = {output["output_key"]: output for output in outputs}
            if arguments.format == "table":
                fields = {key: output.get("output_error", output["output_value"]) for key, output in fields.items()}
            formats.print_one(fields, arguments)
            return 0
        output = session.client.show_output(arguments.stack, arguments.output)
    if "output_error" in output:
        tell(f"error: {output['output_error']}")
        return FAILURE
    formats.print_one(output, arguments)
    return 0


def show_template(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one(session.client.show_template(arguments.stack), arguments)


def list_resources(arguments: Namespace) -> None:
    with connect(arguments) as session:
        resources = session.client.list_resources(arguments.stack, {"nested_depth": arguments.nested_depth})
    for key, allowed in _grouped(arguments.filter).items():
        resources = [resource for resource in resources if set(allowed) & _filtered_by(resource, key, arguments)]
    if arguments.format == "dot":
        _print_dot(resources)
        return
    columns = [*_RESOURCE_COLUMNS, *(("resource_status_reason", "required_by") if arguments.long else ())]
    columns += ["stack_name"] if arguments.long or arguments.nested_depth else []
    formats.print_list(
        columns, [{**resource, "stack_name": resource["stack"]["stack_name"]} for resource in resources], arguments
    )


def show_resource(arguments: Namespace) -> None:
    with connect(arguments) as session:
        resource = session.client.show_resource(arguments.stack, arguments.resource, arguments.with_attr)
    fields = {key: value for key, value in resource.items() if key not in ("stack", "nested_stack")}
    formats.print_one(dict(sorted({**fields, "logical_resource_id": resource["resource_name"]}.items())), arguments)


def list_events(arguments: Namespace) -> None:
    if arguments.follow and arguments.format != "log":
        arguments.misuse("--follow needs the log format")
    sort = [(key or "event_time", descending) for key, descending in arguments.sort]
    if unknown := {key for key, _ in sort} - {*_EVENT_COLUMNS, "logical_resource_id", "physical_resource_id"}:
        arguments.misuse(f"cannot sort by {', '.join(unknown)}")
    query: messages.EventQuery = {
        "filters": _grouped(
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


def _follow_events(client: Client, stack_id: str, query: messages.EventQuery) -> None:
    query["newest_first"] = False
    while True:
        if events := client.list_events(stack_id, query):
            _print_log(events)
            query["marker"] = events[-1]["id"]
        time.sleep(_FOLLOW_SECONDS)


def _print_log(events: list[messages.Event]) -> None:
    if events:
        print(printable("\n".join(map(event_line, events))), flush=True)


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return grouped


def _filtered_by(resource: messages.Resource, key: str, arguments: Namespace) -> set[str]:
    action, _, status = resource["resource_status"].partition("_")
    values = {
        "name": {resource["resource_name"]},
        "id": {resource["resource_name"]},
        "type": {resource["resource_type"]},
        "action": {action},
        "status": {status, resource["resource_status"]},
        "physical_resource_id": {resource["physical_resource_id"]},
    }
    if key not in values:
        arguments.misuse(f'cannot filter by "{key}"; the keys are: {", ".join(values)}')
    return values[key]


def _print_dot(resources: list[messages.Resource]) -> None:
    def quoted(*parts: str) -> str:
        return json.dumps("\n".join(parts), ensure_ascii=False)

    print("digraph stack {")
    for resource in resources:
        stack, name = resource["stack"]["id"], resource["resource_name"]
        print(f"  {quoted(stack, name)} [label={quoted(name, resource['resource_type'])}];")
        for dependent in resource["required_by"]:
            print(f"  {quoted(stack, name)} -> {quoted(stack, dependent)};")
    print("}")
