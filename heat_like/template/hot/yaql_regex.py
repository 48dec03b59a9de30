"""Puts yaql's regular expressions on patterns that keep to the budget: the library's own cannot be stopped."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from yaql.language import yaqltypes
from yaql.standard_library import regex as library

from heat_like.template.limits.budget import current_budget
from heat_like.template.limits.patterns import Pattern
from heat_like.template.limits.sizes import ITEM


class _Regex:
    """As much of `re.Pattern` as the library calls."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self._pattern = Pattern(pattern, flags)

    def __repr__(self) -> str:
        return f"regex({self._pattern.text[:200]!r})"

    def search(self, text: str) -> Any:
        return self._pattern.search(text)

    def finditer(self, text: str) -> list[Any]:
        return self._pattern.find_all(text)

    def split(self, text: str, most: int) -> list[str | None]:
        def groups(match: Any) -> Iterable[str | None]:
            return (match[number] for number in range(1, len(match.regs)))

        return self._pieces(text, most, groups)

    def sub(self, replacement: str | Callable[[Any], str], text: str, most: int) -> str:
        def replaced(match: Any) -> Iterable[str]:
            if not isinstance(replacement, str):
                return [replacement(match)]
            if not (references := replacement.count("\\")):
                return [replacement]
            current_budget().allow(references * max(end - start for start, end in match.regs))
            current_budget().allow(len(replacement) * ITEM)  # the library reads it into a list
            return [match.expand(replacement)]

        return "".join(piece for piece in self._pieces(text, most, replaced) if piece is not None)

    def _pieces(self, text: str, most: int, in_place_of: Callable[[Any], Iterable[str | None]]) -> list[str | None]:
        budget, size, position = current_budget(), len(text), 0
        pieces: list[str | None] = []
        for match in self._pattern.find_all(text, most) if most >= 0 else ():
            pieces.append(text[position : match.start()])
            position = match.end()
            for piece in in_place_of(match):
                size += ITEM + len(piece or "")
                budget.allow(size)
                pieces.append(piece)
            budget.tick()
        return [*pieces, text[position:]]


def _regex(pattern: str, ignore_case: bool, multi_line: bool, dot_all: bool) -> _Regex:
    return _Regex(pattern, (ignore_case and re.I) | (multi_line and re.M) | (dot_all and re.S))


def _matches(text: str, pattern: str) -> bool:
    return _Regex(pattern).search(text) is not None


_PAYLOADS: dict[Any, Callable[..., Any]] = {
    library.regex: _regex,
    library.matches_: _matches,
    library.matches_operator_string: _matches,
    library.not_matches_operator_string: lambda text, pattern: not _matches(text, pattern),
    library.is_regex: lambda value: isinstance(value, _Regex),
}


def adapt(definition: Any) -> None:
    """Change one of the library's function definitions, if it makes or takes a regular expression."""
    definition.payload = _PAYLOADS.get(definition.payload, definition.payload)
    for parameter in definition.parameters.values():
        if getattr(parameter.value_type, "python_type", None) is re.Pattern:
            parameter.value_type = yaqltypes.PythonType(_Regex, nullable=False)
