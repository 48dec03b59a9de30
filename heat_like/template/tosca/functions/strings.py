"""The functions that work on text."""

import json
import re
from typing import Any

from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import MapNode, Node
from heat_like.template.evaluator.parser import Parser
from heat_like.template.evaluator.text import as_index, split
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import type_name


class Concat(Function):
    """`concat: [text, text, ...]` puts texts together."""

    def apply(self, *pieces: Any) -> str:
        return "".join(map(_text, pieces))


class Join(Function):
    """`join: [list, delimiter]` puts the items of a list together; the delimiter may be left out."""

    def apply(self, pieces: list[Any], delimiter: str = "") -> str:
        current_budget().allow(len(pieces) * len(delimiter))
        return delimiter.join(map(_text, pieces))


class Token(Function):
    """`token: [text, separators, index]` gives one piece of a text."""

    @classmethod
    def parse(cls, parser: Parser, name: str, snippet: Any, where: Where) -> Node:
        """A Credential has a property of this name, and may have no other."""
        if isinstance(snippet, list):
            return super().parse(parser, name, snippet, where)
        return MapNode.of({name: parser.parse(snippet, where)})

    def apply(self, text: str | float | None, separators: str, index: int | str) -> str:
        whole, number = _text(text), as_index(index)
        if not separators:
            raise BadValue("there is no separator")
        # For the standard each character separates; for xOpera they do together.
        if separators not in whole:
            whole, separators = re.sub(f"[{re.escape(separators)}]", lambda _: separators[0], whole), separators[0]
        pieces = split(whole, separators)
        if not -len(pieces) <= number < len(pieces):
            raise BadValue(f"{{}} has no piece {number}: the last is {len(pieces) - 1}", whole)
        return pieces[number]


def _text(value: Any) -> str:
    if value is None:
        raise BadValue("one of its values is not set")
    if isinstance(value, list | dict):
        raise BadValue(f"it takes texts and numbers, not {type_name(value)}")
    return value if isinstance(value, str) else json.dumps(value)
