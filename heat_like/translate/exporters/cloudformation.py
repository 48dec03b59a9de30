"""The export to CloudFormation."""

import json
import re
from collections.abc import Collection
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Report
from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.exporters.stacks import RUNS_ELSEWHERE, Names, StackWriter, interleaved
from heat_like.translate.exporters.writing import as_yaml, comment
from heat_like.translate.mapping.lowering import REFERENCE
from heat_like.translate.steps import Operation, Resource, Translation, Variable
from heat_like.translate.values import Attribute, Call, Input, Value, is_plain, simplified

_PARAMETER_TYPES = {
    ("image", "id"): "AWS::EC2::Image::Id",
    ("vpc", "id"): "AWS::EC2::VPC::Id",
    ("subnet", "id"): "AWS::EC2::Subnet::Id",
    ("subnet", "vpc_id"): "AWS::EC2::VPC::Id",
    ("subnet", "availability_zone"): "AWS::EC2::AvailabilityZone::Name",
    ("group", "id"): "AWS::EC2::SecurityGroup::Id",
}
_LONGEST_ID, _LONGEST_DESCRIPTION = 240, 1024


class CloudFormation(Exporter):
    providers = ("amazon",)
    uses_ssh = False

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        return _Writer(translation, request, report).template()


class _Writer(StackWriter):
    title = "CloudFormation"

    def template(self) -> str:
        self._names, output_names, resources = Names(""), Names(""), {}
        for step in self.steps.values():
            if isinstance(step, Operation):
                self.report.error(step.problem(f"CloudFormation cannot express {step.label}", hint=RUNS_ELSEWHERE))
            elif isinstance(step, Resource):
                needs = [self._id(name) for name in self.waited_for(step)]
                own = {"Type": step.type, "DependsOn": needs, "Properties": self.properties(step, step.arguments)}
                resources[self._id(step.name)] = {key: value for key, value in own.items() if value}
        outputs = {
            output_names.of(name, _logical_id(name)): _description(description) | {"Value": value}
            for name, (value, description) in self.outputs().items()
        }
        # A template must have a resource.
        resources = resources or {self._id("nothing"): {"Type": "AWS::CloudFormation::WaitConditionHandle"}}
        sections = {"Parameters": self.parameters, "Resources": resources, "Outputs": outputs}
        document = {"AWSTemplateFormatVersion": "2010-09-09"} | _description(self.translation.description)
        return comment(self.head()) + as_yaml(document | {key: value for key, value in sections.items() if value})

    def written(self, value: Value) -> Any:
        """CloudFormation would replace `{{resolve:...}}` with a stored secret, even after a join."""
        if isinstance(value, str) and "{{resolve:" in value:
            raise BadValue("it would take {} for a dynamic reference", "{{resolve:")
        return super().written(value)

    def output(self, value: Value) -> Any:
        """An output is text: a list is joined by commas."""
        if isinstance(value, list) and not is_plain(value):
            return self.call("join", [value, ","])
        return self._text(value)

    def check_map(self, keys: Collection[str]) -> None:
        if len(keys) == 1 and ((key := next(iter(keys))) in ("Ref", "Condition") or key.startswith("Fn::")):
            raise BadValue("a map with the one key {} would be a call", key)

    def parameter(self, key: object, name: str, variable: Variable, lookup: tuple[str, str] | None = None) -> Any:
        name, value = self._names.of(key, _logical_id(name)), variable.value
        if variable.kind == "json" or isinstance(value, dict | list):
            raise BadValue("a parameter is text or a number, and the input {} is neither", getattr(key, "name", name))
        kind = "Number" if variable.kind == "number" else _PARAMETER_TYPES.get(lookup or ("", ""), "String")
        declared: dict[str, Any] = {"Type": kind} | _description(variable.description)
        if variable.is_hidden:
            declared["NoEcho"] = True
        elif variable.has_value:
            declared["Default"] = value if kind == "Number" else self._text(value)
        self.parameters[name] = declared
        return {"Ref": name}

    def attribute(self, read: Attribute, path: list[Any]) -> Any:
        if path or not isinstance(self.steps[read.step], Resource):
            raise BadValue("it reads {} of {}", read.name, read.step)
        return (
            {"Ref": self._id(read.step)} if read.name == REFERENCE else {"Fn::GetAtt": [self._id(read.step), read.name]}
        )

    def call(self, name: str, arguments: list[Value]) -> Any:
        if name == "concat" or (name == "join" and isinstance(arguments[0], list)):
            pieces = [self._text(piece) for piece in (arguments if name == "concat" else interleaved(arguments))]
            self.written("".join(piece for piece in pieces if isinstance(piece, str)))
            return pieces[0] if len(pieces) == 1 else {"Fn::Join": ["", pieces]}
        if name == "token" and isinstance(arguments[1], str) and len(arguments[1]) == 1:
            return {"Fn::Select": [self.written(arguments[2]), {"Fn::Split": [arguments[1], self._text(arguments[0])]}]}
        if name == "pick" and isinstance(whole := arguments[0], Input):
            variable = self.translation.inputs[whole.name]
            if variable.has_value and not variable.is_hidden:
                self.translation.fixed_inputs += [whole.name] * (whole.name not in self.translation.fixed_inputs)
                return self.written(simplified(Call("pick", [variable.value, *arguments[1:]])))
        raise BadValue("it has no function for this use of {}", name)

    def _text(self, value: Value) -> Any:
        if isinstance(value, dict | list) and not is_plain(value):
            raise BadValue("it must be text")
        written = self.written(value if isinstance(value, str) or not is_plain(value) else json.dumps(value))
        return written if isinstance(written, str | dict) else json.dumps(written)

    def _id(self, name: str) -> str:
        return self._names.of(name, _logical_id(name))


def _logical_id(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", name))[:_LONGEST_ID] or "Node"


def _description(text: str) -> dict[str, Any]:
    return {"Description": text.encode()[:_LONGEST_DESCRIPTION].decode(errors="ignore")} if text else {}
