"""Finds the entries of `depends_on` that give no edge of their own, whatever values the parameters have."""

from collections.abc import Iterator
from typing import Any

from heat_like.plan.advice.written import removable
from heat_like.template.cfn.aws_functions import FindInMap, Sub
from heat_like.template.definitions import ResourceDefinition
from heat_like.template.evaluator.conditions import Undecided
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import Node
from heat_like.template.evaluator.references import Reference
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.scope import Bindings, Identity, Scope, Surroundings


class _NoVerdicts(Scope):
    """The static pass then keeps both branches of every `if`. Even a constant condition is there to be changed."""

    def decide(self, condition: Node | None, where: Where) -> None:
        return None


def needless_dependencies(checked: Scope) -> list[Problem]:
    """Raises LimitExceeded."""
    template, surroundings = checked.template, checked.surroundings
    bindings = Bindings(dict.fromkeys(template.parameters, UNKNOWN))
    scope = _NoVerdicts(template, bindings, Identity(), Surroundings(surroundings.files, surroundings.limits))
    with scope.budget:
        written = _written_entries(scope)
        found = [problem for name in written for problem in _needless(name, written[name], scope)]
    return removable(found, {where: target for entries in written.values() for target, where in entries})


def _written_entries(scope: Scope) -> dict[str, list[tuple[str, Where]]]:
    """By resource. What a loop makes is not there to be removed."""
    template, key, found = scope.template, scope.template.resource_keys.depends_on, {}
    snippets: Any = template.data.get(template.resources_section)
    for name, resource in scope.definitions.resources.items():
        if resource.depends_on and key in snippets.get(name, ()):
            where, written = resource.where.at(key), snippets[name][key]
            places = [where.at(index) for index in range(len(written))] if isinstance(written, list) else [where]
            if len(places) == len(resource.depends_on):
                found[name] = list(zip(resource.depends_on, places, strict=True))
    return found


def _needless(name: str, entries: list[tuple[str, Where]], scope: Scope) -> Iterator[Problem]:
    resources, key = scope.definitions.resources, scope.template.resource_keys.depends_on
    scope.budget.add_resource()
    references, listed = _references_of(resources[name], scope), set[str]()
    for target, where in entries:
        if target in resources and (target in references or target in listed):
            cause = f'"{name}" already refers to it' if target in references else "it is listed twice"
            hint = f"The reference is at {references[target].dotted}." if target in references else ""
            yield Problem(f'{key} "{target}" is needless: {cause}', where, hint=hint, rule="needless-dependency")
        listed.add(target)


def _references_of(resource: ResourceDefinition, scope: Scope) -> dict[str, Where]:
    trees = (resource.update_policy, resource.metadata, resource.properties)
    return {target: where for tree in trees for target, where in _always_read(tree.fold(scope)).items()}


def _always_read(node: Node) -> dict[str, Where]:
    """The resources that a folded tree refers to on every path through it."""
    if isinstance(node, Undecided):
        first, *others = map(_always_read, node.branches)
        return {target: where for target, where in first.items() if others and target in others[0]}
    found: dict[str, Where] = {}
    # These two can drop a part of their arguments once the rest is known.
    for child in () if isinstance(node, Sub | FindInMap) else node.children():
        found |= _always_read(child)
    if isinstance(node, Reference) and node.target is not None:
        found[node.target] = node.where._replace(path=node.where.path[:-1])
    return found
