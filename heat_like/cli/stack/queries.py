"""The commands that read a stack as a whole."""

from argparse import Namespace
from typing import Any

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect, is_remote
from heat_like.cli.terminal import command_line, tell

BRIEF_FIELDS = (
    "id",
    "stack_name",
    "description",
    "creation_time",
    "updated_time",
    "stack_status",
    "stack_status_reason",
)
STACK_COLUMNS = ("ID", "Stack Name", "Stack Status", "Creation Time", "Updated Time")


def list_stacks(arguments: Namespace) -> None:
    query: Any = {
        "filters": grouped(arguments.property),
        "show_nested": arguments.nested,
        "show_deleted": arguments.deleted,
        "all_projects": arguments.all_projects,
        "sort": arguments.sort,
        "marker": arguments.marker,
        "limit": arguments.limit,
    }
    if is_remote(arguments):
        query["show_hidden"] = arguments.hidden
        if arguments.project:
            query["all_projects"], query["filters"]["tenant"] = True, [arguments.project]
    if arguments.tags:
        query[{"any": "tags_any", "not": "not_tags", "not-any": "not_tags_any"}.get(arguments.tag_mode, "tags")] = (
            arguments.tags
        )
    columns = list(STACK_COLUMNS[:3] if arguments.short else STACK_COLUMNS)
    columns += ["Project", "Tags"] if arguments.long or arguments.all_projects else []
    columns += ["Parent"] if arguments.nested else []
    columns += ["Deletion Time"] if arguments.deleted else []
    with connect(arguments) as session:
        formats.print_fields(columns, session.client.list_stacks(query), arguments)


def show_stack(arguments: Namespace) -> None:
    with connect(arguments) as session:
        stack = session.client.show_stack(arguments.stack, not arguments.no_resolve_outputs)
        formats.print_one(dict.fromkeys(BRIEF_FIELDS) | dict(stack), arguments)
        may_be_interrupted = stack["stack_status"].endswith("IN_PROGRESS") and not is_remote(arguments)
        if may_be_interrupted and session.client.watch_stack(stack["id"])["is_interrupted"]:
            command = command_line(arguments, "stack", "continue", stack["stack_name"])
            tell(f"This operation was interrupted. To finish it: {command}")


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
                fields = {
                    key: output.get("output_error") or output.get("output_value") for key, output in fields.items()
                }
            formats.print_one(fields, arguments)
            return 0
        output = session.client.show_output(arguments.stack, arguments.output)
    if output.get("output_error"):
        tell(f"error: {output['output_error']}")
        return FAILURE
    formats.print_one(output, arguments)
    return 0


def show_template(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one(session.client.show_template(arguments.stack), arguments)


def show_environment(arguments: Namespace) -> None:
    with connect(arguments) as session:
        environment = session.client.show_environment(arguments.stack)
    sections = ("parameters", "resource_registry", "parameter_defaults")
    formats.print_one({name: environment.get(name, {}) for name in sections}, arguments)


def list_files(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one({"files": session.client.show_files(arguments.stack)}, arguments)


def grouped(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
