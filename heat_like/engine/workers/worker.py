"""Claims intents, runs their types, and commits what they report."""

import itertools
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from heat_like import metrics, tracing
from heat_like.db.errors import Unstorable
from heat_like.db.store import Store
from heat_like.engine.processes.agenda import Agenda
from heat_like.engine.processes.presence import Presence
from heat_like.engine.stacks import doubts
from heat_like.engine.workers.spools import Spools
from heat_like.engine.workers.visit import visit
from heat_like.errors import HeatLikeError
from heat_like.records import COMPLETE, FAILED, FINISHED, Intent
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 1.0
_EXCHANGE = "exchange"


@dataclass
class _Job:
    """It is due, then in a visit, then reported, and due again once that is committed."""

    intent: Intent
    is_due: bool = True
    is_visited: bool = False
    is_changed: bool = False
    wait: float = 0
    pause: float = _FIRST_PAUSE


class Worker:
    """One thread talks to the store, so that all that is ready shares a commit. A job goes on only after its commit."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        presence: Presence,
        wake: Callable[[list[str]], None],
        agendas: type[Agenda],
    ) -> None:
        self._store, self._settings, self._presence, self._wake = store, settings, presence, wake
        self._spools = Spools(presence, settings.service)
        self._visits = agendas("worker", self._visit, settings.service.worker_threads)
        self._exchanges = agendas("worker-store", self._exchange, 1)
        self._lock = threading.Lock()
        self._jobs: dict[str, _Job] = {}
        self._rung: dict[str, dict[str, None]] = {}
        self._reported: list[_Job] = []
        self._late: list[Intent] = []
        # Claimed, and not yet heard from, each with its project. A crash leaves their results unknown, so a project
        # has no more of them than there are threads.
        self._starting: dict[str, str] = {}
        self._check_seconds = min(1.0, settings.service.lease_time / 5)
        self._check_claims_at = self._trusted_until = 0.0
        # After a failure, a claim may count that this worker does not know of.
        self._has_failed = self._is_draining = False

    def ring(self, project: str, intent_ids: list[str]) -> None:
        with self._lock:
            for intent_id in intent_ids:
                if intent_id in self._jobs:
                    self._check_claims_at = 0
                else:
                    self._rung.setdefault(project, {})[intent_id] = None
        self._exchanges.schedule(_EXCHANGE)

    def stop(self, patience: float) -> None:
        """Let calls that are under way end, commit what they report, and hand all steps back."""
        self._is_draining = True
        self._visits.stop(patience)
        self._exchanges.stop(self._settings.service.lease_time)
        self._exchange_once()
        # An attempt that never began must not count: the next worker would take its result for unknown.
        idle = {key: job.intent.attempts - (not job.is_visited) for key, job in self._jobs.items() if job.is_due}
        if idle:
            with self._store.write() as rows:
                rows.hand_back(self._presence.id, idle)

    def _visit(self, intent_id: str) -> None:
        with self._lock:
            if (job := self._jobs.get(intent_id)) is None or not job.is_due:
                return
            job.is_due = False
        if time.monotonic() < self._trusted_until:
            self._advance(job)
        else:  # the step may be another worker's by now
            job.is_changed, job.wait = False, self._check_seconds
        with self._lock:
            self._reported.append(job)
        self._exchanges.schedule(_EXCHANGE)

    def _advance(self, job: _Job) -> None:
        intent, job.is_visited = job.intent, True
        before = repr((intent.outcome, intent.waiting_for))
        with tracing.following(tracing.Trace(intent.order.request_id, intent.project, stack_id=intent.root_id)):
            if self._spools.is_foreign(intent):
                intent.state, intent.outcome.error = FINISHED, "the machine that ran it is gone: its result is unknown"
                wait = None
            else:
                wait = visit(intent, self._settings)
            if intent.state == FINISHED:
                status = COMPLETE if intent.outcome.error is None else FAILED
                LOG.log(
                    logging.DEBUG if status == COMPLETE else logging.INFO,
                    "%s: %s_%s",
                    intent.order.name,
                    intent.action,
                    status,
                )
                metrics.STEPS.record(intent.action, status, amount=max(0, time.time() - intent.started_at))
        job.is_changed = intent.state == FINISHED or repr((intent.outcome, intent.waiting_for)) != before
        if wait is None:
            wait, job.pause = job.pause, min(job.pause * 1.3, _LONGEST_PAUSE)
        job.wait = wait

    def _exchange(self, key: str) -> None:
        try:
            if self._exchange_once():
                self._exchanges.schedule(_EXCHANGE)
        except HeatLikeError as error:  # the reports stay, and the owner rings again for the rest
            LOG.warning("%s; trying again", error)
            self._has_failed = True
        finally:
            if self._jobs or self._late or self._has_failed:
                self._exchanges.schedule(_EXCHANGE, self._check_seconds)

    def _exchange_once(self) -> bool:
        """True if more could be claimed at once."""
        with self._lock:
            reported = list(self._reported)
            for job in reported:
                self._starting.pop(job.intent.id, None)
            to_claim = [] if self._is_draining else self._next_to_claim()
        if not self._jobs:
            self._trusted_until = self._presence.valid_until
        try:
            refused, claimed = self._commit(reported, to_claim)
        except Unstorable:
            self._fail_unstorable(reported)
            return True
        self._carry_on(reported, refused, claimed)
        while self._late:
            with self._store.write() as rows:
                doubts.record_late(rows, self._late[0])
            del self._late[0]
        if (self._jobs or self._has_failed) and time.monotonic() >= self._check_claims_at:
            self._check_claims()
        return bool(to_claim and self._rung)

    def _next_to_claim(self) -> list[str]:
        chosen, starting = [], Counter(self._starting.values())
        for project, rung in list(self._rung.items()):
            for intent_id in list(
                itertools.islice(rung, max(0, self._settings.service.worker_threads - starting[project]))
            ):
                del rung[intent_id]
                if intent_id not in self._jobs:
                    chosen.append(intent_id)
            if not rung:
                del self._rung[project]
        return chosen

    def _commit(self, reported: list[_Job], to_claim: list[str]) -> tuple[set[str], list[Intent]]:
        changed = [job.intent for job in reported if job.is_changed]
        if not changed and not to_claim:
            return set(), []
        self._spools.look_around()
        with self._store.write() as rows:
            refused = rows.save_outcomes(changed)
            claimed = rows.claim_intents(self._presence.id, to_claim, self._spools.may_claim)
            self._spools.mark(rows, claimed)
        return refused, claimed

    def _fail_unstorable(self, reported: list[_Job]) -> None:
        """One result that is too large must not hold up those that share its commit."""
        for job in reported:
            try:
                self._commit([job], [])
            except Unstorable as error:
                intent = job.intent
                intent.state, intent.waiting_for, intent.outcome.error = FINISHED, None, error.message
                intent.outcome.data, intent.outcome.attributes = {}, {}

    def _carry_on(self, reported: list[_Job], refused: set[str], claimed: list[Intent]) -> None:
        with self._lock:
            del self._reported[: len(reported)]
            new = [_Job(intent) for intent in claimed]
            self._jobs |= {job.intent.id: job for job in new}
            self._starting |= {intent.id: intent.project for intent in claimed}
            for job in (*new, *reported):
                intent = job.intent
                if intent.id in refused and doubts.may_leave_strays(intent):
                    self._late.append(intent)
                if intent.state == FINISHED or intent.id in refused:
                    del self._jobs[intent.id]
                else:
                    job.is_due, job.is_changed = True, False
                    is_urgent = intent.abort_reason and time.monotonic() < self._trusted_until
                    self._visits.schedule(intent.id, 0 if is_urgent else job.wait, intent.project)
        if finished := {job.intent.root_id for job in reported if job.intent.state == FINISHED}:
            self._wake(sorted(finished))

    def _check_claims(self) -> None:
        """Learn of aborts, of claims that have been taken away, and of those that counted unknown to this worker."""
        self._check_claims_at, valid_until = time.monotonic() + self._check_seconds, self._presence.valid_until
        with self._store.read() as rows:
            claims = rows.claims(self._presence.id)
        with self._lock:
            for intent_id, job in list(self._jobs.items()):
                if intent_id not in claims and job.is_due:
                    del self._jobs[intent_id]
                    self._starting.pop(intent_id, None)
                elif claims.get(intent_id) is not None and job.intent.abort_reason is None:
                    job.intent.abort_reason = claims[intent_id]
                    self._visits.schedule(intent_id, 0, job.intent.project)
            self._trusted_until = valid_until
        if unknown := sorted(claims.keys() - self._jobs.keys()):
            self.ring("", unknown)
