"""Claims intents, runs their types, and commits what they report."""

import itertools
import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from heat_like.db.store import Store
from heat_like.engine.agenda import Agenda
from heat_like.engine.visit import visit
from heat_like.errors import HeatLikeError
from heat_like.records import FINISHED, Intent
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 1.0
_ABORT_CHECK_SECONDS = 1.0
_EXCHANGE = "exchange"


@dataclass
class _Job:
    intent: Intent
    is_due: bool = True
    is_changed: bool = False
    wait: float = 0
    pause: float = _FIRST_PAUSE


class Worker:
    """One thread talks to the store, so that all that is ready shares a commit. A job goes on only after its commit."""

    def __init__(self, store: Store, settings: Settings, worker_id: str, wake: Callable[[list[str]], None]) -> None:
        self._store, self._service, self._id, self._wake = store, settings.service, worker_id, wake
        self._visits = Agenda("worker", self._visit, settings.service.worker_threads)
        self._exchanges = Agenda("worker-store", self._exchange, 1)
        self._lock = threading.Lock()
        self._jobs: dict[str, _Job] = {}
        self._rung: dict[str, None] = {}
        self._reported: list[_Job] = []
        # Claimed, and not yet heard from. A crash leaves their results unknown, so they are no more than the threads.
        self._starting: set[str] = set()
        self._check_aborts_at = 0.0

    def ring(self, intent_ids: list[str]) -> None:
        with self._lock:
            for intent_id in intent_ids:
                if intent_id in self._jobs:
                    self._check_aborts_at = 0
                else:
                    self._rung[intent_id] = None
        self._exchanges.schedule(_EXCHANGE)

    def stop(self, patience: float) -> None:
        """Let calls that are under way end, and commit what they report."""
        self._exchanges.stop(patience)
        self._visits.stop(patience)
        with self._lock:
            reported = [job.intent for job in self._reported if job.is_changed]
        if reported:
            with self._store.write() as rows:
                rows.save_outcomes(reported)

    def _visit(self, intent_id: str) -> None:
        with self._lock:
            if (job := self._jobs.get(intent_id)) is None or not job.is_due:
                return
            job.is_due = False
        before = repr((job.intent.outcome, job.intent.waiting_for))
        wait = visit(job.intent, os.path.join(self._service.state_dir, "spool"), self._service.allow_local_types)
        job.is_changed = job.intent.state == FINISHED or repr((job.intent.outcome, job.intent.waiting_for)) != before
        if wait is None:
            wait, job.pause = job.pause, min(job.pause * 1.3, _LONGEST_PAUSE)
        job.wait = wait
        with self._lock:
            self._reported.append(job)
        self._exchanges.schedule(_EXCHANGE)

    def _exchange(self, key: str) -> None:
        with self._lock:
            reported = list(self._reported)
            self._starting.difference_update(job.intent.id for job in reported)
            to_claim = list(itertools.islice(self._rung, self._service.worker_threads - len(self._starting)))
            for intent_id in to_claim:
                del self._rung[intent_id]
        try:
            claimed = self._commit(reported, to_claim)
            self._carry_on(reported, claimed)
            self._check_aborts()
        except HeatLikeError as error:  # the reports stay, and the owner rings again for the rest
            LOG.warning("%s; trying again", error)
        else:
            if to_claim and self._rung:
                self._exchanges.schedule(_EXCHANGE)
        if self._jobs:
            self._exchanges.schedule(_EXCHANGE, _ABORT_CHECK_SECONDS)

    def _commit(self, reported: list[_Job], to_claim: list[str]) -> list[Intent]:
        changed = [job.intent for job in reported if job.is_changed]
        if not changed and not to_claim:
            return []
        with self._store.write() as rows:
            rows.save_outcomes(changed)
            return rows.claim_intents(self._id, to_claim)

    def _carry_on(self, reported: list[_Job], claimed: list[Intent]) -> None:
        with self._lock:
            del self._reported[: len(reported)]
            new = [_Job(intent) for intent in claimed if intent.id not in self._jobs]
            self._jobs |= {job.intent.id: job for job in new}
            self._starting.update(job.intent.id for job in new)
            finished = [job.intent for job in reported if job.intent.state == FINISHED]
            for intent in finished:
                del self._jobs[intent.id]
            for job in (*new, *reported):
                if job.intent.state != FINISHED:
                    job.is_due = True
                    self._visits.schedule(job.intent.id, 0 if job.intent.abort_reason else job.wait)
        if finished:
            self._wake(list({intent.root_id for intent in finished}))

    def _check_aborts(self) -> None:
        if not self._jobs or time.monotonic() < self._check_aborts_at:
            return
        self._check_aborts_at = time.monotonic() + _ABORT_CHECK_SECONDS
        with self._store.read() as rows:
            reasons = rows.abort_reasons(self._id)
        for intent_id, reason in reasons.items():
            if (job := self._jobs.get(intent_id)) and job.intent.abort_reason is None:
                job.intent.abort_reason = reason
                self._visits.schedule(intent_id)
