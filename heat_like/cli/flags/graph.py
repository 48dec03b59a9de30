"""The flags of the command that draws a template or a stack."""

from typing import Any

from heat_like.cli.flags.shared import TEMPLATE_HELP, add_command, add_values
from heat_like.cli.flags.values import count

FORMATS = {"svg": (".svg",), "dot": (".dot", ".gv"), "mermaid": (".mmd", ".mermaid")}


def add_graph(commands: Any) -> None:
    command = add_command(
        commands, "graph", "authoring.graph:draw", "draw the resources of a template or a stack, in order"
    )
    command.add_argument("template", nargs="?", metavar="FILE", help=TEMPLATE_HELP)
    command.add_argument("--stack", metavar="STACK", help="draw this stack in place of a file, coloured by state")
    command.add_argument(
        "-f",
        "--format",
        choices=tuple(FORMATS),
        help="the picture's format (default: what the name of --output says, or else svg)",
    )
    command.add_argument("-o", "--output", metavar="FILE", help="save the picture in place of printing it")
    command.add_argument(
        "-n", "--nested-depth", type=count, metavar="DEPTH", help="levels of nested stacks to open (default: all)"
    )
    add_values(command)
