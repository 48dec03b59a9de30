"""Evaluates what was stored of a topology, with no template at hand."""

from typing import Any

from heat_like.secrecy import Secrecy
from heat_like.template.evaluator.evaluation import Resources, resolve
from heat_like.template.evaluator.nodes import Node
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.source import Source, Where
from heat_like.template.scope import Scope
from heat_like.template.tosca.compiled.expressions import decode
from heat_like.template.tosca.compiled.specs import Expression
from heat_like.template.tosca.versions import Tosca13

_NOWHERE = Where(Source("", ""))


class _BareScope(Scope):
    """The static pass has left nothing that needs more."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget


def revive(expression: Expression) -> Node:
    return decode(expression, Tosca13.all_functions(), _NOWHERE)


def evaluate(expression: Expression, resources: Resources, budget: Budget) -> tuple[Any, Secrecy]:
    """Raises TemplateError, whose problems have no place."""
    return resolve(revive(expression), _BareScope(budget), resources)
