"""Validation with no engine and no cloud."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from heat_like.plan.checking.check import check_tree
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.request.providers import check_provider, dialect_of
from heat_like.plan.tree.stacks import Rules, StackPlan
from heat_like.resources.connector import load_connector
from heat_like.settings import Limits
from heat_like.template.inputs.cloud import AMAZON, OPENSTACK, Cloud
from heat_like.template.problems import Problem, Report
from heat_like.template.scope import Identity, Surroundings

if TYPE_CHECKING:
    from heat_like.template.tosca.dialect import Dialect


def check_offline(inputs: Inputs, provider: str | None, limits: Limits, report: Report) -> StackPlan:
    plan, found = _check_for_provider(inputs, provider, limits, report)
    report.warn(*found.warnings)
    report.error(*found.errors)
    return plan


def _check_for_provider(inputs: Inputs, provider: str | None, limits: Limits, like: Report) -> tuple[StackPlan, Report]:
    """With no provider named, AWS's types may follow the schemas of either, and functions give Heat's answers."""
    if provider:
        check_provider(provider)
    known = load_connector(AMAZON).pseudo_parameters(None) if provider == AMAZON else {}

    def check(types_of: str, dialect: Callable[[], Dialect] | None = None) -> tuple[StackPlan, Report]:
        cloud, report = Cloud(provider or OPENSTACK, known), like.fresh()
        surroundings = Surroundings(
            inputs.files, limits, cloud, dialect=dialect_of(provider, {}) if provider else dialect
        )
        rules = Rules(provider=types_of, is_guess=provider is None)
        return check_tree(inputs, Identity(), surroundings, rules, report), report

    guesses = (AMAZON, OPENSTACK) if inputs.template.has_short_tags else (OPENSTACK, AMAZON)
    plan, report = first = check(provider or guesses[0])
    if report.errors and not provider and inputs.template.language == "tosca":
        from heat_like.translate.dialect import Clouni

        if not (second := check(guesses[0], Clouni))[1].errors:
            second[1].warn(Problem("it has Clouni's additions, so a stack of it needs --provider", inputs.template.top))
            return second
    if provider or not (report.errors and plan.site.has_lookalikes):
        return first
    return min(first, check(guesses[1]), key=lambda result: len(result[1].errors))
