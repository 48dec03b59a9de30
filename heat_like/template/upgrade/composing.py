"""Writes values that have no place in the old text, around the parts that move into them."""

import json
import re
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from heat_like.template.loading.dumping import dump
from heat_like.template.upgrade.syntax import Entry, Kind, Piece, Syntax
from heat_like.template.upgrade.traced import is_same, origin_of

_STEP = "  "
_WIDEST_FLOW, _WIDEST_JSON = 72, 100
_PLAIN = re.compile(r"[\w$/.(](?:[ -~]*[!-9;-~])?")
_NOT_PLAIN, _NOT_PLAIN_IN_FLOW = re.compile(r": | #"), re.compile(r"[,\[\]{}?:]")
_UNPRINTABLE = re.compile("[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")


class Written(NamedTuple):
    """Its lines after the first are indented from the left edge. A block needs a line of its own to start on."""

    text: str
    is_block: bool = False


def indented(text: str, margin: str) -> str:
    return re.sub("\n(?=[^\n])", f"\n{margin}", text) if margin else text


def _dedented(text: str, margin: int) -> str:
    return re.sub(f"\n[ \t]{{0,{margin}}}", "\n", text)


class Composer(ABC):
    """A subclass knows how to edit the old text."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax

    @abstractmethod
    def copy(self, start: int, end: int) -> str:
        """The old text, whose comments then count as written."""

    @abstractmethod
    def comments(self, start: int, end: int) -> list[str]:
        """Takes those that have not been written yet."""

    @abstractmethod
    def fits(self, piece: Piece, value: Any) -> bool:
        """Whether edits can make the piece say this."""

    @abstractmethod
    def edited(self, piece: Piece, value: Any) -> str:
        """Without its anchor and tag."""

    @abstractmethod
    def entry(self, entry: Entry, key: str | None, value: Any) -> str:
        """The old entry with this key and value. None keeps the key."""

    def composed(self, value: Any, in_flow: bool, replacing: Piece | None = None) -> Written:
        if moved := self._moved(value, in_flow):
            return moved
        if not isinstance(value, dict | list):
            return Written(self.scalar(value, in_flow, replacing.style if replacing else ""))
        if in_flow or not value or (not (replacing and replacing.is_block) and self._room(value, _WIDEST_FLOW) >= 0):
            return Written(self._flow(value))
        if isinstance(value, dict):
            return Written("\n".join(self.pair(key, item, False) for key, item in value.items()), True)
        return Written("\n".join("-" + self.attached(self.composed(item, False), True) for item in value), True)

    def pair(self, key: str, value: Any, in_flow: bool) -> str:
        if not in_flow and (old := self._block_entry(key)):
            above = self.comments(self._lead(old), old.start)
            return "\n".join([*above, _dedented(self.entry(old, key, value), self.syntax.column(old.start))])
        written, name = self.composed(value, in_flow), self.scalar(key, in_flow)
        return f"{name}: {written.text}" if in_flow else f"{name}:{self.attached(written, False)}"

    def attached(self, written: Written, after_dash: bool, first: str = "") -> str:
        """What follows a colon or a dash in a block. `first` stays on that line."""
        if not written.is_block:
            return f"{first} {written.text}"
        return indented(f" {written.text}" if after_dash and not first else f"{first}\n{written.text}", _STEP)

    def scalar(self, value: Any, in_flow: bool, style: str = "") -> str:
        if isinstance(value, float) and not self.syntax.is_json:
            return dump(value).strip()
        if isinstance(value, str) and not self.syntax.is_json and style != '"':
            if style != "'" and self._is_plain(value, in_flow):
                return str(value)
            if value.isprintable() and (style or "'" not in value or '"' in value):
                return "'" + value.replace("'", "''") + "'"
        return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))

    def _is_plain(self, text: str, in_flow: bool) -> bool:
        if not _PLAIN.fullmatch(text) or _NOT_PLAIN.search(text) or (in_flow and _NOT_PLAIN_IN_FLOW.search(text)):
            return False
        return is_same(self.syntax.value_of(text), text)

    def _flow(self, value: Any) -> str:
        if isinstance(value, dict):
            brackets, parts = "{}", [self.pair(key, item, True) for key, item in value.items()]
        else:
            brackets, parts = "[]", [self.composed(item, True).text for item in value]
        inside = ", ".join(parts)
        if self.syntax.is_json and "\n" in self.syntax.text and ("\n" in inside or len(inside) > _WIDEST_JSON):
            inside = indented("\n" + ",\n".join(parts), self.syntax.step) + "\n"
        return brackets[0] + inside + brackets[1]

    def _block_entry(self, key: str) -> Entry | None:
        entry = self.syntax.entries.get(origin_of(key) or ())
        return entry if entry and entry.key and not entry.piece.in_flow else None

    def _lead(self, entry: Entry) -> int:
        """Where the comments above it start. Those of a first entry come before its map."""
        parent = self.syntax.entries.get((entry.piece.path or ())[:-1])
        return parent.slot if parent and entry.lead == entry.start else entry.lead

    def _origin(self, value: Any) -> Entry | None:
        entry = self.syntax.entries.get(origin_of(value) or ())
        return entry if entry and self.fits(entry.piece, value) else None

    def _moved(self, value: Any, in_flow: bool) -> Written | None:
        """Its old text, if that can stand in the new place."""
        if (entry := self._origin(value)) is None:
            return None
        piece = entry.piece
        if piece.kind is Kind.SCALAR and not self._can_move(piece, in_flow):
            return None
        if piece.is_block and in_flow:
            return None
        above = self.comments(entry.slot, piece.body) if piece.is_block else []
        text = _dedented(self.edited(piece, value), piece.margin)
        return Written("\n".join([*above, text]), piece.is_block)

    def _can_move(self, piece: Piece, in_flow: bool) -> bool:
        text = self.syntax.text[piece.body : piece.end]
        if piece.style in ("|", ">"):  # it may rest on its indentation, or on the blank lines after it
            return not in_flow and self.syntax.value_of(_dedented(text, piece.margin) + "\n") == piece.value
        return bool(piece.style) or ("\n" not in text and self._is_plain(piece.value, in_flow))

    def _room(self, value: Any, room: int) -> int:
        """What is left of one line after the value. It is negative as soon as that is too little."""
        entry = self.syntax.entries.get(origin_of(value) or ())
        if entry and (entry.piece.is_block or self.syntax.text.find("\n", entry.piece.body, entry.piece.end) >= 0):
            return -1
        if isinstance(value, dict) and any(map(self._block_entry, value)):
            return -1
        if not isinstance(value, dict | list):
            return room - len(str(value)) - 2
        for part in (one for pair in value.items() for one in pair) if isinstance(value, dict) else value:
            if (room := self._room(part, room - 1)) < 0:
                break
        return room
