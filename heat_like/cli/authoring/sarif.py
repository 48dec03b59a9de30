"""Findings as a log of SARIF 2.1.0, with all that GitHub's code scanning requires."""

import os
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from heat_like.sources.names import as_typed
from heat_like.template.findings import RULES, Finding

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


def sarif_log(findings: Mapping[Finding, str]) -> dict[str, Any]:
    """Each finding comes with the file whose check found it."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here)
    rules = {rule: index for index, rule in enumerate(sorted({finding.rule for finding in findings}))}
    run = {
        "tool": {"driver": {"name": "heat-like", "version": version("heat-like"), "rules": list(map(_rule, rules))}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, rules[finding.rule], given, root) for finding, given in findings.items()],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: str) -> dict[str, Any]:
    text = {"text": RULES.get(rule, rule)}
    return {"id": rule, "shortDescription": text, "fullDescription": text, "help": text}


def _result(finding: Finding, rule_index: int, given: str, root: Path) -> dict[str, Any]:
    file, text = finding.file or given, ". ".join(filter(None, (finding.message, finding.hint)))
    region: dict[str, Any] = {"startLine": 1}
    if finding.line and os.path.isabs(file) and os.path.isfile(file):
        region = {"startLine": finding.line, "startColumn": finding.column}
        region |= {"endLine": finding.end_line, "endColumn": finding.end_column}
    elif finding.line:  # on the web, inside a zip or in another template's text, where no viewer can show it
        file, text = given, f"{as_typed(file)}:{finding.line}:{finding.column}: {text}"
    location: dict[str, Any] = {"physicalLocation": {"artifactLocation": _artifact(file, root), "region": region}}
    if finding.path:
        location["logicalLocations"] = [{"fullyQualifiedName": finding.path}]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": _plain(text)},
        "locations": [location],
    }


def _plain(text: str) -> str:
    """In a message, braces make a placeholder and `[text](target)` a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")


def _artifact(file: str, root: Path) -> dict[str, str]:
    if "://" in file:
        return {"uri": quote(os.fsencode(file), safe="/:@?&=%+,;")}
    path = Path(os.path.abspath(file))
    for candidate in (path, Path(os.path.realpath(path))):
        if candidate.is_relative_to(root):
            return {"uri": quote(os.fsencode(candidate.relative_to(root))), "uriBaseId": _ROOT}
    return {"uri": path.as_uri()}
