"""Stacks and forecasts in the forms of the service's answers."""

import math
from collections.abc import Collection
from typing import Any, cast

from heat_like.engine import messages
from heat_like.engine.forecasts.foresight import Planned
from heat_like.engine.stacks.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.plan.choices.nodes import known_properties
from heat_like.records import Process, Stack, timestamp
from heat_like.resources.nested import NestedType
from heat_like.secrecy import masked_entries
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.inputs.parameters import display
from heat_like.template.problems import MALFORMED
from heat_like.template.scope import Scope


def check_keys(keys: list[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise HeatLikeError(f'cannot filter or sort by "{key}"; the keys are: {", ".join(known)}', MALFORMED)


def service_entry(process: Process, role: str) -> dict[str, Any]:
    card = process.card
    return {
        "id": process.id,
        "engine_id": process.id,
        "binary": f"heat-{role}",
        "topic": role,
        "host": card.host,
        "hostname": card.host,
        "report_interval": math.ceil(card.report_interval),
        "created_at": timestamp(card.started_at),
        "updated_at": timestamp(process.seen_at),
        "deleted_at": None,
        "status": "up" if process.is_alive else "down",
        "rpc_version": card.rpc_version,
    }


def stack_ref(stack: Stack) -> messages.StackRef:
    return {"id": stack.id, "stack_name": stack.name}


def stack_summary(stack: Stack) -> messages.StackSummary:
    return {
        "id": stack.id,
        "stack_name": stack.name,
        "project": stack.project,
        "stack_owner": stack.creator or None,
        "description": stack.description,
        "stack_status": stack.state,
        "stack_status_reason": stack.reason,
        "creation_time": timestamp(stack.created_at),
        "updated_time": timestamp(stack.updated_at) if stack.updated_at else None,
        "deletion_time": timestamp(stack.deleted_at) if stack.deleted_at else None,
        "parent": stack.parent_id,
        "tags": stack.tags or None,
    }


def stack_detail(stack: Stack, scope: Scope | None) -> messages.StackDetail:
    """A group's stack has no scope."""
    parameters = {}
    if scope:
        parameters = {name: value for name, value in scope.pseudo_parameters.items() if isinstance(value, str)}
        for name, value in scope.bindings.parameters.items():
            parameters[name] = display(scope.declared[name].kind, value, name in scope.bindings.hidden)
    options = {"disable_rollback": stack.disable_rollback, "timeout_mins": stack.timeout_mins}
    return cast(messages.StackDetail, {**stack_summary(stack), "parameters": parameters, **options})


def group_template(tree: Tree, stack: Stack) -> dict[str, Any]:
    """A group's stack has no template, so this one is written from its members."""
    members = {
        name: {"type": copy.type_name, "properties": masked_entries(copy.details.properties, copy.details.secrecy)}
        for name, (copy, *_) in tree.names(stack).items()
    }
    return {"heat_template_version": "2015-04-30", "resources": members}


def planned_changes(root: Stack, planned: list[Planned]) -> list[messages.PlannedChange]:
    planned = [item for item in planned if not item.is_spare]
    users: dict[tuple[str, ...], list[str]] = {}
    for item in planned:
        for needed in item.resource.requires if item.resource else ():
            users.setdefault((*item.path[:-1], needed), []).append(item.path[-1])
    return [_planned_change(root, item, users.get(tuple(item.path), []) if item.resource else []) for item in planned]


def _planned_change(root: Stack, item: Planned, required_by: list[str]) -> messages.PlannedChange:
    copy, resource, desired = item.copy, item.resource, item.desired
    shown: messages.PlannedChange = {
        "path": item.path,
        "resource_type": copy.type_name if copy else "",
        "change": item.change,
        "is_nested_stack": bool(copy and copy.child_id),
        "stack": stack_ref(item.stack)
        if item.stack
        else {"id": "", "stack_name": "-".join([root.name, *item.path[:-1]])},
        "physical_resource_id": (copy and copy.physical_id) or "",
        "resource_status": copy.state if copy else "INIT_COMPLETE",
        "resource_status_reason": copy.reason if copy else "",
        "creation_time": timestamp(copy.created_at) if copy else None,
        "updated_time": timestamp(copy.updated_at or copy.created_at) if copy else None,
        "description": copy.details.description if copy else "",
        "properties": {},
        "metadata": {},
        "attribute_names": [],
        "required_by": required_by,
    }
    if resource and desired:
        shown["resource_type"], shown["description"] = resource.definition.type_name, resource.definition.description
        shown["is_nested_stack"] = isinstance(desired.binding.type, NestedType)
        shown["properties"] = masked_entries(_known(desired.properties) or {}, desired.secrecy)
        shown["metadata"] = masked_entries(_known(desired.metadata) or {}, desired.metadata_secrecy)
        shown["attribute_names"] = [name for name in desired.binding.type.attributes if name != "show"]
    if item.node:
        properties, secrecy = known_properties(item.node.spec)
        shown["resource_type"], shown["node"] = item.node.spec["type"], item.node.spec["name"]
        shown["properties"], shown["differences"] = masked_entries(properties, secrecy), item.node.differences
    return shown


def _known(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _known(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_known(item) for item in value]
    return None if value is UNKNOWN else value
