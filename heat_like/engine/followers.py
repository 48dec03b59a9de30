"""Undoes the operations of a translated topology before what they follow is replaced: both would be in one place."""

from heat_like.engine.cleanup import Cleaner, users_of
from heat_like.engine.operation import OpenStack, Operation
from heat_like.engine.walk import Graph, Task
from heat_like.plan.changes import Observations, followed
from heat_like.records import DELETE, FAILED, Copy
from heat_like.template.nodes import Literal, entries_of

_FILES = ("kind", "primary", "files", "placements", "timeout")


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


def _revise(operation: Operation, opened: OpenStack, copy: Copy) -> None:
    """The old files would only fail again."""
    resource = opened.plan.blueprint.resources.get(copy.name)
    written = (resource and entries_of(resource.properties)) or {}
    mended = {key: node.value for key in _FILES if isinstance(node := written.get(key), Literal)}
    copy.details.properties = copy.details.properties | mended
    operation.ledger.save(copy)
