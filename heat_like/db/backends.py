"""What differs between SQLite, PostgreSQL and MariaDB.

Drivers run in autocommit, and the store begins its own transactions. SQLite has one writer at a time. On a server,
readers see a snapshot; writers see the latest rows, and lock what they are about to decide on.
"""

import contextlib
import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from heat_like.db.errors import StoreError
from heat_like.db.tables import locks
from heat_like.errors import HeatLikeError
from heat_like.settings import Database

_BUSY_SECONDS = 60
_CONNECT_SECONDS = 5
# A transaction that is silent for so long has lost its client, and the server is to drop its locks.
_IDLE_SECONDS = 120
_RECYCLE_SECONDS = 1800
_CACHED_KIBIBYTES = 8192
# A query keeps its connection while it fetches an attribute from a cloud.
_READERS_PER_WRITER = 4
_ROOM_FOR_A_STATEMENT = 2**16


class Backend:
    readers: sa.Engine
    writers: sa.Engine
    # For leases alone, so that one is renewed even while all the other connections wait.
    heart: sa.Engine
    begin_read = begin_write = "BEGIN"
    turn_to_write: AbstractContextManager[Any] = contextlib.nullcontext()
    is_server = True
    # Bytes in one row, if the database has a limit that users can meet.
    largest_row: int | None = None

    @property
    def now(self) -> sa.ColumnElement[float]:
        """The database's clock, in seconds since the epoch."""
        raise NotImplementedError

    def insert_missing(self, table: sa.Table) -> sa.Insert:
        """An insert that leaves a row alone if its key is taken."""
        return _insert_missing(self.writers.name, table)  # type: ignore[no-any-return]

    def overwrite(self, table: sa.Table) -> sa.Insert | None:
        """What to use in place of an update of many whole rows, if the driver would send that row by row."""
        return None

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Take the lock of this name, until the end of the transaction."""

    @contextlib.contextmanager
    def changing_tables(self, connection: sa.Connection) -> Iterator[None]:
        """Lets one process at a time make or migrate the tables."""
        self.lock(connection, "tables")
        yield

    def end_sessions(self, connection: sa.Connection, process_id: str) -> None:
        """Cut off a lost process, which would keep its locks if it is frozen in a transaction."""

    def close(self) -> None:
        for engine in {self.readers, self.writers, self.heart}:
            engine.dispose()


@cache
def _insert_missing(dialect: str, table: sa.Table) -> Any:
    if dialect in ("sqlite", "postgresql"):
        return import_module(f"sqlalchemy.dialects.{dialect}").insert(table).on_conflict_do_nothing()
    key = next(iter(table.primary_key))
    return import_module("sqlalchemy.dialects.mysql").insert(table).on_duplicate_key_update({key.name: key})


@cache
def _insert_or_overwrite(table: sa.Table) -> Any:
    insert = import_module("sqlalchemy.dialects.mysql").insert(table)
    return insert.on_duplicate_key_update({c.name: insert.inserted[c.name] for c in table.c if not c.primary_key})


class Sqlite(Backend):
    # A transaction that starts as a reader cannot wait for its turn to write.
    begin_write = "BEGIN IMMEDIATE"
    is_server = False

    def __init__(self, path: Path) -> None:
        def engine() -> sa.Engine:
            return sa.create_engine(
                sa.URL.create("sqlite", database=str(path)),
                connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
                pool_size=16,
                max_overflow=-1,
                pool_use_lifo=True,
                hide_parameters=True,
            )

        # A commit empties the cache of pages of every other connection, so writers keep to their own.
        self.readers = engine()
        self.writers = self.heart = engine()
        # SQLite makes a second writer sleep and retry. Threads queue here instead.
        self.turn_to_write = threading.Lock()

        @sa.event.listens_for(self.readers, "connect")
        @sa.event.listens_for(self.writers, "connect")
        def configure(connection: Any, record: Any) -> None:
            for pragma in ("journal_mode=WAL", "synchronous=FULL", f"cache_size=-{_CACHED_KIBIBYTES}"):
                connection.execute(f"PRAGMA {pragma}")

    @property
    def now(self) -> sa.ColumnElement[float]:
        return sa.literal(time.time())


class _Server(Backend):
    def _make_engines(self, url: sa.URL, settings: Database, **connect_args: Any) -> None:
        def engine(size: int, overflow: int) -> sa.Engine:
            return sa.create_engine(
                url,
                connect_args={name: value for name, value in connect_args.items() if name not in url.query},
                pool_size=size,
                max_overflow=overflow,
                pool_timeout=_BUSY_SECONDS,
                pool_recycle=_RECYCLE_SECONDS,
                pool_use_lifo=True,
                pool_reset_on_return=None,  # every transaction has ended by then
                hide_parameters=True,
            )

        size = settings.max_pool_size
        self.readers, self.writers = engine(size, size * (_READERS_PER_WRITER - 1)), engine(size, 0)
        self.heart = engine(1, 0)

    @staticmethod
    def _on_connect(engine: sa.Engine, statement: str) -> None:
        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, record: Any) -> None:
            with connection.cursor() as cursor:
                cursor.execute(statement)


class Postgresql(_Server):
    begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_write = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: sa.URL, settings: Database, process_id: str) -> None:
        self._make_engines(
            url.difference_update_query(["application_name"]),
            settings,
            autocommit=True,
            application_name=f"heat-like {process_id}",
            client_encoding="utf8",
            connect_timeout=_CONNECT_SECONDS,
            keepalives_idle=5,
            keepalives_interval=2,
            tcp_user_timeout=15_000,
        )
        timeouts = (
            f"SET lock_timeout = '{_BUSY_SECONDS}s'; SET idle_in_transaction_session_timeout = '{_IDLE_SECONDS}s'"
        )
        self._on_connect(self.writers, timeouts)

    @property
    def now(self) -> sa.ColumnElement[float]:
        return sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double)

    def lock(self, connection: sa.Connection, name: str) -> None:
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({number})")

    def end_sessions(self, connection: sa.Connection, process_id: str) -> None:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE application_name = %s AND usename = session_user AND xact_start IS NOT NULL",
            (f"heat-like {process_id}",),
        )


class Mariadb(_Server):
    """Sessions have no name, so each writer takes one of the numbered locks of its process to be known by."""

    _MOST_WRITERS = 64

    def __init__(self, url: sa.URL, settings: Database, process_id: str) -> None:
        self._make_engines(
            url.update_query_dict({"charset": "utf8mb4"}),
            settings,
            autocommit=True,
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=2 * _BUSY_SECONDS,
            write_timeout=_BUSY_SECONDS,
        )
        from heat_like.db.mariadb_driver import Connection

        for engine in (self.readers, self.writers, self.heart):
            sa.event.listen(engine, "do_connect", lambda dialect, record, given, named: Connection(*given, **named))
        # Outside strict mode, a value that is too long is cut. In UTC, no hour comes twice.
        common = "SET SESSION sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00', default_storage_engine = InnoDB"
        timeouts = f"innodb_lock_wait_timeout = {_BUSY_SECONDS}, idle_transaction_timeout = {_IDLE_SECONDS}"
        self._on_connect(self.heart, common)
        self._on_connect(self.readers, common)
        self._on_connect(self.readers, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        self._on_connect(self.writers, f"{common}, {timeouts}")
        self._on_connect(self.writers, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")

        @sa.event.listens_for(self.writers, "connect")
        def sign(connection: Any, record: Any) -> None:
            with connection.cursor() as cursor:
                for name in self._lock_names(process_id):
                    cursor.execute("SELECT GET_LOCK(%s, 0), @@max_allowed_packet", (name,))
                    is_taken, packet = cursor.fetchone()
                    if is_taken:
                        break
            self.largest_row = (packet - _ROOM_FOR_A_STATEMENT) // 2  # bytes travel as hexadecimal

    @property
    def now(self) -> sa.ColumnElement[float]:
        return sa.literal_column("(UNIX_TIMESTAMP(NOW(6)) + 0e0)", sa.Double)

    def overwrite(self, table: sa.Table) -> sa.Insert | None:
        return _insert_or_overwrite(table)  # type: ignore[no-any-return]

    def lock(self, connection: sa.Connection, name: str) -> None:
        connection.execute(self.insert_missing(locks), {"name": hashlib.sha256(name.encode()).hexdigest()})

    @contextlib.contextmanager
    def changing_tables(self, connection: sa.Connection) -> Iterator[None]:
        name = "CONCAT('heat-like ', MD5(DATABASE()))"
        if not connection.exec_driver_sql(f"SELECT GET_LOCK({name}, {_BUSY_SECONDS})").scalar():
            raise StoreError("another process is changing the tables")
        yield
        connection.commit()
        connection.exec_driver_sql(f"DO RELEASE_LOCK({name})")

    def end_sessions(self, connection: sa.Connection, process_id: str) -> None:
        holders = connection.execute(sa.select(*map(sa.func.is_used_lock, self._lock_names(process_id)))).one()
        for session in filter(None, holders):
            with contextlib.suppress(sa.exc.OperationalError):  # it has just ended, or is another user's
                connection.exec_driver_sql(f"KILL CONNECTION {int(session)}")

    def _lock_names(self, process_id: str) -> list[str]:
        return [f"heat-like {process_id} {number}" for number in range(self._MOST_WRITERS)]


_SERVERS: dict[str, tuple[type[Postgresql | Mariadb], str, str]] = {
    "postgresql": (Postgresql, "psycopg", "postgresql"),
    "mysql": (Mariadb, "pymysql", "mariadb"),
    "mariadb": (Mariadb, "pymysql", "mariadb"),
}


def server_backend(settings: Database, process_id: str) -> Backend:
    """No error quotes the URL, which holds a password."""
    try:
        url = sa.make_url(settings.connection)
        name, _, given_driver = url.drivername.partition("+")
        kind, driver, extra = _SERVERS[name]
    except (sa.exc.ArgumentError, ValueError, KeyError):
        url = None
    if url is None or given_driver not in ("", driver) or not url.database:
        raise HeatLikeError(
            "[database] connection must be postgresql+psycopg://USER:PASSWORD@HOST/DATABASE or"
            " mysql+pymysql://USER:PASSWORD@HOST/DATABASE; for SQLite in the state folder, leave it empty"
        )
    try:
        return kind(url.set(drivername=f"{name}+{driver}"), settings, process_id)
    except ImportError:
        raise HeatLikeError(f"[database] connection needs {driver}: pip install 'heat-like[{extra}]'") from None
