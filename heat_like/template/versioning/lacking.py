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

# Under another version key, only a function whose name starts so is unmistakable, and worth loading its language for.
# TOSCA's are left out: `get_input` is data in HOT's structured configs.
_FOREIGN_PREFIXES = {"AWSTemplateFormatVersion": ("Fn::",), "heat_template_version": ("get_", "list_", "map_", "str_")}


def warn_of_lacking_functions(template: Template) -> list[Problem]:
    if template.language == "tosca":  # its versions all have the same functions
        return []
    # Searching the text is far quicker than walking the data, and mostly finds nothing.
    own, text = type(template), template.text
    keys = [key for key, prefixes in _FOREIGN_PREFIXES.items() if key != own.version_key and _holds_any(text, prefixes)]
    lacking = {name: versions for name, versions in _lacking(own, *keys).items() if name in text}
    if not lacking:
        return []
    found = _maps_named(set(lacking), template)
    warnings = (_warning(own, lacking[name], name, arguments, where) for name, arguments, where in found)
    return list(islice(filter(None, warnings), MOST_KEPT))


def looks_like_call(name: str, arguments: Any, version: Version, where: Where) -> bool:
    """Whether that version's function of this name could take these arguments."""
    node = version.parser().parse({name: arguments}, where)
    return isinstance(node, Function) and node.could_be_meant()


def _holds_any(text: str, parts: tuple[str, ...]) -> bool:
    return any(part in text for part in parts)


@cache
def _lacking(own: Version, *foreign_keys: str) -> dict[str, list[Version]]:
    """The versions that have each function, those of its own key first."""
    known = own.all_functions()
    found: dict[str, list[Version]] = {}
    for key in (own.version_key, *foreign_keys):
        for version in installed(key):
            for name in version.all_functions().keys() - known.keys() - known.refused.keys():
                if key == own.version_key or name.startswith(_FOREIGN_PREFIXES[key]):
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


def _warning(own: Version, versions: list[Version], name: str, arguments: Any, where: Where) -> Problem | None:
    if (version := next((one for one in versions if looks_like_call(name, arguments, one, where)), None)) is None:
        return None
    message = f'{label(own)} has no function "{name}", so this is plain data'
    hint = f"It is a function in {label(version)}."
    return Problem(message, where, hint=hint, on_key=True, rule="function-as-data")
