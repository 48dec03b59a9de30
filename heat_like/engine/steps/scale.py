"""Resizes the groups that signals have reached, from their rows, and touches nothing else in the tree."""

from typing import Any

from heat_like.engine.runs.operation import OpenStack
from heat_like.engine.runs.walk import Task
from heat_like.engine.stacks.runtime import type_of
from heat_like.engine.steps.cleanup import Cleaner
from heat_like.engine.steps.converge import Converger
from heat_like.plan.tree.desired import Desired
from heat_like.plan.tree.stacks import Binding, Facade, StackPlan
from heat_like.records import COMPLETE, IN_PROGRESS, Copy, Stack
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import GroupType, Rollout
from heat_like.template.blueprint import Blueprint, ResourceBlueprint
from heat_like.template.definitions import ResourceDefinition
from heat_like.template.inputs.registry import Registry


class Scaler(Converger):
    def scale(self) -> Task:
        for copy_id in self._goal.terms.targets:
            # Resizing one group may have removed another that was nested in it.
            if (copy := self._ledger.by_id.get(copy_id)) and copy.child_id:
                yield from self._scale(copy, self._ledger.stacks[copy.child_id])

    def _scale(self, copy: Copy, child: Stack) -> Task:
        details, stack = copy.details, self._ledger.stacks[copy.stack_id]
        self._resource_count = len(self._ledger.by_id) - len(self._ledger.names(child))
        plan = self._plan_around(copy)
        binding = Binding(copy.implementation, type_of(copy))
        desired = Desired(binding, details.properties, details.secrecy, {}, False, Facade({}, False))
        around = OpenStack(stack, plan, self._operation.runtime.view(stack), plan.blueprint.resources)
        if not (is_resumed := copy.goal == self._goal.number):
            self._announce(copy, IN_PROGRESS, "the group is being resized")
        yield from self._nest(around, plan.blueprint.resources[copy.name], copy, desired, is_resumed)

    def _leave(self, copy: Copy, kind: ResourceType, status: str, reason: str) -> None:
        if copy.id in self._goal.terms.targets and copy.status != status:
            self._announce(copy, status, reason or "the group has been resized")
        super()._leave(copy, kind, status, reason)

    def _announce(self, group: Copy, status: str, message: str) -> None:
        """Several signals can add up to one resize, so it is told as the size that they lead to."""
        data = group.details.data
        wanted = data.get("wanted", len(data.get("names", ())))
        capacity = len(self._ledger.names(self._ledger.stacks[str(group.child_id)]))
        details = {"adjustment_type": "exact_capacity", "adjustment": wanted, "capacity": capacity}
        self._ledger.announce_resize(group, status, message, details)

    def _converge_child(
        self, opened: OpenStack, resource: ResourceBlueprint, copy: Copy, desired: Desired, is_resumed: bool
    ) -> Task:
        yield from super()._converge_child(opened, resource, copy, desired, is_resumed)
        if copy.id in self._goal.terms.targets:
            yield from Cleaner(self._operation).clean(self._ledger.stacks[str(copy.child_id)])

    def _converge_resource(self, opened: OpenStack, resource: ResourceBlueprint) -> Task:
        """What is there and well stays as it is."""
        copy = self._copies(opened, resource)[0]
        if copy.goal == self._goal.number or copy.status != COMPLETE or not copy.exists:
            yield from super()._converge_resource(opened, resource)

    def _rollout(self, kind: GroupType, copy: Copy, desired: Desired) -> Rollout | None:
        return None if copy.id in self._goal.terms.targets else super()._rollout(kind, copy, desired)

    def _set_data(self, copy: Copy, data: dict[str, Any]) -> None:
        """No rollback undoes a resize."""
        copy.details.data, copy.details.undo = data, None

    def _plan_around(self, copy: Copy) -> StackPlan:
        """A plan of the stack that holds the group, with the group alone in it."""
        ledger, runtime = self._ledger, self._operation.runtime
        stacks = [ledger.stacks[copy.stack_id]]
        while parent_id := stacks[-1].parent_id:
            stacks.append(ledger.stacks[parent_id])
        registry = Registry.of(runtime.inputs.environment.resource_registry)
        for stack in reversed(stacks[:-1]):
            name = str(stack.parent_resource)
            holders = ledger.names(ledger.stacks[str(stack.parent_id)])[name]
            holder = next(other for other in holders if other.child_id == stack.id)
            is_group = isinstance(type_of(holder), GroupType)
            registry = registry.below(name, "" if is_group else registry.resolve(holder.type_name, name)[1])
        scope = runtime.view(next(stack for stack in stacks if stack.definition.template)).scope
        where = scope.template.top.at(scope.template.resources_section, copy.name)
        blueprint = Blueprint(
            scope, {copy.name: ResourceBlueprint(ResourceDefinition(copy.name, copy.type_name, where))}
        )
        return StackPlan(runtime.site, blueprint, registry, scope.template.resource_keys, stacks[0].depth)
