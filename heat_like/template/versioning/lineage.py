"""The installed versions, from old to new."""

import re
from contextlib import suppress
from functools import cache

from heat_like import entry_points
from heat_like.template.template import Template

Version = type[Template]
Age = tuple[tuple[int, ...], int]


def full_name(version: Version) -> str:
    return f"{version.version_key}.{version.version}"


def label(version: Version) -> str:
    """As a template says it."""
    return f"{version.version_key} {version.version}"


def age(version: Version) -> Age:
    """Its date or number, but after every version that it derives from."""
    line = [base for base in version.__mro__ if issubclass(base, Template) and "version" in vars(base)]
    return max(numbers_in(base.version) for base in line), len(line)


def numbers_in(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]{1,9}", name)))


def lineage(language: str) -> list[Version]:
    return [version for version in installed() if version.language == language]


def installed(version_key: str = "") -> tuple[Version, ...]:
    """Loading a language takes time, so those of one version key can be asked for alone."""
    names = entry_points.TEMPLATES.names
    return _load(frozenset(name for name in names if version_key in ("", name.partition(".")[0])))


@cache
def _load(names: frozenset[str]) -> tuple[Version, ...]:
    versions = set()
    for name in names:
        with suppress(entry_points.PluginError):  # a template that names it is told so
            versions.add(entry_points.TEMPLATES.load(name, Template))
    return tuple(sorted(versions, key=lambda version: (age(version), full_name(version))))
