"""Writes queries as the parameters of a URL. Heat ignores a key that it does not know, so those are refused here."""

from collections.abc import Collection, Iterable
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages

_STACK_FILTERS = ("id", "name", "status", "action", "owner_id", "tenant", "username")
_SORT_KEYS = {key: key for key in ("stack_name", "stack_status", "creation_time", "updated_time")} | {
    "name": "stack_name",
    "status": "stack_status",
}
_RESOURCE_FILTERS = ("name", "id", "type", "action", "status", "physical_resource_id")
_EVENT_FILTERS = ("resource_name", "resource_type", "resource_action", "resource_status")


def stack_search(query: messages.StackQuery) -> dict[str, Any]:
    given: dict[str, Any] = dict(query)
    search = _filters(query.get("filters", {}), _STACK_FILTERS) | {key: given.get(key) for key in ("marker", "limit")}
    search |= {key: True for key in ("show_nested", "show_deleted", "show_hidden") if given.get(key)}
    search |= {key: ",".join(given[key]) for key in ("tags", "tags_any", "not_tags", "not_tags_any") if given.get(key)}
    if query.get("all_projects"):
        search["global_tenant"] = True
    if sort := query.get("sort"):
        _check_keys((key for key, _ in sort), _SORT_KEYS)
        search |= {"sort_keys": [_SORT_KEYS[key] for key, _ in sort], "sort_dir": "desc" if sort[0][1] else "asc"}
    return search


def in_order(stacks: list[messages.StackSummary], sort: list[tuple[str, bool]]) -> list[messages.StackSummary]:
    """The API has one direction for all keys."""
    if len({descends for _, descends in sort}) > 1:
        for key, descends in reversed(sort):
            stacks.sort(key=lambda stack: str(stack.get(_SORT_KEYS[key]) or ""), reverse=descends)
    return stacks


def resource_search(query: messages.ResourceQuery) -> dict[str, Any]:
    search = {"nested_depth": query.get("nested_depth") or None, "with_detail": query.get("with_detail") or None}
    return _filters(query.get("filters", {}), _RESOURCE_FILTERS) | search


def event_search(query: messages.EventQuery) -> dict[str, Any]:
    return _filters(query.get("filters", {}), _EVENT_FILTERS) | {
        "nested_depth": query.get("nested_depth") or None,
        "sort_dir": "desc" if query.get("newest_first") else "asc",
        "marker": query.get("marker"),
        "limit": query.get("limit"),
    }


def _filters(filters: dict[str, list[str]], known: Collection[str]) -> dict[str, Any]:
    _check_keys(filters, known)
    return dict(filters)


def _check_keys(keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise HeatLikeError(f'a server cannot filter or sort by "{key}"; the keys are: {", ".join(known)}')
