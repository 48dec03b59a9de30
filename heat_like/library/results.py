"""What the client gives back. Later releases may add fields, so only the library makes these."""

from dataclasses import dataclass
from datetime import UTC, datetime

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages


@dataclass(frozen=True, kw_only=True)
class Stack:
    """`status` is as in Heat, such as CREATE_COMPLETE."""

    id: str
    name: str
    status: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Resource:
    """A nested stack's id serves wherever a method takes a stack."""

    name: str
    type: str
    status: str
    reason: str
    physical_id: str
    nested_stack_id: str | None


@dataclass(frozen=True, kw_only=True)
class Event:
    """`resource` is None if the event is of the stack itself."""

    time: datetime
    stack: str
    resource: str | None
    status: str
    reason: str


class OperationFailed(HeatLikeError):
    """An operation did not end well. `stack` is as it was left."""

    def __init__(self, stack: Stack) -> None:
        super().__init__(f"the stack {stack.name} is {stack.status}: {stack.reason}", "OperationFailed")
        self.stack = stack

    def __reduce__(self) -> tuple[type["OperationFailed"], tuple[Stack]]:
        return type(self), (self.stack,)


def stack_of(summary: messages.StackSummary) -> Stack:
    return Stack(
        id=summary["id"],
        name=summary["stack_name"],
        status=summary["stack_status"],
        reason=summary["stack_status_reason"],
    )


def resource_of(resource: messages.Resource) -> Resource:
    return Resource(
        name=resource["resource_name"],
        type=resource["resource_type"],
        status=resource["resource_status"],
        reason=resource["resource_status_reason"],
        physical_id=resource["physical_resource_id"],
        nested_stack_id=resource["nested_stack"]["id"] if resource["nested_stack"] else None,
    )


def event_of(event: messages.Event) -> Event:
    time, stack = datetime.fromisoformat(event["event_time"]), event["stack"]
    return Event(
        time=time if time.tzinfo else time.replace(tzinfo=UTC),
        stack=stack["stack_name"],
        resource=None if event["physical_resource_id"] == stack["id"] else event["resource_name"],
        status=event["resource_status"],
        reason=event["resource_status_reason"],
    )
