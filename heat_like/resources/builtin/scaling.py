"""A group whose size follows signals, and the policies that receive them."""

import hashlib
import math
import secrets
import time
from collections.abc import Iterable
from typing import Any

from heat_like.resources.contract import Done, Progress, ResourceType, Step, StepFailed
from heat_like.resources.facilities import TO_SIGNAL, Signalled
from heat_like.resources.nested import (
    BY_MEMBER,
    DEFINITION_FIELDS,
    REFS,
    REFS_MAP,
    ROLLING_FIELDS,
    Answer,
    GroupType,
    Member,
    Members,
    NestedStack,
    Rollout,
)
from heat_like.resources.schema import Attribute, Integer, Map, Number, String
from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue

_CHANGE, _EXACT, _PERCENT = "change_in_capacity", "exact_capacity", "percent_change_in_capacity"
_GATHERING = ("outputs", "outputs_list")


class AutoScalingGroup(GroupType):
    """Like members, between a least and a greatest number. Scaling policies change the number.

    Its data has `wanted` from a signal until the group takes it up, and `settled_at`, the end of the last change of
    size, which is null during one.
    """

    passed_on = "resource"
    has_random_names = True
    is_validated_leniently = True  # as in Heat, and published templates rely on it
    properties = {
        "resource": Map(
            "The member.",
            required=True,
            updatable=True,
            fields={
                **DEFINITION_FIELDS,
                "deletion_policy": String("Its deletion policy.", default="Delete", choices=("Delete", "Retain")),
            },
        ),
        "max_size": Integer("The most members.", required=True, minimum=0, updatable=True),
        "min_size": Integer("The fewest members.", required=True, minimum=0, updatable=True),
        "cooldown": Integer("The seconds after a change of size in which signals are ignored.", updatable=True),
        "desired_capacity": Integer("The number of members after a create or an update.", updatable=True),
        "rolling_updates": Map(
            "How the members change.",
            default={name: field.default for name, field in ROLLING_FIELDS.items()},
            fields=ROLLING_FIELDS,
            updatable=True,
        ),
    }
    attributes = {
        "outputs": BY_MEMBER,
        "outputs_list": Attribute("Followed by an attribute's name: that attribute of each member, as a list."),
        "current_size": Attribute("The number of members."),
        "refs": REFS,
        "refs_map": REFS_MAP,
    }

    def validate(self, properties: dict[str, Any]) -> None:
        least, most, desired = (properties[key] for key in ("min_size", "max_size", "desired_capacity"))
        if most < least:
            raise BadValue("min_size cannot be greater than max_size")
        if desired is not None and not least <= desired <= most:
            raise BadValue("desired_capacity must lie between min_size and max_size")

    def size(self, properties: dict[str, Any], data: dict[str, Any]) -> int:
        desired = properties["desired_capacity"]
        return _bounded(data.get("wanted", len(data.get("names", ())) if desired is None else desired), properties)

    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        names, size = data.get("names", []), self.size(properties, data)
        # Those that have failed go first, then the oldest.
        leaving = set(sorted(names, key=lambda name: not present.has_failed(name))[: max(0, len(names) - size)])
        kept = [name for name in names if name not in leaving]
        settled_at = data.get("settled_at") if size == len(names) else None
        return {"names": kept + [secrets.token_hex(6) for _ in range(size - len(kept))], "settled_at": settled_at}

    def settled_data(self, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"settled_at": data.get("settled_at") or time.time()}

    def adopted_data(self, properties: dict[str, Any], names: list[str]) -> dict[str, Any]:
        return {"names": names, "wanted": len(names)}

    def rollout(self, properties: dict[str, Any], policy: dict[str, Any], is_new: bool) -> Rollout | None:
        return None if is_new else Rollout(**properties["rolling_updates"], adds_at_once=True)

    def spare_names(self, data: dict[str, Any], count: int) -> list[str]:
        return [hashlib.sha256(f"{index} {data['names'][:1]}".encode()).hexdigest()[:12] for index in range(count)]

    def members(self, properties: dict[str, Any], secrecy: Secrecy, names: list[str]) -> dict[str, Member]:
        definition, hidden = properties["resource"], within(secrecy, "resource")
        member = Member(
            definition["type"],
            definition["properties"] or {},
            within(hidden, "properties"),
            ("resource",),
            definition["metadata"],
            within(hidden, "metadata"),
            deletion_policy=definition["deletion_policy"],
        )
        return dict.fromkeys(names, member)

    def samples(self, properties: dict[str, Any], secrecy: Secrecy) -> tuple[dict[str, Member], int]:
        if properties["resource"] is UNKNOWN or properties["resource"]["type"] is UNKNOWN:
            return {}, 0
        is_known = UNKNOWN not in (properties[key] for key in ("min_size", "max_size", "desired_capacity"))
        return self.members(properties, secrecy, ["0"]), self.size(properties, {}) if is_known else 1

    def signal(self, step: Step, body: Any) -> Signalled:
        """`body` is the properties of the policy that hands the signal on."""
        properties, data = step.properties, step.data
        if (cooldown := properties["cooldown"] or 0) > 0 and (
            "wanted" in data or time.time() < (data.get("settled_at") or math.inf) + cooldown
        ):
            return Signalled("ignored: the group is in its cooldown")
        size = data.get("wanted", len(data.get("names", ())))
        if (wanted := _bounded(_adjusted(size, body), properties)) == size:
            return Signalled(f"the group stays at {size}")
        return Signalled(f"resizing the group from {size} to {wanted}", data | {"wanted": wanted}, resizes=True)

    def metadata(self, step: Step) -> dict[str, Any]:
        return {"scaling_in_progress": "wanted" in step.data or step.data.get("settled_at") is None}

    def forwarded(self, path: list[Any]) -> str | None:
        return str(path[1]) if path[0] in _GATHERING and len(path) > 1 else None

    def attribute_names(self, stack: NestedStack) -> Iterable[str]:
        return [name for name in self.attributes if name not in _GATHERING]

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        names, (first, *rest) = data.get("names", []), path
        if first == "current_size":
            return len(names), False
        if first in _GATHERING:
            if not rest:
                raise BadValue(f'"{first}" must be followed by the name of an attribute of the members')
            return self.gathered(stack, names, rest, by_name=first == "outputs")
        if first.startswith("resource."):
            _, place, *attribute = first.split(".", 2)
            if place.isdecimal() and place not in names and int(place) < len(names):
                first = ".".join(["resource", names[int(place)], *attribute])
        elif first not in self.attributes:
            raise BadValue("a scaling group has no attribute {}", first, near=self.attributes)
        return super().attribute_of(stack, data, [first, *rest])


