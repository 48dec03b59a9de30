"""Makes the tables of a revision, and reads back what a database says of its tables."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config


def migrate(plain, revision):
    with plain.begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "heat_like.db:migrations")
        command.upgrade(settings, revision)


def layout_of(plain):
    """By table: its columns with their types, collations and defaults, its keys and its indexes."""
    with plain.connect() as connection:
        inspector = sa.inspect(connection)
        return {
            table: {
                "columns": {
                    column["name"]: column | {"type": column["type"].compile(connection.dialect)}
                    for column in inspector.get_columns(table)
                },
                "key": inspector.get_pk_constraint(table),
                "foreign keys": inspector.get_foreign_keys(table),
                "indexes": {index["name"]: index for index in inspector.get_indexes(table)},
            }
            for table in inspector.get_table_names()
        }
