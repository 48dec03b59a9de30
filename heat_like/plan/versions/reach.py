"""The templates that a stack can come to open, whatever its parameters are."""

from collections.abc import Iterator
from typing import Any

from heat_like.plan.request.gathering import is_remote, named_files
from heat_like.plan.request.inputs import Inputs
from heat_like.settings import Limits
from heat_like.template.limits.budget import Budget
from heat_like.template.loading import files
from heat_like.template.problems import Problem, Report, TemplateError
from heat_like.template.template import Template, load_template


def reachable_templates(inputs: Inputs, limits: Limits, report: Report) -> list[Template]:
    """The root first. None of them is checked, beyond being readable."""
    found, seen = [inputs.template], {inputs.template.name}
    mapped = [name for name in _targets(inputs.environment.resource_registry) if name in inputs.files]
    for template in found:
        for name in (*_named_by(template, inputs, limits, report), *mapped):
            if name not in seen:
                seen.add(name)
                try:
                    found.append(load_template(inputs.files[name], name, limits))
                except TemplateError as error:
                    report.error(*error.problems)
        mapped = []
    return found


def _targets(entries: dict[str, Any]) -> Iterator[str]:
    for target in entries.values():
        if isinstance(target, dict):
            yield from _targets(target)
        elif isinstance(target, str):
            yield target


def _named_by(template: Template, inputs: Inputs, limits: Limits, report: Report) -> Iterator[str]:
    if template.language == "tosca":
        yield from _imports(template, inputs, limits, report)
        return
    section = template.resources_section
    for key, target, where in named_files(template.data.get(section), template.top.at(section)):
        if key == "get_file":
            is_template = where.path[-3:-1] == ("properties", "template")
        else:
            is_template = key == "TemplateURL" or target.endswith(files.TEMPLATE_SUFFIXES)
        if is_template and (name := files.find(inputs.files, template.name, target)):
            yield name
        elif is_template:
            message = (
                f'the template "{target}" was not {"fetched" if is_remote(target) else "found"}, so it is left out'
            )
            report.warn(Problem(message, where))


def _imports(entry: Template, inputs: Inputs, limits: Limits, report: Report) -> list[str]:
    from heat_like.template.tosca.typesystem.library import follow_imports
    from heat_like.translate.dialect import Clouni

    if entry is not inputs.template and inputs.template.language == "tosca":
        return []  # the entry's imports have led to all the others
    imports = follow_imports(entry, inputs.files, Budget(limits), report, Clouni())
    return [link.template.name for links in imports.values() for link in links]
