"""Changes to rows. Each method takes many records at once, in a fixed number of statements."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from heat_like.db.codec import Record, batches, to_row
from heat_like.db.reader import Reader
from heat_like.db.tables import (
    configs,
    contents,
    copies,
    deployments,
    events,
    exports,
    goals,
    imports,
    inbox,
    intents,
    pauses,
    snapshots,
    stacks,
)
from heat_like.records import (
    CLAIMED,
    PENDING,
    Config,
    Copy,
    Deployment,
    Event,
    Export,
    Goal,
    Intent,
    Pause,
    Signal,
    Snapshot,
    Stack,
)

_TABLES: dict[type, sa.Table] = {
    Stack: stacks,
    Goal: goals,
    Copy: copies,
    Intent: intents,
    Pause: pauses,
    Snapshot: snapshots,
    Config: configs,
    Deployment: deployments,
}
_key = sa.bindparam("key", type_=sa.String)
_keys = sa.bindparam("keys", expanding=True, type_=sa.String)
_INSERT = {kind: sa.insert(table) for kind, table in _TABLES.items()}
_UPDATE = {kind: sa.update(table).where(*(key == _key for key in table.primary_key)) for kind, table in _TABLES.items()}
_DELETE = {
    kind: sa.delete(_TABLES[kind]).where(_TABLES[kind].c.id.in_(_keys)) for kind in (Copy, Intent, Pause, Snapshot)
}
_INSERT_EVENTS = sa.insert(events)
_KNOWN_CONTENTS = sa.select(contents.c.digest).where(contents.c.digest.in_(_keys))
_CLAIM = (
    sa.update(intents)
    .where(intents.c.id.in_(_keys), intents.c.state == PENDING)
    .values(state=CLAIMED, worker=_key, attempts=intents.c.attempts + 1)
)
_CLAIMED_BY = sa.select(intents).where(intents.c.id.in_(_keys), intents.c.worker == _key, intents.c.state == CLAIMED)
_SAVE_OUTCOME = sa.update(intents).where(intents.c.id == _key, intents.c.attempts == sa.bindparam("attempt"))


class Writer(Reader):
    def add_contents(self, texts: Mapping[str, str]) -> None:
        """Store each text under its digest, unless it is there."""
        missing = dict(texts)
        for some in batches(list(texts)):
            for digest in self._connection.scalars(_KNOWN_CONTENTS, {"keys": some}):
                del missing[digest]
        self._many(sa.insert(contents), [{"digest": d, "body": self._vault.seal(text)} for d, text in missing.items()])
        for digest, text in texts.items():
            self._cache.put(digest, text)

    def insert(self, records: Sequence[Record]) -> None:
        if records:
            self._many(_INSERT[type(records[0])], [to_row(record, self._vault) for record in records])

    def update(self, records: Sequence[Record]) -> None:
        if records:
            key = "root_id" if isinstance(records[0], Goal) else "id"
            rows = [to_row(record, self._vault) for record in records]
            for row in rows:
                row["key"] = row.pop(key)
            self._many(_UPDATE[type(records[0])], rows)

    def delete(self, kind: type[Copy | Intent | Pause | Snapshot], ids: Sequence[str]) -> None:
        for some in batches(ids):
            self._connection.execute(_DELETE[kind], {"keys": some})

    def replace_software(
        self, kind: type[Config | Deployment], project: str, records: Mapping[str, Config | Deployment | None]
    ) -> None:
        """Store each record under its id; None deletes."""
        table = _TABLES[kind]
        for some in batches(list(records)):
            self._connection.execute(sa.delete(table).where(table.c.project == project, table.c.id.in_(some)))
        self.insert([record for record in records.values() if record])  # type: ignore[type-var]

    def add_signal(self, signal: Signal) -> None:
        self._many(sa.insert(inbox), [{"root_id": signal.root_id, "body": self._vault.seal(vars(signal))}])

    def delete_signals(self, numbers: Sequence[int]) -> None:
        for some in batches(numbers):
            self._connection.execute(sa.delete(inbox).where(inbox.c.number.in_(some)))

    def delete_snapshots(self, root_id: str) -> None:
        self._connection.execute(sa.delete(snapshots).where(snapshots.c.root_id == root_id))

    def add_events(self, new: Iterable[Event]) -> None:
        self._many(_INSERT_EVENTS, [vars(event) for event in new])

    def claim_intents(self, worker: str, ids: Sequence[str]) -> list[Intent]:
        """Those of the intents that no other worker had claimed."""
        claimed = []
        for some in batches(ids):
            self._connection.execute(_CLAIM, {"keys": some, "key": worker})
            claimed += self._records(Intent, _CLAIMED_BY, keys=some, key=worker)
        return claimed

    def save_outcomes(self, reported: Iterable[Intent]) -> None:
        rows = [
            {
                "key": one.id,
                "attempt": one.attempts,
                "state": one.state,
                "waiting_for": one.waiting_for,
                "outcome": self._vault.seal(vars(one.outcome)),
            }
            for one in reported
        ]
        self._many(_SAVE_OUTCOME, rows)

    def abort_intents(self, reasons: Mapping[str, str]) -> None:
        self._many(_UPDATE[Intent], [{"key": key, "abort_reason": reason} for key, reason in reasons.items()])

    def release_intents(self, root_id: str, workers: Collection[str]) -> None:
        """Let others claim what these workers, which are gone, had not finished."""
        if workers:
            held = sa.and_(intents.c.root_id == root_id, intents.c.worker.in_(workers), intents.c.state == CLAIMED)
            self._connection.execute(sa.update(intents).where(held).values(state=PENDING, worker=None))

    def replace_exports(self, root: Stack, new: Iterable[Export]) -> None:
        self._connection.execute(sa.delete(exports).where(exports.c.root_id == root.id))
        sealed = {one.name: self._vault.seal({"value": one.value, "is_hidden": one.is_hidden}) for one in new}
        rows = [{"project": root.project, "name": name, "root_id": root.id, "value": v} for name, v in sealed.items()]
        self._many(sa.insert(exports), rows)

    def record_imports(self, root_id: str, names: Collection[str], *, only: bool = False) -> None:
        """Note that a tree imports these names; with `only`, that it imports no others."""
        stale = imports.c.root_id == root_id
        if names or only:
            self._connection.execute(sa.delete(imports).where(stale if only else stale & imports.c.name.in_(names)))
            self._many(sa.insert(imports), [{"root_id": root_id, "name": name} for name in names])

    def _many(self, statement: sa.Executable, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._connection.execute(statement, rows)
