"""Finds calls of functions that a template's version lacks. As in Heat, they are plain data."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from heat_like.template.evaluator.function import Function
from heat_like.template.loading.source import Where
from heat_like.template.problems import MOST_KEPT, Problem
from heat_like.template.template import Template
from heat_like.template.versioning.lineage import Version, installed, label

# TOSCA's versions all have the same functions, and its `get_input` is data in HOT's structured configs.
_TOSCA_KEY = "tosca_definitions_version"


def warn_of_lacking_functions(template: Template) -> list[Problem]:
    if template.version_key == _TOSCA_KEY:
        return []
    # Searching the text is far quicker than walking the data, and mostly finds nothing.
    names = {name for name in _lacking(type(template)) if name in template.text}
    warnings = (_warning(template, *found) for found in _maps_named(names, template)) if names else ()
    return list(islice(filter(None, warnings), MOST_KEPT))


def looks_like_call(name: str, arguments: Any, version: Version, where: Where) -> bool:
    """Whether that version's function of this name could take these arguments."""
    node = version.parser().parse({name: arguments}, where)
    return isinstance(node, Function) and node.could_be_meant()


@cache
def _lacking(own: Version) -> dict[str, list[Version]]:
    """The versions that have each function, those of its own language first."""
    known = own.all_functions()
    found: dict[str, list[Version]] = {}
    for version in sorted(installed(_TOSCA_KEY), key=lambda version: version.language != own.language):
        for name in version.all_functions().keys() - known.keys() - known.refused.keys():
            found.setdefault(name, []).append(version)
    return found


def _maps_named(names: set[str], template: Template) -> Iterator[tuple[str, Any, Where]]:
    def search(snippet: Any, path: tuple[Any, ...]) -> Iterator[tuple[str, Any, Where]]:
        is_map = type(snippet) is dict
        # The name of a resource or of an output is no call.
        if is_map and len(snippet) == 1 and len(path) > 1 and not names.isdisjoint(snippet):
            ((name, arguments),) = snippet.items()
            yield name, arguments, template.top.at(*path, name)
        for key, item in snippet.items() if is_map else enumerate(snippet):
            if type(item) is dict or type(item) is list:
                yield from search(item, (*path, key))

    for section in (template.conditions_section, template.resources_section, template.outputs_section):
        if isinstance(entries := template.data.get(section), dict):
            yield from search(entries, (section,))


def _warning(template: Template, name: str, arguments: Any, where: Where) -> Problem | None:
    versions = _lacking(type(template))[name]
    if (version := next((one for one in versions if looks_like_call(name, arguments, one, where)), None)) is None:
        return None
    message = f'{label(type(template))} has no function "{name}", so this is plain data'
    hint = f"It is a function in {label(version)}."
    return Problem(message, where, hint=hint, on_key=True, rule="function-as-data")
