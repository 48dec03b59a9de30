"""Faults in what users wrote, collected so that one run reports them all."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from heat_like.errors import HeatLikeError, suggest
from heat_like.template.loading.source import Span, Where

INVALID = "StackValidationFailed"
MALFORMED = "HTTPBadRequest"
BAD_SCHEMA = "InvalidSchemaError"
BAD_REFERENCE = "InvalidTemplateReference"
OVER_LIMIT = "RequestLimitExceeded"
UNSUPPORTED = "NotSupported"

_RULE_OF_KIND = {
    MALFORMED: "malformed-file",
    BAD_SCHEMA: "bad-parameter",
    BAD_REFERENCE: "unknown-name",
    OVER_LIMIT: "over-limit",
    UNSUPPORTED: "unsupported",
    "CircularDependencyException": "circular-dependency",
    "InvalidTemplateVersion": "unknown-version",
}
_MOST_SHOWN, MOST_KEPT = 100, 1000
_LONGEST_TEXT = 4000


@dataclass(frozen=True)
class Problem:
    """One fault. `kind` is Heat's name for it; `secret` keeps the source line out of sight.

    `rule` is a key of `findings.RULES`. Unlike the kind, it stays the same in a nested template.
    """

    message: str
    where: Where | None = None
    kind: str = INVALID
    hint: str = ""
    on_key: bool = False
    secret: bool = False
    span: Span | None = None
    rule: str = ""

    def __post_init__(self) -> None:
        if not self.rule and self.kind in _RULE_OF_KIND:
            object.__setattr__(self, "rule", _RULE_OF_KIND[self.kind])
        # A message can quote a name, and a name can be as long as its file.
        for name, text in (("message", self.message), ("hint", self.hint)):
            if len(text) > _LONGEST_TEXT:
                object.__setattr__(self, name, f"{text[: _LONGEST_TEXT // 2]}...{text[3 - _LONGEST_TEXT // 2 :]}")

    def brief(self) -> str:
        """One line, for a status reason or an output's error."""
        place = f" ({self.where.file_and_line})" if self.where else ""
        return f"{self.message}{place}{f'. {self.hint}' if self.hint else ''}"

    def under(self, rule: str) -> "Problem":
        """With this rule, unless it has a more exact one."""
        return self if self.rule else replace(self, rule=rule)

    def locate(self) -> Span:
        assert self.where is not None
        return self.span or self.where.source.locate(self.where.path, self.on_key)

    def hints(self, span: Span) -> list[str]:
        """Its own, and one of what cannot be seen on its line."""
        hints = [self.hint] if self.hint else []
        if self.where and "\xa0" in self.where.source.line(span.line):
            hints.append("This line holds a no-break space (U+00A0), which YAML does not take for a space.")
        return hints

    def render(self, severity: str = "error", with_rule: bool = False) -> str:
        headline = f"{severity}: {self.message}{f' [{self.rule}]' if with_rule else ''}"
        if self.where is None:
            return "\n  ".join(filter(None, [headline, self.hint]))
        source, path = self.where
        span = self.locate()
        lines = [f"{source.name}:{span.line + 1}:{span.column + 1}: {headline}"]
        text, column, width = source.excerpt(span, None if self.on_key else path)
        if text and not self.secret:
            number = str(span.line + 1)
            lines += [f"{number} | {text}", f"{' ' * len(number)} | {' ' * column}{'^' * width}"]
        lines += [f"in {self.where.dotted}" if path else "", *self.hints(span)]
        return "\n  ".join(filter(None, lines))


def unknown_name(message: str, name: object, known: Iterable[str], where: Where | None, **details: Any) -> Problem:
    details.setdefault("rule", "unknown-name")
    return Problem(message, where, hint=suggest(name, known), **details)


def render_all(problems: list[Problem], severity: str = "error", with_rule: bool = False) -> str:
    blocks = [problem.render(severity, with_rule) for problem in problems[:_MOST_SHOWN]]
    if len(problems) > _MOST_SHOWN:
        blocks.append(f"... and {'at least ' * (len(problems) >= MOST_KEPT)}{len(problems) - _MOST_SHOWN} more")
    return "\n".join(blocks)


