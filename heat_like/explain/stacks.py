"""The stacks that an explanation passes through. Each is opened when something first leads into it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from heat_like.explain.foresight import Foresight
from heat_like.explain.paths import Focus, picked
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.tree.desired import Desired, evaluate_resource
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import Copy
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import GroupType, IncludingType, Member, NestedType, TemplateResource
from heat_like.secrecy import Secrecy, joined
from heat_like.template.blueprint import ResourceBlueprint, build_blueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, Resources, holds_unknown
from heat_like.template.problems import LimitExceeded, Problem, Report, TemplateError
from heat_like.template.scope import Identity, Scope
from heat_like.template.template import Template

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology


class Running(Protocol):
    """A stack in the store. Its resources go by the names that its template has for them."""

    @property
    def scope(self) -> Scope: ...

    @property
    def has_template(self) -> bool:
        """A group's stack has none, and nor has one whose parameters were refused."""

    def resources(self, topology: Topology | None) -> Resources: ...

    def copy(self, name: str) -> Copy | None:
        """The resource's row, if it exists."""

    def child(self, name: str) -> Running | None: ...


@dataclass
class Shared:
    """What the stacks of one explanation share. `opened` counts the templates that it has opened."""

    inputs: Inputs
    opened: int = 0
    # The names among `parameter_defaults` that any template hides, once they are looked for.
    hidden_defaults: set[str] | None = None


