"""Environments: parameter values, parameter defaults and the resource registry, merged in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from heat_like.errors import suggest
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.origins import Origin, Origins
from heat_like.template.inputs.parameters import Given, to_json, to_list
from heat_like.template.loading import files as file_names
from heat_like.template.loading.document import Document
from heat_like.template.loading.files import Files
from heat_like.template.loading.source import Where
from heat_like.template.problems import INVALID, MALFORMED, UNSUPPORTED, Problem, Report, type_name

_SECTIONS = (
    "parameters",
    "parameter_defaults",
    "parameter_merge_strategies",
    "resource_registry",
    "event_sinks",
    "encrypted_param_names",
)
_STRATEGIES = ("overwrite", "merge", "deep_merge")
HOOKS = tuple(f"{side}-{action}" for action in ("create", "update", "delete") for side in ("pre", "post"))
_CHOICES = {"restricted_actions": ("update", "replace"), "hooks": HOOKS}

# Gives the kind of the parameter with this name, if some template declares one.
KindOf = Callable[[str], str | None]


@dataclass
class Environment:
    parameters: dict[str, Given] = field(default_factory=dict)
    parameter_defaults: dict[str, Given] = field(default_factory=dict)
    resource_registry: dict[str, Any] = field(default_factory=dict)
    origins: Origins = field(default_factory=Origins)
    _strategies: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Environment:
        given, defaults = ({name: Given(value) for name, value in data[key].items()} for key in _SECTIONS[:2])
        return cls(given, defaults, data["resource_registry"])

    def to_data(self) -> dict[str, Any]:
        return {
            "parameters": {name: given.value for name, given in self.parameters.items()},
            "parameter_defaults": {name: given.value for name, given in self.parameter_defaults.items()},
            "resource_registry": self.resource_registry,
        }

    def carried_on(self) -> Environment:
        """A copy for an update to add to. It forgets the values that were overridden."""
        copy = Environment.from_data(self.to_data())
        for section, values in zip(_SECTIONS, (self.parameters, self.parameter_defaults), strict=False):
            for name, given in values.items():
                for origin in self.origins.of(section, name, given.value)[0]:
                    copy.origins.add(section, name, origin)
        return copy

    def override(self, values: dict[str, Given]) -> None:
        self.parameters |= values
        for name, given in values.items():
            self.origins.add("parameters", name, Origin(given.value, given.where))

    def add(self, document: Document, files: Files, kind_of: KindOf, report: Report) -> None:
        """Merge one more file into this environment."""
        top = Where(document.source)
        report.warn(*document.warnings)
        report.expect_keys(document.data, _SECTIONS, top, "an environment", MALFORMED)

        def section(name: str) -> dict[str, Any]:
            if document.data.get(name, {}) is None:
                hint = "Indent its entries, or remove it."
                report.error(Problem(f'the section "{name}" is empty', top.at(name), MALFORMED, hint))
            return report.expect_map(document.data.get(name), top.at(name), name, MALFORMED)

        self._add_strategies(section("parameter_merge_strategies"), top.at("parameter_merge_strategies"), report)
        for name, values in (("parameters", self.parameters), ("parameter_defaults", self.parameter_defaults)):
            for key, value in section(name).items():
                new = Given(value, top.at(name, key))
                values[key] = merged = self._merged(key, values.get(key), new, kind_of, report)
                self.origins.add(name, key, Origin(value, new.where, is_merged=merged.value is not value))
        registry = _read_registry(section("resource_registry"), top.at("resource_registry"), files, report)
        self.resource_registry = _overlay(self.resource_registry, registry)
        if document.data.get("event_sinks"):
            report.unsupported(Problem("event sinks are not supported", top.at("event_sinks"), UNSUPPORTED))

    def _add_strategies(self, strategies: dict[str, Any], where: Where, report: Report) -> None:
        for name, strategy in strategies.items():
            if strategy not in _STRATEGIES:
                hint = suggest(strategy, _STRATEGIES)
                message = f"a merge strategy is one of {', '.join(_STRATEGIES)}; this one counts as overwrite"
                report.warn(Problem(message, where.at(name), hint=hint))
            elif self._strategies.setdefault(name, strategy) != strategy:
                message = f'an earlier file gave "{name}" the merge strategy {self._strategies[name]}'
                report.error(Problem(message, where.at(name), "ConflictingMergeStrategyForParam"))

    def _merged(self, name: str, old: Given | None, new: Given, kind_of: KindOf, report: Report) -> Given:
        strategy = self._strategies.get(name) or self._strategies.get("default", "overwrite")
        if strategy == "overwrite" or old is None or old.value is None:
            return new
        if new.value is None:
            return old
        try:
            return new._replace(value=_merge_values(old.value, new.value, kind_of(name), strategy == "deep_merge"))
        except BadValue as error:
            report.error(Problem(f'parameter "{name}": {error.describe(hidden=True)}', new.where, on_key=True))
            return new


def _merge_values(old: Any, new: Any, kind: str | None, deep: bool) -> Any:
    if kind == "comma_delimited_list":
        return to_list(old) + to_list(new)
    if kind == "string":
        return f"{old}{new}"
    if kind == "json":
        old, new = to_json(old) or type(new)(), to_json(new)
    elif kind is not None:
        return new
    if isinstance(old, dict) and isinstance(new, dict):
        return _merge_maps(old, new, deep)
    return old + new if isinstance(old, list) and isinstance(new, list) else new


def _merge_maps(old: dict[str, Any], new: dict[str, Any], deep: bool) -> dict[str, Any]:
    merged = dict(old)
    for key, value in new.items():
        before = merged.get(key)
        if value is None and key in merged:
            continue
        if deep and type(before) is type(value) and isinstance(value, dict | list | str):
            value = _merge_maps(merged[key], value, deep) if isinstance(value, dict) else merged[key] + value
        merged[key] = value
    return merged


def _overlay(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """A later registry wins entry by entry, and null takes an entry away."""
    merged = dict(old)
    for key, value in new.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = _overlay(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        else:
            merged[key] = value
    return merged


def registry_base(entries: dict[str, Any], inherited: str) -> str:
    """The name that the file names among `entries` are relative to."""
    base_url = entries.get("base_url")
    return f"{base_url.rstrip('/')}/" if isinstance(base_url, str) else inherited


def _read_registry(
    entries: dict[str, Any], where: Where, files: Files, report: Report, base: str = ""
) -> dict[str, Any]:
    """The entries with their file names made independent of the file that holds them."""
    base = registry_base(entries, base or where.source.name)
    is_top = len(where.path) == 1
    result: dict[str, Any] = {}
    for key, value in entries.items():
        if key == "base_url":
            continue
        if value is None:
            result[key] = None
        elif key in _CHOICES and not is_top and not isinstance(value, dict):
            result[key] = value if isinstance(value, list) else [value]
            for wrong in (item for item in result[key] if item not in _CHOICES[key]):
                message = f"{key} takes any of: {', '.join(_CHOICES[key])}"
                report.error(
                    Problem(
                        message,
                        where.at(key),
                        "InvalidBreakPointHook" if key == "hooks" else INVALID,
                        suggest(wrong, _CHOICES[key]),
                    )
                )
        elif isinstance(value, dict) and (key == "resources" or not is_top):
            result[key] = _read_registry(value, where.at(key), files, report, base)
        elif isinstance(value, str) and not (is_top and key == "resources"):
            result[key] = file_names.find(files, base, value) or value
        else:
            wanted = "a map" if key == "resources" else "the name of a type or of a template"
            report.error(Problem(f'"{key}" takes {wanted}, not {type_name(value)}', where.at(key), MALFORMED))
    return result
