"""The immutable tree that a snippet parses to.

`fold` is the static pass: it returns a tree without what needs no resource, sharing what it left alone.
`evaluate` is the runtime pass. Neither changes a node.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from heat_like.secrecy import Secrecy, masked
from heat_like.template.problems import Problem, TemplateError

if TYPE_CHECKING:
    from heat_like.template.evaluator.evaluation import Evaluation
    from heat_like.template.scope import Scope


class Node:
    __slots__ = ()

    def fold(self, scope: Scope) -> Node:
        return self

    def evaluate(self, evaluation: Evaluation) -> Any:
        raise NotImplementedError

    def evaluate_marked(self, evaluation: Evaluation) -> tuple[Any, Secrecy]:
        """The value, and which parts of it derive from something hidden."""
        before = evaluation.hidden_reads
        value = self.evaluate(evaluation)
        return value, evaluation.hidden_reads != before

    def children(self) -> Iterable[Node]:
        return ()

    def render(self) -> Any:
        """The snippet that this tree stands for, with hidden values masked."""
        raise NotImplementedError


class Literal(Node):
    """Data with no function in it. It is shared, so nobody may change it."""

    __slots__ = ("secrecy", "value")

    def __init__(self, value: Any, secrecy: Secrecy = False) -> None:
        self.value = value
        self.secrecy = secrecy

    def evaluate(self, evaluation: Evaluation) -> Any:
        if self.secrecy:
            evaluation.hidden_reads += 1
        return self.value

    def evaluate_marked(self, evaluation: Evaluation) -> tuple[Any, Secrecy]:
        return self.evaluate(evaluation), self.secrecy

    def render(self) -> Any:
        return masked(self.value, self.secrecy)


NULL = Literal(None)
# Null on its own; a list or map that holds it loses that item.
OMITTED = Literal(None)


class Unknown(Node):
    """A value that only a running stack can tell."""

    __slots__ = ()

    def evaluate(self, evaluation: Evaluation) -> Any:
        return evaluation.unknown()

    def render(self) -> Any:
        return "(known after apply)"


class ListNode(Node):
    __slots__ = ("items",)

    def __init__(self, items: list[Node]) -> None:
        self.items = items

    @staticmethod
    def of(items: list[Node]) -> Node:
        items = [item for item in items if item is not OMITTED]
        literals = [item for item in items if type(item) is Literal]
        if len(literals) < len(items):
            return ListNode(items)
        return Literal([item.value for item in literals], any(item.secrecy for item in literals))

    def fold(self, scope: Scope) -> Node:
        items = [item.fold(scope) for item in self.items]
        return self if items == self.items else ListNode.of(items)

    def evaluate(self, evaluation: Evaluation) -> Any:
        return [item.evaluate(evaluation) for item in self.items]

    def children(self) -> Iterable[Node]:
        return self.items

    def render(self) -> Any:
        return [item.render() for item in self.items]


class MapNode(Node):
    __slots__ = ("items",)

    def __init__(self, items: dict[str, Node]) -> None:
        self.items = items

    @staticmethod
    def of(items: dict[str, Node]) -> Node:
        items = {key: item for key, item in items.items() if item is not OMITTED}
        literals = {key: item for key, item in items.items() if type(item) is Literal}
        if len(literals) < len(items):
            return MapNode(items)
        secrecy: Secrecy = {key: item.secrecy for key, item in literals.items() if item.secrecy}
        return Literal({key: item.value for key, item in literals.items()}, secrecy or False)

    def fold(self, scope: Scope) -> Node:
        items = {key: item.fold(scope) for key, item in self.items.items()}
        return self if items == self.items else MapNode.of(items)

    def evaluate(self, evaluation: Evaluation) -> Any:
        return {key: item.evaluate(evaluation) for key, item in self.items.items()}

    def evaluate_marked(self, evaluation: Evaluation) -> tuple[Any, Secrecy]:
        value = {}
        secrecy: dict[str, Secrecy] = {}
        for key, item in self.items.items():
            value[key], hidden = item.evaluate_marked(evaluation)
            if hidden:
                secrecy[key] = hidden
        return value, secrecy or False

    def children(self) -> Iterable[Node]:
        return self.items.values()

    def render(self) -> Any:
        return {key: item.render() for key, item in self.items.items()}


class Broken(Node):
    """A call that cannot give a value. It counts only where the static pass keeps it."""

    __slots__ = ("original", "problem")

    def __init__(self, problem: Problem, original: Node) -> None:
        self.problem = problem
        self.original = original

    def evaluate(self, evaluation: Evaluation) -> Any:
        raise TemplateError(self.problem)

    def render(self) -> Any:
        return self.original.render()


class Malformed(Broken):
    """Wrong whatever the values are: the template is refused."""

    __slots__ = ()


class Failed(Broken):
    """Wrong for these values: a resource is refused, while an output only shows the error."""

    __slots__ = ()


def walk(root: Node) -> Iterator[Node]:
    """Every node of a tree, parents first, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if type(node) is not Literal:
            pending.extend(reversed(list(node.children())))


def items_of(node: Node) -> list[Node] | None:
    """The items of a tree that is written as a list."""
    if isinstance(node, Literal) and isinstance(node.value, list):
        return [Literal(item, bool(node.secrecy)) for item in node.value]
    return node.items if isinstance(node, ListNode) else None


def entries_of(node: Node) -> dict[str, Node] | None:
    """The entries of a tree that is written as a map."""
    if isinstance(node, Literal) and isinstance(node.value, dict):
        secrecy = node.secrecy
        return {
            key: Literal(item, secrecy.get(key, False) if isinstance(secrecy, dict) else secrecy)
            for key, item in node.value.items()
        }
    return node.items if isinstance(node, MapNode) else None
