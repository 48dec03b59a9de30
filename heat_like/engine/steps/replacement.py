"""What comes before a resource's own step: reading its objects back, and making way for a replacement."""

from collections.abc import Generator
from typing import Any

from heat_like.db.codec import revived
from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import StepFailure, Task
from heat_like.engine.steps.cleanup import Cleaner
from heat_like.plan.choices.changes import Observations
from heat_like.plan.tree.desired import Desired
from heat_like.records import COMPLETE, CREATE, Copy
from heat_like.resources.contract import Observation, StepFailed


def observe(operation: Operation, copies: list[Copy]) -> Generator[str, Any, Observations]:
    seen: dict[str, Observation | None] = {}
    for copy in copies:
        outcome = yield from operation.effects.observe(copy)
        if outcome.error is not None:
            raise StepFailed(f"cannot read it back: {outcome.error}")
        seen[copy.id] = None if outcome.observation is None else revived(Observation, outcome.observation)
    return seen


def make_way(operation: Operation, new: Copy, others: list[Copy], desired: Desired, seen: Observations) -> Task:
    """Delete the objects that the new one cannot stand beside, and what is left of those that are gone."""
    kind = desired.binding.type
    for old in _rivals(new, others):
        is_gone = old.id in seen and seen[old.id] is None
        is_stillborn = old.status != COMPLETE and (old.details.failed_action or old.action) == CREATE
        properties = (old.details.properties, desired.properties)
        is_in_the_way = kind.must_delete_first(*properties) or (is_stillborn and kind.displaces(*properties))
        if is_gone or (is_in_the_way and old.details.replace_policy != "Retain"):
            try:
                yield from Cleaner(operation).delete(old, retain=False)
            except StepFailure:
                operation.ledger.make_current(old)
                raise


def displace(operation: Operation, copy: Copy, others: list[Copy], desired: Desired) -> str | None:
    """The id of the object that the copy's step takes something from, which a rollback must then repair."""
    if copy.exists and not copy.details.is_displaced:
        return None
    for old in sorted(_rivals(copy, others), key=lambda old: old.details.is_displaced):
        if desired.binding.type.displaces(old.details.properties, desired.properties):
            old.details.is_displaced = True
            operation.ledger.save(old)
            return old.physical_id
    return None


def _rivals(copy: Copy, others: list[Copy]) -> list[Copy]:
    return [
        old
        for old in others
        if old is not copy and old.exists and old.implementation == copy.implementation and not old.details.is_external
    ]
