"""The rows of the store, as plain objects. Times are seconds since the epoch.

A record inside another is sealed as JSON, by the names of its fields and without those that have their defaults.
Later releases read that: a field may be added, with a default, but none may be renamed or given another default.
"""

import time
from copy import copy as shallow_copy
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar

from heat_like.secrecy import Secrecy

Sealed = TypeVar("Sealed", "Definition", "Terms")

INIT, CREATE, UPDATE, DELETE, ROLLBACK, CHECK = "INIT", "CREATE", "UPDATE", "DELETE", "ROLLBACK", "CHECK"
SUSPEND, RESUME, ADOPT, SNAPSHOT, RESTORE, SIGNAL = "SUSPEND", "RESUME", "ADOPT", "SNAPSHOT", "RESTORE", "SIGNAL"
IN_PROGRESS, COMPLETE, FAILED = "IN_PROGRESS", "COMPLETE", "FAILED"
# Goals that leave the root's status alone: to record signals and the steps still in flight after a failure, to resize
# groups, to delete a nested stack, and to run a TOSCA workflow.
SIDE_GOALS = SETTLE, SCALE, PRUNE, RUN = "SETTLE", "SCALE", "PRUNE", "RUN"
# An intent is QUEUED until its stack and its cloud have room. It is HELD if its type has no effects: the owner polls
# it, and no worker hears of it.
QUEUED, PENDING, CLAIMED, FINISHED, HELD = "QUEUED", "PENDING", "CLAIMED", "FINISHED", "HELD"
ENGINE, WORKER = "engine", "worker"
# A step that reads an object back, and leaves its copy as it is.
OBSERVE = "OBSERVE"
# Only events have this action.
RENAME = "RENAME"


def amended(record: Sealed, **changes: Any) -> Sealed:
    """Unlike `dataclasses.replace`, this keeps the fields that a newer release has stored in the record."""
    vars(changed := shallow_copy(record)).update(changes)
    return changed


@dataclass
class Definition:
    """All that a stack's outputs are evaluated from. `template` and `inputs` are digests of stored contents.

    Only a root stack has `inputs`, which are the files and environment of its tree. With them go the `type_rules` of
    whoever sent them, the `origin` of the API that they came through, and the `provider`. If that was named, the stack
    has `ssh_access` too, and its TOSCA is translated. A group's stack has no template. A large template has `excerpts`,
    a digest too. `pins` hold the answers that must not change while the stack is evaluated again, such as imports.

    `renamed` leads from the template's names to those that the rows have been given since. `first_names` has, by stack,
    the name that each renamed node of a translated topology had at first.
    """

    template: str | None = None
    template_name: str = ""
    inputs: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)
    facade: dict[str, Any] | None = None
    facade_hidden: bool = False
    pins: dict[str, Any] = field(default_factory=dict)
    type_rules: dict[str, bool] = field(default_factory=dict)
    origin: str = ""
    provider: str = ""
    ssh_access: dict[str, str] | None = None
    excerpts: str | None = None
    renamed: dict[str, str] = field(default_factory=dict)
    first_names: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass
class Keyring:
    """A root stack's login to each cloud that it uses. No rollback or snapshot brings back an older one."""

    logins: dict[str, dict[str, Any]]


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
    creator: str = ""
    keyring: Keyring | None = None

    @property
    def state(self) -> str:
        return f"{self.action}_{self.status}"

    def login(self, connector: str | None) -> dict[str, Any] | None:
        return self.keyring.logins.get(connector) if self.keyring and connector else None


class Cause(TypedDict):
    """Why a goal failed: a copy's own error, or without `copy_id` the stack's. `place` is a file, a line and a path."""

    goal_action: str
    copy_id: str
    path: list[str]
    type_name: str
    physical_id: str | None
    status: str
    reason: str
    place: tuple[str | None, int | None, str | None]


