"""Notifications, under Heat's names and with its fields. They are committed with the change that they tell of."""

from typing import Any

from heat_like.records import COMPLETE, IN_PROGRESS, Event, Notice, Stack, timestamp

_PHASES = {IN_PROGRESS: "start", COMPLETE: "end"}


def stack_notice(stack: Stack, event: Event) -> Notice:
    """`event` is the stack's change of state."""
    return _notice(f"stack.{event.action.lower()}", event.status, _fields(stack, event))


def scaling_notice(stack: Stack, status: str, details: dict[str, Any]) -> Notice:
    """`stack` holds the group."""
    return _notice("autoscaling", status, _fields(stack, stack) | details)


def _notice(subject: str, status: str, payload: dict[str, Any]) -> Notice:
    event_type = f"orchestration.{subject}.{_PHASES.get(status, 'error')}"
    return Notice(event_type, payload)


def _fields(stack: Stack, state: Stack | Event) -> dict[str, Any]:
    return {
        "tenant_id": stack.project,
        **dict.fromkeys(("user_id", "user_identity", "username"), stack.creator or None),
        "stack_identity": stack.id,
        "stack_name": stack.name,
        "state": f"{state.action}_{state.status}",
        "state_reason": state.reason,
        "create_at": timestamp(stack.created_at),
        "updated_at": timestamp(stack.updated_at) if stack.updated_at else None,
        "tags": stack.tags,
        "description": stack.description,
    }
