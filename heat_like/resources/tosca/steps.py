"""The resource types of a translated topology's operations. Each operation is a resource, so that it has edges."""

from dataclasses import replace
from typing import Any

from heat_like.resources.contract import Done, Progress, Step, StepFailed
from heat_like.resources.schema import Fault
from heat_like.resources.tosca.operation import Operation
from heat_like.resources.tosca.variables import typed
from heat_like.template.tosca.compiled.specs import LOGIN, PLAYBOOK, SCRIPT


class _Step(Operation):
    """Its properties come from the translation. It is deleted before a step that it `follows` is replaced."""

    repairs_in_place = True
    has_open_attributes = True

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        return values

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True

    def cloud_name(self, properties: dict[str, Any]) -> str:
        return "the operations of TOSCA"

    def update(self, step: Step) -> Progress:
        """Only what has failed is tried again. Any other change is recorded."""
        return self.create(step) if step.previous is None else Done()


class OperationStep(_Step):
    """It runs when it is created or, if it `is_undoing`, when it is deleted. Its outputs are its attributes."""

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        names = ["is_undoing", "machine"]
        if not new["is_undoing"]:
            names += ["kind", "primary", "files", "placements", "inputs"] + ["address"] * (new["machine"] is None)
            # Only those outputs were kept that something read.
            names += ["outputs"] if new["kind"] != PLAYBOOK and not {*new["outputs"]} <= {*old["outputs"]} else []
        return [name for name in names if old[name] != new[name]]

    def create(self, step: Step) -> Progress:
        return Done(step.physical_name) if step.properties["is_undoing"] else super().create(_as_call(step))

    def poll_create(self, step: Step) -> Progress:
        if step.properties["is_undoing"]:  # it was found again after a crash
            return Done()
        progress, properties = self._poll(step), step.properties
        if type(progress) is Done:
            outputs = step.data["outputs"]
            if missing := [name for name in properties["required"] if name not in outputs]:
                raise StepFailed(f"{properties['label']}: it did not return the output {', '.join(missing)}")
            progress.data = {"outputs": outputs | {name: typed(outputs[name]) for name in properties["typed"]}}
        return progress

    def delete(self, step: Step) -> Progress:
        return super().create(_as_call(step)) if step.properties["is_undoing"] else Done()

    def poll_delete(self, step: Step) -> Progress:
        return self._poll(step)

    def attribute(self, step: Step, name: str) -> Any:
        return step.data.get("outputs", {}).get(name)

    def _poll(self, step: Step) -> Progress:
        try:
            return super().poll_create(_as_call(step))
        except StepFailed as error:
            raise StepFailed(f"{step.properties['label']}: {error}") from None


class LoginStep(_Step):
    """It waits until a machine answers over SSH."""

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        return [name for name in ("machine", *["address"] * (new["machine"] is None)) if old[name] != new[name]]

    def create(self, step: Step) -> Progress:
        return super().create(_as_login(step))

    def poll_create(self, step: Step) -> Progress:
        return super().poll_create(_as_login(step))

    def delete(self, step: Step) -> Progress:
        return Done()


def _as_call(step: Step) -> Step:
    own = step.properties
    inputs = {name: value for name, value in own["inputs"].items() if value is not None or own["kind"] != SCRIPT}
    return replace(step, properties=own | {"inputs": inputs, "keeps_log": False})


def _as_login(step: Step) -> Step:
    if step.properties["machine"] and not step.properties["address"]:  # no address would mean this machine
        raise StepFailed("the server has no address at which its operations could reach it")
    return replace(step, properties=step.properties | {"kind": LOGIN, "timeout": None, "keeps_log": False})
