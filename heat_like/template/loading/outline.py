"""The places of a file's keys and values. It is several times quicker to make, and smaller, than PyYAML's tree."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

YamlLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

SCALAR, LIST, MAP = range(3)


class Part(NamedTuple):
    """A key or a value. Those inside it have the numbers from `first` up to `after`."""

    kind: int
    text: str
    tag: str | None
    is_block: bool
    line: int
    column: int
    end_line: int
    end_column: int
    first: int
    after: int


class Outline:
    def __init__(self, text: str) -> None:
        """Raises yaml.YAMLError. An empty file has no `top`."""
        # Plain tuples of scalars, which the garbage collector soon ignores; an alias is the number of its anchor.
        self._rows: list[Any] = []
        self._entries: dict[int, dict[str, tuple[int, int]]] = {}
        self._items: dict[int, list[int]] = {}
        self._read(text)
        self.top = self._part(0) if self._rows else None

    def item(self, part: Part | None, index: int) -> Part | None:
        if part is None or part.kind != LIST:
            return None
        if part.first not in self._items:
            self._items[part.first] = list(self._inside(part))
        numbers = self._items[part.first]
        return self._part(numbers[index]) if index < len(numbers) else None

    def entry(self, part: Part | None, key: str) -> tuple[Part, Part] | None:
        numbers = self._entry_numbers(part).get(key)
        return (self._part(numbers[0]), self._part(numbers[1])) if numbers else None

    def values(self, part: Part | None) -> dict[str, Part]:
        return {key: self._part(number) for key, (_, number) in self._entry_numbers(part).items()}

    def _entry_numbers(self, part: Part | None) -> dict[str, tuple[int, int]]:
        if part is None or part.kind != MAP:
            return {}
        if part.first not in self._entries:
            numbers = self._inside(part)
            self._entries[part.first] = {self._row(pair[0])[1]: pair for pair in zip(numbers, numbers, strict=True)}
        return self._entries[part.first]

    def _inside(self, part: Part) -> Iterator[int]:
        number = part.first
        while number < part.after:
            yield number
            row = self._rows[number]
            number = number + 1 if type(row) is int or row[0] == SCALAR else row[-1]

    def _row(self, number: int) -> Any:
        row = self._rows[number]
        return self._rows[row] if type(row) is int else row

    def _part(self, number: int) -> Part:
        return Part(*self._row(number))

    def _read(self, text: str) -> None:
        rows, anchors = self._rows, {}
        unclosed: list[tuple[int, Any]] = []
        for event in iter(YamlLoader(text).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                start, end = event.start_mark, event.end_mark
                if event.anchor:
                    anchors[event.anchor] = len(rows)
                rows.append(
                    (SCALAR, event.value, event.tag, False, start.line, start.column, end.line, end.column, 0, 0)
                )
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if event.anchor:
                    anchors[event.anchor] = len(rows)
                unclosed.append((len(rows), event))
                rows.append(None)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                number, opening = unclosed.pop()
                start, end = opening.start_mark, event.end_mark
                head = (MAP if kind is yaml.MappingEndEvent else LIST, "", opening.tag, not opening.flow_style)
                rows[number] = (*head, start.line, start.column, end.line, end.column, number + 1, len(rows))
            elif kind is yaml.AliasEvent:
                rows.append(anchors[event.anchor])
