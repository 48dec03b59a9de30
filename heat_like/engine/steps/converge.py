"""The forward steps of a create, an update or a rollback: each resource becomes what its template says."""

import time
from collections.abc import Iterable
from typing import Any

from heat_like.engine.renaming.following import follow_template
from heat_like.engine.runs.operation import OpenStack, Operation, is_transient
from heat_like.engine.runs.resting import rest_of
from heat_like.engine.runs.walk import Graph, StepFailure, Task
from heat_like.engine.stacks.stored_inputs import define, identity_of, imported_names
from heat_like.engine.steps import replacement
from heat_like.engine.steps.actions import ACTIONS
from heat_like.engine.steps.followers import undo_followers, with_undoing
from heat_like.engine.steps.rollout import roll
from heat_like.engine.topology.deployer import Deployer
from heat_like.plan.choices.changes import Change, Choice, choose, same, to_observe
from heat_like.plan.tree.desired import Desired, evaluate_resource
from heat_like.plan.tree.implicit import add_implicit_edges
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import (
    CHECK,
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    INIT,
    ROLLBACK,
    UPDATE,
    Copy,
    Definition,
    Stack,
)
from heat_like.resources.contract import ResourceType, StepFailed, describe
from heat_like.resources.nested import GroupType, NestedType, Rollout
from heat_like.template.blueprint import ResourceBlueprint, check_outputs
from heat_like.template.problems import Problem, Report, TemplateError

_SUPERSEDED = "Cancelled by a newer request"


