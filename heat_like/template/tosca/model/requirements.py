"""Fulfils the requirements of a node: by name, by type or through a node filter."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import Literal
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.compiled.specs import PROPERTIES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship
from heat_like.template.tosca.snippets import Written, as_map, named_items, text_of
from heat_like.template.tosca.typesystem.constraints import read_clauses, satisfies
from heat_like.template.tosca.typesystem.interfaces import InterfaceReader
from heat_like.template.tosca.typesystem.scalars import comparable
from heat_like.template.tosca.typesystem.types import Requirement, Type, key_of

if TYPE_CHECKING:
    from heat_like.template.tosca.model.parts import Part
    from heat_like.template.tosca.static import Context, StaticPass

_KEYS = ("node", "capability", "relationship", "node_filter", "occurrences")
_RELATIONSHIP_KEYS = ("type", "description", "properties", "attributes", "interfaces")


def bind_requirements(node: NodeTemplate, static: StaticPass, context: Context) -> list[Relationship]:
    report, definitions, links = static.report, node.type.requirements, []
    counts = Counter[str]()
    for name, written in named_items(node.written, "requirements", report):
        if name not in definitions:
            message = f'the type {node.type.name} has no requirement "{name}"'
            report.error(unknown_name(message, name, definitions, written.where, on_key=True))
            continue
        if (
            written.given("node_filter")
            and not written.given("node")
            and static.library.dialect.looks_up(node.type, name)
        ):
            continue
        assignment = _Assignment(node, name, written, static, context)
        made = [assignment.relationship(target, node.part) for target in assignment.targets()]
        links += made
        counts[name] += len(made) or 1
    for name, definition in definitions.items():
        if fed := node.part.fed_requirements.get((node.name, name)):
            links += _fed(node, name, fed, static, context)
        elif not definition.occurrences[0] <= counts[name] <= definition.occurrences[1]:
            fewest, most = definition.occurrences
            bound = f"at least {fewest}" if counts[name] < fewest else f"at most {most}"
            message = f'{node} must have the requirement "{name}" {bound} time(s), and has it {counts[name]}'
            message = message if counts[name] else f'{node} lacks the requirement "{name}"'
            report.error(Problem(message, node.written.where, on_key=True))
    return links


def matches(node: Entity, node_filter: Written, static: StaticPass, context: Context) -> bool:
    """A value that is not known yet is taken to match."""
    report = static.report
    node_filter = as_map(node_filter, "a node filter", (PROPERTIES, "capabilities"), report)
    tests = list(named_items(node_filter, PROPERTIES, report))
    for name, written in named_items(node_filter, "capabilities", report):
        if (capability := _capability(node, name, static.library.lookup("capability", name, written.where))) is None:
            return False
        written = as_map(written, "a capability's filter", (PROPERTIES,), report)
        tests += [(key_of(capability, key), test) for key, test in named_items(written, PROPERTIES, report)]
    for key, test in tests:
        if (field := node.type.fields[PROPERTIES].get(key)) is None:
            return False
        try:
            value, wanted = static.value(node, PROPERTIES, key).node, static.fold(test, context)
        except BadValue as error:
            report.error(error.problem("node_filter", test.where, False))
            return False
        if isinstance(value, Literal) and isinstance(wanted, Literal):
            clauses = read_clauses(Written(wanted.value, test.where), field.primitive, report, or_value=True)
            if value.value is None or not satisfies(value.value, clauses, field.primitive):
                return False
    return True


class _Assignment:
    def __init__(self, node: NodeTemplate, name: str, written: Written, static: StaticPass, context: Context) -> None:
        self._node, self._name, self._static, self._context = node, name, static, context
        self._report, self._library = static.report, static.library
        self._definition: Requirement = node.type.requirements[name]
        self._is_short = not isinstance(written.value, dict | None)
        self._written = written if self._is_short else as_map(written, f'the requirement "{name}"', _KEYS, self._report)
        self._capability_name = text_of(self._written.given("capability"), "a capability", self._report)
        by_type = self._capability_name and self._library.lookup("capability", self._capability_name, written.where)
        self._capability_type = by_type or (None if self._capability_name else self._definition.capability)

    def targets(self) -> list[NodeTemplate]:
        part, named = self._node.part, self._written if self._is_short else self._written.given("node")
        name, kind = text_of(named, "a requirement's node", self._report), self._definition.node
        if named and name in part.nodes:
            self._check(part.nodes[name], named)
            return [part.nodes[name]]
        if named and (kind := self._library.lookup("node", str(name), named.where)) is None:
            if name is not None and name not in part.unusable:
                message = f'there is no node or node type named "{name}"'
                self._report.error(unknown_name(message, name, part.nodes, named.where))
            self._node.unbound.add(self._name)
            return []
        return self._choose(kind)

    def relationship(self, target: NodeTemplate, part: Part) -> Relationship:
        """`part` is the topology in which the assignment is written."""
        node, definition, library, report = self._node, self._definition, self._library, self._report
        given = self._written.given("relationship")
        inline = (
            as_map(given, "a relationship", _RELATIONSHIP_KEYS, report) if given and type(given.value) is dict else None
        )
        named = inline.given("type") if inline else given
        template = part.relationship_templates.get(str(named.value)) if named else None
        kind = template.type if template else None
        if named and not template and str(named.value) not in part.unusable:
            kind = library.find("relationship", named, report)
        kind = kind or definition.relationship or library.lookup("relationship", "tosca:Root", definition.where)
        assert kind is not None
        name = template.name if template else f"{node.name}-{self._name}-{target.name}"
        link = Relationship(name, kind, inline or Written({}, self._written.where), part)
        link.assignment = Written({}, self._written.where) if self._is_short else self._written
        link.source, link.requirement, link.template = node, self._name, template
        link.target, link.capability = target, _capability(target, self._capability_name, self._capability_type)
        while link.capability in link.target.stand_ins:
            node.after.append(link.target)
            link.target, link.capability = link.target.stand_ins[link.capability]
        if definition.interfaces:
            link.refine(definition.interfaces, InterfaceReader(library, report, is_template=False))
        for layer in filter(None, (template.written if template else None, inline)):
            link.assign(layer, library, report)
        if not kind.is_normative and kind.partners and not any(_offers(target, valid) for valid in kind.partners):
            report.warn(Problem(f"{target} is not among the valid_target_types of {kind.name}", self._written.where))
        return link

    def _check(self, target: NodeTemplate, named: Written) -> None:
        subject, definition = f'the requirement "{self._name}" of {self._node}', self._definition
        capability = _capability(target, self._capability_name, self._capability_type)
        if wanted := self._capability_name or (self._capability_type and self._capability_type.name):
            if capability is None:
                self._report.error(
                    Problem(f"{subject} needs the capability {wanted}, which {target} lacks", named.where)
                )
                return
            sources = target.type.capabilities[capability].sources
            if sources and not any(self._node.type.is_a(kind.key) for kind in sources):
                message = f'{self._node} is not among the valid_source_types of the capability "{capability}"'
                self._report.warn(Problem(message, named.where))
        # xOpera lets any node pass, and its users host software on nodes of their own types.
        if definition.node and not definition.node.is_normative and not target.type.is_a(definition.node.key):
            self._report.warn(Problem(f"{subject} is for a {definition.node.name}, and {target} is none", named.where))
        if not self._passes_filters(target):
            self._report.error(Problem(f"{target} does not pass the node_filter of {subject}", named.where))

    def _choose(self, kind: Type | None) -> list[NodeTemplate]:
        fitting, where, most = [], self._written.where, 1
        for node in self._node.part.nodes.values():
            self._static.budget.tick()
            is_of_kind = node is not self._node and (kind is None or node.type.is_a(kind.key))
            is_able = not (self._capability_name or self._capability_type)
            is_able = is_able or _capability(node, self._capability_name, self._capability_type) is not None
            if is_of_kind and is_able and self._passes_filters(node):
                fitting.append(node)
        if occurrences := self._written.given("occurrences"):
            try:
                most = comparable(occurrences.value, "range")[1]
            except BadValue as error:
                self._report.error(error.problem("occurrences", occurrences.where, False))
        subject = f'the requirement "{self._name}" of {self._node}'
        if not fitting:
            self._node.unbound.add(self._name)
            self._static.deferred.append(Problem(f"no node of the topology fulfils {subject}", where, on_key=True))
        elif len(fitting) > most:
            fitting = fitting[:most]
            names = ", ".join(node.name for node in fitting)
            self._report.warn(Problem(f"several nodes fulfil {subject}; it gets {names}", where, on_key=True))
        return fitting

    def _passes_filters(self, node: NodeTemplate) -> bool:
        filters = filter(None, (self._definition.node_filter, self._written.given("node_filter")))
        return all(matches(node, node_filter, self._static, self._context) for node_filter in filters)


def _fed(node: NodeTemplate, name: str, outer_name: str, static: StaticPass, context: Context) -> list[Relationship]:
    """A requirement that the substituted node's own fulfils."""
    if (outer := node.part.outer) is None or outer_name in outer.unbound:
        node.unbound.add(name)
        return []
    links = []
    for link in static.relationships(outer):
        if link.requirement == outer_name:
            link.operations = {}  # they run for the node that stands in
            chosen = {key: value for key, value in link.assignment.value.items() if key == "relationship"}
            assignment = _Assignment(node, name, Written(chosen, link.assignment.where), static, context)
            links.append(assignment.relationship(link.target, link.part))
    return links


def _capability(node: Entity, name: str | None, kind: Type | None) -> str | None:
    """The capability of that name, or else the first of that type."""
    if name in node.type.capabilities:
        return name
    return next((key for key, own in node.type.capabilities.items() if kind and own.type.is_a(kind.key)), None)


def _offers(node: NodeTemplate, kind: Type) -> bool:
    return node.type.is_a(kind.key) or _capability(node, None, kind) is not None
