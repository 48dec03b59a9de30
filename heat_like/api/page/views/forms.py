"""What several views read from a request, or put into an answer."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heat_like.api.routes.call import Call
from heat_like.errors import HeatLikeError
from heat_like.pictures.states import state_of

PAGE_SIZE = 100
ALL_LEVELS = 1000
_LONGEST_TEXT = 100_000


def required(call: Call, name: str) -> str:
    if (value := call.text(name)) is None:
        raise HeatLikeError(f'"{name}" is missing')
    return value


def reason_of(reason: str) -> str:
    """Nothing, if it says no more than the state."""
    return "" if reason == "state changed" else reason


def searched(call: Call, items: list[dict[str, Any]], names: Callable[[Any], Sequence[str]]) -> dict[str, Any]:
    """A page of the items that `find` and `state` leave. Those whose first name is exactly `find` come first."""
    if wanted := (call.text("find") or "").strip().casefold():
        items = [item for item in items if any(wanted in name.casefold() for name in names(item))]
        items.sort(key=lambda item: names(item)[0].casefold() != wanted)
    counts = Counter(state_of(item["state"]) for item in items)
    if kind := call.text("state"):
        items = [item for item in items if state_of(item["state"]) == kind]
    return {**paged(call, items), "counts": counts}


def paged(call: Call, items: Sequence[Any]) -> dict[str, Any]:
    """A page that is past the end, as the list has shrunk, gives the last."""
    page = min(call.number("page") or 0, max(0, len(items) - 1) // PAGE_SIZE)
    shown = items[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
    return {"items": shown, "page": page, "page_size": PAGE_SIZE, "total": len(items)}


def named_texts(values: Mapping[str, Any]) -> list[dict[str, str]]:
    return [{"name": name, "text": text_of(value)} for name, value in values.items()]


def text_of(value: Any) -> str:
    """Written here, since a browser would round large numbers and reorder keys."""
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    left_out = len(text) - _LONGEST_TEXT
    return f"{text[:_LONGEST_TEXT]}\n… and {left_out:,} more characters" if left_out > 0 else text
