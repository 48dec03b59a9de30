"""The arguments and answers of the service's methods. Names and values are those of Heat's REST API."""

from typing import Any, Literal, NotRequired, TypedDict

from heat_like.resources.connector import Caller

# A `Progress` with so many events may have left more behind.
EVENTS_PER_LOOK = 5000
# A `nested_depth` that reaches every stack of a tree.
EVERY_DEPTH = 100
# As Heat's API describes an output that has none.
NO_DESCRIPTION = "No description given"


class Context(TypedDict):
    """Who is calling; `Client` describes the fields.

    A call over a broker may arrive more than once. It has a `call_id`, and must not be committed after `expires_at`.
    """

    project: str
    user: str
    reaches_all: bool
    type_rules: dict[str, bool]
    origin: NotRequired[str]
    caller: NotRequired[Caller]
    request_id: NotRequired[str]
    call_id: NotRequired[str]
    expires_at: NotRequired[float]


class StackOptions(TypedDict, total=False):
    """On an update, an option that is left out keeps its value."""

    timeout_mins: int | None
    disable_rollback: bool
    tags: list[str]
    # Updates only: lay the request over the stack's present template, files and environment, less `clear_parameters`.
    existing: bool
    clear_parameters: list[str]
    # Updates only: replace no TOSCA node for having changed, and let unfinished ones go on where they stopped.
    keeps_nodes: bool
    # Updates only: read each resource back from its cloud first, and repair what has drifted.
    converge: bool
    # Updates only: replace and delete nothing that the stack has now, in the update or in its rollback.
    no_replace: bool
    # Answer with the warnings that `validate` would give.
    with_warnings: bool


class Accepted(TypedDict):
    """A request that is committed. `event_marker` precedes the events that it causes.

    `is_run_here` says that the process which answered does the work, so an embedded command must stay for it.
    """

    id: str
    stack_name: str
    event_marker: str | None
    warnings: list[str]
    is_run_here: bool


class Abandoned(TypedDict):
    """An object that a delete leaves in place. `path` is the resource's name after those that it is nested in."""

    path: list[str]
    resource_type: str
    physical_resource_id: str


class Deletion(Accepted):
    abandoned: list[Abandoned]


class Abandonment(Accepted):
    """`data` is what `export_stack` gives."""

    data: dict[str, Any]


class StackQuery(TypedDict, total=False):
    """`filters` lists the values allowed for id, name, status, action, owner_id, tenant or username.

    The sort keys are those, and stack_name, stack_status, creation_time and updated_time.
    """

    filters: dict[str, list[str]]
    tags: list[str]
    tags_any: list[str]
    not_tags: list[str]
    not_tags_any: list[str]
    show_nested: bool
    show_deleted: bool
    all_projects: bool
    sort: list[tuple[str, bool]]  # a key, and whether it descends
    marker: str
    limit: int


class EventQuery(TypedDict, total=False):
    """`filters` lists the values allowed for resource_name, resource_type, resource_action or resource_status."""

    filters: dict[str, list[str]]
    nested_depth: int
    newest_first: bool
    with_properties: bool
    # Add `path` and `seconds`.
    with_detail: bool
    marker: str | None
    limit: int


class ResourceQuery(TypedDict, total=False):
    """`filters` lists the values allowed for name, id, type, action, status or physical_resource_id."""

    filters: dict[str, list[str]]
    nested_depth: int
    # Add the description, metadata and attributes.
    with_detail: bool


class StackSummary(TypedDict):
    id: str
    stack_name: str
    project: str
    stack_owner: str | None
    description: str
    stack_status: str
    stack_status_reason: str
    creation_time: str
    updated_time: str | None
    deletion_time: str | None
    parent: str | None
    tags: list[str] | None


class Output(TypedDict):
    output_key: str
    description: str
    output_value: NotRequired[Any]
    output_error: NotRequired[str]


class Wait(TypedDict):
    """A step that waits. `resource` is its name after those that it is nested in, joined by slashes."""

    resource: str
    waiting_for: str
    since: str


class StackDetail(StackSummary):
    """`waiting` holds the steps that have waited longest, if any wait."""

    parameters: dict[str, str]
    disable_rollback: bool
    timeout_mins: int | None
    outputs: NotRequired[list[Output]]
    waiting: NotRequired[list[Wait]]


class StackRef(TypedDict):
    id: str
    stack_name: str


class Resource(TypedDict):
    resource_name: str
    resource_type: str
    physical_resource_id: str
    resource_status: str
    resource_status_reason: str
    creation_time: str
    updated_time: str | None
    required_by: list[str]
    stack: StackRef
    nested_stack: StackRef | None
    parent_resource: str | None
    description: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    attributes: NotRequired[dict[str, Any]]


class Event(TypedDict):
    """`path` leads from the stack that was asked to the resource, or for a stack's own event to that stack.

    `seconds` is the exact time, since the epoch.
    """

    id: str
    event_time: str
    resource_name: str
    resource_type: str
    physical_resource_id: str
    resource_status: str
    resource_status_reason: str
    stack: StackRef
    resource_properties: NotRequired[dict[str, Any]]
    path: NotRequired[list[str]]
    seconds: NotRequired[float]


