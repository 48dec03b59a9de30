"""Finds what a path names in a TOSCA topology."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from heat_like.explain.descent import Section, into_data, into_entry, into_snippet, into_value
from heat_like.explain.leads import Lead
from heat_like.explain.paths import Cursor
from heat_like.explain.snippets import Snippet
from heat_like.explain.tosca.functions import EntityTracer
from heat_like.explain.tosca.nodes import Nodes, Owner
from heat_like.template.evaluator.nodes import entries_of
from heat_like.template.loading.source import Where
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, OUTPUTS, PROPERTIES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.types import key_of

Entries = dict[str, Callable[[Cursor], Lead]]


def topology_sections(nodes: Nodes) -> list[Section]:
    """The outputs first. A node's name stands for its first instance, and `NAME.1` for its second."""
    part = nodes.topology.part
    owners = {node.full_name: Owner(node, {}) for node in nodes.topology.nodes}
    owners |= {name: Owner(one.node, one.lineage, name) for name, one in nodes.instances.items()}

    def section(name: str, words: tuple[str, ...], entities: dict[str, Owner]) -> Section:
        def enter(key: str, cursor: Cursor) -> Lead:
            return _Entity(nodes, entities[key]).enter(cursor)

        return Section(name, words, entities, enter, is_list=name == "policies")

    def output(name: str, cursor: Cursor) -> Lead:
        tracer, snippet = nodes.output_parts(name)
        text = part.outputs[name].given("description")
        if not _skip_long_form(cursor, snippet) and text and cursor.take_word("description"):
            return into_data(cursor, f"{nodes.stack.prefix}outputs.{name}.description", *text, tracer)
        return into_snippet(cursor, partial(nodes.output, name), tracer, snippet)

    others: dict[str, Mapping[str, Entity]] = {
        "policies": part.policies,
        "groups": part.groups,
        "relationship_templates": part.relationship_templates,
    }
    words = ("nodes", "node", "node_template", *(() if nodes.is_translated else ("resources", "resource")))
    return [
        Section("outputs", (), part.outputs, output),
        section("node_templates", words, owners),
        *(section(name, (), {key: Owner(one, {}) for key, one in own.items()}) for name, own in others.items() if own),
    ]


def _skip_long_form(cursor: Cursor, snippet: Snippet) -> bool:
    """Where a value stands under `value` or `default`, a path may say so or not."""
    if cursor.peek(entries_of(snippet.node) or ()) and snippet.where.path[-1] != cursor.word:
        return True
    return snippet.where.path[-1] in ("value", "default") and cursor.take_word(str(snippet.where.path[-1]))


