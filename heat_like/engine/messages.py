"""The arguments and answers of the service's methods. Names and values are those of Heat's REST API."""

from typing import Any, NotRequired, TypedDict


class Context(TypedDict):
    """Who is calling."""

    project: str


class StackOptions(TypedDict, total=False):
    """On an update, an option that is left out keeps its value."""

    timeout_mins: int | None
    disable_rollback: bool
    tags: list[str]
    # Updates only: lay the request over the stack's present template, files and environment, less `clear_parameters`.
    existing: bool
    clear_parameters: list[str]
    # Answer with the warnings that `validate` would give.
    with_warnings: bool


class Accepted(TypedDict):
    """A request that is committed. `event_marker` precedes the events that it causes."""

    id: str
    stack_name: str
    event_marker: str | None
    warnings: list[str]


class StackQuery(TypedDict, total=False):
    """`filters` lists the values allowed for id, name, status, action or owner_id."""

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
    marker: str | None
    limit: int


class StackSummary(TypedDict):
    id: str
    stack_name: str
    project: str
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


class StackDetail(StackSummary):
    parameters: dict[str, str]
    disable_rollback: bool
    timeout_mins: int | None
    outputs: NotRequired[list[Output]]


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
    id: str
    event_time: str
    resource_name: str
    resource_type: str
    physical_resource_id: str
    resource_status: str
    resource_status_reason: str
    stack: StackRef
    resource_properties: NotRequired[dict[str, Any]]


class Progress(TypedDict):
    """`is_busy` holds until nothing is in flight, which can be later than a failure shows.

    `is_interrupted` says that work is left, and that the process which was doing it has died.
    """

    stack_status: str
    stack_status_reason: str
    is_busy: bool
    is_interrupted: bool
    events: list[Event]


class PlannedChange(TypedDict):
    """`path` is the resource's name after those of the resources that it is nested in."""

    path: list[str]
    resource_type: str
    change: str
