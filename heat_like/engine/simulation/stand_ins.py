"""Types as a simulation has them. Each derives from the real one, so it keeps its schema, its rules and its edges."""

from collections.abc import Callable
from typing import Any, ClassVar

from heat_like.resources.contract import Done, Progress, ResourceType, Step
from heat_like.resources.schema import Fault, List, Map, Property
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.placeholders import (
    PLACEHOLDER,
    first_placeholder,
    is_placeholder,
    placeholder,
    with_texts,
)
from heat_like.template.evaluator.references import follow
from heat_like.template.evaluator.simulating import is_excused

# Short, and fit for a name, a tag and base64, so that few rules can object to it.
_STUB = "q0xz"


class StandIn(ResourceType):
    """It runs in the engine, so no worker, login or `prepare` comes into play."""

    has_effects = False
    connector = None
    # Gives the placeholder that is the id of a step's resource.
    id_of: Callable[[Step], str]
    is_plug_in: ClassVar[bool] = False

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        """A type may look into a value by itself, as into a manifest."""
        found: list[Fault] = []
        checked = super().check_properties(values, found)
        for fault in found:
            value = follow(checked, list(fault.path))
            if fault.on_key or not (isinstance(value, str) and is_excused(value, fault.error)):
                faults.append(fault)
        return checked

    def validate(self, properties: dict[str, Any]) -> None:
        if first_placeholder(properties) is None:
            super().validate(properties)
        elif not self.is_plug_in and _has_every_shape(Map("", fields=self.properties), properties):
            try:
                super().validate(with_texts(properties, lambda text: PLACEHOLDER.sub(_STUB, text)))
            except BadValue as error:
                if _STUB not in error.describe(False):
                    raise


def _has_every_shape(field: Property | None, value: Any) -> bool:
    """False if a placeholder stands where the rules would look for a number, a choice, a list or a map."""
    if isinstance(field, List) and isinstance(value, list):
        return all(_has_every_shape(field.item, item) for item in value)
    if isinstance(field, Map) and isinstance(value, dict):
        return all(_has_every_shape(inner, value.get(name)) for name, inner in (field.fields or {}).items())
    return field is None or not is_misplaced(field, value)


def is_misplaced(field: Property, value: Any) -> bool:
    """Whether the value is in this field only because it holds a placeholder."""
    if not isinstance(value, str) or first_placeholder(value) is None:
        return False
    try:
        field.convert(value, (), [])
    except BadValue:
        return True
    return bool(field.choices) or (isinstance(field, List | Map) and is_placeholder(value))


class Absent(StandIn):
    """For a type with effects: nothing of it runs but its checks. Its id and attributes are placeholders."""

    def create(self, step: Step) -> Progress:
        return Done(self.id_of(step))

    def attribute(self, step: Step, name: str) -> Any:
        return placeholder(self.id_of(step), name)


class Missing(ResourceType):
    """What is known of a type that is not installed."""

    has_open_attributes = True

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        return values
