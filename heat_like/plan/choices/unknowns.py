"""Chooses between keeping, updating and replacing while some of the values are unknown."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from heat_like.plan.choices.changes import Change, Choice, Observations, choose
from heat_like.plan.tree.desired import Desired
from heat_like.records import Copy
from heat_like.resources.schema import Boolean
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown


def choose_the_most(copies: list[Copy], desired: Desired, seen: Observations, converges: bool) -> tuple[Choice, bool]:
    """The most that can happen, and whether it is certain to."""
    existing = [copy for copy in copies if copy.exists]
    if not existing or not holds_unknown([desired.properties, desired.metadata]):
        return choose(copies, desired, seen, converges), True
    unknown = [name for name, value in desired.properties.items() if holds_unknown(value)]

    def attempt(properties: dict[str, Any], metadata: Any) -> Choice | None:
        try:
            return choose(copies, replace(desired, properties=properties, metadata=metadata), seen, converges)
        except Exception:  # a type's rules are written for values that are known
            return None

    old = existing[0].details
    least = attempt(_as_before(desired.properties, old.properties), _as_before(desired.metadata, old.metadata))
    if least and least.change is Change.REPLACE:
        return least, len(existing) == 1
    if (most := attempt(desired.properties, desired.metadata)) is None:
        return Choice(Change.REPLACE, forced_by=unknown), False
    if most.change is not Change.REPLACE:
        for name, value in _settings(desired):
            other = attempt(desired.properties | {name: value}, desired.metadata)
            if other is None or other.change is Change.REPLACE:
                return Choice(Change.REPLACE, forced_by=[name]), False
    return most, least is not None and least.change is most.change


def _as_before(new: Any, old: Any) -> Any:
    """`new`, if all that is unknown in it should turn out as it was."""
    if isinstance(new, dict):
        return {key: _as_before(item, old.get(key) if isinstance(old, dict) else None) for key, item in new.items()}
    if isinstance(new, list):
        before = old if isinstance(old, list) else []
        return [_as_before(item, before[index] if index < len(before) else None) for index, item in enumerate(new)]
    return old if new is UNKNOWN else new


def _settings(desired: Desired) -> Iterator[tuple[str, Any]]:
    """What unknown switches can be. One such as `image_update_policy` decides whether other changes replace."""
    for name, field in desired.binding.type.properties.items():
        if desired.properties.get(name) is UNKNOWN:
            yield from ((name, value) for value in ((True, False) if isinstance(field, Boolean) else field.choices))
