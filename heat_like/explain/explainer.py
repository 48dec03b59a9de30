"""Explains the value at a path: of a template before any stack exists, or of a running stack."""

from dataclasses import replace

from heat_like.explain.addresses import find
from heat_like.explain.form import Explanation
from heat_like.explain.paths import Cursor
from heat_like.explain.sections import Sections
from heat_like.explain.stacks import Shared, Stack
from heat_like.explain.walk import follow_leads
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.tree.stacks import Site, StackPlan
from heat_like.settings import Limits
from heat_like.template.problems import Report

_TIME_FACTOR = 5


def with_more_time(limits: Limits) -> Limits:
    """A call is evaluated once for itself, and again for each call around it."""
    return replace(limits, max_evaluation_time=limits.max_evaluation_time * _TIME_FACTOR)


def explain_template(inputs: Inputs, checked: StackPlan, path: str) -> Explanation:
    """The check has spent from its budget, so the template is opened again."""
    surroundings = replace(checked.site.surroundings, limits=with_more_time(checked.site.surroundings.limits))
    site, scope = Site(surroundings, checked.site.defaults, checked.site.rules), checked.scope
    plan = StackPlan.root(inputs, scope.bindings, scope.identity, site, Report(offline=True, values_optional=True))
    return explain(Stack(plan, Shared(inputs), None), path)


def explain(stack: Stack, path: str) -> Explanation:
    with stack.scope.budget as budget:
        lead = find(Sections.of(stack), Cursor(path))
    return follow_leads(lead, budget)
