"""What an operator runs now and then. Each part is a short transaction, so the service goes on meanwhile."""

import sqlalchemy as sa

from heat_like.db import tables
from heat_like.db.columns import SEALED
from heat_like.db.errors import StoreError
from heat_like.db.store import Store, transaction
from heat_like.db.tables import content_uses, contents, doubts, events, goals, stacks

_ROWS_AT_ONCE = 100
_OF_A_TREE = [table for table in tables.metadata.sorted_tables if "root_id" in table.c]


def purge(store: Store, deleted_before: float, project: str | None) -> int:
    """Remove deleted stacks with their events, and the texts that no other stack uses. Gives the number of stacks.

    A stack stays while workers still look for strays of it.
    """
    backend, count = store.backend, 0
    is_watched = sa.exists().where(doubts.c.root_id == stacks.c.root_id, doubts.c.due_at.is_not(None))
    is_busy = sa.exists().where(goals.c.root_id == stacks.c.root_id, goals.c.is_pending == sa.true())
    old = sa.select(stacks.c.id, stacks.c.root_id).where(stacks.c.deleted_at <= deleted_before, ~is_watched, ~is_busy)
    old = old if project is None else old.where(stacks.c.project == project)
    while True:
        with transaction(backend.writers, backend.begin_write) as connection:
            found = connection.execute(old.order_by(stacks.c.depth).limit(_ROWS_AT_ONCE)).all()
            if not found:
                break
            roots, nested = [row.id for row in found if row.id == row.root_id], [row.id for row in found]
            for table in _OF_A_TREE:
                removed = connection.execute(sa.delete(table).where(table.c.root_id.in_(roots))).rowcount
                count += removed if table is stacks else 0
            trees = {row.root_id for row in found}
            connection.execute(sa.delete(events).where(events.c.root_id.in_(trees), events.c.stack_id.in_(nested)))
            count += connection.execute(sa.delete(stacks).where(stacks.c.id.in_(nested))).rowcount
    _drop_unused_contents(store)
    return count


def _drop_unused_contents(store: Store) -> None:
    backend, is_unused = store.backend, ~sa.exists().where(content_uses.c.digest == contents.c.digest)
    with transaction(backend.readers, backend.begin_read) as connection:
        unused = connection.scalars(sa.select(contents.c.digest).where(is_unused)).all()
    for start in range(0, len(unused), _ROWS_AT_ONCE):
        removal = sa.delete(contents).where(contents.c.digest.in_(unused[start : start + _ROWS_AT_ONCE]), is_unused)
        try:
            with transaction(backend.writers, backend.begin_write) as connection:
                connection.execute(removal)
        except StoreError:  # a new stack may have taken one up at that moment, which the second try sees
            with transaction(backend.writers, backend.begin_write) as connection:
                connection.execute(removal)


def reseal(store: Store) -> int:
    """Encrypt anew whatever another key than the first has sealed. Gives the number of values.

    The installation's secret comes first: from then on, a process that lacks the key cannot start.
    """
    in_order = sorted(tables.metadata.sorted_tables, key=lambda table: table is not tables.installation)
    return sum(_reseal(store, column) for table in in_order for column in table.c if column.type is SEALED)


def _reseal(store: Store, column: sa.Column[bytes]) -> int:
    backend, vault, keys = store.backend, store.vault, list(column.table.primary_key)
    is_old = sa.func.substr(column, 1, len(vault.header)) != sa.literal(vault.header, sa.LargeBinary)
    with transaction(backend.readers, backend.begin_read) as connection:
        found = connection.execute(sa.select(*keys).where(is_old).order_by(*keys)).all()
    count = 0
    for start in range(0, len(found), _ROWS_AT_ONCE):
        with transaction(backend.writers, backend.begin_write) as connection:
            for values in found[start : start + _ROWS_AT_ONCE]:
                row = sa.and_(*(key == value for key, value in zip(keys, values, strict=True)))
                if sealed := connection.scalar(sa.select(column).where(row, is_old).with_for_update()):
                    connection.execute(
                        sa.update(column.table).where(row).values({column: vault.seal(vault.open(sealed))})
                    )
                    count += 1
    return count
