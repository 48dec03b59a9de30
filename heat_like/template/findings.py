"""Problems as plain data for editors and programs, and the rules by which users pick among them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from heat_like.errors import HeatLikeError
from heat_like.template.problems import Problem, TemplateError

Severity = Literal["error", "warning"]

# Users keep these ids in their settings and their comments, so one is never renamed.
RULES = {
    "unused-parameter": "Nothing reads a parameter or an input.",
    "needless-dependency": "A dependency repeats an edge that is there anyway.",
    "function-as-data": "The template's version lacks a function, so its call is plain data.",
    "duplicate-key": "A map has a key twice, and the last one wins.",
    "ambiguous-number": "YAML reads a number as octal, or in base 60.",
    "unknown-type": "No plug-in, environment or import has a type.",
    "unknown-name": "A name leads to nothing.",
    "unsupported": "This installation cannot carry something out.",
    "refused-at-create": "A check lets something pass for which a stack would be refused.",
    "questionable": "Something is allowed, but is unlikely to do what was meant.",
    "unreadable-file": "A file cannot be read.",
    "malformed-file": "A file is not the YAML or JSON of a template or an environment.",
    "unknown-version": "The template's version is not one that is installed.",
    "bad-parameter": "The declaration of a parameter is wrong.",
    "circular-dependency": "Resources or nodes wait for one another.",
    "over-limit": "A template is past one of the limits.",
    "invalid": "Something else is wrong.",
}
_IGNORING = re.compile(r"#\s*heat-like:\s*ignore[= ]\s*([a-z, -]+)")


@dataclass(frozen=True)
class Finding:
    """An error or a warning. Lines and columns count from 1, and `end_column` is the first one after it.

    `path` leads to the place in the file, as `resources.db.properties` does. What has no place has None in all of
    these. A finding quotes neither its line nor a hidden value.
    """

    severity: Severity
    rule: str
    message: str
    hint: str = ""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    path: str | None = None


def as_finding(problem: Problem, severity: Severity) -> Finding:
    what = (severity, problem.rule or "invalid", problem.message)
    if (where := problem.where) is None:
        return Finding(*what, problem.hint)
    span = problem.locate()
    hint, line, column = " ".join(problem.hints(span)), span.line + 1, span.column + 1
    return Finding(*what, hint, where.source.name, line, column, line, column + max(1, span.width), where.dotted)


def as_problems(error: HeatLikeError) -> list[Problem]:
    if isinstance(error, TemplateError):
        return error.problems
    rule = "over-limit" if "([limits] " in error.message else "invalid"
    rule = "unreadable-file" if error.message.startswith("cannot read ") else rule
    return [Problem(error.message, kind=error.kind, rule=rule)]


def not_ignored(warnings: Sequence[Problem], rules: Collection[str] = ()) -> list[Problem]:
    """Without those of `rules`, and those that a comment on their line switches off."""
    # Finding a warning's line means parsing its file again.
    sources = {warning.where.source for warning in warnings if warning.where}
    commented = {source for source in sources if _IGNORING.search(source.text)}

    def is_switched_off(warning: Problem) -> bool:
        if warning.where is None or warning.where.source not in commented:
            return False
        comment = _IGNORING.search(warning.where.source.line(warning.locate().line))
        return comment is not None and warning.rule in re.split("[, ]+", comment[1])

    return [warning for warning in warnings if warning.rule not in rules and not is_switched_off(warning)]
