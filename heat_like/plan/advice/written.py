"""Searches a template as it is written, so that no value decides what counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from heat_like.template.loading.source import Source, Span, Where
from heat_like.template.problems import Problem


class NamesRead:
    """The names that look-ups may mean. Of one that a function or a loop makes, at most the start is known."""

    def __init__(self) -> None:
        self._whole: set[str] = set()
        self._starts: set[str] = set()

    def add(self, arguments: Any) -> None:
        """The arguments of one look-up: a name, or a list that starts with one."""
        name = _first(arguments)
        if isinstance(name, dict) and isinstance(text := _first(name.get("Fn::Sub")), str):
            name = text
        if isinstance(name, dict | list):
            self.add_any()
        elif "{" in (name := str(name)):
            self._starts.add(name.partition("{")[0][:-1])  # without the $ or & of the variable
        else:
            self._whole.add(name)

    def add_any(self) -> None:
        self._starts.add("")

    def __contains__(self, name: str) -> bool:
        return name in self._whole or any(map(name.startswith, self._starts))


def _first(arguments: Any) -> Any:
    return arguments[0] if isinstance(arguments, list) and arguments else arguments


def maps_in(data: Any) -> Iterator[dict[str, Any]]:
    containers = [data] if isinstance(data, dict | list) else []
    for container in containers:
        if type(container) is dict:
            yield container
        inside = container.values() if type(container) is dict else container
        containers += [item for item in inside if type(item) is dict or type(item) is list]


def calls_in(data: Any) -> Iterator[tuple[str, Any]]:
    """The name and the arguments of all that could be a call. A map with a second key is data."""
    return (entry for found in maps_in(data) if len(found) == 1 for entry in found.items())


def removable(needless: list[Problem], targets: Mapping[Where, str]) -> list[Problem]:
    """A YAML alias or merge can bring one entry into several places. It can go only if it is needless in all.

    `targets` has every dependency, needless or not, by its place.
    """
    if not any("*" in source.text for source in {problem.where.source for problem in needless if problem.where}):
        return needless
    # What a merge brings has no line of its own, so it may be any entry with the same target.
    merged = {target for where, target in targets.items() if where.source.scalar_at(where.path) is None}
    spans = {
        where: (where.source, where.source.locate(where.path))
        for where, target in targets.items()
        if target not in merged
    }
    uses_left, found = Counter(spans.values()), dict[tuple[Source, Span], Problem]()
    for problem in needless:
        if problem.where in spans:
            uses_left[spans[problem.where]] -= 1
            found.setdefault(spans[problem.where], problem)
    return [problem for span, problem in found.items() if not uses_left[span]]
