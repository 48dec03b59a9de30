"""What the functions of HOT and CloudFormation read, and which of their arguments count."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from heat_like.explain.leads import DATA, FAULTS, OVERRIDES, SET_BY, Lead
from heat_like.explain.paths import Focus, Found, may_reach, reaches
from heat_like.explain.snippets import Snippet, Tracer, arguments_of
from heat_like.template.cfn.aws_functions import ImportValue, NamedCondition, Sub
from heat_like.template.cfn.functions import FindInMap, GetAZs, ParameterRef
from heat_like.template.evaluator.conditions import And, Equals, If, Not, Or
from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import OMITTED, Literal, Node, items_of
from heat_like.template.evaluator.references import GetAttribute, GetResource, resource_name
from heat_like.template.hot.containers import Contains, ListConcat, MapMerge
from heat_like.template.hot.lookups import GetFile, GetParam
from heat_like.template.inputs.facade import ResourceFacade
from heat_like.template.loading import files
from heat_like.template.loading.source import Where

if TYPE_CHECKING:
    from heat_like.explain.sections import Sections


class StackTracer(Tracer):
    lookups = (GetParam, ParameterRef, GetResource, GetAttribute, GetFile, ResourceFacade)

    def __init__(self, sections: Sections) -> None:
        super().__init__()
        self._sections, self._stack, self._scope = sections, sections.stack, sections.stack.scope
        self._hidden_conditions: dict[str, bool] = {}

    def compute(self, node: Node) -> Found:
        return node.fold(self._scope).evaluate_marked(Evaluation(self._scope, self._stack.resources))

    def is_omitted(self, node: Node) -> bool:
        return isinstance(node, If | ParameterRef | FindInMap) and node.fold(self._scope) is OMITTED

    def compares_a_secret(self, call: Function) -> bool:
        return isinstance(call, Equals | Contains) and self._is_hidden(call)

    def call_sources(self, call: Function, focus: Focus) -> list[Lead]:
        if isinstance(call, If):
            return self._choice(call, focus)
        if isinstance(call, Sub):
            return self._variables(call)
        narrowed = []
        with suppress(*FAULTS):  # then all arguments are shown, and with them the one that fails
            if focus and type(call) is MapMerge:
                narrowed = self._maps_with(call, focus)
            elif focus and type(call) is ListConcat:
                narrowed = self._list_with(call, focus)
        return narrowed or super().call_sources(call, focus)

    def reads(self, call: Function, focus: Focus) -> list[Lead]:
        sections, scope = self._sections, self._scope
        if not (names := self.named_by(call, ())) and not isinstance(call, GetAZs):
            return []
        focused = self.named_by(call, focus)
        name, rest = resource_name(names[0]) if names else None, focused[1:]
        if isinstance(call, GetParam | ParameterRef) and name in scope.parameters and name not in sections.resources:
            is_there = name in scope.bindings.hidden or reaches(scope.parameters[str(name)], rest)
            return [sections.parameter(str(name), rest if is_there else ())]
        if isinstance(call, GetResource | ParameterRef) and name in sections.resources:
            return [sections.reference(str(name))]
        if isinstance(call, GetAttribute) and name in sections.resources:
            return [sections.attribute(str(name), names[1:], focused[len(names) :])]
        if isinstance(call, FindInMap) and len(names) >= 3:
            return self._mapping([key if isinstance(key, str) else json.dumps(key) for key in names[:3]])
        if isinstance(call, GetFile) and name:
            key = files.find(scope.surroundings.files, call.where.source.name, name)
            return [Lead("file", name, [key, 1], note="a file")] if key else []
        if isinstance(call, ResourceFacade) and name in call.fields:
            return sections.facade(call.fields[str(name)], rest)
        if isinstance(call, ImportValue):
            return [Lead("export", str(name), None, note="an export of another stack")]
        return [Lead("cloud", "the cloud", None, note="its availability zones")] if isinstance(call, GetAZs) else []

    def condition(self, snippet: Snippet) -> Lead:
        """The name of a condition, or one that is written out."""
        node = snippet.node
        if (name := self._condition_named(node)) is not None:
            return self.named_condition(name)
        if not isinstance(node, Function):
            return self.lead(snippet, ())
        lead = self.call(node, ())
        if isinstance(node, And | Or | Not):
            lead.sources = lambda: [self.condition(operand) for operand in _operands(node)]
            lead.value = lambda: (self.evaluate(node)[0], self._is_hidden(node))
            return lead
        return lead.veiled(self._is_hidden(node))

    def written_condition(self, node: Node, where: Where) -> Snippet:
        """For a path that goes on into it."""
        return Snippet(node, where, self._is_hidden(node))

    def named_condition(self, name: str) -> Lead:
        node, where = self._scope.definitions.conditions[name]
        path = f"{self._stack.prefix}{self._scope.template.conditions_section}.{name}"

        def value() -> Found:
            verdict = self._scope.decide_named(name, where)
            return UNKNOWN if verdict is None else verdict, self._is_hidden(Literal(name))

        def sources() -> list[Lead]:
            is_plain = type(node) is Literal and not isinstance(node.value, str)
            return [] if is_plain else [self.condition(Snippet(node, where))]

        return Lead("condition", path, where, value, sources, key=path)

    def _choice(self, call: If, focus: Focus) -> list[Lead]:
        condition, *branches = arguments_of(call).parts().values()
        verdict = self._scope.decide(condition.node, condition.where)
        leads = [self.condition(condition).as_role("condition")]
        for index, role in enumerate(("if true", "if false")):
            if verdict in (None, not index):
                # To name the branch would tell the verdict.
                role = "chosen" if verdict is not None and self._is_hidden(condition.node) else role
                nothing = Lead(DATA, "", None, note="the entry is left out", role=role)
                leads.append(self.lead(branches[index], focus, role) if index < len(branches) else nothing)
        return leads

    def _maps_with(self, call: Function, focus: Focus) -> list[Lead]:
        """The maps of a merge that have the key in focus, the winner first."""
        leads, is_settled = [], False
        for index, (value, secrecy) in reversed(list(enumerate(self._argument_values(call)))):
            if value is UNKNOWN or secrecy is True:
                if not is_settled:
                    leads.append(self.lead(arguments_of(call), (index, *focus), f"may be {SET_BY}"))
            elif reaches(value, focus[:1]):
                path = focus if may_reach((value, secrecy), focus) else focus[:1]
                leads.append(self.lead(arguments_of(call), (index, *path), OVERRIDES if is_settled else SET_BY))
                is_settled = True
        return leads

    def _list_with(self, call: Function, focus: Focus) -> list[Lead]:
        """The list of a concatenation that has the item in focus, if the lengths before it may be told."""
        place, *rest = focus
        for index, (items, secrecy) in enumerate(self._argument_values(call)):
            if secrecy or not isinstance(items, list | None) or not isinstance(place, int) or place < 0:
                break
            if place < len(items or ()):
                return [self.lead(arguments_of(call), (index, place, *rest), SET_BY)]
            place -= len(items or ())
        return []

    def _argument_values(self, call: Function) -> list[Found]:
        """Each with its own secrecy. None at all, if another call gives the list and it is unknown or hidden."""
        if items_of(call.arguments) is not None:
            return [self.evaluate(part.node) for part in self.present_parts(arguments_of(call))]
        values, secrecy = self.evaluate(call.arguments)
        return [(value, False) for value in values] if isinstance(values, list) and not secrecy else []

    def _variables(self, call: Sub) -> list[Lead]:
        written = arguments_of(call)
        pattern = written.parts()[0] if items_of(call.arguments) else written
        leads = [] if type(call.arguments) is Literal else [self.lead(pattern, (), "text")]
        text, secrecy = self.evaluate(pattern.node)
        if isinstance(text, str) and not secrecy:  # the names of the variables are part of the text
            for name, node in dict(call.pieces(Literal(text), self._scope)).items():
                if name is not None:
                    leads.append(self.lead(Snippet(node, call.where.at(1, name)), (), f"${{{name}}}"))
        return leads

    def _mapping(self, keys: list[str]) -> list[Lead]:
        template = self._scope.template
        snippet = Snippet(Literal(template.data.get("Mappings")), template.top.at("Mappings"))
        return [self.holder("mapping", f"{self._stack.prefix}Mappings", snippet, tuple(keys))]

    def _condition_named(self, node: Node) -> str | None:
        named: Any = node.arguments if isinstance(node, NamedCondition) else node
        name = named.value if type(named) is Literal else None
        return name if isinstance(name, str) and name in self._scope.definitions.conditions else None

    def _is_hidden(self, node: Node) -> bool:
        """Whether a condition reads a secret, which the evaluator does not say of a verdict."""
        if (name := self._condition_named(node)) is not None:
            if name not in self._hidden_conditions:
                self._hidden_conditions[name] = False  # ends a cycle
                self._hidden_conditions[name] = self._is_hidden(self._scope.definitions.conditions[name][0])
            return self._hidden_conditions[name]
        if isinstance(node, And | Or | Not):
            return any(self._is_hidden(operand.node) for operand in _operands(node))
        with suppress(*FAULTS):
            return bool(self.evaluate(node)[1])
        return True


def _operands(call: And | Or | Not) -> list[Snippet]:
    if isinstance(call, Not):
        return [Snippet(call.operand(), call.where)]
    return list(arguments_of(call).parts().values())
