"""The command that traces a value."""

from typing import Any

from heat_like.cli.flags.shared import TEMPLATE_HELP, add_command, add_plain_format, add_values


def add_explain(commands: Any) -> None:
    command = add_command(commands, "explain", "authoring.explain:explain", "show where a value comes from")
    command.usage = "%(prog)s [options] (FILE | --stack STACK) PATH"
    file = command.add_argument("template", metavar="FILE", help=f"{TEMPLATE_HELP}; left out with --stack")
    path = command.add_argument("path", metavar="PATH", help="such as outputs.url or resources.web.properties.ports[0]")
    # With nargs="?", argparse would allow no flag between the two.
    file.required = path.required = False
    command.add_argument("--stack", metavar="STACK", help="explain this stack in place of a file, with its real values")
    add_plain_format(command)
    add_values(command)
