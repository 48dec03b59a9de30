"""The commands that check a template, with no database."""

from argparse import Namespace

from heat_like.cli.authoring.opening import open_template
from heat_like.cli.main import FAILURE
from heat_like.config import read_limits


def validate(arguments: Namespace) -> int:
    limits, status = read_limits(arguments.config_file), 0
    for path in arguments.templates:
        if open_template(path, arguments, limits, arguments.strict):
            print(f"{path}: valid", flush=True)
        else:
            status = FAILURE
    return status


def resolve(arguments: Namespace) -> int:
    from heat_like.cli import formats
    from heat_like.template.rendering import render

    opened = open_template(arguments.template, arguments, read_limits(arguments.config_file), arguments.strict)
    if opened is None:
        return FAILURE
    formats.print_data(render(opened.plan.blueprint), arguments.format)
    return 0
