"""Describes a valid template's parameters and environment, as Heat does."""

from typing import Any

from heat_like.plan.request.inputs import Inputs, parameters_in
from heat_like.plan.tree.stacks import StackPlan
from heat_like.secrecy import masked, masked_entries
from heat_like.settings import Limits
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.files import find
from heat_like.template.problems import LimitExceeded


def summarise(inputs: Inputs, plan: StackPlan, show_nested: bool) -> dict[str, Any]:
    plan.given = inputs.environment.parameters
    environment = masked_environment(environment_of(inputs), inputs, plan.site.surroundings.limits)
    return _stack(plan, show_nested) | {"Environment": environment}


def environment_of(inputs: Inputs) -> dict[str, Any]:
    """The merged environment. As in Heat, the registry also lists the files that the template uses as types."""
    data, template = inputs.environment.to_data(), inputs.template
    resources = template.data.get(template.resources_section) or {}
    types = {snippet.get(template.resource_keys.type) for snippet in resources.values() if isinstance(snippet, dict)}
    used = {name: name for name in types if isinstance(name, str) and find(inputs.files, template.name, name)}
    return data | {"resource_registry": {"resources": {}, **used, **data["resource_registry"]}, "event_sinks": []}


def masked_environment(data: dict[str, Any], inputs: Inputs, limits: Limits) -> dict[str, Any]:
    """A default is masked if any template among the files hides a parameter of its name."""
    declared = [*inputs.template.parameters_with(inputs.files, Budget(limits)).values()]
    own = {parameter.name: True for parameter in declared if parameter.hidden}
    try:
        declared += parameters_in(inputs.files, limits) if data["parameter_defaults"] else ()
        anywhere = {parameter.name: True for parameter in declared if parameter.hidden}
    except LimitExceeded:  # too much to look through, so any may be hidden
        anywhere = dict.fromkeys(data["parameter_defaults"], True)
    return data | {
        "parameters": masked_entries(data["parameters"], {**own}),
        "parameter_defaults": masked_entries(data["parameter_defaults"], {**anywhere}),
    }


def _stack(plan: StackPlan, show_nested: bool, is_group: bool = False) -> dict[str, Any]:
    template = plan.scope.template
    summary: dict[str, Any] = {"Description": "No description", "Parameters": {}}
    if not is_group:
        summary["Description"] = template.description or "No description"
        summary["Parameters"] = {name: _parameter(parameter, plan) for name, parameter in plan.scope.declared.items()}
        if groups := template.data.get("parameter_groups"):
            summary["ParameterGroups"] = groups
    if show_nested and plan.nested:
        summary["NestedParameters"] = {
            name: {"Type": plan.blueprint.resources[name].definition.type_name}
            | _stack(child, True, is_group=child.scope is plan.scope)
            for name, child in plan.nested.items()
        }
    return summary


def _parameter(parameter: Parameter, plan: StackPlan) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "Type": parameter.kind.title().replace("_", ""),
        "Label": parameter.label or parameter.name,
        "Description": parameter.description,
        "NoEcho": str(parameter.hidden).lower(),
    }
    # The template's own default is given back as it was sent, like the template itself.
    replacement = plan.site.defaults.get(parameter.name)
    if replacement is not None and replacement.value is not None:
        shown["Default"] = masked(replacement.value, parameter.hidden)
    elif parameter.default is not None:
        shown["Default"] = parameter.default
    given, value = plan.given.get(parameter.name), plan.scope.parameters[parameter.name]
    if given and given.value is not None and value is not UNKNOWN:
        shown["Value"] = masked(value, parameter.name in plan.scope.bindings.hidden)
    if parameter.tags:
        shown["Tags"] = parameter.tags
    for constraint in parameter.constraints:
        shown |= constraint.summary()
    if descriptions := dict.fromkeys(filter(None, (constraint.description for constraint in parameter.constraints))):
        shown["ConstraintDescription"] = " ".join(descriptions)
    return shown
