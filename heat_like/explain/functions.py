"""What the functions of HOT and CloudFormation read, and which of their arguments count."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from heat_like.explain.leads import DATA, FAULTS, Lead
from heat_like.explain.paths import Focus, Found, reaches
from heat_like.explain.snippets import Snippet, Tracer
from heat_like.template.cfn.aws_functions import ImportValue, NamedCondition, Sub
from heat_like.template.cfn.functions import FindInMap, GetAZs, ParameterRef
from heat_like.template.evaluator.conditions import And, If, Not, Or
from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import OMITTED, Literal, Node, items_of
from heat_like.template.evaluator.references import GetAttribute, GetResource, resource_name
from heat_like.template.hot.lookups import GetFile, GetParam
from heat_like.template.inputs.facade import ResourceFacade
from heat_like.template.loading import files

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

    def call(self, call: Function, focus: Focus) -> Lead:
        lead = super().call(call, focus)
        if isinstance(call, If):
            lead.sources = lambda: self._choice(call, focus)
        elif isinstance(call, Sub):
            lead.sources = lambda: self._variables(call)
        return lead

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
        else:  # what a secret is compared with would give it away
            lead.is_veiled = self._is_hidden(node)
        return lead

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
        condition, *branches = Snippet(call.arguments, call.where).parts().values()
        verdict = self._scope.decide(condition.node, condition.where)
        leads = [self.condition(condition).as_role("condition")]
        for index, role in enumerate(("if true", "if false")):
            if verdict in (None, not index):
                role = "chosen" if verdict is not None and self._is_hidden(condition.node) else role
                nothing = Lead(DATA, "", None, note="the entry is left out", role=role)
                leads.append(self.lead(branches[index], focus, role) if index < len(branches) else nothing)
        return leads

    def _variables(self, call: Sub) -> list[Lead]:
        written = Snippet(call.arguments, call.where)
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
        if not reaches(mappings := template.data.get("Mappings"), tuple(keys)):
            return [Lead("mapping", f"Mappings.{keys[0]}", template.top.at("Mappings", keys[0]), note="no such entry")]
        snippet = Snippet(Literal(mappings), template.top.at("Mappings"))
        return [replace(self.holder("mapping", f"{self._stack.prefix}Mappings", snippet, tuple(keys)), key=None)]

    def _condition_named(self, node: Node) -> str | None:
        named: Any = node.arguments if isinstance(node, NamedCondition) else node
        name = named.value if type(named) is Literal else None
        return name if isinstance(name, str) and name in self._scope.definitions.conditions else None

    def _is_hidden(self, node: Node) -> bool:
        """The evaluator does not say that of a verdict. It has limited how deep conditions name one another."""
        if (name := self._condition_named(node)) is not None:
            if name not in self._hidden_conditions:
                self._hidden_conditions[name] = False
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
    return list(Snippet(call.arguments, call.where).parts().values())
