"""Transactions, and the errors that a failure of the database becomes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import sqlalchemy as sa

from heat_like import metrics
from heat_like.db.backends import Backend
from heat_like.db.contents import ContentCache
from heat_like.db.errors import StoreError, Unstorable
from heat_like.db.reader import Reader
from heat_like.db.vault import Vault
from heat_like.db.writer import Writer

Seen = TypeVar("Seen")

_open_reader: ContextVar[tuple["Store", Reader] | None] = ContextVar("open_reader", default=None)
_failures: ContextVar[list[StoreError] | None] = ContextVar("failures", default=None)


class Store:
    def __init__(self, backend: Backend, vault: Vault) -> None:
        self.backend, self.vault = backend, vault
        # Only where something will send them.
        self.keeps_notices = False
        self._cache = ContentCache()

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """One consistent view. Inside another transaction it is that one, so no thread needs two connections."""
        if (opened := _open_reader.get()) and opened[0] is self:
            with translated_errors():
                yield opened[1]
            return
        with transaction(self.backend.readers, self.backend.begin_read) as connection:
            token = _open_reader.set((self, rows := Reader(connection, self.backend, self.vault, self._cache)))
            try:
                yield rows
            finally:
                _open_reader.reset(token)

    def glance(self, look: Callable[[Reader], Seen]) -> Seen:
        """For a look of one statement, which needs no transaction to be consistent."""
        if not _open_reader.get():
            with suppress(sa.exc.SQLAlchemyError, UnicodeEncodeError), self.backend.readers.connect() as connection:
                return look(Reader(connection, self.backend, self.vault, self._cache))
        with self.read() as rows:  # it replaces a connection that has died, and explains any other failure
            return look(rows)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with self.backend.turn_to_write, transaction(self.backend.writers, self.backend.begin_write) as connection:
            rows = Writer(connection, self.backend, self.vault, self._cache, keeps_notices=self.keeps_notices)
            token = _open_reader.set((self, rows))
            try:
                yield rows
                _raise_swallowed()
            finally:
                _open_reader.reset(token)
        for action in rows.after_commit:
            action()

    def content(self, digest: str) -> str:
        if (text := self._cache.get(digest)) is not None:
            return text
        with self.read() as rows:
            return rows.content(digest)

    def close(self) -> None:
        self.backend.close()


@contextmanager
def transaction(engine: sa.Engine, begin: str) -> Iterator[sa.Connection]:
    with translated_errors(), engine.connect() as connection:
        try:
            connection.exec_driver_sql(begin)
        except sa.exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            connection.rollback()  # it had died in the pool, and the next statement opens another
            connection.exec_driver_sql(begin)
        try:
            yield connection
        except BaseException:
            with suppress(sa.exc.DBAPIError):  # left to the pool, a failure here is logged with its traceback
                connection.rollback()
            raise
        connection.commit()


@contextmanager
def whole_reads() -> Iterator[None]:
    """Once the database has failed in this block, nothing more is committed in it, and it ends with that failure.

    An evaluation blames any error on the value that it was working on, and a stack must not fail for an outage.
    """
    token = _failures.set([])
    try:
        yield
    finally:
        try:
            _raise_swallowed()
        finally:
            _failures.reset(token)


def _raise_swallowed() -> None:
    if failures := _failures.get():
        raise failures[0]


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except sa.exc.DataError as error:
        raise Unstorable(_cause(error)) from None
    except UnicodeEncodeError:  # from a driver
        raise Unstorable("it holds half of a surrogate pair") from None
    except (sa.exc.DBAPIError, sa.exc.TimeoutError, sa.exc.PendingRollbackError) as error:
        metrics.STORE_FAILURES.record()
        failure = StoreError(f"the database failed: {_cause(error)}")
        if (failures := _failures.get()) is not None:
            failures.append(failure)
        raise failure from None


def _cause(error: sa.exc.SQLAlchemyError) -> str:
    """PostgreSQL's further lines quote rows."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
