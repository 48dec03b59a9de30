"""Where things stand in a file. Nodes carry only a path; its line is looked up when a problem is shown."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import yaml

from heat_like.secrecy import MASK
from heat_like.template.loading.outline import Outline, Part

Path = tuple[str | int, ...]

_OTHER_LINE_BREAKS = ("\r\n", "\r", "\x85", "\u2028", "\u2029")
_PARAMETER_SECTIONS = ("parameters", "Parameters", "parameter_defaults")
_EXCERPT_WIDTH = 110
_BLOCK = 4096
_LONGEST_SEARCHED_LINE = 200_000
_LOOP, _LOOP_VARIABLE, _MOST_LOOP_KEYS = "Fn::ForEach::", re.compile(r"[$&]\{[^{}]*\}"), 200


class Span(NamedTuple):
    """Part of one line. Both numbers count from 0."""

    line: int
    column: int
    width: int = 1


@dataclass(eq=False)
class Source:
    """The text of one file. `holds_values` marks an environment, any of whose values may be a secret.

    Those of a file that `is_flat` stand at its top, not in sections.
    """

    name: str
    text: str
    holds_values: bool = False
    well_formed: bool = False
    is_flat: bool = False

    def scalar_at(self, path: Path) -> str | None:
        """A scalar as it is written, which its value may no longer tell."""
        part = self._outline.top
        for step in path:
            entry = self._outline.entry(part, step) if isinstance(step, str) else (None, self._outline.item(part, step))
            part = entry[1] if entry else None
        return part.text if part else None

    def locate(self, path: Path, on_key: bool = False) -> Span:
        """The place of `path`, or of as much of it as the text has."""
        key, part = (None, None) if self._is_one_huge_line else self._follow(path)
        if part is None:
            return Span(0, 0)
        # A block's own mark is on its first item, so its key says better which block is meant.
        is_empty = (part.line, part.column) == (part.end_line, part.end_column)
        if key is not None and (on_key or part.is_block or is_empty):
            part = key
        return _span(part, part.line, "" if part.end_line == part.line else self.line(part.line))

    def line(self, number: int) -> str:
        text, breaks_before = self._line_index
        if number > breaks_before[-1]:
            return ""
        block = max(0, bisect_left(breaks_before, number) - 1)
        start = block * _BLOCK
        for _ in range(number - breaks_before[block]):
            start = text.index("\n", start) + 1
        end = text.find("\n", start)
        return text[start:] if end < 0 else text[start:end]

    def excerpt(self, span: Span, shown: Path | None) -> tuple[str, int, int]:
        """The line of `span` with secrets masked, cropped, and the column and width to underline.

        The value at `shown` is known to be no secret.
        """
        if self._is_one_huge_line:
            return "", 0, 1
        line = self.line(span.line)
        # A whole file may be one line, so only the part around the span is worked on.
        first = max(0, span.column - _BLOCK)
        last = min(len(line), span.column + _BLOCK)
        near = {
            Span(span.line, max(first, column) - first, min(last, column + width) - max(first, column))
            for _, column, width in self._secret_spans(span.line, line, shown, first, last)
            if width and column < last and column + width > first
        }
        line, column, width = line[first:last], span.column - first, span.width
        for secret in sorted(near, reverse=True):
            end = secret.column + secret.width
            line = line[: secret.column] + MASK + line[end:]
            if end <= column:
                column += len(MASK) - secret.width
            elif secret.column <= column:
                column, width = secret.column, len(MASK)
            elif secret.column < column + width:
                width += len(MASK) - secret.width
        start = max(0, column - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
        line = "".join(c if c.isprintable() else " " for c in line[start : start + _EXCERPT_WIDTH])
        column -= start
        return line.rstrip(), column, max(1, min(width, len(line) - column))

    @cached_property
    def _is_one_huge_line(self) -> bool:
        """As a large template that was sent as data is. Its column would take seconds to find, and help nobody."""
        return len(self.text) > _LONGEST_SEARCHED_LINE and self._line_index[1][-1] == 0

    @cached_property
    def _line_index(self) -> tuple[str, list[int]]:
        """The text with one kind of line break, and their number before each block. A list of lines can be huge."""
        text = self.text
        for line_break in _OTHER_LINE_BREAKS:
            text = text.replace(line_break, "\n")
        counts = (text.count("\n", start, start + _BLOCK) for start in range(0, len(text), _BLOCK))
        return text, list(accumulate(counts, initial=0))

    @cached_property
    def _outline(self) -> Outline:
        """Empty for text that cannot be parsed."""
        text = self.text if self.well_formed else ""
        if text.lstrip().startswith("{"):
            # libyaml reads JSON too, but for leading tabs and surrogate escapes; the stand-ins keep every column.
            text = text.replace("\t", " ").replace("\\\\", "\0").replace("\\u", "uu").replace("\0", "\\\\")
        try:
            return Outline(text)
        except yaml.YAMLError:
            return Outline("")

    def _follow(self, path: Path) -> tuple[Part | None, Part | None]:
        outline = self._outline
        key, part = None, outline.top
        for step in path:
            if isinstance(step, int) and (item := outline.item(part, step)):
                key, part = None, item
            elif isinstance(step, str) and (entry := outline.entry(part, step) or self._made_by_loop(part, step)):
                key, part = entry
            elif part and part.tag and part.tag[1:] == str(step).removeprefix("Fn::"):
                key = None  # a short tag stands for this step
            else:
                break
        return key, part

    def _made_by_loop(self, part: Part | None, name: str) -> tuple[Part, Part] | None:
        """The entry in a loop of CloudFormation whose key, with its variables filled in, can be this name."""
        if part is None or not self._has_loops:
            return None
        if part not in self._loop_keys:
            found, holders = self._loop_keys.setdefault(part, []), [part]
            for holder in holders:
                for key, value in self._outline.values(holder).items():
                    if key.startswith(_LOOP) and (body := self._outline.item(value, 2)):
                        holders.append(body)
                    elif holder is not part:
                        found.append((_LOOP_VARIABLE.sub("*", key[:_BLOCK]), holder, key))
        keys = self._loop_keys[part][:_MOST_LOOP_KEYS]
        return next((self._outline.entry(body, key) for shape, body, key in keys if fnmatchcase(name, shape)), None)

    @cached_property
    def _has_loops(self) -> bool:
        return _LOOP in self.text

    @cached_property
    def _loop_keys(self) -> dict[Part, list[tuple[str, Part, str]]]:
        return {}

    def _secret_spans(self, number: int, line: str, shown: Path | None, first: int, last: int) -> Iterator[Span]:
        """Those of one line that reach into the columns from `first` up to `last`."""
        if self._outline.top is None:
            yield from self._guess_secret_spans(number, line)
            return
        spared = self._follow(shown)[1] if shown and self.holds_values else None
        start, end = (number, first), (number, last)
        for secret_start, secret_end, secret in self._secrets:
            if secret_start < end and secret_end > start and secret != spared:
                yield _span(secret, number, line)

    @cached_property
    def _secrets(self) -> list[tuple[tuple[int, int], tuple[int, int], Part]]:
        """The values that must not be shown, each after its start and its end."""
        outline = self._outline
        sections = filter(None, (outline.entry(outline.top, name) for name in _PARAMETER_SECTIONS))
        values = (value for _, section in sections for value in outline.values(section).values())
        if self.is_flat:
            values = (value for value in outline.values(outline.top).values())
        elif topology := outline.entry(outline.top, "topology_template"):
            values = (value for value in outline.values(outline.values(topology[1]).get("inputs")).values())
        secrets = values if self.holds_values else filter(None, map(self._hidden_default, values))
        return [((part.line, part.column), (part.end_line, part.end_column), part) for part in secrets]

    def _hidden_default(self, parameter: Part) -> Part | None:
        fields = {key.lower(): value for key, value in self._outline.values(parameter).items()}
        flag = (
            fields.get("hidden") or fields.get("noecho") or self._outline.values(fields.get("metadata")).get("hidden")
        )
        if "type" in fields and fields["type"].text.endswith("Credential"):
            return fields.get("default")
        return fields.get("default") if flag and flag.text.lower() not in ("false", "no", "off") else None

    @cached_property
    def _may_hide(self) -> bool:
        return "hidden" in self.text or "NoEcho" in self.text

    def _guess_secret_spans(self, number: int, line: str) -> Iterator[Span]:
        """Text that cannot be parsed does not say what is hidden, so mask whatever could be."""
        if self.holds_values:
            visible = re.match(r"""[\s{]*["']?[\w:.-]+["']?\s*:(\s|$)|\s*""", line)
        elif self._may_hide:
            visible = re.match(r""".*?\bdefault["']?\s*:\s*""", line, re.IGNORECASE)
        else:
            return
        if visible and visible.end() < len(line):
            yield Span(number, visible.end(), len(line) - visible.end())


def _span(part: Part, number: int, line: str) -> Span:
    """As much of `part` as lies on one line."""
    start = part.column if part.line == number else 0
    end = part.end_column if part.end_line == number else len(line)
    return Span(number, start, max(0, end - start))


class Where(NamedTuple):
    """A path in a file."""

    source: Source
    path: Path = ()

    def at(self, *steps: str | int) -> "Where":
        return Where(self.source, self.path + steps)

    @property
    def dotted(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:_BLOCK]}" for step in self.path).lstrip(".")

    @property
    def file_and_line(self) -> str:
        return f"{self.source.name}:{self.source.locate(self.path, on_key=True).line + 1}"
