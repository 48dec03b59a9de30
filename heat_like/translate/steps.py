"""A translation: the steps that deploy a topology on one provider. Deleting it takes them in reverse."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.tosca.compiled.specs import Placement
from heat_like.translate.values import Value

if TYPE_CHECKING:
    from heat_like.translate.mapping.provider import Provider

# The attributes of look-ups that are numbers. All others are text.
NUMBER_ATTRIBUTES = ("min_ram", "min_disk", "root_size")


@dataclass(kw_only=True)
class Step:
    """`node` is the node template that it comes from. `needs` names all steps that it waits for or reads."""

    name: str
    node: str
    where: Where
    needs: dict[str, None] = field(default_factory=dict)  # an ordered set

    # The fields that hold values.
    value_fields = tuple[str, ...]()

    @property
    def values(self) -> list[Value]:
        return [getattr(self, name) for name in self.value_fields]

    def problem(self, message: str, *path: str, hint: str = "") -> Problem:
        return Problem(f'the node "{self.node}": {message}', self.where.at(*path), hint=hint, on_key=True)


@dataclass(kw_only=True)
class Resource(Step):
    """`type` is one of the provider's, such as Server, and `arguments` are those of its Ansible module."""

    type: str
    arguments: dict[str, Value]
    value_fields = ("arguments",)


@dataclass(kw_only=True)
class Lookup(Step):
    """Finds one object that the cloud has, such as a flavor: the smallest of those that fit, or else the newest.

    Each field of `equal` must be as given, and each of `at_least` no less. Each of `words` must occur in the object's
    name or description, in any case. `holds` is an address or a CIDR block that a subnet must contain.
    """

    kind: str
    equal: dict[str, Value] = field(default_factory=dict)
    at_least: dict[str, Value] = field(default_factory=dict)
    words: list[Value] = field(default_factory=list)
    holds: Value = None
    value_fields = ("equal", "at_least", "words", "holds")


@dataclass(kw_only=True)
class Host(Step):
    """Waits until a machine answers over SSH. An address that is null or `localhost` is the orchestrator's machine.

    `machine` is the server's id, under which its host key is kept: addresses pass from one server to the next.
    `server` is the step that makes it, if one does. `follows` is as for an operation.
    """

    address: Value
    machine: Value
    user: Value
    server: str | None
    follows: list[str] = field(default_factory=list)
    value_fields = ("address", "machine", "user")


@dataclass(kw_only=True)
class Operation(Step):
    """A playbook, a task list or a script, on the machine of the step `host`, or else on the orchestrator's.

    One that `is_undoing`, such as `stop`, runs only on the way down, with the inputs as they were on the way up.
    `files` holds its packed files by name, `primary` among them. `outputs` names those that other steps read; it must
    return the `required` ones, and a script's `typed` ones are JSON. It is done anew with each step that it `follows`.
    """

    label: str
    owner: str  # the instance or the relationship that has it
    kind: str
    primary: str
    files: dict[str, str]
    placements: list[Placement]
    inputs: dict[str, Value]
    host: str | None
    timeout: int | None
    is_undoing: bool
    outputs: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    typed: list[str] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)
    value_fields = ("inputs",)


def pace() -> None:
    """Call this for each subject or step in a pass: it earns the time that one takes, and checks the clock."""
    budget = current_budget()
    budget.add_resource()
    budget.tick()


class Steps(dict[str, Step]):
    """By name. A name can be claimed before its step is made."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, name: str) -> str:
        """A name for a step: this one, unless another step has it."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def add(self, step: Step) -> None:
        self[step.name] = step


class Variable(NamedTuple):
    """An input. `value` is the one that was given or its default, if it `has_value`. A hidden one must not be written.

    `kind` is string, number, boolean, json, or any for one without a type.
    """

    kind: str
    description: str
    has_value: bool
    value: Any
    is_hidden: bool
    where: Where | None


class Output(NamedTuple):
    value: Value
    description: str
    where: Where


@dataclass
class Translation:
    """Each step comes after all that it needs. `inputs` has those that the values name.

    `fixed_inputs` are those whose value has decided something, such as a number of servers, and so is part of it.
    """

    provider: Provider
    description: str
    steps: dict[str, Step]
    inputs: dict[str, Variable]
    fixed_inputs: list[str]
    outputs: dict[str, Output]
