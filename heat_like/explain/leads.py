"""A value whose sources are not looked into yet, and the bounded walk that makes an explanation of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.explain.form import UNKNOWN_TEXT, Explanation
from heat_like.explain.paths import Found
from heat_like.secrecy import MASK, Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, TemplateError

MOST_STEPS, MOST_SOURCES, DEEPEST = 1000, 50, 100
# In characters: for the value that was asked about, and for each other.
_ROOM_AT_THE_TOP, _ROOM = 100_000, 1000
_DEEPEST_VALUE, _LONGEST_TEXT = 30, 1000
_MORE = "..."
DATA = "data"
# What evaluating a part of a valid template can raise.
FAULTS = (HeatLikeError, BadValue, RecursionError)


@dataclass
class Lead:
    """`place` may be a file and a line. Leads of one `key` have the same sources.

    One that `is_veiled` is a secret, and so is all that it came from, whether that is declared hidden or not. Its
    `arguments` are shown even so if it `has_only_names` among them.
    """

    kind: str
    name: str
    place: Where | list[Any] | None
    value: Callable[[], Found] | None = None
    sources: Callable[[], list[Lead]] = list
    key: Hashable = None
    note: str = ""
    role: str = ""
    arguments: Found | None = None
    has_only_names: bool = False
    is_veiled: bool = False

    def as_role(self, role: str, is_veiled: bool = False) -> Lead:
        return replace(self, role=role, is_veiled=self.is_veiled or is_veiled)


def follow_leads(top: Lead, budget: Budget) -> Explanation:
    """Depth first, so that what is repeated has come above."""
    explanation = _described(top, budget, _ROOM_AT_THE_TOP)
    pending, seen, steps = [(top, explanation, 1)], set[Hashable](), 1
    while pending:
        lead, shown, depth = pending.pop()
        if lead.key is not None and (lead.key, lead.is_veiled) in seen:
            shown["is_repeated"] = True
            continue
        try:
            with budget:
                budget.tick()
                sources = lead.sources()
        except FAULTS as error:
            shown.setdefault("error", _message(error, lead.is_veiled))
            continue
        kept = _fitting(sources, min(MOST_SOURCES, MOST_STEPS - steps) if depth < DEEPEST else 0)
        if len(kept) < len(sources):
            shown["left_out"] = len(sources) - len(kept)
        if kept:
            seen.add((lead.key, lead.is_veiled))
        kept = [source.as_role(source.role, lead.is_veiled) for source in kept]
        shown["sources"], steps = [_described(source, budget, _ROOM) for source in kept], steps + len(kept)
        pending += reversed([(*pair, depth + 1) for pair in zip(kept, shown["sources"], strict=True)])
    return explanation


def _fitting(sources: list[Lead], most: int) -> list[Lead]:
    """Plain data gives way first: it came from nowhere else."""
    chosen = sorted(range(len(sources)), key=lambda index: sources[index].kind == DATA)[:most]
    return [sources[index] for index in sorted(chosen)]


def _described(lead: Lead, budget: Budget, room: int) -> Explanation:
    fields: dict[str, Any] = {"kind": lead.kind, "name": lead.name[:_LONGEST_TEXT]}
    if lead.role:
        fields["role"] = lead.role[:_LONGEST_TEXT]
    if lead.arguments:
        arguments, secrecy = lead.arguments
        fields["arguments"] = _Shortener(_ROOM).shortened(
            arguments, secrecy or (lead.is_veiled and not lead.has_only_names)
        )
    if lead.value:
        try:
            with budget:
                budget.tick()
                fields |= _value_fields(*lead.value(), lead.is_veiled, room)
        except FAULTS as error:
            fields["error"] = _message(error, lead.is_veiled)
    if lead.note:
        fields["note"] = lead.note[:_LONGEST_TEXT]
    if isinstance(place := lead.place, Where):
        place = [place.source.name, place.source.locate(place.path, on_key=True).line + 1]
    if place:
        fields["file"], fields["line"] = place
    return {**fields, "sources": []}  # type: ignore[typeddict-item]


def _value_fields(value: Any, secrecy: Secrecy, is_veiled: bool, room: int) -> dict[str, Any]:
    shortener, secrecy = _Shortener(room), is_veiled or secrecy
    fields = {"value": shortener.shortened(value, secrecy), "is_known": not holds_unknown(value)}
    return fields | {"is_hidden": bool(secrecy)} | ({"is_shortened": True} if shortener.has_cut else {})


def _message(error: Exception, is_veiled: bool) -> str:
    if isinstance(error, RecursionError):
        return "a value is nested too deeply to evaluate"
    if isinstance(error, BadValue):
        return error.describe(hidden=True) if is_veiled else error.describe(hidden=False)[:_LONGEST_TEXT]
    if is_veiled and not isinstance(error, LimitExceeded):
        return "it cannot be evaluated"
    return (error.problems[0].message if isinstance(error, TemplateError) else str(error))[:_LONGEST_TEXT]


class _Shortener:
    """Masks a value, and looks at no more of it than fits."""

    def __init__(self, room: int) -> None:
        self._room, self.has_cut = room, False

    def shortened(self, value: Any, secrecy: Secrecy, depth: int = 0) -> Any:
        self._room -= 4
        if value is UNKNOWN:
            return UNKNOWN_TEXT
        if secrecy is True or (secrecy and not isinstance(value, dict)):
            return MASK
        if not isinstance(value, dict | list):
            return self._text(value) if isinstance(value, str) else value
        entries: list[tuple[Any, Any]] = []
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._room <= 0 or depth >= _DEEPEST_VALUE:
                self.has_cut = True
                entries.append((_MORE, _MORE))
                break
            shown_key = self._text(key) if isinstance(key, str) else key
            entries.append((shown_key, self.shortened(item, within(secrecy, key), depth + 1)))
        return dict(entries) if isinstance(value, dict) else [item for _, item in entries]

    def _text(self, text: str) -> str:
        room = max(self._room, 40)
        self._room -= len(text)
        if len(text) <= room:
            return text
        self.has_cut = True
        return text[:room] + _MORE
