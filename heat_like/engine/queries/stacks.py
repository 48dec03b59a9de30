"""Requests that read stacks."""

from collections.abc import Callable
from typing import Any

from heat_like.db.reader import Reader
from heat_like.engine import messages
from heat_like.engine.processes.presence import Presence
from heat_like.engine.queries.events import events_of
from heat_like.engine.queries.views import check_keys, group_template, stack_detail, stack_summary
from heat_like.engine.queries.waits import waits_of
from heat_like.engine.stacks.runtime import Runtime, StackView
from heat_like.errors import HeatLikeError, suggest
from heat_like.records import DELETE, IN_PROGRESS, Stack
from heat_like.secrecy import masked
from heat_like.template.problems import TemplateError

# A step that has only just begun is not said to wait.
_LEAST_WAIT_SECONDS = 0.5
_STACK_FIELDS: dict[str, Callable[[Stack], Any]] = {
    "id": lambda stack: stack.id,
    "name": lambda stack: stack.name,
    "status": lambda stack: stack.status,
    "action": lambda stack: stack.action,
    "owner_id": lambda stack: stack.parent_id or "",
    "tenant": lambda stack: stack.project,
    "username": lambda stack: stack.creator,
    "stack_name": lambda stack: stack.name,
    "stack_status": lambda stack: stack.state,
    "creation_time": lambda stack: stack.created_at,
    "updated_time": lambda stack: stack.updated_at or 0,
}


def list_stacks(rows: Reader, project: str, query: messages.StackQuery) -> list[messages.StackSummary]:
    check_keys([key for key, _ in query.get("sort", ())], _STACK_FIELDS)
    stacks = matching_stacks(rows, project, query)
    for key, descending in [("creation_time", True), *reversed(query.get("sort", []))]:
        stacks.sort(key=_STACK_FIELDS[key], reverse=descending)
    if marker := query.get("marker"):
        if marker not in (ids := [stack.id for stack in stacks]):
            raise HeatLikeError(f"The marker {marker} is not among the stacks", "EntityNotFound")
        stacks = stacks[ids.index(marker) + 1 :]
    return [stack_summary(stack) for stack in stacks[: query.get("limit")]]


def matching_stacks(rows: Reader, project: str, query: messages.StackQuery) -> list[Stack]:
    filters = query.get("filters", {})
    check_keys(list(filters), _STACK_FIELDS)
    stacks = rows.summaries(
        None if query.get("all_projects") else project,
        nested=query.get("show_nested", False),
        deleted=query.get("show_deleted", False),
        ids=filters.get("id", ()),
    )
    for key, allowed in filters.items():
        stacks = [s for s in stacks if _STACK_FIELDS[key](s) in allowed or (key == "status" and s.state in allowed)]
    return [stack for stack in stacks if _has_tags(set(stack.tags), query)]


def show_stack(rows: Reader, view: StackView, resolve_outputs: bool) -> messages.StackDetail:
    stack = view.stack
    detail = stack_detail(stack, view.scope if stack.definition.template else None)
    if resolve_outputs:
        detail["outputs"] = [_output(view, name, True) for name in view.output_names() if stack.action != DELETE]
    # Steps can also wait after a failure, or while a group is resized; a client's poll is spared that look.
    if (stack.status == IN_PROGRESS or resolve_outputs) and (waits := waits_of(rows, stack, _LEAST_WAIT_SECONDS)):
        detail["waiting"] = waits
    return detail


def list_outputs(view: StackView, with_values: bool, masks: bool = False) -> list[messages.Output]:
    return [_output(view, name, with_values, masks) for name in view.output_names()]


def show_output(view: StackView, key: str) -> messages.Output:
    if key not in view.output_names():
        raise HeatLikeError(
            f"Specified output key {key} not found. {suggest(key, view.output_names())}".strip(), "NotFound"
        )
    return _output(view, key, True)


def show_template(runtime: Runtime, stack: Stack) -> dict[str, Any]:
    if stack.definition.template:
        return runtime.view(stack).scope.template.data
    runtime.tree.load_all()
    return group_template(runtime.tree, stack)


def watch_stack(rows: Reader, stack: Stack, marker: str | None, presence: Presence) -> messages.Progress:
    events = events_of(rows, stack, None, {"marker": marker, "limit": messages.EVENTS_PER_LOOK})
    goal = rows.goal(stack.root_id)
    return {
        "stack_status": stack.state,
        "stack_status_reason": stack.reason,
        "is_busy": goal.is_pending or len(events) == messages.EVENTS_PER_LOOK,
        "is_interrupted": goal.is_pending and not presence.is_alive(rows, goal.owner),
        "events": events,
    }


def _has_tags(tags: set[str], query: messages.StackQuery) -> bool:
    return (
        tags.issuperset(query.get("tags", ()))
        and not ("tags_any" in query and tags.isdisjoint(query["tags_any"]))
        and not ("not_tags" in query and tags.issuperset(query["not_tags"]))
        and tags.isdisjoint(query.get("not_tags_any", ()))
    )


def _output(view: StackView, name: str, with_value: bool, masks: bool = False) -> messages.Output:
    description = view.output_description(name)
    output: messages.Output = {"output_key": name, "description": description or messages.NO_DESCRIPTION}
    if with_value:
        try:
            value, is_hidden = view.output(name)
            output["output_value"] = masked(value, masks and is_hidden)
        except TemplateError as error:
            output["output_value"], output["output_error"] = None, error.problems[0].brief()
    return output
