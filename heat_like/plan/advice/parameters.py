"""Finds the parameters that nothing reads. It looks at all that is written, so no value decides what counts."""

from collections.abc import Iterator
from typing import Any

from heat_like.template.loading.source import Where
from heat_like.template.template import Template


def unused_parameters(template: Template) -> list[tuple[str, Where]]:
    if not template.parameters:
        return []
    # A macro or a plug-in's function may read any of them.
    opaque = {"Fn::Transform", *template.all_functions()} - set(template.functions)
    read: set[str | None] = set()
    for key, arguments in entries_in(template.data):
        if key in ("get_param", "Ref", "Fn::ValueOf"):
            read.add(name_in(arguments))
        elif key == "Fn::Sub":
            read.update(_substituted(arguments))
        elif key in opaque:
            return []
    if None in read or _has_macros(template):
        return []
    return [(name, parameter.where) for name, parameter in template.parameters.items() if name not in read]


def entries_in(data: Any) -> Iterator[tuple[str, Any]]:
    """The keys and values of all maps, at any depth."""
    containers = [data] if isinstance(data, dict | list) else []
    for container in containers:
        if type(container) is dict:
            yield from container.items()
        inside = container.values() if type(container) is dict else container
        containers += [item for item in inside if type(item) is dict or type(item) is list]


def name_in(arguments: Any) -> str | None:
    """The name that a look-up starts with. None if a function or a loop makes it: then it may be any."""
    name = arguments[0] if isinstance(arguments, list) and arguments else arguments
    return None if isinstance(name, dict | list) or "{" in str(name) else str(name)


def _substituted(arguments: Any) -> list[str | None]:
    from heat_like.template.cfn.aws_functions import split_at_variables

    text, *rest = arguments if isinstance(arguments, list) and arguments else [arguments]
    if not isinstance(text, str):
        return [None]
    own = rest[0] if rest and isinstance(rest[0], dict) else {}
    names = (piece.strip() for piece in split_at_variables(text)[1::2] if not piece.startswith("!"))
    return [name_in(name) for name in names if name not in own]


def _has_macros(template: Template) -> bool:
    if "Transform" not in template.data:
        return False
    from heat_like.template.cfn.aws_functions import LANGUAGE_EXTENSIONS, declared_transforms

    return any(name != LANGUAGE_EXTENSIONS for name in declared_transforms(template.data))
