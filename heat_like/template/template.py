"""What the classes of all template versions share, and the choice of the class for a text."""

from __future__ import annotations

import copy
import json
import threading
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import cachetools

from heat_like import entry_points
from heat_like.errors import suggest
from heat_like.settings import Limits
from heat_like.template.definitions import Definitions, ResourceKeys
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import Node
from heat_like.template.evaluator.parser import FunctionRegistry, Parser
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.lazy import lazy
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.document import Document, load_map
from heat_like.template.loading.files import Files
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_SCHEMA, MALFORMED, Problem, Report, TemplateError
from heat_like.template.scope import Identity, Scope
from heat_like.template.sections import read_sections

_VERSION_WITHOUT_KEY = "AWSTemplateFormatVersion.2010-09-09"
_CACHED_CHARACTERS, _CHARACTERS_FOR_AN_ITEM = 17 * 2**20, 24


class Template(Mapping[str, Any]):
    """A template, read as a mapping of its version's sections. It never changes.

    `Template(data)`, with a map or the text of a file, gives an instance of the class that is registered for the
    version that the data names.
    """

    language: ClassVar[str]
    version_key: ClassVar[str]
    version: ClassVar[str]
    sections: ClassVar[tuple[str, ...]]
    description_section: ClassVar[str]
    parameters_section: ClassVar[str]
    conditions_section: ClassVar[str]
    resources_section: ClassVar[str]
    outputs_section: ClassVar[str]
    output_value_key: ClassVar[str]
    resource_keys: ClassVar[ResourceKeys]
    allowed_resource_keys: ClassVar[tuple[str, ...]]
    deletion_policies: ClassVar[dict[str, str]] = {name: name for name in ("Delete", "Retain", "Snapshot")}
    functions: ClassVar[FunctionRegistry] = FunctionRegistry()
    condition_functions: ClassVar[FunctionRegistry] = FunctionRegistry()
    has_short_tags: ClassVar[bool] = False
    is_yaml_1_2: ClassVar[bool] = False

    document: Document

    def __new__(cls, data: Mapping[str, Any] | str, name: str = "template", limits: Limits | None = None) -> Template:
        text = data if isinstance(data, str) else json.dumps(dict(data), default=str)
        load = partial(load_map, text, name, limits or Limits(), "a template")
        # Only the version can say which YAML this is. A good guess saves reading it twice.
        version = _declared_version(document := load(is_yaml_1_2="tosca_definitions_version" in text))
        if version.is_yaml_1_2 != document.is_yaml_1_2:
            document = load(is_yaml_1_2=version.is_yaml_1_2)
        template = super().__new__(version)
        template.document = document
        if document.first_short_tag and not template.has_short_tags:
            message = f"short tags belong to {_VERSION_WITHOUT_KEY.replace('.', ' ')}, not to this version"
            raise TemplateError(Problem(message, template.top, MALFORMED, span=document.first_short_tag))
        return template

    def __getitem__(self, section: str) -> Any:
        if section not in self.sections:
            raise KeyError(section)
        if (value := self.data.get(section)) is None:
            return {self.version_key: self.version, self.description_section: ""}.get(section, {})
        return copy.deepcopy(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self.sections)

    def __len__(self) -> int:
        return len(self.sections)

    def with_resource(self, name: str, definition: Mapping[str, Any]) -> Template:
        resources = self[self.resources_section] | {name: dict(definition)}
        return Template(self.data | {self.resources_section: resources}, self.name)

    def without_resource(self, name: str) -> Template:
        resources = self[self.resources_section]
        del resources[name]
        return Template(self.data | {self.resources_section: resources}, self.name)

    def empty(self) -> Template:
        return Template({self.version_key: self[self.version_key]}, self.name)

    def read_as(self, version: type[Template]) -> Template:
        """The same text, as if it named another version."""
        template = super().__new__(version)
        template.document = self.document
        return template

    @property
    def data(self) -> dict[str, Any]:
        """The parsed text. It is shared: change only a copy."""
        return self.document.data  # type: ignore[no-any-return]

    @property
    def name(self) -> str:
        return self.document.source.name

    @property
    def text(self) -> str:
        return self.document.source.text

    @property
    def top(self) -> Where:
        return Where(self.document.source)

    @property
    def description(self) -> str:
        return str(self.data.get(self.description_section) or "")

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self._header[0]

    def parameters_with(self, files: Files, budget: Budget) -> dict[str, Parameter]:
        """In a language with imports, other files can declare parameters and their types."""
        return self.parameters

    @property
    def header_problems(self) -> list[Problem]:
        """Faults in the choice of sections and in the declarations of parameters."""
        return self._header[1]

    @lazy
    def warnings(self) -> list[Problem]:
        """What the text alone shows to be a likely mistake."""
        from heat_like.template.versioning.lacking import warn_of_lacking_functions

        return [*self.document.warnings, *warn_of_lacking_functions(self)]

    def definitions(self, scope: Scope) -> Definitions:
        """The parsed sections. Only a language with loops needs `scope` for them."""
        return self._definitions

    @classmethod
    def parser(cls) -> Parser:
        return _parser(cls)

    @classmethod
    def all_functions(cls) -> FunctionRegistry:
        """The version's own functions, and those that plug-ins add to it."""
        registry = cls.functions
        for name in sorted(entry_points.FUNCTIONS.names - set(cls.functions)):
            try:
                function = entry_points.FUNCTIONS.load(name, Function)
            except entry_points.PluginError as error:
                registry = registry.refusing(error.message, name)
                continue
            if any(fnmatchcase(f"{cls.version_key}.{cls.version}", pattern) for pattern in function.versions):
                registry = registry.adding({name: function})
        return registry

    def pseudo_parameters(self, identity: Identity, cloud: Cloud) -> dict[str, Any]:
        raise NotImplementedError

    def read_parameter(self, name: str, snippet: dict[str, Any], where: Where, report: Report) -> Parameter | None:
        raise NotImplementedError

    def read_export(self, output: dict[str, Any], where: Where, report: Report) -> Node | None:
        """The name under which an output is offered to other stacks, in a language that can do so."""
        return None

    def check_header(self, report: Report) -> None:
        """Check the sections that only this language has."""

    @cached_property
    def _header(self) -> tuple[dict[str, Parameter], list[Problem]]:
        report, where = Report(), self.top.at(self.parameters_section)
        report.expect_keys(self.data, self.sections, self.top, f"a template of version {self.version}")
        parameters = {}
        for name, snippet in report.expect_map(
            self.data.get(self.parameters_section) or None, where, where.dotted
        ).items():
            parameter = None
            if isinstance(snippet, dict):
                parameter = self.read_parameter(name, snippet, where.at(name), report)
            else:
                report.error(Problem(f'parameter "{name}" must be a map with a type', where.at(name), BAD_SCHEMA))
            parameters[name] = parameter or Parameter.unusable(name, where.at(name))
        self.check_header(report)
        return parameters, report.errors

    @cached_property
    def _definitions(self) -> Definitions:
        return read_sections(self, self.data)


