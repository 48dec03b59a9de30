"""Requests that only read."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from heat_like.db.reader import Reader
from heat_like.db.store import Store
from heat_like.engine import messages
from heat_like.engine.presence import Presence
from heat_like.engine.runtime import Runtime, StackView
from heat_like.engine.tree import LazyTree
from heat_like.errors import HeatLikeError, suggest
from heat_like.records import DELETE, Copy, Event, Stack
from heat_like.secrecy import masked, masked_entries
from heat_like.settings import Settings
from heat_like.template.function import BadValue
from heat_like.template.parameters import display
from heat_like.template.problems import MALFORMED, TemplateError

_EVENTS_PER_LOOK = 5000
_STACK_FIELDS: dict[str, Callable[[Stack], Any]] = {
    "id": lambda stack: stack.id,
    "name": lambda stack: stack.name,
    "status": lambda stack: stack.status,
    "action": lambda stack: stack.action,
    "owner_id": lambda stack: stack.parent_id or "",
    "tenant": lambda stack: stack.project,
    "stack_name": lambda stack: stack.name,
    "stack_status": lambda stack: stack.state,
    "creation_time": lambda stack: stack.created_at,
    "updated_time": lambda stack: stack.updated_at or 0,
}
_EVENT_COLUMNS = {
    "resource_name": "name",
    "resource_type": "type_name",
    "resource_action": "action",
    "resource_status": "status",
}


def find_stack(rows: Reader, project: str, name_or_id: str, *, deleted: bool = True) -> Stack:
    stack = rows.stack(project, name_or_id)
    if stack is None or (stack.deleted_at and not deleted):
        near = suggest(name_or_id, (other.name for other in rows.summaries(project, nested=False, deleted=False)))
        raise HeatLikeError(f"The Stack ({name_or_id}) could not be found. {near}".strip(), "EntityNotFound")
    return stack


def event_id(root_id: str, number: int) -> str:
    """A UUID that holds the event's number, so that a marker needs no index of its own."""
    return f"{root_id[:24]}{number:012x}"


