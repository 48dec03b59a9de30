"""Holds the leases of one process, and keeps their runs moving."""

import logging
import time
from collections.abc import Callable

from heat_like.db.store import Store, StoreError
from heat_like.engine.agenda import Agenda
from heat_like.engine.presence import Presence
from heat_like.engine.run import Run, Superseded
from heat_like.errors import HeatLikeError
from heat_like.records import Goal
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_THREADS = 16
_SWEEP = "sweep"
_SWEEP_SECONDS = 1.0
_RING_AGAIN_SECONDS = 2.0
_RETRY_SECONDS = 1.0


class Owner:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        presence: Presence,
        ring: Callable[[list[str]], None],
        on_end: Callable[[str], None] | None = None,
    ) -> None:
        """`on_end` is told of each root stack that has no work left."""
        self._store, self._settings, self.presence, self._ring = store, settings, presence, ring
        self._on_end = on_end
        self._agenda = Agenda("engine", self._work, _THREADS)
        self._runs: dict[str, Run] = {}
        self._rung_at: dict[str, float] = {}

    def lease(self, goal: Goal) -> bool:
        """Inside the transaction that writes `goal`: take it unless a living process has it. True if it was free."""
        if self.presence.is_alive(goal.owner):
            return False
        goal.owner, goal.fence = self.presence.id, goal.fence + 1
        return True

    def attend(self, goal: Goal) -> None:
        """After that transaction. Another process that owns the goal notices the change by itself."""
        if goal.owner == self.presence.id:
            self._agenda.schedule(goal.root_id)

    def wake(self, root_ids: list[str]) -> None:
        for root_id in root_ids:
            if root_id in self._runs:
                self._agenda.schedule(root_id)

    def adopt_orphans(self) -> None:
        """From now on, take over every stack whose owner dies."""
        self._agenda.schedule(_SWEEP)

    def stop(self, patience: float) -> None:
        self._agenda.stop(patience)

    def _work(self, key: str) -> None:
        try:
            delay = self._sweep() if key == _SWEEP else self._tick(key)
        except Superseded:
            delay = 0
            self._drop(key)
        except Exception as error:  # the rows are still the truth
            LOG.warning("%s; trying again", error, exc_info=not isinstance(error, HeatLikeError))
            delay = _RETRY_SECONDS
            self._drop(key)
        if delay is not None:
            self._agenda.schedule(key, delay)

    def _tick(self, root_id: str) -> float | None:
        if (run := self._runs.get(root_id) or self._load(root_id)) is None:
            return None
        self._runs[root_id] = run
        try:
            delay = run.tick()
        except (Superseded, StoreError):
            raise
        except Exception as error:
            # Starting again would break in the same way, for ever.
            LOG.exception("the run of stack %s broke", root_id)
            self._drop(root_id)
            if fresh := self._load(root_id):
                fresh.give_up(f"Internal error: {type(error).__name__}; the engine's log has the details")
            return 0
        if delay is None:
            self._drop(root_id)
            if self._on_end and not run.goal.is_pending:
                self._on_end(root_id)
            return 0 if run.goal.is_pending else None
        if run.has_steps_in_flight and time.monotonic() >= self._rung_at[root_id] + _RING_AGAIN_SECONDS:
            self._ring_again(root_id)
        return delay

    def _load(self, root_id: str) -> Run | None:
        run = Run(root_id, self._store, self._settings, self._ring)
        if not run.goal.is_pending or run.goal.owner != self.presence.id:
            return None
        self._rung_at[root_id] = float("-inf") if run.has_steps_in_flight else time.monotonic()
        return run

    def _drop(self, root_id: str) -> None:
        self._runs.pop(root_id, None)
        self._rung_at.pop(root_id, None)

    def _ring_again(self, root_id: str) -> None:
        """Messages get lost and workers die."""
        self._rung_at[root_id] = time.monotonic()
        with self._store.read() as rows:
            workers = rows.unfinished_workers(root_id)
        dead = {worker for worker in set(workers.values()) if worker and not self.presence.is_alive(worker)}
        if dead:
            with self._store.write() as rows:
                rows.release_intents(root_id, dead)
        if unclaimed := [key for key, worker in workers.items() if worker is None or worker in dead]:
            self._ring(unclaimed)

    def _sweep(self) -> float:
        with self._store.read() as rows:
            owners = rows.pending_owners()
        for root_id, owner in owners.items():
            if not self.presence.is_alive(owner):
                with self._store.write() as rows:
                    goal = rows.goal(root_id)
                    if goal.is_pending and self.lease(goal):
                        rows.update([goal])
                self.attend(goal)
        return _SWEEP_SECONDS
