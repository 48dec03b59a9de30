"""A worker's search for what doubted creates have left in a cloud. It deletes what it finds."""

import logging
import time
import uuid

from heat_like import metrics, tracing
from heat_like.db.errors import StoreError
from heat_like.db.store import Store
from heat_like.engine.processes.agenda import Agenda
from heat_like.engine.stacks.doubts import SPENT_LOGIN
from heat_like.engine.stacks.logins import usable_login
from heat_like.engine.workers.visit import cause_of, step_of, visit
from heat_like.records import COMPLETE, CREATE, DELETE, FAILED, FINISHED, Doubt, Event, Intent, Outcome
from heat_like.resources.connector import explained, load_connector
from heat_like.resources.installed import load_type
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

_THREADS = 4
_SURVEY = "survey"
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 3600.0
_POLL_SECONDS = 0.5


class StraySweeper:
    """Any worker may look into any doubt. Two that delete the same stray do no harm."""

    def __init__(self, store: Store, settings: Settings, agendas: type[Agenda], root_ids: set[str] | None) -> None:
        """A command looks only after `root_ids`, which grows."""
        self._store, self._settings, self._root_ids = store, settings, root_ids
        self._agenda = agendas("strays", self._work, _THREADS)
        self._deletions: dict[str, tuple[Doubt, list[Intent]]] = {}

    def start(self) -> None:
        self._agenda.schedule(_SURVEY, _SHORTEST_PAUSE)

    def sweep_once(self) -> None:
        """For a command that is about to end. A deletion that takes time is begun, and confirmed by a later look."""
        for token in self._due():
            self._work(token)

    def stop(self, patience: float) -> None:
        self._agenda.stop(patience)

    def _work(self, key: str) -> None:
        try:
            if key == _SURVEY:
                self._survey()
            elif doubt := self._deletions[key][0] if key in self._deletions else self._take(key):
                with tracing.following(tracing.Trace(doubt.order.request_id, stack_id=doubt.root_id)):
                    self._delete(doubt) if key in self._deletions else self._look(doubt)
        except StoreError as error:  # the doubt is still there
            LOG.debug("%s", error)
            self._deletions.pop(key, None)

    def _survey(self) -> None:
        self._agenda.schedule(_SURVEY, _SHORTEST_PAUSE)
        for token in self._due():
            self._agenda.schedule(token)

    def _due(self) -> list[str]:
        if self._root_ids is not None and not self._root_ids:
            return []
        with self._store.read() as rows:
            return rows.due_doubts(time.time(), self._root_ids and list(self._root_ids))

    def _take(self, token: str) -> Doubt | None:
        """Sets the time of the next look first, so that neither a crash nor a failure here ends the watch."""
        with self._store.write() as rows:
            doubt, now = rows.doubt(token), time.time()
            if doubt is None or doubt.due_at is None or doubt.due_at > now:
                return None
            if doubt.findings.settled is None and not rows.has_intent(token):
                rows.delete(Doubt, [token])  # a late report of what the step already had
                return None
            doubt.due_at = now + min(max((now - doubt.created_at) / 2, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            rows.update([doubt])
        return None if doubt.findings.settled is None else doubt

    def _look(self, doubt: Doubt) -> None:
        order, findings = doubt.order, doubt.findings
        if order.implementation == SPENT_LOGIN:
            self._withdraw(doubt)
            return
        try:
            kind = load_type(order.implementation)
            with explained(kind.connector):
                found = kind.find(step_of(self._intent(doubt, doubt.id, CREATE, Outcome()), kind, self._settings))
        except Exception as error:
            LOG.warning("cannot look for strays of %s: %s", order.name, cause_of(error, order))
            return
        marked = set(map(str, found or ()))
        unknown = (marked | findings.late.keys()) - set(findings.settled or ())
        with self._store.read() as rows:
            # An id that is a name may have been made again since, or be in the making.
            strays = {key for key in unknown if not rows.is_in_use(order.implementation, key)}
            if strays - marked and doubt.root_id in rows.pending_owners():
                return
        if strays:
            outcomes = [Outcome(key, findings.late.get(key, {})) for key in sorted(strays)]
            self._deletions[doubt.id] = doubt, [self._intent(doubt, str(uuid.uuid4()), DELETE, one) for one in outcomes]
            self._delete(doubt)
        elif found is None or time.time() >= doubt.created_at + self._settings.service.stray_watch_time:
            with self._store.write() as rows:
                if (latest := rows.doubt(doubt.id)) == doubt:
                    latest.due_at = None  # it stays for a report that comes later still
                    rows.update([latest])

    def _withdraw(self, spent: Doubt) -> None:
        connector = spent.order.name
        with self._store.read() as rows:
            others = filter(None, map(rows.doubt, rows.due_doubts(None, [spent.root_id])))
            users = [doubt.order for doubt in others if doubt.order.implementation != SPENT_LOGIN]
            users += [intent.order for intent in rows.intents(spent.root_id)]
        if any(order.login == spent.order.login for order in users):
            return
        try:
            with explained(connector):
                load_connector(connector).withdraw(usable_login(connector, spent.order.login, self._settings))
        except Exception as error:
            LOG.warning("cannot withdraw the stack's login to %s: %s", connector, cause_of(error, spent.order))
            if time.time() < spent.created_at + 2 * self._settings.service.stray_watch_time:
                return
        with self._store.write() as rows:
            rows.delete(Doubt, [spent.id])

    def _delete(self, doubt: Doubt) -> None:
        deletions, wait = self._deletions[doubt.id][1], _POLL_SECONDS
        for intent in list(deletions):
            wait = max(wait, visit(intent, self._settings) or 0)
            if intent.state == FINISHED:
                deletions.remove(intent)
                self._record(doubt, str(intent.outcome.physical_id), intent.outcome.error)
        if deletions:
            self._agenda.schedule(doubt.id, wait)
        else:
            del self._deletions[doubt.id]

    def _record(self, doubt: Doubt, stray: str, error: str | None) -> None:
        order, status = doubt.order, COMPLETE if error is None else FAILED
        metrics.STRAYS.record(status)
        if error is not None:
            LOG.warning("cannot delete %s, a stray of %s; trying again later: %s", stray, order.name, error)
            return
        LOG.info("deleted %s, a stray of %s", stray, order.name)
        with self._store.write() as rows:
            if (latest := rows.doubt(doubt.id)) and stray not in (settled := latest.findings.settled or []):
                latest.findings.settled = [*settled, stray]
                rows.update([latest])
                reason = "deleted a stray: a create call had taken effect late"
                place = (doubt.root_id, doubt.stack_id, order.name, order.implementation, stray)
                rows.add_events([Event(*place, DELETE, COMPLETE, reason, None, time.time())])

    @staticmethod
    def _intent(doubt: Doubt, token: str, action: str, outcome: Outcome) -> Intent:
        return Intent(token, doubt.root_id, "", action, doubt.order, outcome, attempts=1)
