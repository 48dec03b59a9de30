"""Changes to rows. Each method takes many records at once, in a fixed number of statements.

On a server, a writer locks a tree when it first reads of it. Locks are taken in the order project, tree, cloud.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from heat_like.db.codec import Record, batches, to_row, without_defaults
from heat_like.db.columns import DIGEST, ID, NAME
from heat_like.db.errors import Unstorable
from heat_like.db.reader import Reader
from heat_like.db.tables import (
    configs,
    content_uses,
    contents,
    copies,
    deployments,
    doubts,
    events,
    exports,
    goals,
    imports,
    inbox,
    intents,
    notices,
    pauses,
    receipts,
    snapshots,
    stacks,
)
from heat_like.records import (
    CLAIMED,
    FINISHED,
    PENDING,
    Config,
    Copy,
    Deployment,
    Doubt,
    Event,
    Export,
    Goal,
    Intent,
    Notice,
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
    Doubt: doubts,
    Pause: pauses,
    Snapshot: snapshots,
    Config: configs,
    Deployment: deployments,
}
_key = sa.bindparam("key", type_=NAME)
_keys = sa.bindparam("keys", expanding=True, type_=DIGEST)
_INSERT = {kind: sa.insert(table) for kind, table in _TABLES.items()}
_UPDATE = {kind: sa.update(table).where(*(key == _key for key in table.primary_key)) for kind, table in _TABLES.items()}
_DELETE = {
    kind: sa.delete(_TABLES[kind]).where(_TABLES[kind].c.id.in_(_keys))
    for kind in (Copy, Intent, Doubt, Pause, Snapshot)
}
_INSERT_EVENTS = sa.insert(events)
_KNOWN_CONTENTS = sa.select(contents.c.digest).where(contents.c.digest.in_(_keys))
_LOCK_GOAL = sa.select(goals).where(goals.c.root_id == _key).with_for_update()
_LOCK_VERSION = sa.select(goals.c.number, goals.c.fence).where(goals.c.root_id == _key).with_for_update()
_DELETE_OF_TREE = {table: sa.delete(table).where(table.c.root_id == _key) for table in (exports, imports, snapshots)}
_INSERT_RECEIPT = sa.insert(receipts)
_worker = sa.bindparam("holder", type_=ID)
_is_held = sa.and_(intents.c.worker == _worker, intents.c.state == CLAIMED)
_CLAIMABLE = (
    sa.select(intents)
    .where(intents.c.id.in_(_keys), sa.or_(intents.c.state == PENDING, _is_held))
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    sa.update(intents)
    .where(intents.c.id.in_(_keys))
    .values(state=CLAIMED, worker=_worker, attempts=intents.c.attempts + 1)
)
_SAVE_OUTCOME = sa.update(intents).where(
    intents.c.id == _key, intents.c.attempts == sa.bindparam("attempt"), intents.c.state != FINISHED
)
_HAND_BACK = sa.update(intents).where(intents.c.id == _key, _is_held).values(state=PENDING, worker=None)
_ADMIT = sa.update(intents).where(intents.c.id.in_(_keys)).values(state=PENDING)


class Writer(Reader):
    def __init__(self, *arguments: Any, keeps_notices: bool) -> None:
        super().__init__(*arguments)
        self._keeps_notices = keeps_notices
        self.after_commit: list[Callable[[], None]] = []
        self._locked_trees: set[str] = set()
        self._found_stacks: dict[tuple[str, str], Stack] = {}
        self._found_goals: dict[str, Goal] = {}

    def lock_project(self, project: str) -> None:
        """For what its stacks share: names, exports, software configs and deployments."""
        self._backend.lock(self._connection, f"project {project}")

    def lock_cloud(self, cloud: str) -> None:
        self._backend.lock(self._connection, f"cloud {cloud}")

    def lock_tree(self, root_id: str) -> bool:
        """True if another writer may have changed the tree until now."""
        if not self._backend.is_server or root_id in self._locked_trees:
            return False
        self._locked_trees.add(root_id)
        self._found_goals |= {goal.root_id: goal for goal in self._records(Goal, _LOCK_GOAL, key=root_id)}
        return True

    def stack(self, project: str, name_or_id: str) -> Stack | None:
        """Until this writer changes a stack's row, asking again gives the same object."""
        if (found := self._found_stacks.get((project, name_or_id))) is None:
            if "/" in name_or_id:  # most such ids are a root's, and then one read will do
                self.lock_tree(name_or_id.rpartition("/")[2])
            found = super().stack(project, name_or_id)
            if found and self.lock_tree(found.root_id):
                return self.stack(project, name_or_id)
            if found:
                self._found_stacks[project, name_or_id] = found
        return found

    def copy(self, copy_id: str) -> Copy | None:
        found = super().copy(copy_id)
        return super().copy(copy_id) if found and self.lock_tree(found.root_id) else found

    def goal(self, root_id: str) -> Goal:
        self.lock_tree(root_id)
        return self._found_goals.pop(root_id, None) or super().goal(root_id)

    def is_current(self, goal: Goal) -> bool:
        self._locked_trees.add(goal.root_id)
        return self._connection.execute(_LOCK_VERSION, {"key": goal.root_id}).first() == (goal.number, goal.fence)

    def doubt(self, token: str) -> Doubt | None:
        found = super().doubt(token)
        return super().doubt(token) if found and self.lock_tree(found.root_id) else found

    def hasten_doubts(self, root_id: str, now: float) -> None:
        later = sa.and_(doubts.c.root_id == root_id, doubts.c.due_at > now)
        self._connection.execute(sa.update(doubts).where(later).values(due_at=now))

    def raise_fence(self, root_id: str, owner: str) -> None:
        self._found_goals.clear()
        owned = sa.update(goals).where(goals.c.root_id == root_id, goals.c.owner == owner)
        self._connection.execute(owned.values(fence=goals.c.fence + 1))

    def add_contents(self, root_id: str, texts: Mapping[str, str]) -> None:
        """Store each text under its digest, unless it is there, and note that this tree uses it."""
        if not texts:
            return
        digests = sorted(texts)  # two writers that lock rows in one order cannot wait for each other
        known = {key for some in batches(digests) for key in self._connection.scalars(_KNOWN_CONTENTS, {"keys": some})}
        new = [{"digest": key, "body": self._vault.seal(texts[key])} for key in digests if key not in known]
        self._many(self._backend.insert_missing(contents), new)
        self._many(self._backend.insert_missing(content_uses), [{"root_id": root_id, "digest": key} for key in digests])
        for digest, text in texts.items():
            self._cache.put(digest, text)

    def add_receipt(self, call_id: str, expires_at: float, answer: Any) -> None:
        self._many(_INSERT_RECEIPT, [{"id": call_id, "expires_at": expires_at, "answer": self._vault.seal(answer)}])

    def delete_receipts(self, expired_before: float) -> None:
        self._connection.execute(sa.delete(receipts).where(receipts.c.expires_at < expired_before))

    def add_notices(self, new: Iterable[Notice]) -> None:
        if self._keeps_notices:
            self._many(sa.insert(notices), [{"body": self._vault.seal(vars(notice))} for notice in new])

    def delete_notices(self, numbers: Sequence[int]) -> None:
        self._connection.execute(sa.delete(notices).where(notices.c.number.in_(numbers)))

    def insert(self, records: Sequence[Record]) -> None:
        if records:
            self._many(_INSERT[type(records[0])], [to_row(record, self._vault) for record in records])

    def update(self, records: Sequence[Record]) -> None:
        if not records:
            return
        kind, rows = type(records[0]), [to_row(record, self._vault) for record in records]
        self._found_stacks.clear()
        self._found_goals.clear()
        # Only the holder of a tree's lock deletes these, so each is still there.
        overwrite = self._backend.overwrite(_TABLES[kind]) if len(rows) > 1 and kind in (Stack, Copy) else None
        if overwrite is not None:
            self._many(overwrite, rows)
            return
        for row in rows:
            row["key"] = row.pop("root_id" if kind is Goal else "id")
        self._many(_UPDATE[kind], rows)

    def delete(self, kind: type[Copy | Intent | Doubt | Pause | Snapshot], ids: Sequence[str]) -> None:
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
        self._connection.execute(_DELETE_OF_TREE[snapshots], {"key": root_id})

    def add_events(self, new: Iterable[Event]) -> None:
        self._many(_INSERT_EVENTS, [vars(event) for event in new])

    def admit_intents(self, ids: Sequence[str]) -> None:
        for some in batches(ids):
            self._connection.execute(_ADMIT, {"keys": some})

    def claim_intents(self, worker: str, ids: Sequence[str], accepts: Callable[[Intent], bool]) -> list[Intent]:
        """Those of the intents that are this worker's now. An earlier claim may have counted without its knowing."""
        claimed = []
        for some in batches(ids):
            found = list(filter(accepts, self._records(Intent, _CLAIMABLE, keys=some, holder=worker)))
            if new := [intent for intent in found if intent.state == PENDING]:
                self._connection.execute(_CLAIM, {"keys": [intent.id for intent in new], "holder": worker})
            for intent in new:
                intent.state, intent.worker, intent.attempts = CLAIMED, worker, intent.attempts + 1
            claimed += found
        return claimed

    def set_spool(self, ids: Sequence[str], spool: str) -> None:
        self._many(_UPDATE[Intent], [{"key": key, "spool": spool} for key in ids])

    def save_outcomes(self, reported: Sequence[Intent]) -> set[str]:
        """Gives the intents that have been claimed again since, or have gone."""
        rows = [
            {
                "key": one.id,
                "attempt": one.attempts,
                "state": one.state,
                "worker": one.worker,
                "waiting_for": one.waiting_for,
                "outcome": self._vault.seal(without_defaults(one.outcome)),
            }
            for one in sorted(reported, key=lambda one: one.id)
        ]
        if self._many(_SAVE_OUTCOME, rows) == len(rows):
            return set()
        attempts = {one.id: one.attempts for one in reported}
        query = sa.select(intents.c.id, intents.c.attempts).where(intents.c.id.in_(_keys))
        found = [row for some in batches(list(attempts)) for row in self._connection.execute(query, {"keys": some})]
        return attempts.keys() - {row.id for row in found if row.attempts == attempts[row.id]}

    def hand_back(self, worker: str, attempts: Mapping[str, int]) -> None:
        """Give up claims, and leave each intent with that count of attempts."""
        self._many(_HAND_BACK, [{"key": key, "holder": worker, "attempts": attempts[key]} for key in sorted(attempts)])

    def abort_intents(self, reasons: Mapping[str, str]) -> None:
        self._many(_UPDATE[Intent], [{"key": key, "abort_reason": reasons[key]} for key in sorted(reasons)])

    def release_intents(self, root_id: str, workers: Collection[str]) -> int:
        """Let others claim what these workers, which are gone, had not finished."""
        held = sa.and_(intents.c.root_id == root_id, intents.c.worker.in_(workers), intents.c.state == CLAIMED)
        return self._connection.execute(sa.update(intents).where(held).values(state=PENDING, worker=None)).rowcount

    def replace_exports(self, root: Stack, new: Iterable[Export]) -> None:
        self._connection.execute(_DELETE_OF_TREE[exports], {"key": root.id})
        sealed = {one.name: self._vault.seal({"value": one.value, "is_hidden": one.is_hidden}) for one in new}
        rows = [{"project": root.project, "name": name, "root_id": root.id, "value": v} for name, v in sealed.items()]
        if rows:
            self._many(sa.insert(exports), rows)

    def record_imports(self, root_id: str, names: Collection[str], *, only: bool = False) -> None:
        """Note that a tree imports these names; with `only`, that it imports no others."""
        if only:
            self._connection.execute(_DELETE_OF_TREE[imports], {"key": root_id})
        elif names:
            self._connection.execute(_DELETE_OF_TREE[imports].where(imports.c.name.in_(names)), {"key": root_id})
        if names:
            self._many(sa.insert(imports), [{"root_id": root_id, "name": name} for name in names])

    def _many(self, statement: sa.Executable, rows: list[dict[str, Any]]) -> int:
        """Gives the number of rows that an update has matched."""
        if (most := self._backend.largest_row) and (size := max(map(_size, rows), default=0)) > most:
            # The server would drop the connection, which looks like an outage.
            raise Unstorable(f"a row of {size} bytes needs a max_allowed_packet of {2 * size // 2**20 + 2}M in MariaDB")
        return self._connection.execute(statement, rows).rowcount if rows else 0


def _size(row: dict[str, Any]) -> int:
    size = 0
    for value in row.values():
        if type(value) is str:
            size += len(value) if value.isascii() else len(value.encode())
        elif type(value) is bytes:
            size += len(value)
    return size
