"""What a template needs of a version. Each version of its language is asked, so one from a plug-in counts too."""

from collections.abc import Callable, Iterator
from typing import Any

from heat_like.settings import Limits
from heat_like.template.loading.source import Path, Where
from heat_like.template.problems import Report
from heat_like.template.template import Template
from heat_like.template.versioning.call_needs import CallNeeds
from heat_like.template.versioning.lineage import Version, lineage
from heat_like.template.versioning.need import Need


def find_needs(template: Template, limits: Limits) -> list[Need]:
    """The template need not be valid in the version that it names."""
    versions = lineage(template.language)
    if template.language == "tosca":
        return list(_tosca_needs(template, versions))
    readings = [template.read_as(version) for version in versions]
    # What no version has is a fault, which validation reports.
    structure = [need for need in _structure_needs(template, readings) if need.versions]
    return [*structure, *CallNeeds(template, readings, limits).find()]


def _tosca_needs(template: Template, versions: list[Version]) -> Iterator[Need]:
    from heat_like.template.tosca.grammar import forms_in
    from heat_like.template.tosca.snippets import Written

    for form, where in forms_in(Written(template.data, template.top)):
        having = frozenset(version for version in versions if form in getattr(version, "forms", (form,)))
        yield Need(form, where, having, is_binding=False)


def _structure_needs(template: Template, readings: list[Template]) -> Iterator[Need]:
    top, keys = template.top, template.resource_keys

    def need(what: str, where: Where, has: Callable[[Template, Any], object], subject: Any) -> Need:
        having = frozenset(type(reading) for reading in readings if has(reading, subject))
        return Need(what, where, having, is_portable=subject in (template.conditions_section, keys.condition))

    for section in template.data:
        if section != template.version_key:
            yield need(f"the section {section}", top.at(section), lambda one, name: name in one.sections, section)
    if span := template.document.first_short_tag:
        having = frozenset(type(reading) for reading in readings if reading.has_short_tags)
        yield Need("short tags", top, having, is_portable=True, span=span)
    for parameter, where in _entries(template, template.parameters_section):
        yield from _parameter_needs(parameter, where, readings)
    for resource, where in _entries(template, template.resources_section):
        for key, value in resource.items():
            yield need(f"the resource key {key}", where.at(key), lambda one, key: key in one.allowed_resource_keys, key)
            if key in (keys.deletion_policy, keys.replace_policy) and isinstance(value, str):
                yield need(f"the policy {value}", where.at(key), lambda one, name: name in one.deletion_policies, value)
    for output, where in _entries(template, template.outputs_section):
        if (key := keys.condition) in output:
            yield need(
                "an output's condition", where.at(key), lambda one, _: one.conditions_section in one.sections, key
            )
        if "Export" in output:
            yield need("an export", where.at("Export"), lambda one, it: one.read_export(it, top, Report()), output)


def _parameter_needs(snippet: dict[str, Any], where: Where, readings: list[Template]) -> Iterator[Need]:
    """Whatever some versions complain of."""
    refusing: dict[Path, set[Version]] = {}
    for reading in readings:
        reading.read_parameter(str(where.path[-1]), snippet, where, report := Report())
        for problem in report.errors:
            refusing.setdefault((problem.where or where).path, set()).add(type(reading))
    for path, versions in refusing.items():
        key = str(path[-1])
        what = f"the constraint {key}" if len(path) > len(where.path) + 1 else f"the parameter key {key}"
        if key.lower() == "type":
            what = f"the parameter type {snippet.get(key)}"
        yield Need(what, Where(where.source, path), frozenset(map(type, readings)) - versions)


def _entries(template: Template, section: str) -> list[tuple[dict[str, Any], Where]]:
    entries = template.data.get(section)
    pairs = entries.items() if isinstance(entries, dict) else ()
    return [(entry, template.top.at(section, name)) for name, entry in pairs if isinstance(entry, dict)]
