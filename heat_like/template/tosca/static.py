"""The static pass over a topology: each value is folded once for its template, when something first reads it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from heat_like.template.evaluator.evaluation import UNKNOWN, as_node
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import NULL, Broken, Literal, Node, Unknown, walk
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report
from heat_like.template.scope import Scope
from heat_like.template.tosca.compiled.expressions import Read
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship, describe, field_of
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.model.requirements import bind_requirements
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.interfaces import Artifact
from heat_like.template.tosca.typesystem.library import Library
from heat_like.template.tosca.typesystem.values import Fitter, Misfit, closed, opened

_Slot = tuple[Entity, str, str]
# A longer chain of values is worked off from its far end, not by recursion.
_MOST_OPEN = 12


class Use(NamedTuple):
    """An artifact that get_artifact has named, and the path that it is to have on the host."""

    artifact: Artifact
    path: str | None = None
    remove: bool = False


class Folded(NamedTuple):
    node: Node
    uses: tuple[Use, ...] = ()


class Context(Scope):
    """The scope of a snippet. SELF is the first of `selves` that has what is asked for.

    `inputs` are those of a workflow. `uses` collects the artifacts that the snippet leads to.
    """

    def __init__(self, static: StaticPass, part: Part, *selves: Entity, inputs: dict[str, Node] | None = None) -> None:
        self.static, self.part, self.selves, self.inputs, self.budget = static, part, selves, inputs, static.budget
        self.uses: list[Use] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.static.scope, name)


class _Postponed(BaseException):
    """It passes the functions that are being folded, whatever they catch."""

    def __init__(self, slot: _Slot) -> None:
        self.slot = slot


class StaticPass:
    """`deferred` are faults that only a deployment is refused for, and `missing` the inputs without a value."""

    def __init__(self, scope: Scope, library: Library, report: Report) -> None:
        self.scope, self.budget, self.library, self.report = scope, scope.budget, library, report
        self.deferred: list[Problem] = []
        self.missing: dict[str, Problem] = {}
        self.known: dict[_Slot, Folded] = {}
        self._open: list[_Slot] = []
        self._binding: set[NodeTemplate] = set()
        self._parsed: dict[Where, Node] = {}
        self._constants: dict[Field, Folded] = {}

    def fold(self, written: Written, context: Context, may_fail: bool = False) -> Node:
        """A call that can give no value is reported, and leaves an unknown one; if it `may_fail`, null."""
        node = self.parse(written)
        if type(node) is Literal or type(node := node.fold(context)) is Literal:
            return node
        problems = [part.problem for part in walk(node) if isinstance(part, Broken)]
        (self.report.warn if may_fail else self.report.error)(*problems)
        return node if not problems else NULL if may_fail else Unknown()

    def value(self, entity: Entity, section: str, key: str) -> Folded:
        """Raises BadValue if it is needed for itself."""
        slot = (entity, section, key)
        if folded := self.known.get(slot):
            return folded
        if slot in self._open:
            raise _circle(slot)
        if len(self._open) >= _MOST_OPEN:
            raise _Postponed(slot)
        if self._open:
            return self._settle(slot)
        pending = {slot: None}
        while pending:
            try:
                self._settle(last := next(reversed(pending)))
                del pending[last]
            except _Postponed as postponed:
                if postponed.slot in pending:
                    where = postponed.slot[0].written.where
                    self.report.error(_circle(postponed.slot).problem("get_property", where, False))
                    self.known[postponed.slot] = Folded(Unknown())
                pending[postponed.slot] = None
        return self.known[slot]

    def read(self, entity: Entity, section: str, key: str, context: Context) -> Node:
        """A value for use in another. One that only a running node can tell is referred to, not copied."""
        node, uses = self.value(entity, section, key)
        context.uses += uses
        if isinstance(entity, NodeTemplate | Relationship) and any(type(part) is Read for part in walk(node)):
            return Read([(entity, section, key)], [])
        return node

    def input(self, name: str, context: Context) -> Node:
        part, bindings = context.part, self.scope.bindings
        if context.inputs and name in context.inputs:
            return context.inputs[name]
        if name not in part.inputs:
            raise BadValue("there is no input named {}", name, near=[*part.inputs, *(context.inputs or ())])
        if part.outer is None:
            if (value := bindings.parameters.get(name, UNKNOWN)) is None and part.inputs[name].is_required:
                message, value = f'the input "{name}" needs a value', UNKNOWN
                self.missing[name] = Problem(message, part.inputs[name].where, "UserParameterMissing", on_key=True)
            return as_node(value, name in bindings.hidden)
        field, fed = part.inputs[name], part.fed_inputs.get(name)
        node = self.read(part.outer, PROPERTIES, fed, context) if fed else NULL
        if type(node) is Literal and node.value is None and field.default:
            node = Literal(field.default.value)
        return self.fit(node, field, f'the input "{name}" for {part.outer}', field.where, context, is_lenient=True)

    def relationships(self, node: NodeTemplate) -> list[Relationship]:
        """Raises BadValue if they are needed to choose their own targets."""
        if node.relationships is None:
            if node in self._binding:
                raise BadValue(f"the requirements of {node} are needed to choose their own targets")
            self._binding.add(node)
            try:
                node.relationships = bind_requirements(node, self, Context(self, node.part, node))
            finally:
                self._binding.remove(node)
        return node.relationships

    def fit(self, node: Node, field: Field, subject: str, where: Where, context: Context, is_lenient: bool) -> Node:
        """With `is_lenient`, a value of the wrong type is only warned of. It must still meet the constraints."""
        is_hidden = field.is_hidden or any(type(part) is Literal and part.secrecy for part in walk(node))
        fitter = Fitter(lambda default: opened(self.fold(default, context)), None if is_lenient else where)

        def problem(misfit: Misfit) -> Problem:
            inside = f", at {Where(where.source, misfit.path).dotted}" if misfit.path else ""
            return replace(misfit.error.problem(subject + inside, where.at(*misfit.path), is_hidden), secret=is_hidden)

        value = opened(node)
        try:
            value = fitter.fit(value, field)
        except Misfit as misfit:
            (self.report.warn if is_lenient and misfit.is_of_type else self.report.error)(problem(misfit))
        if not is_lenient:
            self.report.warn(*map(problem, fitter.doubts))
        return closed(value, is_hidden)

    def parse(self, written: Written) -> Node:
        """What is a tree already stays as it is."""
        value, where = written
        if not isinstance(value, dict | list):
            return value if isinstance(value, Node) else Literal(value)
        if where not in self._parsed:
            template = self.library.templates.get(where.source, self.scope.template)
            self._parsed[where] = template.parser().parse(value, where)
        return self._parsed[where]

    def _settle(self, slot: _Slot) -> Folded:
        if slot not in self.known:
            self._open.append(slot)
            try:
                self.known[slot] = self._compute(*slot)
            finally:
                self._open.pop()
        return self.known[slot]

    def _compute(self, entity: Entity, section: str, key: str) -> Folded:
        field, assigned = field_of(entity, section, key), entity.assigned[section].get(key)
        if field is None or (written := assigned or field.default) is None:
            return Folded(NULL)
        if not assigned and field in self._constants:
            return self._constants[field]
        context = Context(self, entity.part, entity)
        if section == ATTRIBUTES and isinstance(entity, NodeTemplate) and entity.inner and key in entity.from_inner:
            context = Context(self, entity.inner)
        is_computed = type(self.parse(written)) is not Literal
        subject = f"{describe(section, key)} of {entity}"
        # xOpera checks no types, and evaluates an attribute's default only if it is read. Its users rely on both.
        node = self.fold(written, context, may_fail=section == ATTRIBUTES and not assigned)
        is_lenient = is_computed or section == ATTRIBUTES
        node = self.fit(node, field, subject, written.where, context, is_lenient)
        if type(node) is Literal and not isinstance(node.value, int | float | None):
            self.budget.keep(node.value, written.where)
        folded = Folded(node, tuple({(id(use.artifact), use.path): use for use in context.uses}.values()))
        if not (assigned or is_computed) and field.primitive not in ("", "list", "map"):
            self._constants[field] = folded
        return folded


def _circle(slot: _Slot) -> BadValue:
    entity, section, key = slot
    return BadValue(f"{describe(section, key)} of {entity} depends on itself")
