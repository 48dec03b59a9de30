"""Holds what a template needs against what a server has."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from heat_like.settings import Limits
from heat_like.template.template import Template
from heat_like.template.versioning.lineage import Version, age, full_name, installed, lineage, numbers_in
from heat_like.template.versioning.need import Need
from heat_like.template.versioning.needs import find_needs


class Offer:
    """A server's versions, as the rows of its list, and a way to ask for the functions of one."""

    def __init__(self, rows: Iterable[Mapping[str, Any]], functions_of: Callable[[str], Collection[str]]) -> None:
        self._languages = {str(row.get("version")): row.get("type") for row in rows}
        self._functions_of = cache(functions_of)

    def has(self, version: Version) -> bool:
        return full_name(version) in self._languages

    def newest(self, language: str) -> str | None:
        """It may be one that is not installed here."""
        ages = {full_name(version): age(version) for version in installed()}
        names = [name for name, its_language in self._languages.items() if its_language == language]
        return max(names, key=lambda name: ages.get(name) or (numbers_in(name), 0), default=None)

    def unmet(self, needs: list[Need], version: Version) -> list[Need]:
        """Heat's version of a name can have less than ours. Its functions are all that it tells of that."""
        listed = self._functions_of(full_name(version))
        is_narrower = not all(name in listed for name in version.functions)

        def is_met(need: Need) -> bool:
            if version not in need.versions:
                return False
            if need.function:
                return need.function in listed
            return need.is_portable or not is_narrower or need.versions != {version}

        return [need for need in needs if need.is_binding and not is_met(need)]


@dataclass(frozen=True)
class Negotiation:
    """`oldest` and `latest` bound the versions that the template can be written in; None is no bound at all.

    `chosen` is the one that it names if that runs on the server, and else the newest that does. If none does,
    `obstacles` are what the closest one lacks.
    """

    template: Template
    oldest: Version
    needed_by: list[Need]
    latest: Version | None
    capped_by: list[Need]
    server_newest: str | None
    chosen: Version | None
    obstacles: list[Need]


def negotiate(template: Template, offer: Offer, limits: Limits) -> Negotiation:
    versions, own = lineage(template.language), type(template)
    needs = find_needs(template, limits)
    places = {version: place for place, version in enumerate(versions)}
    spans = [(need, sorted(map(places.__getitem__, need.versions))) for need in needs if need.versions]
    first = max((span[0] for _, span in spans), default=0)
    last = min((span[-1] for _, span in spans), default=len(versions) - 1)
    is_capped = last < len(versions) - 1
    offered = [version for version in dict.fromkeys([own, *reversed(versions)]) if offer.has(version)]
    # Only what is left after our own versions have had their say costs a request.
    possible = [one for one in offered if all(one in need.versions for need in needs if need.is_binding)]
    chosen = next((version for version in possible if not offer.unmet(needs, version)), None)
    closest = min(possible or offered, key=lambda one: sum(one not in need.versions for need in needs), default=None)
    return Negotiation(
        template,
        versions[first],
        [need for need, span in spans if span[0] == first > 0],
        versions[last] if is_capped else None,
        [need for need, span in spans if span[-1] == last and is_capped],
        offer.newest(template.language),
        chosen,
        offer.unmet(needs, closest) if closest and not chosen else [],
    )
