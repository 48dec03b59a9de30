"""Parses the conditions, resources and outputs of a template, whose form the languages share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.template.definitions import Definitions, OutputDefinition, ResourceDefinition
from heat_like.template.evaluator.nodes import NULL, Node
from heat_like.template.evaluator.references import resource_name
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, type_name

if TYPE_CHECKING:
    from heat_like.template.template import Template

_LONGEST_NAME = 255


def read_sections(template: Template, data: dict[str, Any]) -> Definitions:
    report, definitions, budget = Report(), Definitions(), current_budget()

    def entries(section: str) -> list[tuple[str, Any, Where]]:
        where = template.top.at(section)
        content = data.get(section) if section in template.sections else None
        found = report.expect_map(content or None, where, section)  # as in Heat, `[]` is an empty section too
        return [(name, snippet, where.at(name)) for name, snippet in found.items()]

    for name, snippet, where in entries(template.conditions_section):
        definitions.conditions[name] = (template.parser().conditions.parse(snippet, where), where)
    for name, snippet, where in entries(template.resources_section):
        budget.add_resource()
        if resource := _read_resource(template, name, snippet, where, report):
            definitions.resources[name] = resource
        else:
            definitions.unusable.add(name)
    for name, snippet, where in entries(template.outputs_section):
        if output := _read_output(template, name, snippet, where, report):
            definitions.outputs[name] = output
    definitions.problems = report.errors
    return definitions


def _read_resource(
    template: Template, name: str, snippet: Any, where: Where, report: Report
) -> ResourceDefinition | None:
    keys, parser, what = template.resource_keys, template.parser(), f'resource "{name}"'
    if not isinstance(snippet, dict):
        report.error(Problem(f"{what} must be a map with a {keys.type}, not {type_name(snippet)}", where))
        return None
    report.expect_keys(snippet, template.allowed_resource_keys, where, what)
    if "/" in name or not 0 < len(name) <= _LONGEST_NAME:
        message = f"a resource's name has 1 to {_LONGEST_NAME} characters, and no slash"
        report.error(Problem(message, where, on_key=True))
    if name in template.parameters:
        report.error(Problem(f'"{name}" names both a parameter and a resource', where, on_key=True))
    if not isinstance(snippet.get(keys.type), str):
        report.error(Problem(f"{what} needs a {keys.type}, as text", where.at(keys.type)))
        return None

    def parsed(key: str, is_map: bool = False) -> Node:
        if (value := snippet.get(key)) is None:
            return NULL
        return parser.parse(report.expect_map(value, where.at(key), key) if is_map else value, where.at(key))

    return ResourceDefinition(
        name,
        snippet[keys.type],
        where,
        properties=parsed(keys.properties, is_map=True),
        metadata=parsed(keys.metadata, is_map=True),
        depends_on=_read_depends_on(snippet.get(keys.depends_on), where, keys.depends_on, report),
        condition=_read_condition(template, snippet, where),
        description=str(snippet.get(keys.description) or ""),
        deletion_policy=parsed(keys.deletion_policy),
        replace_policy=parsed(keys.replace_policy),
        update_policy=parsed(keys.update_policy, is_map=True),
        creation_policy=parsed(keys.creation_policy, is_map=True),
        external_id=parsed(keys.external_id),
    )


def _read_depends_on(snippet: Any, where: Where, key: str, report: Report) -> tuple[str, ...]:
    if snippet is None:
        return ()
    names = [resource_name(item) for item in (snippet if isinstance(snippet, list) else [snippet])]
    if None in names:
        report.error(Problem(f"{key} takes a resource's name, or a list of names", where.at(key)))
    return tuple(name for name in names if name is not None)


def _read_output(template: Template, name: str, snippet: Any, where: Where, report: Report) -> OutputDefinition | None:
    key = template.output_value_key
    if not isinstance(snippet, dict) or key not in snippet:
        report.error(Problem(f'output "{name}" must be a map with the key "{key}"', where, on_key=True))
        return None
    return OutputDefinition(
        name,
        where,
        template.parser().parse(snippet[key], where.at(key)),
        str(snippet.get(template.resource_keys.description) or ""),
        _read_condition(template, snippet, where),
        template.read_export(snippet, where, report),
    )


def _read_condition(template: Template, snippet: dict[str, Any], where: Where) -> Node | None:
    key = template.resource_keys.condition
    if snippet.get(key) is None or template.conditions_section not in template.sections:
        return None
    return template.parser().conditions.parse(snippet[key], where.at(key))
