"""The built-in types run for real in a simulation, but they neither wait nor leave anything to chance."""

import hashlib
import re
from dataclasses import replace
from typing import Any

from heat_like.engine.simulation.stand_ins import StandIn, is_misplaced
from heat_like.resources.builtin.configs import MultipartMime
from heat_like.resources.builtin.scaling import AutoScalingGroup
from heat_like.resources.contract import Done, NotYet, Progress, Step
from heat_like.resources.nested import Members
from heat_like.resources.schema import Boolean, Fault, List, Map, Number, Property
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.placeholders import is_placeholder, placeholder
from heat_like.template.evaluator.text import as_text
from heat_like.template.loading.source import Path
from heat_like.template.problems import UNSUPPORTED

# In the data of a resource that would have waited, and so lacks what it waited for.
_CUT_SHORT = "is_cut_short"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class BuiltIn(StandIn):
    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        checked = super().check_properties(values, faults)
        return {name: self.usable(self.properties.get(name), item, (name,), faults) for name, item in checked.items()}

    def usable(self, field: Property | None, value: Any, path: Path, faults: list[Fault]) -> Any:
        """The type acts on its properties, so it needs a true number, list or map in the place of a placeholder."""
        if isinstance(field, List) and isinstance(value, list):
            return [self.usable(field.item, item, (*path, index), faults) for index, item in enumerate(value)]
        if isinstance(field, Map) and field.fields and isinstance(value, dict):
            return {key: self.usable(field.fields.get(key), item, (*path, key), faults) for key, item in value.items()}
        if field is None or not is_misplaced(field, value):
            return value
        assumed = self.assumed(field, value)
        faults.append(
            Fault(path, BadValue("it rests on a placeholder, so it is taken as {}", assumed, kind=UNSUPPORTED))
        )
        return field.check(assumed, path, faults)

    def assumed(self, field: Property, value: str) -> Any:
        if field.default is not None:
            return field.default
        if isinstance(field, Number):
            return max(1, field.minimum or 0)
        if isinstance(field, List | Map):
            return [] if isinstance(field, List) else {}
        return False if isinstance(field, Boolean) else next(iter(field.choices), None)

    def create(self, step: Step) -> Progress:
        step.physical_id = step.physical_name = own_id = self.id_of(step)
        progress = super().create(step)
        return Done(own_id, {**(progress.data or {}), _CUT_SHORT: isinstance(progress, NotYet)})

    def attribute(self, step: Step, name: str) -> Any:
        step.physical_name = self.id_of(step)
        value = super().attribute(step, name)
        # What `show` gives has times in it.
        return placeholder(self.id_of(step), name) if step.data.get(_CUT_SHORT) or name == "show" else value


class InstantTestResource(BuiltIn):
    def create(self, step: Step) -> Progress:
        return super().create(replace(step, properties=step.properties | {"wait_secs": 0, "action_wait_secs": None}))

    def attribute(self, step: Step, name: str) -> Any:
        return super().attribute(replace(step, properties=step.properties | {"attr_wait_secs": 0}), name)


class Deployment(BuiltIn):
    """Its config may be one of the API, or of another stack."""

    def create(self, step: Step) -> Progress:
        config = step.properties["config"] or ""
        is_id = is_placeholder(config) or _UUID.fullmatch(config)
        if is_id and step.engine.config(config) is None and step.engine.neighbour(config) is None:
            return Done(self.id_of(step), {"has_any_output": True})
        return super().create(step)

    def attribute(self, step: Step, name: str) -> Any:
        return placeholder(self.id_of(step), name) if "has_any_output" in step.data else super().attribute(step, name)


class DeploymentGroup(BuiltIn):
    def assumed(self, field: Property, value: str) -> Any:
        return {"0": placeholder(value, 0)} if field is self.properties["servers"] else super().assumed(field, value)


class ScalingGroup(BuiltIn, AutoScalingGroup):
    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        names = list(map(str, range(self.size(properties, data))))
        return super().next_data(properties, data, present) | {"names": names}


class Mime(BuiltIn, MultipartMime):
    def content(self, step: Step) -> Any:
        """The real type knows a config by its UUID, and draws its boundary by lot."""
        parts = []
        for part in step.properties["parts"]:
            if is_placeholder(part["config"]):
                stored = step.engine.config(part["config"])
                part = part | ({"config": as_text(stored.body.config)} if stored else {"type": "text"})
            parts.append(part)
        text = super().content(replace(step, properties=step.properties | {"parts": parts}))
        drawn = text.partition('boundary="')[2].partition('"')[0]
        return text.replace(drawn, f"=simulated={hashlib.sha256(self.id_of(step).encode()).hexdigest()[:16]}=")
