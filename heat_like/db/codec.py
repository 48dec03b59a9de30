"""Turns records into rows and back."""

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import MISSING, fields
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar, cast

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
            row[name] = vault.seal(without_defaults(row[name]))
    for name in _JSON.get(type(record), ()):
        row[name] = json.dumps(row[name]) if row[name] else "[]"
    if isinstance(record, Stack):
        row["live_name"] = None if record.deleted_at else record.name
    return row


def from_rows(kind: type[Record], result: sa.CursorResult[Any], vault: Vault) -> list[Record]:
    """A sealed column that was not selected leaves its field empty."""
    names, in_order, sealed, in_json = _layout(cast(Hashable, kind), tuple(result.keys()))
    is_whole, records = len(names) == len(fields(kind)), []
    for row in result.all():
        values = list(in_order(row))
        for index, part in sealed:
            if values[index] is not None:
                values[index] = revived(part, vault.open(values[index]))
        for index in in_json:
            values[index] = [] if values[index] == "[]" else json.loads(values[index])
        records.append(kind(*values) if is_whole else kind(**dict(zip(names, values, strict=True))))
    return records


def without_defaults(part: Any) -> dict[str, Any]:
    """What is sealed of a record. Most fields have their defaults, and are left out."""
    defaults = _defaults(cast(Hashable, type(part)))
    return {name: value for name, value in vars(part).items() if value != defaults.get(name, MISSING)}


def revived(kind: type[Item], values: dict[str, Any]) -> Item:
    """Fields that a newer release has added are carried along, so that they are written back."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    if values.keys() <= known.keys():
        return kind(**values)
    part = kind(**{name: value for name, value in values.items() if name in known})
    vars(part).update(values)
    return part


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {one.name: one.default if one.default_factory is MISSING else one.default_factory() for one in fields(kind)}


@cache
def _layout(kind: Any, columns: tuple[str, ...]) -> tuple[list[str], Any, list[tuple[int, type]], list[int]]:
    """The fields among the columns, what picks them from a row, and which of them are sealed and in JSON."""
    names = [one.name for one in fields(kind) if one.name in columns]
    sealed = [(names.index(name), part) for name, part in _SEALED[kind].items() if name in names]
    return names, itemgetter(*map(columns.index, names)), sealed, [names.index(name) for name in _JSON.get(kind, ())]


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Databases limit the values in one IN list."""
    for start in range(0, len(items), _MOST_BOUND_VALUES):
        yield items[start : start + _MOST_BOUND_VALUES]
