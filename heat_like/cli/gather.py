"""Reads a template, its environments, and every file that they name, into one request."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from heat_like.cli.terminal import absolute
from heat_like.errors import HeatLikeError
from heat_like.plan.inputs import StackSource
from heat_like.settings import Limits
from heat_like.template import files as file_names
from heat_like.template.document import decode, load_map
from heat_like.template.environment import registry_base
from heat_like.template.function import BadValue
from heat_like.template.problems import Problem, Report, TemplateError
from heat_like.template.source import Where
from heat_like.template.template import load_template

_FETCH_SECONDS = 30
_MOST_FILES = 10_000


def gather(template: str | None, arguments: Namespace, limits: Limits, report: Report) -> StackSource:
    """A file named on the command line must be readable. Faults in the others go to `report`."""
    gatherer = _Gatherer(limits, report)
    source: StackSource = {"files": gatherer.files, "directory": os.getcwd()}
    if template is not None:
        name, text = absolute(template), _read_given(template, limits)
        source["template_name"], source["template"] = name, text
        gatherer.scan_template(name, text)
    source["environment_files"] = [absolute(path) for path in arguments.environment]
    for path, name in zip(arguments.environment, source["environment_files"], strict=True):
        gatherer.files[name] = _read_given(path, limits)
        gatherer.scan_environment(name)
    gatherer.scan_pending()
    from_files = {key: re.sub("\r\n?", "\n", _read_given(path, limits)) for key, path in arguments.parameter_file}
    source["parameters"] = from_files | dict(arguments.parameter)
    return source


class _Gatherer:
    def __init__(self, limits: Limits, report: Report) -> None:
        self._limits, self._report = limits, report
        self.files: dict[str, str] = {}
        self._templates: set[str] = set()
        self._pending: list[str] = []

    def scan_template(self, name: str, text: str) -> None:
        try:
            template = load_template(text, name, self._limits)
        except HeatLikeError:
            return  # checking reports it, if the template is used
        for section in (template.resources_section, template.outputs_section):
            for key, target, where in _named_files(template.data.get(section), template.top.at(section)):
                if key != "get_file":
                    self._add_template(name, target, where)
                elif key in template.functions and not self._add(name, target, where):
                    self._report.error(BadValue("there is no file {}", target).problem(key, where, False))

    def scan_environment(self, name: str) -> None:
        try:
            document = load_map(self.files[name], name, self._limits, "an environment", holds_values=True)
        except TemplateError:
            return  # checking reports it
        pending = [(document.data.get("resource_registry"), Where(document.source, ("resource_registry",)), name)]
        for entries, where, base in pending:
            for key, target in entries.items() if isinstance(entries, dict) else ():
                if isinstance(target, dict):
                    pending.append((target, where.at(key), registry_base(entries, base)))
                elif isinstance(target, str) and key != "base_url":
                    self._add_template(registry_base(entries, base), target, where.at(key))

    def scan_pending(self) -> None:
        while self._pending:
            name = self._pending.pop()
            self.scan_template(name, self.files[name])

    def _add_template(self, base: str, target: str, where: Where) -> None:
        """One that is missing is an error only where it is used, which checking finds."""
        name = file_names.join(base, target)
        if (
            target.endswith(file_names.TEMPLATE_SUFFIXES)
            and name not in self._templates
            and self._add(base, target, where)
        ):
            self._templates.add(name)
            self._pending.append(name)

    def _add(self, base: str, target: str, where: Where) -> bool:
        """False if there is no such file."""
        name = file_names.join(base, target)
        try:
            if _is_remote(where.source.name) and not _is_remote(name):
                raise PermissionError(0, "a file from the web cannot name a local one")
            if len(self.files) >= _MOST_FILES:
                raise HeatLikeError(f"the template names more than {_MOST_FILES} files")
            if name not in self.files:
                self.files[name] = _read(name, self._limits)
        except FileNotFoundError:
            return False
        except TemplateError as error:
            self._report.error(*error.problems)
            self.files[name] = ""
        except (OSError, ValueError) as error:
            self._report.error(Problem(f'cannot read "{target}": {_cause(error)}', where))
            self.files[name] = ""
        return True


def _named_files(snippet: Any, where: Where) -> Iterator[tuple[str, str, Where]]:
    """The texts under get_file, under a type, and in the list of a resource chain."""
    if isinstance(snippet, dict | list):
        for key, value in snippet.items() if isinstance(snippet, dict) else enumerate(snippet):
            if isinstance(value, dict | list):
                yield from _named_files(value, where.at(key))
            elif not isinstance(value, str):
                continue
            elif key in ("type", "Type") or (key == "get_file" and len(snippet) == 1):
                yield str(key), value, where.at(key)
            elif where.path[-2:] in (("properties", "resources"), ("Properties", "resources")):
                yield "type", value, where.at(key)


def _read_given(path: str, limits: Limits) -> str:
    try:
        return _read(absolute(path), limits)
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot read {path}: {_cause(error)}") from None


def _read(name: str, limits: Limits) -> str:
    most = limits.max_file_size * 4  # the widest encoding
    if _is_remote(name):
        content = _fetch(name, most + 1)
    else:
        with open(unquote(urlsplit(name).path) if name.startswith("file://") else name, "rb") as file:
            content = file.read(most + 1)
    if len(content) > most:
        raise HeatLikeError(f"{name} is larger than {limits.max_file_size} characters ([limits] max_file_size)")
    return decode(content, name)


def _fetch(url: str, most: int) -> bytes:
    import http.client
    import urllib.request

    try:
        with urllib.request.urlopen(url, timeout=_FETCH_SECONDS) as reply:
            return bytes(reply.read(most))
    except http.client.HTTPException as error:
        raise OSError(0, f"{type(error).__name__}: {error}") from None


def _is_remote(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
