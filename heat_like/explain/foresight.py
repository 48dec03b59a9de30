"""What the resources of a stack tell before it exists: values, and the outputs of nested stacks that rest on them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any

from heat_like.resources.builtin.values import Nothing, Value
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import Answer, NestedType
from heat_like.template.blueprint import fold_output
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown, resolve
from heat_like.template.evaluator.references import follow_known
from heat_like.template.problems import TemplateError
from heat_like.template.scope import Identity

if TYPE_CHECKING:
    from heat_like.explain.stacks import Stack

_MOST_OPENED = 500
_LATER: Answer = (UNKNOWN, False)


class Foresight:
    """Answers in place of a running stack: for the evaluator, and for the type of the resource that holds it."""

    def __init__(self, stack: Stack) -> None:
        self._stack, self._scope = stack, stack.scope
        self._outputs: dict[str, Answer] = {}
        self._answers: dict[tuple[Any, ...], Answer] = {}
        self._unknowns = 0

    @staticmethod
    def can_tell(kind: ResourceType | None) -> bool:
        return isinstance(kind, Value | NestedType)

    @property
    def identity(self) -> Identity:
        self._unknowns += 1
        return Identity()

    def holds(self, name: str) -> bool:
        return name in self._stack.plan.blueprint.resources

    def has_failed(self, name: str) -> bool:
        return False

    def expect(self, names: Iterable[str]) -> None:
        pass

    def output_names(self) -> Collection[str]:
        return self._scope.definitions.outputs if self._stack.members is None else ()

    def output(self, name: str) -> Answer:
        if name not in self._outputs:
            output = fold_output(self._scope.definitions.outputs[name], self._scope)
            value, secrecy = resolve(output.value, self._scope, None if self._stack.plan.blueprint.topology else self)
            self._outputs[name] = _LATER if output.verdict is None else (value, bool(secrecy))
        self._unknowns += holds_unknown(self._outputs[name][0])
        return self._outputs[name]

    def reference(self, name: str) -> Answer:
        return self._told((name,), lambda: self._of_nested(name, lambda kind, inner, _: kind.reference_of(inner)))

    def attribute(self, name: str, path: list[Any]) -> Answer:
        return self._told((name, *path, None), lambda: self._attribute(name, path))

    def _told(self, key: tuple[Any, ...], ask: Callable[[], Answer]) -> Answer:
        """The evaluator takes a value for known as a whole or not at all."""
        if key not in self._answers:
            with self._scope.budget:
                value, hidden = ask()
                self._answers[key] = (UNKNOWN if holds_unknown(value) else value), hidden
        self._unknowns += self._answers[key][0] is UNKNOWN
        return self._answers[key]

    def _attribute(self, name: str, path: list[Any]) -> Answer:
        if isinstance(kind := self._stack.kind(name), Nothing):
            return None if path else {}, False
        if isinstance(kind, Value):
            desired, problems = self._stack.desired(name)
            if problems:
                raise TemplateError(*problems)
            if desired.properties is UNKNOWN:
                return _LATER
            return follow_known({"value": desired.properties["value"]}, path), bool(desired.secrecy)

        def ask(kind: NestedType, inner: Foresight, data: dict[str, Any]) -> Answer:
            if path:
                return kind.attribute_of(inner, data, path)
            answers = {key: self.attribute(name, [key]) for key in kind.attribute_names(inner)}
            return {key: value for key, (value, _) in answers.items()}, any(hidden for _, hidden in answers.values())

        return self._of_nested(name, ask)

    def _of_nested(self, name: str, ask: Callable[[NestedType, Foresight, dict[str, Any]], Answer]) -> Answer:
        stack, kind = self._stack, self._stack.kind(name)
        if not isinstance(kind, NestedType) or (stack.shared.opened >= _MOST_OPENED and not stack.is_open(name)):
            return _LATER
        if (child := stack.child(name)) is None or child.data is None or not isinstance(child.resources, Foresight):
            return _LATER
        before = child.resources._unknowns
        value, hidden = ask(kind, child.resources, child.data)
        # A type follows keys into what it has read, and takes an unknown value for a dead end.
        return UNKNOWN if value is None and child.resources._unknowns != before else value, hidden
