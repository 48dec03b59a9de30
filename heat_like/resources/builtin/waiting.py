"""Types that take time."""

import random
import time
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Attribute, Boolean, List, Map, Number, String

_LONGEST_NAP = 60
_WAIT = "the end of its delay"


def _wait(step: Step, seconds: float, physical_id: str | None = None) -> Progress:
    """The end is stored, so that a step that is taken over does not start its wait again."""
    if not seconds:
        return Done(physical_id)
    until = None if seconds < 0 else time.time() + seconds
    return NotYet(physical_id, step.data | {"until": until}, after=0, waiting_for=_WAIT)


def _still_waiting(step: Step) -> NotYet | None:
    until = step.data.get("until", 0)
    left = _LONGEST_NAP if until is None else until - time.time()
    return NotYet(after=min(left, _LONGEST_NAP), waiting_for=_WAIT) if left > 0 else None


class Delay(ResourceType):
    """Waits for `min_wait` seconds, and for a random part of `max_jitter` times `jitter_multiplier`."""

    safe_to_repeat = True
    properties = {
        "min_wait": Number("The least time to wait, in seconds.", default=0, minimum=0, updatable=True),
        "max_jitter": Number("The most random time to add.", default=0, minimum=0, updatable=True),
        "jitter_multiplier": Number("The seconds in one unit of jitter.", default=1.0, minimum=0, updatable=True),
        "actions": List(
            "The actions that wait.",
            default=["CREATE"],
            item=String("", choices=("CREATE", "DELETE", "SUSPEND", "RESUME")),
            updatable=True,
        ),
    }

    def create(self, step: Step) -> Progress:
        return self._start(step, "CREATE")

    def delete(self, step: Step) -> Progress:
        return self._start(step, "DELETE")

    def suspend(self, step: Step) -> Progress:
        return self._start(step, "SUSPEND")

    def resume(self, step: Step) -> Progress:
        return self._start(step, "RESUME")

    def poll_create(self, step: Step) -> Progress:
        return _still_waiting(step) or Done()

    poll_delete = poll_suspend = poll_resume = poll_create

    def _start(self, step: Step, action: str) -> Progress:
        properties = step.properties
        jitter = random.random() * properties["max_jitter"] * properties["jitter_multiplier"]
        return _wait(step, properties["min_wait"] + jitter if action in properties["actions"] else 0)


class TestResource(ResourceType):
    """Stands for a resource in a cloud: it runs on a worker, and can wait, fail or ask to be replaced."""

    safe_to_repeat = True
    properties = {
        "value": String("The text that `output` gives.", default="test_string", updatable=True),
        "fail": Boolean("Fail the create or the update, after its wait.", default=False, updatable=True),
        "update_replace": Boolean("Make every change a replacement.", default=False, updatable=True),
        "update_replace_value": String("A value whose change replaces the resource."),
        "wait_secs": Number("The seconds that each action takes; -1 never ends.", default=0, updatable=True),
        "action_wait_secs": Map(
            "wait_secs for single actions.",
            fields={
                action: Number(f"The seconds that each {action} takes.") for action in ("create", "update", "delete")
            },
            updatable=True,
        ),
        "attr_wait_secs": Number("The seconds that fetching `output` takes.", default=0, maximum=600, updatable=True),
        "constraint_prop_secs": Number("Accepted for Heat's tests; it has no effect.", default=0, updatable=True),
        "client_name": String("Accepted for Heat's tests; it has no effect.", default="", updatable=True),
        "entity_name": String("Accepted for Heat's tests; it has no effect.", default="", updatable=True),
    }
    attributes = {"output": Attribute("The value.")}

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        if new["update_replace"] is True and old != new:
            return ["update_replace"]
        return super().replacing_properties(old, new)

    def create(self, step: Step) -> Progress:
        return self._start(step, "create", None if step.properties["fail"] else step.physical_name)

    def update(self, step: Step) -> Progress:
        return self._start(step, "update")

    def delete(self, step: Step) -> Progress:
        return _wait(step, self._seconds(step, "delete"))

    def poll_create(self, step: Step) -> Progress:
        return _still_waiting(step) or self._end(step)

    poll_update = poll_create

    def poll_delete(self, step: Step) -> Progress:
        return _still_waiting(step) or Done()

    def attribute(self, step: Step, name: str) -> Any:
        if step.properties["attr_wait_secs"] > 0:
            time.sleep(step.properties["attr_wait_secs"])
        return step.data.get("value")

    def _start(self, step: Step, action: str, physical_id: str | None = None) -> Progress:
        seconds = self._seconds(step, action)
        return _wait(step, seconds, physical_id) if seconds else self._end(step, physical_id)

    def _end(self, step: Step, physical_id: str | None = None) -> Progress:
        if step.properties["fail"]:
            raise StepFailed(f"Test resource failed {step.name}")
        return Done(physical_id, {"value": step.properties["value"]})

    def _seconds(self, step: Step, action: str) -> float:
        own = (step.properties["action_wait_secs"] or {}).get(action)
        return float(step.properties["wait_secs"] if own is None else own)
