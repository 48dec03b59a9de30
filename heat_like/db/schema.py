"""Makes the tables, brings them up to date, and tells whether this release may use them."""

import sqlalchemy as sa

from heat_like.db import tables
from heat_like.db.errors import StoreError
from heat_like.db.vault import Cipher, new_key

REVISION = "0001"
# A migration that only adds what older releases can ignore leaves this as it is.
OLDEST_REVISION = "0001"

_versions = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(_versions.name):
        return None
    revision: str | None = connection.scalar(sa.select(_versions))
    if revision and not sa.inspect(connection).has_table(tables.installation.name):
        raise StoreError("the database holds the tables of another program: give heat-like one of its own")
    return revision


def sealed_secret(connection: sa.Connection, revision: str | None) -> bytes:
    """Raises unless this release may use the tables."""
    row = connection.execute(sa.select(tables.installation)).first() if revision and revision >= REVISION else None
    if row is None:
        raise StoreError(f"the database {'is out of date' if revision else 'has no tables'}: run heat-like db sync")
    if row.oldest_revision > REVISION:
        raise StoreError(f"the database has format {revision}, which needs a newer heat-like")
    return bytes(row.secret)


def synchronise(connection: sa.Connection, cipher: Cipher) -> None:
    """MariaDB commits each table as it is made, so a first run that was cut off must be able to run again."""
    revision = stored_revision(connection)
    if revision is None:
        _create(connection, cipher)
    elif revision < REVISION:
        from alembic import command, config

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "heat_like.db:migrations")
        command.upgrade(settings, "head")
        connection.execute(sa.update(tables.installation).values(oldest_revision=OLDEST_REVISION))


def _create(connection: sa.Connection, cipher: Cipher) -> None:
    """What the migrations would make of an empty database, without the time that importing Alembic takes."""
    inspector = sa.inspect(connection)
    present = set(inspector.get_table_names())
    wanted = [*tables.metadata.sorted_tables, _versions]
    for table in [table for table in wanted if table.name in present]:
        if {column["name"] for column in inspector.get_columns(table.name)} != set(table.c.keys()):
            raise StoreError(f"the database has another program's table {table.name}: give heat-like one of its own")
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    for table in wanted:
        if table.name not in present:
            table.create(connection)
    if connection.execute(sa.select(tables.installation)).first() is None:
        row = {"id": 1, "oldest_revision": OLDEST_REVISION, "secret": cipher.seal(new_key())}
        connection.execute(sa.insert(tables.installation), row)
    connection.execute(sa.insert(_versions), {"version_num": REVISION})
