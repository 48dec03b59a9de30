"""Chooses, from the rows of a resource, between leaving it, updating it and replacing it."""

from dataclasses import dataclass
from enum import IntEnum

from heat_like.plan.desired import Desired
from heat_like.records import COMPLETE, Copy


class Change(IntEnum):
    """In the order of preference."""

    NOTHING = 0
    UPDATE = 1
    REPLACE = 2
    CREATE = 3


@dataclass
class Choice:
    """`copy` is the one to keep or update."""

    change: Change
    copy: Copy | None = None


def choose(copies: list[Copy], desired: Desired) -> Choice:
    """The cheapest way to have what is desired. A rollback thus returns to the copy that an update had replaced."""
    choices = [_choice(copy, desired) for copy in copies if copy.exists]
    return min(choices, key=lambda choice: choice.change, default=Choice(Change.CREATE))


def same(old: object, new: object) -> bool:
    """Equality that tells 1 from true and from 1.0, as JSON does."""
    if old != new or type(old) is not type(new):
        return False
    if isinstance(old, dict) and isinstance(new, dict):
        return all(value is new[key] or same(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return all(map(same, old, new))
    return True


def _choice(copy: Copy, desired: Desired) -> Choice:
    kind, details = desired.binding.type, copy.details
    if copy.implementation != desired.binding.implementation:
        return Choice(Change.REPLACE)
    if kind.must_replace(details.data, details.properties, desired.properties):
        return Choice(Change.REPLACE)
    if details.is_marked and copy.child_id:  # an update would repair only what is known to have failed inside
        return Choice(Change.REPLACE)
    is_healthy = copy.status == COMPLETE
    if not is_healthy and not kind.repairs_in_place:
        return Choice(Change.REPLACE)
    if is_healthy and same(details.properties, desired.properties):
        return Choice(Change.NOTHING if same(details.metadata, desired.metadata) else Change.UPDATE, copy)
    if kind.replacing_properties(details.properties, desired.properties):
        return Choice(Change.REPLACE)
    return Choice(Change.UPDATE, copy)
