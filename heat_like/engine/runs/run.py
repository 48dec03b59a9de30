"""One owner's work on one goal of one root stack.

A run is a function of the rows: it can be thrown away at any moment and built again, by any process.
"""

import logging
import math
import time
from collections.abc import Callable, Iterable

from heat_like import metrics
from heat_like.db.store import Store
from heat_like.db.writer import Writer
from heat_like.engine.queries.waits import waits_of
from heat_like.engine.runs.admission import Admission
from heat_like.engine.runs.conclusion import Conclusion
from heat_like.engine.runs.effects import Effects
from heat_like.engine.runs.exports import evaluate_exports
from heat_like.engine.runs.inbox import Inbox
from heat_like.engine.runs.operation import Operation, is_transient
from heat_like.engine.runs.outset import Outset
from heat_like.engine.runs.pauses import Pauses
from heat_like.engine.runs.walk import StepFailure, Task, Walk
from heat_like.engine.stacks import doubts
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.stored_inputs import bindings_of, identity_of, imported_names
from heat_like.engine.steps.actions import ACTIONS, Actor
from heat_like.engine.steps.adopt import Adopter
from heat_like.engine.steps.cleanup import Cleaner
from heat_like.engine.steps.converge import Converger
from heat_like.engine.steps.scale import Scaler
from heat_like.engine.topology.programs import run_task
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import (
    ADOPT,
    COMPLETE,
    DELETE,
    FAILED,
    PRUNE,
    ROLLBACK,
    RUN,
    SCALE,
    SETTLE,
    SIDE_GOALS,
    Export,
    Goal,
    Intent,
    Signal,
)
from heat_like.resources.contract import describe
from heat_like.settings import Settings
from heat_like.template.problems import Report

LOG = logging.getLogger(__name__)

_STEPS_PER_COMMIT = 2000
_SIGNALS_PER_COMMIT = 500
# How long a failure waits for steps in flight before it is announced. Later results are still recorded.
_PATIENCE = 2.0
# How often an idle run looks for what no doorbell told it.
_LOOK_AROUND = 0.5


class Superseded(Exception):
    """The goal or its owner has changed, so what this run has not committed is void."""