def _bounded(size: int, properties: dict[str, Any]) -> int:
    return int(max(properties["min_size"], min(size, properties["max_size"])))


def _adjusted(size: int, policy: dict[str, Any]) -> int:
    adjustment, kind = policy["scaling_adjustment"], policy["adjustment_type"]
    if kind != _PERCENT:
        return int(adjustment) + (size if kind == _CHANGE else 0)
    # A part of one member counts as one; beyond that, parts are dropped.
    change = size * adjustment / 100
    steps = max(int(abs(change)), int(change != 0), policy["min_adjustment_step"] or 0)
    return size + (steps if adjustment > 0 else -steps if adjustment < 0 else 0)


class ScalingPolicy(ResourceType):
    """Changes the size of a scaling group when it is signalled."""

    has_effects = False
    takes_signals = True
    properties = {
        "auto_scaling_group_id": String("The group, which must be under the same root stack.", required=True),
        "scaling_adjustment": Number("The change, the size or the percentage.", required=True, updatable=True),
        "adjustment_type": String(
            "What the adjustment means.", required=True, choices=(_CHANGE, _EXACT, _PERCENT), updatable=True
        ),
        "cooldown": Number("The seconds after a change in which this policy ignores signals.", updatable=True),
        "min_adjustment_step": Integer("The least change that a percentage makes.", minimum=0, updatable=True),
    }
    attributes = dict.fromkeys(("alarm_url", "signal_url"), Attribute("POST to it to signal the policy.", hidden=True))

    def validate(self, properties: dict[str, Any]) -> None:
        if properties["min_adjustment_step"] is not None and properties["adjustment_type"] != _PERCENT:
            raise BadValue(f"min_adjustment_step needs the adjustment_type {_PERCENT}")

    def create(self, step: Step) -> Progress:
        return Done(step.physical_name, {"url": step.engine.url(TO_SIGNAL)})

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(data=self.create(step).data)

    def signal(self, step: Step, body: Any) -> Signalled:
        state = (body.get("current") or body.get("state") or "alarm") if isinstance(body, dict) else "alarm"
        if str(state).lower() != "alarm":
            return Signalled("ignored: the alarm's state is not alarm")
        if time.time() < step.data.get("changed_at", -math.inf) + (step.properties["cooldown"] or 0):
            return Signalled("ignored: the policy is in its cooldown")
        if "settled_at" not in (step.engine.neighbour(group := step.properties["auto_scaling_group_id"]) or {}):
            raise StepFailed(f"this stack has no scaling group {group}")
        result = step.engine.forward(group, step.properties)
        return Signalled(result.reason, step.data | {"changed_at": time.time()} if result.resizes else None)

    def attribute(self, step: Step, name: str) -> Any:
        return step.data.get("url")
