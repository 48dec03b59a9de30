"""Values and reasons as the texts that the page shows."""

import json
from collections.abc import Mapping
from typing import Any

_LONGEST_TEXT = 100_000


def reason_of(reason: str) -> str:
    """Nothing, if it says no more than the state."""
    return "" if reason == "state changed" else reason


def named_texts(values: Mapping[str, Any]) -> list[dict[str, str]]:
    return [{"name": name, "text": text_of(value)} for name, value in values.items()]


def text_of(value: Any) -> str:
    """Written here, since a browser would round large numbers and reorder keys."""
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    left_out = len(text) - _LONGEST_TEXT
    return f"{text[:_LONGEST_TEXT]}\n… and {left_out:,} more characters" if left_out > 0 else text
