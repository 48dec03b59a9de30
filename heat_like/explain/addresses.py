"""Finds what a path names in a stack, and in those nested in it."""

from __future__ import annotations

from functools import partial
from typing import Any

from heat_like.errors import HeatLikeError, suggest
from heat_like.explain.descent import Section, into_data, into_entry, into_snippet, into_value
from heat_like.explain.leads import Lead, LeadAt
from heat_like.explain.paths import Cursor, key_in, plain
from heat_like.explain.sections import Sections
from heat_like.explain.snippets import Snippet
from heat_like.resources.nested import NestedType
from heat_like.template.evaluator.nodes import NULL, MapNode, Node, entries_of
from heat_like.template.loading.source import Where

_WORDS = {
    "outputs": ("outputs", "output"),
    "parameters": ("parameters", "parameter", "params", "param", "inputs", "input"),
    "resources": ("resources", "resource"),
    "conditions": ("conditions", "condition"),
}
_TOPOLOGY = "topology_template"
_EVALUATED_FIELDS = ("metadata", "update_policy", "creation_policy", "deletion_policy", "replace_policy", "external_id")


def find(own: Sections, cursor: Cursor) -> Lead:
    """A path starts with a section, with the name of something in one, or with any other key of the template."""
    prefix, template, sections = own.stack.prefix, own.stack.scope.template, _sections(own)
    holder, where = prefix.removesuffix(".") or "the template", template.top
    others = {} if own.is_group else {key: (value, where.at(key)) for key, value in template.data.items()}
    if own.nodes:
        cursor.take_word(_TOPOLOGY, "topology")
        topology, where = others.pop(_TOPOLOGY, ({}, where))
        others |= {key: (value, where.at(key)) for key, value in (topology or {}).items()}
    if not cursor:
        example = next((f"{one.name}.{name}" for one in sections for name in one.entries), "outputs.url")
        raise HeatLikeError(f"name a part of {holder}, such as {example}")
    is_named = any(cursor.peek(section.entries) for section in sections)
    for section in sections:
        # A resource that is called "output" wins over that short form, but not over a section.
        if cursor.take_word(section.name, *(() if is_named else section.words)):
            return _in_section(section, cursor, prefix + section.name, where.at(section.name))
    if is_named:
        return _by_name_alone(own, cursor, sections)
    if key := next((key for key in others if cursor.take_word(key)), None):
        veil = own.nodes.hidden_in(*others[key]) if own.nodes else False
        return into_data(cursor, prefix + key, *others[key], own.tracer, veil)
    known = list(dict.fromkeys([*(section.name for section in sections), *others]))
    names = (name for section in sections for name in section.entries)
    raise cursor.lost(holder, known, suggest(cursor.word, names))


def _sections(own: Sections) -> list[Section]:
    scope, template = own.stack.scope, own.stack.scope.template
    resources = Section(
        template.resources_section or "resources", _WORDS["resources"], own.resources, partial(_resource, own)
    )
    if own.is_group:
        return [resources._replace(name="resources")]
    name, pseudo = template.parameters_section or "inputs", scope.parameters.keys() - scope.declared.keys()
    parameters = Section(name, _WORDS["parameters"], scope.parameters, partial(_parameter, own), pseudo)
    if own.nodes:
        from heat_like.explain.tosca.addresses import topology_sections

        outputs, *others = topology_sections(own.nodes)
        return [outputs._replace(words=_WORDS["outputs"]), parameters, *others, *([resources] if own.resources else [])]
    sections = [Section(template.outputs_section, _WORDS["outputs"], own.outputs, partial(_output, own))]
    name, conditions = template.conditions_section, scope.definitions.conditions
    sections += [parameters, resources, Section(name, _WORDS["conditions"], conditions, partial(_condition, own))]
    return [section for section in sections if section.name]  # an old version has no conditions


def _in_section(section: Section, cursor: Cursor, path: str, where: Where) -> Lead:
    names = [name for name in section.entries if name not in section.unlisted or cursor.peek([name])]
    if section.is_list and not cursor.peek(names) and (index := cursor.take_index(len(names))) is not None:
        cursor.take([names[index]])
        return section.enter(names[index], cursor)
    return into_entry(cursor, path, where, {name: partial(section.enter, name) for name in names})


def _by_name_alone(own: Sections, cursor: Cursor, sections: list[Section]) -> Lead:
    found = [(section, name) for section in sections if (name := cursor.peek(section.entries))]
    longest = max(len(name) for _, name in found)
    found = [(section, name) for section, name in found if len(name) == longest]
    if own.nodes and len(found) > 1 and found[-1][0].name == "resources":
        found.pop()  # a node, and the resource that it is translated to
    if len(found) > 1:
        meanings = " or ".join(f"{own.stack.prefix}{section.name}.{name}" for section, name in found)
        raise HeatLikeError(f'"{found[0][1]}" may mean {meanings}')
    section = found[0][0]
    return section.enter(cursor.expect(section.entries, section.name), cursor)


def _output(own: Sections, name: str, cursor: Cursor) -> Lead:
    """The word `value` may be left out. A key of a map that is written there wins over the output's other fields."""
    definition, template, snippet = own.outputs[name], own.stack.scope.template, own.output_snippet(name)
    keys, path, where = template.resource_keys, f"{own.stack.prefix}{template.outputs_section}.{name}", definition.where
    lead_at: LeadAt = partial(own.output, name)
    if not cursor.take_word(template.output_value_key) and not cursor.peek(entries_of(snippet.node) or ()):
        if definition.condition and cursor.take_word(key := keys.condition):
            return _in_condition(own, cursor, f"{path}.{key}", definition.condition, where.at(key))
        if definition.description and cursor.take_word(key := keys.description):
            return into_data(cursor, f"{path}.{key}", definition.description, where.at(key), own.tracer)
        if definition.export and cursor.take_word("Export"):
            snippet = Snippet(MapNode.of({"Name": definition.export}), where.at("Export"))
            lead_at = partial(own.tracer.holder, "field", f"{path}.Export", snippet)
    return into_snippet(cursor, lead_at, own.tracer, snippet)


