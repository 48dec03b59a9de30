"""What the static pass leaves of a value, and the plain form in which that is stored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node, Unknown
from heat_like.template.evaluator.references import follow
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.tosca.compiled.specs import DATA, OUTPUTS, SECRET, Expression

if TYPE_CHECKING:
    from heat_like.template.tosca.model.entities import Entity

# Gives the instances of a template that the reader is tied to, each with a relationship's id or nothing.
Locate = Callable[["Entity"], list[tuple[str, str]]]


class Read(Node):
    """A value of running instances. Each target is a template, a section and a key; `path` leads into each value."""

    __slots__ = ("path", "targets")

    def __init__(self, targets: list[tuple[Entity, str, str]], path: list[Any]) -> None:
        self.targets, self.path = targets, path

    def evaluate(self, evaluation: Evaluation) -> Any:
        return evaluation.unknown()

    def render(self) -> Any:
        calls = []
        for entity, section, key in self.targets:
            name, *rest = key.rsplit("/", 1)
            if section == OUTPUTS:
                calls.append({"get_operation_output": [entity.name, *name.rsplit(".", 1), *rest]})
            else:
                calls.append({"get_attribute": [entity.name, name, *rest, *self.path]})
        return calls[0] if len(calls) == 1 else calls


class Stored(Node):
    """A value of one running instance, or of one of its relationships."""

    __slots__ = ("instance", "place")

    def __init__(self, instance: str, place: list[str]) -> None:
        self.instance, self.place = instance, place

    def evaluate(self, evaluation: Evaluation) -> Any:
        if evaluation.resources is None:
            return evaluation.unknown()
        return evaluation.read(*evaluation.resources.attribute(self.instance, self.place))

    def render(self) -> Any:
        link, _, key = self.place
        return {"get_attribute": [link or self.instance, *key.split("/")]}


class Pick(Node):
    """A part of a value that is not known yet. A path that leads nowhere gives null."""

    __slots__ = ("path", "whole")

    def __init__(self, whole: Node, path: list[Any]) -> None:
        self.whole, self.path = whole, path

    def evaluate(self, evaluation: Evaluation) -> Any:
        value = self.whole.evaluate(evaluation)
        return value if value is UNKNOWN else follow(value, self.path)

    def children(self) -> Iterable[Node]:
        return (self.whole,)

    def render(self) -> Any:
        whole = self.whole.render()
        is_call = isinstance(whole, dict) and "get_attribute" in whole
        return {"get_attribute": [*whole["get_attribute"], *self.path]} if is_call else whole


def encode(node: Node, locate: Locate) -> Expression:
    """Data is tagged as data, so that nothing in it is ever taken for a call."""
    if type(node) is Literal:
        return [SECRET if node.secrecy else DATA, node.value]
    current_budget().tick()
    if isinstance(node, Read):
        reads = [["read", *found, section, key] for entity, section, key in node.targets for found in locate(entity)]
        picks = [["pick", read, node.path] for read in reads] if node.path else reads
        return picks[0] if len(picks) == 1 else ["list", picks] if picks else [DATA, None]
    if isinstance(node, Pick):
        return ["pick", encode(node.whole, locate), node.path]
    if isinstance(node, ListNode):
        return ["list", [encode(item, locate) for item in node.items]]
    if isinstance(node, MapNode):
        return ["map", {key: encode(item, locate) for key, item in node.items.items()}]
    return ["call", node.name, encode(node.arguments, locate)] if isinstance(node, Function) else ["unknown"]


def decode(expression: Expression, functions: Mapping[str, type[Function]], where: Where) -> Node:
    tag, *rest = expression
    if tag in (DATA, SECRET):
        return Literal(rest[0], tag == SECRET)
    if tag == "read":
        return Stored(rest[0], rest[1:])
    if tag == "pick":
        return Pick(decode(rest[0], functions, where), rest[1])
    if tag == "list":
        return ListNode([decode(item, functions, where) for item in rest[0]])
    if tag == "map":
        return MapNode({key: decode(item, functions, where) for key, item in rest[0].items()})
    return functions[rest[0]](rest[0], decode(rest[1], functions, where), where) if tag == "call" else Unknown()
