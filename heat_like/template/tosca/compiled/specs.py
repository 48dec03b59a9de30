"""What the static pass makes of a topology, as plain data. It is stored, so that a delete reads no template."""

from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

# A tree that is still to be evaluated, in the form that `expressions.encode` gives.
Expression = list[Any]
DATA, SECRET = "data", "secret"
# The sections of an instance's values.
PROPERTIES, ATTRIBUTES, OUTPUTS = "properties", "attributes", "outputs"
# `["all" | "any" | "not", conditions]`, or `["test", expression, primitive type, clauses]`.
Condition = list[Any]
# Gives the id under which the file of that key is stored.
FileId = Callable[[str], str]

INITIAL, STARTED, DELETED, ERROR = "initial", "started", "deleted", "error"
STATES = (
    INITIAL,
    "creating",
    "created",
    "configuring",
    "configured",
    "starting",
    STARTED,
    "stopping",
    "stopped",
    "deleting",
    DELETED,
    ERROR,
)
# The engine gives these their values.
OWN_ATTRIBUTES = ("tosca_id", "tosca_name", "state")
# The attribute that says where a host's operations run.
ADDRESS = "public_address"
# The kinds of operation. Only a translated topology has the last two.
PLAYBOOK, SCRIPT, TASKS, LOGIN = "playbook", "script", "task list", "login"
# The primitive types for which a script's output is read as JSON. That of a record has no name.
NO_TEXT = ("integer", "float", "boolean", "list", "map", "range", "")
DEPLOY, UNDEPLOY = "deploy", "undeploy"
# The resource types of a translated topology's operations, and of its waits for SSH.
OPERATION_STEP, LOGIN_STEP = "TOSCA::Operation", "TOSCA::Login"


class Placement(TypedDict):
    file: str
    path: str
    remove: bool


class OperationSpec(TypedDict):
    """`files` gives the id of each file of the work folder. It runs on the first of `hosts` that has an address.

    `outputs` maps to `[instance, relationship or "", attribute, its primitive type]`. `wanted` names all that are read.
    `where` is its file's name, and then its path there.
    """

    kind: str
    primary: str
    files: dict[str, str]
    placements: list[Placement]
    inputs: dict[str, Expression]
    outputs: dict[str, list[str]]
    wanted: list[str]
    hosts: list[str]
    timeout: int | None
    where: list[Any]


class EntitySpec(TypedDict):
    """`operations` holds those that have an implementation, as `Interface.operation`."""

    id: str
    name: str
    type: str
    properties: dict[str, Expression]
    attributes: dict[str, Expression]
    operations: dict[str, OperationSpec]


class LinkSpec(EntitySpec):
    """A relationship between two instances. It belongs to its source."""

    requirement: str
    target: str


class NodeSpec(EntitySpec):
    """One instance of a node template."""

    needs: list[str]
    links: list[LinkSpec]


class Target(TypedDict):
    """What an activity acts on. For a call, `operation` is None if it has no implementation."""

    instance: str
    link: str
    name: NotRequired[str]
    operation: NotRequired[OperationSpec | None]


class Activity(TypedDict):
    """`kind` is call_operation, set_state, delegate or inline; the last has a `program` and no targets."""

    kind: str
    argument: str
    targets: list[Target]
    program: NotRequired["Program"]


class StepSpec(TypedDict):
    """An instance for which its filter does not hold is left out of the step."""

    activities: list[Activity]
    filters: dict[str, Condition]
    on_success: list[str]
    on_failure: list[str]


class Program(TypedDict):
    """A workflow, a trigger or a single operation. `preconditions` are by instance."""

    name: str
    preconditions: dict[str, Condition]
    steps: dict[str, StepSpec]


class Task(TypedDict, total=False):
    """What to run on demand: a `workflow`, a `trigger` by its name or event, or a `node` and its `operation`."""

    workflow: str
    trigger: str
    node: str
    operation: str
    inputs: dict[str, Any]
