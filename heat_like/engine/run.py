"""One owner's work on one goal of one root stack.

A run is a function of the rows: it can be thrown away at any moment and built again, by any process.
"""

import time
from collections.abc import Callable
from dataclasses import replace

from heat_like.db.store import Store
from heat_like.db.writer import Writer
from heat_like.engine.cleanup import Cleaner
from heat_like.engine.converge import Converger
from heat_like.engine.effects import Effects
from heat_like.engine.exports import evaluate_exports
from heat_like.engine.ledger import Ledger
from heat_like.engine.operation import Operation, describe, is_transient
from heat_like.engine.runtime import Runtime
from heat_like.engine.stored_inputs import bindings_of, identity_of, imported_names, template_of
from heat_like.engine.walk import StepFailure, Task, Walk
from heat_like.plan.stacks import Site, StackPlan
from heat_like.records import (
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    ROLLBACK,
    SETTLE,
    UPDATE,
    Export,
    Goal,
    Stack,
)
from heat_like.settings import Settings
from heat_like.template.problems import Report

_STEPS_PER_COMMIT = 2000
# How long a failure waits for steps in flight before it is announced. Later results are still recorded.
_PATIENCE = 2.0
# How often an idle run looks for what no doorbell told it.
_LOOK_AROUND = 0.5


class Superseded(Exception):
    """The goal or its owner has changed, so what this run has not committed is void."""


def deadline_for(stack: Stack, action: str, settings: Settings) -> float:
    if action == SETTLE:
        return time.time() + settings.service.error_wait_time
    return time.time() + (stack.timeout_mins * 60 if stack.timeout_mins else settings.service.stack_timeout)


