"""Follows leads, and describes as many as a person can read."""

from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from heat_like.explain.form import UNKNOWN_TEXT, Explanation
from heat_like.explain.leads import DATA, FAULTS, Lead
from heat_like.explain.paths import relative
from heat_like.secrecy import MASK, Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, TemplateError

_MOST_STEPS, _DEEPEST = 200, 60
# Of one step, unless it is the one that was asked about.
_MOST_SOURCES, _MOST_ALIKE = 30, 3
# In characters: for the value that was asked about, and for each other.
_ROOM_AT_THE_TOP, _ROOM = 100_000, 1000
_DEEPEST_VALUE, _LONGEST_TEXT = 30, 1000
_MORE = "..."


def follow_leads(top: Lead, budget: Budget) -> Explanation:
    """Breadth first, so that what does not fit is what lies farthest from the value."""
    explanation = _described(top, budget, _ROOM_AT_THE_TOP)
    pending, steps_left = deque([(top, explanation, 1)]), _MOST_STEPS - 1
    traced: dict[Hashable, Explanation] = {}
    originals: dict[int, Explanation] = {}
    while pending:
        lead, step, depth = pending.popleft()
        if original := traced.get((lead.key, lead.is_veiled)):
            originals[id(step)] = original
            continue
        try:
            with budget:
                budget.tick()
                sources = lead.sources()
                most = steps_left if lead is top else _MOST_ALIKE if lead.has_alike_sources else _MOST_SOURCES
                kept = _most_telling(sources, min(most, steps_left) if depth < _DEEPEST else 0)
        except FAULTS as error:
            step.setdefault("error", _message(error, lead.is_veiled))
            continue
        if len(kept) < len(sources):
            step["left_out"] = len(sources) - len(kept)
        if kept and lead.key is not None:
            traced[lead.key, lead.is_veiled] = step
        steps_left -= len(kept)
        for source in (source.veiled(lead.is_veiled) for source in kept):
            step["sources"].append(described := _described(source, budget, _ROOM))
            pending.append((source, described, depth + 1))
    _mark_repeats(explanation, originals)
    return explanation


def _most_telling(sources: list[Lead], most: int) -> list[Lead]:
    """In their order. Plain data gives way first, since it came from nowhere else, and then what is null."""
    if not 0 < most < len(sources):
        return sources[:most]
    chosen: set[int] = set()
    for index, source in enumerate(sources):
        if len(chosen) < most and source.kind != DATA and not _is_null(source):
            chosen.add(index)
    others = sorted(set(range(len(sources))) - chosen, key=lambda index: (sources[index].kind == DATA, index))
    return [sources[index] for index in sorted([*chosen, *others][:most])]


def _is_null(lead: Lead) -> bool:
    with suppress(*FAULTS):
        return lead.value is not None and lead.value() == (None, False)
    return False


def _mark_repeats(top: Explanation, originals: dict[int, Explanation]) -> None:
    """Of the steps that have the same sources, the first that a reader comes to gets them."""
    pending, shown = [top], set[int]()
    while pending:
        step = pending.pop()
        original = originals.get(id(step), step)
        if id(original) in shown:
            step["is_repeated"] = True
        elif original is not step:
            step["sources"], original["sources"] = original["sources"], []
            if "left_out" in original:
                step["left_out"] = original.pop("left_out")
        shown.add(id(original))
        pending += reversed(step["sources"])


def _described(lead: Lead, budget: Budget, room: int) -> Explanation:
    fields: dict[str, Any] = {"kind": lead.kind, "name": lead.name[:_LONGEST_TEXT]}
    if lead.role:
        fields["role"] = lead.role[:_LONGEST_TEXT]
    if lead.arguments:
        arguments, secrecy = lead.arguments
        fields["arguments"] = _Shortener(_ROOM).shortened(
            arguments, secrecy or (lead.is_veiled and not lead.has_only_names)
        )
    if lead.part:
        fields["part"] = relative(lead.part)[:_LONGEST_TEXT]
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
            entries.append((shown_key, self.shortened(item, within(secrecy, str(key)), depth + 1)))
        return dict(entries) if isinstance(value, dict) else [item for _, item in entries]

    def _text(self, text: str) -> str:
        room = max(self._room, 40)
        self._room -= len(text)
        if len(text) <= room:
            return text
        self.has_cut = True
        return text[:room] + _MORE
