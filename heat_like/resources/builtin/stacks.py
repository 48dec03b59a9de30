"""Types whose properties give the template of a nested stack."""

from collections.abc import Iterable
from typing import Any

from heat_like.resources.nested import Answer, IncludingType, NestedStack
from heat_like.resources.schema import Attribute, Boolean, Integer, Map, String
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.references import follow

_PARAMETERS = Map("The values of the template's parameters.", default={}, updatable=True)
_TIMEOUT = Integer("The minutes that a create or an update of it may take.", minimum=0, maximum=10**6, updatable=True)
_OUTPUT_PREFIX = "Outputs."


class Stack(IncludingType):
    """A stack made from the text of a template, in this region."""

    template_property, parameters_property, holds_text = "template", "parameters", True
    properties = {
        "context": Map(
            "Where to make it.",
            updatable=True,
            fields={
                "region_name": String("It must be this service's region."),
                "credential_secret_id": String("Not supported: it names another cloud."),
                "ca_cert": String("Not used in this region."),
                "insecure": Boolean("Not used in this region.", default=False),
            },
        ),
        "template": String("The template's text.", required=True, updatable=True),
        "timeout": _TIMEOUT,
        "parameters": _PARAMETERS,
    }
    attributes = {"stack_name": Attribute("The stack's name."), "outputs": Attribute("Its outputs, as a map.")}

    def validate(self, properties: dict[str, Any]) -> None:
        if (properties["context"] or {}).get("credential_secret_id"):
            raise BadValue("credential_secret_id is not supported: a stack cannot be made in another cloud")

    def region(self, properties: dict[str, Any]) -> Any:
        return properties["context"].get("region_name") if isinstance(properties["context"], dict) else None

    def timeout_mins(self, properties: dict[str, Any]) -> int | None:
        return properties["timeout"]  # type: ignore[no-any-return]

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if path[0] == "stack_name":
            return follow(stack.identity.name, path[1:]), False
        if path[0] != "outputs":
            raise BadValue("a stack has no attribute {}", path[0], near=self.attributes)
        answers = {name: stack.output(name) for name in stack.output_names() if path[1:2] in ([], [name])}
        outputs = {name: value for name, (value, _) in answers.items()}
        return follow(outputs, path[1:]), any(hidden for _, hidden in answers.values())


class AwsStack(IncludingType):
    """A stack made from a template file. Each of its outputs is an attribute `Outputs.NAME`."""

    template_property, parameters_property, holds_text = "TemplateURL", "Parameters", False
    has_open_attributes = True
    properties = {
        "TemplateURL": String("The template's name among the request's files.", required=True, updatable=True),
        "TimeoutInMinutes": _TIMEOUT,
        "Parameters": _PARAMETERS,
    }

    def timeout_mins(self, properties: dict[str, Any]) -> int | None:
        return properties["TimeoutInMinutes"]  # type: ignore[no-any-return]

    def reference_of(self, stack: NestedStack) -> Answer:
        return stack.identity.arn, False

    def attribute_names(self, stack: NestedStack) -> Iterable[str]:
        return [_OUTPUT_PREFIX + name for name in stack.output_names()]

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if path[0] not in (known := self.attribute_names(stack)):
            raise BadValue("the nested stack has no attribute {}", path[0], near=known)
        value, hidden = stack.output(path[0].removeprefix(_OUTPUT_PREFIX))
        return follow(value, path[1:]), hidden
