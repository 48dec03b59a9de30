"""Lists the installed template versions and their functions, in Heat's forms."""

import inspect
from collections.abc import Callable
from typing import Any

from heat_like import entry_points
from heat_like.template.template import Template, version_class


def list_template_versions(
    on_broken: Callable[[entry_points.PluginError], object] | None = None,
) -> list[dict[str, Any]]:
    """A plug-in that cannot be loaded is left out, and told to `on_broken`."""
    rows: dict[str, dict[str, Any]] = {}
    for name in sorted(entry_points.TEMPLATES.names):
        try:
            version = entry_points.TEMPLATES.load(name, Template)
        except entry_points.PluginError as error:
            if on_broken:
                on_broken(error)
            continue
        own_name = f"{version.version_key}.{version.version}"
        row = rows.setdefault(own_name, {"version": own_name, "type": version.language, "aliases": []})
        if name != own_name:
            row["aliases"].append(name)
    return [rows[name] for name in sorted(rows)]


def list_template_functions(version: str, with_conditions: bool = False) -> list[dict[str, str]]:
    template = version_class(version)
    functions = {**(template.condition_functions if with_conditions else {}), **template.all_functions()}
    return [
        {"functions": name, "description": inspect.cleandoc(function.__doc__ or "").partition("\n")[0]}
        for name, function in sorted(functions.items())
    ]
