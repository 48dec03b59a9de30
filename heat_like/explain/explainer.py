"""Explains the value at a path: of a template before any stack exists, or of a running stack."""

from dataclasses import replace

from heat_like.explain.addresses import find
from heat_like.explain.form import Explanation
from heat_like.explain.leads import follow_leads
from heat_like.explain.paths import Cursor
from heat_like.explain.stacks import Shared, Stack
from heat_like.plan.inputs import Inputs
from heat_like.plan.stacks import Site, StackPlan
from heat_like.template.problems import Report


def explain_template(inputs: Inputs, checked: StackPlan, path: str) -> Explanation:
    """The check has spent from its budget, so the template is opened again."""
    site, scope = Site(replace(checked.site.surroundings), checked.site.defaults, checked.site.rules), checked.scope
    plan = StackPlan.root(inputs, scope.bindings, scope.identity, site, Report(offline=True, values_optional=True))
    return explain(Stack(plan, Shared(inputs), None), path)


def explain(stack: Stack, path: str) -> Explanation:
    with stack.scope.budget as budget:
        lead = find(stack, Cursor(path))
    return follow_leads(lead, budget)