class Progress(TypedDict):
    """`is_busy` holds until nothing is in flight, which can be later than a failure shows.

    `is_interrupted` says that work is left, and that the process which was doing it has died.
    """

    stack_status: str
    stack_status_reason: str
    is_busy: bool
    is_interrupted: bool
    events: list[Event]


class Failure(TypedDict):
    """An innermost cause. Without a `path`, it is the stack's own. `template_path` is what stands at the `line`."""

    path: list[str]
    resource_type: str
    physical_resource_id: str
    status: str
    reason: str
    file: str | None
    line: int | None
    template_path: str | None
    is_rolled_back: bool


class PlannedChange(TypedDict):
    """`path` is the resource's name after those of the resources that it is nested in, which are listed before it.

    `change` is added, updated, replaced, deleted or unchanged. The stack's id is empty if it is yet to be made. In
    `properties` and `metadata`, hidden values are masked and unknown ones are null.
    """

    path: list[str]
    resource_type: str
    change: str
    is_nested_stack: bool
    stack: StackRef
    physical_resource_id: str
    resource_status: str
    resource_status_reason: str
    creation_time: str | None
    updated_time: str | None
    description: str
    properties: dict[str, Any]
    metadata: dict[str, Any]
    attribute_names: list[str]
    # For an instance of a TOSCA node: its template's name, and `[old, new]` for each part that differs.
    node: NotRequired[str]
    differences: NotRequired[dict[str, Any]]
    required_by: list[str]


class Preview(TypedDict):
    """`stack` is as it would be shown, without outputs. The id of a new one is "None", as in Heat."""

    stack: StackDetail
    changes: list[PlannedChange]


class FieldChange(TypedDict):
    """`field` is a path such as `properties.tags.role`. What is not there is null, and so is a value that `is_unknown`.

    If either side is hidden, both are masked.
    """

    field: str
    old: Any
    new: Any
    is_unknown: bool
    forces_replacement: bool


Action = Literal["create", "update", "replace", "delete"]


class ResourceChange(TypedDict):
    """Unless it `is_certain`, the `action` is the most that can happen.

    The object that a replacement or a delete leaves in place `is_retained`. Anything may happen inside a nested stack
    that `has_unknown_content`. `causes` has what the differences do not tell.
    """

    path: list[str]
    resource_type: str
    physical_resource_id: str
    action: Action
    is_certain: bool
    is_retained: bool
    has_unknown_content: bool
    causes: list[str]
    differences: list[FieldChange]


def destroys(change: ResourceChange) -> bool:
    """Whether it is a replacement, or a delete that leaves nothing in place."""
    return change["action"] == "replace" or (change["action"] == "delete" and not change["is_retained"])


class Plan(TypedDict):
    """`resources` has those that change, each before what is nested in it. `differences` are the root stack's own."""

    stack_name: str
    is_new: bool
    resources: list[ResourceChange]
    differences: list[FieldChange]
    notes: list[str]


class Difference(TypedDict):
    """`property` is a path such as `metadata.role`. Hidden values are masked."""

    property: str
    expected: Any
    actual: Any


class ResourceDrift(TypedDict):
    """`drift_status` is IN_SYNC, MODIFIED, DELETED, BROKEN, NOT_CHECKED or UNKNOWN; `reason` explains some."""

    path: list[str]
    resource_type: str
    physical_resource_id: str
    drift_status: str
    reason: str
    differences: list[Difference]


class Drift(TypedDict):
    """If `marker` is set, a call with it gives more resources."""

    resources: list[ResourceDrift]
    marker: str | None


class Snapshot(TypedDict):
    """`data` is what `export_stack` gave then, with hidden values masked."""

    id: str
    name: str | None
    status: str
    status_reason: str
    creation_time: str
    data: dict[str, Any]


class ConfigFields(TypedDict, total=False):
    name: str | None
    group: str | None
    config: Any
    inputs: list[Any] | None
    outputs: list[Any] | None
    options: dict[str, Any] | None


class ConfigSummary(TypedDict):
    id: str
    project: str
    name: str | None
    group: str | None
    creation_time: str


class Config(ConfigSummary):
    config: Any
    inputs: list[dict[str, Any]]
    outputs: list[dict[str, Any]]
    options: dict[str, Any]


class DeploymentFields(TypedDict, total=False):
    """A new deployment needs `config_id` and `server_id`. An update changes the fields that it has, but the server."""

    config_id: str
    server_id: str
    action: str
    status: str
    status_reason: str
    input_values: dict[str, Any]
    output_values: dict[str, Any]


class Deployment(TypedDict):
    id: str
    config_id: str
    server_id: str
    action: str
    status: str
    status_reason: str
    input_values: dict[str, Any]
    output_values: dict[str, Any] | None
    creation_time: str
    updated_time: str | None
