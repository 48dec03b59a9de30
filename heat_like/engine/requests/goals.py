"""What all requests share: finding the root, setting its goal, and the answer."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from heat_like import tracing
from heat_like.db.reader import Reader
from heat_like.db.store import Store, whole_reads
from heat_like.db.writer import Writer
from heat_like.engine.messages import Accepted, Context
from heat_like.engine.queries.events import event_id
from heat_like.engine.runs.conclusion import deadline_for
from heat_like.engine.runs.ledger import Ledger, write_state
from heat_like.engine.runs.owner import Owner
from heat_like.engine.stacks.lookup import find_stack
from heat_like.errors import HeatLikeError
from heat_like.records import IN_PROGRESS, SETTLE, Goal, Stack, Terms
from heat_like.settings import Settings

LOG = logging.getLogger(__name__)

Answer = TypeVar("Answer")


def find_root(rows: Reader, project: str, name_or_id: str) -> Stack:
    stack = find_stack(rows, project, name_or_id, deleted=False)
    if stack.parent_id:
        raise HeatLikeError(f"{stack.name} is a nested stack: change it through its root stack", "NotSupported")
    return stack


def require_idle(rows: Reader, root: Stack) -> Goal:
    """Only an update, a delete or a cancel can take over from other work."""
    goal = rows.goal(root.id)
    if goal.is_pending and (goal.action != SETTLE or rows.intents(root.id)):
        work = (
            "its last steps are still in flight"
            if goal.action == SETTLE
            else f"an action ({goal.action}) is in progress"
        )
        raise HeatLikeError(f"The stack {root.name} is busy: {work}.", "ActionInProgress")
    return goal


class Goals:
    def __init__(self, store: Store, settings: Settings, owner: Owner) -> None:
        self.store, self.settings, self.owner = store, settings, owner

    def commit(self, context: Context, change: Callable[[Writer], Answer]) -> Answer:
        """The one transaction of a request. If the same call has been committed before, its answer is given again."""
        with whole_reads(), self.store.write() as rows:
            if context["project"]:
                rows.lock_project(context["project"])
            if "call_id" not in context:
                return change(rows)
            for answer in rows.receipt(context["call_id"]):
                return cast(Answer, answer)
            rows.add_receipt(context["call_id"], context["expires_at"], answer := change(rows))
            # Its caller has given up, and may since have asked for something else.
            if time.time() > context["expires_at"]:
                raise HeatLikeError("the request took too long ([DEFAULT] rpc_response_timeout)", "Unavailable")
            return answer

    def set(self, rows: Writer, root: Stack, action: str, terms: Terms | None = None) -> tuple[Goal, int | None]:
        """Gives the goal, and the number of the last event before it."""
        goal, marker = rows.goal(root.id), rows.last_event_number(root.id)
        causes = [cause for cause in goal.terms.causes if cause["goal_action"] != action]
        goal.number += 1
        goal.action, goal.terms, goal.is_pending = action, terms or Terms(), True
        goal.stop_reason, goal.cause = None, ""
        goal.deadline, goal.rolls_back = deadline_for(root, action, self.settings), not root.disable_rollback
        self.lease(rows, goal)
        if goal.moves_root:
            write_state(rows, root, action, IN_PROGRESS)
            rows.update([root])
        else:
            goal.terms.causes = causes
        rows.update([goal])
        return goal, marker

    def lease(self, rows: Writer, goal: Goal) -> None:
        """For a goal that this request sets."""
        trace = tracing.current()
        goal.request_id, trace.stack_id = trace.request_id, goal.root_id
        self.owner.lease(rows, goal)
        if goal.action != SETTLE:
            rows.after_commit.append(lambda: LOG.info("accepted %s", "a cancel" if goal.stop_reason else goal.action))

    def attend(self, rows: Writer, goal: Goal, project: str) -> None:
        """Set the work going, once the request is committed."""
        rows.after_commit.append(lambda: self.owner.attend(goal, project))

    def take_over(self, rows: Writer, root: Stack, goal: Goal) -> None:
        """Lease unfinished work whose owner has died. The time for which nothing ran does not count."""
        if goal.is_pending and self.owner.lease(rows, goal):
            goal.deadline = deadline_for(root, goal.action, self.settings)
            rows.update([goal])

    def accepted(self, rows: Writer, stack: Stack, goal: Goal, marker: int | None) -> Accepted:
        if goal.is_pending:
            self.attend(rows, goal, stack.project)
        return {
            "id": stack.id,
            "stack_name": stack.name,
            "event_marker": None if marker is None else event_id(stack.root_id, marker),
            "is_run_here": goal.is_pending and goal.owner == self.owner.presence.id,
            "warnings": [],
        }

    @contextmanager
    def editing(self, rows: Writer, root: Stack) -> Iterator[Ledger]:
        """For a change to the rows of an idle tree that needs no step."""
        goal, ledger = require_idle(rows, root), Ledger(root, self.store.vault.digest)
        ledger.load(rows)
        yield ledger
        ledger.write(rows)
        if goal.is_pending:  # an owner that is applying signals must read the rows again
            goal.number += 1
            rows.update([goal])
