"""Opens the store: a database server, or one SQLite file and its key in a state folder."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from heat_like.db import schema
from heat_like.db.backends import Backend, Sqlite, server_backend
from heat_like.db.errors import StoreError
from heat_like.db.store import Store, transaction
from heat_like.db.vault import Cipher, Vault, new_key
from heat_like.errors import HeatLikeError
from heat_like.settings import Service, Settings

DATABASE_FILE, KEY_FILE = "heat-like.sqlite", "key"
_SHORTEST_KEY = 16


def open_store(settings: Settings, process_id: str = "", *, synchronises: bool = False) -> Store:
    """SQLite is always made or brought up to date; a server only if the caller `synchronises`."""
    service = settings.service
    if settings.database.connection:
        if not service.auth_encryption_key:
            raise HeatLikeError("a database server needs [DEFAULT] auth_encryption_key: try `openssl rand -hex 32`")
        return _open(server_backend(settings.database, process_id), _configured_keys(service), synchronises)
    with setting_up(service.state_dir) as folder:
        return open_folder(folder, service)


@contextmanager
def setting_up(state_dir: str) -> Iterator[Path]:
    """Makes the state folder, and lets one process at a time set up its database and its key."""
    folder = Path(state_dir)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / "setup.lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
    except OSError as error:
        raise StoreError(f"cannot use the state folder {folder}: {error.strerror}") from None


def open_folder(folder: Path, service: Service) -> Store:
    database, key = folder / DATABASE_FILE, folder / KEY_FILE
    if not (service.auth_encryption_key or key.exists()):
        if database.exists():
            raise StoreError(f"{key} is missing, and {database} cannot be read without it")
        write_keys(folder, [new_key()])
    # Only a new file is opened here: closing one would drop the locks that SQLite holds on it.
    if not database.exists():
        database.touch(0o600)
    keys = [*_configured_keys(service), *read_keys(folder)]
    try:
        return _open(Sqlite(database), keys or [""], synchronises=True)
    except StoreError as error:
        raise StoreError(f"cannot open {database}: {error}") from None


def read_keys(folder: Path) -> list[str]:
    """One, or during a rotation the new one and the old."""
    path = folder / KEY_FILE
    return path.read_text(encoding="ascii", errors="replace").split() if path.exists() else []


def write_keys(folder: Path, keys: Sequence[str]) -> None:
    draft = (folder / KEY_FILE).with_suffix(".new")
    with open(draft, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(f"{key}\n" for key in keys)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / KEY_FILE)
    # Nothing may be sealed with a key that a power cut could take back.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _configured_keys(service: Service) -> list[str]:
    if not service.auth_encryption_key:
        return []
    if len(service.auth_encryption_key) < _SHORTEST_KEY:
        raise HeatLikeError(f"[DEFAULT] auth_encryption_key must have {_SHORTEST_KEY} characters or more")
    return [service.auth_encryption_key, *filter(None, service.other_encryption_keys)]


def _open(backend: Backend, keys: Sequence[str], synchronises: bool) -> Store:
    try:
        with transaction(backend.readers, backend.begin_read) as connection:
            revision = schema.stored_revision(connection)
        if synchronises and (revision or "") < schema.REVISION:
            with transaction(backend.writers, backend.begin_write) as connection, backend.changing_tables(connection):
                schema.synchronise(connection, Cipher(keys))
            revision = schema.REVISION
        with transaction(backend.readers, backend.begin_read) as connection:
            secret = schema.sealed_secret(connection, revision)
        try:
            return Store(backend, Vault(keys, secret))
        except HeatLikeError:
            raise StoreError("the database was encrypted with another key ([DEFAULT] auth_encryption_key)") from None
    except BaseException as error:
        backend.close()
        if isinstance(error, TypeError) and backend.is_server:  # how PyMySQL refuses an option in the URL
            raise HeatLikeError(f"[database] connection cannot be used: {error}") from None
        raise
