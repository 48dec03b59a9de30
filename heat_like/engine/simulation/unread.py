"""Nested stacks whose template a simulation cannot read: it is in a bucket, or comes from a placeholder."""

from typing import Any

from heat_like.engine.simulation.built_ins import BuiltIn
from heat_like.plan.request.gathering import is_remote
from heat_like.resources.nested import Answer, IncludingType, NestedStack
from heat_like.resources.schema import Fault
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.placeholders import first_placeholder, is_placeholder, placeholder
from heat_like.template.problems import UNSUPPORTED

_SIGN = "is_unread"
_NAME, _TEXT = "simulated://unread", f"heat_template_version: 2013-05-23\noutputs: {{{_SIGN}: {{value: true}}}}"
# Every simulation has this among its files.
EMPTY_TEMPLATE = {_NAME: _TEXT}


class Including(BuiltIn, IncludingType):
    """An empty template takes the place of such a one, and each output is a placeholder."""

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        given = values.get(key := self.template_property)
        is_elsewhere = isinstance(given, str) and not self.holds_text and (is_remote(given) or first_placeholder(given))
        if is_elsewhere or is_placeholder(given):
            faults.append(Fault((key,), BadValue("this template is not read, nor simulated", kind=UNSUPPORTED)))
            values = values | {key: _TEXT if self.holds_text else _NAME, self.parameters_property: {}}
        return super().check_properties(values, faults)

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if list(stack.output_names()) == [_SIGN]:
            return placeholder(stack.identity.id, *path), False
        return super().attribute_of(stack, data, path)
