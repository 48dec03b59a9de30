"""Judges whatever files a commit changes. Most are no templates, and some are only parts of one."""

import json
import os
import re
import subprocess
from argparse import Namespace
from dataclasses import replace

from heat_like import entry_points
from heat_like.cli.authoring.verdicts import Verdict, add_advice, judge
from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.sources.checking import check_environment
from heat_like.sources.names import absolute
from heat_like.template.loading.document import load_map
from heat_like.template.loading.files import TEMPLATE_SUFFIXES
from heat_like.template.problems import Problem

_TEMPLATE, _ENVIRONMENT = "template", "environment"
# Many other tools have a section "parameters" too.
_ENVIRONMENT_KEYS = frozenset(("parameter_defaults", "parameter_merge_strategies", "resource_registry"))
# Sections that mark a template with no version, if its types look like this.
_TYPES_IN = {"Resources": r"""\bType["']?\s*:\s*["']?\w+::\w""", "resources": r"""\btype["']?\s*:\s*["']?OS::"""}
# What a library of types may leave to the file that imports it.
_LEFT_TO_THE_IMPORTER = ("unknown-type", "unreadable-file")


def judge_changed(paths: list[str], arguments: Namespace, limits: Limits) -> list[Verdict]:
    verdicts = [_judge_any(path, arguments, limits) for path in paths]
    doubted = [one.path for one in verdicts if one.advice.unused or (one.is_tosca and (one.errors or one.warnings))]
    users = [judge(path, arguments, limits) for path in _possible_users(doubted, paths, limits)]
    add_advice(verdicts + users)
    services = [one for one in verdicts + users if one.is_service]
    imported = {name for service in services for name in service.imports if name != absolute(service.path)}
    importers: dict[str, list[Verdict]] = {}
    for service in (service for service in services if absolute(service.path) not in imported):
        for name in service.imports - {absolute(service.path)}:
            importers.setdefault(name, []).append(service)
    return [_as_imported(one, importers.get(absolute(one.path), [])) if one.is_tosca else one for one in verdicts]


def _judge_any(path: str, arguments: Namespace, limits: Limits) -> Verdict:
    if (kind := _kind_of(path, limits)) == _ENVIRONMENT:
        checked = check_environment(path, limits)
        return Verdict(path, checked.errors, checked.warnings)
    return judge(path, arguments, limits) if kind else Verdict(path, is_skipped=True)


def _kind_of(path: str, limits: Limits) -> str | None:
    """A file that cannot be parsed is known by its keys, so that a broken template is not taken for something else."""
    try:
        with open(path, "rb") as file:
            content = file.read(limits.max_file_size)
    except (OSError, ValueError):
        return _TEMPLATE  # a CSAR's folder, or else the check says what is wrong
    if path.endswith(".csar"):
        return _TEMPLATE
    text = content.decode(json.detect_encoding(content), "replace")
    marks = {name.partition(".")[0] for name in entry_points.TEMPLATES.names}
    marks |= {section for section, pattern in _TYPES_IN.items() if section in text and re.search(pattern, text)}
    if not any(key in text for key in marks | _ENVIRONMENT_KEYS):
        return None
    try:
        data = load_map(text, path, limits, "a file").data
        keys = {key for key, value in data.items() if key not in _TYPES_IN or isinstance(value, dict)}
    except HeatLikeError:
        is_json = re.match(r'\s*\{\s*"', text)
        keys = set(re.findall(r'"(\w+)"\s*:' if is_json else r"""(?m)^["']?(\w+)["']?[ \t]*:""", text))
    return _TEMPLATE if keys & marks else _ENVIRONMENT if keys & _ENVIRONMENT_KEYS else None


def _possible_users(doubted: list[str], given: list[str], limits: Limits) -> list[str]:
    """The other templates that name one of these files, or name a file that does."""
    found, seen, others = [], set(map(absolute, doubted)), set(map(absolute, given))
    while doubted:
        naming = [path for path in _files_naming(doubted) if absolute(path) not in seen]
        seen.update(map(absolute, naming))
        doubted = [path for path in naming if _kind_of(path, limits) == _TEMPLATE]
        found += [path for path in doubted if absolute(path) not in others]
    return found


def _files_naming(paths: list[str]) -> list[str]:
    """Outside a repository, there are none."""
    names = b"\n".join(filter(None, {os.fsencode(os.path.basename(path)) for path in paths}))
    command = ["git", "grep", "--no-color", "--no-full-name", "-lzF", "-f", "-", "--"]
    command += [f":/*{suffix}" for suffix in TEMPLATE_SUFFIXES]
    try:
        listed = subprocess.run(command, input=names, capture_output=True, check=False).stdout
    except OSError:
        return []
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def _as_imported(verdict: Verdict, services: list[Verdict]) -> Verdict:
    """A TOSCA file sees the types and the nodes of those that import it, so only they can tell its faults."""
    if not services:
        if not verdict.is_service and any(error.rule in _LEFT_TO_THE_IMPORTER for error in verdict.errors):
            doubts = [error for error in verdict.errors if error.rule in _LEFT_TO_THE_IMPORTER]
            return replace(verdict, errors=[], warnings=verdict.warnings + doubts)
        return verdict
    name = absolute(verdict.path)

    def own(problems: list[Problem]) -> list[Problem]:
        inside = (one for one in problems if one.where and one.where.source.name == name)
        return list({(one.message, one.locate()): one for one in inside}.values())

    errors = own([error for service in services for error in service.errors])
    return replace(verdict, errors=errors, warnings=own([one for service in services for one in service.warnings]))