def _parameter(own: Sections, name: str, cursor: Cursor) -> Lead:
    """A key of its value wins over one of its declaration."""
    scope, lead_at = own.stack.scope, partial(own.parameter, name)
    if cursor and (parameter := scope.declared.get(name)) and parameter.where.source is scope.template.document.source:
        declaration: Any = scope.template.data
        for step in parameter.where.path:
            declaration = declaration[step]
        is_of_value = name not in scope.bindings.hidden and key_in(scope.parameters[name], cursor.word) is not None
        if not is_of_value and (key := cursor.take(declaration or ())):
            is_hidden, path = parameter.hidden and key == parameter.default_key, f"{lead_at(()).name}.{key}"
            return into_data(cursor, path, declaration[key], parameter.where.at(key), own.tracer, is_hidden)
    return into_value(cursor, lead_at)


def _condition(own: Sections, name: str, cursor: Cursor) -> Lead:
    lead = own.tracer.named_condition(name)
    return _in_condition(own, cursor, lead.name, *own.stack.scope.definitions.conditions[name]) if cursor else lead


def _in_condition(own: Sections, cursor: Cursor, path: str, node: Node, where: Where) -> Lead:
    if not cursor:
        return own.tracer.condition(Snippet(node, where))
    snippet = own.tracer.written_condition(node, where)
    return into_snippet(cursor, partial(own.tracer.holder, "condition", path, snippet), own.tracer, snippet)


def _resource(own: Sections, name: str, cursor: Cursor) -> Lead:
    """The path goes on with one of the resource's fields, or with a name alone."""
    stack, definition, keys = own.stack, own.resources[name], own.stack.plan.keys
    if not cursor:
        return own.resource(name)
    if cursor.take_word(keys.properties):
        return _property(own, name, cursor)
    if cursor.take_word("attributes"):
        return _attribute(own, name, cursor)
    if definition.condition and cursor.take_word(keys.condition):
        path = f"{stack.name_of(name)}.{keys.condition}"
        return _in_condition(own, cursor, path, definition.condition, definition.where.at(keys.condition))
    for field in _EVALUATED_FIELDS:
        if getattr(definition, field) is not NULL and cursor.take_word(getattr(keys, field)):
            return into_snippet(cursor, partial(own.field, name, field), own.tracer, own.field_snippet(name, field))
    data = {
        keys.type: definition.type_name,
        keys.depends_on: [*definition.depends_on],
        keys.description: definition.description,
    }
    if key := next((key for key, value in data.items() if value and cursor.take_word(key)), None):
        return into_data(cursor, f"{stack.name_of(name)}.{key}", data[key], definition.where.at(key), own.tracer)
    return _in_resource(own, name, cursor)


def _in_resource(own: Sections, name: str, cursor: Cursor) -> Lead:
    """In order: a section of the nested stack, a given property, a name in that stack, an attribute, a default."""
    stack, keys, kind, inner = own.stack, own.stack.plan.keys, own.stack.kind(name), own.child(name)
    written, sections = entries_of(own.properties_snippet(name).node) or {}, _sections(inner) if inner else []
    names = [word for section in sections for word in (section.name, *section.entries)]
    if inner and plain(cursor.word) in {plain(word) for one in sections for word in (one.name, *one.words)}:
        return find(inner, cursor)
    if cursor.peek(written):
        return _property(own, name, cursor)
    if inner and (cursor.peek(names) or (not inner.is_group and cursor.peek(inner.stack.scope.template.data))):
        return find(inner, cursor)
    if kind and cursor.peek(kind.attributes):
        return _attribute(own, name, cursor)
    if kind and cursor.peek(kind.properties):
        return _property(own, name, cursor)
    names = [name for name in names if not any(name in section.unlisted for section in sections)]
    known = [keys.properties, "attributes", keys.type, *written, *(kind.attributes if kind else ()), *names]
    raise cursor.lost(stack.name_of(name), list(dict.fromkeys(known)))


def _property(own: Sections, name: str, cursor: Cursor) -> Lead:
    kind, snippet = own.stack.kind(name), own.properties_snippet(name)
    written = entries_of(snippet.node)
    if cursor and kind and written is not None and not cursor.peek(written):
        key = cursor.expect([*written, *kind.properties], own.property(name, ()).name)
        return into_value(cursor, partial(own.default, name, key))
    return into_snippet(cursor, partial(own.property, name), own.tracer, snippet)


def _attribute(own: Sections, name: str, cursor: Cursor) -> Lead:
    kind, inner = own.stack.kind(name), own.child(name)
    if not cursor:
        return own.attribute(name, ())
    known = list(dict.fromkeys([*(kind.attributes if kind else ()), *own.attribute_names(name)]))
    if inner:
        is_open = inner.is_group or cursor.word.startswith("resource.")
    else:
        is_open = kind is None or kind.ignores_properties or kind.has_open_attributes or isinstance(kind, NestedType)
    if (key := cursor.take(known)) is None and not is_open:
        raise cursor.lost(f"{own.stack.name_of(name)}.attributes", known)
    path = [key or cursor.take_any()]
    # A group asks each member for all that comes before a member's index or name.
    while inner and inner.is_group and cursor and not (cursor.is_at_index or cursor.peek(inner.resources)):
        path.append(cursor.take_any())
    return into_value(cursor, partial(own.attribute, name, tuple(path)))
