"""Lets an update pass through the nested stacks of a large tree without writing the rows of those that stay the same.

Heat shows every nested stack as updated, and so does a small tree here.
"""

from heat_like.engine.runs.operation import OpenStack, Operation
from heat_like.plan.choices.changes import same
from heat_like.plan.tree.desired import Desired
from heat_like.records import COMPLETE, SUSPEND, Copy
from heat_like.resources.nested import GroupType, NestedType

_MOST_RESOURCES_OF_A_SMALL_TREE = 1000


class Rest:
    """A nested stack and its resource, as they were. The ledger wakes them when anything in the stack changes."""

    def __init__(self, operation: Operation, copy: Copy) -> None:
        self._operation, self._copy = operation, copy
        self._child = operation.ledger.stacks[str(copy.child_id)]
        self._before = (self._child.definition, copy.details.data)

    def is_undisturbed(self) -> bool:
        """After the stack's steps: whether it is as it was, and cleanup will find nothing in it."""
        opened, stored = self._operation.opened.get(self._child.id), self._operation.ledger.names(self._child)
        return (
            opened is not None
            and (self._child.definition, self._copy.details.data) == self._before
            and all(name in opened.names and len(copies) == 1 for name, copies in stored.items())
        )


def rest_of(operation: Operation, opened: OpenStack, copy: Copy, desired: Desired) -> Rest | None:
    """None unless the resource is sound, and is given what it has."""
    ledger, details = operation.ledger, copy.details
    if len(ledger.by_id) <= _MOST_RESOURCES_OF_A_SMALL_TREE or not copy.child_id:
        return None
    child = ledger.stacks[copy.child_id]
    if not (copy.status == child.status == COMPLETE) or copy.action == SUSPEND or details.is_stale:
        return None
    if _counts_from_its_start(desired) or opened.plan.registry.hooks(copy.name):
        return None
    is_same = (details.secrecy, child.timeout_mins) == (desired.secrecy, opened.stack.timeout_mins)
    return Rest(operation, copy) if is_same and same(details.properties, desired.properties) else None


def _counts_from_its_start(desired: Desired) -> bool:
    """A timeout or a rollout reads the resource's new state."""
    kind, properties, policy = desired.binding.type, desired.properties, desired.update_policy
    if isinstance(kind, GroupType):
        return any(policy.values()) or kind.rollout(properties, policy, False) is not None
    return isinstance(kind, NestedType) and bool(kind.timeout_mins(properties))
