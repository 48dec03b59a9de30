"""How a goal ends: the status that it leaves, and the goal that follows it."""

import time
from dataclasses import replace

from heat_like.engine.runs.operation import Operation
from heat_like.engine.stacks.stored_inputs import template_of
from heat_like.engine.steps.actions import ACTIONS
from heat_like.records import (
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    ROLLBACK,
    RUN,
    SCALE,
    SETTLE,
    SIDE_GOALS,
    SUSPEND,
    UPDATE,
    Goal,
    Stack,
    Terms,
    amended,
)
from heat_like.settings import Settings


def allowed_seconds(stack: Stack, settings: Settings) -> float:
    return stack.timeout_mins * 60 if stack.timeout_mins else settings.service.stack_timeout


def deadline_for(stack: Stack, action: str, settings: Settings) -> float:
    if action == SETTLE:
        return time.time() + settings.service.error_wait_time
    return time.time() + allowed_seconds(stack, settings)


class Conclusion:
    def __init__(self, operation: Operation) -> None:
        self._operation, self._goal, self._ledger = operation, operation.goal, operation.ledger
        self._root, self._runtime = operation.ledger.root, operation.runtime

    def after_success(self) -> Goal:
        goal, root = self._goal, self._root
        if goal.moves_root:
            reason = goal.cause and f"Rolled back after: {goal.cause}"
            if goal.terms.left:
                reason = f"Stack DELETE completed, and left in place: {goal.terms.left}"
            self._ledger.set_stack(root, goal.action, COMPLETE, reason)
        elif goal.action == RUN:
            self._ledger.note_stack(root, RUN, COMPLETE, "Run completed successfully")
        if goal.action not in (*SIDE_GOALS, *ACTIONS, ROLLBACK):
            last_good = None if goal.action == DELETE else root.definition
            goal = replace(goal, last_good=last_good, last_good_number=goal.number)
        return self._rest(goal)

    def after_failure(self, reason: str, rolls_back: bool) -> Goal:
        goal, ledger, root = self._goal, self._ledger, self._root
        goal = replace(goal, terms=amended(goal.terms, causes=self._operation.causes.to_store(reason)))
        for copy in ledger.by_id.values():
            if copy.child_id and copy.status == IN_PROGRESS:
                ledger.set_nested(copy, copy.action, FAILED, reason)
            elif copy.details.node and copy.status == IN_PROGRESS:
                ledger.set_copy(copy, copy.action, FAILED, "Stopped before its last operation")
        # `openstack stack cancel --wait` would take an event of failure for the end of the rollback that it asked for.
        if goal.moves_root and not (goal.stop_reason and rolls_back):
            ledger.set_stack(
                root, root.action, FAILED, f"{reason}; rolling back after: {goal.cause}" if goal.cause else reason
            )
        elif goal.action == RUN:
            ledger.note_stack(root, RUN, FAILED, reason)
        elif goal.action == SCALE:
            self._drop_first_resize(reason)
        if rolls_back and goal.action in (CREATE, UPDATE):
            if goal.last_good:
                root.definition = amended(goal.last_good, first_names=root.definition.first_names)
                template = template_of(root.definition, self._runtime.store, self._runtime.settings.limits)
                root.description = template.description
            ledger.set_stack(root, ROLLBACK, IN_PROGRESS, f"Rolling back after: {reason}")
            terms = Terms(protects_before=goal.terms.protects_before)
            return replace(self.following(goal, ROLLBACK, terms), cause=reason)
        if self._operation.effects.in_flight and goal.action != SETTLE:
            return self.following(goal, SETTLE)
        return self._rest(goal)

    def following(self, goal: Goal, action: str, terms: Terms | None = None) -> Goal:
        """The next goal of the same owner."""
        deadline = deadline_for(self._root, action, self._runtime.settings)
        fresh = replace(goal, action=action, deadline=deadline, stop_reason=None, rolls_back=False, cause="")
        terms = replace(terms or Terms(), causes=goal.terms.causes)
        return replace(fresh, number=goal.number + 1, is_pending=True, owner=self._goal.owner, terms=terms)

    def _rest(self, goal: Goal) -> Goal:
        """The tree goes idle, unless signals have asked for groups to be resized."""
        stale = [
            copy.id
            for copy in self._ledger.by_id.values()
            if copy.details.is_stale and copy.is_current and copy.child_id
        ]
        if stale and self._root.action not in (SUSPEND, DELETE) and not self._operation.effects.in_flight:
            return self.following(goal, SCALE, Terms(stale))
        return replace(goal, is_pending=False, owner=None)

    def _drop_first_resize(self, reason: str) -> None:
        """If a resize failed before it began, it must not be tried for ever."""
        targets = filter(None, map(self._ledger.by_id.get, self._goal.terms.targets))
        copy = next((copy for copy in targets if copy.goal != self._goal.number or copy.status != COMPLETE), None)
        if copy and copy.goal != self._goal.number:
            copy.details.is_stale = False
            self._ledger.note(copy, UPDATE, FAILED, reason)
            self._ledger.save(copy)