class Run:
    # A simulation has its own.
    runtime_class, pauses_class = Runtime, Pauses

    def __init__(
        self, outset: Outset, store: Store, settings: Settings, ring: Callable[[list[Intent]], None], *, is_alone: bool
    ) -> None:
        self._store, self._ring, self.goal = store, ring, outset.goal
        self._ledger, self._tables_in_use, intents = outset.ledger, outset.tables_in_use, outset.intents
        # The first tick need not look again, unless there is something to find.
        self._is_fresh = self._tables_in_use.isdisjoint(("intents", "inbox"))
        self._runtime = self.runtime_class(self._ledger, store, settings)
        self.project = self._ledger.root.project
        self._admission = Admission(self._ledger.root, settings.service, intents, is_alone=is_alone)
        self._effects = Effects(self._ledger, self._runtime, intents, self._admission)
        self._pauses = self.pauses_class(self._ledger, self.goal.number, outset.pauses)
        self._operation = Operation(self.goal, self._ledger, self._effects, self._runtime, self._pauses)
        self._inbox, self._conclusion = Inbox(self._operation), Conclusion(self._operation)
        self._walk = Walk(self._operate())
        self._exports: list[Export] = []
        self._announce_at: float | None = None
        self._has_room = False
        # Those of the last tick, by number, and how many a tick may take.
        self.signals: dict[int, Signal] = {}
        self.most_signals = _SIGNALS_PER_COMMIT

    @property
    def has_steps_in_flight(self) -> bool:
        return bool(self._effects.in_flight)

    @property
    def steps_in_flight(self) -> Iterable[Intent]:
        return self._effects.in_flight.values()

    def tick(self) -> float | None:
        """Do and commit what can be done now. Gives the seconds until the next tick, or None at the goal's end."""
        goal, walk = self.goal, self._walk
        has_signals = self._take_news()
        if goal.stop_reason and not goal.rolls_back:  # nothing will undo the steps in flight, so they may finish
            self._end(goal.stop_reason, rolls_back=False)
            return None
        now = time.time()
        deadline = min([goal.deadline, *self._operation.deadlines.values()])
        if self._effects.stop_reason is None and (goal.stop_reason or now >= deadline):
            self._stop(goal.stop_reason or self._timeout_reason())
        self._runtime.forget_fetched()
        self._attend_waits(now)
        walk.advance(_STEPS_PER_COMMIT)
        if walk.failure and self._announce_at is None:
            self._announce_at = now + _PATIENCE
            for pause_id in self._pauses.open:
                walk.resume(pause_id, walk.failure)
        if walk.is_finished:
            self._end(walk.failure.reason if walk.failure else None, goal.rolls_back)
            return None
        self._commit(None)
        return 0 if walk.has_ready_steps or has_signals else self._idle_seconds()

    def close(self) -> None:
        """Undo the circles of references, or a large tree would stay in memory until a full collection."""
        self._runtime.deliver = None
        self._ledger.resting.clear()

    def give_up(self, reason: str, refused: dict[int, Signal]) -> None:
        """End a fresh run without a step, because the last one broke. The `refused` signals leave the inbox."""
        for number, signal in refused.items():
            self._inbox.refuse(number, signal, reason)
        self._end(reason, rolls_back=False)

    def _end(self, failure: str | None, rolls_back: bool) -> None:
        action, conclusion = self.goal.action, self._conclusion
        self._commit(conclusion.after_success() if failure is None else conclusion.after_failure(failure, rolls_back))
        if action != SETTLE:
            status = COMPLETE if failure is None else FAILED
            LOG.info("%s_%s%s", action, status, "" if failure is None else f": {failure!r}")
            metrics.OPERATIONS.record(action, status)

    def _operate(self) -> Task:
        goal, operation = self.goal, self._operation
        if goal.action == SETTLE or self._effects.stop_reason:
            while self._effects.in_flight:
                yield next(iter(self._effects.in_flight))
            return
        try:
            if goal.action == SCALE:
                yield from Scaler(operation).scale()
            elif goal.action == PRUNE:
                yield from Cleaner(operation).prune()
            elif goal.action == RUN:
                yield from run_task(operation)
            elif goal.action in ACTIONS:
                yield from Actor(operation).act()
            else:
                yield from self._change_tree()
        except Exception as error:
            if is_transient(error) or isinstance(error, StepFailure):
                raise
            raise StepFailure(describe(error)) from None

    def _change_tree(self) -> Task:
        goal, operation = self.goal, self._operation
        if goal.action == DELETE:
            self._effects.abort_all("Cancelled: the stack is being deleted", but_deletes=True)
        # With no goal that ever completed, a rollback goes back to nothing.
        elif goal.action != ROLLBACK or goal.last_good:
            converger = Adopter(operation) if goal.action == ADOPT else Converger(operation)
            yield from converger.converge(self._ledger.root, self._root_plan())
            self._exports = evaluate_exports(operation, had_any="exports" in self._tables_in_use)
        yield from Cleaner(operation).clean_tree()

    def _root_plan(self) -> StackPlan:
        root, runtime, report = self._ledger.root, self._runtime, Report()
        plan = StackPlan.root(runtime.inputs, bindings_of(root.definition), identity_of(root), runtime.site, report)
        report.raise_errors()
        return plan

    def _take_news(self) -> bool:
        """Take in what workers have finished and what the inbox holds. True if it held anything."""
        if self._is_fresh:
            self._is_fresh = False
            return False
        with self._store.read() as rows:
            if not rows.is_current(self.goal):
                raise Superseded
            finished = rows.intents(self.goal.root_id, finished_only=True) if self._effects.in_flight else []
            self.signals = rows.signals(self.goal.root_id, self.most_signals)
            self._has_room = self._admission.has_room(rows)
        for intent in finished:
            self._effects.absorb(intent)
            self._walk.resume(intent.copy_id, intent.outcome.error)
        for number, signal in self.signals.items():
            self._inbox.apply(number, signal)
            self._walk.resume(str(signal.pause_id), None)
        return bool(self.signals)

    def _attend_waits(self, now: float) -> None:
        effects, walk = self._effects, self._walk
        for copy_id in [copy_id for copy_id, when in effects.due.items() if when <= now]:
            del effects.due[copy_id]
            error = self._operation.poll_held(self._ledger.by_id[copy_id])
            if copy_id not in effects.in_flight:
                walk.resume(copy_id, error)
        for pause in [pause for pause in self._pauses.open.values() if pause.until and pause.until <= now]:
            self._pauses.end(pause.id)
            walk.resume(pause.id, None)
        if self._announce_at is not None and now >= self._announce_at and self.goal.action != SETTLE:
            walk.abandon_waits()

    def _idle_seconds(self) -> float:
        times = [*self._effects.due.values(), *(pause.until for pause in self._pauses.open.values() if pause.until)]
        return max(0, min(_LOOK_AROUND, min(times, default=math.inf) - time.time()))

    def _stop(self, reason: str) -> None:
        self._effects.stop_reason = reason
        self._effects.abort_all(reason)
        self._walk.halt(StepFailure(reason))

    def _timeout_reason(self) -> str:
        if self.goal.action == SETTLE:
            return "Cancelled: the stack has failed"
        with self._store.read() as rows:
            waits = waits_of(rows, self._ledger.root, 0)
        shown = [f"{wait['resource']} waited for {wait['waiting_for']} since {wait['since']}" for wait in waits[:5]]
        return f"Timed out: {'; '.join(shown)}{'; ...' if waits[5:] else ''}" if shown else "Timed out"

    def _commit(self, next_goal: Goal | None) -> None:
        changing = (self._ledger, self._effects, self._pauses)
        if not (next_goal or self._inbox.applied or self._has_room or any(part.has_changes for part in changing)):
            return
        with self._store.write() as rows:
            if self._runtime.software.has_changes or self._operation.new_imports or (next_goal and self._exports):
                rows.lock_project(self.project)
            if not rows.is_current(self.goal):
                raise Superseded
            self._ledger.write(rows, has_more=self._walk.has_ready_steps and not (next_goal or self._pauses.open))
            self._runtime.software.write(rows)
            self._inbox.write(rows)
            self._pauses.write(rows, is_last=next_goal is not None)
            if self._operation.new_imports:
                rows.record_imports(self.goal.root_id, self._operation.new_imports)
                self._tables_in_use.add("imports")
            if next_goal:
                if not next_goal.is_pending and rows.signals(self.goal.root_id, 1):
                    next_goal = self._conclusion.following(next_goal, SETTLE)
                rows.update([next_goal])
                if self._ledger.root.status == COMPLETE and self.goal.action not in (*SIDE_GOALS, *ACTIONS):
                    self._publish(rows)
            to_ring = self._effects.write(rows)  # last, because it may lock a cloud
        self._operation.new_imports.clear()
        self.goal = next_goal or self.goal
        # Ring only after the commit: a worker that came sooner would find no intent and drop the message.
        if to_ring:
            self._ring(to_ring)

    def _publish(self, rows: Writer) -> None:
        """After a change that has completed: store its exports and imports, and drop what a deleted stack held."""
        in_use = self._tables_in_use
        if self._exports or "exports" in in_use:
            rows.replace_exports(self._ledger.root, self._exports)
        stacks = [opened.stack for opened in self._operation.opened.values()]
        imported = {name for stack in stacks for name in imported_names(stack.definition)}
        if imported or "imports" in in_use:
            rows.record_imports(self.goal.root_id, imported, only=True)
        if self.goal.action == DELETE:
            if "snapshots" in in_use:
                rows.delete_snapshots(self.goal.root_id)
            if keyring := self._ledger.root.keyring:
                doubts.retire_logins(rows, self._ledger.root, keyring.logins)