def _weight(template: Template) -> int:
    """One that only raised limits allow has the cache to itself."""
    weight = 1000 + max(len(template.text), template.document.items * _CHARACTERS_FOR_AN_ITEM)
    return min(weight, _CACHED_CHARACTERS)


@cachetools.cached(cachetools.LRUCache(_CACHED_CHARACTERS, getsizeof=_weight), lock=threading.Lock())
def load_template(text: str, name: str, limits: Limits) -> Template:
    """A template that is parsed once for all stacks that use the same text."""
    return Template(text, name, limits)


def version_class(name: str) -> type[Template]:
    """The class of a version, named in full (`heat_template_version.wallaby`) or by its date or alias."""
    known = entry_points.TEMPLATES.names
    matches = [full for full in known if name in (full, full.partition(".")[2])]
    if len(matches) != 1:
        problem = Problem(f'there is no template version "{name}"', kind="NotFound", hint=_available(known))
        raise TemplateError(problem)
    return entry_points.TEMPLATES.load(matches[0], Template)  # type: ignore[no-any-return]


@cache
def _parser(version: type[Template]) -> Parser:
    return Parser(version.all_functions(), version.condition_functions)


def _declared_version(document: Document) -> type[Template]:
    top, known = Where(document.source), entry_points.TEMPLATES.names
    version_keys = {name.partition(".")[0] for name in known}
    keys = [key for key in document.data if key in version_keys]
    if len(keys) > 1:
        message = f"the version is ambiguous: the template has {' and '.join(keys)}"
        raise TemplateError(Problem(message, top.at(keys[1]), "InvalidTemplateVersion", _available(known), on_key=True))
    if keys:
        version = document.data[keys[0]]
        name = f"{keys[0]}.{version}"
        if name not in known:
            same_key = [full for full in known if full.startswith(f"{keys[0]}.")]
            hint = f"{suggest(version, (full.partition('.')[2] for full in same_key))} {_available(known)}".strip()
            message = f"The template version is invalid: {keys[0]} {json.dumps(version, ensure_ascii=False)} is unknown"
            raise TemplateError(Problem(message, top.at(keys[0]), "InvalidTemplateVersion", hint))
    elif "Resources" in document.data:
        name = _VERSION_WITHOUT_KEY
    else:
        near = next(filter(None, (suggest(key, version_keys) for key in list(document.data)[:20])), "")
        message = "the template names no version" if document.data else "the template is empty, and names no version"
        # Heat's name for this fault depends on whether the template came as text or as JSON data.
        kind = "InvalidTemplateVersion" if document.source.text.startswith("{") else MALFORMED
        raise TemplateError(Problem(message, top, kind, f"{near} {_available(known)}".strip(), secret=True))
    return entry_points.TEMPLATES.load(name, Template)  # type: ignore[no-any-return]


def _available(names: frozenset[str]) -> str:
    by_key: dict[str, list[str]] = {}
    for name in sorted(names):
        key, _, version = name.partition(".")
        by_key.setdefault(key, []).append(version)
    return "Available: " + "; ".join(f"{key}: {', '.join(versions)}" for key, versions in by_key.items())
