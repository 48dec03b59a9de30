"""The commands that describe an installation."""

from typing import Any

from heat_like.cli.flags.shared import YAML_FIRST, add_command, add_format, add_group, add_list_format, add_pairs
from heat_like.cli.flags.versions import add_negotiate, add_upgrade
from heat_like.settings import PROVIDERS


def add_catalog(commands: Any) -> None:
    add_group(commands, "template", "template versions: list, negotiate and upgrade", _add_templates)
    add_group(
        commands,
        "resource",
        "resource types",
        lambda resource: add_group(resource, "type", "resource types", _add_types),
    )
    add_group(commands, "service", "the engines and workers", _add_services)
    add_group(commands, "build", "the revision of the engine", _add_build)


def _add_templates(template: Any) -> None:
    add_group(template, "version", "versions", _add_versions)
    add_group(template, "function", "functions", _add_functions)
    add_negotiate(template)
    add_upgrade(template)


def _add_versions(versions: Any) -> None:
    add_list_format(add_command(versions, "list", "catalog:list_versions", "list the versions"))


def _add_functions(functions: Any) -> None:
    listed = add_command(functions, "list", "catalog:list_functions", "list a version's functions")
    listed.add_argument("version", metavar="VERSION", help="a date or an alias, or the full name")
    listed.add_argument(
        "--with_conditions", "--with-conditions", action="store_true", help="add the condition functions"
    )
    add_list_format(listed)


def _add_types(types: Any) -> None:
    listed = add_command(types, "list", "catalog:list_types", "list the resource types")
    add_pairs(
        listed, "--filter", "name=PATTERN", "only those whose name starts with a match of this regular expression"
    )
    listed.add_argument("--long", action="store_true", help="add the descriptions")
    add_list_format(listed)

    show = add_command(types, "show", "catalog:show_type", "show a type's properties and attributes")
    show.add_argument("type", metavar="TYPE", help="such as OS::Nova::Server")
    show.add_argument("--provider", choices=PROVIDERS, help="whose form of an AWS type to show (default: openstack)")
    form = show.add_mutually_exclusive_group()
    form.add_argument("--template-type", choices=("hot", "cfn"), help="print a template around one such resource")
    form.add_argument("--long", action="store_true", help="add the description")
    add_format(show, YAML_FIRST)


def _add_services(services: Any) -> None:
    text = "list the engines and workers, and whether they are alive"
    add_list_format(add_command(services, "list", "catalog:list_services", text))


def _add_build(build: Any) -> None:
    add_format(add_command(build, "info", "catalog:show_build", "show the revision of the engine"))
