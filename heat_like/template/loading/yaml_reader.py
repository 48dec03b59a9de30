"""Builds a document's values from YAML: 1.1 as Heat reads it, with CloudFormation's short tags, or 1.2 for TOSCA."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import yaml

from heat_like.errors import suggest
from heat_like.settings import Limits
from heat_like.template.loading.faults import likely_cause, malformed, repeated_key, span_at, too_deep
from heat_like.template.loading.outline import YamlLoader
from heat_like.template.loading.source import Span, Where
from heat_like.template.problems import MOST_KEPT, OVER_LIMIT, LimitExceeded, Problem, TemplateError, type_name

if TYPE_CHECKING:
    from heat_like.template.loading.document import Document

_STANDARD = "tag:yaml.org,2002:"
_FUNCTION_TAGS = """And Base64 Cidr Contains EachMemberEquals EachMemberIn Equals FindInMap GetAZs GetAtt If ImportValue
    Join Length Not Or RefAll Select Split Sub ToJsonString Transform ValueOf ValueOfAll"""
SHORT_TAGS = {"!Ref": "Ref", "!Condition": "Condition"} | {f"!{name}": f"Fn::{name}" for name in _FUNCTION_TAGS.split()}
_LONGEST_NUMBER = 1000
_CHARACTERS_PER_ITEM = 50  # a long text counts as many items when an alias repeats it
_CORE_WORDS = {"<<": "merge"} | dict.fromkeys(("", "~", "null", "Null", "NULL"), "null")
_CORE_WORDS |= dict.fromkeys(("true", "True", "TRUE", "false", "False", "FALSE"), "bool")
_CORE_NUMBER = r"([-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_NO_KEY, _MERGE_KEY = object(), object()


@dataclass(slots=True)
class _Open:
    """A list or map whose end has not been read yet."""

    value: Any
    start: Any
    size_before: int
    height: int = 0
    key: Any = _NO_KEY
    merged: list[Any] = field(default_factory=list)


class YamlReader:
    """Builds values from parser events, so that depth and alias expansion are limited as they happen."""

    def __init__(self, document: Document, limits: Limits) -> None:
        self._document, self._source, self._limits = document, document.source, limits
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._plain_texts: set[str] = set()
        self._size = self._items = self._documents = 0

    def read(self) -> None:
        text, most = self._source.text, self._limits.max_expanded_items
        try:
            if len(text) > most and 2 * sum(map(text.count, ",:-[{?")) > most:
                self._count_ahead(most)
            self._loader: Any = YamlLoader(text)
            while (event := self._loader.get_event()) is not None:
                self._take(event)
                if self._items > most:
                    raise self._too_many(event)
            self._document.items = self._items
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            span = span_at(text, max(0, text.find(chr(error.character))))
            raise malformed(self._source, f"YAML forbids the character U+{error.character:04X}", span) from None

    def _count_ahead(self, most: int) -> None:
        """Counting is several times faster than building, so a file with too many items is refused sooner."""
        items = depth = 0
        for event in iter(YamlLoader(self._source.text).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                items += 1
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                items, depth = items + 1, depth + 1
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                depth -= 1
            else:
                items += kind is yaml.AliasEvent
            if depth > self._limits.max_nesting:
                return
            if items > most:
                raise self._too_many(event)

    def _too_many(self, event: Any) -> LimitExceeded:
        most = self._limits.max_expanded_items
        message = f"the file has more than {most} items, with its aliases expanded ([limits] max_expanded_items)"
        return LimitExceeded(Problem(message, Where(self._source), OVER_LIMIT, span=_span(event)))

    def _take(self, event: Any) -> None:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            self._items += 1
            self._size += (size := 1 + len(event.value) // _CHARACTERS_PER_ITEM)
            self._finish(self._scalar(event), event, size, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(self._open) >= self._limits.max_nesting:
                raise too_deep(self._source, self._limits, _span(event))
            self._open.append(_Open({} if kind is yaml.MappingStartEvent else [], event, self._size))
            self._anchors.pop(event.anchor, None)
            self._size += 1
            self._items += 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._close(self._open.pop())
        elif kind is yaml.AliasEvent:
            self._alias(event)
        elif kind is yaml.DocumentStartEvent:
            self._documents += 1
            if self._documents > 1:
                raise self._error("a second YAML document starts here, and a file can hold only one", event)

    def _close(self, closed: _Open) -> None:
        value, tag = closed.value, closed.start.tag
        if closed.merged:
            inherited: dict[str, Any] = {}
            for parent in closed.merged:
                inherited |= parent
            value = inherited | value
        if tag not in (None, "!", _STANDARD + ("map" if isinstance(value, dict) else "seq")):
            value = self._short_form(value, closed.start)
        self._finish(value, closed.start, self._size - closed.size_before, closed.height + 1)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            if any(parent.start.anchor == event.anchor for parent in self._open):
                raise self._error(f"the alias *{event.anchor} contains itself", event)
            if self._source.holds_values:  # it may be an unquoted password
                raise self._error("this alias has no anchor", event, "Quote text that starts with *.")
            raise self._error(f"the alias *{event.anchor} has no anchor", event, suggest(event.anchor, self._anchors))
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._items += size
        if len(self._open) + height > self._limits.max_nesting:
            raise too_deep(self._source, self._limits, _span(event))
        self._place(value, event, height)

    def _finish(self, value: Any, event: Any, size: int, height: int) -> None:
        if event.anchor:
            self._anchors[event.anchor] = (value, size, height)
        self._place(value, event, height)

    def _place(self, value: Any, event: Any, height: int) -> None:
        if value is _MERGE_KEY and not (self._open and self._expects_key(self._open[-1])):
            value = "<<"
        if not self._open:
            self._document.data = value
            return
        parent = self._open[-1]
        if height > parent.height:
            parent.height = height
        if type(parent.value) is list:
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            parent.key = self._key(value, parent, event)
        else:
            if parent.key is _MERGE_KEY:
                parents = value if isinstance(value, list) else [value]
                if not all(isinstance(item, dict) for item in parents):
                    raise self._error("<< takes a map or a list of maps", event)
                parent.merged += reversed(parents)
            else:
                parent.value[parent.key] = value
            parent.key = _NO_KEY

    @staticmethod
    def _expects_key(parent: _Open) -> bool:
        return isinstance(parent.value, dict) and parent.key is _NO_KEY

    def _key(self, value: Any, parent: _Open, event: Any) -> Any:
        if value is _MERGE_KEY:
            return value
        if isinstance(value, dict | list):
            raise self._error(f"a key cannot be {type_name(value)}", event, "Quote text that starts with { or [.")
        key = value if type(value) is str else json.dumps(value)
        if key in parent.value:
            self._warn(repeated_key(key, self._source, _span(event)))
        return key

    def _scalar(self, event: Any) -> Any:
        text, tag = event.value, event.tag
        if tag is None or tag == "!":
            if not event.implicit[0] or text in self._plain_texts or len(text) > 100 * _LONGEST_NUMBER:
                return text
            if text.isdecimal() and text.isascii() and text[0] != "0" and len(text) < 20:
                return int(text)
            if not self._document.is_yaml_1_2:
                tag = self._loader.resolve(yaml.ScalarNode, text, event.implicit)
            elif (tag := _STANDARD + _core_kind(text)).endswith("int") and len(text) <= _LONGEST_NUMBER:
                return int(text, 0 if text[:2] in ("0o", "0x") else 10)
            if tag == _STANDARD + "str":
                self._plain_texts.add(text)
        kind = tag.removeprefix(_STANDARD)
        if kind in ("str", "timestamp", "value"):
            return text
        if kind == "merge":
            return _MERGE_KEY
        if kind not in ("null", "bool", "int", "float"):
            return self._short_form(text, event)
        try:
            if len(text) > _LONGEST_NUMBER:
                raise ValueError
            value = getattr(self._loader, f"construct_yaml_{kind}")(yaml.ScalarNode(tag, text))
        except (ValueError, KeyError, IndexError, OverflowError):
            raise self._error(f"this is not a valid {kind}", event, "Quote it to keep it as text.") from None
        if kind == "float" and not math.isfinite(value):
            raise self._error("a template cannot hold an infinite or undefined number", event)
        if kind == "int" and event.tag is None:
            if ":" in text:
                self._warn_of_number("YAML reads this as a number in base 60", event)
            elif re.match(r"[-+]?0[0-9_]", text):
                self._warn_of_number("a leading zero makes YAML read this as an octal number", event)
        return value

    def _short_form(self, value: Any, event: Any) -> dict[str, Any]:
        if self._source.holds_values:  # it may be an unquoted password
            raise self._error("a file of values cannot have YAML tags", event, "Quote text that starts with !.")
        if event.tag not in SHORT_TAGS:
            shown = event.tag.replace(_STANDARD, "!!")
            raise self._error(f"there is no YAML tag {shown}", event, suggest(shown, SHORT_TAGS))
        self._document.first_short_tag = self._document.first_short_tag or _span(event)
        return {SHORT_TAGS[event.tag]: value}

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> TemplateError:
        mark = error.problem_mark or error.context_mark
        span = Span(mark.line, mark.column) if mark else Span(0, 0)
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can meet its own limit first
            return too_deep(self._source, self._limits, span)
        hint = ""
        if error.context and error.context_mark and error.context_mark.line != span.line:
            hint = f"This was {error.context} that starts on line {error.context_mark.line + 1}."
        hint = likely_cause(self._source, span.line) or hint
        return malformed(self._source, f"not valid YAML: {error.problem or error.context}", span, hint)

    def _error(self, message: str, event: Any, hint: str = "") -> TemplateError:
        return malformed(self._source, message, _span(event), hint)

    def _warn_of_number(self, message: str, event: Any) -> None:
        where, hint = Where(self._source), "Quote it to keep it as text."
        self._warn(Problem(message, where, hint=hint, span=_span(event), rule="ambiguous-number"))

    def _warn(self, problem: Problem) -> None:
        if len(warnings := self._document.warnings) < MOST_KEPT:
            warnings.append(problem)


def _core_kind(text: str) -> str:
    """In YAML 1.2, `no` and `22:30` are text, and `0644` is 644."""
    if text in _CORE_WORDS:
        return _CORE_WORDS[text]
    number = text[0] in "+-.0123456789" and re.fullmatch(_CORE_NUMBER, text)
    return "str" if not number else "int" if number[1] else "float"


def _span(event: Any) -> Span:
    start, end = event.start_mark, event.end_mark
    return Span(start.line, start.column, max(1, end.column - start.column) if end.line == start.line else 1)
