"""Turns records into rows and back."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from heat_like.db.vault import Vault
from heat_like.records import (
    Config,
    ConfigBody,
    Copy,
    Definition,
    Deployment,
    DeploymentBody,
    Details,
    Doubt,
    Findings,
    Goal,
    Intent,
    Keyring,
    Order,
    Outcome,
    Pause,
    Snapshot,
    SnapshotBody,
    Stack,
    Terms,
)

Record = TypeVar("Record", Stack, Goal, Copy, Intent, Doubt, Pause, Snapshot, Config, Deployment)
Item = TypeVar("Item")

_SEALED: dict[type, dict[str, type]] = {
    Stack: {"definition": Definition, "keyring": Keyring},
    Goal: {"last_good": Definition, "terms": Terms},
    Copy: {"details": Details},
    Intent: {"order": Order, "outcome": Outcome},
    Doubt: {"order": Order, "findings": Findings},
    Pause: {},
    Snapshot: {"body": SnapshotBody},
    Config: {"body": ConfigBody},
    Deployment: {"body": DeploymentBody},
}
_JSON: dict[type, tuple[str, ...]] = {Stack: ("tags",), Copy: ("requires",)}
_MOST_BOUND_VALUES = 900


def to_row(record: Record, vault: Vault) -> dict[str, Any]:
    row = dict(vars(record))
    for name in _SEALED[type(record)]:
        if row[name] is not None:
            row[name] = vault.seal(vars(row[name]))
    for name in _JSON.get(type(record), ()):
        row[name] = json.dumps(row[name])
    if isinstance(record, Stack):
        row["live_name"] = None if record.deleted_at else record.name
    return row


def from_rows(kind: type[Record], result: sa.CursorResult[Any], vault: Vault) -> list[Record]:
    """A sealed column that was not selected leaves its field empty."""
    names = list(result.keys())
    sealed = [(name, part) for name, part in _SEALED[kind].items() if name in names]
    records = []
    for values in result.all():
        row = dict(zip(names, values, strict=True))
        row.pop("live_name", None)
        for name, part in sealed:
            if row[name] is not None:
                row[name] = revived(part, vault.open(row[name]))
        for name in _JSON.get(kind, ()):
            row[name] = json.loads(row[name])
        records.append(kind(**row))
    return records


def revived(kind: type[Item], values: dict[str, Any]) -> Item:
    """Fields that a newer release has added are carried along, so that they are written back."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    if values.keys() <= known.keys():
        return kind(**values)
    part = kind(**{name: value for name, value in values.items() if name in known})
    vars(part).update(values)
    return part


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Databases limit the values in one IN list."""
    for start in range(0, len(items), _MOST_BOUND_VALUES):
        yield items[start : start + _MOST_BOUND_VALUES]
