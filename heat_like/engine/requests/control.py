"""Requests that act on a stack as it is, with no new template."""

from heat_like.db.writer import Writer
from heat_like.engine import messages
from heat_like.engine.messages import Accepted
from heat_like.engine.queries.transfer import Exporter
from heat_like.engine.requests.goals import Goals, find_root, require_idle
from heat_like.engine.stacks.lookup import find_copy, find_stack, root_of, tree_around
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.tree import Tree
from heat_like.engine.steps.actions import ACTIONS
from heat_like.errors import HeatLikeError, suggest
from heat_like.records import (
    CHECK,
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    PRUNE,
    SUSPEND,
    UPDATE,
    Copy,
    Goal,
    Stack,
    Terms,
)
from heat_like.template.problems import MALFORMED


class Control:
    def __init__(self, goals: Goals) -> None:
        self._goals, self._store = goals, goals.store

    def delete(self, rows: Writer, project: str, name_or_id: str, abandon: list[str]) -> messages.Deletion:
        stack = find_stack(rows, project, name_or_id, deleted=False)
        tree = tree_around(rows, stack)
        targets = [copy for path in dict.fromkeys(abandon) for copy in _copies_at(tree, stack, path)]
        left = {inner.id: inner for copy in targets for inner in tree.below(copy)}
        abandoned = [_abandoned(tree, copy) for copy in left.values() if copy.exists and not copy.child_id]
        if not stack.parent_id:
            terms = Terms([copy.id for copy in targets], left=", ".join(map(_described, abandoned)))
            goal, marker = self._delete_root(rows, stack, terms)
        elif abandon:
            raise HeatLikeError("resources can be abandoned only in a delete of the root stack", "NotSupported")
        else:
            goal, marker = self._begin_nested(rows, stack, DELETE, PRUNE)
        return {**self._goals.accepted(rows, stack, goal, marker), "abandoned": abandoned}

    def abandon(self, rows: Writer, project: str, name_or_id: str) -> messages.Abandonment:
        stack = find_root(rows, project, name_or_id)
        require_idle(rows, stack)
        runtime = Runtime(tree_around(rows, stack), self._store, self._goals.settings)
        data = Exporter(runtime, masks=False).export(stack)
        goal, marker = self._delete_root(rows, stack, Terms(abandons_all=True, left="all of its resources"))
        return {**self._goals.accepted(rows, stack, goal, marker), "data": data}

    def act(self, rows: Writer, project: str, name_or_id: str, action: str) -> Accepted:
        if action not in ACTIONS:
            raise HeatLikeError(f"an action is one of {', '.join(ACTIONS)}", MALFORMED)
        stack = find_stack(rows, project, name_or_id, deleted=False)
        if stack.parent_id:
            goal, marker = self._begin_nested(rows, stack, action, action)
        else:
            require_idle(rows, stack)
            goal, marker = self._goals.set(rows, stack, action)
        return self._goals.accepted(rows, stack, goal, marker)

    def cancel(self, rows: Writer, project: str, name_or_id: str, rollback: bool) -> Accepted:
        stack = find_root(rows, project, name_or_id)
        if stack.status != IN_PROGRESS or stack.action not in (CREATE, UPDATE):
            message = f"Only a create or an update in progress can be cancelled, and {stack.name} is {stack.state}"
            raise HeatLikeError(message, "NotSupported")
        goal = rows.goal(stack.id)
        goal.number += 1
        goal.stop_reason, goal.rolls_back = f"Stack {stack.action} cancelled", rollback
        self._goals.lease(rows, goal)
        rows.update([goal])
        marker = rows.last_event_number(stack.id)
        return self._goals.accepted(rows, stack, goal, marker)

    def carry_on(self, rows: Writer, project: str, name_or_id: str) -> Accepted:
        stack = root_of(rows, find_stack(rows, project, name_or_id))
        goal, marker = rows.goal(stack.id), rows.last_event_number(stack.id)
        self._goals.take_over(rows, stack, goal)
        return self._goals.accepted(rows, stack, goal, marker)

    def mark(self, rows: Writer, project: str, name_or_id: str, name: str, is_unhealthy: bool, reason: str) -> None:
        stack = find_stack(rows, project, name_or_id, deleted=False)
        with self._goals.editing(rows, root_of(rows, stack)) as ledger:
            by_physical_id = (copy for copy, *_ in ledger.names(stack).values() if copy.physical_id == name)
            copy = ledger.current(stack, name) or next(by_physical_id, None) or find_copy(ledger, stack, name)
            details, reason = copy.details, reason or "state changed by resource_mark_unhealthy api"
            if is_unhealthy:
                ledger.set_copy(copy, CHECK, FAILED, reason)
                details.is_marked = True
            elif copy.state == f"{CHECK}_{FAILED}" and details.failed_action:
                ledger.set_copy(copy, details.failed_action, FAILED, reason)
            elif copy.state == f"{CHECK}_{FAILED}":
                ledger.set_copy(copy, CHECK, COMPLETE, reason)

    def _delete_root(self, rows: Writer, stack: Stack, terms: Terms) -> tuple[Goal, int | None]:
        if rows.exports_of(stack.id):
            for export, importer in rows.importers(stack).items():
                message = f'{stack.name} cannot be deleted while the stack {importer} imports its export "{export}"'
                raise HeatLikeError(message, "ActionInProgress")
            rows.replace_exports(stack, [])
        return self._goals.set(rows, stack, DELETE, terms)

    def _begin_nested(self, rows: Writer, stack: Stack, action: str, goal_action: str) -> tuple[Goal, int | None]:
        """The nested stack shows the action before the request is answered; its root does not."""
        root, marker = root_of(rows, stack), rows.last_event_number(stack.root_id)
        with self._goals.editing(rows, root) as ledger:
            holder = next(copy for copy in ledger.by_id.values() if copy.child_id == stack.id)
            ledger.set_nested(holder, action, IN_PROGRESS)
        goal = self._goals.set(rows, root, goal_action, Terms([holder.id]))[0]
        holder.goal = goal.number
        holder.details.is_suspended |= action == SUSPEND
        rows.update([holder])
        return goal, marker


def _copies_at(tree: Tree, stack: Stack, path: str) -> list[Copy]:
    """All copies of the resource that a path or a physical id names."""
    paths = {copy.id: "/".join(tree.path(copy.stack_id, copy.name)) for copy in tree.copies().values()}
    found = [copy for copy in tree.copies().values() if paths[copy.id] == path]
    if found := found or [copy for copy in tree.copies().values() if copy.physical_id == path]:
        return found
    nested = next((full for full in paths.values() if full.endswith(f"/{path}")), None)
    hint = f'Did you mean "{nested}"?' if nested else suggest(path, paths.values())
    raise HeatLikeError(
        f"The Resource ({path}) could not be found in Stack {stack.name}. {hint}".strip(), "ResourceNotFound"
    )


def _abandoned(tree: Tree, copy: Copy) -> messages.Abandoned:
    path = tree.path(copy.stack_id, copy.name)
    return {"path": path, "resource_type": copy.type_name, "physical_resource_id": copy.physical_id or ""}


def _described(left: messages.Abandoned) -> str:
    return f"{'/'.join(left['path'])} ({left['resource_type']} {left['physical_resource_id']}".rstrip() + ")"
