"""What the functions of TOSCA read. The static pass settles whom each means, and is watched as it does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from heat_like.explain.leads import Lead
from heat_like.explain.paths import Focus, Found
from heat_like.explain.snippets import Tracer
from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import NULL, Broken, Literal, Node, walk
from heat_like.template.loading.source import Where
from heat_like.template.problems import TemplateError
from heat_like.template.tosca.compiled.expressions import Read, decode, encode
from heat_like.template.tosca.functions.lookups import GetArtifact, GetInput, GetOperationOutput, GetProperty
from heat_like.template.tosca.model.entities import Entity
from heat_like.template.tosca.model.instances import Lineage
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.static import Context, StaticPass

if TYPE_CHECKING:
    from heat_like.explain.tosca.nodes import Nodes


class EntityTracer(Tracer):
    """For the snippets in which SELF is `entity`, of its instance with this `lineage`."""

    lookups = (GetInput, GetProperty, GetOperationOutput, GetArtifact)

    def __init__(self, nodes: Nodes, part: Part, entity: Entity | None = None, lineage: Lineage | None = None) -> None:
        super().__init__()
        self._nodes, self._part, self._selves, self._lineage = nodes, part, [entity] if entity else [], lineage or {}
        self._static, self._scope = nodes.topology.static, nodes.stack.scope

    def compute(self, node: Node) -> Found:
        return self.finish(node.fold(self._context(self._static)), getattr(node, "where", self._scope.template.top))

    def finish(self, folded: Node, where: Where) -> Found:
        """The runtime pass, on the form that a stack stores."""
        if type(folded) is Literal:
            return folded.value, folded.secrecy
        for part in walk(folded):
            if isinstance(part, Broken):
                raise TemplateError(part.problem)
        stored = encode(folded, self._nodes.topology.multiplied.locator(self._lineage))
        tree = decode(stored, self._scope.template.all_functions(), where)
        return tree.evaluate_marked(Evaluation(self._scope, self._nodes.resources))

    def input_value(self, name: str) -> Found:
        return self.finish(self._static.input(name, self._context(self._static)), self._part.inputs[name].where)

    def reads(self, call: Function, focus: Focus) -> list[Lead]:
        nodes, names = self._nodes, self.named_by(call, ())
        if not isinstance(call, self.lookups) or not names:
            return []
        focused = self.named_by(call, focus)
        if isinstance(call, GetInput):
            is_declared = str(names[0]) in self._part.inputs
            return [nodes.input(self._part, str(names[0]), focused[1:], self._lineage)] if is_declared else []
        if (arguments := self.evaluate(call.arguments))[1] or list(names) != arguments[0]:
            return []
        watcher = _Watcher(self._static)
        found = call.with_arguments(Literal(list(names))).fold(context := self._context(cast(StaticPass, watcher)))
        if isinstance(found, Read):
            owners = [
                (owner, section, key)
                for entity, section, key in found.targets
                for owner in nodes.owners(entity, self._lineage)
            ]
            path = (*found.path, *(focus if len(owners) == 1 else ()))
            return [nodes.attribute(owner, section, key, path) for owner, section, key in owners]
        leads = [
            Lead("file", use.artifact.file.value, use.artifact.file.where, note="an artifact") for use in context.uses
        ]
        for entity, section, key in watcher.slots:
            path = _after(key.rpartition("/")[2], focused if len(watcher.slots) == 1 else names)
            leads.append(nodes.value(nodes.first_owner(entity, self._lineage), section, key, path))
        return leads

    def _context(self, static: StaticPass) -> Context:
        return Context(static, self._part, *self._selves)


def _after(key: str, names: tuple[Any, ...]) -> Focus:
    """The keys and indexes that follow a property's name among the arguments."""
    return next((names[index + 1 :] for index in range(1, len(names)) if str(names[index]) == key), ())


class _Watcher:
    """Stands for the static pass, and notes which values a call reads."""

    def __init__(self, static: StaticPass) -> None:
        self._static = static
        self.slots: list[tuple[Entity, str, str]] = []

    def read(self, entity: Entity, section: str, key: str, context: Context) -> Node:
        self.slots.append((entity, section, key))
        return NULL

    def __getattr__(self, name: str) -> Any:
        return getattr(self._static, name)
