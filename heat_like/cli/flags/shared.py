"""Declares commands, and the flags that several of them take."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from heat_like.cli.flags.values import count, pair, sort_key
from heat_like.settings import HOST_PARAMETERS

ONE_FORMATS = ("table", "json", "yaml", "value", "shell")
LIST_FORMATS = ("table", "json", "yaml", "value", "csv")
JSON_FIRST = ("json", "yaml", "table", "value", "shell")
YAML_FIRST = ("yaml", "json", "table", "value", "shell")
TEMPLATE_HELP = "a template, or a CSAR as a zip or a folder"
_CONFIG_FILES_OF = "config files of "
_PROVIDER_HELP = "openstack, amazon or kubernetes: where TOSCA's servers and AWS's types go; a stack keeps its own"


class Parser(ArgumentParser):
    """A group declares its commands only when it is used, so that their number does not slow every start."""

    declare_commands: Callable[[Any], None] | None = None

    def declare(self) -> None:
        if declare := self.declare_commands:
            self.declare_commands = None
            add_common(self)
            declare(self.add_subparsers(required=True, metavar="COMMAND"))

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        self.declare()
        return super().parse_known_args(*arguments, **options)


class Unsupported(argparse.Action):
    def __call__(self, parser: ArgumentParser, *ignored: Any, **also_ignored: Any) -> None:
        parser.error(f"{self.option_strings[-1]}: {self.help}")


def add_group(commands: Any, name: str, text: str, declare_commands: Callable[[Any], None]) -> None:
    commands.add_parser(name, help=text, description=text).declare_commands = declare_commands


def add_command(commands: Any, name: str, function: str, text: str, *, is_local: bool = False) -> ArgumentParser:
    """`function` is `module:name` in `heat_like.cli`. A local command cannot be sent to a server."""
    parser: ArgumentParser = commands.add_parser(name, help=text, description=text, conflict_handler="resolve")
    parser.set_defaults(command=function, misuse=parser.error, is_local=is_local)
    add_common(parser, with_server=not is_local)
    return parser


def add_stack_command(commands: Any, name: str, function: str, text: str, *more: str) -> ArgumentParser:
    """`more` names the arguments after the stack."""
    parser = add_command(commands, name, function, text)
    parser.add_argument("stack", metavar="STACK", help="a name or an id")
    for argument in more:
        known_by = "name" if argument == "resource" else "id"
        parser.add_argument(argument, metavar=argument.upper(), help=f"the {argument}'s {known_by}")
    return parser


def add_common(parser: ArgumentParser, with_server: bool = True) -> None:
    """Every level takes these, so that they may come before or after the command."""
    unset = argparse.SUPPRESS
    parser.add_argument(
        "--state-dir", default=unset, metavar="DIR", help="the folder of the database ($HEAT_LIKE_STATE_DIR)"
    )
    parser.add_argument(
        "--config-file",
        dest=_CONFIG_FILES_OF + parser.prog,  # under one name, an inner level's list would replace an outer one's
        default=unset,
        action="append",
        metavar="FILE",
        help="read settings from this file; later ones win",
    )
    if with_server:
        server = parser.add_argument_group("using a server, heat-like or Heat")
        server.add_argument("--url", default=unset, help="the server's endpoint, such as http://127.0.0.1:8004/v1/demo")
        server.add_argument(
            "--os-cloud", default=unset, metavar="NAME", help="a cloud of clouds.yaml; --os-cloud= takes $OS_CLOUD"
        )
        server.add_argument(
            "--transport-url",
            default=unset,
            metavar="URL",
            help="the broker of a cluster, to call its engines directly",
        )
        server.add_argument("--os-cacert", default=unset, metavar="FILE", help="the CAs to trust ($OS_CACERT)")


def config_files(arguments: argparse.Namespace) -> list[str]:
    """Those of every level, in the order in which they were typed."""
    levels = sorted(name for name in vars(arguments) if name.startswith(_CONFIG_FILES_OF))
    return [file for level in levels for file in getattr(arguments, level)]


def add_values(parser: ArgumentParser, provider_help: str = _PROVIDER_HELP) -> None:
    parser.add_argument(
        "-e", "--environment", action="append", default=[], metavar="FILE", help="an environment; later ones win"
    )
    add_pairs(parser, "--parameter", "KEY=VALUE", "a parameter's value")
    add_pairs(parser, "--parameter-file", "KEY=FILE", "a parameter whose value is the text of a file")
    parser.add_argument("--provider", metavar="NAME", help=provider_help)


def add_ssh_access(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--public-key-path", metavar="FILE", help="for the servers of TOSCA on a provider (default: ~/.ssh/id_rsa.pub)"
    )
    parser.add_argument(
        "--host-parameter", choices=HOST_PARAMETERS, help=f"where operations reach them (default: {HOST_PARAMETERS[0]})"
    )


def add_pairs(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(flag, action="append", type=pair, default=[], metavar=metavar, help=text)


def add_paging(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=count, metavar="N", help="at most this many")
    parser.add_argument("--marker", metavar="ID", help="only those after this one")
    parser.add_argument(
        "--sort",
        action="append",
        type=sort_key,
        default=[],
        metavar="KEY[:asc|desc]",
        help="have the server sort by this",
    )


def add_plain_format(parser: Any, formats: tuple[str, ...] = ("text", "json")) -> None:
    """For a result that has no columns."""
    text = f"the output format (default: {formats[0]})"
    parser.add_argument("-f", "--format", choices=formats, default=formats[0], help=text)


def add_format(parser: ArgumentParser, formats: tuple[str, ...] = ONE_FORMATS) -> Any:
    group = parser.add_argument_group("output format")
    add_plain_format(group, formats)
    group.add_argument("-c", "--column", action="append", default=[], help="show only this column or field")
    group.add_argument("--noindent", action="store_true", help="write JSON on one line")
    group.add_argument("--max-width", type=int, default=0, metavar="N", help="the greatest width of a table")
    group.add_argument("--fit-width", action="store_true", help="fit a table to the terminal")
    group.add_argument("--print-empty", action="store_true", help="print a table that has no rows")
    if "shell" in formats:
        group.add_argument("--prefix", default="", help="put this before each shell variable")
    return group


def add_list_format(parser: ArgumentParser, formats: tuple[str, ...] = LIST_FORMATS) -> None:
    group = add_format(parser, formats)
    group.add_argument(
        "--quote",
        choices=("all", "minimal", "none", "nonnumeric"),
        default="nonnumeric",
        help="what CSV quotes (default: nonnumeric)",
    )
    group.add_argument("--sort-column", action="append", default=[], metavar="COLUMN", help="sort the rows by this")
    group.add_argument(
        "--sort-ascending",
        dest="descending",
        action="store_false",
        default=False,
        help="the default order of --sort-column",
    )
    group.add_argument("--sort-descending", dest="descending", action="store_true", help="reverse --sort-column")


def add_wait(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--wait", action="store_true", help="wait for the end, as a command without a server always does"
    )
