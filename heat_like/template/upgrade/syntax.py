"""A file as pieces of text, each with its place and its value."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

import yaml

from heat_like.settings import Limits
from heat_like.template.loading.document import load_map
from heat_like.template.loading.outline import YamlLoader
from heat_like.template.loading.source import Path
from heat_like.template.loading.yaml_reader import SHORT_TAGS
from heat_like.template.problems import TemplateError

_BLANK = re.compile(r"(?:\s++|#[^\n]*+)*+")
_SPACES = re.compile(r"[ \t]*")
_PROPERTY = re.compile(r"[&!][^\s,\[\]{}]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\n]*)?")
_COMMENT = re.compile(r"#[^\n]*")
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_STAND_INS = {"\\\\": "\\\\", "\\u": "uu", "\t": " "}

# A short tag is a map of one entry that has no key in the text.
Kind = Enum("Kind", "SCALAR LIST MAP ALIAS SHORT_TAG")


@dataclass(eq=False)
class Piece:
    """Its anchor and tag lie between `start` and `body`. A block ends where its last line does.

    `style` is a scalar's quote or block indicator. `margin` is the column from which its later lines are indented.
    """

    kind: Kind
    start: int
    body: int
    end: int
    anchor: str | None = None
    style: str = ""
    is_block: bool = False
    in_flow: bool = False
    margin: int = 0
    value: Any = None
    path: Path | None = None
    entries: list[Entry] = field(default_factory=list)


class Entry(NamedTuple):
    """A key with its value, or an item. `slot` follows its colon or dash, and `lead` the entry before it."""

    key: Piece | None
    name: Any
    piece: Piece
    lead: int
    start: int
    slot: int
    end: int


MERGE = object()


class Syntax:
    """The text must be one that loads, and must have no carriage returns."""

    def __init__(self, text: str, is_yaml_1_2: bool) -> None:
        self.text, self._is_yaml_1_2 = text, is_yaml_1_2
        self.is_json = is_json(text)
        self.step = match[1] if self.is_json and (match := re.search(r"\n([ \t]+)", text)) else "  "
        self.comments: dict[int, str] = {}
        self._values: dict[str, Any] = {}
        self._anchors: dict[str, Piece] = {}
        self._scanned = 0
        self._lines = [0, *(match.end() for match in _LINE_BREAK.finditer(text)), len(text)]
        # libyaml reads JSON too, but for leading tabs and surrogate escapes; the stand-ins keep every column.
        readable = re.sub(r"\\\\|\\u|\t", lambda found: _STAND_INS[found[0]], text) if self.is_json else text
        self._events = iter(YamlLoader(readable).get_event, None)
        self.top = self._read(next(event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        self._scan(len(text))
        self.entries: dict[Path, Entry] = {}
        self._name(self.top, ())

    def column(self, offset: int) -> int:
        return offset - self.text.rfind("\n", 0, offset) - 1

    def margin_text(self, piece: Piece) -> str:
        """JSON may be indented with tabs."""
        return self.step[0] * piece.margin

    def value_of(self, scalar: str) -> Any:
        """What this text is as a value; the text itself if it cannot stand alone."""
        if scalar not in self._values:
            try:
                data = load_map(f"k: {scalar}", "", Limits(), "", is_yaml_1_2=self._is_yaml_1_2).data
                self._values[scalar] = data["k"]
            except TemplateError:
                self._values[scalar] = scalar
        return self._values[scalar]

    def _read(self, event: Any, parent: Piece | None) -> Piece:
        start, end = self._offset(event.start_mark), self._offset(event.end_mark)
        piece = Piece(Kind.ALIAS, start, start, end, event.anchor, in_flow=bool(parent and not parent.is_block))
        if parent:
            piece.margin = parent.margin if parent.is_block else self._indentation(start, parent)
        if type(event) is yaml.AliasEvent and event.anchor:
            piece.value = self._anchors[event.anchor].value
            return piece
        for _ in filter(None, (event.anchor, event.tag)):
            piece.body = _after(_BLANK, self.text, _after(_PROPERTY, self.text, piece.body))
        is_short = bool(event.tag) and event.tag != "!" and not event.tag.startswith("tag:")
        if isinstance(event, yaml.ScalarEvent):
            self._read_scalar(piece, event, is_short)
        else:
            self._read_collection(piece, event)
        if is_short:
            name = SHORT_TAGS[event.tag]
            inner, piece = piece, Piece(Kind.SHORT_TAG, start, piece.body, piece.end, event.anchor)
            inner.start, inner.anchor, piece.is_block = inner.body, None, inner.is_block
            piece.in_flow, piece.margin, piece.value = inner.in_flow, inner.margin, {name: inner.value}
            piece.entries = [Entry(None, name, inner, inner.body, inner.body, inner.body, inner.end)]
        if event.anchor:
            self._anchors[event.anchor] = piece
        return piece

    def _read_scalar(self, piece: Piece, event: Any, is_short: bool) -> None:
        piece.kind, piece.style, piece.value = Kind.SCALAR, event.style or "", event.value
        piece.body = min(piece.body, piece.end)
        self._scan(piece.body)
        written = self.text[piece.body : piece.end]
        if piece.style in ("|", ">"):
            self._scan(piece.body + len(written.partition("\n")[0]))
            lines = written.split("\n")
            while not lines[-1].strip():
                lines.pop()
            piece.end = piece.body + len("\n".join(lines))
        elif self.is_json:
            piece.value = json.loads(written)
        elif not is_short and (event.tag or not piece.style) and "\n" not in written:
            piece.value = self.value_of(self.text[piece.start : piece.end])
        self._scanned = piece.end

    def _read_collection(self, piece: Piece, event: Any) -> None:
        is_map = isinstance(event, yaml.MappingStartEvent)
        piece.kind, piece.is_block = Kind.MAP if is_map else Kind.LIST, not event.flow_style
        if piece.is_block:
            piece.margin = self.column(piece.body)
        lead = piece.body
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            key = self._read(event, piece) if is_map else None
            inner = self._read(next(self._events) if is_map else event, piece)
            start = _after(_BLANK, self.text, lead) if piece.is_block else (key or inner).start
            slot = min(_after(_BLANK, self.text, key.end) + 1 if key else start + piece.is_block, inner.start)
            end = _after(_REST_OF_LINE, self.text, inner.end) if piece.is_block else inner.end
            piece.entries.append(
                Entry(key, self._key(key) if key else len(piece.entries), inner, lead, start, slot, end)
            )
            lead = end
        piece.end = lead if piece.is_block else self._offset(event.end_mark)
        piece.value = _map_of(piece.entries) if is_map else [entry.piece.value for entry in piece.entries]

    def _offset(self, mark: Any) -> int:
        return int(self._lines[mark.line] + mark.column)

    def _key(self, key: Piece) -> Any:
        if self.text[key.start : key.end] == "<<":
            return MERGE
        return key.value if isinstance(key.value, str) else json.dumps(key.value)

    def _indentation(self, offset: int, parent: Piece) -> int:
        """That of the line, if the flow collection around it began on an earlier one."""
        start = self._lines[bisect_right(self._lines, offset, hi=len(self._lines) - 1) - 1]
        return parent.margin if start <= parent.body else _after(_SPACES, self.text, start) - start

    def _scan(self, end: int) -> None:
        """Outside of scalars, every # starts a comment."""
        for comment in _COMMENT.finditer(self.text, self._scanned, end):
            self.comments[comment.start()] = comment[0]
        self._scanned = end

    def _name(self, piece: Piece, path: Path) -> None:
        piece.path = path
        # Of keys that are repeated, the last one counts.
        for name, entry in {entry.name: entry for entry in piece.entries if entry.name is not MERGE}.items():
            self.entries[(*path, name)] = entry
            self._name(entry.piece, (*path, name))


def merged(parents: Any) -> dict[str, Any]:
    """What `<<` with this value brings."""
    ordered = reversed(parents) if isinstance(parents, list) else [parents]
    return {key: value for parent in ordered for key, value in parent.items()}


def _map_of(entries: list[Entry]) -> dict[str, Any]:
    inherited = merged([merged(entry.piece.value) for entry in reversed(entries) if entry.name is MERGE])
    return inherited | {entry.name: entry.piece.value for entry in entries if entry.name is not MERGE}


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
