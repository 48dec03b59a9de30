"""Creates or changes the members of a group in batches."""

from collections.abc import Callable, Iterable
from typing import Protocol

from heat_like.engine.forecasts.forecaster import Forecaster
from heat_like.engine.runs.conclusion import allowed_seconds
from heat_like.engine.runs.operation import OpenStack, Operation
from heat_like.engine.runs.walk import Graph, Task
from heat_like.engine.steps.cleanup import Cleaner
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import CREATE, Copy, Stack
from heat_like.resources.contract import StepFailed
from heat_like.resources.nested import Rollout
from heat_like.template.blueprint import ResourceBlueprint

# Gives so many more members, with names that are not among those taken.
PlanSpares = Callable[[list[str], int], dict[str, ResourceBlueprint]]


class Steps(Protocol):
    def open(self, stack: Stack, plan: StackPlan) -> OpenStack: ...

    def graph(self, opened: OpenStack, names: Iterable[str]) -> Graph: ...


def roll(
    operation: Operation, steps: Steps, group: Copy, plan: StackPlan, rollout: Rollout, plan_spares: PlanSpares
) -> Task:
    """Unlike other cleanup, what a batch has replaced goes before the next one starts: it may hold scarce quota."""
    stack, members = operation.ledger.stacks[str(group.child_id)], plan.blueprint.resources
    queue, spares = list(members), dict[str, ResourceBlueprint]()
    if group.action != CREATE:
        queue, spares = _plan_update(operation, stack, plan, rollout, plan_spares)
    batches = [queue[start : start + rollout.max_batch_size] for start in range(0, len(queue), rollout.max_batch_size)]
    if (len(batches) - 1) * rollout.pause_time >= allowed_seconds(stack, operation.runtime.settings):
        raise StepFailed("the pauses between its batches would take longer than the stack's timeout")
    members |= spares
    opened, cleaner, queued = steps.open(stack, plan), Cleaner(operation), set(queue)
    yield steps.graph(opened, [name for name in members if name not in queued])
    for index, batch in enumerate(batches):
        yield from operation.pauses.rest(group, f"before {batch[0]}", rollout.pause_time if index else 0)
        yield steps.graph(opened, batch)
        yield from cleaner.clean(stack, batch)
    for name in spares:
        del members[name]
    yield from cleaner.clean(stack, spares)


def _plan_update(
    operation: Operation, stack: Stack, plan: StackPlan, rollout: Rollout, plan_spares: PlanSpares
) -> tuple[list[str], dict[str, ResourceBlueprint]]:
    """The members that go in batches, those that have failed first, and the spares that keep enough in service."""
    members, stored, view = plan.blueprint.resources, operation.ledger.names(stack), operation.runtime.view(stack)
    _, foresight = Forecaster(operation.runtime).forecast(stack, plan, [])
    changes = {name: item.change for name, item in foresight.planned.items()}
    new = [name for name in members if changes[name] == "added"]
    changing = [name for name in members if changes[name] in ("updated", "replaced")]
    changing.sort(key=lambda name: not view.has_failed(name))
    queue = changing if rollout.adds_at_once else new + changing
    if not changing:
        return queue, {}
    # Members that leave serve until the end. Those that this goal made are spares from before a takeover.
    leaving = [
        name for name, (copy, *_) in stored.items() if name not in members and copy.born != operation.goal.number
    ]
    needed = min(rollout.min_in_service, len(members)) + min(rollout.max_batch_size, len(changing))
    lacking = needed - len(members) - sum(not view.has_failed(name) for name in leaving)
    return queue, plan_spares([*members, *leaving], lacking) if lacking > 0 else {}
