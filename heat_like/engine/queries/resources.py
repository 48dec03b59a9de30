"""Requests that read resources."""

from collections.abc import Callable
from typing import Any

from heat_like.engine import messages
from heat_like.engine.queries.views import check_keys, stack_ref
from heat_like.engine.stacks.lookup import find_copy
from heat_like.engine.stacks.runtime import Runtime, type_of
from heat_like.engine.stacks.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.records import Copy, Stack, timestamp
from heat_like.secrecy import masked, masked_entries
from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import TemplateError

_FILTERS: dict[str, Callable[[Copy], tuple[str | None, ...]]] = {
    "name": lambda copy: (copy.name,),
    "id": lambda copy: (copy.id, copy.name),
    "type": lambda copy: (copy.type_name,),
    "action": lambda copy: (copy.action,),
    "status": lambda copy: (copy.status, copy.state),
    "physical_resource_id": lambda copy: (copy.physical_id,),
}


def list_resources(runtime: Runtime, top: Stack, query: messages.ResourceQuery) -> list[messages.Resource]:
    tree, filters = runtime.tree, query.get("filters", {})
    check_keys(list(filters), _FILTERS)
    tree.load_all()
    listed, stacks = [], [top]
    for stack in stacks:
        for name, resource in _resources(tree, stack).items():
            copy = tree.names(stack)[name][0]
            if all(not set(allowed).isdisjoint(_FILTERS[key](copy)) for key, allowed in filters.items()):
                listed.append(_detailed(runtime, resource, copy, []) if query.get("with_detail") else resource)
            if copy.child_id and stack.depth - top.depth < query.get("nested_depth", 0):
                stacks.append(tree.stacks[copy.child_id])
    return listed


def show_resource(runtime: Runtime, stack: Stack, name: str, with_attributes: list[str]) -> messages.Resource:
    runtime.tree.load_all()
    copy = find_copy(runtime.tree, stack, name)
    if not (copy.details.secrecy or copy.details.read_hidden or copy.child_id):
        # What the resource itself made, such as a random string, is what one asks it for.
        with_attributes = [*_attribute_names(runtime, copy), *with_attributes]
    return _detailed(runtime, _resources(runtime.tree, stack)[name], copy, with_attributes)


def metadata_of(runtime: Runtime, copy: Copy) -> dict[str, Any]:
    """Nothing is masked: servers are configured from it."""
    own = type_of(copy).metadata(runtime.step_of(copy)) if copy.exists and not copy.details.is_external else {}
    return copy.details.metadata | own


def _detailed(runtime: Runtime, resource: messages.Resource, copy: Copy, asked_for: list[str]) -> messages.Resource:
    view, details = runtime.view(runtime.tree.stacks[copy.stack_id]), copy.details

    def attribute(name: str) -> Any:
        try:
            value, hidden = view.attribute_of(copy, [name]) if copy.exists else (None, False)
        except (BadValue, TemplateError):
            return None
        return masked(value, hidden and name not in asked_for)

    resource["description"] = details.description
    resource["metadata"] = masked_entries(details.metadata, details.metadata_secrecy)
    resource["attributes"] = {
        name: attribute(name) for name in dict.fromkeys([*_attribute_names(runtime, copy), *asked_for])
    }
    return resource


def _attribute_names(runtime: Runtime, copy: Copy) -> list[str]:
    try:
        return runtime.view(runtime.tree.stacks[copy.stack_id]).attribute_names_of(copy) if copy.exists else []
    except (BadValue, HeatLikeError):  # its plug-in is gone
        return []


def _resources(tree: Tree, stack: Stack) -> dict[str, messages.Resource]:
    current: list[Copy] = sorted((copies[0] for copies in tree.names(stack).values()), key=lambda copy: copy.created_at)
    resources: dict[str, messages.Resource] = {}
    for copy in current:
        resources[copy.name] = {
            "resource_name": copy.name,
            "resource_type": copy.type_name,
            "physical_resource_id": copy.physical_id or "",
            "resource_status": copy.state,
            "resource_status_reason": copy.reason,
            "creation_time": timestamp(copy.created_at),
            "updated_time": timestamp(copy.updated_at or copy.created_at),
            "required_by": [],
            "stack": stack_ref(stack),
            "nested_stack": stack_ref(tree.stacks[copy.child_id]) if copy.child_id else None,
            "parent_resource": stack.parent_resource,
        }
    for copy in current:
        for name in {tree.by_id[needed].name for needed in copy.requires if needed in tree.by_id}:
            resources[name]["required_by"].append(copy.name)
    return resources
