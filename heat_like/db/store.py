"""Transactions."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from heat_like.db.contents import ContentCache
from heat_like.db.reader import Reader
from heat_like.db.vault import Vault
from heat_like.db.writer import Writer
from heat_like.errors import HeatLikeError


class StoreError(HeatLikeError):
    """The database failed. The transaction has left nothing behind, and may be tried again."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "StoreError")


class Store:
    def __init__(self, engine: sa.Engine, vault: Vault) -> None:
        self.engine = engine
        self.vault = vault
        self._cache = ContentCache()
        # SQLite has one writer, and makes the others sleep and retry. Threads queue here instead.
        self._write_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """One consistent view."""
        with self._transaction("BEGIN") as connection:
            yield Reader(connection, self.vault, self._cache)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        # A transaction that starts as a reader cannot wait for its turn to write.
        with self._write_lock, self._transaction("BEGIN IMMEDIATE") as connection:
            yield Writer(connection, self.vault, self._cache)

    def content(self, digest: str) -> str:
        if (text := self._cache.get(digest)) is not None:
            return text
        with self.read() as rows:
            return rows.content(digest)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql(begin)
                yield connection
                connection.commit()
        except sa.exc.DBAPIError as error:
            raise StoreError(f"the database failed: {error.orig}") from error
