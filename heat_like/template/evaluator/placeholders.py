"""The marked text that stands, in a simulation, for what only a cloud or a script could tell."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

MARK = "<simulated:"
PLACEHOLDER = re.compile(f"{MARK}([^<>]*)>")
# They would end it, cut it in two as the item of a list, or break the JSON or YAML around it.
_UNSAFE = re.compile(r"""[<>,"'\\\s\x00-\x1f\x7f]""")
_LONGEST_LABEL = 200


def placeholder(*parts: object) -> str:
    """The parts are joined by dots. One that is a placeholder itself gives its label."""
    label = _UNSAFE.sub(percent_code, PLACEHOLDER.sub(r"\1", ".".join(map(str, parts))))
    if len(label) > _LONGEST_LABEL:
        digest = hashlib.sha256(label.encode(errors="surrogatepass")).hexdigest()
        label = f"{label[: _LONGEST_LABEL - 17]}~{digest[:16]}"
    return f"{MARK}{label}>"


def percent_code(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


def is_placeholder(value: Any) -> bool:
    """Only such a value can be of any shape. Longer text that holds one is text."""
    return type(value) is str and PLACEHOLDER.fullmatch(value) is not None


def first_placeholder(value: Any) -> str | None:
    for text in texts_in(value):
        if found := PLACEHOLDER.search(text):
            return found[0]
    return None


def texts_in(value: Any) -> Iterator[str]:
    """Keys too, in the order in which they are written."""
    pending = [value]
    while pending:
        if type(item := pending.pop()) is str:
            yield item
        elif isinstance(item, dict):
            pending += reversed([part for entry in item.items() for part in entry])
        elif isinstance(item, list):
            pending += reversed(item)


def with_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy in which each text is changed, keys too."""
    if isinstance(value, dict):
        return {str(change(key)): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if type(value) is str else value
