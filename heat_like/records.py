"""The rows of the store, as plain objects. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Any

from heat_like.secrecy import Secrecy

INIT, CREATE, UPDATE, DELETE, ROLLBACK, CHECK = "INIT", "CREATE", "UPDATE", "DELETE", "ROLLBACK", "CHECK"
IN_PROGRESS, COMPLETE, FAILED = "IN_PROGRESS", "COMPLETE", "FAILED"
# The goal after a failure: nothing but to record the steps that are still in flight.
SETTLE = "SETTLE"
PENDING, CLAIMED, FINISHED = "PENDING", "CLAIMED", "FINISHED"


@dataclass
class Definition:
    """All that a stack's outputs are evaluated from. `template` and `inputs` are digests of stored contents.

    Only a root stack has `inputs`: the files and environment of its tree. A group's stack has no template.
    """

    template: str | None = None
    template_name: str = ""
    inputs: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)
    facade: dict[str, Any] | None = None
    facade_hidden: bool = False
    pins: dict[str, Any] = field(default_factory=dict)


@dataclass
class Stack:
    id: str
    name: str
    project: str
    root_id: str
    created_at: float
    parent_id: str | None = None
    parent_resource: str | None = None
    depth: int = 0
    action: str = CREATE
    status: str = IN_PROGRESS
    reason: str = ""
    description: str = ""
    updated_at: float | None = None
    deleted_at: float | None = None
    disable_rollback: bool = True
    timeout_mins: int | None = None
    tags: list[str] = field(default_factory=list)
    definition: Definition = field(default_factory=Definition)

    @property
    def state(self) -> str:
        return f"{self.action}_{self.status}"


@dataclass
class Goal:
    """What a root stack is to become, and who is taking it there.

    Every request raises `number`, and every change of owner raises `fence`; an owner commits only while both are
    as it read them. `cause` is why a rollback began, and `stop_reason` why the operation must end at once.
    """

    root_id: str
    action: str
    deadline: float
    number: int = 1
    is_pending: bool = True
    rolls_back: bool = False
    stop_reason: str | None = None
    cause: str = ""
    owner: str | None = None
    fence: int = 0
    last_good: Definition | None = None
    last_good_number: int = 0


@dataclass
class Details:
    """The encrypted part of a copy. `data` is the type's own; `attributes` are those fetched for other resources.

    `undo` is `[the last goal that completed, the data then]`, for a rollback. `once_required` holds the copies that it
    needed before, if its needs have changed since the last cleanup.
    """

    properties: dict[str, Any] = field(default_factory=dict)
    secrecy: Secrecy = False
    metadata: dict[str, Any] = field(default_factory=dict)
    metadata_secrecy: Secrecy = False
    description: str = ""
    deletion_policy: str = "Delete"
    replace_policy: str = "Delete"
    is_external: bool = False
    read_hidden: bool = False
    data: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    undo: list[Any] | None = None
    once_required: list[str] | None = None


@dataclass
class Copy:
    """One instance of a named resource. A replacement makes a second, and only one is current.

    `requires` holds the ids of the copies that it needs. `goal` is the number of the goal that last acted on it.
    """

    id: str
    root_id: str
    stack_id: str
    name: str
    type_name: str
    created_at: float
    implementation: str = ""
    is_current: bool = True
    action: str = INIT
    status: str = COMPLETE
    reason: str = ""
    physical_id: str | None = None
    child_id: str | None = None
    requires: list[str] = field(default_factory=list)
    goal: int = 0
    born: int = 0
    updated_at: float | None = None
    details: Details = field(default_factory=Details)

    @property
    def state(self) -> str:
        return f"{self.action}_{self.status}"

    @property
    def exists(self) -> bool:
        """Whether there is anything to update or delete."""
        if self.physical_id is not None:
            return True
        return self.action != INIT and (self.action != CREATE or self.status == COMPLETE)


@dataclass
class Order:
    """All that a worker needs for one step. `resting` is the copy's action, status and reason before it."""

    implementation: str
    name: str
    physical_name: str
    directory: str
    properties: dict[str, Any]
    secrecy: Secrecy
    previous: dict[str, Any] | None
    previous_secrecy: Secrecy
    wanted_attributes: list[str]
    resting: list[str]


@dataclass
class Outcome:
    """How far a step has got. `spares` are further objects that carry its token."""

    physical_id: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    is_started: bool = False
    is_untouched: bool = False
    error: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    spares: list[str] = field(default_factory=list)


@dataclass
class Intent:
    """A step with outside effects, committed before it starts. Its id is the token that marks what it creates."""

    id: str
    root_id: str
    copy_id: str
    action: str
    order: Order
    outcome: Outcome
    state: str = PENDING
    worker: str | None = None
    attempts: int = 0
    abort_reason: str | None = None


@dataclass
class Event:
    """`properties` is JSON, with hidden values masked."""

    root_id: str
    stack_id: str
    name: str
    type_name: str
    physical_id: str | None
    action: str
    status: str
    reason: str
    properties: str | None
    created_at: float


@dataclass
class Export:
    name: str
    value: Any
    is_hidden: bool
    root_id: str
