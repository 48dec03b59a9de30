"""Tells whether the process that owns a stack, or has claimed a step, is alive."""

import contextlib
import fcntl
import json
import logging
import math
import time
from collections.abc import Collection
from pathlib import Path

from heat_like.db.codec import revived
from heat_like.db.errors import StoreError
from heat_like.db.leases import RENEWALS, Leases
from heat_like.db.reader import Reader
from heat_like.engine.processes.agenda import Agenda
from heat_like.records import ENGINE, Card, Process

LOG = logging.getLogger(__name__)

_SECONDS_TO_LIST_THE_DEAD = 600
# Of renewals: so many missed ones are an outage, and after one, others get as many to come back.
_OUTAGE = 3


class Presence:
    id: str
    card: Card
    # By the monotonic clock: until then, no other process takes this one for dead.
    valid_until = math.inf

    def is_alive(self, rows: Reader, process_id: str | None) -> bool:
        return process_id is not None and not self.lost(rows, {process_id})

    def lost(self, rows: Reader, ids: Collection[str]) -> set[str]:
        """Those of the processes whose work may be taken."""
        raise NotImplementedError

    def processes(self) -> list[Process]:
        raise NotImplementedError

    def leave(self) -> None:
        raise NotImplementedError


class FilePresence(Presence):
    """For SQLite. Each process locks a file named by its id. The system drops the lock the moment that it dies."""

    def __init__(self, process_id: str, card: Card, state_dir: str) -> None:
        self.id, self.card, self._folder = process_id, card, Path(state_dir, "processes")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._file = open(self._folder / self.id, "wb", buffering=0)  # noqa: SIM115  held until `leave`
            fcntl.flock(self._file, fcntl.LOCK_EX)
        except OSError as error:
            raise StoreError(f"cannot use the state folder {state_dir}: {error.strerror}") from None
        with contextlib.suppress(OSError):  # on a full disk, it is merely not listed
            self._file.write(json.dumps(vars(card)).encode())

    def lost(self, rows: Reader, ids: Collection[str]) -> set[str]:
        return {key for key in ids if key != self.id and not is_locked(self._folder / key)}

    def processes(self) -> list[Process]:
        found = []
        for path in sorted(self._folder.iterdir()):
            # A file without its card may not be locked yet, and asking would remove it.
            with contextlib.suppress(FileNotFoundError, ValueError):
                card = revived(Card, json.loads(path.read_bytes()))
                if is_locked(path):
                    found.append(Process(path.name, card, True, time.time()))
        return found

    def leave(self) -> None:
        (self._folder / self.id).unlink(missing_ok=True)
        self._file.close()


def is_locked(path: Path) -> bool:
    """Removes the file of a process that has died."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink(missing_ok=True)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class LeasePresence(Presence):
    """For a database server. Each process renews a lease, by the database's clock and on a thread of its own.

    One that was only frozen may come back after its work has been taken: fences then refuse what it writes.
    """

    def __init__(self, process_id: str, card: Card, leases: Leases, seconds: float, agendas: type[Agenda]) -> None:
        self.id, self.card, self._leases, self._seconds = process_id, card, leases, seconds
        self._interval = card.report_interval = seconds / RENEWALS
        self._renewed_at = self._judges_from = time.monotonic()
        leases.renew(self.id, card, seconds)
        self.valid_until = self._renewed_at + seconds
        self._is_failing = False
        self._agenda = agendas("lease", self._beat, 1)
        self._agenda.schedule("", self._interval)

    def lost(self, rows: Reader, ids: Collection[str]) -> set[str]:
        """One that has given up its lease is gone, whatever the clocks say."""
        others = set(ids) - {self.id}
        return others - rows.present_processes(others, with_lapsed=not self._may_judge) if others else set()

    def processes(self) -> list[Process]:
        return self._leases.all()

    def leave(self) -> None:
        self._agenda.stop(self._interval)
        with contextlib.suppress(StoreError):  # the lease then lapses
            self._leases.remove(self.id)

    @property
    def _may_judge(self) -> bool:
        """When the database itself was away, every lease has lapsed, and nobody has died."""
        return self._judges_from <= time.monotonic() < self._renewed_at + _OUTAGE * self._interval

    def _beat(self, key: str) -> None:
        self._agenda.schedule(key, self._interval)
        try:
            self._renew()
            if ENGINE in self.card.roles and self._may_judge:
                self._clear_up()
        except StoreError as error:
            LOG.log(logging.DEBUG if self._is_failing else logging.WARNING, "cannot renew the lease: %s", error)
            self._is_failing = True

    def _renew(self) -> None:
        asked_at = time.monotonic()
        if not self._leases.renew(self.id, self.card, self._seconds):
            LOG.warning("the lease had lapsed, so other processes may have taken over this one's work")
        if (now := time.monotonic()) > self._renewed_at + _OUTAGE * self._interval:
            self._judges_from = now + _OUTAGE * self._interval
        self._renewed_at, self.valid_until, self._is_failing = now, asked_at + self._seconds, False

    def _clear_up(self) -> None:
        for process in self._leases.all():
            if not process.is_alive and process.id != self.id:
                self._leases.end_sessions(process.id)
                if process.seen_at < time.time() - _SECONDS_TO_LIST_THE_DEAD:
                    self._leases.remove(process.id, lapsed_for=0)
