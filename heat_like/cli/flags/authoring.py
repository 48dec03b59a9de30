"""The commands that check a template, and the one that teaches a shell all commands."""

from typing import Any

from heat_like.cli.flags.shared import TEMPLATE_HELP, add_command, add_plain_format, add_values
from heat_like.cli.flags.values import words

SHELLS = ("bash", "zsh", "fish", "tcsh", "powershell")


def add_checks(commands: Any) -> None:
    text = "check templates, with no database"
    validate = add_command(commands, "validate", "authoring.validate:validate", text, is_local=True)
    validate.add_argument("templates", nargs="+", metavar="FILE", help=TEMPLATE_HELP)
    validate.add_argument(
        "-f",
        "--format",
        choices=("text", "json", "sarif"),
        default="text",
        help="json and sarif print one document for all files (default: text)",
    )
    validate.add_argument(
        "--ignore",
        action="extend",
        type=words,
        default=[],
        metavar="RULE",
        help="leave out the warnings of this rule, such as unused-parameter; may be repeated",
    )
    validate.add_argument(
        "--changed",
        action="store_true",
        help="the files are any of a Git repository: skip those that are neither templates nor environments, "
        "and check a part of a template as the files that use it see it",
    )

    text = "print a template after the static pass"
    resolve = add_command(commands, "resolve", "authoring.validate:resolve", text, is_local=True)
    resolve.add_argument("template", metavar="FILE", help=TEMPLATE_HELP)
    add_plain_format(resolve, ("yaml", "json"))
    for command in (validate, resolve):
        add_values(command)
        command.add_argument("--strict", action="store_true", help="treat warnings as errors")


def add_completion(commands: Any) -> None:
    text = "print a script that completes heat-like's commands in a shell"
    command = add_command(commands, "completion", "completion:completion", text, is_local=True)
    command.add_argument("shell", choices=SHELLS, metavar="SHELL", help=", ".join(SHELLS))
