"""Types that only hold a place or a value."""

import uuid
from typing import Any

from heat_like.resources.contract import Done, Progress, ResourceType, Step
from heat_like.resources.schema import Attribute, Boolean, Fault, List, Map, Number, Property, String

_CHECKS: dict[str, Property] = {
    "string": String(""),
    "number": Number(""),
    "comma_delimited_list": List(""),
    "json": Map(""),
    "boolean": Boolean(""),
}


class Nothing(ResourceType):
    """Does nothing. It takes any properties, and each of its attributes is null."""

    has_effects = False
    ignores_properties = True

    def create(self, step: Step) -> Progress:
        return Done(str(uuid.uuid4()))


class Value(ResourceType):
    """Gives a name to a value."""

    has_effects = False
    properties = {
        "value": Property("The value.", required=True, updatable=True),
        "type": String("A parameter type that the value must fit.", choices=tuple(_CHECKS), updatable=True),
    }
    attributes = {"value": Attribute("The value, as it was given.")}

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        checked = super().check_properties(values, faults)
        if checked["type"] in _CHECKS:
            _CHECKS[checked["type"]].check(checked["value"], ("value",), faults)
        return checked

    def attribute(self, step: Step, name: str) -> Any:
        return step.properties.get("value")
