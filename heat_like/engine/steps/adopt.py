"""The steps of an adoption: each resource gets the rows that its create would have left, from an export."""

import json
from typing import Any

from heat_like.engine.runs.ledger import Ledger
from heat_like.engine.runs.operation import OpenStack, Operation
from heat_like.engine.runs.walk import Task
from heat_like.engine.steps.converge import Converger
from heat_like.plan.tree.desired import Desired
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import ADOPT, COMPLETE, CREATE, DELETE, FAILED, IN_PROGRESS, INIT, SUSPEND, Copy, Stack
from heat_like.resources.contract import StepFailed, describe
from heat_like.resources.nested import GroupType, NestedType, Rollout
from heat_like.secrecy import scrubbed
from heat_like.template.blueprint import ResourceBlueprint

_Entry = dict[str, Any]


class Adopter(Converger):
    creation = ADOPT

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self._exported: _Entry = json.loads(operation.runtime.store.content(str(self._goal.terms.adoption)))

    def converge(self, stack: Stack, plan: StackPlan) -> Task:
        yield from super().converge(stack, plan)
        if not plan.blueprint.topology:
            report_unadopted(self._ledger, stack, self._entries(stack).keys() - plan.blueprint.resources)

    def deploy(self, stack: Stack, plan: StackPlan) -> Task:
        from heat_like.engine.topology.transfer import adopt_nodes  # it loads all of TOSCA

        adopt_nodes(self._operation, stack, plan, self._entries(stack))
        yield from ()

    def _converge_resource(self, opened: OpenStack, resource: ResourceBlueprint) -> Task:
        copy, entry = self._copies(opened, resource)[0], self._entries(opened.stack).get(resource.definition.name)
        if copy.goal == self._goal.number and not copy.child_id:
            yield from self._outcome(copy, resource)
            return
        if resource.external_id is not None:
            self._borrow(opened, resource, [copy], self._desired(opened, resource))
            return
        if entry is None:
            raise StepFailed("the export has no such resource")
        if _was_never_made(entry):
            return
        desired = self._desired(opened, resource)
        is_nested = isinstance(desired.binding.type, NestedType)
        if is_nested and "resources" not in entry:
            raise StepFailed("the export lacks its nested stack: put that stack's own export in its place")
        if not is_nested and ("resources" in entry or entry.get("type", copy.type_name) != copy.type_name):
            raise StepFailed(f"the export has {entry.get('type', 'a nested stack')} in its place")
        self._install(opened, resource, copy, desired)
        copy.details.is_suspended = entry.get("action") == SUSPEND
        if is_nested:
            yield from self._nest(opened, resource, copy, desired, copy.goal == self._goal.number)
        else:
            self._take_over(copy, desired, entry)

    def _take_over(self, copy: Copy, desired: Desired, entry: _Entry) -> None:
        details = copy.details
        details.properties, details.secrecy = desired.properties, desired.secrecy
        step = self._operation.runtime.step_of(copy)
        step.physical_id, step.data = entry.get("resource_id"), entry.get("resource_data") or {}
        try:
            adopted = desired.binding.type.adopt(step, entry.get("metadata") or {})
        except StepFailed as error:
            raise StepFailed(scrubbed(describe(error), details.properties, details.secrecy)) from None
        copy.goal = self._goal.number
        self._ledger.set_copy(copy, ADOPT, IN_PROGRESS)
        copy.physical_id = adopted.physical_id or step.physical_id
        details.data = step.data if adopted.data is None else adopted.data
        self._ledger.set_copy(copy, ADOPT, COMPLETE)
        if entry.get("status", COMPLETE) != COMPLETE:
            # It is recorded, so that the next update replaces it and deletes it.
            copy.goal = 0
            self._ledger.set_copy(copy, ADOPT, FAILED, f"it was {entry.get('action')}_{entry['status']} in the export")

    def _rollout(self, kind: GroupType, copy: Copy, desired: Desired) -> Rollout | None:
        return None

    def _data(self, copy: Copy, kind: GroupType, properties: dict[str, Any]) -> dict[str, Any]:
        return kind.adopted_data(properties, list(self._entries(self._ledger.stacks[str(copy.child_id)])))

    def _entries(self, stack: Stack) -> dict[str, _Entry]:
        entries = self._exported
        for name in self._ledger.path(stack.id, "")[:-1]:
            entries = entries[name]["resources"]
        return entries


def report_unadopted(ledger: Ledger, stack: Stack, left_out: set[str]) -> None:
    if left_out:
        names = ", ".join(sorted(left_out))
        ledger.set_stack(stack, ADOPT, IN_PROGRESS, f"Not adopted, as the template lacks them: {names}")


def _was_never_made(entry: _Entry) -> bool:
    action, is_complete = entry.get("action"), entry.get("status", COMPLETE) == COMPLETE
    if action == INIT or (action == DELETE and is_complete):
        return True
    return action == CREATE and not is_complete and not entry.get("resource_id") and "resources" not in entry