@dataclass
class Terms:
    """What only some goals have.

    `targets` are the groups to resize, the nested stack to prune or to act on, or the copies that a delete leaves in
    place. `adoption` is the digest of the exported resources, and `left` lists what a delete leaves. `program` is the
    digest of what a run is to do. With `keeps_nodes`, an update replaces no TOSCA node for having changed. One that
    `converges` reads each resource back first. No copy born before the goal `protects_before` is replaced or deleted.
    """

    targets: list[str] = field(default_factory=list)
    abandons_all: bool = False
    adoption: str | None = None
    left: str = ""
    program: str | None = None
    keeps_nodes: bool = False
    converges: bool = False
    # Those of the last failure. A rollback, and a goal that leaves the root's status alone, carries them on.
    causes: list[Cause] = field(default_factory=list)
    protects_before: int = 0

    def protects(self, copy: "Copy") -> bool:
        return copy.born < self.protects_before and copy.exists


@dataclass
class Goal:
    """What a root stack is to become, and who is taking it there.

    Every request raises `number`, and every change of owner raises `fence`; an owner commits only while both are
    as it read them. `cause` is why a rollback began, and `stop_reason` why the operation must end at once. A rollback
    returns to `last_good`, the definition of the last goal that completed.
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
    terms: Terms = field(default_factory=Terms)
    request_id: str = ""

    @property
    def moves_root(self) -> bool:
        """Whether the root stack's status follows this goal."""
        return self.action not in SIDE_GOALS and (self.action == DELETE or not self.terms.targets)


class NodeRecord(TypedDict):
    """An instance of a TOSCA node: its `spec` from the static pass, and how far it has got.

    `marks` has true for each operation or activity that is done, and `[goal, cause]` for one that failed. `values` has
    what operations have set, as `[value, is hidden]` by relationship (or ""), section and key. `undeploy` is the digest
    of its topology's own workflow for that.
    """

    spec: Any
    state: str
    has_failed: bool
    is_deployed: bool
    is_leaving: bool
    marks: dict[str, Any]
    values: dict[str, dict[str, dict[str, list[Any]]]]
    undeploy: str | None


class Call(TypedDict):
    """What the end of a TOSCA operation changes. `owner` is the copy that has it, or has its relationship `link`."""

    owner: str
    link: str
    name: str
    label: str
    action: str
    goal: int
    marks: list[str]
    state: str | None
    outputs: dict[str, list[str]]


@dataclass
class Details:
    """The encrypted part of a copy. `data` is the type's own; `attributes` are those fetched for other resources.

    `undo` is `[the last goal that completed, the data then]`, for a rollback. `once_required` holds the copies that it
    needed before, if its needs have changed since the last cleanup. `failed_action` is the failure that a failed check
    has covered. `is_marked` says that a user called it unhealthy, and `is_stale` that a signal has resized its group.
    `before_failure` has the properties, and their secrecy, from before an update that failed. `is_displaced` says that
    a replacement has taken something from its object.

    `former_names` has `[the latest goal then, the name until then]` for each time that it was renamed. `owed_name` is
    the one that a rollback has taken from it.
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
    delete_hooks: list[str] = field(default_factory=list)
    failed_action: str | None = None
    is_marked: bool = False
    is_suspended: bool = False
    is_stale: bool = False
    is_displaced: bool = False
    before_failure: list[Any] | None = None
    node: NodeRecord | None = None
    former_names: list[list[Any]] | None = None
    owed_name: str | None = None


@dataclass
class Copy:
    """One instance of a named resource. A replacement makes a second, and only one is current.

    `type_name` is as the template has it, and `implementation` the name of the type that this resolved to. `requires`
    holds the ids of the copies that it needs. `born` is the number of the goal that made it, and `goal` that of the
    last to act on it.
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
    def first_name(self) -> str:
        """What is derived from a name must not change with it."""
        return str(self.details.former_names[0][1]) if self.details.former_names else self.name

    @property
    def exists(self) -> bool:
        """Whether there is anything to update or delete."""
        if self.status == COMPLETE:
            return self.action not in (INIT, DELETE)
        return self.physical_id is not None or (self.details.failed_action or self.action) not in (CREATE, ADOPT)


