"""The commands that describe an installation. Without a server, versions and types need no database."""

from argparse import Namespace
from typing import Any

from heat_like import entry_points
from heat_like.cli import formats
from heat_like.cli.flags.values import names_a_server
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.terminal import report_error, tell
from heat_like.engine.queries import catalog
from heat_like.plan.tree.stacks import Rules
from heat_like.template.template import version_class


def list_versions(arguments: Namespace) -> int:
    broken: list[entry_points.PluginError] = []
    if names_a_server(arguments):
        with connect(arguments) as session:
            versions = session.client.list_template_versions()
    else:
        versions = catalog.list_template_versions(broken.append)
    for error in broken:
        report_error(error)
    rows = [version | {"aliases": ", ".join(version.get("aliases") or ())} for version in versions]
    formats.print_fields(["Version", "Type", "Aliases"], rows, arguments)
    return FAILURE if broken else 0


def list_functions(arguments: Namespace) -> None:
    if names_a_server(arguments):
        version = arguments.version if "." in arguments.version else f"heat_template_version.{arguments.version}"
        with connect(arguments) as session:
            functions = session.client.list_template_functions(version, arguments.with_conditions)
    else:
        refused = version_class(arguments.version).all_functions().refused
        for name in sorted(entry_points.FUNCTIONS.names & refused.keys()):
            tell(f"warning: {refused[name]}")
        functions = catalog.list_template_functions(arguments.version, arguments.with_conditions)
    formats.print_fields(["Functions", "Description"], functions, arguments)


def list_types(arguments: Namespace) -> None:
    filters = dict(arguments.filter)
    if unknown := filters.keys() - {"name"}:
        arguments.misuse(f'cannot filter by "{min(unknown)}"; the only key is name')
    if names_a_server(arguments):
        with connect(arguments) as session:
            types = session.client.list_resource_types(filters.get("name"))
    else:
        types = catalog.list_resource_types(filters.get("name"), Rules())
    types.sort(key=lambda each: each.get("resource_type", ""))
    formats.print_fields(["Resource Type", *(["Description"] if arguments.long else [])], types, arguments)


def show_type(arguments: Namespace) -> None:
    name, language = arguments.type, arguments.template_type
    shown: dict[str, Any]
    rules = Rules(provider=arguments.provider) if arguments.provider else Rules()
    if names_a_server(arguments):
        if arguments.provider:
            arguments.misuse("a server shows the types of its default provider")
        with connect(arguments) as session:
            shown = (
                session.client.generate_template(name, language)
                if language
                else session.client.show_resource_type(name)
            )
    elif language:
        shown = catalog.generate_template(name, language, rules)
    else:
        shown = catalog.show_resource_type(name, rules)
    if not (language or arguments.long):
        shown.pop("description", None)
    formats.print_one(shown, arguments)


def list_services(arguments: Namespace) -> None:
    columns = ["Hostname", "Binary", "Engine ID", "Host", "Topic", "Updated At", "Status"]
    with connect(arguments) as session:
        formats.print_fields(columns, session.client.list_services(), arguments)


def show_build(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one({"engine": session.client.show_build()}, arguments)
