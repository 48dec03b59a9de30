"""Writes a stack's source and options as the body of a request."""

import json
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from heat_like.plan.request.gathering import named_files
from heat_like.rpc.client import StackSource, messages
from heat_like.settings import Limits
from heat_like.template.inputs.environment import registry_base
from heat_like.template.loading import files as file_names
from heat_like.template.loading.document import load_map
from heat_like.template.loading.source import Source, Where
from heat_like.template.problems import TemplateError

_PLAIN_OPTIONS = ("timeout_mins", "disable_rollback", "clear_parameters")
_TEMPLATE_SECTIONS = ("resources", "outputs", "Resources", "Outputs")


def options_body(options: messages.StackOptions | None) -> dict[str, Any]:
    given: dict[str, Any] = dict(options or {})
    body = {name: given[name] for name in _PLAIN_OPTIONS if given.get(name) not in (None, [])}
    body |= {name: True for name in ("converge", "no_replace") if given.get(name)}
    return body | ({"tags": ",".join(given["tags"])} if "tags" in given else {})


def source_body(source: StackSource, limits: Limits, resolves_names: bool) -> dict[str, Any]:
    """A server that `resolves_names` gets the texts as they are, so that its errors have the right lines."""
    files, parameters = dict(source.get("files", {})), source.get("parameters", {})
    environments = source.get("environment_files", [])
    for name in environments if parameters and not resolves_names else ():
        # The API lets environment files win over parameters.
        data = _load_environment(files[name], name, limits)
        if isinstance(values := data.get("parameters"), dict) and values.keys() & parameters.keys():
            kept = {key: value for key, value in values.items() if key not in parameters}
            files[name] = json.dumps(data | {"parameters": kept}, indent=2)
    body = {
        key: value for key, value in source.items() if key in ("template", "template_name", "environment", "provider")
    }
    body |= source.get("ssh_access") or {}
    body |= {"files": files, "environment_files": environments, "parameters": parameters}
    if resolves_names and parameters and environments:
        body["parameters_win"] = True
    if not resolves_names:
        body = _Renamer(files, limits).rename(body)
    return {key: value for key, value in body.items() if value != []}  # policy has a rule for a PATCH with nothing


class _Renamer:
    """Heat looks a name up in `files` as it is written. The keys are those of Heat's own client, because a resource
    whose type is renamed is replaced."""

    def __init__(self, files: dict[str, str], limits: Limits) -> None:
        self._files, self._limits = files, limits
        self._templates: list[str] = []

    def rename(self, body: dict[str, Any]) -> dict[str, Any]:
        texts, root = dict(self._files), body.pop("template_name", "template")
        if "template" in body:
            body["template"] = self._template(body["template"], root)
        for name in body["environment_files"]:
            data = _load_environment(texts[name], name, self._limits)
            if isinstance(registry := data.get("resource_registry"), dict):
                texts[name] = json.dumps(data | {"resource_registry": self._registry(registry, name)})
        for name in self._templates:  # the list grows
            with suppress(TemplateError):  # the server reports it, if the template is used
                texts[name] = json.dumps(self._template(self._files[name], name))
        return body | {
            "files": {_key(name): text for name, text in texts.items()},
            "environment_files": list(map(_key, body["environment_files"])),
        }

    def _template(self, content: str | dict[str, Any], name: str) -> dict[str, Any]:
        data = load_map(content, name, self._limits, "a template").data if isinstance(content, str) else content
        template: dict[str, Any] = json.loads(json.dumps(data))  # a copy, in which aliases share nothing
        sections = {key: template[key] for key in _TEMPLATE_SECTIONS if key in template}
        for key, target, where in named_files(sections, Where(Source(name, ""))):
            holder: Any = template
            for step in where.path[:-1]:
                holder = holder[step]
            if key == "get_file":
                holder[key] = self._file(target, name, is_template=where.path[-3:-1] == ("properties", "template"))
            elif key != "TemplateURL":  # Heat fetches that itself
                holder[where.path[-1]] = self._type(target, name)
        return template

    def _registry(self, entries: dict[str, Any], inherited: str) -> dict[str, Any]:
        base, renamed = registry_base(entries, inherited), dict(entries)
        for key, target in entries.items():
            if key == "base_url":
                del renamed[key]
            elif isinstance(target, dict):
                renamed[key] = self._registry(target, base)
            elif isinstance(target, str):
                renamed[key] = self._type(target, base)
        return renamed

    def _type(self, target: str, base: str) -> str:
        return self._file(target, base, is_template=True) if target.endswith(file_names.TEMPLATE_SUFFIXES) else target

    def _file(self, target: str, base: str, is_template: bool) -> str:
        if (name := file_names.find(self._files, base, target)) is None:
            return target
        if is_template and name not in self._templates:
            self._templates.append(name)
        return _key(name)


def _load_environment(text: str, name: str, limits: Limits) -> dict[str, Any]:
    return dict(load_map(text, name, limits, "an environment", holds_values=True).data)


def _key(name: str) -> str:
    return PurePosixPath(name).as_uri() if name.startswith("/") else name
