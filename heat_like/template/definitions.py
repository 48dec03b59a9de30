"""The parsed sections of a template, in words that every language shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from heat_like.template.evaluator.nodes import NULL, Node
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology


@dataclass(frozen=True)
class ResourceKeys:
    """How a language spells the keys of a resource."""

    type: str = "type"
    properties: str = "properties"
    metadata: str = "metadata"
    depends_on: str = "depends_on"
    condition: str = "condition"
    description: str = "description"
    deletion_policy: str = "deletion_policy"
    replace_policy: str = "replace_policy"
    update_policy: str = "update_policy"
    creation_policy: str = "creation_policy"
    external_id: str = "external_id"


@dataclass(slots=True)
class ResourceDefinition:
    name: str
    type_name: str
    where: Where
    properties: Node = NULL
    metadata: Node = NULL
    depends_on: tuple[str, ...] = ()
    condition: Node | None = None
    description: str = ""
    deletion_policy: Node = NULL
    replace_policy: Node = NULL
    update_policy: Node = NULL
    creation_policy: Node = NULL
    external_id: Node = NULL


@dataclass(slots=True)
class OutputDefinition:
    name: str
    where: Where
    value: Node
    description: str = ""
    condition: Node | None = None
    export: Node | None = None


@dataclass(slots=True)
class Assertion:
    """A rule on parameter values: where `when` holds, so must `test`."""

    rule: str
    where: Where
    when: Node | None
    test: Node
    description: str


@dataclass
class Definitions:
    """`unusable` names resources whose definition is among `problems`, so that references to them add no more.

    `incomplete` says that a loop over an unknown value would add names. A TOSCA template has a `topology` in place
    of resources, unless they are `translated_from` it; either way, `tell` reports its faults.
    """

    conditions: dict[str, tuple[Node, Where]] = field(default_factory=dict)
    resources: dict[str, ResourceDefinition] = field(default_factory=dict)
    outputs: dict[str, OutputDefinition] = field(default_factory=dict)
    assertions: list[Assertion] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unusable: set[str] = field(default_factory=set)
    incomplete: bool = False
    topology: Topology | None = None
    translated_from: Topology | None = None
    # The node template behind each translated resource.
    nodes: dict[str, str] = field(default_factory=dict)
    tell: Callable[[Report], None] | None = None

    @property
    def is_translated(self) -> bool:
        return self.translated_from is not None