class Run:
    def __init__(self, root_id: str, store: Store, settings: Settings, ring: Callable[[list[str]], None]) -> None:
        self._store, self._settings, self._ring = store, settings, ring
        with store.read() as rows:
            self.goal = rows.goal(root_id)
            self._ledger = Ledger(rows.root(root_id), store.vault.digest)
            self._ledger.load(rows)
            intents = rows.intents(root_id)
        self._runtime = Runtime(self._ledger, store, settings)
        self._effects = Effects(self._ledger, lambda: self._runtime.inputs.directory, intents)
        self._operation = Operation(self.goal, self._ledger, self._effects, self._runtime)
        self._walk = Walk(self._operate())
        self._exports: list[Export] = []
        self._announce_at: float | None = None

    @property
    def has_steps_in_flight(self) -> bool:
        return bool(self._effects.in_flight)

    def tick(self) -> float | None:
        """Do and commit what can be done now. Gives the seconds until the next tick, or None at the goal's end."""
        self._absorb()
        now, walk = time.time(), self._walk
        if self._effects.stop_reason is None and (self.goal.stop_reason or now >= self.goal.deadline):
            self._stop(self.goal.stop_reason or self._timeout_reason())
        if self._announce_at is not None and now >= self._announce_at and self.goal.action != SETTLE:
            walk.abandon_waits()
        self._runtime.forget_fetched()
        walk.advance(_STEPS_PER_COMMIT)
        if walk.failure and self._announce_at is None:
            self._announce_at = now + _PATIENCE
        self._commit(self._conclude() if walk.is_finished else None)
        if walk.is_finished:
            return None
        return 0 if walk.has_ready_steps else _LOOK_AROUND

    def give_up(self, reason: str) -> None:
        """End a fresh run without a step, because the last one broke on a fault of ours."""
        self._commit(self._conclude_failure(reason, rolls_back=False))

    def _operate(self) -> Task:
        goal, root = self.goal, self._ledger.root
        if goal.action == SETTLE or self._effects.stop_reason:
            while self._effects.in_flight:
                yield next(iter(self._effects.in_flight))
            return
        if goal.action == DELETE:
            self._effects.abort_all("Cancelled: the stack is being deleted", but_deletes=True)
        try:
            # With no goal that ever completed, a rollback goes back to nothing.
            if goal.action != DELETE and (goal.action != ROLLBACK or goal.last_good):
                yield from Converger(self._operation).converge(root, self._root_plan())
                self._exports = evaluate_exports(self._operation)
            yield from Cleaner(self._operation).clean()
        except Exception as error:
            if is_transient(error) or isinstance(error, StepFailure):
                raise
            raise StepFailure(describe(error)) from None

    def _root_plan(self) -> StackPlan:
        root, inputs, report = self._ledger.root, self._runtime.inputs, Report()
        site = Site(
            self._runtime.surroundings, inputs.environment.parameter_defaults, self._settings.service.allow_local_types
        )
        plan = StackPlan.root(inputs, bindings_of(root.definition), identity_of(root), site, report)
        report.raise_errors()
        return plan

    def _absorb(self) -> None:
        if not self._effects.in_flight:
            return
        with self._store.read() as rows:
            if not rows.is_current(self.goal):
                raise Superseded
            finished = rows.intents(self.goal.root_id, finished_only=True)
        for intent in finished:
            self._effects.absorb(intent)
            self._walk.resume(intent.copy_id, intent.outcome.error)

    def _stop(self, reason: str) -> None:
        self._effects.stop_reason = reason
        self._effects.abort_all(reason)
        self._walk.halt(StepFailure(reason))

    def _timeout_reason(self) -> str:
        if self.goal.action == SETTLE:
            return "Cancelled: the stack has failed"
        names = sorted({self._ledger.by_id[copy_id].name for copy_id in self._effects.in_flight})
        return (
            f"Timed out while waiting for {', '.join(names[:5])}{', ...' if names[5:] else ''}"
            if names
            else "Timed out"
        )

    def _conclude(self) -> Goal:
        goal, root = self.goal, self._ledger.root
        if goal.action == SETTLE:
            return replace(goal, is_pending=False, owner=None)
        if self._walk.failure:
            return self._conclude_failure(self._walk.failure.reason, goal.rolls_back)
        self._ledger.set_stack(root, goal.action, COMPLETE, goal.cause and f"Rolled back after: {goal.cause}")
        if goal.action == ROLLBACK:
            return replace(goal, is_pending=False, owner=None)
        last_good = None if goal.action == DELETE else root.definition
        return replace(goal, is_pending=False, owner=None, last_good=last_good, last_good_number=goal.number)

    def _conclude_failure(self, reason: str, rolls_back: bool) -> Goal:
        goal, ledger, root = self.goal, self._ledger, self._ledger.root
        for copy in ledger.by_id.values():
            if copy.child_id and copy.status == IN_PROGRESS:
                ledger.set_nested(copy, copy.action, FAILED, reason)
        ledger.set_stack(
            root, root.action, FAILED, f"{reason}; rolling back after: {goal.cause}" if goal.cause else reason
        )
        after = replace(goal, number=goal.number + 1, stop_reason=None, rolls_back=False, cause="")
        if rolls_back and goal.action in (CREATE, UPDATE):
            if goal.last_good:
                root.definition = goal.last_good
                root.description = template_of(root.definition, self._store, self._settings.limits).description
            ledger.set_stack(root, ROLLBACK, IN_PROGRESS, f"Rolling back after: {reason}")
            return replace(after, action=ROLLBACK, cause=reason, deadline=deadline_for(root, ROLLBACK, self._settings))
        if self._effects.in_flight and goal.action != SETTLE:
            return replace(after, action=SETTLE, deadline=deadline_for(root, SETTLE, self._settings))
        return replace(goal, is_pending=False, owner=None)

    def _commit(self, next_goal: Goal | None) -> None:
        if next_goal is None and not (self._ledger.has_changes or self._effects.has_changes):
            return
        with self._store.write() as rows:
            if not rows.is_current(self.goal):
                raise Superseded
            self._ledger.write(rows)
            to_ring = self._effects.write(rows)
            rows.record_imports(self.goal.root_id, self._operation.new_imports)
            if next_goal:
                rows.update([next_goal])
                if self._ledger.root.status == COMPLETE:
                    self._publish(rows)
        self._operation.new_imports.clear()
        self.goal = next_goal or self.goal
        # Ring only after the commit: a worker that came sooner would find no intent and drop the message.
        if to_ring:
            self._ring(to_ring)

    def _publish(self, rows: Writer) -> None:
        rows.replace_exports(self._ledger.root, self._exports)
        stacks = [opened.stack for opened in self._operation.opened.values()]
        imported = {name for stack in stacks for name in imported_names(stack.definition)}
        rows.record_imports(self.goal.root_id, imported, only=True)
