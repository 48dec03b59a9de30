"""A value whose sources are not looked into yet."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.explain.paths import Focus, Found
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Where

# The kind of what is written out, with no call around it.
DATA = "data"
SET_BY, MERGED_FROM, OVERRIDES = "set by", "merged from", "overrides"
# What evaluating a part of a valid template can raise.
FAULTS = (HeatLikeError, BadValue, RecursionError)


@dataclass
class Lead:
    """The fields that an `Explanation` has too mean the same."""

    kind: str
    name: str
    place: Where | list[Any] | None  # the list is a file and a line
    value: Callable[[], Found] | None = None
    sources: Callable[[], list[Lead]] = list
    # Leads of one key have the same sources, which are shown once.
    key: Hashable = None
    note: str = ""
    role: str = ""
    part: Focus = ()
    arguments: Found | None = None
    # A veiled value is a secret, and so is all that it came from, whether that is declared hidden or not.
    is_veiled: bool = False
    # The arguments of a look-up are names, which a veil leaves visible.
    has_only_names: bool = False
    # The members of a group: a few of them show how all are made.
    has_alike_sources: bool = False

    def as_role(self, role: str) -> Lead:
        return replace(self, role=role)

    def veiled(self, is_veiled: bool) -> Lead:
        return replace(self, is_veiled=True) if is_veiled else self


LeadAt = Callable[[Focus], Lead]
