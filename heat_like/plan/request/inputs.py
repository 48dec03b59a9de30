"""Turns what a request brings into a template, its files and one merged environment."""

import json
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict

from heat_like.errors import HeatLikeError
from heat_like.plan.request.providers import SshAccess
from heat_like.settings import Limits
from heat_like.template.inputs.environment import Environment
from heat_like.template.inputs.origins import INLINE
from heat_like.template.inputs.parameters import Given, Parameter
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.document import load_map
from heat_like.template.loading.files import TEMPLATE_SUFFIXES, Files
from heat_like.template.loading.source import Where
from heat_like.template.problems import MALFORMED, OVER_LIMIT, Problem, Report, TemplateError, over_limit
from heat_like.template.template import Template, load_template

# To reckon the work of reading a file that turns out to be no template.
_CHARACTERS_PER_ITEM = 10


class StackSource(TypedDict, total=False):
    """What a request brings.

    Later sources of a value win: `environment`, `environment_files`, `parameter_files`, `parameters`.
    `environment_files` are keys of `files`, and so are `parameter_files`, each a plain map of values. Relative names in
    a file are taken from the folder of its key, and those of local resources from `directory`. `provider` says where
    AWS's types go, and naming one has TOSCA translated for it, unless `ssh_access` is null. A stack keeps both, unless
    an update gives others.
    """

    template: str | dict[str, Any]
    template_name: str
    files: dict[str, str]
    environment: str | dict[str, Any]
    environment_files: list[str]
    parameter_files: list[str]
    parameters: dict[str, Any]
    directory: str
    provider: str
    ssh_access: SshAccess | None


@dataclass
class Inputs:
    template: Template
    files: Files = field(default_factory=dict)
    environment: Environment = field(default_factory=Environment)
    directory: str = ""


def read_inputs(source: StackSource, limits: Limits, report: Report, existing: Inputs | None = None) -> Inputs | None:
    """The inputs, laid over `existing` ones if those are given; None if a file cannot be read at all."""
    files: Files = source.get("files", {})
    environment = Environment()
    if existing:
        files = ChainMap(files, existing.files)  # type: ignore[arg-type]
        environment = existing.environment.carried_on()
    _check_sizes(source, limits)
    errors_before = len(report.errors)
    template = _read_template(source, limits, report, existing)
    if template and existing:
        declared = template.parameters_with(files, Budget(limits))
        environment.parameters = {name: v for name, v in environment.parameters.items() if name in declared}
    kinds, items = _Kinds(template, files, limits), 0
    for name, content in _environments(source, files, report):
        try:
            document = load_map(_as_text(content), name, limits, "an environment", holds_values=True)
        except TemplateError as error:
            report.error(*error.problems)
            template = None
        else:
            if (items := items + document.items) > limits.max_expanded_items:
                raise over_limit(
                    f"the environments have more than {limits.max_expanded_items} items", "max_expanded_items"
                )
            environment.add(document, files, kinds.of, report)
    for name in source.get("parameter_files", ()):
        environment.override(_read_values(name, files, limits, report))
    if source.get("parameters"):
        given = load_map(json.dumps(source["parameters"]), "parameters", limits, "parameters", holds_values=True).data
        environment.override({name: Given(value) for name, value in given.items()})
    if template is None or any(error.kind == MALFORMED for error in report.errors[errors_before:]):
        return None
    # The environment is stored without its files' spelling.
    for name, parameter in template.parameters_with(files, Budget(limits)).items() if environment.parameters else ():
        if parameter.is_text and name in environment.parameters:
            environment.parameters[name] = environment.parameters[name].as_text()
    return Inputs(template, files, environment, existing.directory if existing else source.get("directory", ""))


def _read_template(source: StackSource, limits: Limits, report: Report, existing: Inputs | None) -> Template | None:
    if "template" not in source:
        if existing is None:
            raise HeatLikeError("the request has no template", MALFORMED)
        return existing.template
    try:
        return load_template(_as_text(source["template"]), source.get("template_name", "template"), limits)
    except TemplateError as error:
        report.error(*error.problems)
        return None


def _read_values(name: str, files: Files, limits: Limits, report: Report) -> dict[str, Given]:
    if name not in files:
        report.error(Problem(f'the file of inputs "{name}" is not among the files', kind=MALFORMED))
        return {}
    try:
        document = load_map(files[name], name, limits, "a file of inputs", holds_values=True)
    except TemplateError as error:
        report.error(*error.problems)
        return {}
    document.source.is_flat = True
    top = Where(document.source)
    report.warn(*document.warnings, *([] if document.data else [Problem("this file gives no input", top)]))
    for key in [key for key, value in document.data.items() if value is None]:
        report.warn(Problem(f'"{key}" has no value here, so it keeps its default', top.at(key), on_key=True))
    return {key: Given(value, top.at(key)) for key, value in document.data.items()}


def _environments(source: StackSource, files: Files, report: Report) -> list[tuple[str, Any]]:
    found = [(INLINE, source["environment"])] if source.get("environment") else []
    for name in source.get("environment_files", ()):
        if name in files:
            found.append((name, files[name]))
        else:
            report.error(Problem(f'the environment file "{name}" is not among the files', kind=MALFORMED))
    return found


def _check_sizes(source: StackSource, limits: Limits) -> None:
    for name, text in source.get("files", {}).items():
        if len(text) > limits.max_file_size:
            message = f"{name} is larger than {limits.max_file_size} characters ([limits] max_file_size)"
            raise HeatLikeError(message, OVER_LIMIT)


def _as_text(content: str | dict[str, Any]) -> str:
    return content if isinstance(content, str) else json.dumps(content)


@dataclass
class _Kinds:
    """How values merge depends on a parameter's type, and parameter_defaults may be meant for any nested template."""

    template: Template | None
    files: Files
    limits: Limits

    def of(self, name: str) -> str | None:
        if self.template and name in self.template.parameters:
            return self.template.parameters[name].kind
        return self._nested.get(name)

    @cached_property
    def _nested(self) -> dict[str, str]:
        return {parameter.name: parameter.kind for parameter in parameters_in(self.files, self.limits)}


def parameters_in(files: Files, limits: Limits) -> Iterator[Parameter]:
    """The parameters of all templates among the files."""
    items = 0
    for name in files:
        if name.endswith(TEMPLATE_SUFFIXES):
            try:
                template = load_template(files[name], name, limits)
                parameters, items = template.parameters, items + template.document.items
            except HeatLikeError:  # not every file is a template; one that is used as such is reported then
                parameters, items = {}, items + min(len(files[name]) // _CHARACTERS_PER_ITEM, limits.max_expanded_items)
            if items > limits.max_expanded_items:
                raise over_limit(f"the files have more than {limits.max_expanded_items} items", "max_expanded_items")
            yield from parameters.values()