class Converger:
    # The action that gives a resource its first object.
    creation = CREATE

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._ledger, self._effects, self._goal = operation.ledger, operation.effects, operation.goal
        self._resource_count = 0

    def converge(self, stack: Stack, plan: StackPlan) -> Task:
        if plan.blueprint.topology:
            yield from self.deploy(stack, plan)
            return
        graph = self.graph(opened := self.open(stack, plan), plan.blueprint.resources)
        if plan.scope.definitions.is_translated:
            yield from with_undoing(self._operation, opened, graph)
        else:
            yield graph

    def deploy(self, stack: Stack, plan: StackPlan) -> Task:
        yield from Deployer(self._operation, stack, plan).deploy()

    def open(self, stack: Stack, plan: StackPlan) -> OpenStack:
        resources = plan.blueprint.resources
        self._resource_count += len(resources)
        plan.check_size(self._resource_count, None)
        add_implicit_edges(plan)
        follow_template(self._ledger, self._operation.runtime.store, self._goal, stack, resources)
        opened = self._operation.opened[stack.id] = OpenStack(
            stack, plan, self._operation.runtime.view(stack, plan.scope), resources
        )
        current = {name: self._copies(opened, resource)[0] for name, resource in resources.items()}
        for name, copy in current.items():
            if copy.action == INIT:
                self._link(opened, resources[name], copy)
        return opened

    def graph(self, opened: OpenStack, names: Iterable[str]) -> Graph:
        """The steps of these resources, which must need no others."""
        resources = opened.plan.blueprint.resources
        return Graph(
            {name: resources[name].requires for name in names}, lambda name: self._step(opened, resources[name])
        )

    def _step(self, opened: OpenStack, resource: ResourceBlueprint) -> Task:
        """Whatever goes wrong before a resource is touched leaves a healthy one healthy."""
        try:
            yield from self._converge_resource(opened, resource)
        except StepFailure:
            raise
        except Exception as error:
            if is_transient(error):
                raise
            copy, cause = self._copies(opened, resource)[0], describe(error)
            action = UPDATE if copy.exists else self.creation
            if copy.exists or copy.id in self._effects.in_flight:
                self._ledger.note(copy, action, FAILED, cause)
            else:
                copy.goal = self._goal.number
                self._ledger.set_copy(copy, action, FAILED, cause)
            where = None if isinstance(error, TemplateError) else resource.definition.where
            raise self._operation.failure(copy, action, cause, where, error) from None

    def _converge_resource(self, opened: OpenStack, resource: ResourceBlueprint) -> Task:
        hooks, copy = opened.plan.registry.hooks(resource.definition.name), self._copies(opened, resource)[0]
        # A run that is taken over must not evaluate again what it has begun: random() would give another value.
        if copy.goal != self._goal.number:
            yield from self._begin(opened, resource, hooks)
        elif copy.child_id:
            desired = self._desired(opened, resource)
            desired.properties = copy.details.properties
            yield from self._nest(opened, resource, copy, desired, is_resumed=True)
        else:
            yield from self._outcome(copy, resource)
        if hooks:
            copy = self._copies(opened, resource)[0]
            if copy.goal == self._goal.number and (hook := f"post-{copy.action.lower()}") in hooks:
                yield from self._operation.pauses.hook(copy, hook)

    def _begin(self, opened: OpenStack, resource: ResourceBlueprint, hooks: list[str]) -> Task:
        copies = self._copies(opened, resource)
        if "pre-update" in hooks and copies[0].exists:
            yield from self._operation.pauses.hook(copies[0], "pre-update")
        desired = self._desired(opened, resource)
        if self._effects.in_flight:
            # A copy that this very goal has acted on, and that is not current, is in cleanup.
            yield from self._settle([copy for copy in copies if copy.goal != self._goal.number], desired)
        copies = self._idle_copies(opened, resource)
        if resource.external_id is not None:
            self._borrow(opened, resource, copies, desired)
            return
        converges = self._goal.terms.converges
        seen = yield from replacement.observe(self._operation, to_observe(copies, desired, converges))
        choice = choose(copies, desired, seen, converges)
        if choice.change in (Change.UPDATE, Change.REPLACE):
            word = choice.change.name.lower()
            if word in opened.plan.registry.restricted_actions(resource.definition.name):
                raise StepFailed(f"{word} is restricted for resource.")
        if choice.change is Change.REPLACE and any(map(self._goal.terms.protects, copies)):
            raise StepFailed(f"--no-replace forbids replacing it: {choice.reason}")
        if "pre-create" in hooks and choice.copy is None:
            yield from self._operation.pauses.hook(self._copies(opened, resource)[0], "pre-create")
        if copies and copies[0].exists and choice.copy is not copies[0]:
            yield from undo_followers(self._operation, opened, copies[0], seen)
        copy = choice.copy or self._new_copy(opened, resource, copies)
        self._install(opened, resource, copy, desired)
        if isinstance(desired.binding.type, NestedType):
            yield from self._nest(opened, resource, copy, desired, is_resumed=False)
        elif choice.change is not Change.NOTHING:
            if choice.copy is None and len(all_copies := list(self._copies(opened, resource))) > 1:
                yield from replacement.make_way(self._operation, copy, all_copies, desired, seen)
            self._act(opened, copy, desired, choice)
            yield from self._outcome(copy, resource)

    def _idle_copies(self, opened: OpenStack, resource: ResourceBlueprint) -> list[Copy]:
        return [copy for copy in self._copies(opened, resource) if copy.id not in self._effects.in_flight]

    def _desired(self, opened: OpenStack, resource: ResourceBlueprint) -> Desired:
        problems: list[Problem] = []
        desired = evaluate_resource(opened.plan, resource, opened.plan.bind(resource), opened.view, problems)
        if problems:
            raise TemplateError(*problems)
        return desired

    def _settle(self, copies: list[Copy], desired: Desired) -> Task:
        """Let a step of an earlier goal finish if it leads the right way, and stop it if not."""
        for copy in copies:
            # Stopping a check would leave a healthy resource failed.
            if (intent := self._effects.in_flight.get(copy.id)) and intent.action not in ACTIONS:
                is_wanted = copy.implementation == desired.binding.implementation and intent.action != DELETE
                if not (is_wanted and same(intent.order.properties, desired.properties)):
                    self._effects.abort(copy.id, _SUPERSEDED)
        for copy in copies:
            yield from self._effects.wait(copy)

    def _act(self, opened: OpenStack, copy: Copy, desired: Desired, choice: Choice) -> None:
        details, kind, copy.goal = copy.details, desired.binding.type, self._goal.number
        action = UPDATE if choice.change is Change.UPDATE else CREATE
        is_as_stored = action == UPDATE and copy.status == COMPLETE and choice.observed is None
        if is_as_stored and not details.is_displaced and same(details.properties, desired.properties):
            # Only the metadata changed, which is stored already.
            self._ledger.set_copy(copy, UPDATE, IN_PROGRESS)
            self._ledger.set_copy(copy, UPDATE, COMPLETE)
        elif kind.has_effects:
            wanted = sorted(opened.wanted.get(copy.name, ()))
            displaced = replacement.displace(
                self._operation, copy, self._ledger.names(opened.stack)[copy.name], desired
            )
            order = self._effects.start(copy, action, desired.properties, desired.secrecy, wanted)
            order.observed, order.displaced = choice.observed, displaced
        else:
            previous = details.properties if action == UPDATE and copy.status == COMPLETE else None
            details.properties, details.secrecy = desired.properties, desired.secrecy
            self._operation.run_here(copy, action, previous)

    def _outcome(self, copy: Copy, resource: ResourceBlueprint) -> Task:
        action = copy.action
        error = yield from self._effects.wait(copy)
        if error is not None or copy.status == FAILED:
            raise self._operation.failure(copy, action, error or copy.reason, resource.definition.where)

    def _borrow(self, opened: OpenStack, resource: ResourceBlueprint, copies: list[Copy], desired: Desired) -> None:
        """An external resource is only recorded: never created, changed or deleted."""
        copy = next((copy for copy in copies if copy.physical_id == resource.external_id), None)
        if copy is None and any(copy.exists for copy in copies):
            raise StepFailed("external_id cannot change to the id of another object")
        copy = copy or self._new_copy(opened, resource, copies)
        was_external = copy.details.is_external
        self._install(opened, resource, copy, desired)
        if not was_external:
            copy.physical_id, copy.details.properties = resource.external_id, desired.properties
            copy.details.secrecy = desired.secrecy
            self._ledger.set_copy(copy, CHECK, COMPLETE)

    def _nest(
        self, opened: OpenStack, resource: ResourceBlueprint, copy: Copy, desired: Desired, is_resumed: bool
    ) -> Task:
        ledger = self._ledger
        if is_resumed and copy.status == FAILED:
            raise StepFailure(copy.reason)
        child = ledger.stacks[copy.child_id] if copy.child_id else ledger.add_stack(opened.stack, copy.name)
        action = copy.action if is_resumed else UPDATE if copy.child_id else self.creation
        kind = desired.binding.type
        own_timeout = kind.timeout_mins(desired.properties) if isinstance(kind, NestedType) else None

        def begin() -> None:
            copy.goal, copy.child_id, copy.physical_id = self._goal.number, child.id, child.id
            copy.details.properties, copy.details.secrecy = desired.properties, desired.secrecy
            copy.details.is_stale, child.updated_at = False, time.time() if action == UPDATE else None
            child.timeout_mins = own_timeout or opened.stack.timeout_mins
            ledger.set_nested(copy, action, IN_PROGRESS)

        if rest := None if is_resumed else rest_of(self._operation, opened, copy, desired):
            ledger.resting[child.id] = begin
        elif not is_resumed:
            begin()
        if own_timeout:
            self._operation.deadlines[copy.id] = (child.updated_at or child.created_at) + own_timeout * 60
        try:
            yield from self._converge_child(opened, resource, copy, desired, is_resumed)
        except Exception as error:
            if is_transient(error):
                raise
            failure = (
                error
                if isinstance(error, StepFailure)
                else self._operation.failure(copy, action, describe(error), error=error)
            )
            self._leave(copy, kind, FAILED, failure.reason)
            raise failure from None
        if rest and child.id in ledger.resting and rest.is_undisturbed():
            del ledger.resting[child.id]
            return
        self._leave(copy, kind, COMPLETE, "")

    def _leave(self, copy: Copy, kind: ResourceType, status: str, reason: str) -> None:
        self._ledger.wake(str(copy.child_id))
        self._operation.deadlines.pop(copy.id, None)
        if isinstance(kind, GroupType):
            copy.details.data = kind.settled_data(copy.details.data)
        if copy.status != status:
            self._ledger.set_nested(copy, copy.action, status, reason)

    def _converge_child(
        self, opened: OpenStack, resource: ResourceBlueprint, copy: Copy, desired: Desired, is_resumed: bool
    ) -> Task:
        kind, child = desired.binding.type, self._ledger.stacks[str(copy.child_id)]
        plan = self._open_child(opened, resource, copy, child, desired, is_resumed)
        if not isinstance(kind, GroupType) or not (rollout := self._rollout(kind, copy, desired)):
            yield from self.converge(child, plan)
            return

        def plan_spares(taken: list[str], count: int) -> dict[str, ResourceBlueprint]:
            names = kind.spare_names(copy.details.data | {"names": taken}, count)
            return opened.plan.open_group(
                resource, kind.members(desired.properties, desired.secrecy, names)
            ).blueprint.resources

        yield from roll(self._operation, self, copy, plan, rollout, plan_spares)

    def _rollout(self, kind: GroupType, copy: Copy, desired: Desired) -> Rollout | None:
        return kind.rollout(desired.properties, desired.update_policy, copy.action == CREATE)

    def _open_child(
        self,
        opened: OpenStack,
        resource: ResourceBlueprint,
        copy: Copy,
        child: Stack,
        desired: Desired,
        is_resumed: bool,
    ) -> StackPlan:
        kind, properties = desired.binding.type, desired.properties
        if isinstance(kind, GroupType):
            data = copy.details.data if is_resumed else self._data(copy, kind, properties)
            size = len(data["names"]) if is_resumed else kind.size(properties, data)
            opened.plan.check_size(self._resource_count + size, resource.definition.where)
            opened.plan.charge_members(resource, properties[kind.passed_on], size)
            if not is_resumed:
                self._set_data(copy, kind.next_data(properties, data, self._operation.runtime.view(child)))
            return opened.plan.open_group(
                resource, kind.members(properties, desired.secrecy, copy.details.data["names"])
            )
        report, pins = Report(), dict(child.definition.pins) if is_resumed else None
        plan = opened.plan.open_template(
            resource, desired.binding, properties, desired.secrecy, desired.facade, identity_of(child), report, pins
        )
        template = plan.scope.template
        if "Fn::ImportValue" in template.functions:  # what the outputs import must be pinned now
            check_outputs(plan.blueprint, report)
        report.raise_errors()
        self._define(child, define(plan.scope, self._ledger.add_content), template.description)
        return plan

    def _define(self, child: Stack, definition: Definition, description: str) -> None:
        is_changed = not same(vars(child.definition), vars(definition))
        child.definition, child.description = definition, description
        if is_changed:
            self._ledger.save_stack(child)
        self._operation.new_imports.update(imported_names(definition))

    def _data(self, copy: Copy, kind: GroupType, properties: dict[str, Any]) -> dict[str, Any]:
        """A group remembers the names that it removed. A rollback must forget those of the failed update."""
        undo = copy.details.undo
        is_undone = self._goal.action == ROLLBACK and undo and undo[0] == self._goal.last_good_number
        return undo[1] if undo and is_undone else copy.details.data

    def _set_data(self, copy: Copy, data: dict[str, Any]) -> None:
        details = copy.details
        if (
            details.data
            and data != details.data
            and (not details.undo or details.undo[0] != self._goal.last_good_number)
        ):
            details.undo = [self._goal.last_good_number, details.data]
        details.data = data

    def _copies(self, opened: OpenStack, resource: ResourceBlueprint) -> list[Copy]:
        """Never none: a resource that is new, or that an earlier goal has just deleted, gets one that waits."""
        return self._ledger.names(opened.stack).get(resource.definition.name) or [self._new_copy(opened, resource, [])]

    def _new_copy(self, opened: OpenStack, resource: ResourceBlueprint, copies: list[Copy]) -> Copy:
        if copies and copies[0].action == INIT:
            return copies[0]
        definition = resource.definition
        return self._ledger.add_copy(opened.stack, definition.name, definition.type_name, self._goal.number)

    def _install(self, opened: OpenStack, resource: ResourceBlueprint, copy: Copy, desired: Desired) -> None:
        """Make the copy current, and store what can change without a step."""
        self._ledger.make_current(copy)
        self._link(opened, resource, copy)
        details, definition = copy.details, resource.definition
        before = (copy.type_name, copy.implementation, vars(details).copy())
        copy.type_name, copy.implementation = definition.type_name, desired.binding.implementation
        details.metadata, details.metadata_secrecy = desired.metadata, desired.metadata_secrecy
        details.deletion_policy, details.replace_policy = resource.deletion_policy, resource.replace_policy
        details.delete_hooks = opened.plan.registry.delete_hooks(copy.name)
        details.description, details.is_external = definition.description, resource.external_id is not None
        details.node = None
        if details.secrecy != desired.secrecy and details.properties == desired.properties:
            details.secrecy = desired.secrecy
        if before != (copy.type_name, copy.implementation, vars(details)):
            self._ledger.save(copy)

    def _link(self, opened: OpenStack, resource: ResourceBlueprint, copy: Copy) -> None:
        names = self._ledger.names(opened.stack)
        self._ledger.set_requires(copy, [names[name][0].id for name in resource.requires])
