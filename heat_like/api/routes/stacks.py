"""Lists and shows stacks, and what they were made from."""

from typing import Any

from heat_like.api.routes import lookups
from heat_like.api.routes.call import Call, links, without
from heat_like.rpc.client import messages

_FILTERS = ("id", "name", "status", "action", "owner_id", "tenant", "username")
_SORT_KEYS = ("stack_name", "stack_status", "creation_time", "updated_time")


def index(call: Call) -> Any:
    query = _query(call)
    answer: dict[str, Any] = {
        "stacks": [_summary(call, stack, query["all_projects"]) for stack in call.client.list_stacks(query)]
    }
    if call.flag("with_count"):
        answer["count"] = call.client.count_stacks(query)
    return answer


def detail(call: Call) -> Any:
    """Clients look a stack named "detail" up at this very URL."""
    if named := call.client.list_stacks({"filters": {"name": ["detail"]}}):
        return lookups.redirect_to(call, named[0])
    return index(call)


def show(call: Call) -> Any:
    return {"stack": in_full(call, call.client.show_stack(call.stack, call.flag("resolve_outputs", True)))}


def template(call: Call) -> Any:
    return call.client.show_template(call.stack)


def environment(call: Call) -> Any:
    return call.client.show_environment(call.stack)


def files(call: Call) -> Any:
    return call.client.show_files(call.stack)


def drift(call: Call) -> Any:
    return call.client.show_drift(call.stack, call.text("marker"))


def export(call: Call) -> Any:
    return call.client.export_stack(call.stack)


def list_outputs(call: Call) -> Any:
    return {"outputs": call.client.list_outputs(call.stack)}


def show_output(call: Call) -> Any:
    return {"output": call.client.show_output(call.stack, call.path["key"])}


def in_full(call: Call, stack: messages.StackDetail) -> dict[str, Any]:
    description = stack["description"] or "No description"
    return _summary(call, stack) | {
        "description": description,
        "template_description": description,
        "tags": stack["tags"] or [],
        "capabilities": [],
        "notification_topics": [],
    }


def _summary(call: Call, stack: messages.StackSummary, with_project: bool = False) -> dict[str, Any]:
    shown = dict(stack) if with_project else without(stack, "project")
    url = call.stack_url(stack, stack["project"] if with_project else "")
    return shown | {"stack_user_project_id": None, "links": links(self=url)}


def _query(call: Call) -> messages.StackQuery:
    query: messages.StackQuery = {
        "all_projects": call.wants_all_projects("stacks:global_index"),
        "filters": call.filters(_FILTERS),
        "show_nested": call.flag("show_nested"),
        "show_deleted": call.flag("show_deleted"),
    }
    for name in ("tags", "tags_any", "not_tags", "not_tags_any"):
        if tags := call.words(name):
            query[name] = tags
    # As in Heat: unknown keys are passed over, and a key that is asked for ascends by default.
    keys = [key for key in dict.fromkeys(call.words("sort_keys")) if key in _SORT_KEYS]
    direction = call.choice("sort_dir", "asc", "desc") or ("asc" if keys else "desc")
    query["sort"] = [(key, direction == "desc") for key in keys or ["creation_time"]]
    if (limit := call.number("limit")) is not None:
        query["limit"] = limit
    if marker := call.text("marker"):
        query["marker"] = marker
    return query
