"""Prints the verdicts of `validate`, for people or as one document."""

import json
from argparse import Namespace
from collections.abc import Hashable
from dataclasses import asdict, replace
from typing import Any

from heat_like.cli.authoring.verdicts import Verdict
from heat_like.cli.terminal import printable, tell
from heat_like.sources.names import absolute, as_typed
from heat_like.template.findings import Finding, Severity, as_finding
from heat_like.template.problems import Problem, render_all


def print_text(verdicts: list[Verdict], is_strict: bool) -> None:
    errors_told, warnings_told = set[Hashable](), set[Hashable]()
    for verdict in verdicts:
        if warnings := _untold(verdict.warnings, warnings_told):
            tell(render_all(warnings, "error" if is_strict else "warning", with_rule=True))
        if errors := _untold(verdict.errors, errors_told):
            tell(render_all(errors))
        if verdict.passes(is_strict) and not verdict.is_skipped:
            print(printable(f"{verdict.path}: valid"), flush=True)


def print_document(verdicts: list[Verdict], arguments: Namespace) -> None:
    # A finding that several files share, such as one in their environment, is told once: for the first of them.
    findings: dict[Finding, str] = {}
    for verdict in verdicts:
        for finding in _findings(verdict, arguments):
            findings.setdefault(finding, verdict.path)
    if arguments.format == "sarif":
        from heat_like.cli.authoring.sarif import sarif_log

        document = sarif_log(findings)
    else:
        document = _json_report(verdicts, list(findings), arguments.strict)
    print(json.dumps(document, indent=2))


def _untold(problems: list[Problem], told: set[Hashable]) -> list[Problem]:
    """Several of the files may lead to one place. A problem with none is about the file at hand."""
    new = []
    for problem in problems:
        key = problem.where and (problem.where.source.name, problem.where.path, problem.span, problem.message)
        if key is None or key not in told:
            told.add(key)
            new.append(problem)
    return new


def _findings(verdict: Verdict, arguments: Namespace) -> list[Finding]:
    severity: Severity = "error" if arguments.strict else "warning"
    found = [as_finding(problem, "error") for problem in verdict.errors]
    found += [as_finding(problem, severity) for problem in verdict.warnings]
    found = [one if one.file else replace(one, file=_file_meant(one, verdict.path, arguments)) for one in found]
    return sorted(found, key=lambda one: (one.file, one.line or 0, one.column or 0))


def _file_meant(finding: Finding, template: str, arguments: Namespace) -> str:
    """A fault with no place is that of the file which it names, or else the template's."""
    if finding.message.startswith("cannot read the configuration") and len(arguments.config_file) == 1:
        return absolute(arguments.config_file[0])
    others = [*arguments.environment, *(path for _, path in arguments.parameter_file)]
    named = (path for path in others if finding.message.startswith((f"cannot read {path}:", f"{absolute(path)} ")))
    return absolute(next(named, template))


def _json_report(verdicts: list[Verdict], findings: list[Finding], is_strict: bool) -> dict[str, Any]:
    def status(verdict: Verdict) -> str:
        return "skipped" if verdict.is_skipped else "valid" if verdict.passes(is_strict) else "invalid"

    return {
        "valid": all(verdict.passes(is_strict) for verdict in verdicts),
        "files": [{"file": verdict.path, "status": status(verdict)} for verdict in verdicts],
        "findings": [asdict(finding) | {"file": as_typed(finding.file or "")} for finding in findings],
    }
