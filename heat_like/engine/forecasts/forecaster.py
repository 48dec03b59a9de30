"""Forecasts what a create or an update would do. It is the one evaluator, with unknowns for what would change."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from heat_like.engine.forecasts.foresight import Foresight, Planned
from heat_like.engine.forecasts.removals import oldest_first, removals
from heat_like.engine.renaming.following import moves_for
from heat_like.engine.renaming.rows import move
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.stored_inputs import identity_of
from heat_like.errors import HeatLikeError
from heat_like.plan.choices.changes import Change, Choice, followed, same, to_observe
from heat_like.plan.choices.nodes import ADDED, DELETED, REPLACED, UNCHANGED, UPDATED, plan_nodes
from heat_like.plan.choices.unknowns import choose_the_most
from heat_like.plan.tree.desired import Desired, evaluate_resource
from heat_like.plan.tree.implicit import add_implicit_edges
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import IN_PROGRESS, Copy, Stack
from heat_like.resources.contract import Observation, StepFailed
from heat_like.resources.nested import GroupType, NestedType
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.graph import components
from heat_like.template.problems import Problem, Report, TemplateError
from heat_like.template.scope import Identity
from heat_like.template.tosca.compiled.specs import NodeSpec

_WORDS = {Change.NOTHING: UNCHANGED, Change.UPDATE: UPDATED, Change.REPLACE: REPLACED, Change.CREATE: ADDED}
_CHANGES = {word: change for change, word in _WORDS.items()}
_RESTRICTED = "the environment restricts this, so the update would fail here"

Stored = dict[str, list[Copy]]


@dataclass
class _Forecast:
    """That of one stack, while it is made. `planned` takes what is nested too, and `names` only the stack's own.

    `renewed` has the resources that get a new object, and whether that is certain: operations that follow one go too.
    """

    stack: Stack | None
    plan: StackPlan
    path: list[str]
    stored: Stored
    foresight: Foresight
    planned: list[Planned] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    renewed: dict[str, bool] = field(default_factory=dict)

    @property
    def is_group(self) -> bool:
        """A group has no template, and its plan has the scope of the stack around it."""
        return self.stack is not None and self.stack.definition.template is None

    def add(self, name: str, change: str) -> Planned:
        copy = self.stored[name][0] if self.stored.get(name) else None
        self.planned.append(item := Planned([*self.path, name], change, self.stack, copy))
        self.names.add(name)
        return item


class Forecaster:
    """It changes no row. No cloud is asked to read anything back if `converges` is None.

    For `looks_through`, see `Foresight`. `newly_hidden` gathers the stored values of parameters that become hidden.
    """

    def __init__(
        self, runtime: Runtime, converges: bool | None = None, *, keeps_nodes: bool = False, looks_through: bool = False
    ) -> None:
        self._runtime, self._converges, self._keeps_nodes = runtime, converges, keeps_nodes
        self._looks_through, self._resource_count = looks_through, 0
        self.newly_hidden: list[Any] = []

    def forecast(self, stack: Stack | None, plan: StackPlan, path: list[str]) -> tuple[list[Planned], Foresight]:
        """`stack` is None where one would be made. Each resource comes before those that are nested in it."""
        resources, topology, files = plan.blueprint.resources, plan.blueprint.topology, plan.site.surroundings.files
        specs = topology.specs(lambda key: self._runtime.store.vault.digest(files[key])) if topology else {}
        self._resource_count += len(specs or resources)
        plan.check_size(self._resource_count, None)
        add_implicit_edges(plan)
        stored = self._runtime.tree.names(stack) if stack else {}
        if moves := moves_for(stored, specs or resources):
            move(stored := deepcopy(stored), moves, 0)
        self.newly_hidden += _newly_hidden(stack, plan) if stack else []
        foresight = Foresight(self._runtime, stack, plan.scope, self._looks_through)
        forecast = _Forecast(stack, plan, path, stored, foresight)
        if topology:
            self._nodes(forecast, specs)
        self._resources(forecast)
        self._leavers(forecast)
        for old, new in moves.items():
            foresight.planned[new].causes.append(f'it is "{old}" now, and takes the name that this template has for it')
        return forecast.planned, foresight

    def _nodes(self, forecast: _Forecast, specs: dict[str, NodeSpec]) -> None:
        for name, node in plan_nodes(forecast.stored, specs, self._keeps_nodes).items():
            item = forecast.add(name, node.change)
            item.node = node
            if node.change != DELETED:
                item.choice = Choice(_CHANGES[node.change], item.copy if node.change in (UNCHANGED, UPDATED) else None)
                forecast.foresight.planned[name] = item
            forecast.planned += removals(self._runtime, item, forecast.stored.get(name, []))
            if node.change == REPLACED and "replace" in forecast.plan.registry.restricted_actions(name):
                item.causes.append(_RESTRICTED)

    def _resources(self, forecast: _Forecast) -> None:
        resources, renewed = forecast.plan.blueprint.resources, forecast.renewed
        passed: set[str] = set()
        for name in _in_order(resources, forecast.stored):
            passed.add(name)
            copies = forecast.stored.get(name, [])
            leaders = _leaders(forecast, copies, passed) if renewed else {}
            if name in resources:
                item = forecast.add(name, ADDED)
                forecast.planned += self._resource(forecast, item, resources[name], leaders)
                forecast.planned += removals(self._runtime, item, copies)
                forecast.foresight.planned[name] = item
                if copies and copies[0].exists and item.choice.copy is not copies[0]:
                    renewed[name] = item.is_certain
            elif leaders:
                renewed[name] = any(leaders.values())

    def _leavers(self, forecast: _Forecast) -> None:
        """The resources that the template no longer has."""
        definitions, staying = forecast.plan.scope.definitions, forecast.foresight.planned.values()
        owners = {_owner(item.desired.properties) for item in staying if item.desired} - {None}
        for name, copies in oldest_first(forecast.stored):
            if name not in forecast.names:
                item = forecast.add(name, DELETED)
                if definitions.is_translated:
                    # An operation that has left a node which stays is only forgotten.
                    item.is_retained = name not in forecast.renewed and _owner(copies[0].details.properties) in owners
                elif name in definitions.resources and not forecast.is_group:
                    item.causes.append("its condition is false")
                forecast.planned += removals(self._runtime, item, copies)

    def _resource(
        self, forecast: _Forecast, item: Planned, resource: ResourceBlueprint, leaders: dict[str, bool]
    ) -> list[Planned]:
        """Fills in the item. Gives what is nested in it."""
        plan, copies, problems = forecast.plan, forecast.stored.get(resource.definition.name, []), list[Problem]()
        desired = evaluate_resource(plan, resource, plan.bind(resource), forecast.foresight, problems)
        if problems and resource.is_certain:
            raise TemplateError(*problems)
        if desired.properties is UNKNOWN:
            desired.properties = dict.fromkeys(desired.binding.type.properties, UNKNOWN)
        item.resource, item.desired = resource, desired
        item.choice, item.is_certain = self._choose(resource, desired, copies)
        if leaders and item.choice.change is not Change.CREATE:
            # If it no longer waits for a leader, its own step may come first and end the following.
            is_led = any(is_certain and name in resource.requires for name, is_certain in leaders.items())
            item.is_certain = is_led or (item.is_certain and item.choice.change is Change.REPLACE)
            cause = f"it follows {', '.join(leaders)}, which is replaced"
            item.choice = Choice(Change.REPLACE, cause=cause, forced_by=item.choice.forced_by)
        item.change = _WORDS[item.choice.change]
        if item.choice.change.name.lower() in plan.registry.restricted_actions(resource.definition.name):
            item.causes.append(_RESTRICTED)
        if not isinstance(desired.binding.type, NestedType):
            item.is_certain &= all(copy.status != IN_PROGRESS for copy in copies)
            return []
        inner, is_redefined = self._nested(item, plan, resource, desired) if resource.is_certain else ([], True)
        if item.change == UNCHANGED and (is_redefined or any(one.change != UNCHANGED for one in inner)):
            item.change = UPDATED
        item.has_unknown_content |= not resource.is_certain
        for one in inner if item.change == REPLACED and not item.is_certain else ():
            one.is_certain = False
        return inner

    def _choose(self, resource: ResourceBlueprint, desired: Desired, copies: list[Copy]) -> tuple[Choice, bool]:
        if resource.external_id is not None:
            existing = [copy for copy in copies if copy.exists]
            borrowed = next((copy for copy in existing if copy.physical_id == resource.external_id), None)
            return Choice(Change.NOTHING, borrowed or existing[0]) if existing else Choice(Change.CREATE), True
        doubted = [] if self._converges is None else to_observe(copies, desired, self._converges)
        seen = {copy.id: self._observed(copy) for copy in doubted}
        return choose_the_most(copies, desired, seen, bool(self._converges))

    def _observed(self, copy: Copy) -> Observation | None:
        try:
            return self._runtime.observe(copy)
        except StepFailed as error:
            raise HeatLikeError(f"cannot read {copy.name} back: {error}") from None

    def _nested(
        self, item: Planned, plan: StackPlan, resource: ResourceBlueprint, desired: Desired
    ) -> tuple[list[Planned], bool]:
        """The changes inside a nested stack, and whether its template or parameters differ."""
        kind, properties, copy = desired.binding.type, desired.properties, item.choice.copy
        child = self._runtime.tree.stack(copy.child_id) if copy and copy.child_id else None
        if isinstance(kind, GroupType):
            return self._group(item, plan, resource, desired, kind, child), item.has_unknown_content
        if plan.template_of(resource, kind, properties, desired.secrecy) is None:
            item.has_unknown_content = True
            return [], True
        report, identity = Report(), identity_of(child) if child else Identity()
        child_plan = plan.open_template(
            resource, desired.binding, properties, desired.secrecy, desired.facade, identity, report
        )
        report.raise_errors()
        scope, old = child_plan.scope, child.definition if child else None
        inner, foresight = self.forecast(child, child_plan, item.path)
        # An unknown input can decide which resources a loop makes, how many instances a node has, or a translation.
        is_topology = scope.definitions.topology or scope.definitions.is_translated
        if scope.definitions.incomplete or (is_topology and holds_unknown(scope.bindings.parameters)):
            item.has_unknown_content = True
            for one in inner:
                one.is_certain = False
        else:
            item.inner = foresight
        digest = self._runtime.store.vault.digest(scope.template.text)
        return inner, not (old and old.template == digest and same(old.parameters, scope.bindings.parameters))

    def _group(
        self,
        item: Planned,
        plan: StackPlan,
        resource: ResourceBlueprint,
        desired: Desired,
        kind: GroupType,
        child: Stack | None,
    ) -> list[Planned]:
        properties, copy = desired.properties, item.choice.copy
        samples, each = kind.samples(properties, desired.secrecy)
        own = [value for key, value in properties.items() if key != kind.passed_on]
        if holds_unknown(own) or (not samples and holds_unknown(properties[kind.passed_on])):
            item.has_unknown_content = True
            return []
        plan.charge_members(resource, properties[kind.passed_on], len(samples) * each)
        present = self._runtime.view(child) if child else Foresight(self._runtime, None, plan.scope, False)
        before = copy.details.data if copy else {}
        item.data = kind.next_data(properties, before, present)
        names, known = item.data["names"], set(before.get("names", ()))
        new = [name for name in names if name not in known] if kind.has_random_names else []
        if self._looks_through:
            names = [name for name in names if name in known or not new]
            names += [f"(new {number})" for number in range(1, len(new) + 1)]
        inner, foresight = self.forecast(
            child, plan.open_group(resource, kind.members(properties, desired.secrecy, names)), item.path
        )
        item.inner = None if new else foresight
        if child and any(member.change in (UPDATED, REPLACED) for member in foresight.planned.values()):
            item.may_have_spares = _keeps_some_in_service(kind, desired)
        return inner


def _keeps_some_in_service(kind: GroupType, desired: Desired) -> bool:
    if holds_unknown(desired.facade.values["update_policy"]):
        return True
    rollout = kind.rollout(desired.properties, desired.update_policy, False)
    return rollout is not None and rollout.min_in_service > 0


def _newly_hidden(stack: Stack, plan: StackPlan) -> list[Any]:
    declared, old = plan.scope.declared, stack.definition
    shown = (name for name in old.parameters if name not in old.hidden)
    return [old.parameters[name] for name in shown if name in declared and declared[name].hidden]


def _followed_by(copies: list[Copy]) -> list[str]:
    return [other for copy in copies for other in followed(copy.implementation, copy.details.properties)]


def _leaders(forecast: _Forecast, copies: list[Copy], passed: set[str]) -> dict[str, bool]:
    """The renewed resources that these follow. Where an update reverses an order, that may be by way of a later one."""
    names = _followed_by(copies)
    for name in names:
        if name not in passed:
            names += [other for other in _followed_by(forecast.stored.get(name, [])) if other not in names]
    return {name: forecast.renewed[name] for name in names if name in forecast.renewed}


def _in_order(resources: dict[str, ResourceBlueprint], stored: Stored) -> list[str]:
    """An operation comes after what it has followed so far, too."""
    needs: dict[str, Any] = {name: resource.requires for name, resource in resources.items()}
    for name, copies in stored.items():
        if follows := _followed_by(copies):
            needs[name] = [*needs.get(name, ()), *follows]
    return [name for names in components(needs) for name in names]


def _owner(properties: dict[str, Any]) -> str | None:
    """Of an operation in a translated topology."""
    return properties["owner"] if "follows" in properties and isinstance(properties.get("owner"), str) else None
