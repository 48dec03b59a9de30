"""Writes a stack's template as the static pass leaves it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from heat_like.secrecy import MASK
from heat_like.template.blueprint import Blueprint, ResourceBlueprint, fold_output
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import NULL
from heat_like.template.problems import TemplateError
from heat_like.template.scope import Scope


def render(blueprint: Blueprint) -> dict[str, Any]:
    """A template of the same version, with parameter values as defaults and hidden values masked.

    A translated topology gives its resources and outputs, in the form of HOT.
    """
    if blueprint.topology:
        from heat_like.template.tosca.rendering import render_topology

        with blueprint.scope.budget as budget:
            budget.measure(rendered := render_topology(blueprint.topology, blueprint.scope))
        return rendered
    # The check has spent from the first budget, and the outputs are folded again here.
    checked = blueprint.scope
    scope = Scope(checked.template, checked.bindings, checked.identity, replace(checked.surroundings))
    blueprint, template = replace(blueprint, scope=scope), scope.template
    if scope.definitions.is_translated:
        resources = {name: _resource(item, blueprint) for name, item in blueprint.resources.items()}
        outputs = {
            name: {"value": fold_output(one, scope).value.render()} for name, one in scope.definitions.outputs.items()
        }
        scope.budget.measure(rendered := {"resources": resources, "outputs": outputs})
        return rendered
    replaced = {
        template.parameters_section: {name: _parameter(name, scope) for name in template.parameters},
        template.conditions_section: _conditions(scope),
        template.resources_section: {name: _resource(item, blueprint) for name, item in blueprint.resources.items()},
        template.outputs_section: {name: _output(name, scope) for name in scope.definitions.outputs},
    }
    rendered = {section: replaced.get(section, value) for section, value in template.data.items()}
    scope.budget.measure(rendered)
    return rendered


def _parameter(name: str, scope: Scope) -> dict[str, Any]:
    template, value = scope.template, scope.parameters[name]
    declaration = dict(template.data[template.parameters_section][name])
    key = template.parameters[name].default_key
    if name in scope.bindings.hidden and (value is not UNKNOWN or key in declaration):
        declaration[key] = MASK
    elif value is not UNKNOWN:
        declaration[key] = value
    return declaration


def _conditions(scope: Scope) -> dict[str, Any]:
    conditions = {}
    for name, (node, where) in scope.definitions.conditions.items():
        conditions[name] = node.render()
        with suppress(TemplateError):  # a warning has told of it
            if (verdict := scope.decide_named(name, where)) is not None:
                conditions[name] = verdict
    return conditions


def _resource(resource: ResourceBlueprint, blueprint: Blueprint) -> dict[str, Any]:
    scope, definition = blueprint.scope, resource.definition
    keys = scope.template.resource_keys
    snippet: dict[str, Any] = {keys.type: definition.type_name}
    if definition.description:
        snippet[keys.description] = definition.description
    if definition.condition and not resource.is_certain:
        snippet[keys.condition] = definition.condition.render()
    if depends_on := [name for name in definition.depends_on if name in blueprint.resources]:
        snippet[keys.depends_on] = depends_on
    with scope.budget as budget:
        budget.add_resource()
        trees = {
            keys.properties: resource.properties,
            keys.metadata: resource.metadata,
            keys.update_policy: resource.update_policy,
            keys.creation_policy: definition.creation_policy.fold(scope),
            keys.deletion_policy: definition.deletion_policy.fold(scope),
            keys.replace_policy: definition.replace_policy.fold(scope),
            keys.external_id: definition.external_id.fold(scope),
        }
    return snippet | {key: tree.render() for key, tree in trees.items() if tree is not NULL}


def _output(name: str, scope: Scope) -> dict[str, Any]:
    definition, keys = scope.definitions.outputs[name], scope.template.resource_keys
    output = fold_output(definition, scope)
    snippet: dict[str, Any] = {keys.description: definition.description} if definition.description else {}
    if definition.condition and output.verdict is None:
        snippet[keys.condition] = definition.condition.render()
    snippet[scope.template.output_value_key] = output.value.render()
    if output.export:
        snippet["Export"] = {"Name": output.export.render()}
    return snippet
