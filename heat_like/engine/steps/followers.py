"""Undoes the operations of a translated topology before what comes in their place, and while their servers are open."""

from typing import Any

from heat_like.engine.runs.operation import OpenStack, Operation
from heat_like.engine.runs.walk import Graph, Task
from heat_like.engine.steps.cleanup import Cleaner, users_of
from heat_like.plan.choices.changes import Observations, followed
from heat_like.records import DELETE, FAILED, Copy
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.nodes import Literal, entries_of
from heat_like.template.tosca.compiled.specs import OPERATION_STEP

_FILES = ("kind", "primary", "files", "placements", "timeout")


def with_undoing(operation: Operation, opened: OpenStack, forward: Graph) -> Task:
    """The nodes and relationships that have left the template go first.

    An operation that has left one that stays is forgotten: dropping `stop` from a node must not stop it.
    """
    owners = {_written(resource, "owner") for resource in opened.plan.blueprint.resources.values()}
    dropped = _dropped(operation, opened)
    if leaving := {key: copy for key, copy in dropped.items() if copy.details.properties["owner"] not in owners}:
        yield Graph(users_of(leaving), lambda key: Cleaner(operation).delete(leaving[key], retain=False))
    yield forward
    for copy in _dropped(operation, opened).values():
        yield from Cleaner(operation).delete(copy, retain=True)


def undo_followers(operation: Operation, opened: OpenStack, old: Copy, seen: Observations) -> Task:
    """Those on a server that is gone or broken are only forgotten."""
    observation = seen.get(old.id)
    is_lost = old.details.is_marked or (old.id in seen and (observation is None or bool(observation.fault)))
    lost = old.physical_id if is_lost else None

    def undo(copy: Copy) -> Task:
        if copy.state == f"{DELETE}_{FAILED}":
            _revise(operation, opened, copy)
        is_moot = lost is not None and copy.details.properties["machine"] == lost
        yield from Cleaner(operation).delete(copy, retain=is_moot)

    def undo_all() -> Task:
        if copies := _followers(operation, opened, old.name):
            yield Graph(users_of(copies), lambda key: undo(copies[key]))

    if _followers(operation, opened, old.name):
        # One at a time, since two replacements may share a follower.
        yield from operation.undoing.passing(undo_all())


def _followers(operation: Operation, opened: OpenStack, name: str) -> dict[str, Copy]:
    """Directly or not. Those that this goal has made already follow what it has made."""
    ledger, goal = operation.ledger, operation.goal.number
    if opened.followers is None:
        opened.followers = {}
        for copy in (copy for copies in ledger.names(opened.stack).values() for copy in copies):
            for other in followed(copy.implementation, copy.details.properties):
                opened.followers.setdefault(other, []).append(copy)
    found: dict[str, Copy] = {}
    names = [name]
    for other in names:
        for copy in opened.followers.get(other, ()):
            is_old = copy.id in ledger.by_id and (copy.goal != goal or copy.action == DELETE)
            if is_old and copy.id not in found and other in followed(copy.implementation, copy.details.properties):
                found[copy.id] = copy
                names.append(copy.name)
    return found


def _dropped(operation: Operation, opened: OpenStack) -> dict[str, Copy]:
    unnamed = (copies for name, copies in operation.ledger.names(opened.stack).items() if name not in opened.names)
    return {
        copy.id: copy for copies in unnamed for copy in copies if copy.implementation == OPERATION_STEP and copy.exists
    }


def _written(resource: ResourceBlueprint, key: str) -> Any:
    is_operation = resource.definition.type_name == OPERATION_STEP
    node = (entries_of(resource.properties) or {}).get(key) if is_operation else None
    return node.value if isinstance(node, Literal) else None


def _revise(operation: Operation, opened: OpenStack, copy: Copy) -> None:
    """The old files would only fail again."""
    if (resource := opened.plan.blueprint.resources.get(copy.name)) and _written(resource, "files"):
        copy.details.properties = copy.details.properties | {key: _written(resource, key) for key in _FILES}
        operation.ledger.save(copy)
