"""Reads a file of YAML or JSON into plain JSON values, as Heat does: keys become text, and dates stay text."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import six

from heat_like.settings import Limits
from heat_like.template.loading.faults import likely_cause, malformed, repeated_key, span_at, too_deep
from heat_like.template.loading.json_text import check_json_items, strict_json
from heat_like.template.loading.source import Source, Span, Where
from heat_like.template.loading.yaml_reader import YamlReader
from heat_like.template.problems import MALFORMED, LimitExceeded, Problem, TemplateError, over_limit, type_name

_HALF_A_PAIR = "the text holds half of a surrogate pair"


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
        where, span = Where(Source(name, "")), span_at(before, len(before))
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


def _read(document: Document, limits: Limits) -> None:
    text = document.source.text
    _check_encodable(document, text)
    if not text.lstrip().startswith("{"):
        YamlReader(document, limits).read()
        return
    try:
        _read_json(document, limits)
    except ValueError as json_error:
        try:
            YamlReader(document, limits).read()
        except LimitExceeded:
            raise
        except TemplateError:
            if isinstance(json_error, json.JSONDecodeError) and re.match(r'\s*\{\s*"', text):
                span = span_at(text, json_error.pos)
                raise malformed(
                    document.source, f"not valid JSON: {json_error.msg}", span, likely_cause(document.source, span.line)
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
        raise too_deep(document.source, limits, Span(0, 0)) from None
    except UnicodeEncodeError:
        raise malformed(document.source, _HALF_A_PAIR, Span(0, 0)) from None
    if repeated:
        try:
            YamlReader(document, limits).read()  # only this reader knows their lines
        except TemplateError:
            document.warnings = [repeated_key(key, document.source) for key in repeated]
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
        raise malformed(document.source, _HALF_A_PAIR, span_at(text, error.start)) from None
