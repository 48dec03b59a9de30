"""The commands that choose and change the version of a template."""

from typing import Any

from heat_like.cli.flags.shared import TEMPLATE_HELP, add_command, add_plain_format, add_values


def add_negotiate(template: Any) -> None:
    text = "tell which versions a template needs, and whether a server has one"
    negotiate = add_command(template, "negotiate", "authoring.negotiate:negotiate", text)
    negotiate.add_argument("template", metavar="FILE", help=TEMPLATE_HELP)
    negotiate.add_argument(
        "-e", "--environment", action="append", default=[], metavar="FILE", help="an environment that maps templates"
    )
    add_plain_format(negotiate)
    negotiate.set_defaults(parameter=[], parameter_file=[], provider=None)


def add_upgrade(template: Any) -> None:
    text = "rewrite a template for a newer version, if it then resolves the same"
    upgrade = add_command(template, "upgrade", "authoring.upgrade:upgrade", text, is_local=True)
    upgrade.add_argument("template", metavar="FILE", help="the template, which is changed in place by default")
    upgrade.add_argument("--to", required=True, metavar="VERSION", help="such as 2021-04-16, wallaby, or 1.3 for TOSCA")
    target = upgrade.add_mutually_exclusive_group()
    target.add_argument("-o", "--output", metavar="FILE", help="write the result there; - is standard output")
    target.add_argument("--diff", action="store_true", help="print what would change, and write nothing")
    add_values(upgrade, "the provider that its stacks use, whose answers the functions must keep")
