"""Opens the template that a command names, with the values of its flags, and checks it."""

from argparse import Namespace
from typing import NamedTuple

from heat_like.cli.terminal import report_error, tell
from heat_like.errors import HeatLikeError
from heat_like.plan.inputs import Inputs, read_inputs
from heat_like.plan.offline import check_offline
from heat_like.plan.stacks import StackPlan
from heat_like.settings import Limits
from heat_like.sources.gather import gather
from heat_like.template.problems import Report, TemplateError, render_all


class Opened(NamedTuple):
    inputs: Inputs
    plan: StackPlan


def open_template(path: str, arguments: Namespace, limits: Limits, is_strict: bool = False) -> Opened | None:
    """Tell of every problem. Gives nothing unless the template is valid."""
    report, opened = Report(offline=True, values_optional=True), None
    try:
        if inputs := read_inputs(gather(path, arguments, limits, report), limits, report):
            opened = Opened(inputs, check_offline(inputs, arguments.provider, limits, report))
    except TemplateError as error:
        report.error(*error.problems)
    except HeatLikeError as error:
        report_error(error)
    if is_strict:
        report.error(*report.warnings)
    elif report.warnings:
        tell(render_all(report.warnings, "warning"))
    if report.errors:
        tell(render_all(report.errors))
    return None if report.errors else opened
