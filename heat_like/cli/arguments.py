"""The top of the tree of commands."""

import argparse
from argparse import ArgumentParser
from typing import Any

from heat_like.cli.flags.authoring import SHELLS, add_checks, add_completion
from heat_like.cli.flags.catalog import add_catalog
from heat_like.cli.flags.explain import add_explain
from heat_like.cli.flags.graph import add_graph
from heat_like.cli.flags.servers import add_servers
from heat_like.cli.flags.shared import Parser, add_common, add_group
from heat_like.cli.flags.translate import add_translate


def build_parser() -> ArgumentParser:
    parser = Parser(prog="heat-like", description="Run Heat (HOT), CloudFormation and TOSCA templates.")
    parser.add_argument("--version", action=_Version, nargs=0, const="heat-like ", help="print the version and exit")
    parser.set_defaults(state_dir=None, url=None, os_cloud=None, os_cacert=None, transport_url=None)
    add_common(parser)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    add_checks(commands)
    add_explain(commands)
    add_graph(commands)
    add_translate(commands)
    add_group(commands, "stack", "create, change and inspect stacks", _add_stack)
    add_group(commands, "software", "software configs and deployments", _add_software)
    add_group(commands, "tosca", "deploy TOSCA templates and CSARs, with the commands of xOpera", _add_tosca)
    tosca = commands.choices["tosca"]
    tosca.add_argument(
        "-s",
        "--shell-completion",
        action=_Completion,
        choices=SHELLS,
        help="print a script that completes the commands of heat-like in this shell",
    )
    tosca.add_argument("-v", "--version", action=_Version, nargs=0, const="", help="print the version and exit")
    add_catalog(commands)
    add_servers(commands)
    add_completion(commands)
    return parser


def _add_stack(stack: Any) -> None:
    from heat_like.cli.flags import stack_changes, stack_parts

    stack_changes.add_changes(stack)
    stack_changes.add_handovers(stack)
    stack_parts.add_queries(stack)
    stack_parts.add_parts(stack)


def _add_software(software: Any) -> None:
    from heat_like.cli.flags.software import add_software

    add_software(software)


def _add_tosca(tosca: Any) -> None:
    from heat_like.cli.flags.tosca import add_tosca

    add_tosca(tosca)


class _Completion(argparse.Action):
    def __call__(self, parser: ArgumentParser, namespace: Any, shell: Any, option_string: Any = None) -> None:
        from heat_like.cli.completion import completion_script

        print(completion_script(build_parser(), shell))
        parser.exit()


class _Version(argparse.Action):
    """`const` goes before the number."""

    def __call__(self, parser: ArgumentParser, *ignored: Any, **also_ignored: Any) -> None:
        from importlib.metadata import version

        print(f"{self.const}{version('heat-like')}")
        parser.exit()
