"""The templates of a topology: nodes, relationships, groups and policies."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.snippets import Written, as_map, entries
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.interfaces import InterfaceReader
from heat_like.template.tosca.typesystem.library import Library
from heat_like.template.tosca.typesystem.types import Type, implemented, key_of

if TYPE_CHECKING:
    from heat_like.template.tosca.model.parts import Part

HOSTED_ON = "tosca.relationships.HostedOn"
_SINGULAR = {PROPERTIES: "property", ATTRIBUTES: "attribute"}


class Entity:
    """`assigned` has the values that the template gives, by section and key.

    `wanted` names the outputs of each operation that get_operation_output reads.
    """

    def __init__(self, name: str, kind: Type, written: Written, part: Part) -> None:
        self.name, self.type, self.written, self.part = name, kind, written, part
        self.assigned: dict[str, dict[str, Written]] = {PROPERTIES: {}, ATTRIBUTES: {}}
        self.interfaces, self.operations, self.artifacts = kind.interfaces, kind.implemented, kind.artifacts
        self.wanted: dict[str, set[str]] = {}

    def __str__(self) -> str:
        return f'the {self.type.kind} "{self.name}"'

    def assign(self, written: Written, library: Library, report: Report) -> None:
        """Lay what a template says over what is there."""
        self._assign_values(written, self.type.fields, "", report)
        if "capabilities" in written.value:
            self._assign_capabilities(written, report)
        if "interfaces" in written.value or "artifacts" in written.value:
            self.refine(written, InterfaceReader(library, report, is_template=True))

    def refine(self, written: Written, reader: InterfaceReader) -> None:
        self.interfaces = reader.interfaces(written, self.interfaces)
        self.operations, self.artifacts = implemented(self.interfaces), reader.artifacts(written, self.artifacts)

    def check_required(self, report: Report) -> None:
        """A capability that the template does not mention is not asked for its properties."""
        fields = self.type.properties
        mentioned = self.written.value.get("capabilities")
        for name in mentioned if isinstance(mentioned, dict) else ():
            if capability := self.type.capabilities.get(name):
                fields = fields | {key_of(name, key): field for key, field in capability.fields[PROPERTIES].items()}
        for key, field in fields.items():
            if field.is_required and not field.default and key not in self.assigned[PROPERTIES]:
                report.error(Problem(f"{self} needs {describe(PROPERTIES, key)}", self.written.where, on_key=True))

    def _assign_capabilities(self, written: Written, report: Report) -> None:
        for name, assignment in entries(written, "capabilities", report).items():
            if capability := self.type.capabilities.get(name):
                assignment = as_map(assignment, f'the capability "{name}"', (*self.assigned, "occurrences"), report)
                self._assign_values(assignment, capability.fields, name, report)
            else:
                message = f'the type {self.type.name} has no capability "{name}"'
                report.error(unknown_name(message, name, self.type.capabilities, assignment.where, on_key=True))

    def _assign_values(
        self, holder: Written, fields: dict[str, dict[str, Field]], capability: str, report: Report
    ) -> None:
        for section, assigned in self.assigned.items():
            # Every property is an attribute too.
            known = fields[section] if section == PROPERTIES else fields[ATTRIBUTES] | fields[PROPERTIES]
            for name, written in entries(holder, section, report).items():
                key = key_of(capability, name) if capability else name
                if name not in known:
                    message = f"the type {self.type.name} does not define {describe(section, key)}"
                    problem = unknown_name(message, name, known, written.where, on_key=True)
                    hint = "That is an attribute. With --provider, a Compute takes its addresses as properties."
                    report.error(
                        replace(problem, hint=hint) if name in fields[ATTRIBUTES] and "address" in name else problem
                    )
                    continue
                is_long = section == ATTRIBUTES and _is_long_form(written.value, known[name])
                assigned[key] = written.get("value") if is_long else written


class NodeTemplate(Entity):
    """`after` lists the nodes that it waits for without a relationship.

    If a topology substitutes for it, that is `inner`. `stand_ins` then gives the node and the capability behind each
    of its own, `from_inner` names the attributes whose values are written there, and `workflows` the workflow behind
    an operation.
    """

    def __init__(self, name: str, kind: Type, written: Written, part: Part) -> None:
        super().__init__(name, kind, written, part)
        self.relationships: list[Relationship] | None = None
        self.unbound: set[str] = set()
        self.after: list[NodeTemplate] = []
        self.inner: Part | None = None
        self.stand_ins: dict[str, tuple[NodeTemplate, str]] = {}
        self.from_inner: set[str] = set()
        self.workflows: dict[str, Written] = {}

    @property
    def full_name(self) -> str:
        return self.part.prefix + self.name


class Relationship(Entity):
    """One requirement of `source`, fulfilled by a capability of `target`. It may be made from a `template`."""

    source: NodeTemplate
    target: NodeTemplate
    requirement: str
    assignment: Written
    capability: str | None
    template: Entity | None


class Collection(Entity):
    """A group with its members, or a policy with its targets."""

    def __init__(self, name: str, kind: Type, written: Written, part: Part) -> None:
        super().__init__(name, kind, written, part)
        self.nodes: list[NodeTemplate] = []


def describe(section: str, key: str) -> str:
    capability, _, name = key.rpartition("/")
    return f'the {_SINGULAR[section]} "{name}"' + (f' of the capability "{capability}"' if capability else "")


def field_of(entity: Entity, section: str, key: str) -> Field | None:
    return entity.type.fields[section].get(key) or entity.type.fields[PROPERTIES].get(key)


def _is_long_form(snippet: object, field: Field) -> bool:
    """Where a map could be the value itself, only a description tells the two apart."""
    if not isinstance(snippet, dict) or "value" not in snippet or not snippet.keys() <= {"value", "description"}:
        return False
    return "description" in snippet or field.primitive not in ("", "map")
