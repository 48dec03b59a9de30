"""Keeps a local step on the machine where it began: only there can a worker see how its job has ended."""

import hashlib
import socket
import time

from heat_like.db.writer import Writer
from heat_like.engine.processes.presence import Presence
from heat_like.records import Intent
from heat_like.settings import Service, Settings

# Long enough to restart a worker.
_LEASES_TO_COME_BACK = 6


def spool_name(settings: Settings) -> str:
    """Empty if the process runs no local type, or if its store is a file, which all its users have beside them."""
    if not (settings.service.allow_local_types and settings.database.connection):
        return ""
    return hashlib.sha256(f"{socket.gethostname()} {settings.service.state_dir}".encode()).hexdigest()


class Spools:
    def __init__(self, presence: Presence, settings: Service) -> None:
        self._presence, self._own = presence, presence.card.spool
        self._patience = _LEASES_TO_COME_BACK * settings.lease_time
        self._missed_since: dict[str, float] = {}

    def is_foreign(self, intent: Intent) -> bool:
        return intent.spool not in (None, self._own)

    def may_claim(self, intent: Intent) -> bool:
        """Another machine's step is claimed only to fail it, once no worker has come back there."""
        if not self.is_foreign(intent):
            return True
        now = time.monotonic()
        return now >= self._missed_since.setdefault(str(intent.spool), now) + self._patience

    def look_around(self) -> None:
        if self._missed_since:
            for process in self._presence.processes():
                if process.is_alive:
                    self._missed_since.pop(process.card.spool, None)

    def mark(self, rows: Writer, claimed: list[Intent]) -> None:
        if self._own:
            rows.set_spool([one.id for one in claimed if one.order.is_local and one.spool is None], self._own)
