"""A type of any kind, with all that it inherits. Each part is read when it is first asked for."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from heat_like.template.evaluator.function import BadValue
from heat_like.template.lazy import lazy
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.snippets import Written, as_map, entries, items, named_items
from heat_like.template.tosca.typesystem.fields import Field, read_fields, read_schema
from heat_like.template.tosca.typesystem.interfaces import Artifact, Interface, InterfaceReader, Operation
from heat_like.template.tosca.typesystem.normative import full_names
from heat_like.template.tosca.typesystem.scalars import PRIMITIVES, comparable

if TYPE_CHECKING:
    from heat_like.template.tosca.typesystem.library import Library

_SHARED_KEYS = ("derived_from", "version", "metadata", "description", PROPERTIES)
TYPE_KEYS = {
    "data": (*_SHARED_KEYS, "type", "constraints", "key_schema", "entry_schema"),
    "artifact": (*_SHARED_KEYS, "mime_type", "file_ext"),
    "capability": (*_SHARED_KEYS, ATTRIBUTES, "valid_source_types"),
    "interface": (),
    "relationship": (*_SHARED_KEYS, ATTRIBUTES, "interfaces", "valid_target_types"),
    "node": (*_SHARED_KEYS, ATTRIBUTES, "requirements", "capabilities", "interfaces", "artifacts"),
    "group": (*_SHARED_KEYS, ATTRIBUTES, "members", "targets", "requirements", "capabilities", "interfaces"),
    "policy": (*_SHARED_KEYS, "targets", "triggers"),
}
_CAPABILITY_KEYS = ("type", "description", PROPERTIES, ATTRIBUTES, "valid_source_types", "occurrences")
_REQUIREMENT_KEYS = ("capability", "node", "relationship", "occurrences", "description", "node_filter")
# The key with which a type limits what it goes with, and the kinds of type that it can list.
_PARTNERS = {
    "capability": ("valid_source_types", ("node",)),
    "relationship": ("valid_target_types", ("capability", "node")),
    "group": ("members", ("node", "group")),
    "policy": ("targets", ("node", "group")),
}
_LONGEST_LINEAGE = 60


class Capability(NamedTuple):
    type: Type
    fields: dict[str, dict[str, Field]]
    sources: list[Type]


class Requirement(NamedTuple):
    """`interfaces` are those of the relationship, with what the definition adds."""

    where: Where
    capability: Type | None
    node: Type | None
    relationship: Type | None
    interfaces: Written | None
    node_filter: Written | None
    occurrences: tuple[float, float]


class Type:
    """`key` tells it from a type of the same name in another namespace."""

    def __init__(self, kind: str, name: str, written: Written, library: Library) -> None:
        self.kind, self.name, self.written, self._library = kind, name, written, library
        self.is_normative = full_names(kind).get(name) == name
        is_primitive = kind == "data" and name in PRIMITIVES
        self.key: Hashable = name if self.is_normative or is_primitive else (name, written.where.source.name)

    def is_a(self, key: Hashable) -> bool:
        return key in self._ancestors

    def check(self) -> None:
        """Report all that is wrong with the definition."""
        current_budget().add_resource()
        if self.kind == "interface":
            _ = self.interface
            return
        as_map(self.written, f'the {self.kind} type "{self.name}"', TYPE_KEYS[self.kind], self._library.report)
        _ = self.schema, self.fields, self.requirements, self.interfaces, self.artifacts, self.partners, self.triggers

    @lazy
    def parent(self) -> Type | None:
        """Nothing, if following the parents would never end."""
        lineage = [self]
        while (parent := lineage[-1]._written_parent) is not None:
            if parent in lineage or len(lineage) > _LONGEST_LINEAGE:
                fault = "from itself" if parent in lineage else f"from more than {_LONGEST_LINEAGE} types"
                names = " -> ".join(kind.name for kind in [*lineage[:5], parent])
                where = self.written.where.at("derived_from")
                self._library.report.error(Problem(f'the type "{self.name}" derives {fault}: {names}', where))
                return None
            lineage.append(parent)
        return self._written_parent

    @lazy
    def primitive(self) -> str:
        return self.name if self.key in PRIMITIVES else self.parent.primitive if self.parent else ""

    @lazy
    def schema(self) -> Field:
        """The constraints of a data type, and the definitions of its items."""
        schema = Field(self.written.where, self.parent.schema if self.parent else None)
        read_schema(self.written, schema, self.primitive, self._library, self._library.report)
        return schema

    @lazy
    def properties(self) -> dict[str, Field]:
        return read_fields(self.written, PROPERTIES, self.parent.properties if self.parent else {}, self._library)

    @lazy
    def attributes(self) -> dict[str, Field]:
        return read_fields(self.written, ATTRIBUTES, self.parent.attributes if self.parent else {}, self._library)

    @lazy
    def fields(self) -> dict[str, dict[str, Field]]:
        """Its properties and its attributes. Those of a capability have the keys that `key_of` gives."""
        fields = {PROPERTIES: dict(self.properties), ATTRIBUTES: dict(self.attributes)}
        for name, capability in self.capabilities.items():
            current_budget().tick()
            for section, own in capability.fields.items():
                fields[section] |= {key_of(name, key): field for key, field in own.items()}
        return fields

    @lazy
    def capabilities(self) -> dict[str, Capability]:
        library, capabilities = self._library, dict(self.parent.capabilities if self.parent else {})
        for name, written in entries(self.written, "capabilities", library.report).items():
            is_short, old = isinstance(written.value, str), capabilities.get(name)
            if not is_short:
                written = as_map(written, f'the capability "{name}"', _CAPABILITY_KEYS, library.report)
            named = written if is_short else written.given("type")
            if not (named or old):
                library.report.error(Problem(f'the capability "{name}" needs a type', written.where, on_key=True))
            if kind := library.find("capability", named, library.report) if named else old and old.type:
                base = old if old and old.type is kind else Capability(kind, kind.fields, kind.partners)
                fields = {section: read_fields(written, section, own, library) for section, own in base.fields.items()}
                capabilities[name] = Capability(kind, fields, self._listed(written, "capability") or base.sources)
        return capabilities

    @lazy
    def requirements(self) -> dict[str, Requirement]:
        requirements = dict(self.parent.requirements if self.parent else {})
        for name, written in named_items(self.written, "requirements", self._library.report):
            requirements[name] = self._requirement(name, written, requirements.get(name))
        return requirements

    @lazy
    def interface(self) -> Interface:
        """What an interface type declares."""
        base = self.parent.interface if self.parent else Interface(None, {}, {})
        return self._reader.interface(self.written, base._replace(type=None))._replace(type=self)

    @lazy
    def interfaces(self) -> dict[str, Interface]:
        return self._reader.interfaces(self.written, self.parent.interfaces if self.parent else {})

    @lazy
    def implemented(self) -> dict[str, Operation]:
        return implemented(self.interfaces)

    @lazy
    def artifacts(self) -> dict[str, Artifact]:
        return self._reader.artifacts(self.written, self.parent.artifacts if self.parent else {})

    @lazy
    def partners(self) -> list[Type]:
        """The types of its valid sources, targets or members; none if any will do."""
        own = self._listed(self.written, self.kind) if self.kind in _PARTNERS else []
        return own or (self.parent.partners if self.parent else [])

    @lazy
    def triggers(self) -> dict[str, Written]:
        own = dict(named_items(self.written, "triggers", self._library.report))
        return (self.parent.triggers if self.parent else {}) | own

    @lazy
    def _written_parent(self) -> Type | None:
        named = self.written.given("derived_from") or (self.written.given("type") if self.kind == "data" else None)
        if named:
            return self._library.find(self.kind, named, self._library.report)
        root = self._library.lookup(self.kind, "tosca:Root", self.written.where)
        return None if root is self or self.key in PRIMITIVES else root

    @lazy
    def _ancestors(self) -> frozenset[Hashable]:
        return frozenset({self.key, *(self.parent._ancestors if self.parent else ())})

    @property
    def _reader(self) -> InterfaceReader:
        current_budget().tick()
        return InterfaceReader(self._library, self._library.report, is_template=False)

    def _listed(self, holder: Written, kind: str) -> list[Type]:
        library, (key, kinds) = self._library, _PARTNERS[kind]
        found = []
        for named in items(holder, key, library.report):
            known = (library.lookup(other, str(named.value), named.where) for other in kinds)
            if partner := next(filter(None, known), None):
                found.append(partner)
            else:  # a library of types often names some that the template has no need to import
                library.report.warn(library.unknown_type(kinds[0], named))
        return found

    def _requirement(self, name: str, written: Written, old: Requirement | None) -> Requirement:
        library, report = self._library, self._library.report
        old = old or Requirement(written.where, None, None, None, None, None, (1, 1))
        if isinstance(written.value, str):
            return old._replace(where=written.where, capability=library.find("capability", written, report))
        written = as_map(written, f'the requirement "{name}"', _REQUIREMENT_KEYS, report)

        def named(kind: str, key: Written | None, inherited: Type | None) -> Type | None:
            return library.find(kind, key, report) if key else inherited

        relationship, occurrences = written.given("relationship"), old.occurrences
        has_details = relationship is not None and isinstance(relationship.value, dict)
        if given := written.given("occurrences"):
            try:
                occurrences = comparable(given.value, "range")
            except BadValue as error:
                report.error(error.problem("occurrences", given.where, False))
        return Requirement(
            written.where,
            named("capability", written.given("capability"), old.capability),
            named("node", written.given("node"), old.node),
            named(
                "relationship",
                written.get("relationship").given("type") if has_details else relationship,
                old.relationship,
            ),
            relationship if has_details else old.interfaces,
            written.given("node_filter") or old.node_filter,
            occurrences,
        )


def key_of(capability: str, name: str) -> str:
    return f"{capability}/{name}"


def implemented(interfaces: dict[str, Interface]) -> dict[str, Operation]:
    """The operations that do something, as `Interface.operation`, each with the inputs of its interface too."""
    return {
        f"{name}.{key}": operation._replace(inputs=interface.inputs | operation.inputs)
        for name, interface in interfaces.items()
        for key, operation in interface.operations.items()
        if operation.implementation.primary
    }
