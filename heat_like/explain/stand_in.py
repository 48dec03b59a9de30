"""Finds what an attribute of a nested stack reads inside it, by asking the resource's own type for that attribute."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from heat_like.explain.leads import Lead, LeadAt
from heat_like.explain.paths import Focus, key_in
from heat_like.resources.nested import Answer
from heat_like.template.scope import Identity

if TYPE_CHECKING:
    from heat_like.explain.sections import Sections


class StandIn:
    """A nested stack whose answers are trails in place of values. The type arranges them as it would the values."""

    identity = Identity()

    def __init__(self, inner: Sections) -> None:
        self._inner = inner

    def holds(self, name: str) -> bool:
        return name in self._inner.resources

    def expect(self, names: Iterable[str]) -> None:
        pass

    def output_names(self) -> Collection[str]:
        return self._inner.outputs

    def output(self, name: str) -> Answer:
        return _Trail(partial(self._inner.output, name)), False

    def reference(self, name: str) -> Answer:
        return _Trail(lambda focus: self._inner.reference(name)) if self.holds(name) else None, False

    def attribute(self, name: str, path: list[Any]) -> Answer:
        return _Trail(partial(self._inner.attribute, name, tuple(path))) if self.holds(name) else None, False


class _Trail:
    """Notes the keys and indexes that are followed into it."""

    def __init__(self, lead_at: LeadAt, focus: Focus = ()) -> None:
        self.lead_at, self.focus = lead_at, focus

    def __getitem__(self, step: Any) -> _Trail:
        return _Trail(self.lead_at, (*self.focus, step))


def leads_in(answer: Any, focus: Focus = ()) -> list[Lead]:
    """Those of the part in focus of what a type has answered for a `StandIn`."""
    if isinstance(answer, _Trail):
        return [answer.lead_at(answer.focus + focus)]
    if focus and (key := key_in(answer, focus[0])) is not None:
        return leads_in(answer[key], focus[1:])
    items = answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else ()
    return [lead for item in items for lead in leads_in(item)]
