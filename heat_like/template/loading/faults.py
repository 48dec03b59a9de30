"""The faults that a file can have both as YAML and as JSON."""

from heat_like.settings import Limits
from heat_like.template.loading.source import Source, Span, Where
from heat_like.template.problems import MALFORMED, LimitExceeded, Problem, TemplateError


def malformed(source: Source, message: str, span: Span, hint: str = "") -> TemplateError:
    return TemplateError(Problem(message, Where(source), MALFORMED, hint, span=span))


def too_deep(source: Source, limits: Limits, span: Span) -> TemplateError:
    message = f"lists and maps are nested more than {limits.max_nesting} deep ([limits] max_nesting)"
    return LimitExceeded(Problem(message, Where(source), MALFORMED, span=span))


def repeated_key(key: str, source: Source, span: Span | None = None) -> Problem:
    message = f'the key "{key}" is a duplicate; the last one wins'
    return Problem(message, Where(source), span=span, rule="duplicate-key")


def likely_cause(source: Source, number: int) -> str:
    """A parser often notices only on the next line."""
    line, before = source.line(number).lstrip(" "), source.line(number - 1).lstrip() if number else ""
    if line.startswith("\t"):
        return "YAML does not allow tabs in indentation."
    if line.startswith("```"):
        return "This line is a Markdown fence: remove it."
    if line.startswith("//") or before.startswith("//"):
        return "Neither JSON nor YAML has comments that start with //."
    if "\xa0" in before:
        return "The line before holds a no-break space (U+00A0), which YAML does not take for a space."
    return ""


def span_at(text: str, index: int) -> Span:
    return Span(text.count("\n", 0, index), index - text.rfind("\n", 0, index) - 1)
