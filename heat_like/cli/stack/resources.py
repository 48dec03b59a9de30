"""The commands for a stack's resources."""

from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.session import connect
from heat_like.cli.stack.outcome import stay_for
from heat_like.cli.stack.queries import grouped
from heat_like.cli.terminal import tell
from heat_like.pictures.dot import dot
from heat_like.pictures.graph import keep_only
from heat_like.rpc.client import messages
from heat_like.sources.data_files import parse_json
from heat_like.sources.gather import read_given

_RESOURCE_COLUMNS = ("resource_name", "physical_resource_id", "resource_type", "resource_status", "updated_time")


def list_resources(arguments: Namespace) -> None:
    with connect(arguments) as session:
        resources = session.client.list_resources(arguments.stack, {"nested_depth": arguments.nested_depth})
        is_drawn = arguments.format == "dot"
        graph = session.client.show_graph(arguments.stack, arguments.nested_depth) if is_drawn else None
    for key, allowed in grouped(arguments.filter).items():
        resources = [resource for resource in resources if set(allowed) & _filtered_by(resource, key, arguments)]
    if graph:
        keep_only(graph, {(resource["stack"]["id"], resource["resource_name"]) for resource in resources})
        print(dot(graph), end="")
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


def rename(arguments: Namespace) -> None:
    with connect(arguments) as session:
        session.client.rename_resource(arguments.stack, arguments.old, arguments.new)
    tell(f"Renamed {arguments.old} to {arguments.new}. Give it that name in the template, and update the stack.")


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
