"""Values that know where in the old template they were written, so that their text and comments can go with them."""

from typing import Any

from heat_like.template.loading.source import Path


class _Text(str):
    origin: Path


class _List(list[Any]):
    origin: Path


class _Map(dict[str, Any]):
    origin: Path


_TRACEABLE: dict[type, Any] = {str: _Text, list: _List, dict: _Map}


def traced(value: Any, path: Path) -> Any:
    """One that has an origin keeps it. As a key, a text stands for the whole entry at `path`."""
    if (kind := _TRACEABLE.get(type(value))) is None:
        return value
    marked = kind(value)
    marked.origin = path
    return marked


def untraced(value: Any) -> Any:
    """In Python's own types, which are all that functions accept."""
    if isinstance(value, dict):
        return {str(key): untraced(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(untraced, value))
    return str(value) if isinstance(value, str) else value


def origin_of(value: Any) -> Path | None:
    return getattr(value, "origin", None)


def is_same(first: Any, second: Any) -> bool:
    """Unlike `==`, it tells 1 from true and from 1.0."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(is_same(item, second[key]) for key, item in first.items())
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    return bool(first == second) and (isinstance(first, str) or type(first) is type(second))
