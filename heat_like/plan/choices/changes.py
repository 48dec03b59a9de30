"""Chooses, from the rows of a resource, between leaving it, updating it and replacing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from heat_like.plan.tree.desired import Desired
from heat_like.records import COMPLETE, CREATE, Copy
from heat_like.resources.contract import Observation
from heat_like.template.tosca.compiled.specs import LOGIN_STEP, OPERATION_STEP

# By copy; None is an object that is gone.
Observations = Mapping[str, Observation | None]


class Change(IntEnum):
    """In the order of preference."""

    NOTHING = 0
    UPDATE = 1
    REPLACE = 2
    CREATE = 3


@dataclass
class Choice:
    """`copy` is the one to keep or update, and `observed` its properties if they were read from the cloud.

    A replacement has a `cause`, or is `forced_by` properties that differ from the `old` ones.
    """

    change: Change
    copy: Copy | None = None
    observed: dict[str, Any] | None = None
    cause: str = ""
    forced_by: Sequence[str] = ()
    old: dict[str, Any] | None = None

    @property
    def reason(self) -> str:
        return self.cause or f"{', '.join(self.forced_by)} cannot change in place"


def to_observe(copies: list[Copy], desired: Desired, converges: bool) -> list[Copy]:
    """Those whose rows cannot be trusted. A failed update need not have harmed an object that holds data."""

    def is_in_doubt(copy: Copy) -> bool:
        if copy.status == COMPLETE:
            return converges or copy.details.is_displaced
        return not copy.details.is_marked and (copy.details.failed_action or copy.action) != CREATE

    if not desired.binding.type.can_observe:
        return []
    return [c for c in copies if c.exists and c.implementation == desired.binding.implementation and is_in_doubt(c)]


def choose(copies: list[Copy], desired: Desired, seen: Observations | None = None, converges: bool = False) -> Choice:
    """The cheapest way to have what is desired. A rollback thus returns to the copy that an update had replaced."""
    choices = [_choice(copy, desired, seen or {}, converges) for copy in copies if copy.exists]
    return min(choices, key=lambda choice: choice.change, default=Choice(Change.CREATE))


def ailment(copy: Copy) -> str:
    """What is wrong with it, if anything."""
    if copy.details.is_marked:
        return "it is marked unhealthy"
    if copy.status != COMPLETE:
        return f"it is {copy.state}"
    return "a replacement has taken something from it" if copy.details.is_displaced else ""


def followed(implementation: str, properties: dict[str, Any]) -> list[str]:
    """The resources whose replacement makes this one anew. Only the operations of a translated topology have any."""
    return list(properties.get("follows", ())) if implementation in (OPERATION_STEP, LOGIN_STEP) else []


def is_same_object(copy: Copy, kept: Copy) -> bool:
    """Where an id is a name, a replacement can have the id of what it replaced."""
    if copy.physical_id is None or copy.details.node:
        return False
    return (copy.implementation, copy.physical_id) == (kept.implementation, kept.physical_id)


def same(old: object, new: object) -> bool:
    """Equality that tells 1 from true and from 1.0, as JSON does."""
    if old != new or type(old) is not type(new):
        return False
    if isinstance(old, dict) and isinstance(new, dict):
        return all(value is new[key] or same(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return all(map(same, old, new))
    return True


def _choice(copy: Copy, desired: Desired, seen: Observations, converges: bool) -> Choice:
    kind, details, observed = desired.binding.type, copy.details, None
    if copy.implementation != desired.binding.implementation:
        return Choice(Change.REPLACE, cause="its type changes")
    if details.is_marked and copy.child_id:  # an update would repair only what is known to have failed inside
        return Choice(Change.REPLACE, cause=ailment(copy))
    is_healthy = copy.status == COMPLETE and not details.is_displaced
    if copy.id in seen:
        if (observation := seen[copy.id]) is None:
            return Choice(Change.REPLACE, cause="it is gone from the cloud")
        if observation.fault and not kind.holds_data:
            return Choice(Change.REPLACE, cause=f"it is broken: {observation.fault}")
        is_healthy = is_healthy and not observation.fault
        observed = _as_observed(copy, desired, observation, converges)
    elif not is_healthy and not kind.repairs_in_place:
        return Choice(Change.REPLACE, cause=ailment(copy))
    old = details.properties if observed is None else observed
    if kind.must_replace(details.data, old, desired.properties):
        return _demanded(copy, desired, old)
    if is_healthy and same(old, desired.properties) and (observed is None or same(old, details.properties)):
        return Choice(Change.NOTHING if same(details.metadata, desired.metadata) else Change.UPDATE, copy)
    if forced_by := kind.replacing_properties(old, desired.properties):
        return Choice(Change.REPLACE, forced_by=forced_by, old=old)
    return Choice(Change.UPDATE, copy, observed)


def _demanded(copy: Copy, desired: Desired, old: dict[str, Any]) -> Choice:
    """A type's own rule names no property, so it is asked about each change alone."""

    def replaces(changed: dict[str, Any]) -> bool:
        return desired.binding.type.must_replace(copy.details.data, old, desired.properties | old | changed)

    if replaces({}):
        return Choice(Change.REPLACE, cause="every update replaces it", old=old)
    forced_by = [name for name, value in desired.properties.items() if replaces({name: value})]
    return Choice(Change.REPLACE, cause="" if forced_by else "its type demands it", forced_by=forced_by, old=old)


def _as_observed(copy: Copy, desired: Desired, observation: Observation, converges: bool) -> dict[str, Any]:
    """Unless asked to converge, drift replaces nothing."""
    details, fields = copy.details, desired.binding.type.properties
    # A failed update may have set any of its properties or none, so each counts as the value that is not wanted.
    before = details.before_failure[0] if details.before_failure else {}
    unsure = {name: value for name, value in before.items() if value != desired.properties.get(name)}
    actual = {
        name: value
        for name, value in observation.properties.items()
        if converges or (name in fields and fields[name].updatable)
    }
    # What was read back says nothing of a key that the failed update was to remove.
    confirmed = {name: value for name, value in actual.items() if value != desired.properties.get(name)}
    return details.properties | actual | unsure | confirmed
