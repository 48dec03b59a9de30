"""The commands for a stack's resources."""

import json
from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.session import connect
from heat_like.cli.stack.outcome import stay_for
from heat_like.cli.stack.queries import grouped
from heat_like.rpc.client import messages
from heat_like.sources.data_files import parse_json
from heat_like.sources.gather import read_given

_RESOURCE_COLUMNS = ("resource_name", "physical_resource_id", "resource_type", "resource_status", "updated_time")


def list_resources(arguments: Namespace) -> None:
    with connect(arguments) as session:
        resources = session.client.list_resources(arguments.stack, {"nested_depth": arguments.nested_depth})
    for key, allowed in grouped(arguments.filter).items():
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


def show_metadata(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one(session.client.show_metadata(arguments.stack, arguments.resource), arguments)


def signal(arguments: Namespace) -> int:
    with connect(arguments) as session:
        body, limits = None, session.settings.limits
        if arguments.data is not None:
            body = parse_json(arguments.data, "--data", limits)
        elif arguments.data_file is not None:
            body = parse_json(read_given(arguments.data_file, limits), arguments.data_file, limits)
        return stay_for(session, [session.client.signal_resource(arguments.stack, arguments.resource, body)], arguments)


def mark(arguments: Namespace) -> None:
    with connect(arguments) as session:
        session.client.mark_resource(arguments.stack, arguments.resource, not arguments.reset, arguments.reason)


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
