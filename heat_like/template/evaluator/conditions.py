"""The choice between two branches, and the operators of conditions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import OMITTED, ListNode, Literal, Malformed, Node, items_of
from heat_like.template.evaluator.parser import Parser
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, TemplateError
from heat_like.template.scope import Scope


class If(Function):
    """`[condition, if true, if false]`: one of the two values. The other is never looked at."""

    lengths: ClassVar[tuple[int, ...]] = (3,)

    @classmethod
    def parse(cls, parser: Parser, name: str, snippet: Any, where: Where) -> Node:
        if not isinstance(snippet, list) or len(snippet) not in cls.lengths:
            raise BadValue("it takes a list [condition, value if true, value if false]")
        condition = parser.conditions.parse(snippet[0], where.at(0))
        branches = [parser.parse(branch, where.at(index)) for index, branch in enumerate(snippet[1:], 1)]
        return cls(name, ListNode([condition, *branches]), where)

    def could_be_meant(self) -> bool:
        condition = next(iter(self.arguments.children()))
        return not isinstance(condition, Literal) or isinstance(condition.value, str | bool)

    def fold(self, scope: Scope) -> Node:
        condition, *branches = self.arguments.children()
        try:
            verdict = scope.decide(condition, self.where.at(0))
        except LimitExceeded:
            raise
        except TemplateError as error:
            return Malformed(error.problems[0], self)
        if verdict is None:
            folded = [branch if (node := branch.fold(scope)) is OMITTED else node for branch in branches]
            return Undecided(self.name, condition, folded)
        chosen = branches[:1] if verdict else branches[1:]
        return chosen[0].fold(scope) if chosen else OMITTED

    def evaluate(self, evaluation: Evaluation) -> Any:
        return self.fold(evaluation.scope).evaluate(evaluation)


class ShortIf(If):
    """`[condition, if true, if false]`. Without the last, a false condition removes the key or item with the call."""

    lengths = (2, 3)


class Undecided(Node):
    """An `if` whose condition depends on a parameter that has no value."""

    __slots__ = ("branches", "condition", "name")

    def __init__(self, name: str, condition: Node, branches: list[Node]) -> None:
        self.name, self.condition, self.branches = name, condition, branches

    def evaluate(self, evaluation: Evaluation) -> Any:
        return evaluation.unknown()

    def children(self) -> Iterable[Node]:
        return self.branches

    def render(self) -> Any:
        return {self.name: [node.render() for node in (self.condition, *self.branches)]}


class Equals(Function):
    """`[a, b]`: whether two values are equal. Text never equals a number."""

    def apply(self, first: Any, second: Any) -> bool:
        return bool(first == second)


class Not(Function):
    """The opposite of a condition."""

    def operand(self) -> Node:
        return self.arguments

    def evaluate(self, evaluation: Evaluation) -> Any:
        verdict = evaluation.scope.decide(self.operand(), self.where)
        return evaluation.unknown() if verdict is None else not verdict


class _Junction(Function):
    decisive: ClassVar[bool]

    def check(self) -> None:
        if len(items_of(self.arguments) or ()) < 2:
            raise BadValue("it takes a list of at least two conditions")

    def evaluate(self, evaluation: Evaluation) -> Any:
        undecided = False
        for index, operand in enumerate(items_of(self.arguments) or ()):
            verdict = evaluation.scope.decide(operand, self.where.at(index))
            if verdict is self.decisive:
                return verdict
            undecided |= verdict is None
        return evaluation.unknown() if undecided else not self.decisive


class And(_Junction):
    """Whether all of a list of conditions hold."""

    decisive = False


class Or(_Junction):
    """Whether any of a list of conditions holds."""

    decisive = True
