"""The edges that types add to those of the template: a server waits for the subnets of its network."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

from heat_like.plan.tree.stacks import StackPlan
from heat_like.resources.contract import ResourceType, Sibling
from heat_like.resources.schema import Map, renamed
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node
from heat_like.template.evaluator.references import GetResource
from heat_like.template.graph import Needs, components
from heat_like.template.problems import TemplateError

# What a type's rule raises for a value of a form that the check of its properties will refuse.
_BAD_FORM = (AttributeError, LookupError, TypeError, ValueError)


def add_implicit_edges(plan: StackPlan) -> None:
    resources, offerers, awaited = plan.blueprint.resources, dict[Hashable, list[str]](), dict[str, list[Hashable]]()
    for name, kind in _taking_part(plan):
        written = _as_written(resources[name].properties)
        properties = renamed(Map("", fields=kind.properties), written if isinstance(written, dict) else {})
        with suppress(*_BAD_FORM):
            for key in kind.offers(properties):
                offerers.setdefault(key, []).append(name)
        with suppress(*_BAD_FORM):
            if resources[name].external_id is None:
                awaited[name] = list(dict.fromkeys(kind.awaits(properties)))
    edges = [(name, other) for name, keys in awaited.items() for key in keys for other in offerers.get(key, ())]
    if edges := [(name, other) for name, other in edges if other != name and other not in resources[name].requires]:
        _add_without_circles(resources, edges)


def _taking_part(plan: StackPlan) -> Iterable[tuple[str, ResourceType]]:
    by_type: dict[str, ResourceType | None] = {}
    for name, resource in plan.blueprint.resources.items():
        if (type_name := resource.definition.type_name) not in by_type or plan.registry.scoped:
            by_type[type_name] = None
            with suppress(TemplateError):  # its own step reports it
                own = type(kind := plan.bind(resource).type)
                if own.offers is not ResourceType.offers or own.awaits is not ResourceType.awaits:
                    by_type[type_name] = kind
        if found := by_type[type_name]:
            yield name, found


def _as_written(node: Node) -> Any:
    if isinstance(node, Literal):
        return node.value
    if isinstance(node, MapNode):
        return {key: _as_written(item) for key, item in node.items.items()}
    if isinstance(node, ListNode):
        return [_as_written(item) for item in node.items]
    return Sibling(node.target) if isinstance(node, GetResource) and node.target else None


def _add_without_circles(resources: dict[str, ResourceBlueprint], edges: list[tuple[str, str]]) -> None:
    needs = {name: dict(resource.requires) for name, resource in resources.items()}
    for name, other in edges:
        needs[name][other] = None
    circle_of = {name: names[0] for names in components(needs) for name in names}
    present = {name: resource.requires for name, resource in resources.items()}
    for name, other in edges:
        if circle_of[name] != circle_of[other] or not _leads_to(present, other, name):
            present[name][other] = None


def _leads_to(needs: Needs, start: str, end: str) -> bool:
    reached, seen = [start], {start}
    for name in reached:
        reached += (new := [other for other in needs[name] if other not in seen])
        seen.update(new)
    return end in seen
