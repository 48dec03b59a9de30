"""Writes new data over an old text, and keeps of that text whatever still says the right thing."""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from typing import Any

from heat_like.template.upgrade.composing import Composer, indented
from heat_like.template.upgrade.syntax import MERGE, Entry, Kind, Piece, Syntax, merged
from heat_like.template.upgrade.traced import is_same, origin_of

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n)")
_SHORT_TAG = re.compile(r"![A-Z]\w*")


def rewrite(text: str, data: dict[str, Any], is_yaml_1_2: bool) -> str:
    """A comment whose place is gone goes above the nearest entry that is left."""
    syntax = Syntax(_LINE.sub("\\1\n", text), is_yaml_1_2)
    trial = _Writer(syntax, [])
    result = trial.document(data)
    if lost := sorted(syntax.comments.keys() - trial.copied):
        result = _Writer(syntax, lost).document(data)
    return _with_line_ends_of(text, result) if "\r" in text else result


def _with_line_ends_of(old: str, new: str) -> str:
    ends: dict[str, deque[str]] = defaultdict(deque)
    for line, end in (lines := _LINE.findall(old)):
        ends[line].append(end)
    return _LINE.sub(lambda line: line[1] + (ends[line[1]].popleft() if ends[line[1]] else lines[0][1]), new)


