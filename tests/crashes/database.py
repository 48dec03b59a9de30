"""The real store on SQLite in memory, which every process of a world shares."""

from contextlib import contextmanager
from functools import cache

import sqlalchemy as sa

from heat_like.db import schema, tables
from heat_like.db.backends import Sqlite
from heat_like.db.store import Store, translated_errors
from heat_like.db.vault import Cipher, Vault

_KEYS = ["a key for a simulation"]


class _InMemory(Sqlite):
    def __init__(self):
        engine = sa.create_engine("sqlite://", poolclass=sa.StaticPool, connect_args={"isolation_level": None})
        self.readers = self.writers = self.heart = engine
        with engine.begin() as connection:
            schema.synchronise(connection, Cipher(_KEYS))
            self.vault = Vault(_KEYS, schema.sealed_secret(connection, schema.REVISION))

    def close(self):
        pass


_backend = cache(_InMemory)


def plain_store():
    return Store(_backend(), _backend().vault)


def empty_the_database():
    with _backend().writers.begin() as connection:
        for table in tables.metadata.sorted_tables:
            if table is not tables.installation:
                connection.exec_driver_sql(f"DELETE FROM {table.name}")


def outage():
    with translated_errors():
        raise sa.exc.OperationalError(None, None, Exception("the connection was cut"))


class WatchedStore(Store):
    """A transaction is one indivisible moment. Around it, other tasks run and `point` lets faults happen."""

    def __init__(self, world, point):
        super().__init__(_backend(), _backend().vault)
        self._world, self._point = world, point
        self.is_in_transaction, self.reads_to_fail = False, 0

    @contextmanager
    def read(self):
        if not self.is_in_transaction:
            self._world.linger()
        if self.reads_to_fail:
            self.reads_to_fail -= 1
            outage()
        with self._indivisible(), super().read() as rows:
            yield rows

    @contextmanager
    def write(self):
        self._point("before a commit")
        with self._indivisible(), super().write() as rows:
            yield rows
            actions, rows.after_commit = rows.after_commit, []
        self._point("after a commit")
        for action in actions:
            action()

    @contextmanager
    def _indivisible(self):
        before, self.is_in_transaction = self.is_in_transaction, True
        try:
            yield
        finally:
            self.is_in_transaction = before
