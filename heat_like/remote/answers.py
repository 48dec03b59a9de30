"""Reads the API's objects into the service's messages. What a server leaves out is null or empty."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

from heat_like.remote.connection import stack_in
from heat_like.rpc.client import messages

Message = TypeVar("Message")

_CHANGES = ("added", "updated", "replaced", "deleted", "unchanged")


def read(kind: type[Message], answer: dict[str, Any], **known: Any) -> Message:
    """The fields that this kind of message has."""
    given, message, optional = answer | known, {}, getattr(kind, "__optional_keys__", ())
    for name, value_type in kind.__annotations__.items():
        if name in given or name not in optional:
            message[name] = "" if value_type is str and given.get(name) is None else given.get(name)
    return cast(Message, message)


def resource(answer: dict[str, Any]) -> messages.Resource:
    return read(
        messages.Resource,
        answer,
        stack=_linked(answer, "stack") or {"id": "", "stack_name": ""},
        nested_stack=_linked(answer, "nested"),
        required_by=answer.get("required_by") or [],
    )


def event(answer: dict[str, Any]) -> messages.Event:
    return read(messages.Event, answer, stack=_linked(answer, "stack") or {"id": "", "stack_name": ""})


def additions(resources: Any, stack_name: str, path: tuple[str, ...] = ()) -> Iterator[messages.PlannedChange]:
    """In the preview of a new stack, a nested stack is a list without a name."""
    for item in resources if isinstance(resources, list) else ():
        if isinstance(item, dict):
            yield _planned(item, "added", [*path, str(item.get("resource_name"))])
        elif name := _holder(item, stack_name):
            yield from additions(item, f"{stack_name}-{name}", (*path, name))


def changes(by_change: dict[str, Any], stack_id: str) -> list[messages.PlannedChange]:
    items = [(change, item) for change in _CHANGES for item in by_change.get(change) or ()]
    holders = {
        (item.get("nested_stack_id") or {}).get("stack_id") or item.get("physical_resource_id"): item
        for _, item in items
    }

    def path(item: dict[str, Any]) -> list[str]:
        own_stack, name = _identity(item)["id"], str(item.get("resource_name"))
        if own_stack and own_stack != stack_id and (holder := holders.get(own_stack)):
            return [*path(holder), name]
        return [item["parent_resource"], name] if own_stack != stack_id and item.get("parent_resource") else [name]

    return [_planned(item, change, path(item)) for change, item in items]


def _holder(members: Any, stack_name: str) -> str | None:
    """The name of the resource that a list stands for, in the stack of that name."""
    for member in members if isinstance(members, list) else ():
        if isinstance(member, dict):
            return str(member.get("parent_resource"))
    while isinstance(members, list) and members:  # only nested stacks, whose names are PARENT-RESOURCE
        members = members[0]
    if not isinstance(members, dict):
        return None
    below = str(members.get("stack_name")).removeprefix(f"{stack_name}-")
    return below.removesuffix(f"-{members.get('parent_resource')}")


def _planned(item: dict[str, Any], change: str, path: list[str]) -> messages.PlannedChange:
    return read(
        messages.PlannedChange,
        item,
        path=path,
        change=change,
        is_nested_stack=bool(item.get("nested_stack_id")),
        stack=_identity(item),
        resource_status=f"{item.get('resource_action')}_{item.get('resource_status')}",
        properties=item.get("properties") or {},
        attribute_names=list(item.get("attributes") or ()),
    )


def _identity(item: dict[str, Any]) -> messages.StackRef:
    identity = item.get("stack_identity") or {}
    stack_id = identity.get("stack_id", "None")
    return {"id": "" if stack_id == "None" else stack_id, "stack_name": identity.get("stack_name", "")}


def _linked(answer: dict[str, Any], relation: str) -> messages.StackRef | None:
    for link in answer.get("links") or ():
        if link.get("rel") == relation and (found := stack_in(link.get("href", ""))):
            return {"id": found[1], "stack_name": found[0]}
    return None
