"""Reads YAML or JSON into plain JSON values, as Heat does: keys become text, and dates stay text."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import six
import yaml

from heat_like.errors import suggest
from heat_like.settings import Limits
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.outline import YamlLoader
from heat_like.template.loading.source import Source, Span, Where
from heat_like.template.problems import (
    MALFORMED,
    OVER_LIMIT,
    LimitExceeded,
    Problem,
    TemplateError,
    over_limit,
    type_name,
)

_HALF_A_PAIR = "the text holds half of a surrogate pair"
_STANDARD = "tag:yaml.org,2002:"
_FUNCTION_TAGS = """And Base64 Cidr Contains EachMemberEquals EachMemberIn Equals FindInMap GetAZs GetAtt If ImportValue
    Join Length Not Or RefAll Select Split Sub ToJsonString Transform ValueOf ValueOfAll"""
_SHORT_TAGS = {"!Ref": "Ref", "!Condition": "Condition"} | {
    f"!{name}": f"Fn::{name}" for name in _FUNCTION_TAGS.split()
}
_LONGEST_NUMBER = 1000
_MOST_WARNINGS = 1000
_JSON_ITEM = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:\[\]{}"]++', re.DOTALL)
_CHARACTERS_PER_ITEM = 50  # a long text counts as many items when an alias repeats it
_CORE_WORDS = {"<<": "merge"} | dict.fromkeys(("", "~", "null", "Null", "NULL"), "null")
_CORE_WORDS |= dict.fromkeys(("true", "True", "TRUE", "false", "False", "FALSE"), "bool")
_CORE_NUMBER = r"([-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_NO_KEY, _MERGE_KEY = object(), object()


@dataclass(eq=False)
class Document:
    source: Source
    data: Any = None
    warnings: list[Problem] = field(default_factory=list)
    first_short_tag: Span | None = None
    items: int = 0
    is_yaml_1_2: bool = False


def decode(content: bytes, name: str) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    encoding = json.detect_encoding(content)
    try:
        return six.ensure_text(content, encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        message = f"this file is not valid {encoding.removesuffix('-sig').upper()} text"
        where, span = Where(Source(name, "")), _span_at(before, len(before))
        raise TemplateError(Problem(message, where, MALFORMED, "Save it as UTF-8.", span=span)) from None


def load_map(
    text: str, name: str, limits: Limits, what: str, holds_values: bool = False, is_yaml_1_2: bool = False
) -> Document:
    """Read a file whose top level is a map; an empty file gives an empty one. YAML is 1.1 by default."""
    if len(text) > limits.max_file_size:
        raise over_limit(f"{name} is larger than {limits.max_file_size} characters", "max_file_size")
    document = Document(Source(name, text.removeprefix("\ufeff"), holds_values), is_yaml_1_2=is_yaml_1_2)
    _read(document, limits)
    document.source.well_formed = True
    if document.data is None:
        document.data = {}
    if not isinstance(document.data, dict):
        message = f"{what} must be a map of sections, not {type_name(document.data)}"
        raise TemplateError(Problem(message, Where(document.source), MALFORMED, secret=holds_values))
    return document


def _depth_exceeds(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return False
    return True


def finite_number(text: str) -> float:
    """For `json.loads`, which would otherwise take NaN and Infinity."""
    if not math.isfinite(number := float(text)):
        raise ValueError("JSON has no infinite or undefined numbers")
    return number


def strict_json(text: str, deepest: int, **options: Any) -> Any:
    """Raises RecursionError past `deepest`, UnicodeEncodeError for half a surrogate pair, else ValueError."""
    data = json.loads(text, parse_constant=finite_number, parse_float=finite_number, **options)
    if _depth_exceeds(data, deepest):
        raise RecursionError
    if re.search(r"\\u[dD][89a-fA-F]", text):
        six.ensure_binary(json.dumps(data, ensure_ascii=False))
    return data


def check_json_items(text: str, limits: Limits, what: str) -> None:
    """Ask before parsing: a key or a value can take thirty times its text in memory."""
    most = limits.max_expanded_items
    if len(text) > most and sum(map(text.count, ",:[{")) >= most and any(islice(_JSON_ITEM.finditer(text), most, None)):
        raise over_limit(f"{what} has more than {most} items", "max_expanded_items")


def json_value(text: str) -> Any:
    """What a parameter or an argument holds as JSON text."""
    limits = current_budget().limits
    check_json_items(text, limits, "the value")
    try:
        return strict_json(text, limits.max_nesting)
    except RecursionError:
        raise over_limit(f"the value is nested more than {limits.max_nesting} deep", "max_nesting") from None


def _read(document: Document, limits: Limits) -> None:
    text = document.source.text
    _check_encodable(document, text)
    if not text.lstrip().startswith("{"):
        _YamlReader(document, limits).read()
        return
    try:
        _read_json(document, limits)
    except ValueError as json_error:
        try:
            _YamlReader(document, limits).read()
        except LimitExceeded:
            raise
        except TemplateError:
            if isinstance(json_error, json.JSONDecodeError) and re.match(r'\s*\{\s*"', text):
                span = _span_at(text, json_error.pos)
                raise _malformed(
                    document, f"not valid JSON: {json_error.msg}", span, _likely_cause(document.source, span.line)
                ) from None
            raise


def _read_json(document: Document, limits: Limits) -> None:
    check_json_items(document.source.text, limits, document.source.name)
    repeated: list[str] = []

    def build_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return result

    try:
        data = strict_json(document.source.text, limits.max_nesting, object_pairs_hook=build_map)
    except RecursionError:
        raise _too_deep(document, limits, Span(0, 0)) from None
    except UnicodeEncodeError:
        raise _malformed(document, _HALF_A_PAIR, Span(0, 0)) from None
    if repeated:
        try:
            _YamlReader(document, limits).read()  # only this reader knows their lines
        except TemplateError:
            document.warnings = [_repeated_key(key, document) for key in repeated]
    document.data, document.items = data, _count_items(data)


def _count_items(value: Any) -> int:
    count, containers = 1, [value]
    for container in containers:
        is_map = type(container) is dict
        count += len(container) * (1 + is_map)
        containers += [item for item in (container.values() if is_map else container) if type(item) in (dict, list)]
    return count


def _check_encodable(document: Document, text: str) -> None:
    try:
        six.ensure_binary(text)
    except UnicodeEncodeError as error:
        raise _malformed(document, _HALF_A_PAIR, _span_at(text, error.start)) from None


@dataclass(slots=True)
class _Open:
    """A list or map whose end has not been read yet."""

    value: Any
    start: Any
    size_before: int
    height: int = 0
    key: Any = _NO_KEY
    merged: list[Any] = field(default_factory=list)


class _YamlReader:
    """Builds values from parser events, so that depth and alias expansion are limited as they happen."""

    def __init__(self, document: Document, limits: Limits) -> None:
        self._document, self._limits = document, limits
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._plain_texts: set[str] = set()
        self._size = self._items = self._documents = 0

    def read(self) -> None:
        text, most = self._document.source.text, self._limits.max_expanded_items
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
            span = _span_at(text, max(0, text.find(chr(error.character))))
            raise _malformed(self._document, f"YAML forbids the character U+{error.character:04X}", span) from None

    def _count_ahead(self, most: int) -> None:
        """Counting is several times faster than building, so a file with too many items is refused sooner."""
        items = depth = 0
        for event in iter(YamlLoader(self._document.source.text).get_event, None):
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
        return LimitExceeded(Problem(message, Where(self._document.source), OVER_LIMIT, span=_span(event)))

    def _take(self, event: Any) -> None:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            self._items += 1
            self._size += (size := 1 + len(event.value) // _CHARACTERS_PER_ITEM)
            self._finish(self._scalar(event), event, size, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(self._open) >= self._limits.max_nesting:
                raise _too_deep(self._document, self._limits, _span(event))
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
            if self._document.source.holds_values:  # it may be an unquoted password
                raise self._error("this alias has no anchor", event, "Quote text that starts with *.")
            raise self._error(f"the alias *{event.anchor} has no anchor", event, suggest(event.anchor, self._anchors))
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._items += size
        if len(self._open) + height > self._limits.max_nesting:
            raise _too_deep(self._document, self._limits, _span(event))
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
            self._warn(_repeated_key(key, self._document, _span(event)))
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
        if self._document.source.holds_values:  # it may be an unquoted password
            raise self._error("a file of values cannot have YAML tags", event, "Quote text that starts with !.")
        if event.tag not in _SHORT_TAGS:
            shown = event.tag.replace(_STANDARD, "!!")
            raise self._error(f"there is no YAML tag {shown}", event, suggest(shown, _SHORT_TAGS))
        self._document.first_short_tag = self._document.first_short_tag or _span(event)
        return {_SHORT_TAGS[event.tag]: value}

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> TemplateError:
        mark = error.problem_mark or error.context_mark
        span = Span(mark.line, mark.column) if mark else Span(0, 0)
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can meet its own limit first
            return _too_deep(self._document, self._limits, span)
        hint = ""
        if error.context and error.context_mark and error.context_mark.line != span.line:
            hint = f"This was {error.context} that starts on line {error.context_mark.line + 1}."
        hint = _likely_cause(self._document.source, span.line) or hint
        return _malformed(self._document, f"not valid YAML: {error.problem or error.context}", span, hint)

    def _error(self, message: str, event: Any, hint: str = "") -> TemplateError:
        return _malformed(self._document, message, _span(event), hint)

    def _warn_of_number(self, message: str, event: Any) -> None:
        where, hint = Where(self._document.source), "Quote it to keep it as text."
        self._warn(Problem(message, where, hint=hint, span=_span(event), rule="ambiguous-number"))

    def _warn(self, problem: Problem) -> None:
        if len(warnings := self._document.warnings) < _MOST_WARNINGS:
            warnings.append(problem)


def _likely_cause(source: Source, number: int) -> str:
    """A parser often notices only on the next line."""
    line, before = source.line(number).lstrip(" "), source.line(number - 1).lstrip() if number else ""
    if line.startswith("\t"):
        return "YAML does not allow tabs in indentation."
    if line.startswith("```"):
        return "This line is a Markdown fence: remove it."
    if line.startswith("//") or before.startswith("//"):
        return "Neither JSON nor YAML has comments that start with //."
    if "\xa0" in before:
        return "The line before holds a no-break space (U+00A0), which YAML does not take for a space."
    return ""


def _core_kind(text: str) -> str:
    """In YAML 1.2, `no` and `22:30` are text, and `0644` is 644."""
    if text in _CORE_WORDS:
        return _CORE_WORDS[text]
    number = text[0] in "+-.0123456789" and re.fullmatch(_CORE_NUMBER, text)
    return "str" if not number else "int" if number[1] else "float"


def _repeated_key(key: str, document: Document, span: Span | None = None) -> Problem:
    message = f'the key "{key}" is a duplicate; the last one wins'
    return Problem(message, Where(document.source), span=span, rule="duplicate-key")


def _span(event: Any) -> Span:
    start, end = event.start_mark, event.end_mark
    return Span(start.line, start.column, max(1, end.column - start.column) if end.line == start.line else 1)


def _span_at(text: str, index: int) -> Span:
    return Span(text.count("\n", 0, index), index - text.rfind("\n", 0, index) - 1)


def _malformed(document: Document, message: str, span: Span, hint: str = "") -> TemplateError:
    return TemplateError(Problem(message, Where(document.source), MALFORMED, hint, span=span))


def _too_deep(document: Document, limits: Limits, span: Span) -> TemplateError:
    message = f"lists and maps are nested more than {limits.max_nesting} deep ([limits] max_nesting)"
    return LimitExceeded(Problem(message, Where(document.source), MALFORMED, span=span))
