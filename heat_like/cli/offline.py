"""The commands that check a template, with no database."""

from argparse import Namespace

from heat_like.cli.gather import gather
from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import report_error, tell
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.plan.check import check_tree
from heat_like.plan.inputs import read_inputs
from heat_like.plan.stacks import Rules, StackPlan
from heat_like.settings import Limits
from heat_like.template.problems import Report, TemplateError, render_all
from heat_like.template.scope import Identity, Surroundings


def validate(arguments: Namespace) -> int:
    limits, status = read_limits(arguments.config_file), 0
    for path in arguments.templates:
        if _check(path, arguments, limits):
            print(f"{path}: valid", flush=True)
        else:
            status = FAILURE
    return status


def resolve(arguments: Namespace) -> int:
    from heat_like.cli import formats
    from heat_like.template.rendering import render

    if (plan := _check(arguments.template, arguments, read_limits(arguments.config_file))) is None:
        return FAILURE
    formats.print_data(render(plan.blueprint), arguments.format)
    return 0


def _check(path: str, arguments: Namespace, limits: Limits) -> StackPlan | None:
    """Tell of every problem. Gives the plan if the template is valid."""
    report, plan = Report(offline=True, values_optional=True), None
    try:
        if inputs := read_inputs(gather(path, arguments, limits, report), limits, report):
            plan = check_tree(inputs, Identity(), Surroundings(inputs.files, limits), Rules(), report)
    except TemplateError as error:
        report.error(*error.problems)
    except HeatLikeError as error:
        report_error(error)
    if arguments.strict:
        report.error(*report.warnings)
    elif report.warnings:
        tell(render_all(report.warnings, "warning"))
    if report.errors:
        tell(render_all(report.errors))
    return None if report.errors else plan
