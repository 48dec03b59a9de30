"""The runtime pass over TOSCA nodes: an attribute is what an operation set, or else what the static pass left."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.engine.stacks.tree import Tree
from heat_like.engine.topology.progress import new_record, shown_state
from heat_like.records import Copy, NodeRecord, Stack
from heat_like.resources.nested import Answer
from heat_like.settings import Limits
from heat_like.template.lazy import lazy
from heat_like.template.limits.budget import Budget
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, DATA, OUTPUTS, PROPERTIES, SECRET, Expression, NodeSpec

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology

_NOTHING: Answer = (None, False)


class NodeValues:
    """For one evaluation. `own` is read in place of the current copy of its name.

    With a `topology`, a node that has no row, as after a delete, has its initial values.
    """

    def __init__(
        self, tree: Tree, stack: Stack, limits: Limits, *, own: Copy | None = None, topology: Topology | None = None
    ) -> None:
        self._tree, self._stack, self._own, self._topology = tree, stack, own, topology
        self._budget = Budget(limits)
        self._answers: dict[tuple[str, ...], Answer] = {}

    def evaluate(self, expression: Expression) -> Answer:
        if expression[0] in (DATA, SECRET):
            return expression[1], expression[0] == SECRET
        from heat_like.template.tosca.compiled.stored import evaluate  # it loads all of TOSCA

        value, secrecy = evaluate(expression, self, self._budget)
        return value, bool(secrecy)

    def reference(self, name: str) -> Answer:
        return self.attribute(name, ["", ATTRIBUTES, "tosca_id"])

    def attribute(self, name: str, path: list[Any]) -> Answer:
        """`path` is a relationship's id or nothing, a section and a key."""
        if (key := (name, *path)) not in self._answers:
            record = self._record(name)
            self._answers[key] = self._read(record, *path) if record else _NOTHING
        return self._answers[key]

    def _record(self, name: str) -> NodeRecord | None:
        copy = self._own if self._own and self._own.name == name else self._tree.current(self._stack, name)
        if copy and copy.details.node:
            return copy.details.node
        return new_record(self._initial[name]) if name in self._initial else None

    @lazy
    def _initial(self) -> dict[str, NodeSpec]:
        return self._topology.specs(str) if self._topology else {}

    def _read(self, record: NodeRecord, link: str, section: str, key: str) -> Answer:
        spec = next((one for one in record["spec"]["links"] if one["id"] == link), None) if link else record["spec"]
        if spec is None:
            return _NOTHING
        own = {"tosca_id": spec["id"], "tosca_name": spec["name"], "state": "initial" if link else shown_state(record)}
        if section == ATTRIBUTES and key in own:
            return own[key], False
        if found := record["values"].get(link, {}).get(section, {}).get(key):
            return found[0], found[1]
        if section == OUTPUTS:
            return _NOTHING
        expression = spec[section].get(key) or spec[PROPERTIES].get(key)
        return self.evaluate(expression) if expression else _NOTHING


class ByFormerNames:
    """For a template that still has the names, of instances and relationships, from before a rename."""

    def __init__(self, values: NodeValues, renamed: dict[str, str]) -> None:
        self._values, self._renamed = values, renamed

    def reference(self, name: str) -> Answer:
        return self._values.reference(self._renamed.get(name, name))

    def attribute(self, name: str, path: list[Any]) -> Answer:
        link, *place = path
        return self._values.attribute(self._renamed.get(name, name), [self._renamed.get(link, link), *place])
