"""Reads CloudFormation's declarations of parameters."""

import re
from collections.abc import Callable
from typing import Any

from heat_like.errors import suggest
from heat_like.template.cfn.aws_functions import aws_text
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.constraints import AllowedPattern, AllowedValues, Constraint, Length, Range
from heat_like.template.inputs.parameters import CONVERTERS, Parameter, to_boolean, to_list, to_number
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_SCHEMA, Problem, Report

# The kind of parameter that a type is, and how its values are converted.
Types = dict[str, tuple[str, Callable[[Any], Any]]]

_KEYS = (
    "Type",
    "Default",
    "NoEcho",
    "AllowedValues",
    "AllowedPattern",
    "MinLength",
    "MaxLength",
    "MinValue",
    "MaxValue",
    "Description",
    "ConstraintDescription",
)
# Each with the constraint that looks for its value on amazon.
_AWS_IDS = {
    "AWS::EC2::AvailabilityZone::Name": "aws.availability_zone",
    "AWS::EC2::Image::Id": "aws.image",
    "AWS::EC2::Instance::Id": "aws.instance",
    "AWS::EC2::KeyPair::KeyName": "aws.key_pair",
    "AWS::EC2::SecurityGroup::GroupName": "aws.security_group_name",
    "AWS::EC2::SecurityGroup::Id": "aws.security_group",
    "AWS::EC2::Subnet::Id": "aws.subnet",
    "AWS::EC2::Volume::Id": "aws.volume",
    "AWS::EC2::VPC::Id": "aws.vpc",
    "AWS::Route53::HostedZone::Id": "aws.hosted_zone",
    "AWS::SSM::Parameter::Name": "aws.ssm_parameter",
}
_SSM_VALUE = re.compile(r"AWS::SSM::Parameter::Value<(.+)>")


def _to_numbers(value: Any) -> list[str]:
    items = _to_trimmed_list(value)
    for item in items:
        to_number(item)
    return items


def _to_trimmed_list(value: Any) -> list[str]:
    return [item.strip() for item in to_list([value] if isinstance(value, int | float) else value)]


HEAT_TYPES: Types = {
    "".join(word.title() for word in kind.split("_")): (kind, convert) for kind, convert in CONVERTERS.items()
}
AWS_TYPES: Types = {
    **HEAT_TYPES,
    **dict.fromkeys(("String", *_AWS_IDS), ("string", aws_text)),
    **{f"List<{name}>": ("comma_delimited_list", _to_trimmed_list) for name in ("String", *_AWS_IDS)},
    "List<Number>": ("comma_delimited_list", _to_numbers),
}


class _EachMatches(AllowedPattern):
    kinds = ("string", "comma_delimited_list")


def read_parameter(name: str, snippet: dict[str, Any], where: Where, types: Types, report: Report) -> Parameter | None:
    what = f'parameter "{name}"'
    report.expect_keys(snippet, _KEYS, where, what, BAD_SCHEMA)
    type_name = str(snippet.get("Type"))
    stored = _SSM_VALUE.fullmatch(type_name) if types is AWS_TYPES else None
    if (stored[1] if stored else type_name) not in types:
        fault = f'has the unknown type "{type_name}"' if "Type" in snippet else "needs a Type"
        report.error(Problem(f"{what} {fault}", where.at("Type"), BAD_SCHEMA, suggest(type_name, types)))
        return None
    kind, convert = types["String" if stored else type_name]
    parameter = Parameter(name, kind, where, convert, snippet.get("Default"), "Default")
    parameter.description = str(snippet.get("Description") or "")
    if stored:
        parameter.convert_stored = types[stored[1]][1]
    else:
        parameter.aws_constraint = _AWS_IDS.get(type_name.removeprefix("List<").removesuffix(">"), "")
    for key, value in snippet.items():
        try:
            if key == "NoEcho":
                parameter.hidden = True  # should the flag be unreadable
                parameter.hidden = to_boolean(value)
            elif constraint := _constraint(parameter, key, value):
                constraint.description = str(snippet.get("ConstraintDescription") or "").strip()
                # AWS passes over a constraint that does not fit the type.
                if parameter.kind in constraint.kinds or types is not AWS_TYPES:
                    parameter.constrain(constraint)
        except BadValue as error:
            report.error(Problem(f"{what}: {key}: {error.describe(False)}", where.at(key), BAD_SCHEMA))
    return parameter


def _constraint(parameter: Parameter, key: str, value: Any) -> Constraint | None:
    if key == "AllowedValues":
        return AllowedValues(parameter.convert_choices(value))
    if key == "AllowedPattern":
        return _EachMatches(str(value), parameter.where.at(key))
    if key in ("MinLength", "MaxLength", "MinValue", "MaxValue"):
        bounds = (to_number(value), None) if key.startswith("Min") else (None, to_number(value))
        return (Length if key.endswith("Length") else Range)(*bounds)
    return None