class Stack:
    """A stack, running or foreseen. `holder` is the resource of `parent` that it stands behind.

    A group's stack has `members`, and its type's `data`. Without `data`, the members are only samples.
    """

    def __init__(
        self, plan: StackPlan, shared: Shared, running: Running | None, parent: Stack | None = None, holder: str = ""
    ) -> None:
        self.plan, self.scope, self.shared, self.running = plan, plan.scope, shared, running
        self.parent, self.holder = parent, holder
        self.prefix: str = f"{parent.name_of(holder)}." if parent else ""
        self.members: dict[str, Member] | None = None
        self.data: dict[str, Any] | None = {}
        self.resources = running.resources(plan.blueprint.topology) if running else Foresight(self)
        self._desired: dict[str, tuple[Desired, list[Problem]]] = {}
        self._children: dict[str, Stack | None] = {}

    def name_of(self, resource: str) -> str:
        section = self.scope.template.resources_section if self.members is None else ""
        return f"{self.prefix}{section or 'resources'}.{resource}"

    def kind(self, name: str) -> ResourceType | None:
        """Nothing for a resource that is switched off, or whose type is not installed."""
        with suppress(KeyError, TemplateError):
            return self.plan.bind(self.plan.blueprint.resources[name]).type
        return None

    def copy(self, name: str) -> Copy | None:
        return self.running.copy(name) if self.running else None

    def desired(self, name: str) -> tuple[Desired, list[Problem]]:
        """The resource must have a `kind`. Those that it reads come first, so that a chain needs no recursion."""
        resources, pending = self.plan.blueprint.resources, [name]
        while pending:
            self.scope.budget.tick()
            if (last := pending[-1]) in self._desired:
                pending.pop()
            elif needed := [] if self.running else [one for one in resources[last].requires if self._is_due(one)]:
                pending += needed
            else:
                problems: list[Problem] = []
                desired = evaluate_resource(
                    self.plan, resources[last], self.plan.bind(resources[last]), self.resources, problems
                )
                self._desired[last] = desired, problems
        return self._desired[name]

    def properties(self, name: str) -> tuple[Any, Secrecy]:
        """Those that the resource has, or else those that it would get."""
        if copy := self._copy_of_its_type(name):
            return copy.details.properties, copy.details.secrecy
        desired = self.desired(name)[0]
        return desired.properties, desired.secrecy

    def gives(self, name: str, path: Focus) -> bool:
        """Whether the resource has a value at this path of its properties."""
        return picked(self.properties(name), path)[0] is not None

    def child(self, name: str) -> Stack | None:
        """Nothing if the resource is no nested stack, or its template is unknown."""
        if name not in self._children:
            kind = self.kind(name)
            try:
                self._children[name] = self._open(name, kind) if isinstance(kind, NestedType) else None
            except LimitExceeded:
                raise
            except TemplateError:
                self._children[name] = None
        return self._children[name]

    def is_open(self, name: str) -> bool:
        return name in self._children

    def passed_at(self, member: str) -> Focus:
        """For a group's stack: where the member's properties are among those of the group."""
        assert self.members is not None
        assert self.parent is not None
        path, kind = self.members[member].path, self.parent.kind(self.holder)
        if not path or not isinstance(kind, GroupType):
            return ()
        return (*path, "properties") if path[0] == kind.passed_on else (kind.passed_on,)

    def hidden_inside(self, name: str) -> Secrecy:
        """The properties that a nested template declares hidden, wherever their values come from."""
        if name not in self.plan.blueprint.resources:
            return self._hidden_if_switched_on(name)
        if not isinstance(kind := self.kind(name), NestedType):
            return False
        desired, resource = self.desired(name)[0], self.plan.blueprint.resources[name]
        properties = dict.fromkeys(kind.properties, UNKNOWN) if desired.properties is UNKNOWN else desired.properties
        hidden: Secrecy = False
        path: Focus = ()
        if isinstance(kind, GroupType):
            group = self._group(name, kind.samples(properties, False)[0], None)
            for member in group.members or ():
                hidden, path = joined(hidden, group.hidden_inside(member)), group.passed_at(member)
        else:
            hidden = self._hidden_parameters(self.plan.template_of(resource, kind, properties, desired.secrecy))
            path = (kind.parameters_property,) if isinstance(kind, IncludingType) else ()
        for key in reversed(path) if hidden else ():
            hidden = {key: hidden}
        return hidden or False

    def _hidden_if_switched_on(self, name: str) -> Secrecy:
        """All of them where a property names the template, since nothing of such a resource is evaluated."""
        resource = ResourceBlueprint(self.scope.definitions.resources[name])
        try:
            kind = self.plan.bind(resource).type
        except TemplateError:
            return False
        if isinstance(kind, GroupType | IncludingType):
            return True
        return isinstance(kind, TemplateResource) and self._hidden_parameters(kind.template)

    def _hidden_parameters(self, template: Template | None) -> Secrecy:
        declared = self.plan.site.parameters_of(template) if template else {}
        return {key: True for key, parameter in declared.items() if parameter.hidden} or False

    def _copy_of_its_type(self, name: str) -> Copy | None:
        """An update that has failed may have given the template another type than the row has."""
        copy, binding = self.copy(name), self.plan.bind(self.plan.blueprint.resources[name])
        return copy if copy and copy.implementation == binding.implementation else None

    def _is_due(self, name: str) -> bool:
        return name not in self._desired and Foresight.can_tell(self.kind(name))

    def _open(self, name: str, kind: NestedType) -> Stack:
        plan, resource, copy = self.plan, self.plan.blueprint.resources[name], self._copy_of_its_type(name)
        running = self.running.child(name) if self.running and copy else None
        properties, secrecy = self.properties(name)
        if properties is UNKNOWN:
            properties = dict.fromkeys(kind.properties, UNKNOWN)
        if isinstance(kind, GroupType):
            data = copy.details.data if running and copy else self._foreseen(name, kind, properties)
            members = (
                kind.samples(properties, secrecy)[0] if data is None else kind.stored_members(properties, secrecy, data)
            )
            child = self._group(name, members, running)
            child.data = data
            return child
        self.shared.opened += 1
        binding, report = plan.bind(resource), Report(offline=True, values_optional=True)
        if running and running.has_template:
            registry, scope = plan.registry.below(name, binding.alias), running.scope
            inner = StackPlan(
                plan.site, build_blueprint(scope, report), registry, scope.template.resource_keys, plan.depth + 1
            )
        elif plan.template_of(resource, kind, properties, secrecy) is None:
            raise TemplateError(Problem("its template is unknown"))
        else:
            self.scope.budget.add_running_stack()
            facade = self.desired(name)[0].facade
            inner = plan.open_template(resource, binding, properties, secrecy, facade, Identity(), report)
        return Stack(inner, self.shared, running, self, name)

    def _foreseen(self, name: str, kind: GroupType, properties: dict[str, Any]) -> dict[str, Any] | None:
        """Nothing while the members' number or types are unknown, or their names are drawn at random."""
        own = [value for key, value in properties.items() if key != kind.passed_on]
        if holds_unknown(own) or not kind.samples(properties, False)[0]:
            return None
        self.plan.check_size(kind.size(properties, {}), self.plan.blueprint.resources[name].definition.where)
        data, again = (kind.next_data(properties, {}, Foresight(self)) for _ in range(2))
        if data != again:
            return None
        self.plan.charge_members(self.plan.blueprint.resources[name], properties[kind.passed_on], len(data["names"]))
        return data

    def _group(self, name: str, members: dict[str, Member], running: Running | None) -> Stack:
        plan = self.plan.open_group(self.plan.blueprint.resources[name], members)
        group = Stack(plan, self.shared, running, self, name)
        group.members = members
        return group
