"""Keeps placeholders whole while a function cuts text, or replaces in it."""

import re
from typing import Any

from heat_like.template.evaluator.placeholders import PLACEHOLDER, texts_in, with_texts

# Unicode's two planes for private use.
_CODES = range(0xF0000, 0x110000)
_PRIVATE = re.compile(f"[{chr(_CODES[0])}-{chr(_CODES[-1])}]")


class Shield:
    """Each placeholder among a call's arguments becomes one character that they do not hold."""

    def __init__(self, arguments: Any) -> None:
        texts = list(texts_in(arguments))
        taken = {ord(character) for text in texts for character in _PRIVATE.findall(text)}
        found = dict.fromkeys(match[0] for text in texts for match in PLACEHOLDER.finditer(text))
        self._by_code = dict(zip((code for code in _CODES if code not in taken), found, strict=False))
        self._characters = {text: chr(code) for code, text in self._by_code.items()}

    def on(self, value: Any) -> Any:
        def character(match: re.Match[str]) -> str:
            return self._characters.get(match[0], match[0])

        return with_texts(value, lambda text: PLACEHOLDER.sub(character, text))

    def off(self, value: Any) -> Any:
        return with_texts(value, lambda text: text.translate(self._by_code))

    def as_numbers(self, value: Any) -> Any:
        """Each text that holds a placeholder becomes a number of its own."""
        numbers: dict[str, int] = {}

        def number(text: str) -> Any:
            return numbers.setdefault(text, _CODES[0] + len(numbers)) if PLACEHOLDER.search(text) else text

        return with_texts(value, number)
