"""A store that touches no file, for one thread. It is gone once it is closed."""

from typing import Any

import sqlalchemy as sa

from heat_like.db import schema
from heat_like.db.backends import Backend
from heat_like.db.store import Store, transaction
from heat_like.db.vault import Cipher, Vault, new_key


class _Memory(Backend):
    is_server = False

    def __init__(self) -> None:
        engine = sa.create_engine(
            "sqlite://", connect_args={"isolation_level": None}, poolclass=sa.StaticPool, hide_parameters=True
        )
        self.readers = self.writers = self.heart = engine

        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, record: Any) -> None:
            connection.execute("PRAGMA temp_store=MEMORY")


def open_in_memory() -> Store:
    backend, keys = _Memory(), [new_key()]
    with transaction(backend.writers, backend.begin_write) as connection:
        schema.synchronise(connection, Cipher(keys))
        return Store(backend, Vault(keys, schema.sealed_secret(connection, schema.REVISION)))
