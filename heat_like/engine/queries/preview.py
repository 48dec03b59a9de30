"""Forecasts what a create or an update would do. It is the one evaluator, with unknowns for what would change."""

from dataclasses import dataclass
from typing import Any

from heat_like.engine.runtime import Runtime, StackView
from heat_like.engine.stored_inputs import identity_of
from heat_like.errors import HeatLikeError
from heat_like.plan.changes import Change, choose, followed, same, to_observe
from heat_like.plan.desired import Desired, evaluate_resource
from heat_like.plan.implicit import add_implicit_edges
from heat_like.plan.nodes import NodeChange, plan_nodes
from heat_like.plan.stacks import StackPlan
from heat_like.records import Copy, Stack
from heat_like.resources.contract import Observation, StepFailed
from heat_like.resources.nested import Answer, GroupType, NestedType
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluation import UNKNOWN, holds_unknown
from heat_like.template.graph import components
from heat_like.template.problems import Problem, Report, TemplateError
from heat_like.template.scope import Identity

_WORDS = {Change.NOTHING: "unchanged", Change.UPDATE: "updated", Change.REPLACE: "replaced", Change.CREATE: "added"}


@dataclass
class Planned:
    """`copy` is what is there now, and `resource` and `desired` what the template asks for."""

    path: list[str]
    change: str
    stack: Stack | None
    copy: Copy | None
    resource: ResourceBlueprint | None = None
    desired: Desired | None = None
    node: NodeChange | None = None


class _Forecast:
    """The resources of a stack as its dependents would find them."""

    def __init__(self, view: StackView | None) -> None:
        self._view = view
        self.changes: dict[str, Change] = {}
        self.nested: set[str] = set()

    def reference(self, name: str) -> Answer:
        keeps_id = Change.NOTHING if name in self.nested else Change.UPDATE
        if self._view and self.changes.get(name, Change.CREATE) <= keeps_id:
            return self._view.reference(name)
        return UNKNOWN, False

    def has_failed(self, name: str) -> bool:
        return False

    def attribute(self, name: str, path: list[Any]) -> Answer:
        if self._view and self.changes.get(name) is Change.NOTHING:
            return self._view.attribute(name, path)
        return UNKNOWN, False


def preview(
    runtime: Runtime, stack: Stack | None, plan: StackPlan, path: list[str], converges: bool | None = None
) -> list[Planned]:
    """`stack` is None where one would be made. No cloud is asked if `converges` is None."""
    add_implicit_edges(plan)
    resources = plan.blueprint.resources
    stored = runtime.tree.names(stack) if stack else {}
    forecast = _Forecast(runtime.view(stack) if stack else None)
    planned: list[Planned] = []
    if topology := plan.blueprint.topology:
        specs = topology.specs(lambda key: runtime.store.vault.digest(plan.site.surroundings.files[key]))
        for name, node in plan_nodes(stored, specs, keeps_nodes=False).items():
            planned.append(
                Planned([*path, name], node.change, stack, stored[name][0] if name in stored else None, node=node)
            )
    named = {item.path[-1] for item in planned}
    for name, *_ in components({name: resource.requires for name, resource in resources.items()}):
        resource, problems = resources[name], list[Problem]()
        desired = evaluate_resource(plan, resource, plan.bind(resource), forecast, problems)
        if problems:
            raise TemplateError(*problems)
        if desired.properties is UNKNOWN:
            desired.properties = dict.fromkeys(desired.binding.type.properties, UNKNOWN)
        copies = stored.get(name, [])
        doubted = [] if converges is None or resource.external_id else to_observe(copies, desired, converges)
        choice = choose(copies, desired, {copy.id: _observed(runtime, copy) for copy in doubted}, bool(converges))
        change, inner = choice.change, list[Planned]()
        before = [other for copy in copies for other in followed(copy.implementation, copy.details.properties)]
        if any(forecast.changes.get(other) is Change.REPLACE for other in before):
            change = Change.REPLACE
        if resource.external_id is not None and change is not Change.CREATE:
            change = Change.NOTHING
        if isinstance(desired.binding.type, NestedType) and resource.is_certain:
            forecast.nested.add(name)
            inner, is_redefined = _preview_child(
                runtime, plan, resource, desired, choice.copy, [*path, name], converges
            )
            if change is Change.NOTHING and (is_redefined or any(item.change != "unchanged" for item in inner)):
                change = Change.UPDATE
        forecast.changes[name] = change
        present = stored[name][0] if name in stored else None
        planned += [Planned([*path, name], _WORDS[change], stack, present, resource, desired), *inner]
        if present and change is Change.REPLACE:
            planned += _deletions(runtime, present, path)[1:]
    for name, copies in stored.items():
        if name not in resources and name not in named:
            planned += _deletions(runtime, copies[0], path)
    return planned


def _observed(runtime: Runtime, copy: Copy) -> Observation | None:
    try:
        return runtime.observe(copy)
    except StepFailed as error:
        raise HeatLikeError(f"cannot read {copy.name} back: {error}") from None


def _preview_child(
    runtime: Runtime,
    plan: StackPlan,
    resource: ResourceBlueprint,
    desired: Desired,
    copy: Copy | None,
    path: list[str],
    converges: bool | None,
) -> tuple[list[Planned], bool]:
    """The changes inside a nested stack, and whether its template or parameters differ."""
    kind, properties = desired.binding.type, desired.properties
    child = runtime.tree.stack(copy.child_id) if copy and copy.child_id else None
    if isinstance(kind, GroupType):
        members, each = kind.samples(properties, desired.secrecy)
        if not members or holds_unknown([value for key, value in properties.items() if key != kind.passed_on]):
            return [], True
        plan.charge_members(resource, properties[kind.passed_on], len(members) * each)
        view = _Forecast(None) if child is None else runtime.view(child)
        names = kind.next_data(properties, copy.details.data if copy else {}, view)["names"]
        child_plan = plan.open_group(resource, kind.members(properties, desired.secrecy, names))
        return preview(runtime, child, child_plan, path, converges), False
    if plan.template_of(resource, kind, properties, desired.secrecy) is None:
        return [], True
    report, identity = Report(), identity_of(child) if child else Identity()
    child_plan = plan.open_template(
        resource, desired.binding, properties, desired.secrecy, desired.facade, identity, report
    )
    report.raise_errors()
    scope, old = child_plan.scope, child.definition if child else None
    is_same = (
        old
        and old.template == runtime.store.vault.digest(scope.template.text)
        and same(old.parameters, scope.bindings.parameters)
    )
    return preview(runtime, child, child_plan, path, converges), not is_same


def _deletions(runtime: Runtime, copy: Copy, path: list[str]) -> list[Planned]:
    path = [*path, copy.name]
    planned = [Planned(path, "deleted", runtime.tree.stack(copy.stack_id), copy)]
    if copy.child_id and (child := runtime.tree.stack(copy.child_id)):
        for copies in runtime.tree.names(child).values():
            planned += _deletions(runtime, copies[0], path)
    return planned
