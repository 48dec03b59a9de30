"""Snapshots: what a stack was made from at one moment, to which it can be restored."""

import time
import uuid

from heat_like.db.reader import Reader
from heat_like.db.writer import Writer
from heat_like.engine import messages
from heat_like.engine.queries.transfer import Exporter
from heat_like.engine.requests.goals import Goals, find_root
from heat_like.engine.stacks.lookup import find_stack
from heat_like.engine.stacks.runtime import Runtime
from heat_like.errors import HeatLikeError
from heat_like.records import COMPLETE, IN_PROGRESS, SNAPSHOT, SUSPEND, Snapshot, SnapshotBody, Stack, timestamp


def find_snapshot(rows: Reader, stack: Stack, snapshot_id: str) -> Snapshot:
    for snapshot in rows.snapshots(stack.id, snapshot_id):
        return snapshot
    raise HeatLikeError(f"Snapshot with id {snapshot_id} not found", "NotFound")


def shown_snapshot(snapshot: Snapshot) -> messages.Snapshot:
    return {
        "id": snapshot.id,
        "name": snapshot.name,
        "status": COMPLETE,
        "status_reason": "Stack SNAPSHOT completed successfully",
        "creation_time": timestamp(snapshot.created_at),
        "data": snapshot.body.data,
    }


def create_snapshot(goals: Goals, rows: Writer, project: str, name_or_id: str, name: str | None) -> messages.Snapshot:
    """No type has anything to save outside the rows, so this is one transaction. It hides no failure or suspension."""
    stack = find_root(rows, project, name_or_id)
    with goals.editing(rows, stack) as ledger:
        if stack.status == COMPLETE and stack.action != SUSPEND:
            ledger.set_stack(stack, SNAPSHOT, IN_PROGRESS)
            for copy in ledger.by_id.values():
                if copy.is_current and copy.exists and copy.status == COMPLETE:
                    (ledger.set_nested if copy.child_id else ledger.set_copy)(copy, SNAPSHOT, COMPLETE)
            ledger.set_stack(stack, SNAPSHOT, COMPLETE)
        data = Exporter(Runtime(ledger, goals.store, goals.settings), masks=True).export(stack)
    snapshot = Snapshot(str(uuid.uuid4()), stack.id, name, time.time(), SnapshotBody(vars(stack.definition), data))
    rows.insert([snapshot])
    return shown_snapshot(snapshot)


def delete_snapshot(rows: Writer, project: str, name_or_id: str, snapshot_id: str) -> None:
    rows.delete(Snapshot, [find_snapshot(rows, find_stack(rows, project, name_or_id), snapshot_id).id])
