"""The functions that read resources. What is left of them after the static pass gives the graph its edges."""

from __future__ import annotations

from typing import Any, ClassVar

from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import BadValue, Function, form_of
from heat_like.template.evaluator.nodes import Literal, Node, items_of
from heat_like.template.evaluator.placeholders import placeholder
from heat_like.template.evaluator.simulating import is_simulated
from heat_like.template.lazy import lazy
from heat_like.template.problems import type_name
from heat_like.template.scope import Scope


class Reference(Function):
    is_pure = False
    walks_arguments = False

    def name_node(self) -> Node:
        """The part of the arguments that names the resource."""
        raise NotImplementedError

    @lazy
    def target(self) -> str | None:
        """The resource's name, if the static pass could tell it."""
        node = self.name_node()
        return resource_name(node.value) if isinstance(node, Literal) else None

    def fold(self, scope: Scope) -> Node:
        scope.budget.add_reference()
        return self if type(self.arguments) is Literal else super().fold(scope)

    def existing(self, name: Any, scope: Scope) -> str:
        scope.budget.add_reference()
        if (text := resource_name(name)) is None:
            raise BadValue(f"a resource's name must be text, not {type_name(name)}")
        if scope.has_resource(text) is False:
            raise missing_resource(text, scope)
        return text


class GetResource(Reference):
    """The id of a resource, or what its type offers in place of one."""

    def name_node(self) -> Node:
        return self.arguments

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        if evaluation.resources is None:
            return evaluation.unknown()
        name = self.existing(arguments, evaluation.scope)
        with evaluation.scope.budget.paused:
            return evaluation.read(*evaluation.resources.reference(name))


class GetAttribute(Reference):
    """`[resource, attribute, key or index, ...]`. A path that leads nowhere gives null."""

    fewest: ClassVar[int] = 2
    most: ClassVar[float] = float("inf")

    def check(self) -> None:
        form = form_of(self.arguments)
        if not isinstance(form, list) or not self.fewest <= len(form) <= self.most:
            raise BadValue(f"it takes a list [resource, attribute{', ...' if self.most > 2 else ''}]")
        items = items_of(self.arguments) or []
        if len(items) > 1 and (attribute := form_of(items[1])) is not UNKNOWN and not isinstance(attribute, str):
            raise BadValue(f"an attribute's name must be text, not {type_name(attribute)}")

    def name_node(self) -> Node:
        return (items_of(self.arguments) or [self.arguments])[0]

    @lazy
    def known_path(self) -> list[Any]:
        """The attribute's name and the keys after it, as far as the static pass could tell them."""
        path = []
        for node in (items_of(self.arguments) or [])[1:]:
            if not isinstance(node, Literal) or node.secrecy:
                break
            path.append(node.value)
        return path

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        name, *path = arguments or [None]
        if path and not isinstance(path[0], str):
            raise BadValue(f"an attribute's name must be text, not {type_name(path[0])}")
        check_path(path)
        if evaluation.resources is None:
            return evaluation.unknown()
        name = self.existing(name, evaluation.scope)
        with evaluation.scope.budget.paused:
            return evaluation.read(*evaluation.resources.attribute(name, path))


class GetAttributeOrAll(GetAttribute):
    """`[resource, attribute, key or index, ...]`; with the resource alone, a map of all its attributes."""

    fewest = 1


def resource_name(value: Any) -> str | None:
    # A map's keys are text, so a resource written as `1:` is named "1".
    return str(value) if type(value) in (str, int) else None


def missing_resource(name: str, scope: Scope) -> BadValue:
    if name in scope.definitions.resources:
        return BadValue("the resource {} is switched off by its condition", name)
    return BadValue("there is no resource named {}", name, near=scope.definitions.resources)


def check_path(path: list[Any]) -> None:
    for step in path:
        if not isinstance(step, (str, int)):
            raise BadValue(f"a key or an index must be text or a whole number, not {type_name(step)}")


def follow(value: Any, path: list[Any]) -> Any:
    """What keys and indexes lead to inside an attribute; None at a dead end."""
    for step in path:
        try:
            value = placeholder(value, step) if is_simulated(value) else value[step]
        except (LookupError, TypeError):
            return None
    return value


def follow_known(value: Any, path: list[Any]) -> Any:
    """As `follow`, in a value that may hold unknowns: all that lies inside one is unknown."""
    for step in path:
        value = value if value is UNKNOWN else follow(value, [step])
    return value
