"""Reads one topology: the service's own, or one that substitutes for a node."""

from __future__ import annotations

from typing import TypeVar

from heat_like.template.limits.budget import current_budget
from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.model.entities import Collection, Entity, NodeTemplate
from heat_like.template.tosca.snippets import Written, as_map, entries, items, named_items, text_of
from heat_like.template.tosca.typesystem.fields import Field, read_field
from heat_like.template.tosca.typesystem.library import Library

TOPOLOGY = "topology_template"
_TOPOLOGY_KEYS = (
    "description",
    "inputs",
    "node_templates",
    "relationship_templates",
    "groups",
    "policies",
    "outputs",
    "substitution_mappings",
    "workflows",
)
_SHARED_KEYS = ("type", "description", "metadata", "properties")
_KEYS = {
    "node": (
        *_SHARED_KEYS,
        *("attributes", "directives", "requirements", "capabilities", "interfaces", "artifacts", "node_filter", "copy"),
    ),
    "relationship": (*_SHARED_KEYS, "attributes", "interfaces", "copy"),
    "group": (*_SHARED_KEYS, "attributes", "members", "targets", "interfaces"),
    "policy": (*_SHARED_KEYS, "targets", "triggers"),
}

_Kind = TypeVar("_Kind", bound=Entity)


class Part:
    """`outer` is the node that it substitutes for. `unusable` names templates whose faults have been reported.

    `fed_inputs` gives the property of `outer` behind an input, and `fed_requirements` the requirement of `outer`
    behind a node's requirement.
    """

    def __init__(self, sections: list[Written], library: Library, report: Report, outer: NodeTemplate | None) -> None:
        self._library, self._report, self.outer = library, report, outer
        self._sections = [as_map(section, TOPOLOGY, _TOPOLOGY_KEYS, report) for section in sections]
        self.prefix: str = f"{outer.full_name}." if outer else ""
        self.depth: int = outer.part.depth + 1 if outer else 0
        self.mappings = sections[0].given("substitution_mappings") if sections else None
        self.fed_inputs: dict[str, str] = {}
        self.fed_requirements: dict[tuple[str, str], str] = {}
        self.unusable: set[str] = set()
        self.inputs = read_inputs(sections, library, report)
        self.outputs, self.workflows = self._merged("outputs"), self._merged("workflows")
        self.nodes = self._read("node_templates", "node", NodeTemplate)
        self.relationship_templates = self._read("relationship_templates", "relationship", Entity)
        self.groups = self._read("groups", "group", Collection)
        self.policies = self._read("policies", "policy", Collection)
        for collection in (*self.groups.values(), *self.policies.values()):
            self._gather_nodes(collection)

    def nodes_named(self, named: Written, what: str, report: Report) -> list[NodeTemplate]:
        """A node, or the members of a group."""
        if (name := text_of(named, what, report)) is None or name in self.unusable:
            return []
        if name in self.nodes or name in self.groups:
            return [self.nodes[name]] if name in self.nodes else self.groups[name].nodes
        message = f'there is no node or group named "{name}"'
        report.error(unknown_name(message, name, [*self.nodes, *self.groups], named.where))
        return []

    def _merged(self, key: str) -> dict[str, Written]:
        return merged(self._sections, key, self._report)

    def _read(self, key: str, kind: str, make: type[_Kind]) -> dict[str, _Kind]:
        report, library, found, budget = self._report, self._library, {}, current_budget()
        templates = self._merged(key)
        for name, written in templates.items():
            budget.add_resource()
            budget.tick()
            what = f'the {kind} "{name}"'
            layers = [as_map(written, what, _KEYS[kind], report)]
            if "copy" in layers[0].value:
                layers = self._copied(layers[0], templates) + layers
            named = layers[-1].given("type") or layers[0].given("type")
            if named is None:
                report.error(Problem(f"{what} needs a type", written.where, on_key=True))
            if named is None or (entity_type := library.find(kind, named, report)) is None:
                self.unusable.add(name)
                continue
            # What is not laid over key by key is taken from the copy only if the template itself says nothing.
            own = layers[-1] if len(layers) == 1 else Written(layers[0].value | layers[-1].value, written.where)
            found[name] = entity = make(name, entity_type, own, self)
            for layer in layers:
                entity.assign(layer, library, report)
        return found

    def _copied(self, written: Written, templates: dict[str, Written]) -> list[Written]:
        name, where = written.get("copy")
        if (original := templates.get(str(name))) is None:
            self._report.error(unknown_name(f'there is no template "{name}" to copy', name, templates, where))
        elif original.given("copy"):
            self._report.error(Problem(f'"{name}" is a copy itself, so it cannot be copied', where))
        elif isinstance(original.value, dict):
            return [original]
        return []

    def _gather_nodes(self, collection: Collection) -> None:
        report, valid = self._report, collection.type.partners
        listed = [*items(collection.written, "members", report), *items(collection.written, "targets", report)]
        found: dict[NodeTemplate, None] = {}
        for named in listed:
            current_budget().tick()
            nodes, group = self.nodes_named(named, "a member", report), self.groups.get(str(named.value))
            found |= dict.fromkeys(nodes)
            for node in nodes if valid and not (group and any(group.type.is_a(kind.key) for kind in valid)) else ():
                if not any(node.type.is_a(kind.key) for kind in valid):
                    names = ", ".join(kind.name for kind in valid)
                    report.error(Problem(f"{collection} is only for {names}, and {node} is none", named.where))
        if not listed and collection.type.kind == "policy":
            fitting = (node for node in self.nodes.values() if not valid or any(node.type.is_a(v.key) for v in valid))
            found = dict.fromkeys(fitting)
        collection.nodes = list(found)
        for name, operation in collection.operations.items():
            report.warn(Problem(f"{name} of {collection} never runs: only nodes have operations", operation.where))


def output_value(output: Written) -> Written:
    """An output is defined as a parameter is, so a default will do for a value."""
    return output.get("value" if isinstance(output.value, dict) and "value" in output.value else "default")


def own_sections(library: Library) -> list[Written]:
    """As in xOpera, an imported topology that is no substitution becomes part of the service's."""
    tops = [Written(template.data, template.top).given(TOPOLOGY) for template in library.templates.values()]
    return [top for index, top in enumerate(tops) if top and not (index and top.given("substitution_mappings"))]


def read_inputs(sections: list[Written], library: Library, report: Report) -> dict[str, Field]:
    return {
        name: read_field(written, f'the input "{name}"', None, library, report)
        for name, written in merged(sections, "inputs", report).items()
    }


def merged(sections: list[Written], key: str, report: Report) -> dict[str, Written]:
    found: dict[str, Written] = {}
    for section in sections:
        own = named_items(section, key, report) if key == "policies" else entries(section, key, report).items()
        for name, written in own:
            if (first := found.setdefault(name, written)) is not written:
                message = f'{key} already has "{name}", at {first.where.file_and_line}'
                report.error(Problem(message, written.where, on_key=True))
    return found
