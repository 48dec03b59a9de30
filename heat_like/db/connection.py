"""Opens the embedded store: one SQLite file and its key, in a state folder."""

import fcntl
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from heat_like.db import tables
from heat_like.db.store import Store, StoreError
from heat_like.db.vault import Vault, make_key_file

SCHEMA_REVISION = "0001"
DATABASE_FILE, KEY_FILE = "heat-like.sqlite", "key"
_BUSY_SECONDS = 60


def open_store(state_dir: str) -> Store:
    """Make what is missing, and bring the tables up to date."""
    folder = Path(state_dir)
    database, key = folder / DATABASE_FILE, folder / KEY_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / "setup.lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not key.exists():
                if database.exists():
                    raise StoreError(f"{key} is missing, and {database} cannot be read without it")
                make_key_file(key)
            # Only a new file is opened here: closing one would drop the locks that SQLite holds on it.
            if not database.exists():
                database.touch(0o600)
            engine = _sqlite_engine(database)
            _migrate(engine)
        return Store(engine, Vault(key.read_text(encoding="ascii", errors="replace").strip()))
    except OSError as error:
        raise StoreError(f"cannot use the state folder {folder}: {error.strerror}") from None
    except sa.exc.DBAPIError as error:
        raise StoreError(f"cannot open {database}: {error.orig}") from None


def _sqlite_engine(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        # The store begins its own transactions; the driver's would start too late to give a snapshot.
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        pool_size=16,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")

    return engine


def _migrate(engine: sa.Engine) -> None:
    with engine.connect() as connection:
        present = connection.exec_driver_sql("SELECT name FROM sqlite_master").scalars().all()
        if not present:
            _create_tables(connection)
            return
        revision = None
        if "alembic_version" in present:
            revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if revision == SCHEMA_REVISION:
            return
        from alembic import command, config, util

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "heat_like.db:migrations")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            command.upgrade(settings, "head")
        except util.CommandError:
            raise StoreError(f"the database has format {revision}, which needs a newer heat-like") from None
        connection.commit()


def _create_tables(connection: sa.Connection) -> None:
    """What the migrations would make of an empty database, without the time that importing Alembic takes."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    tables.metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(
        "CREATE TABLE alembic_version"
        " (version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (SCHEMA_REVISION,))
    connection.commit()
