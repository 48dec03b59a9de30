"""Deletes the copies that the goal no longer needs, from their rows alone, each after all that needed it."""

import time
from collections.abc import Collection, Generator, Iterable
from typing import Any

from heat_like.engine.runs.ledger import STATE_CHANGED
from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import Graph, StepFailure, Task
from heat_like.engine.stacks.runtime import type_of
from heat_like.engine.topology.lifecycle import Lifecycle
from heat_like.engine.topology.programs import run_undeploy_workflow
from heat_like.errors import HeatLikeError
from heat_like.plan.choices.changes import is_same_object
from heat_like.records import COMPLETE, DELETE, FAILED, IN_PROGRESS, ROLLBACK, Copy, Stack
from heat_like.template.graph import components

_SECONDS_FOR_STRAYS = 15
_PROTECTED = "--no-replace forbids deleting it"


class Cleaner:
    """It runs after the forward steps of the whole tree, since a parent may still use what a nested stack replaced.

    It keeps the current copy of each resource in a stack that the run has opened. A delete opens none.
    """

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._ledger, self._effects, self._goal = operation.ledger, operation.effects, operation.goal
        self._abandoned = set(self._goal.terms.targets) if self._goal.action == DELETE else set()

    def clean_tree(self) -> Task:
        yield from self.clean(self._ledger.root, retain=self._goal.terms.abandons_all)
        for copy in self._ledger.by_id.values():
            if copy.details.once_required is not None:
                copy.details.once_required = None
                self._ledger.save(copy)

    def clean(self, stack: Stack, names: Collection[str] | None = None, *, retain: bool = False) -> Task:
        """One stack and those below it; with `names`, only those resources."""
        seen: set[str] = set()
        if names is None and not retain and stack.id not in self._operation.opened:
            yield from run_undeploy_workflow(self._operation, stack, spared=self._abandoned)
        # A step that was in flight can report spare objects, so look again until nothing new turns up.
        while not (copies := self._copies(stack, names)).keys() <= seen and self._is_littered(copies.values()):
            seen |= copies.keys()
            yield self._graph(copies, retain)
        for copy in self._copies(stack, names).values():
            if copy.details.node and not self._is_kept(copy):
                self._ledger.remove(copy)

    def prune(self) -> Task:
        """Delete a nested stack, and keep its resource's row: the next update makes the stack anew."""
        for copy in filter(None, map(self._ledger.by_id.get, self._goal.terms.targets)):
            if copy.child_id:
                yield from self._delete_nested(copy, False)
                copy.physical_id = None

    def _copies(self, stack: Stack, names: Collection[str] | None = None) -> dict[str, Copy]:
        by_name = self._ledger.names(stack)
        return {copy.id: copy for name in (by_name if names is None else names) for copy in by_name.get(name, ())}

    def _is_littered(self, copies: Iterable[Copy]) -> bool:
        opened = self._operation.opened
        return any(
            not self._is_kept(copy)
            or (copy.child_id in opened and self._is_littered(self._copies(opened[copy.child_id].stack).values()))
            for copy in copies
        )

    def _graph(self, copies: dict[str, Copy], retain: bool) -> Graph:
        kept = {key for key, copy in copies.items() if self._is_kept(copy)}

        def start(key: str) -> Task:
            return self._clean_below(copies[key]) if key in kept else self.delete(copies[key], retain)

        return Graph(users_of(copies), start, keeps_going=True)

    def _is_named(self, copy: Copy) -> bool:
        opened = self._operation.opened.get(copy.stack_id)
        return opened is not None and copy.name in opened.names

    def _is_kept(self, copy: Copy) -> bool:
        return copy.is_current and self._is_named(copy)

    def _clean_below(self, copy: Copy) -> Task:
        if copy.child_id in self._operation.opened:
            yield from self._clean_child(copy, copy.action, False)

    def _clean_child(self, copy: Copy, action: str, retain: bool) -> Task:
        try:
            yield from self.clean(self._ledger.stacks[str(copy.child_id)], retain=retain)
        except StepFailure as failure:
            self._ledger.set_nested(copy, action, FAILED, failure.reason)
            raise

    def delete(self, copy: Copy, retain: bool) -> Task:
        ledger, effects = self._ledger, self._effects
        retain = retain or copy.id in self._abandoned
        hooks = copy.details.delete_hooks = [] if retain else self._hooks(copy)
        retain = retain or self._is_retained(copy)
        if intent := effects.in_flight.get(copy.id):
            if intent.action != DELETE or retain:
                effects.abort(copy.id, "Cancelled: the resource is no longer wanted")
            yield from effects.wait(copy)
        if copy.id not in ledger.by_id:
            return
        if self._shares_object(copy):
            ledger.remove(copy)
            return
        if not retain and self._goal.terms.protects(copy):
            ledger.note(copy, DELETE, FAILED, _PROTECTED)
            raise self._operation.failure(copy, DELETE, _PROTECTED)
        if "pre-delete" in hooks and copy.exists:
            yield from self._operation.pauses.hook(copy, "pre-delete")
        if copy.child_id:
            yield from self._delete_nested(copy, retain)
        elif copy.details.node and copy.exists and not retain:
            yield from Lifecycle(self._operation).undeploy(copy)
        elif copy.exists and not retain:
            yield from self._delete_object(copy)
        elif copy.exists or copy.status != COMPLETE:
            ledger.set_copy(copy, DELETE, COMPLETE, "retained: left in place" if copy.exists else STATE_CHANGED)
        if copy.id in ledger.by_id:
            if "post-delete" in hooks and copy.action == DELETE:
                yield from self._operation.pauses.hook(copy, "post-delete")
            # The rows of TOSCA nodes go last: an operation may read a node that its own does not require.
            if retain or not copy.details.node:
                ledger.remove(copy)

    def _shares_object(self, copy: Copy) -> bool:
        kept = self._ledger.current(self._ledger.stacks[copy.stack_id], copy.name)
        return kept is not None and kept is not copy and self._is_kept(kept) and is_same_object(copy, kept)

    def _hooks(self, copy: Copy) -> list[str]:
        opened = self._operation.opened.get(copy.stack_id)
        return opened.plan.registry.hooks(copy.name) if opened else copy.details.delete_hooks

    def _delete_nested(self, copy: Copy, retain: bool) -> Task:
        ledger = self._ledger
        # This run may have made it, as a spare; nothing in it is to be kept now.
        self._operation.opened.pop(str(copy.child_id), None)
        if copy.state != f"{DELETE}_{IN_PROGRESS}":
            ledger.set_nested(copy, DELETE, IN_PROGRESS)
        yield from self._clean_child(copy, DELETE, retain)
        ledger.set_nested(copy, DELETE, COMPLETE)
        copy.child_id = None

    def _delete_object(self, copy: Copy) -> Task:
        has_failed = copy.goal == self._goal.number and copy.state == f"{DELETE}_{FAILED}"
        error = copy.reason if has_failed else (yield from self._try_delete(copy))
        if error is not None and (yield from self._await_strays(copy)):
            error = yield from self._try_delete(copy)
        if error is not None:
            raise self._operation.failure(copy, DELETE, error)

    def _try_delete(self, copy: Copy) -> Generator[str, Any, str | None]:
        """Gives its error."""
        details, error, copy.goal = copy.details, None, self._goal.number
        try:
            has_effects = type_of(copy).has_effects
        except HeatLikeError as missing:
            self._ledger.note(copy, DELETE, FAILED, missing.message)
            raise self._operation.failure(copy, DELETE, missing.message) from None
        if has_effects:
            self._effects.start(copy, DELETE, details.properties, details.secrecy, [])
        else:
            error = self._operation.run_here(copy, DELETE)
        return error or (yield from self._effects.wait(copy))

    def _await_strays(self, copy: Copy) -> Generator[str, Any, bool]:
        """A stray may be what uses the object. True if workers have had time to delete such, once in a goal."""
        pauses, key = self._operation.pauses, f"strays {copy.id}"
        if (pause := pauses.find(copy, key)) is None:
            with self._operation.runtime.store.read() as rows:
                if not self._effects.hasten_doubts(rows):
                    return False
            pause = pauses.add(
                copy, key, None, "a search for strays that may use it", time.time() + _SECONDS_FOR_STRAYS
            )
        if pause.is_over:
            return False
        yield pause.id
        return True

    def _is_retained(self, copy: Copy) -> bool:
        details, goal = copy.details, self._goal
        policy = details.replace_policy if self._is_named(copy) else details.deletion_policy
        if policy == "RetainExceptOnCreate":
            return not (goal.action == ROLLBACK and copy.born > goal.last_good_number)
        return details.is_external or policy == "Retain"


def users_of(copies: dict[str, Copy]) -> dict[str, list[str]]:
    """The copies that must be dealt with before each.

    Former edges count too: an old server may use an old disk through a value or a nested stack that has moved on.
    Where a dependency has turned around, the two close a circle. The new edges then give way, since what is deleted
    was built along the old ones. Only after several unfinished updates can the old ones form a circle too.
    """
    present = {key: set(copy.requires) for key, copy in copies.items()}
    former = {
        key: present[key] if copy.details.once_required is None else set(copy.details.once_required)
        for key, copy in copies.items()
    }
    edges = {key: {other for other in present[key] | former[key] if other in copies} for key in copies}
    for preferred in (former, present):
        for circle in [set(names) for names in components(edges) if len(names) > 1]:
            for key in circle:
                edges[key] = {other for other in edges[key] if other not in circle or other in preferred[key]}
    users: dict[str, list[str]] = {key: [] for key in copies}
    for key, needed in edges.items():
        for other in needed:
            users[other].append(key)
    return users
