"""The request that gives a resource another name. It changes rows, and calls no resource type."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from heat_like.db.writer import Writer
from heat_like.engine.renaming.rows import move_rows
from heat_like.engine.renaming.translated import links_renamed, steps_renamed
from heat_like.engine.requests.goals import Goals
from heat_like.engine.runs.ledger import Ledger
from heat_like.engine.stacks.lookup import find_copy, find_stack, root_of
from heat_like.engine.stacks.runtime import Runtime
from heat_like.errors import HeatLikeError, suggest
from heat_like.records import Stack, amended
from heat_like.template.problems import INVALID

if TYPE_CHECKING:
    from heat_like.template.tosca.model.entities import NodeTemplate
    from heat_like.template.tosca.topology import Topology

_LONGEST_NAME = 255
_EVERY = "*"
# Among a definition's `renamed`, this tells a translated node from a resource.
_NODE = "node/"


def rename_resource(goals: Goals, rows: Writer, project: str, name_or_id: str, old: str, new: str) -> None:
    *parents, old_name = old.split("/")
    *new_parents, new_name = new.split("/")
    if new_parents and new_parents != parents:
        raise HeatLikeError("a resource can be renamed only within its own stack", "NotSupported")
    if not new_name or "\0" in new_name:
        raise HeatLikeError("a resource's name is not empty, and has no NUL", INVALID)
    top = find_stack(rows, project, name_or_id, deleted=False)
    root = root_of(rows, top)
    with goals.editing(rows, root) as ledger:
        runtime, goal = Runtime(ledger, goals.store, goals.settings), rows.goal(root.id).number
        for stack in _stacks_at(ledger, ledger.stacks[top.id], parents):
            _Renamer(ledger, runtime, stack, goal).rename(old_name, new_name)


def _stacks_at(ledger: Ledger, top: Stack, parents: list[str]) -> list[Stack]:
    stacks = [top]
    for name in parents:
        if name == _EVERY:
            holders = [copy for stack in stacks for copy, *_ in ledger.names(stack).values()]
        else:
            holders = [find_copy(ledger, stack, name) for stack in stacks]
        if not (stacks := [ledger.stacks[copy.child_id] for copy in holders if copy.child_id]):
            raise HeatLikeError(f'"{name}" is no nested stack of {top.name}', "ResourceNotFound")
    return stacks


class _Renamer:
    def __init__(self, ledger: Ledger, runtime: Runtime, stack: Stack, goal: int) -> None:
        self._ledger, self._runtime, self._stack, self._goal = ledger, runtime, stack, goal
        self._stored = ledger.names(stack)

    def rename(self, old: str, new: str) -> None:
        if self._stack.definition.template is None:
            raise HeatLikeError(f'"{old}" is a member of a group, which names its members itself', "NotSupported")
        if old == new:
            raise HeatLikeError(f'"{old}" has that name already', INVALID)
        if self._ledger.root.definition.ssh_access is not None:
            definitions = self._runtime.view(self._stack).scope.definitions
            if topology := definitions.translated_from:
                self._rename_translated(topology, definitions.nodes, old, new)
                return
        node_of = {name: own["spec"]["name"] for name, (copy, *_) in self._stored.items() if (own := copy.details.node)}
        if node_of and (old in node_of or old not in self._stored):
            nodes = self._with_inner_nodes(node_of.values(), node_of, old, new)
            self._move({name: nodes[node] + name.removeprefix(node) for name, node in node_of.items() if node in nodes})
        else:
            self._move({find_copy(self._ledger, self._stack, old).name: new})

    def _rename_translated(self, topology: Topology, steps: dict[str, str], old: str, new: str) -> None:
        """`topology` and `steps` have the template's names. The node's objects keep theirs in the cloud, for good."""
        root, renamed = self._ledger.root, self._stack.definition.renamed
        now = {node.full_name: self._present_name(node) for node in topology.nodes}
        node_of = {renamed.get(name, name): now[node] for name, node in steps.items()}
        nodes = self._with_inner_nodes(now.values(), node_of, old, new)
        if any(new in names for names in now.items() if names[1] != old):
            raise _taken(new, self._stack)
        moves = steps_renamed(self._stored, node_of, nodes, links_renamed(topology, now, nodes))
        self._move(moves, {_NODE + a: _NODE + b for a, b in nodes.items()})
        before = root.definition.first_names.get(self._stack.id, {})
        latest = {name: before.get(node, node) for node, name in nodes.items()}
        after = {name: first for name, first in before.items() if name not in latest} | latest
        root.definition = amended(root.definition, first_names=root.definition.first_names | {self._stack.id: after})
        self._ledger.save_stack(root)

    def _with_inner_nodes(self, known: Collection[str], node_of: dict[str, str], old: str, new: str) -> dict[str, str]:
        """The new names of the node, and of those in a topology that is substituted for it."""
        if old in known:
            inner = {node for node in known if node.startswith(f"{old}.")}
            moving = [old, *sorted(inner and inner - self._nodes_outside(old))]
            return {node: new + node.removeprefix(old) for node in moving}
        if old in node_of:
            raise HeatLikeError(f'"{old}" is a part of the node "{node_of[old]}": rename that', "NotSupported")
        message = f'the stack {self._stack.name} has no node "{old}". {suggest(old, known)}'
        raise HeatLikeError(message.strip(), "ResourceNotFound")

    def _nodes_outside(self, name: str) -> set[str]:
        """A dot in a name does not show that a node is inside another: only the template does."""

        def is_inside(node: NodeTemplate) -> bool:
            outer = node.part.outer
            return outer is not None and (self._present_name(outer) == name or is_inside(outer))

        definitions = self._runtime.view(self._stack).scope.definitions
        topology = definitions.topology or definitions.translated_from
        return {self._present_name(node) for node in topology.nodes if not is_inside(node)} if topology else set()

    def _present_name(self, node: NodeTemplate) -> str:
        """A node that is not translated has the name of its first instance."""
        renamed, name = self._stack.definition.renamed, node.full_name
        is_translated = self._ledger.root.definition.ssh_access is not None
        return renamed.get(_NODE + name if is_translated else name, name).removeprefix(_NODE)

    def _move(self, moves: dict[str, str], nodes: dict[str, str] | None = None) -> None:
        ledger, stack = self._ledger, self._stack
        # Rows that stand for nothing were left by an update to a template that has the new name already.
        unused = [copy for name in moves.values() if name not in moves for copy in self._stored.get(name, ())]
        for copy in unused:
            if copy.exists:
                raise _taken(copy.name, stack)
            ledger.remove(copy)
        if any(len(name) > _LONGEST_NAME for name in moves.values()):
            raise HeatLikeError(f"a resource's name has at most {_LONGEST_NAME} characters", INVALID)
        names = move_rows(ledger, self._runtime.store, stack, moves, self._goal) | (nodes or {})
        # Until the next update, the stored template's names must lead to the rows.
        before, in_template = stack.definition.renamed, {copy.name for copy in unused}
        aliased = set(before.values())
        after = {name: new for name, new in names.items() if name not in aliased and new not in in_template}
        after |= {name: names.get(row, row) for name, row in before.items()}
        stack.definition = amended(stack.definition, renamed={a: b for a, b in after.items() if a != b})
        ledger.save_stack(stack)


def _taken(name: str, stack: Stack) -> HeatLikeError:
    return HeatLikeError(f'the name "{name}" is taken in the stack {stack.name}', INVALID)
