"""The values of a topology, as those of a translation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import NULL, ListNode, Literal, MapNode, Node, Unknown, walk
from heat_like.template.loading.source import Where
from heat_like.template.problems import Report
from heat_like.template.tosca.compiled.expressions import Pick, Read
from heat_like.template.tosca.functions.strings import Concat, Join, Token
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship
from heat_like.template.tosca.model.instances import Instance, Lineage, Link
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.topology import Topology
from heat_like.translate.inputs import Settler
from heat_like.translate.steps import Variable
from heat_like.translate.values import Call, Expression, Input, Secret, Value


@dataclass(frozen=True)
class Reading(Expression):
    """A value of a running node or relationship. Once all steps are there, one of theirs takes its place."""

    owner: Instance | Link
    section: str
    key: str


class _Symbol(Node):
    def __init__(self, name: str) -> None:
        self.name = name

    def render(self) -> Any:
        return {"get_input": self.name}


class _SymbolicPass(StaticPass):
    """It leaves the inputs as symbols. The static pass proper has reported all faults."""

    def input(self, name: str, context: Context) -> Node:
        value = super().input(name, context)
        is_unset = type(value) is Literal and value.value is None
        return NULL if is_unset else value if context.part.outer else _Symbol(name)


class Reader:
    """With `keeps_inputs`, a value names its inputs in place of holding their values."""

    def __init__(self, topology: Topology, keeps_inputs: bool, report: Report) -> None:
        self.topology, self.report, self._static = topology, report, topology.static
        scope = self._static.scope
        self._symbolic = _SymbolicPass(scope, self._static.library, Report()) if keeps_inputs else None
        variables = {}
        for name, parameter in scope.declared.items() if keeps_inputs else ():
            value = scope.bindings.parameters.get(name)
            has_value, is_hidden = value not in (None, UNKNOWN), name in scope.bindings.hidden
            variables[name] = Variable(
                parameter.kind,
                parameter.description,
                has_value,
                value if has_value else None,
                is_hidden,
                parameter.where,
            )
        self.settler = Settler(variables)
        # The nodes that are not mapped in full, for an error or for want of instances. They may leave facts unread.
        self.incomplete: set[str] = set()
        self._first_names: dict[str, str] = {}

    def keep_names(self, first_names: Mapping[str, str]) -> None:
        """Of the names that one node has had, in their order, the last that the topology has stands for it."""
        present = {node.full_name for node in self.topology.nodes}
        holders = {first: name for name, first in first_names.items() if name in present}
        self._first_names = {name: first for first, name in holders.items()}

    def first_name(self, node: str) -> str:
        """What the node's objects are named after."""
        return self._first_names.get(node, node)

    def value(self, entity: Entity, section: str, key: str, lineage: Lineage) -> Value:
        """Raises BadValue, as the other methods do."""
        return self._converted(lambda static: static.value(entity, section, key).node, lineage)

    def settled(self, entity: Entity, section: str, key: str) -> Any:
        """Plain data, as its definition has converted it."""
        self.settler.settle(self.value(entity, section, key, {}))
        return self._convert(self._static.value(entity, section, key).node, {})

    def folded(self, written: Written, entity: Entity | None, lineage: Lineage) -> Value:
        part, selves = (entity.part, [entity]) if entity else (self.topology.part, [])
        return self._converted(lambda static: static.fold(written, Context(static, part, *selves)), lineage)

    def fail(self, subject: object, where: Where, error: BadValue) -> None:
        self.report.error(error.problem(str(subject), where, False))

    def _converted(self, fold: Callable[[StaticPass], Node], lineage: Lineage) -> Value:
        if self._symbolic:
            symbolic = fold(self._symbolic)
            with suppress(BadValue):
                return self._convert(symbolic, lineage)
            # An input names a property, say.
            self.settler.settle([Input(part.name) for part in walk(symbolic) if isinstance(part, _Symbol)])
        return self._convert(fold(self._static), lineage)

    def _convert(self, node: Node, lineage: Lineage) -> Value:
        if type(node) is Literal:
            return _marked(node.value, node.secrecy)
        if isinstance(node, _Symbol):
            return Input(node.name)
        if isinstance(node, ListNode):
            return [self._convert(item, lineage) for item in node.items]
        if isinstance(node, MapNode):
            return {key: self._convert(item, lineage) for key, item in node.items.items()}
        if isinstance(node, Pick):
            return Call("pick", [self._convert(node.whole, lineage), *node.path])
        if isinstance(node, Read):
            readings: list[Value] = [
                Reading(owner, section, key)
                for entity, section, key in node.targets
                for owner in self._owners(entity, lineage)
            ]
            readings = [Call("pick", [reading, *node.path]) for reading in readings] if node.path else readings
            return readings[0] if len(readings) == 1 else readings or None
        if isinstance(node, Unknown):
            return UNKNOWN
        name = node.name if isinstance(node, Function) else ""
        arguments = self._convert(node.arguments, lineage) if isinstance(node, Concat | Join | Token) else None
        if isinstance(arguments, list):
            return Call(name, arguments)
        if any(isinstance(part, Unknown) for part in walk(node)):
            return UNKNOWN
        raise BadValue("the arguments of {} must be known before anything runs", name)

    def _owners(self, entity: Entity, lineage: Lineage) -> list[Instance] | list[Link]:
        instances = self.topology.multiplied
        if isinstance(entity, Relationship):
            return instances.links_beside(entity, lineage)
        return instances.beside(entity, lineage) if isinstance(entity, NodeTemplate) else []


def _marked(value: Any, secrecy: Secrecy) -> Value:
    if not secrecy or value is None:
        return value
    if isinstance(value, dict):
        return {key: _marked(item, within(secrecy, key)) for key, item in value.items()}
    return [_marked(item, True) for item in value] if isinstance(value, list) else Secret(value)