@dataclass
class Order:
    """All that a worker needs for one step. `resting` is the copy's action, status and reason before it.

    `observed` takes the place of `previous` for the type, if the object was read back.
    """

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
    call: Call | None = None
    stack_id: str = ""
    is_local: bool = False
    request_id: str = ""
    login: dict[str, Any] | None = None
    prepared: dict[str, Any] = field(default_factory=dict)
    observed: dict[str, Any] | None = None
    displaced: str | None = None
    started_at: float = 0


@dataclass
class Outcome:
    """How far a step has got. `spares` are further objects that carry its token.

    `is_doubted` says that a create call went unanswered, so that yet another may turn up. `refusals` counts the
    answers in a row that said to try again.
    """

    physical_id: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    is_started: bool = False
    is_untouched: bool = False
    error: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    spares: list[str] = field(default_factory=list)
    is_doubted: bool = False
    refusals: int = 0
    observation: dict[str, Any] | None = None


@dataclass
class Intent:
    """A step in flight, committed before it starts. Its id is the token that marks what it creates.

    Each claim raises `attempts`, and a worker's report counts only while that is as it read it. `spool` names the
    folder in which a local step has begun.
    """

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
    started_at: float = 0
    waiting_for: str | None = None
    project: str = ""
    cloud: str | None = None
    spool: str | None = None


@dataclass
class Findings:
    """What is known of the objects of a doubted create.

    `settled` are those that the step gave to its stack, and the strays deleted since; None until the step has ended.
    `late` has the data of each object that a worker reported after it had lost its claim.
    """

    settled: list[str] | None = None
    late: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class Doubt:
    """A create that may have made more than its stack knows of. Its id is the step's token.

    It outlives the step, and the stack too. `due_at` is the time of the next look, if there is to be one.
    """

    id: str
    root_id: str
    stack_id: str
    created_at: float
    due_at: float | None
    order: Order
    findings: Findings


@dataclass
class Card:
    """What a process says of itself. `key_id` names the key that it encrypts with, and `spool` its jobs' folder."""

    roles: list[str]
    host: str
    started_at: float
    rpc_version: str
    key_id: str
    spool: str
    report_interval: float = 0


@dataclass
class Process:
    id: str
    card: Card
    is_alive: bool
    seen_at: float


@dataclass
class Notice:
    """A notification that has not been sent yet."""

    event_type: str
    payload: dict[str, Any]


@dataclass
class Pause:
    """A hook, or the rest between two batches. It belongs to one goal, and is kept to its end so that it comes once."""

    id: str
    root_id: str
    goal: int
    stack_id: str
    resource: str
    key: str
    hook: str | None
    waiting_for: str
    started_at: float
    until: float | None = None
    is_over: bool = False


@dataclass
class Waiting:
    """What a query shows of an intent or a pause."""

    stack_id: str
    resource: str
    waiting_for: str
    started_at: float


@dataclass
class Signal:
    """An entry of the inbox: a body for a copy, the end of a pause, or with neither a nudge to poll the copy."""

    root_id: str
    copy_id: str | None = None
    pause_id: str | None = None
    has_body: bool = False
    body: Any = None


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


@dataclass
class SnapshotBody:
    """`definition` holds the fields of the root's Definition."""

    definition: dict[str, Any]
    data: dict[str, Any]


@dataclass
class Snapshot:
    id: str
    root_id: str
    name: str | None
    created_at: float
    body: SnapshotBody


@dataclass
class ConfigBody:
    config: Any = None
    inputs: list[dict[str, Any]] = field(default_factory=list)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    is_hidden: bool = False


@dataclass
class Config:
    """A software config, made by a resource or through the API."""

    id: str
    project: str
    name: str | None
    group: str | None
    created_at: float
    body: ConfigBody = field(default_factory=ConfigBody)


@dataclass
class DeploymentBody:
    action: str = INIT
    status: str = COMPLETE
    status_reason: str = ""
    input_values: dict[str, Any] = field(default_factory=dict)
    output_values: dict[str, Any] | None = None
    input_secrecy: Secrecy = False


@dataclass
class Deployment:
    """A config that a server is to apply. `copy_id` is the resource that waits for it, if one made it."""

    id: str
    project: str
    server_id: str
    config_id: str
    created_at: float
    body: DeploymentBody
    updated_at: float | None = None
    copy_id: str | None = None


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
