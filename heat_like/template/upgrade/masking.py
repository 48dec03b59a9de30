"""A template's text without its hidden defaults, for a difference that may end in a log."""

import re
from collections.abc import Iterator
from typing import Any

from heat_like.secrecy import MASK
from heat_like.settings import Limits
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.files import Files
from heat_like.template.template import Template
from heat_like.template.upgrade.syntax import Kind, Piece, Syntax

_LINE_END = re.compile(r"\r\n|\r|\n")


def masked_text(template: Template, files: Files, limits: Limits) -> str:
    """Every line keeps its number and its end."""
    parameters = template.parameters_with(files, Budget(limits)).values()
    secrets = [part for one in parameters if one.hidden and one.default is not None for part in _parts(one.default)]
    if not secrets:
        return template.text
    text, ends = _LINE_END.sub("\n", template.text), iter(_LINE_END.findall(template.text))
    for piece in reversed(list(_holders(Syntax(text, template.is_yaml_1_2).top, secrets))):
        text = text[: piece.body] + MASK + "\n" * text.count("\n", piece.body, piece.end) + text[piece.end :]
    return re.sub("\n", lambda _: next(ends), text)


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)


def _holders(piece: Piece, secrets: list[Any]) -> Iterator[Piece]:
    """Through an alias or a merge, a default can be written anywhere, so it is known by its value."""
    for entry in piece.entries:
        inner = entry.piece
        may_be_default = inner.kind is not Kind.ALIAS and (inner.anchor or entry.name in ("default", "Default"))
        if may_be_default and inner.value in secrets:
            yield inner
        else:
            yield from _holders(inner, secrets)