class _Entity:
    """The paths below a node, a relationship, a policy or a group."""

    def __init__(self, nodes: Nodes, owner: Owner) -> None:
        self._nodes, self._owner, self._entity = nodes, owner, owner.entity
        self._name, self._where = nodes.name_of(owner), owner.entity.written.where
        self._tracer = EntityTracer(nodes, owner.entity.part, owner.entity, owner.lineage)

    def enter(self, cursor: Cursor) -> Lead:
        entity, parts = self._entity, self._parts()
        if not cursor:
            shown = [name for name in (PROPERTIES, "capabilities", "interfaces") if name in entity.written.value]
            has_defaults = any("/" not in key for key in self._nodes.topology.keys_of(entity, PROPERTIES))
            shown[:0] = [PROPERTIES] if has_defaults and PROPERTIES not in shown else []
            lead = Lead("section", self._name, self._where, note=entity.type.name)
            lead.sources = lambda: [parts[one](cursor) for one in shown]
            return lead
        if entity.interfaces and cursor.peek(parts) is None and cursor.peek(entity.interfaces):
            return parts["interfaces"](cursor)
        # A property, an attribute or a capability needs no section before it.
        short: Entries = {**self._values(ATTRIBUTES, ""), **self._values(PROPERTIES, "")}
        short = {name: partial(self._capability, name) for name in entity.type.capabilities} | short
        return into_entry(cursor, self._name, self._where, short | parts)

    def _parts(self) -> Entries:
        entity = self._entity
        parts: Entries = {
            key: partial(self._data, key, entity.written.get(key))
            for key in entity.written.value
            if key != "relationship"
        }
        listed: dict[str, Entries] = {
            "capabilities": {name: partial(self._capability, name) for name in entity.type.capabilities},
            "interfaces": {name: partial(self._interface, name) for name in entity.interfaces},
        }
        parts |= {name: partial(self._listed, name, entries) for name, entries in listed.items() if entries}
        parts |= {section: partial(self._section, section, "") for section in (PROPERTIES, ATTRIBUTES)}
        if isinstance(entity, NodeTemplate):
            if entity.relationships:  # else they are only what is written
                parts["requirements"] = partial(self._requirements, entity.relationships)
            if inner := entity.inner:
                inputs: Entries = {name: partial(self._input, inner, name) for name in inner.inputs}
                parts["inputs"] = partial(self._listed, "inputs", inputs)
        return parts

    def _listed(self, path: str, entries: Entries, cursor: Cursor) -> Lead:
        """With no more of the path, only the entries that the template writes, if it writes any."""
        written = self._entity.written.get(path).value
        if not cursor and isinstance(written, dict) and written.keys() <= entries.keys():
            entries = {name: entries[name] for name in written}
        return into_entry(cursor, f"{self._name}.{path}", self._where.at(*path.split(".")), entries)

    def _data(self, key: str, written: Written, cursor: Cursor) -> Lead:
        return into_data(cursor, f"{self._name}.{key}", *written, self._tracer, self._nodes.hidden_in(*written))

    def _input(self, inner: Part, name: str, cursor: Cursor) -> Lead:
        """Of the topology that is substituted for this node."""
        return into_value(cursor, lambda focus: self._nodes.input(inner, name, focus, self._owner.lineage))

    def _capability(self, name: str, cursor: Cursor) -> Lead:
        if cursor.take_word(ATTRIBUTES):
            return self._section(ATTRIBUTES, name, cursor)
        is_property = cursor.take_word(PROPERTIES) or cursor.peek(self._values(PROPERTIES, name))
        section = ATTRIBUTES if not is_property and cursor.peek(self._values(ATTRIBUTES, name)) else PROPERTIES
        return self._section(section, name, cursor)

    def _section(self, section: str, capability: str, cursor: Cursor) -> Lead:
        values = self._values(section, capability)
        if not cursor and section == PROPERTIES:  # only those that have a value
            given = set(self._nodes.topology.keys_of(self._entity, section))
            values = {name: enter for name, enter in values.items() if _key(capability, name) in given}
        path = f"capabilities.{capability}.{section}" if capability else section
        return into_entry(cursor, f"{self._name}.{path}", self._where.at(*path.split(".")), values)

    def _values(self, section: str, capability: str) -> Entries:
        fields = self._entity.type.fields
        # Every property is an attribute too.
        keys = fields[section] if section == PROPERTIES else fields[ATTRIBUTES] | fields[PROPERTIES]
        return {
            key.rpartition("/")[2]: partial(self._value, section, key)
            for key in keys
            if key.rpartition("/")[0] == capability
        }

    def _value(self, section: str, key: str, cursor: Cursor) -> Lead:
        nodes, owner = self._nodes, self._owner
        if section != PROPERTIES and owner.instance:
            return into_value(cursor, partial(nodes.attribute, owner, section, key))
        tracer, snippet = nodes.value_parts(owner, section, key)
        return into_snippet(cursor, partial(nodes.value, owner, section, key), tracer, snippet)

    def _requirements(self, links: list[Relationship], cursor: Cursor) -> Lead:
        if cursor and (index := cursor.take_index(len(links))) is not None:
            cursor.take([links[index].requirement])
            return self._link(links[index], cursor)
        entries: Entries = {link.requirement: partial(self._link, link) for link in reversed(links)}
        return into_entry(cursor, f"{self._name}.requirements", self._where.at("requirements"), entries)

    def _link(self, link: Relationship, cursor: Cursor) -> Lead:
        owner = self._nodes.first_owner(link, self._owner.lineage)
        name, written = self._nodes.name_of(owner), link.assignment
        if not cursor or cursor.take_word("node"):
            return into_data(cursor, name, link.target.full_name, written.where, self._tracer)
        if isinstance(written.value, dict) and (key := cursor.take(written.value.keys() - {"relationship"})):
            return into_data(cursor, f"{name}.{key}", *written.get(key), self._tracer)
        cursor.take_word("relationship")
        return _Entity(self._nodes, owner).enter(cursor)

    def _interface(self, name: str, cursor: Cursor) -> Lead:
        interface = self._entity.interfaces[name]
        if cursor.take_word("inputs"):
            return self._inputs(name, interface.inputs, cursor)
        cursor.take_word("operations")
        operations = [key for key in interface.operations if cursor or f"{name}.{key}" in self._entity.operations]
        return self._listed(
            f"interfaces.{name}", {key: partial(self._operation, name, key) for key in operations}, cursor
        )

    def _operation(self, name: str, key: str, cursor: Cursor) -> Lead:
        interface, holder = self._entity.interfaces[name], f"{name}.{key}"
        operation = interface.operations[key]
        if (primary := operation.implementation.primary) and cursor.take_word("implementation"):
            cursor.take_word("primary")
            return self._data(f"interfaces.{holder}.implementation", primary.file, cursor)
        if primary and self._owner.instance and cursor.take_word("outputs"):
            returned = dict.fromkeys([*operation.outputs, *sorted(self._entity.wanted.get(holder, ()))])
            entries: Entries = {one: partial(self._value, OUTPUTS, key_of(holder, one)) for one in returned}
            return into_entry(cursor, f"{self._name}.interfaces.{holder}.outputs", operation.where, entries)
        is_whole = not cursor
        cursor.take_word("inputs")
        lead = self._inputs(holder, interface.inputs | operation.inputs, cursor, operation.where)
        if is_whole:
            lead.kind, lead.name = "operation", f"{self._name}.interfaces.{holder}"
            lead.note = str(primary.file.value) if primary else ""
        return lead

    def _inputs(self, holder: str, inputs: dict[str, Written], cursor: Cursor, where: Where | None = None) -> Lead:
        def enter(name: str, cursor: Cursor) -> Lead:
            _skip_long_form(cursor, snippet := self._nodes.snippet(inputs[name]))
            path = f"{self._name}.interfaces.{holder}.inputs.{name}"
            return into_snippet(cursor, partial(self._tracer.holder, "input", path, snippet), self._tracer, snippet)

        entries: Entries = {name: partial(enter, name) for name in inputs}
        return into_entry(cursor, f"{self._name}.interfaces.{holder}.inputs", where or self._where, entries)


def _key(capability: str, name: str) -> str:
    return key_of(capability, name) if capability else name
