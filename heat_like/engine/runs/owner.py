"""Holds the leases of one process, and keeps their runs moving."""

import logging
import time
from collections.abc import Callable
from typing import Protocol

from heat_like import metrics, tracing
from heat_like.db.errors import StoreError, Unstorable
from heat_like.db.reader import Reader
from heat_like.db.store import Store, whole_reads
from heat_like.engine.processes.agenda import Agenda
from heat_like.engine.processes.presence import Presence
from heat_like.engine.runs.bursts import Bursts
from heat_like.engine.runs.outset import Outset
from heat_like.engine.runs.run import Run, Superseded
from heat_like.errors import HeatLikeError
from heat_like.records import SETTLE, WORKER, Goal, Intent
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_THREADS = 16
_SWEEP, _TIDY = "sweep", "tidy"
_SWEEP_SECONDS = 1.0
_TIDY_SECONDS = 300.0
_RING_AGAIN_SECONDS = 2.0
_RETRY_SECONDS = 1.0


class Doorbells(Protocol):
    """Any of them may go unheard."""

    def ring(self, intents: list[Intent]) -> None:
        """Tell workers of steps of one tree."""

    def wake(self, root_ids: list[str]) -> None:
        """Tell the owners of these trees to look at their rows."""


class Owner:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        presence: Presence,
        doorbells: Doorbells,
        agendas: type[Agenda],
        on_end: Callable[[str], None] | None = None,
    ) -> None:
        """`on_end` is told of each root stack that has no work left."""
        self._store, self._settings, self.presence, self._doorbells = store, settings, presence, doorbells
        self._on_end = on_end
        self._agenda = agendas("engine", self._work, _THREADS)
        # The project of each tree that this process is to attend to.
        self._projects: dict[str, str] = {}
        self._runs: dict[str, Run] = {}
        # Each new stack, from before its request commits until its first run, which then need not read it back.
        self.outsets: dict[str, Outset] = {}
        self._rung_at: dict[str, float] = {}
        self._interrupted: set[str] = set()
        self._is_alone = True
        self.bursts = Bursts()
        # The trees that an embedded command has run.
        self.own_trees: set[str] = set()

    def lease(self, rows: Reader, goal: Goal) -> bool:
        """Inside the transaction that writes `goal`: take it unless a living process has it. True if it was free."""
        if self.presence.is_alive(rows, goal.owner):
            return False
        goal.owner, goal.fence = self.presence.id, goal.fence + 1
        return True

    def attend(self, goal: Goal, project: str) -> None:
        """After that transaction."""
        if goal.owner == self.presence.id:
            self.bursts.begin(goal.root_id)
            self._schedule(goal.root_id, project)
        else:
            self._doorbells.wake([goal.root_id])

    def wake(self, root_ids: list[str]) -> None:
        for root_id in root_ids:
            if (project := self._projects.get(root_id)) is not None:
                self._schedule(root_id, project)

    def adopt_orphans(self) -> None:
        """From now on, take over every stack whose owner dies."""
        self._is_alone = False
        self._agenda.schedule(_SWEEP)
        self._agenda.schedule(_TIDY, _TIDY_SECONDS)

    def stop(self, patience: float) -> None:
        self._agenda.stop(patience)

    def _schedule(self, root_id: str, project: str, delay: float = 0) -> None:
        self._projects[root_id] = project
        self._agenda.schedule(root_id, delay, project)

    def _work(self, key: str) -> None:
        if key in (_SWEEP, _TIDY):
            self._agenda.schedule(key, _SWEEP_SECONDS if key == _SWEEP else _TIDY_SECONDS)
            try:
                self._sweep() if key == _SWEEP else self._tidy()
            except StoreError as error:
                LOG.debug("%s", error)
            return
        with tracing.following(tracing.Trace(project=self._projects.get(key, ""), stack_id=key)) as trace:
            try:
                delay = self._tick(key)
            except Superseded:
                delay = 0
                self._drop(key)
            except Exception as error:  # the rows are still the truth
                LOG.warning("%s; trying again", error, exc_info=not isinstance(error, HeatLikeError))
                delay = _RETRY_SECONDS
                self._drop(key)
                self._interrupted.add(key)
        if delay != 0:
            self.bursts.end(key)
        if delay is None:
            self._projects.pop(key, None)
        else:
            self._schedule(key, trace.project, delay)

    def _tick(self, root_id: str) -> float | None:
        if (run := self._runs.get(root_id) or self._load(root_id)) is None:
            return None
        self._runs[root_id], trace = run, tracing.current()
        trace.request_id, trace.project = run.goal.request_id, run.project
        try:
            with whole_reads():
                delay = run.tick()
        except (Superseded, StoreError):
            raise
        except Exception as error:
            self._give_up(run, error)
            return 0
        if delay is None:
            self._drop(root_id)
            if self._on_end and not run.goal.is_pending:
                self._on_end(root_id)
            return 0 if run.goal.is_pending else None
        if run.has_steps_in_flight and time.monotonic() >= self._rung_at[root_id] + _RING_AGAIN_SECONDS:
            self._ring_again(run)
        return delay

    def _give_up(self, broken: Run, error: Exception) -> None:
        """Starting again would break in the same way, for ever. So would the settling of a signal that stays."""
        root_id, is_ours = broken.goal.root_id, not isinstance(error, Unstorable)
        LOG.error("the run broke: %s", type(error).__name__ if is_ours else error, exc_info=is_ours)
        self._drop(root_id)
        if (fresh := self._load(root_id)) is None or fresh.goal.number != broken.goal.number:
            return
        suspects = broken.signals if broken.goal.action == SETTLE else {}
        if len(suspects) > 1:  # one at a time, so that only the one at fault is lost
            self._runs[root_id], fresh.most_signals = fresh, 1
            return
        internal = f"Internal error: {type(error).__name__}; the engine's log has the details"
        fresh.give_up(internal if is_ours else str(error), suspects)

    def _load(self, root_id: str) -> Run | None:
        if root_id in self._interrupted:
            # A commit whose answer was lost may be on its way still. This waits for it, or else voids it.
            with self._store.write() as rows:
                rows.raise_fence(root_id, self.presence.id)
            self._interrupted.remove(root_id)
        if (outset := self.outsets.pop(root_id, None)) is None:
            with self._store.read() as rows:
                if (goal := rows.pending_goal(root_id, self.presence.id)) is None:
                    return None
                outset = Outset.read(rows, goal, self._store)
        run = Run(outset, self._store, self._settings, self._doorbells.ring, is_alone=self._is_alone)
        if self._is_alone:
            self.own_trees.add(root_id)
        self._rung_at[root_id] = float("-inf") if run.has_steps_in_flight else time.monotonic()
        return run

    def _drop(self, root_id: str) -> None:
        if run := self._runs.pop(root_id, None):
            run.close()
        self._rung_at.pop(root_id, None)

    def _ring_again(self, run: Run) -> None:
        """Messages get lost and workers die."""
        root_id = run.goal.root_id
        self._rung_at[root_id] = time.monotonic()
        with self._store.read() as rows:
            workers = rows.unfinished_workers(root_id)
            lost = self.presence.lost(rows, set(filter(None, workers.values())))
        if lost:
            with self._store.write() as rows:
                count = rows.release_intents(root_id, self.presence.lost(rows, lost))
            LOG.info("took back %d steps from the lost workers %s", count, ", ".join(sorted(lost)))
            metrics.RELEASED_STEPS.record(amount=count)
        unclaimed = {key for key, worker in workers.items() if worker is None or worker in lost}
        if unclaimed and self._has_workers():  # or the messages would pile up in the broker
            self._doorbells.ring([intent for intent in run.steps_in_flight if intent.id in unclaimed])

    def _has_workers(self) -> bool:
        return WORKER in self.presence.card.roles or any(
            process.is_alive and WORKER in process.card.roles for process in self.presence.processes()
        )

    def _sweep(self) -> None:
        with self._store.read() as rows:
            pending = rows.pending_owners()
            lost = self.presence.lost(rows, {owner for _, owner in pending.values() if owner})
        for root_id, (project, owner) in pending.items():
            if owner == self.presence.id and root_id not in self._projects:
                self._schedule(root_id, project)  # its request was committed, and the database's answer lost
            elif owner is None or owner in lost:
                self._take_over(root_id, project)

    def _take_over(self, root_id: str, project: str) -> None:
        with self._store.write() as rows:
            former = (goal := rows.goal(root_id)).owner
            if not (goal.is_pending and self.lease(rows, goal)):
                return
            rows.update([goal])
        with tracing.following(tracing.Trace(goal.request_id, project, stack_id=root_id)):
            LOG.info("took over %s from the engine %s", goal.action, former)
        metrics.TAKEOVERS.record()
        self._schedule(root_id, project)

    def _tidy(self) -> None:
        with self._store.write() as rows:
            rows.delete_receipts(time.time() - _TIDY_SECONDS)
