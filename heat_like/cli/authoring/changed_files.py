"""Judges whatever files a commit changes. Most are no templates, and some are only parts of one."""

import re
from argparse import Namespace
from dataclasses import replace

from heat_like.cli.authoring import repository
from heat_like.cli.authoring.verdicts import Verdict, add_advice, judge
from heat_like.settings import Limits
from heat_like.sources.checking import check_environment
from heat_like.sources.names import absolute
from heat_like.template.problems import Problem

# What a library of types may leave to the file that imports it.
_LEFT_TO_THE_IMPORTER = ("unknown-type", "unreadable-file")


def judge_changed(paths: list[str], arguments: Namespace, limits: Limits) -> list[Verdict]:
    verdicts = [_judge_any(path, arguments, limits) for path in paths]
    doubted = [one.path for one in verdicts if one.advice.unused or (one.is_tosca and (one.errors or one.warnings))]
    users = [judge(path, arguments, limits) for path in repository.possible_users(doubted, paths, limits)]
    add_advice(verdicts + users)
    _excuse_mapped_types([one for one in verdicts if not one.is_tosca], limits)
    importers = _importers([one for one in verdicts + users if one.is_service])
    return [_as_imported(one, importers.get(absolute(one.path), [])) if one.is_tosca else one for one in verdicts]


def _importers(services: list[Verdict]) -> dict[str, list[Verdict]]:
    """For each imported file, the outermost services that bring it in."""
    imported = {name for service in services for name in service.imports if name != absolute(service.path)}
    importers: dict[str, list[Verdict]] = {}
    for service in (service for service in services if absolute(service.path) not in imported):
        for name in service.imports - {absolute(service.path)}:
            importers.setdefault(name, []).append(service)
    return importers


def _judge_any(path: str, arguments: Namespace, limits: Limits) -> Verdict:
    if (kind := repository.kind_of(path, limits)) == repository.ENVIRONMENT:
        checked = check_environment(path, limits)
        return Verdict(path, checked.errors, checked.warnings)
    return judge(path, arguments, limits) if kind else Verdict(path, is_skipped=True)


def _excuse_mapped_types(verdicts: list[Verdict], limits: Limits) -> None:
    """A type is not unknown if an environment of the repository maps it."""
    if not any(_unknown_type(warning) for verdict in verdicts for warning in verdict.warnings):
        return
    mapped = repository.mapped_types(limits)
    prefixes = tuple(name[:-1] for name in mapped if name.endswith("*"))

    def is_mapped(name: str | None) -> bool:
        return name is not None and (name in mapped or name.startswith(prefixes))

    for verdict in verdicts:
        verdict.warnings = [warning for warning in verdict.warnings if not is_mapped(_unknown_type(warning))]


def _unknown_type(warning: Problem) -> str | None:
    named = re.search(r'resource type "([^"]+)"', warning.message) if warning.rule == "unknown-type" else None
    return named[1] if named else None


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
