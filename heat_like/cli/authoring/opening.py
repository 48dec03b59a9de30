"""Opens the template that a command names, with the values of its flags, and checks it."""

from argparse import Namespace
from typing import NamedTuple

from heat_like.cli.terminal import tell
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.tree.stacks import StackPlan
from heat_like.settings import Limits
from heat_like.sources.checking import check_file
from heat_like.template.findings import not_ignored
from heat_like.template.problems import render_all


class Opened(NamedTuple):
    inputs: Inputs
    plan: StackPlan


def open_template(path: str, arguments: Namespace, limits: Limits, is_strict: bool = False) -> Opened | None:
    """Tell of every problem. Gives nothing unless the template is valid."""
    checked = check_file(path, arguments, limits)
    errors, warnings = checked.errors, not_ignored(checked.warnings)
    if is_strict:
        errors = errors + warnings
    elif warnings:
        tell(render_all(warnings, "warning"))
    if errors:
        tell(render_all(errors))
    return Opened(checked.inputs, checked.plan) if checked.inputs and checked.plan and not errors else None
