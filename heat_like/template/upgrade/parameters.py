"""CloudFormation's declarations of parameters in the words of HOT."""

from contextlib import suppress
from typing import Any

from heat_like.template.cfn.aws_functions import aws_text
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.inputs.parameters import CONVERTERS, Parameter, to_number
from heat_like.template.upgrade.context import NoEquivalent, Upgrade
from heat_like.template.upgrade.traced import is_same, traced

_KEYS = {"Type": "type", "Default": "default", "Description": "description", "NoEcho": "hidden"}
_BOUNDS = {"MinLength": "length", "MaxLength": "length", "MinValue": "range", "MaxValue": "range"}
_FITTING = {
    "length": ("string", "comma_delimited_list", "json"),
    "range": ("number",),
    "allowed_values": ("string", "number", "boolean", "comma_delimited_list"),
    "allowed_pattern": ("string",),
}


def declaration(parameter: Parameter, snippet: dict[str, Any], upgrade: Upgrade) -> dict[str, Any]:
    path, where = parameter.where.path, parameter.where
    if parameter.convert_stored:
        hint = "Make it a String, and give it the value in place of the value's name."
        upgrade.refuse(NoEquivalent("a value from AWS Systems Manager", hint), where.at("Type"))
    if "AllowedPattern" in snippet and parameter.kind == "comma_delimited_list":
        upgrade.refuse(NoEquivalent("a pattern for the items of a list"), where.at("AllowedPattern"))
    values = snippet | {"Type": parameter.kind, "NoEcho": parameter.hidden}
    if snippet.get("Default") is not None:
        values["Default"] = _given(parameter, snippet["Default"])
    constraints, declared = _constraints(parameter, snippet, upgrade), {}
    for key in snippet:
        if key in _KEYS:
            declared[traced(_KEYS[key], (*path, key))] = traced(values[key], (*path, key))
        elif constraints:
            declared["constraints"] = constraints
    if constraints:
        declared["constraints"] = constraints
    _warn_of_other_readings(parameter, snippet, upgrade)
    return declared


def _given(parameter: Parameter, value: Any) -> Any:
    """As it is written, if HOT reads that the same way."""
    try:
        meant = parameter.convert(value)
    except BadValue:
        return value
    with suppress(BadValue):
        if is_same(CONVERTERS[parameter.kind](value), meant):
            return value
    return meant


def _constraints(parameter: Parameter, snippet: dict[str, Any], upgrade: Upgrade) -> list[dict[str, Any]]:
    path, found = parameter.where.path, dict[str, Any]()
    for key, value in snippet.items():
        if key in _BOUNDS:
            found.setdefault(_BOUNDS[key], {})[key[:3].lower()] = to_number(value)
        elif key == "AllowedPattern":
            found[traced("allowed_pattern", (*path, key))] = traced(str(value), (*path, key))
        elif key == "AllowedValues":
            choices = value if parameter.kind == "comma_delimited_list" else [_given(parameter, one) for one in value]
            found[traced("allowed_values", (*path, key))] = traced(choices, (*path, key))
    # AWS passes over a constraint that does not fit the type.
    constraints = [{name: value} for name, value in found.items() if parameter.kind in _FITTING[name]]
    if description := snippet.get("ConstraintDescription"):
        text = traced(description, (*path, "ConstraintDescription"))
        constraints = [constraint | {"description": text} for constraint in constraints]
    if parameter.aws_constraint and upgrade.provider == AMAZON and parameter.kind == "string":
        constraints.append({"custom_constraint": parameter.aws_constraint})
    return constraints


def _warn_of_other_readings(parameter: Parameter, snippet: dict[str, Any], upgrade: Upgrade) -> None:
    """These concern values that are given later, so the template cannot be put right for them."""
    if parameter.convert is CONVERTERS[parameter.kind]:
        return
    name, where = parameter.name, parameter.where.at("Type")
    choices = [] if parameter.hidden else [snippet.get("Default"), *(snippet.get("AllowedValues") or ())]
    if parameter.kind == "comma_delimited_list":
        upgrade.warn(f'the items given for "{name}" are no longer trimmed of spaces, nor checked for their type', where)
    elif any(aws_text(choice) in ("true", "false") for choice in choices):
        hint = "Quote it in environments and in the properties of a parent."
        upgrade.warn(f'an unquoted true or false for "{name}" now becomes the text True or False', where, hint)