class TemplateError(HeatLikeError):
    """One or more problems."""

    def __init__(self, *problems: Problem) -> None:
        Exception.__init__(self, *problems)
        self.problems = list(problems)
        self.kind = problems[0].kind

    @property
    def message(self) -> str:  # type: ignore[override]
        """Rendered on demand: finding lines means parsing again, and most of these errors are never shown."""
        return render_all(self.problems)

    def __str__(self) -> str:
        return self.message


class LimitExceeded(TemplateError):
    """A template costs too much. Unlike other faults, this one ends the check that meets it."""

    def at(self, where: Where | None, subject: str = "") -> "LimitExceeded":
        """The innermost caller that knows a place gives it."""
        if (problem := self.problems[0]).where is None and problem.kind == OVER_LIMIT and where is not None:
            message = f"{subject}: {problem.message}" if subject else problem.message
            self.problems[0] = replace(problem, message=message, where=where, on_key=True)
        return self


def over_limit(message: str, setting: str) -> LimitExceeded:
    return LimitExceeded(Problem(f"{message} ([limits] {setting})", kind=OVER_LIMIT))


class Report:
    """Collects problems, each once.

    `offline` is for a check that no engine stands behind: what this installation cannot run is only a warning.
    `values_optional` lets a parameter without a value be unknown.
    """

    def __init__(self, *, offline: bool = False, values_optional: bool = False) -> None:
        self._offline = offline
        self._values_optional = values_optional
        self._errors: dict[Hashable, Problem] = {}
        self._warnings: dict[Hashable, Problem] = {}

    @property
    def is_offline(self) -> bool:
        return self._offline

    @property
    def errors(self) -> list[Problem]:
        return list(self._errors.values())

    @property
    def warnings(self) -> list[Problem]:
        return [problem for key, problem in self._warnings.items() if key not in self._errors]

    def fresh(self) -> "Report":
        """An empty report that judges as this one does."""
        return Report(offline=self._offline, values_optional=self._values_optional)

    def error(self, *problems: Problem) -> None:
        """Raises once there are so many that looking for more would only take time."""
        before = len(self._errors)
        _add(self._errors, problems)
        if before <= MOST_KEPT < len(self._errors):
            raise LimitExceeded(*self.errors)

    def warn(self, *problems: Problem) -> None:
        if len(self._warnings) < MOST_KEPT:
            _add(self._warnings, (problem.under("questionable") for problem in problems))

    def unsupported(self, problem: Problem) -> None:
        (self.warn if self._offline else self.error)(problem.under("unsupported"))

    def overlooked(self, problem: Problem, *, even_offline: bool) -> None:
        """A fault that Heat's validation lets pass, though a create is refused for it."""
        is_lenient = self._values_optional and (even_offline or not self._offline)
        (self.warn if is_lenient else self.error)(problem.under("refused-at-create"))

    def refused_at_create(self, problem: Problem) -> None:
        (self.warn if self._values_optional else self.error)(problem.under("refused-at-create"))

    def missing(self, problem: Problem) -> None:
        if not self._values_optional:
            self.error(problem)

    def raise_errors(self) -> None:
        if self._errors:
            raise TemplateError(*self.errors)

    def expect_map(self, value: Any, where: Where, what: str, kind: str = INVALID) -> dict[str, Any]:
        """`value` if it is a map. Null counts as an empty one; so does anything else, after an error."""
        if value is not None and not isinstance(value, dict):
            self.error(Problem(f"{what} must be a map, not {type_name(value)}", where, kind))
        return value if isinstance(value, dict) else {}

    def expect_keys(
        self, value: Iterable[str], known: Iterable[str], where: Where, what: str, kind: str = INVALID
    ) -> None:
        for key in value:
            if key not in known:
                hint = suggest(key, known) or f"It can have: {', '.join(known)}."
                self.error(Problem(f'{what} cannot have "{key}"', where.at(key), kind, hint, on_key=True))


def _add(found: dict[Hashable, Problem], problems: Iterable[Problem]) -> None:
    for problem in problems:
        found.setdefault((problem.message, problem.where, problem.span), problem)


TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "a boolean",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a map",
}


def type_name(value: Any) -> str:
    return TYPE_NAMES.get(type(value), "a value")