class Queries:
    def __init__(self, store: Store, settings: Settings, presence: Presence) -> None:
        self._store, self._settings, self._presence = store, settings, presence

    def list_stacks(self, project: str, query: messages.StackQuery) -> list[messages.StackSummary]:
        filters = query.get("filters", {})
        _check_keys([*filters, *(key for key, _ in query.get("sort", ()))], _STACK_FIELDS)
        with self._store.read() as rows:
            stacks = rows.summaries(
                None if query.get("all_projects") else project,
                nested=query.get("show_nested", False),
                deleted=query.get("show_deleted", False),
                ids=filters.get("id", ()),
            )
        for key, allowed in filters.items():
            stacks = [s for s in stacks if _STACK_FIELDS[key](s) in allowed or (key == "status" and s.state in allowed)]
        stacks = [stack for stack in stacks if _has_tags(set(stack.tags), query)]
        for key, descending in [("creation_time", True), *reversed(query.get("sort", []))]:
            stacks.sort(key=_STACK_FIELDS[key], reverse=descending)
        if marker := query.get("marker"):
            if marker not in (ids := [stack.id for stack in stacks]):
                raise HeatLikeError(f"The marker {marker} is not among the stacks", "EntityNotFound")
            stacks = stacks[ids.index(marker) + 1 :]
        return [_summary(stack) for stack in stacks[: query.get("limit")]]

    def show_stack(self, project: str, name_or_id: str, resolve_outputs: bool) -> messages.StackDetail:
        with self._viewing(project, name_or_id) as (view, _):
            stack = view.stack
            detail: messages.StackDetail = {
                **_summary(stack),
                "parameters": _parameters(view),
                "disable_rollback": stack.disable_rollback,
                "timeout_mins": stack.timeout_mins,
                "outputs": [],
            }
            if not resolve_outputs:
                del detail["outputs"]
            elif stack.action != DELETE:
                detail["outputs"] = [_output(view, name, True) for name in view.output_names()]
            return detail

    def list_outputs(self, project: str, name_or_id: str) -> list[messages.Output]:
        with self._viewing(project, name_or_id) as (view, _):
            return [_output(view, name, False) for name in view.output_names()]

    def show_output(self, project: str, name_or_id: str, key: str) -> messages.Output:
        with self._viewing(project, name_or_id) as (view, _):
            if key not in view.output_names():
                message = f"Specified output key {key} not found. {suggest(key, view.output_names())}"
                raise HeatLikeError(message.strip(), "NotFound")
            return _output(view, key, True)

    def show_template(self, project: str, name_or_id: str) -> dict[str, Any]:
        with self._viewing(project, name_or_id, whole=True) as (view, tree):
            if view.stack.definition.template:
                return view.scope.template.data
            members = {
                name: {
                    "type": copy.type_name,
                    "properties": masked_entries(copy.details.properties, copy.details.secrecy),
                }
                for name, (copy, *_) in tree.names(view.stack).items()
            }
            return {"heat_template_version": "2015-04-30", "resources": members}

    def list_resources(self, project: str, name_or_id: str, nested_depth: int) -> list[messages.Resource]:
        with self._viewing(project, name_or_id, whole=True) as (view, tree):
            listed, stacks = [], [view.stack]
            for stack in stacks:
                for resource in _resources(tree, stack).values():
                    listed.append(resource)
                    if (nested := resource["nested_stack"]) and stack.depth - view.stack.depth < nested_depth:
                        stacks.append(tree.stacks[nested["id"]])
            return listed

    def show_resource(self, project: str, name_or_id: str, name: str, with_attributes: list[str]) -> messages.Resource:
        with self._viewing(project, name_or_id, whole=True) as (view, tree):
            if (copy := tree.current(view.stack, name)) is None:
                near = suggest(name, tree.names(view.stack))
                message = f"The Resource ({name}) could not be found in Stack {view.stack.name}. {near}"
                raise HeatLikeError(message.strip(), "ResourceNotFound")
            resource, details = _resources(tree, view.stack)[name], copy.details
            resource["description"] = details.description
            resource["metadata"] = masked_entries(details.metadata, details.metadata_secrecy)
            names = dict.fromkeys([*view.attribute_names(name), *with_attributes])
            resource["attributes"] = {key: _attribute(view, name, key, key in with_attributes) for key in names}
            return resource

    def list_events(self, project: str, name_or_id: str, query: messages.EventQuery) -> list[messages.Event]:
        with self._store.read() as rows:
            stack = find_stack(rows, project, name_or_id)
            stack_ids = level = [stack.id]
            parents = rows.tree_parents(stack.root_id) if query.get("nested_depth") else {}
            for _ in range(min(query.get("nested_depth", 0), len(parents))):
                above = set(level)
                if not (level := [child for child, parent in parents.items() if parent in above]):
                    break
                stack_ids = stack_ids + level
            return _events(rows, stack, stack_ids, query)

    def watch(self, project: str, name_or_id: str, marker: str | None) -> messages.Progress:
        with self._store.read() as rows:
            stack = find_stack(rows, project, name_or_id)
            events = _events(rows, stack, None, {"marker": marker, "limit": _EVENTS_PER_LOOK})
            goal = rows.goal(stack.root_id)
        return {
            "stack_status": stack.state,
            "stack_status_reason": stack.reason,
            "is_busy": goal.is_pending or len(events) == _EVENTS_PER_LOOK,
            "is_interrupted": goal.is_pending and not self._presence.is_alive(goal.owner),
            "events": events,
        }

    @contextmanager
    def _viewing(self, project: str, name_or_id: str, whole: bool = False) -> Iterator[tuple[StackView, LazyTree]]:
        with self._store.read() as rows:
            stack = find_stack(rows, project, name_or_id)
            tree = LazyTree(rows.root(stack.root_id) if stack.parent_id else stack, rows)
            tree.stacks[stack.id] = stack
            if whole:
                tree.load(rows)
            yield Runtime(tree, self._store, self._settings).view(stack), tree


def _check_keys(keys: list[str], known: dict[str, Any]) -> None:
    for key in keys:
        if key not in known:
            raise HeatLikeError(f'cannot filter or sort by "{key}"; the keys are: {", ".join(known)}', MALFORMED)


def _has_tags(tags: set[str], query: messages.StackQuery) -> bool:
    return (
        tags.issuperset(query.get("tags", ()))
        and not ("tags_any" in query and tags.isdisjoint(query["tags_any"]))
        and not ("not_tags" in query and tags.issuperset(query["not_tags"]))
        and tags.isdisjoint(query.get("not_tags_any", ()))
    )


