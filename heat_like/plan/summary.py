"""Describes a valid template's parameters, as Heat's validation does."""

from typing import Any

from heat_like.plan.inputs import Inputs
from heat_like.plan.stacks import StackPlan
from heat_like.secrecy import masked
from heat_like.template.parameters import Parameter


def summarise(inputs: Inputs, plan: StackPlan) -> dict[str, Any]:
    template = inputs.template
    summary: dict[str, Any] = {
        "Description": template.description or "No description",
        "Parameters": {name: _parameter(parameter, inputs, plan) for name, parameter in template.parameters.items()},
    }
    if groups := template.data.get("parameter_groups"):
        summary["ParameterGroups"] = groups
    return summary


def _parameter(parameter: Parameter, inputs: Inputs, plan: StackPlan) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "Type": parameter.kind.title().replace("_", ""),
        "Label": parameter.label or parameter.name,
        "Description": parameter.description,
        "NoEcho": str(parameter.hidden).lower(),
    }
    replacement = inputs.environment.parameter_defaults.get(parameter.name)
    default = parameter.default if replacement is None or replacement.value is None else replacement.value
    if default is not None:
        shown["Default"] = masked(default, parameter.hidden)
    if (given := inputs.environment.parameters.get(parameter.name)) and given.value is not None:
        shown["Value"] = masked(plan.scope.parameters[parameter.name], parameter.hidden)
    if parameter.tags:
        shown["Tags"] = parameter.tags
    for constraint in parameter.constraints:
        shown |= constraint.summary()
    if descriptions := dict.fromkeys(filter(None, (constraint.description for constraint in parameter.constraints))):
        shown["ConstraintDescription"] = " ".join(descriptions)
    return shown
