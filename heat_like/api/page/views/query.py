"""What the query of a request asks for: a name, a search, or one page of a list."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from heat_like.api.routes.call import Call
from heat_like.errors import HeatLikeError
from heat_like.pictures.states import state_of

PAGE_SIZE = 100


def required(call: Call, name: str) -> str:
    if (value := call.text(name)) is None:
        raise HeatLikeError(f'"{name}" is missing')
    return value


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
