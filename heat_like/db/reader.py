"""Queries."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from heat_like.db.codec import Record, batches, from_rows
from heat_like.db.contents import ContentCache
from heat_like.db.tables import contents, copies, events, exports, goals, imports, intents, stacks
from heat_like.db.vault import Vault
from heat_like.records import CLAIMED, FINISHED, Copy, Event, Export, Goal, Intent, Stack

_key = sa.bindparam("key", type_=sa.String)
# Statements on hot paths are built once: building one costs more than running it.
_STACK_BY_ID = sa.select(stacks).where(stacks.c.id == _key)
_STACK_BY_NAME = sa.select(stacks).where(stacks.c.project == sa.bindparam("project"), stacks.c.live_name == _key)
_STACK_SUMMARIES = sa.select(*(column for column in stacks.c if column.name != "definition"))
_SUMMARY_BY_ID = _STACK_SUMMARIES.where(stacks.c.id == _key)
_TREE_STACKS = sa.select(stacks).where(stacks.c.root_id == _key, stacks.c.deleted_at.is_(None))
_TREE_COPIES = sa.select(copies).where(copies.c.root_id == _key)
_NAMED_COPIES = _TREE_COPIES.where(
    copies.c.stack_id == sa.bindparam("stack"), copies.c.name.in_(sa.bindparam("names", expanding=True))
)
_GOAL = sa.select(goals).where(goals.c.root_id == _key)
_GOAL_VERSION = sa.select(goals.c.number, goals.c.fence).where(goals.c.root_id == _key)
_TREE_INTENTS = sa.select(intents).where(intents.c.root_id == _key)
_FINISHED_INTENTS = _TREE_INTENTS.where(intents.c.state == FINISHED)
_LAST_EVENT = sa.select(sa.func.max(events.c.number)).where(events.c.root_id == _key)


class Reader:
    def __init__(self, connection: sa.Connection, vault: Vault, cache: ContentCache) -> None:
        self._connection = connection
        self._vault = vault
        self._cache = cache

    def content(self, digest: str) -> str:
        if (text := self._cache.get(digest)) is None:
            body = self._connection.execute(sa.select(contents.c.body).where(contents.c.digest == digest)).scalar_one()
            self._cache.put(digest, text := self._vault.open(body))
        return text

    def stack(self, project: str, name_or_id: str) -> Stack | None:
        """A deleted stack is found by its id alone."""
        found = self._records(Stack, _STACK_BY_ID, key=name_or_id) if len(name_or_id) == 36 else []
        found = found or self._records(Stack, _STACK_BY_NAME, key=name_or_id, project=project)
        return found[0] if found and found[0].project == project else None

    def root(self, root_id: str) -> Stack:
        return self._records(Stack, _STACK_BY_ID, key=root_id)[0]

    def summaries(self, project: str | None, *, nested: bool, deleted: bool, ids: Sequence[str] = ()) -> list[Stack]:
        """Stacks without their definitions."""
        if ids:
            found = [stack for key in set(ids) for stack in self._records(Stack, _SUMMARY_BY_ID, key=key)]
            return [
                stack
                for stack in found
                if project in (None, stack.project)
                and (nested or not stack.depth)
                and (deleted or not stack.deleted_at)
            ]
        query = _STACK_SUMMARIES if project is None else _STACK_SUMMARIES.where(stacks.c.project == project)
        query = query if nested else query.where(stacks.c.depth == 0)
        return self._records(Stack, query if deleted else query.where(stacks.c.deleted_at.is_(None)))

    def tree_stacks(self, root_id: str) -> list[Stack]:
        return self._records(Stack, _TREE_STACKS, key=root_id)

    def tree_parents(self, root_id: str) -> dict[str, str | None]:
        """The parent of every stack that the tree has ever had."""
        query = sa.select(stacks.c.id, stacks.c.parent_id).where(stacks.c.root_id == root_id)
        return {row.id: row.parent_id for row in self._connection.execute(query)}

    def tree_copies(self, root_id: str) -> list[Copy]:
        return self._records(Copy, _TREE_COPIES, key=root_id)

    def named_copies(self, stack: Stack, names: Sequence[str]) -> list[Copy]:
        return [
            copy
            for some in batches(names)
            for copy in self._records(Copy, _NAMED_COPIES, key=stack.root_id, stack=stack.id, names=some)
        ]

    def copy_by_physical_id(self, project: str, physical_id: str) -> Copy | None:
        query = sa.select(copies).join(stacks, stacks.c.id == copies.c.root_id)
        found = self._records(Copy, query.where(stacks.c.project == project, copies.c.physical_id == physical_id))
        return found[0] if found else None

    def goal(self, root_id: str) -> Goal:
        return self._records(Goal, _GOAL, key=root_id)[0]

    def is_current(self, goal: Goal) -> bool:
        return tuple(self._connection.execute(_GOAL_VERSION, {"key": goal.root_id}).one()) == (goal.number, goal.fence)

    def pending_owners(self) -> dict[str, str | None]:
        """The owner of each root stack that has work left."""
        query = sa.select(goals.c.root_id, goals.c.owner).where(goals.c.is_pending == sa.true())
        return {row.root_id: row.owner for row in self._connection.execute(query)}

    def intents(self, root_id: str, *, finished_only: bool = False) -> list[Intent]:
        return self._records(Intent, _FINISHED_INTENTS if finished_only else _TREE_INTENTS, key=root_id)

    def unfinished_workers(self, root_id: str) -> dict[str, str | None]:
        """The worker that has claimed each unfinished intent, if one has."""
        query = sa.select(intents.c.id, intents.c.worker).where(
            intents.c.root_id == root_id, intents.c.state != FINISHED
        )
        return {row.id: row.worker for row in self._connection.execute(query)}

    def abort_reasons(self, worker: str) -> dict[str, str]:
        query = sa.select(intents.c.id, intents.c.abort_reason).where(
            intents.c.worker == worker, intents.c.state == CLAIMED, intents.c.abort_reason.is_not(None)
        )
        return {row.id: row.abort_reason for row in self._connection.execute(query)}

    def events(
        self,
        root_id: str,
        *,
        stack_ids: Sequence[str] | None,
        matching: dict[str, Sequence[str]],
        marker: int | None,
        limit: int | None,
        newest_first: bool,
        with_properties: bool,
    ) -> list[tuple[int, str, Event]]:
        """Events with their numbers and the names of their stacks. `matching` lists the values allowed in a column."""
        columns = [c if with_properties or c.name != "properties" else sa.null().label(c.name) for c in events.c]
        query = sa.select(*columns, stacks.c.name.label("stack_name")).join(stacks, stacks.c.id == events.c.stack_id)
        query = query.where(events.c.root_id == root_id, *(events.c[name].in_(ok) for name, ok in matching.items()))
        if stack_ids is not None:
            query = query.where(
                events.c.stack_id.in_(sa.bindparam("ids", stack_ids, expanding=True, literal_execute=True))
            )
        if marker is not None:
            query = query.where(events.c.number < marker if newest_first else events.c.number > marker)
        query = query.order_by(events.c.number.desc() if newest_first else events.c.number).limit(limit)
        rows = [dict(row) for row in self._connection.execute(query).mappings()]
        return [(row.pop("number"), row.pop("stack_name"), Event(**row)) for row in rows]

    def last_event_number(self, root_id: str) -> int | None:
        return self._connection.scalar(_LAST_EVENT, {"key": root_id})  # type: ignore[no-any-return]

    def export(self, project: str, name: str) -> Export | None:
        found = self._exports(sa.and_(exports.c.project == project, exports.c.name == name))
        return found[0] if found else None

    def exports_of(self, root_id: str) -> list[Export]:
        return self._exports(exports.c.root_id == root_id)

    def importers(self, root: Stack) -> dict[str, str]:
        """For each export of `root` that another stack imports, the name of one such stack."""
        query = (
            sa.select(exports.c.name, stacks.c.name.label("importer"))
            .join(imports, imports.c.name == exports.c.name)
            .join(stacks, stacks.c.id == imports.c.root_id)
            .where(exports.c.root_id == root.id, stacks.c.project == root.project, stacks.c.id != root.id)
        )
        return {row.name: row.importer for row in self._connection.execute(query)}

    def _exports(self, condition: sa.ColumnElement[bool]) -> list[Export]:
        rows = self._connection.execute(sa.select(exports).where(condition))
        return [Export(row.name, root_id=row.root_id, **self._vault.open(row.value)) for row in rows]

    def _records(self, kind: type[Record], query: sa.Select[Any], /, **values: Any) -> list[Record]:
        return from_rows(kind, self._connection.execute(query, values), self._vault)
