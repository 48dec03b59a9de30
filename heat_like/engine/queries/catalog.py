"""Describes the installed resource types in Heat's forms, and passes on the lists of versions and functions."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from heat_like import entry_points
from heat_like.errors import HeatLikeError, suggest
from heat_like.plan.tree.stacks import Rules
from heat_like.plan.versions.catalog import list_template_functions, list_template_versions
from heat_like.resources import schema
from heat_like.resources.contract import ResourceType
from heat_like.resources.installed import implementation_of, load_type, type_names
from heat_like.template.limits.patterns import BadPattern, Pattern
from heat_like.template.problems import MALFORMED

__all__ = [
    "generate_template",
    "list_resource_types",
    "list_template_functions",
    "list_template_versions",
    "show_resource_type",
]

# A subclass comes before its base.
_KINDS = {
    schema.String: "string",
    schema.Integer: "integer",
    schema.Number: "number",
    schema.Boolean: "boolean",
    schema.List: "list",
    schema.Map: "map",
    schema.Property: "any",
}
_HOT_TYPES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


def list_resource_types(pattern: str | None, rules: Rules) -> list[dict[str, str]]:
    """As in Heat, the pattern must match at the start of a name, and one that is malformed matches nothing."""
    types = _usable_types(rules)
    names = _matching(pattern, list(types)) if pattern else types
    return [{"resource_type": name, "description": _description(types[name])} for name in names]


def show_resource_type(name: str, rules: Rules) -> dict[str, Any]:
    resource_type = _find(name, rules)
    return {
        "resource_type": name,
        "description": _description(resource_type),
        "properties": _field_schemas(resource_type.properties),
        "attributes": {key: {"description": each.description} for key, each in resource_type.attributes.items()},
        "support_status": {"status": "SUPPORTED", "message": None, "version": None, "previous_status": None},
    }


def generate_template(name: str, language: str, rules: Rules) -> dict[str, Any]:
    if language not in ("cfn", "hot"):
        raise HeatLikeError(f'Invalid template type "{language}", valid types are: cfn, hot.', MALFORMED)
    return (_hot_template if language == "hot" else _cfn_template)(name, _find(name, rules))


def _matching(pattern: str, names: list[str]) -> list[str]:
    try:
        compiled = Pattern(pattern)
    except BadPattern:
        return []
    return [name for name in names if (match := compiled.search(name)) and match.start() == 0]


def _usable_types(rules: Rules) -> dict[str, ResourceType]:
    types = {}
    for name in sorted(type_names()):
        with suppress(entry_points.PluginError):  # `_find` says what is wrong with it
            types[name] = load_type(implementation_of(name, rules.provider))
    return {name: each for name, each in types.items() if rules.allows_local or not each.is_local}


def _find(name: str, rules: Rules) -> ResourceType:
    if name in type_names():
        found = load_type(implementation_of(name, rules.provider))
        if rules.allows_local or not found.is_local:
            return found
    near = suggest(name, _usable_types(rules))
    raise HeatLikeError(f"The Resource Type ({name}) could not be found. {near}".strip(), "EntityNotFound")


def _description(resource_type: ResourceType) -> str:
    """The first paragraph: the rest is for those who read the code."""
    return inspect.cleandoc(type(resource_type).__doc__ or "").partition("\n\n")[0]


def _kind(field: schema.Property) -> str:
    return next(kind for base, kind in _KINDS.items() if isinstance(field, base))


def _supported(fields: Mapping[str, schema.Property]) -> dict[str, schema.Property]:
    return {name: field for name, field in fields.items() if not isinstance(field, schema.Unsupported)}


def _field_schemas(fields: Mapping[str, schema.Property]) -> dict[str, Any]:
    return {name: _schema(field) for name, field in _supported(fields).items()}


def _schema(field: schema.Property) -> dict[str, Any]:
    shown = _declaration(field, _kind(field))
    if isinstance(field, schema.List) and field.item:
        shown["schema"] = {"*": _schema(field.item)}
    elif isinstance(field, schema.Map) and field.fields:
        shown["schema"] = _field_schemas(field.fields)
    return shown | {"required": field.required, "update_allowed": field.updatable, "immutable": False}


def _declaration(field: schema.Property, kind: str) -> dict[str, Any]:
    """What a property's schema and a HOT parameter have in common."""
    constraints: list[dict[str, Any]] = []
    if isinstance(field, schema.Number) and (bounds := _given(min=field.minimum, max=field.maximum)):
        constraints.append({"range": bounds})
    if isinstance(field, schema.String) and field.shortest:
        constraints.append({"length": {"min": field.shortest}})
    if field.constraint:
        constraints.append({"custom_constraint": field.constraint})
    if field.choices:
        constraints.append({"allowed_values": list(field.choices)})
    return _given(type=kind, description=field.description, default=field.default, constraints=constraints or None)


def _given(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def _hot_parameter(field: schema.Property) -> dict[str, Any]:
    # Heat makes every list a comma_delimited_list, which turns its items into text.
    return _declaration(field, _HOT_TYPES.get(_kind(field), "json"))


def _cfn_parameter(field: schema.Property) -> dict[str, Any]:
    parameter = _given(Type=_hot_parameter(field)["type"].title(), Description=field.description, Default=field.default)
    if isinstance(field, schema.Number):
        parameter |= _given(MinValue=field.minimum, MaxValue=field.maximum)
    if isinstance(field, schema.String):
        parameter |= _given(MinLength=field.shortest or None)
    return parameter | _given(AllowedValues=list(field.choices) or None)


def _hot_template(name: str, resource_type: ResourceType) -> dict[str, Any]:
    resource, properties = name.rpartition("::")[2], _supported(resource_type.properties)
    outputs = {
        key: {"value": {"get_attr": [resource, key]}, "description": attribute.description}
        for key, attribute in resource_type.attributes.items()
    }
    return {
        "heat_template_version": "2016-10-14",
        "description": f"Initial template of {resource}",
        "parameters": {key: _hot_parameter(field) for key, field in properties.items()},
        "resources": {resource: {"type": name, "properties": {key: {"get_param": key} for key in properties}}},
        "outputs": outputs | {"OS::stack_id": {"value": {"get_resource": resource}}},
    }


def _cfn_template(name: str, resource_type: ResourceType) -> dict[str, Any]:
    resource, properties = name.rpartition("::")[2], _supported(resource_type.properties)
    outputs = {
        key: {"Value": {"Fn::GetAtt": [resource, key]}, "Description": attribute.description}
        for key, attribute in resource_type.attributes.items()
    }
    return {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": f"Initial template of {resource}",
        "Parameters": {key: _cfn_parameter(field) for key, field in properties.items()},
        "Resources": {resource: {"Type": name, "Properties": {key: {"Ref": key} for key in properties}}},
        "Outputs": outputs | {"OS::stack_id": {"Value": {"Ref": resource}}},
    }
