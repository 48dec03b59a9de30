"""The reference of template versions and functions, from the classes of the versions."""

from collections.abc import Iterator
from itertools import groupby

from heat_like.plan.versions.catalog import list_template_versions
from heat_like.template.template import Template, version_class
from tools.reference.markdown import code, codes, prose, table

# Each language's title and page.
LANGUAGES = {"hot": ("HOT", "templates"), "cfn": ("CloudFormation", "templates"), "tosca": ("TOSCA", "tosca")}
# What a version can add beside functions, by the attribute of its class.
FEATURES = {
    "sections": "section",
    "allowed_resource_keys": "resource key",
    "parameter_keys": "parameter key",
    "constraints": "constraint",
}
Version = type[Template]


def pages() -> dict[str, Iterator[str]]:
    return {"functions.md": _page()}


def _page() -> Iterator[str]:
    yield "# Versions and functions"
    listed = {version_class(row["version"]): row["aliases"] for row in list_template_versions()}
    for language, (title, page) in LANGUAGES.items():
        # A version extends the one before it.
        versions = sorted((one for one in listed if one.language == language), key=lambda one: len(one.__mro__))
        yield f"## {title}"
        yield f"[The manual](../{page}.md) says when functions are evaluated."
        rows = [
            [_header(version), codes(alias.partition(".")[2] for alias in listed[version]), _news(before, version)]
            for before, version in zip([None, *versions], versions, strict=False)
        ]
        yield table(["Version", "Also written", "Compared with the row above"], rows)
        yield table(["Function", "Versions", "Gives"], _function_rows(versions))


def _header(version: Version) -> str:
    return code(f"{version.version_key}: {version.version}")


def _news(before: Version | None, version: Version) -> str:
    if before is None:
        return ""
    old, new = _functions(before), _functions(version)
    added = [codes(sorted(new.keys() - old.keys()))]
    for attribute, noun in FEATURES.items():
        known = (*getattr(before, attribute, ()), version.version_key)
        if names := [name for name in getattr(version, attribute, ()) if name not in known]:
            added.append(f"the {noun}{'s' * (len(names) > 1)} {codes(names)}")
    changes = {
        "Adds": "; ".join(filter(None, added)),
        "Extends": codes(sorted(name for name in old.keys() & new.keys() if old[name] != new[name])),
        "Removes": codes(sorted(old.keys() - new.keys())),
    }
    return " ".join(f"{verb} {names}." for verb, names in changes.items() if names) or "The same functions."


def _functions(version: Version) -> dict[str, str]:
    """What is said of each function, which includes where it may stand."""
    anywhere, in_conditions = version.functions, version.condition_functions
    described = {}
    for name, function in {**getattr(version, "rule_functions", {}), **in_conditions, **anywhere}.items():
        place = "" if name in anywhere else " Only in conditions." if name in in_conditions else " Only in rules."
        described[name] = prose(function.__doc__, f"the function {name}") + place
    return described


def _function_rows(versions: list[Version]) -> Iterator[list[str]]:
    described = {version: _functions(version) for version in versions}
    for name in sorted({name for functions in described.values() for name in functions}, key=str.lower):
        for text, group in groupby(versions, key=lambda version, name=name: described[version].get(name)):
            if text:
                yield [code(name), _span(list(group), versions), text]


def _span(some: list[Version], versions: list[Version]) -> str:
    if some == versions:
        return "all"
    if len(some) == 1:
        return some[0].version
    return f"from {some[0].version}" if some[-1] is versions[-1] else f"{some[0].version} to {some[-1].version}"