def _time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _summary(stack: Stack) -> messages.StackSummary:
    return {
        "id": stack.id,
        "stack_name": stack.name,
        "project": stack.project,
        "stack_owner": None,
        "description": stack.description,
        "stack_status": stack.state,
        "stack_status_reason": stack.reason,
        "creation_time": _time(stack.created_at),
        "updated_time": _time(stack.updated_at) if stack.updated_at else None,
        "deletion_time": _time(stack.deleted_at) if stack.deleted_at else None,
        "parent": stack.parent_id,
        "tags": stack.tags or None,
    }


def _parameters(view: StackView) -> dict[str, str]:
    if not view.stack.definition.template:
        return {}
    scope = view.scope
    declared = {
        name: display(scope.template.parameters[name].kind, value, name in scope.bindings.hidden)
        for name, value in scope.bindings.parameters.items()
    }
    return {name: value for name, value in scope.pseudo_parameters.items() if isinstance(value, str)} | declared


def _output(view: StackView, name: str, with_value: bool) -> messages.Output:
    description = view.scope.definitions.outputs[name].description
    output: messages.Output = {"output_key": name, "description": description or "No description given"}
    if with_value:
        try:
            output["output_value"] = view.output(name)[0]
        except TemplateError as error:
            output["output_value"], output["output_error"] = None, error.problems[0].brief()
    return output


def _attribute(view: StackView, resource: str, name: str, is_asked_for: bool) -> Any:
    try:
        value, hidden = view.attribute(resource, [name])
    except (BadValue, TemplateError):
        return None
    return masked(value, hidden and not is_asked_for)


def _ref(stack: Stack) -> messages.StackRef:
    return {"id": stack.id, "stack_name": stack.name}


def _resources(tree: LazyTree, stack: Stack) -> dict[str, messages.Resource]:
    current: list[Copy] = sorted((copies[0] for copies in tree.names(stack).values()), key=lambda copy: copy.created_at)
    resources: dict[str, messages.Resource] = {}
    for copy in current:
        resources[copy.name] = {
            "resource_name": copy.name,
            "resource_type": copy.type_name,
            "physical_resource_id": copy.physical_id or "",
            "resource_status": copy.state,
            "resource_status_reason": copy.reason,
            "creation_time": _time(copy.created_at),
            "updated_time": _time(copy.updated_at or copy.created_at),
            "required_by": [],
            "stack": _ref(stack),
            "nested_stack": _ref(tree.stacks[copy.child_id]) if copy.child_id else None,
            "parent_resource": stack.parent_resource,
        }
    for copy in current:
        for name in {tree.by_id[needed].name for needed in copy.requires if needed in tree.by_id}:
            resources[name]["required_by"].append(copy.name)
    return resources


def _events(
    rows: Reader, stack: Stack, stack_ids: list[str] | None, query: messages.EventQuery
) -> list[messages.Event]:
    filters, marker = query.get("filters", {}), query.get("marker")
    _check_keys(list(filters), _EVENT_COLUMNS)
    if marker and not re.fullmatch(f"{stack.root_id[:24]}[0-9a-f]{{12}}", marker):
        raise HeatLikeError(f"The marker {marker} is no event of this stack", "EntityNotFound")
    found = rows.events(
        stack.root_id,
        stack_ids=stack_ids,
        matching={_EVENT_COLUMNS[key]: allowed for key, allowed in filters.items()},
        marker=int(marker[24:], 16) if marker else None,
        limit=query.get("limit"),
        newest_first=query.get("newest_first", False),
        with_properties=query.get("with_properties", False),
    )
    return [_event(*entry) for entry in found]


def _event(number: int, stack_name: str, event: Event) -> messages.Event:
    shown: messages.Event = {
        "id": event_id(event.root_id, number),
        "event_time": _time(event.created_at),
        "resource_name": event.name,
        "resource_type": event.type_name,
        "physical_resource_id": event.physical_id or "",
        "resource_status": f"{event.action}_{event.status}",
        "resource_status_reason": event.reason,
        "stack": {"id": event.stack_id, "stack_name": stack_name},
    }
    if event.properties is not None:
        shown["resource_properties"] = json.loads(event.properties)
    return shown