class _Writer(Composer):
    """Its texts are indented as in the old file."""

    def __init__(self, syntax: Syntax, lost: list[int]) -> None:
        super().__init__(syntax)
        self.copied: set[int] = set()
        self._comments, self._lost = sorted(syntax.comments), lost
        self._anchors: dict[str, Any] = {}

    def document(self, data: dict[str, Any]) -> str:
        top = self.syntax.top
        head, body = self.copy(0, top.body), self.edited(top, data)
        return head + self._recovered(0, top.end, 0) + body + self.copy(top.end, len(self.syntax.text))

    def copy(self, start: int, end: int) -> str:
        self.copied.update(self._comments[bisect_left(self._comments, start) : bisect_left(self._comments, end)])
        return self.syntax.text[start:end]

    def comments(self, start: int, end: int) -> list[str]:
        return self._take(self._comments, start, end)

    def fits(self, piece: Piece, value: Any) -> bool:
        if piece.kind is Kind.ALIAS:
            return piece.anchor in self._anchors and is_same(self._anchors[piece.anchor], value)
        if piece.kind is Kind.SCALAR:
            return is_same(piece.value, value)
        if origin_of(value) not in (None, piece.path) and piece.path is not None:
            return False
        if piece.kind is Kind.LIST:
            return isinstance(value, list) and len(value) == len(piece.entries)
        if piece.kind is Kind.SHORT_TAG or not isinstance(value, dict):
            return False
        return not (value or piece.entries) or bool(self._keys_of(piece, value)) or _only_merges(piece, value)

    def edited(self, piece: Piece, value: Any) -> str:
        if piece.anchor and piece.kind is not Kind.ALIAS:
            self._anchors.pop(piece.anchor, None)
        if not piece.entries:
            return self.copy(piece.body, piece.end)
        if piece.kind is Kind.LIST:
            parts = [(entry, self.entry(entry, None, item)) for entry, item in zip(piece.entries, value, strict=True)]
            return self._joined(piece, parts)
        return self._joined(piece, self._entries(piece, value))

    def entry(self, entry: Entry, key: str | None, value: Any) -> str:
        piece, start = entry.piece, entry.start
        head = ""
        if entry.key and key is not None and key != entry.name:
            head, start = self.copy(start, entry.key.start) + self.scalar(key, True, entry.key.style), entry.key.end
        elif entry.key and entry.key.anchor and entry.key.kind is Kind.SCALAR:
            self._anchors[entry.key.anchor] = entry.key.value
        head += self.copy(start, entry.slot)
        if self.fits(piece, value):
            text = self.copy(entry.slot, piece.body) + self.edited(piece, value)
        else:
            text = self._replaced(entry, value)
        if piece.anchor and piece.kind is not Kind.ALIAS:
            self._anchors[piece.anchor] = value
        return head + text + self.copy(piece.end, entry.end)

    def _replaced(self, entry: Entry, value: Any) -> str:
        piece = entry.piece
        anchor = f" &{piece.anchor}" if piece.anchor and piece.kind is not Kind.ALIAS else ""
        written = self.composed(value, piece.in_flow, piece)
        if piece.in_flow:
            gap = self.copy(entry.slot, piece.start) + (anchor and f"{anchor[1:]} ")
            return gap + indented(written.text, self.syntax.margin_text(piece))
        margin = self.syntax.column(entry.start)
        if written.is_block and (line_end := self.syntax.text.find("\n", entry.slot, piece.body)) >= 0:
            anchor += "".join(f"  {comment}" for comment in self.comments(entry.slot, line_end))
        return indented(self.attached(written, entry.key is None, anchor), " " * margin)

    def _keys_of(self, piece: Piece, value: dict[str, Any]) -> dict[Any, str]:
        """The new key of each old one that lives on."""
        old, keys = {entry.name for entry in piece.entries}, dict[Any, str]()
        for key in value:
            origin = origin_of(key)
            name = origin[-1] if origin and origin[:-1] == piece.path else key
            if name in old:
                keys.setdefault(name, key)
        return keys

    def _entries(self, piece: Piece, value: dict[str, Any]) -> list[tuple[Entry | None, str]]:
        keys, last = self._keys_of(piece, value), {entry.name: entry for entry in piece.entries}
        merges = {id(entry): parents for entry in piece.entries if (parents := self._parents(entry, value))}
        inherited = merged([merged(parents) for parents in reversed(merges.values())])
        # Each added key follows the one before it in the new map.
        added: dict[str | None, list[str]] = defaultdict(list)
        kept, before = set(keys.values()), None
        for key, item in value.items():
            if key in kept:
                before = key
            elif key not in inherited or not is_same(inherited[key], item):
                added[before].append(key)
        parts = self._added(piece, added[None], value)
        for entry in piece.entries:
            if id(entry) in merges:
                parts.append((entry, self.entry(entry, None, merges[id(entry)])))
            elif entry.name in keys and entry is last[entry.name]:
                key = keys[entry.name]
                parts += [(entry, self.entry(entry, key, value[key])), *self._added(piece, added[key], value)]
            elif entry.name in keys and not _SHORT_TAG.search(self.syntax.text, entry.start, entry.end):
                parts.append((entry, self.entry(entry, keys[entry.name], entry.piece.value)))  # a later one wins
        return parts

    def _parents(self, entry: Entry, value: dict[str, Any]) -> Any:
        """The value of a `<<` that can stay, because the new map has all keys that it now brings."""
        if entry.name is not MERGE:
            return None
        piece = entry.piece
        items = [inner.piece for inner in piece.entries] if piece.kind is Kind.LIST else [piece]
        parents = [self._anchors.get(item.anchor or "") if item.kind is Kind.ALIAS else item.value for item in items]
        if not all(isinstance(parent, dict) and parent.keys() <= value.keys() for parent in parents):
            return None
        return parents if piece.kind is Kind.LIST else parents[0]

    def _added(self, piece: Piece, keys: list[str], value: dict[str, Any]) -> list[tuple[Entry | None, str]]:
        margin = " " * piece.margin if piece.is_block else self.syntax.margin_text(piece.entries[0].piece)
        return [(None, indented(self.pair(key, value[key], not piece.is_block), margin)) for key in keys]

    def _joined(self, piece: Piece, parts: list[Any]) -> str:
        first, last = piece.entries[0], piece.entries[-1]
        if not piece.is_block:
            opening = self.copy(piece.body, first.start)
            comma = "," + (opening[opening.rindex("\n") :] if "\n" in opening else " ")
            gaps = [comma if entry in (None, first) else self.copy(entry.lead, entry.start) for entry, _ in parts[1:]]
            joined = "".join(gap + text for gap, (_, text) in zip(["", *gaps], parts, strict=True))
            return opening + joined + self.copy(last.end, piece.end)
        texts, done, newline = [], piece.body, "\n" + " " * piece.margin
        for entry, text in parts:
            gap = newline if entry in (None, first) else self.copy(entry.lead, entry.start)
            if entry:
                text, done = self._recovered(done, entry.end, piece.margin) + text, entry.end
            texts.append(gap + text)
        if rest := self._recovered(done, piece.end, piece.margin):
            texts.append(newline + rest.rstrip())
        return "".join(texts).lstrip()

    def _recovered(self, start: int, end: int, margin: int) -> str:
        return "".join(f"{comment}\n{' ' * margin}" for comment in self._take(self._lost, start, end))

    def _take(self, offsets: list[int], start: int, end: int) -> list[str]:
        left = [
            one for one in offsets[bisect_left(offsets, start) : bisect_left(offsets, end)] if one not in self.copied
        ]
        self.copied.update(left)
        return [self.syntax.comments[offset] for offset in left]


def _only_merges(piece: Piece, value: dict[str, Any]) -> bool:
    return bool(value) and any(entry.name is MERGE for entry in piece.entries)
