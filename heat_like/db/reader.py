"""What a transaction can read of the rows."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from heat_like.db.backends import Backend
from heat_like.db.codec import Record, batches, from_rows, revived
from heat_like.db.columns import NAME
from heat_like.db.contents import ContentCache
from heat_like.db.tables import (
    configs,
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
    processes,
    receipts,
    snapshots,
    stacks,
)
from heat_like.db.vault import Vault
from heat_like.errors import HeatLikeError
from heat_like.records import (
    CLAIMED,
    FINISHED,
    PENDING,
    QUEUED,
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
    Waiting,
)

_key = sa.bindparam("key", type_=NAME)
# Statements on hot paths are built once: building one costs more than running it.
_STACK_BY_ID = sa.select(stacks).where(stacks.c.id == _key)
_STACK_BY_NAME = sa.select(stacks).where(stacks.c.project == sa.bindparam("project"), stacks.c.live_name == _key)
_STACK_SUMMARIES = sa.select(*(column for column in stacks.c if column.name not in ("definition", "keyring")))
_SUMMARY_BY_ID = _STACK_SUMMARIES.where(stacks.c.id == _key)
_TREE_STACKS = sa.select(stacks).where(stacks.c.root_id == _key, stacks.c.deleted_at.is_(None))
_TREE_COPIES = sa.select(copies).where(copies.c.root_id == _key)
_keys = sa.bindparam("keys", expanding=True, type_=NAME)
_STACKS_BY_ID = sa.select(stacks).where(stacks.c.id.in_(_keys), stacks.c.deleted_at.is_(None))
_NAMED_COPIES = _TREE_COPIES.where(
    copies.c.stack_id.in_(_keys), copies.c.name.in_(sa.bindparam("names", expanding=True))
)
_GOAL = sa.select(goals).where(goals.c.root_id == _key)
_GOAL_VERSION = sa.select(goals.c.number, goals.c.fence).where(goals.c.root_id == _key)
_TREE_INTENTS = sa.select(intents).where(intents.c.root_id == _key)
_FINISHED_INTENTS = _TREE_INTENTS.where(intents.c.state == FINISHED)
_CLAIMS = sa.select(intents.c.id, intents.c.abort_reason).where(intents.c.worker == _key, intents.c.state == CLAIMED)
_CLOUD_LOAD = (
    sa.select(intents.c.project, sa.func.count())
    .where(intents.c.cloud == _key, intents.c.state.in_((PENDING, CLAIMED)))
    .group_by(intents.c.project)
)
_TREE_PAUSES = sa.select(pauses).where(pauses.c.root_id == _key)
_INBOX = sa.select(inbox).where(inbox.c.root_id == _key).order_by(inbox.c.number).limit(sa.bindparam("most"))
_LONG_STEPS = (
    sa.select(
        copies.c.stack_id, copies.c.name, intents.c.waiting_for, intents.c.started_at, intents.c.action, intents.c.state
    )
    .join(copies, copies.c.id == intents.c.copy_id)
    .where(intents.c.root_id == _key, intents.c.state != FINISHED, intents.c.started_at <= sa.bindparam("before"))
    .order_by(intents.c.started_at)
    .limit(sa.bindparam("most"))
)
_OPEN_PAUSES = (
    sa.select(pauses)
    .join(goals, sa.and_(goals.c.root_id == pauses.c.root_id, goals.c.number == pauses.c.goal))
    .where(pauses.c.root_id == _key, pauses.c.is_over == sa.false())
    .order_by(pauses.c.started_at)
)
_FIRST_OPEN_PAUSES = _OPEN_PAUSES.limit(sa.bindparam("most"))
_CONFIG = sa.select(configs).where(configs.c.project == sa.bindparam("project"), configs.c.id == _key)
_DEPLOYMENTS = sa.select(deployments).where(deployments.c.project == sa.bindparam("project"))
_DEPLOYMENT = _DEPLOYMENTS.where(deployments.c.id == _key)
_CONTENT = sa.select(contents.c.body).where(contents.c.digest == _key)
_RECEIPT = sa.select(receipts.c.answer).where(receipts.c.id == _key)
_EXPORT = sa.select(exports).where(exports.c.project == sa.bindparam("project"), exports.c.name == _key)
_TREE_EXPORTS = sa.select(exports).where(exports.c.root_id == _key)
_IMPORTERS = (
    sa.select(exports.c.name, stacks.c.name.label("importer"))
    .join(imports, imports.c.name == exports.c.name)
    .join(stacks, stacks.c.id == imports.c.root_id)
    .where(exports.c.root_id == _key, stacks.c.project == sa.bindparam("project"), stacks.c.id != _key)
)
_OFTEN_EMPTY = (intents, pauses, inbox, exports, imports, snapshots)
_TABLES_IN_USE = sa.select(*(sa.exists().where(table.c.root_id == _key) for table in _OFTEN_EMPTY))
_LAST_EVENT = sa.select(sa.func.max(events.c.number)).where(events.c.root_id == _key)

_WAITING_FOR = {QUEUED: "room among the steps in flight", PENDING: "a worker"}


class Reader:
    def __init__(self, connection: sa.Connection, backend: Backend, vault: Vault, cache: ContentCache) -> None:
        self._connection = connection
        self._backend = backend
        self._vault = vault
        self._cache = cache

    def content(self, digest: str) -> str:
        if (text := self._cache.get(digest)) is None:
            body = self._connection.execute(_CONTENT, {"key": digest}).scalar_one()
            self._cache.put(digest, text := self._vault.open(body))
        return text

    def stack(self, project: str, name_or_id: str) -> Stack | None:
        """`name/id` must have both right. A deleted stack is not found by its name alone."""
        name, has_both, key = name_or_id.rpartition("/")
        found = self._first(Stack, _STACK_BY_ID, key=key) if len(key) == 36 else None
        if not (found or has_both):
            found = self._first(Stack, _STACK_BY_NAME, key=key, project=project)
        return found if found and found.project == project and (not has_both or found.name == name) else None

    def summary(self, stack_id: str) -> Stack | None:
        """A stack of any project, without its definition."""
        return self._first(Stack, _SUMMARY_BY_ID, key=stack_id)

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
        return sorted(self._records(Copy, _TREE_COPIES, key=root_id), key=lambda copy: (copy.name, copy.created_at))

    def living_stacks(self, ids: Sequence[str]) -> list[Stack]:
        return [stack for some in batches(ids) for stack in self._records(Stack, _STACKS_BY_ID, keys=some)]

    def named_copies(self, root_id: str, stack_ids: Sequence[str], names: Sequence[str]) -> list[Copy]:
        return [
            copy
            for some_stacks in batches(stack_ids)
            for some_names in batches(names)
            for copy in self._records(Copy, _NAMED_COPIES, key=root_id, keys=some_stacks, names=some_names)
        ]

    def copy(self, copy_id: str) -> Copy | None:
        return self._first(Copy, sa.select(copies).where(copies.c.id == copy_id))

    def goal(self, root_id: str) -> Goal:
        if (goal := self._first(Goal, _GOAL, key=root_id)) is None:
            raise HeatLikeError(f"The Stack ({root_id}) has been purged.", "EntityNotFound")
        return goal

    def is_current(self, goal: Goal) -> bool:
        return self._connection.execute(_GOAL_VERSION, {"key": goal.root_id}).first() == (goal.number, goal.fence)

    def pending_goal(self, root_id: str, process_id: str) -> Goal | None:
        """The tree's goal, if it has work left and that process is to do it."""
        goal = self._first(Goal, _GOAL, key=root_id)
        return goal if goal and goal.is_pending and goal.owner == process_id else None

    def tables_in_use(self, root_id: str) -> set[str]:
        """Of the tables in which most trees have no rows, those in which this one has."""
        found = self._connection.execute(_TABLES_IN_USE, {"key": root_id}).one()
        return {table.name for table, has_rows in zip(_OFTEN_EMPTY, found, strict=True) if has_rows}

    def pending_owners(self) -> dict[str, tuple[str, str | None]]:
        """The project and the owner of each root stack that has work left."""
        query = sa.select(goals.c.root_id, stacks.c.project, goals.c.owner).join(stacks, stacks.c.id == goals.c.root_id)
        rows = self._connection.execute(query.where(goals.c.is_pending == sa.true()))
        return {row.root_id: (row.project, row.owner) for row in rows}

    def present_processes(self, ids: Collection[str], *, with_lapsed: bool) -> set[str]:
        query = sa.select(processes.c.id).where(processes.c.id.in_(ids))
        current = query if with_lapsed else query.where(processes.c.expires_at > self._backend.now)
        return set(self._connection.scalars(current))

    def receipt(self, call_id: str) -> list[Any]:
        """The answer in a list, which is empty if the call has not been carried out."""
        return [self._vault.open(answer) for answer in self._connection.scalars(_RECEIPT, {"key": call_id})]

    def notices(self, most: int) -> dict[int, Notice]:
        rows = self._connection.execute(sa.select(notices).order_by(notices.c.number).limit(most))
        return {row.number: revived(Notice, self._vault.open(row.body)) for row in rows}

    def intents(self, root_id: str, *, finished_only: bool = False) -> list[Intent]:
        return self._records(Intent, _FINISHED_INTENTS if finished_only else _TREE_INTENTS, key=root_id)

    def unfinished_workers(self, root_id: str) -> dict[str, str | None]:
        """The worker that has claimed each unfinished intent, if one has."""
        query = sa.select(intents.c.id, intents.c.worker).where(
            intents.c.root_id == root_id, intents.c.state.in_((PENDING, CLAIMED))
        )
        return {row.id: row.worker for row in self._connection.execute(query)}

    def has_intent(self, intent_id: str) -> bool:
        return self._connection.scalar(sa.select(intents.c.id).where(intents.c.id == intent_id)) is not None

    def claims(self, worker: str) -> dict[str, str | None]:
        """The intents that a worker holds, each with its reason to abort."""
        return {row.id: row.abort_reason for row in self._connection.execute(_CLAIMS, {"key": worker})}

    def cloud_load(self, cloud: str, root_id: str | None = None) -> dict[str, int]:
        """The steps that each project has in flight on a cloud."""
        query = _CLOUD_LOAD if root_id is None else _CLOUD_LOAD.where(intents.c.root_id == root_id)
        return {row[0]: row[1] for row in self._connection.execute(query, {"key": cloud})}

    def count_work(self) -> tuple[dict[str, int], int]:
        """The intents in each state, and the doubts that are still looked into."""
        by_state = self._connection.execute(sa.select(intents.c.state, sa.func.count()).group_by(intents.c.state))
        open_doubts = sa.select(sa.func.count()).where(doubts.c.due_at.is_not(None))
        return {row[0]: row[1] for row in by_state}, self._connection.execute(open_doubts).scalar_one()

    def doubt(self, token: str) -> Doubt | None:
        return self._first(Doubt, sa.select(doubts).where(doubts.c.id == token))

    def due_doubts(self, now: float | None, root_ids: Collection[str] | None = None) -> list[str]:
        """Without `now`, those that will ever be."""
        is_due = doubts.c.due_at.is_not(None) if now is None else doubts.c.due_at <= now
        query = sa.select(doubts.c.id).where(is_due).order_by(doubts.c.due_at).limit(200)
        return list(
            self._connection.scalars(query if root_ids is None else query.where(doubts.c.root_id.in_(root_ids)))
        )

    def is_in_use(self, implementation: str, physical_id: str) -> bool:
        """Whether a resource of any stack has this object."""
        query = sa.select(copies.c.id).where(
            copies.c.implementation == implementation, copies.c.physical_id == physical_id
        )
        return self._connection.scalar(query.limit(1)) is not None

    def pauses(self, root_id: str) -> list[Pause]:
        return self._records(Pause, _TREE_PAUSES, key=root_id)

    def open_pauses(self, root_id: str, stack_id: str, resource: str) -> list[Pause]:
        query = _OPEN_PAUSES.where(pauses.c.stack_id == stack_id, pauses.c.resource == resource)
        return self._records(Pause, query, key=root_id)

    def waiting(self, root_id: str, started_before: float, most: int) -> list[Waiting]:
        """Open pauses, then the steps that started before that time; of each, the oldest first."""
        found = [
            Waiting(pause.stack_id, pause.resource, pause.waiting_for, pause.started_at)
            for pause in self._records(Pause, _FIRST_OPEN_PAUSES, key=root_id, most=most)
        ]
        for row in self._connection.execute(_LONG_STEPS, {"key": root_id, "before": started_before, "most": most}):
            usual = _WAITING_FOR.get(row.state) or f"its {row.action.lower()} to end"
            found.append(Waiting(row.stack_id, row.name, row.waiting_for or usual, row.started_at))
        return found[:most]

    def signals(self, root_id: str, most: int) -> dict[int, Signal]:
        """The first entries of the inbox, by number."""
        rows = self._connection.execute(_INBOX, {"key": root_id, "most": most})
        return {row.number: revived(Signal, self._vault.open(row.body)) for row in rows}

    def snapshots(self, root_id: str, snapshot_id: str | None = None) -> list[Snapshot]:
        query = sa.select(snapshots).where(snapshots.c.root_id == root_id).order_by(snapshots.c.created_at)
        return self._records(Snapshot, query if snapshot_id is None else query.where(snapshots.c.id == snapshot_id))

    def config(self, project: str, config_id: str) -> Config | None:
        return self._first(Config, _CONFIG, project=project, key=config_id)

    def config_summaries(self, project: str | None, after: Config | None, limit: int | None) -> list[Config]:
        """Configs without their bodies, the newest first."""
        query = sa.select(*(column for column in configs.c if column.name != "body"))
        query = query if project is None else query.where(configs.c.project == project)
        if after:
            query = query.where(sa.tuple_(configs.c.created_at, configs.c.id) < (after.created_at, after.id))
        return self._records(Config, query.order_by(configs.c.created_at.desc(), configs.c.id.desc()).limit(limit))

    def any_config(self, config_id: str) -> Config | None:
        return self._first(Config, sa.select(configs).where(configs.c.id == config_id))

    def deployment(self, project: str, deployment_id: str) -> Deployment | None:
        return self._first(Deployment, _DEPLOYMENT, project=project, key=deployment_id)

    def deployments(self, project: str, **matching: str) -> list[Deployment]:
        query = _DEPLOYMENTS.where(*(deployments.c[name] == value for name, value in matching.items()))
        return self._records(Deployment, query.order_by(deployments.c.created_at), project=project)

    def events(
        self,
        root_id: str,
        *,
        stack_ids: Sequence[str] | None,
        deepest: int | None,
        matching: dict[str, Sequence[str]],
        marker: int | None,
        limit: int | None,
        newest_first: bool,
        with_properties: bool,
    ) -> list[tuple[int, str, Event]]:
        """Events with their numbers and the names of their stacks. `matching` lists the values allowed in a column."""
        columns = [events.c[f.name] if with_properties or f.name != "properties" else sa.null() for f in fields(Event)]
        query = sa.select(events.c.number, stacks.c.name, *columns).join(stacks, stacks.c.id == events.c.stack_id)
        query = query.where(*(events.c[name].in_(allowed) for name, allowed in matching.items()))
        # Only one index may fit, or a database can choose the one that has it pass over the events of a whole tree.
        is_of_one_stack = stack_ids is not None and len(stack_ids) == 1
        if not is_of_one_stack:
            query = query.where(events.c.root_id == root_id)
        if stack_ids is not None:
            wanted = sa.bindparam("ids", stack_ids, expanding=True, literal_execute=True, type_=NAME)
            query = query.where(events.c.stack_id.in_(wanted))
        if deepest is not None:
            query = query.where(stacks.c.depth <= deepest)
        if marker is not None:
            query = query.where(events.c.number < marker if newest_first else events.c.number > marker)
        query = query.order_by(events.c.number.desc() if newest_first else events.c.number).limit(limit)
        return [(row[0], row[1], Event(*row[2:])) for row in self._connection.execute(query).all()]

    def last_event_number(self, root_id: str) -> int | None:
        return self._connection.scalar(_LAST_EVENT, {"key": root_id})  # type: ignore[no-any-return]

    def export(self, project: str, name: str) -> Export | None:
        found = self._exports(_EXPORT, project=project, key=name)
        return found[0] if found else None

    def exports_of(self, root_id: str) -> list[Export]:
        return self._exports(_TREE_EXPORTS, key=root_id)

    def importers(self, root: Stack) -> dict[str, str]:
        """For each export of `root` that another stack imports, the name of one such stack."""
        rows = self._connection.execute(_IMPORTERS, {"key": root.id, "project": root.project})
        return {row.name: row.importer for row in rows}

    def _exports(self, query: sa.Select[Any], /, **values: str) -> list[Export]:
        rows = self._connection.execute(query, values)
        return [
            revived(Export, {"name": row.name, "root_id": row.root_id, **self._vault.open(row.value)}) for row in rows
        ]

    def _first(self, kind: type[Record], query: sa.Select[Any], /, **values: Any) -> Record | None:
        return next(iter(self._records(kind, query, **values)), None)

    def _records(self, kind: type[Record], query: sa.Select[Any], /, **values: Any) -> list[Record]:
        return from_rows(kind, self._connection.execute(query, values), self._vault)
