"""What functions would read of a stack after an update: the present values that stay, and unknowns for the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.stored_inputs import identity_of
from heat_like.engine.topology.values import NodeValues
from heat_like.plan.choices.changes import Change, Choice, same
from heat_like.plan.choices.nodes import UNCHANGED, NodeChange
from heat_like.plan.tree.desired import Desired
from heat_like.records import COMPLETE, Copy, NodeRecord, Stack
from heat_like.resources.builtin.values import Value
from heat_like.resources.nested import Answer, NestedType
from heat_like.template.blueprint import ResourceBlueprint, fold_output
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown, resolve
from heat_like.template.evaluator.references import follow_known
from heat_like.template.scope import Identity, Scope


@dataclass
class Planned:
    """`copy` is what is there now, and `resource` and `desired` what the template asks for.

    Unless it `is_certain`, `change` is the most that can happen. One that `is_spare` is a further copy of a name, which
    goes. `inner` is a nested stack as it would be, if that can be told, and `data` what its group would store. A group
    that `may_have_spares` makes more members while its own change.
    """

    path: list[str]
    change: str
    stack: Stack | None
    copy: Copy | None
    resource: ResourceBlueprint | None = None
    desired: Desired | None = None
    node: NodeChange | None = None
    choice: Choice = field(default_factory=lambda: Choice(Change.CREATE))
    causes: list[str] = field(default_factory=list)
    is_certain: bool = True
    is_retained: bool = False
    is_spare: bool = False
    has_unknown_content: bool = False
    may_have_spares: bool = False
    inner: Foresight | None = None
    data: dict[str, Any] = field(default_factory=dict)


class Foresight:
    """One stack as it would be. `planned` is filled in the order of the resources' needs.

    If it `looks_through`, it gives what can be told of a resource that changes: the new value of an OS::Heat::Value,
    and a nested stack's outputs. If not, as in Heat's preview, all of such a resource but its id is unknown.
    """

    def __init__(self, runtime: Runtime, stack: Stack | None, scope: Scope, looks_through: bool) -> None:
        self._runtime, self._stack, self.scope, self._looks_through = runtime, stack, scope, looks_through
        self.identity = identity_of(stack) if stack else Identity()
        self.planned: dict[str, Planned] = {}
        self._answers: dict[tuple[Any, ...], Answer] = {}
        self._outputs: dict[str, Answer] = {}
        self._nodes: _Nodes | None = None

    def reference(self, name: str) -> Answer:
        return self._answer(name, None)

    def attribute(self, name: str, path: list[Any]) -> Answer:
        return self._answer(name, path)

    def has_failed(self, name: str) -> bool:
        return False

    def output(self, name: str) -> Answer:
        if name not in self._outputs:
            scope, output = self.scope, fold_output(self.scope.definitions.outputs[name], self.scope)
            if scope.definitions.topology and self._nodes is None:
                self._nodes = _Nodes(self._runtime, self.planned)
            value, secrecy = resolve(output.value, scope, self._nodes or self)
            self._outputs[name] = UNKNOWN if output.verdict is None else value, bool(secrecy)
        return self._outputs[name]

    def _answer(self, name: str, path: list[Any] | None) -> Answer:
        """Without a path, the reference. What is hidden by the new template alone is hidden here too."""
        if (item := self.planned.get(name)) is None or item.desired is None:
            return UNKNOWN, False
        if (key := (name, path is None, *(path or ()))) not in self._answers:
            kind, is_hidden = item.desired.binding.type, bool(item.desired.secrecy)
            try:
                if isinstance(kind, NestedType):
                    self._answers[key] = self._of_nested(item, kind, path)
                else:
                    value, was_hidden = self._of_object(item, item.desired, path)
                    is_read = path is not None or bool(kind.reference_attribute)
                    self._answers[key] = value, was_hidden or (is_hidden and is_read)
            except _NotKnown as unknown:
                self._answers[key] = UNKNOWN, unknown.is_hidden
        return self._answers[key]

    def _of_nested(self, item: Planned, kind: NestedType, path: list[Any] | None) -> Answer:
        if item.inner is None or not (self._looks_through or item.change == UNCHANGED):
            raise _NotKnown(bool(item.desired and item.desired.secrecy))
        inside = _Inside(item.inner)
        if path is None:
            return kind.reference_of(inside)
        if path:
            return _known(kind.attribute_of(inside, item.data, path))
        answers = {key: _known(kind.attribute_of(inside, item.data, [key])) for key in kind.attribute_names(inside)}
        return {key: value for key, (value, _) in answers.items()}, any(hidden for _, hidden in answers.values())

    def _of_object(self, item: Planned, desired: Desired, path: list[Any] | None) -> Answer:
        kind, copy, is_external = desired.binding.type, item.choice.copy, item.resource and item.resource.external_id
        if self._looks_through and isinstance(kind, Value) and not is_external and path and path[0] == "value":
            value = follow_known(desired.properties["value"], path[1:])
            return UNKNOWN if holds_unknown(value) else value, False
        if copy is None or self._stack is None:
            return UNKNOWN, False
        view, details = self._runtime.view(self._stack), copy.details
        if path is None:
            return (UNKNOWN, False) if details.is_external != bool(is_external) else view.reference_of(copy)
        is_untouched = copy.status == COMPLETE and not details.is_displaced and item.choice.observed is None
        if item.change == UNCHANGED or (
            self._looks_through and is_untouched and same(details.properties, desired.properties)
        ):
            return view.attribute_of(copy, path)
        return UNKNOWN, any(
            kind.attributes[key].hidden for key in path[:1] or kind.attributes if key in kind.attributes
        )


class _NotKnown(Exception):
    def __init__(self, is_hidden: bool) -> None:
        self.is_hidden = is_hidden


def _known(answer: Answer) -> Answer:
    if holds_unknown(answer[0]):
        raise _NotKnown(answer[1])
    return answer


class _Inside:
    """A nested stack as its type sees it. Types know no unknowns, so the first one ends their work."""

    def __init__(self, foresight: Foresight) -> None:
        self._foresight, self.identity = foresight, foresight.identity

    def holds(self, name: str) -> bool:
        return name in self._foresight.planned

    def expect(self, names: Iterable[str]) -> None:
        pass

    def reference(self, name: str) -> Answer:
        return _known(self._foresight.reference(name))

    def attribute(self, name: str, path: list[Any]) -> Answer:
        return _known(self._foresight.attribute(name, path))

    def output_names(self) -> Collection[str]:
        return self._foresight.scope.definitions.outputs

    def output(self, name: str) -> Answer:
        return _known(self._foresight.output(name))


class _Nodes(NodeValues):
    """TOSCA nodes with their new specs. What an operation that is to run may set is unknown."""

    def __init__(self, runtime: Runtime, planned: dict[str, Planned]) -> None:
        super().__init__(runtime.tree, runtime.tree.root, runtime.settings.limits)
        self._records: dict[str, NodeRecord] = {}
        self._to_be_set: set[tuple[str, str]] = set()
        for name, item in planned.items():
            record = item.choice.copy.details.node if item.choice.copy else None
            if item.node and record and record["is_deployed"]:
                self._records[name] = {**record, "spec": item.node.spec}
            elif item.node:
                operations = (
                    one for own in (item.node.spec, *item.node.spec["links"]) for one in own["operations"].values()
                )
                self._to_be_set |= {(place[0], place[2]) for one in operations for place in one["outputs"].values()}

    def attribute(self, name: str, path: list[Any]) -> Answer:
        if name not in self._records or (name, path[-1]) in self._to_be_set:
            return UNKNOWN, False
        value, is_hidden = super().attribute(name, path)
        return UNKNOWN if holds_unknown(value) else value, is_hidden

    def _record(self, name: str) -> NodeRecord | None:
        return self._records[name]
