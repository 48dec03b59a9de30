"""Reads a template from its files and checks it, with no engine and no cloud."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from heat_like.errors import HeatLikeError
from heat_like.plan.checking.offline import check_offline
from heat_like.plan.request.inputs import Inputs, read_inputs
from heat_like.plan.tree.stacks import StackPlan
from heat_like.settings import Limits
from heat_like.sources.gather import Values, gather, read_given
from heat_like.sources.names import absolute
from heat_like.template.findings import as_problems
from heat_like.template.inputs.environment import Environment
from heat_like.template.loading.document import load_map
from heat_like.template.problems import LimitExceeded, Problem, Report


@dataclass
class Checked:
    """`inputs` and `plan` are there if the check got as far as them, even with errors."""

    inputs: Inputs | None = None
    plan: StackPlan | None = None
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def check_file(path: str, values: Values, limits: Limits) -> Checked:
    """Whatever is wrong is in the result."""
    with _checking() as (checked, report):
        checked.inputs = read_inputs(gather(path, values, limits, report), limits, report)
        if checked.inputs:
            checked.plan = check_offline(checked.inputs, values.provider, limits, report)
    return checked


def check_environment(path: str, limits: Limits) -> Checked:
    """As far as that can be done without its template."""
    with _checking() as (checked, report):
        document = load_map(read_given(path, limits), absolute(path), limits, "an environment", holds_values=True)
        Environment().add(document, {}, lambda name: None, report)
    return checked


@contextmanager
def _checking() -> Iterator[tuple[Checked, Report]]:
    checked, report = Checked(), Report(offline=True, values_optional=True)
    try:
        yield checked, report
    except HeatLikeError as error:
        with suppress(LimitExceeded):  # the report has them all the same
            report.error(*as_problems(error))
    checked.errors, checked.warnings = report.errors, report.warnings
