"""The functions that read the topology. The static pass settles whom each one means."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from heat_like.secrecy import within
from heat_like.template.evaluator.function import BadValue, Function, form_of
from heat_like.template.evaluator.nodes import NULL, Failed, ListNode, Literal, MapNode, Node, Unknown, walk
from heat_like.template.evaluator.references import check_path
from heat_like.template.evaluator.simulating import is_simulated
from heat_like.template.scope import Scope
from heat_like.template.tosca.compiled.expressions import Pick, Read
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, OUTPUTS, PROPERTIES
from heat_like.template.tosca.files.locating import in_repository
from heat_like.template.tosca.model.entities import HOSTED_ON, Collection, Entity, NodeTemplate, Relationship, field_of
from heat_like.template.tosca.static import Context, Use
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.interfaces import interface_named
from heat_like.template.tosca.typesystem.library import unknown_repository
from heat_like.template.tosca.typesystem.types import key_of


class _Found(NamedTuple):
    entity: Entity
    section: str
    key: str
    path: list[Any]


class _Lookup(Function):
    is_pure = False
    usage: ClassVar[str]
    fewest: ClassVar[int] = 1
    most: ClassVar[float] = float("inf")

    def check(self) -> None:
        form = form_of(self.arguments)
        if not self.fewest <= (len(form) if isinstance(form, list) else 1) <= self.most:
            raise BadValue(f"it takes {self.usage}")

    def fold(self, scope: Scope) -> Node:
        assert isinstance(scope, Context)
        scope.budget.tick()
        arguments = self.arguments.fold(scope)
        try:
            if type(arguments) is Literal:
                given = arguments.value if isinstance(arguments.value, list) else [arguments.value]
                if not self.fewest <= len(given) <= self.most:
                    raise BadValue(f"it takes {self.usage}")
                check_path(given)
                return self.look_up(given, scope)
            if any(type(part) is Read for part in walk(arguments)):
                raise BadValue("its arguments cannot come from a running node")
        except BadValue as error:
            return Failed(
                error.problem(self.name, self.where, type(arguments) is Literal and bool(arguments.secrecy)), self
            )
        return next((part for part in walk(arguments) if isinstance(part, Failed)), self.with_arguments(arguments))

    def call(self, arguments: Any, evaluation: Any) -> Any:
        raise BadValue("its arguments must be known before anything runs")

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        raise NotImplementedError

    def subjects(self, name: str, context: Context) -> Iterator[Sequence[Entity]]:
        """Whom a name may mean: the first of these that has what is asked for. It gives at least one, or raises."""
        if name in ("SELF", "SOURCE", "TARGET", "HOST"):
            return _keyword(name, context)
        part = context.part
        for named in (part.nodes, part.relationship_templates, part.policies, part.groups):
            if name in named:
                return iter([[named[name]]])
        if name in part.unusable:
            return iter([[]])
        for kind, templates in (("node", part.nodes), ("policy", part.policies)):
            if wanted := context.static.library.lookup(kind, name, self.where):
                of_type = [entity for entity in templates.values() if entity.type.is_a(wanted.key)]
                of_type = [entity for entity in of_type if entity.type is wanted] or of_type
                own = [e for e in of_type if isinstance(e, Collection) and not {*context.selves}.isdisjoint(e.nodes)]
                if not of_type:
                    raise BadValue(f"there is no {kind} of the type {{}}", name)
                return iter([own or of_type])
        known = [*part.nodes, *part.relationship_templates, *part.policies, *part.groups, "SELF", "HOST"]
        raise BadValue("there is no node, relationship, policy or type named {}", name, near=known)


class GetInput(_Lookup):
    """`get_input: name` gives an input; `[name, key or index, ...]` gives a part of it."""

    usage = "a name, or a list [name, key or index, ...]"

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        name = str(arguments[0])
        return _pick(context.static.input(name, context), arguments[1:], context.part.inputs.get(name))


class GetProperty(_Lookup):
    """`get_property: [node, capability or requirement if any, property, key or index, ...]`."""

    usage, fewest = "a list [node, property, ...]", 2
    sections: ClassVar[tuple[str, ...]] = (PROPERTIES,)

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        name, rest, tried = str(arguments[0]), arguments[1:], list[Entity]()
        for group in self.subjects(name, context):
            answers = [self._search(entity, rest, context) for entity in group]
            if name == "TARGET" and answers == [None] and isinstance(link := context.selves[-1], Relationship):
                answers = [self._search(link.target, [link.capability or "", *rest], context)]  # its capability
            if not group or any(answer is not None for answer in answers):
                found = [item for answer in answers for item in answer or ()]
                is_open = not group or any(isinstance(e, NodeTemplate) and str(rest[0]) in e.unbound for e in group)
                return Unknown() if is_open else self._value(found, context)
            tried += group
        kind, what = tried[0].type, "property" if self.sections == (PROPERTIES,) else "attribute"
        is_through = len(rest) > 1 and (rest[0] in kind.capabilities or rest[0] in kind.requirements)
        near = [key.rpartition("/")[2] for section in self.sections for key in kind.fields[section]]
        whom = f"no host of {context.selves[0]} has the" if name == "HOST" else f"{tried[0]} has no"
        through = " under {}" if is_through else ""
        raise BadValue(f"{_braceless(whom)} {what} {{}}{through}", rest[is_through], rest[0], near=near)

    def _value(self, found: list[_Found], context: Context) -> Node:
        values = [
            _pick(context.static.read(entity, section, key, context), path, field_of(entity, section, key))
            for entity, section, key, path in found
        ]
        return values[0] if len(values) == 1 else ListNode.of(values) if values else NULL

    def _search(self, entity: Entity, rest: list[Any], context: Context) -> list[_Found] | None:
        """None if the entity has no such value; nothing if the way leads through a requirement without a target."""
        name, path = str(rest[0]), rest[1:]
        if path and (found := self._own(entity, name, path)):
            return [found]
        if path and isinstance(entity, NodeTemplate) and name in entity.type.requirements:
            links = [link for link in context.static.relationships(entity) if link.requirement == name]
            answers = [
                self._own(link.target, link.capability or "", path)
                or self._own(link.target, "", path)
                or (self._own(link.target, str(path[0]), path[1:]) if path[1:] else None)
                or self._own(link, "", path)
                for link in links
            ]
            if any(answers) or not (links or self._own(entity, "", rest)):
                return list(filter(None, answers))
        found = self._own(entity, "", rest)
        return [found] if found else None

    def _own(self, entity: Entity, capability: str, rest: list[Any]) -> _Found | None:
        while isinstance(entity, NodeTemplate) and capability in entity.stand_ins:
            entity, capability = entity.stand_ins[capability]
        key = key_of(capability, str(rest[0])) if capability else str(rest[0])
        is_declared = any(key in entity.type.fields[section] for section in self.sections)
        return _Found(entity, self.sections[0], key, rest[1:]) if is_declared else None


class GetAttribute(GetProperty):
    """`get_attribute: [node, capability or requirement if any, attribute, key or index, ...]`, as it is just then."""

    usage = "a list [node, attribute, ...]"
    sections = (ATTRIBUTES, PROPERTIES)

    def _value(self, found: list[_Found], context: Context) -> Node:
        running = [(one, item) for item in found for one in _running(item.entity, context)]
        if not running:
            kept = [
                item if item.key in item.entity.type.fields[ATTRIBUTES] else item._replace(section=PROPERTIES)
                for item in found
            ]
            return super()._value(kept, context)
        return Read([(entity, item.section, item.key) for entity, item in running], found[0].path)


class GetOperationOutput(_Lookup):
    """`get_operation_output: [node, interface, operation, name]` gives what an operation returned when it last ran."""

    usage, fewest, most = "a list [node, interface, operation, name]", 4, 4

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        name, interface, operation, output = map(str, arguments)
        for group in self.subjects(name, context):
            targets = []
            for entity in (one for named in group for one in _running(named, context)):
                key = f"{interface_named(interface, entity.interfaces, self.where, context.static.library)}.{operation}"
                if key in entity.operations:
                    entity.wanted.setdefault(key, set()).add(output)
                    targets.append((entity, OUTPUTS, key_of(key, output)))
            if targets or not group:
                return Read(targets, [])
        raise BadValue("{1} has no implementation of {0}", f"{interface}.{operation}", name)


class GetArtifact(_Lookup):
    """`get_artifact: [node, artifact, location, remove]` gives the path at which an operation finds the file."""

    usage, fewest, most = "a list [node, artifact, location, remove], of which the last two may be left out", 2, 4

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        name, wanted, location, remove = [*arguments, None, None][:4]
        entities = [entity for group in self.subjects(str(name), context) for entity in group]
        if not entities:
            return Unknown()
        if (artifact := next((e.artifacts[wanted] for e in entities if wanted in e.artifacts), None)) is None:
            raise BadValue(f"{_braceless(entities[0])} has no artifact {{}}", wanted, near=entities[0].artifacts)
        file, definition, repositories = artifact.file.value, artifact.definition, context.static.library.repositories
        if definition.given("repository") or "://" in file:
            if (url := in_repository(file, definition, repositories)) is None:
                return Failed(unknown_repository(definition, repositories), self)
            return Literal(url)
        path = None if location == "LOCAL_FILE" else location or definition.get("deploy_path").value
        context.uses.append(Use(artifact, str(path) if path else None, str(remove).lower() == "true"))
        return Literal(str(path) if path else posixpath.basename(file.rstrip("/")))


class GetNodesOfType(_Lookup):
    """`get_nodes_of_type: type` gives the names of the node templates of that type, or of one derived from it."""

    usage, most = "the name of a node type", 1

    def look_up(self, arguments: list[Any], context: Context) -> Node:
        if (kind := context.static.library.lookup("node", str(arguments[0]), self.where)) is None:
            known = {node.type.name for node in context.part.nodes.values()}
            raise BadValue("there is no node type {}", arguments[0], near=known)
        return Literal([name for name, node in context.part.nodes.items() if node.type.is_a(kind.key)])


def _keyword(word: str, context: Context) -> Iterator[Sequence[Entity]]:
    if not context.selves:
        raise BadValue(f"{word} means nothing here: name a node")
    own = context.selves[-1]
    if word == "SELF":
        yield from ([entity] for entity in context.selves)
    elif word != "HOST":
        if not isinstance(own, Relationship):
            raise BadValue(f"{word} means something only in a relationship")
        yield [own.source if word == "SOURCE" else own.target]
    else:
        chain = [own.source if isinstance(own, Relationship) else own]
        while isinstance(last := chain[-1], NodeTemplate):
            context.budget.tick()
            links = context.static.relationships(last)
            host = next((link.target for link in links if link.type.is_a(HOSTED_ON)), None)
            if host is None or host in chain:
                if last.unbound:  # its host is yet to be chosen
                    yield []
                break
            chain.append(host)
            yield [host]
        if len(chain) == 1:
            raise BadValue(f"{own} has no host")


def _running(entity: Entity, context: Context) -> Sequence[Entity]:
    """The entities that have instances. A relationship template stands for the relationships made from it."""
    if isinstance(entity, NodeTemplate | Relationship):
        return [entity]
    if isinstance(entity, Collection):
        return []
    links = (link for node in entity.part.nodes.values() for link in context.static.relationships(node))
    return [link for link in links if link.template is entity]


def _pick(node: Node, path: list[Any], field: Field | None) -> Node:
    """A dead end is an error, unless it is an optional property that has no value."""
    for index, step in enumerate(path):
        if not isinstance(node, Literal | MapNode | ListNode) or is_simulated(getattr(node, "value", None)):
            return Pick(node, path[index:])
        parts: Any = node.value if isinstance(node, Literal) else node.items
        if isinstance(parts, dict) and str(step) in parts:
            item = parts[str(step)]
        elif isinstance(parts, list) and type(step) is int and -len(parts) <= step < len(parts):
            item = parts[step]
        elif parts is None or (field and field.type and str(step) in field.type.properties):
            return NULL
        else:
            raise BadValue("the value has no part {}", step)
        node = Literal(item, within(node.secrecy, str(step))) if isinstance(node, Literal) else item
        field = field and field.inside(step)
    return node


def _braceless(value: object) -> str:
    """For a message that is a format."""
    return str(value).replace("{", "{{").replace("}", "}}")
