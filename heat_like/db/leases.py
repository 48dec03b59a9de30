"""The rows of the processes. Each statement commits by itself, so a process that freezes holds no lock on them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from heat_like.db.backends import Backend
from heat_like.db.codec import revived
from heat_like.db.store import translated_errors
from heat_like.db.tables import processes
from heat_like.records import Card, Process

# A lease is renewed this many times in its term.
RENEWALS = 10


class Leases:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def renew(self, process_id: str, card: Card, seconds: float) -> bool:
        """False if the lease is new, or had lapsed."""
        now, own = self._backend.now, processes.c.id == process_id
        renewal = sa.update(processes).values(expires_at=now + seconds)
        with self._connected() as connection:
            if connection.execute(renewal.where(own, processes.c.expires_at > now)).rowcount:
                return True
            if not connection.execute(renewal.where(own)).rowcount:
                row = {"id": process_id, "expires_at": now + seconds, "card": json.dumps(vars(card))}
                connection.execute(sa.insert(processes).values(row))
        return False

    def all(self) -> list[Process]:
        with self._connected() as connection:
            rows = connection.execute(sa.select(processes, self._backend.now).order_by(processes.c.id)).all()
        cards = [revived(Card, json.loads(row.card)) for row in rows]
        return [
            Process(row.id, card, row.expires_at > row[-1], row.expires_at - RENEWALS * card.report_interval)
            for row, card in zip(rows, cards, strict=True)
        ]

    def end_sessions(self, process_id: str) -> None:
        with self._connected() as connection:
            self._backend.end_sessions(connection, process_id)

    def remove(self, process_id: str, *, lapsed_for: float | None = None) -> None:
        statement = sa.delete(processes).where(processes.c.id == process_id)
        if lapsed_for is not None:
            statement = statement.where(processes.c.expires_at < self._backend.now - lapsed_for)
        with self._connected() as connection:
            connection.execute(statement)

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        with translated_errors(), self._backend.heart.connect() as connection:
            yield connection
