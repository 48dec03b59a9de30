"""Requests that put a signal into a stack's inbox. Any process may; the owner applies it."""

from typing import Any

from heat_like.db.writer import Writer
from heat_like.engine.messages import Accepted
from heat_like.engine.requests.goals import Goals
from heat_like.engine.stacks.lookup import find_bearer, find_copy, find_stack, root_of, tree_around
from heat_like.engine.stacks.runtime import type_of
from heat_like.errors import HeatLikeError
from heat_like.records import DELETE, IN_PROGRESS, INIT, SETTLE, Copy, Goal, Signal, Stack
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.environment import HOOKS
from heat_like.template.problems import MALFORMED


class Signals:
    def __init__(self, goals: Goals) -> None:
        self._goals = goals

    def send(self, rows: Writer, project: str, name_or_id: str, name: str, body: Any) -> Accepted:
        stack = find_stack(rows, project, name_or_id, deleted=False)
        copy = find_copy(tree := tree_around(rows, stack), stack, name)
        if isinstance(body, dict) and "unset_hook" in body:
            signals = _clearing(rows, copy, body["unset_hook"])
        else:
            # While a replaced deployment is being deleted, it is the one that waits.
            waiting = (other for other in tree.names(stack)[name] if other.status == IN_PROGRESS)
            signals = [_carrying(next(waiting, copy), body)]
        marker, goal = rows.last_event_number(stack.root_id), self._post(rows, tree.root, signals)
        return self._goals.accepted(rows, stack, goal, marker)

    def send_to_bearer(self, rows: Writer, copy_id: str, body: Any) -> None:
        """A token cannot clear a hook."""
        stack, copy = find_bearer(rows, copy_id)
        self._goals.attend(rows, self._post(rows, root_of(rows, stack), [_carrying(copy, body)]), stack.project)

    def _post(self, rows: Writer, root: Stack, signals: list[Signal]) -> Goal:
        for signal in signals:
            rows.add_signal(signal)
        if not (goal := rows.goal(root.id)).is_pending:
            return self._goals.set(rows, root, SETTLE)[0]
        self._goals.take_over(rows, root, goal)
        return goal


def _clearing(rows: Writer, copy: Copy, hook: Any) -> list[Signal]:
    if hook not in HOOKS:
        raise HeatLikeError(f"unset_hook takes one of: {', '.join(HOOKS)}", "InvalidBreakPointHook")
    pauses = [pause for pause in rows.open_pauses(copy.root_id, copy.stack_id, copy.name) if pause.hook == hook]
    if not pauses:
        raise HeatLikeError(
            f'The "{hook}" hook is not defined on {copy.name}: it is not paused there', "InvalidBreakPointHook"
        )
    return [Signal(copy.root_id, pause_id=pause.id) for pause in pauses]


def _carrying(copy: Copy, body: Any) -> Signal:
    is_waiting = copy.status == IN_PROGRESS
    if copy.action == INIT or (
        not is_waiting and (copy.details.is_suspended or copy.action == DELETE or not copy.exists)
    ):
        raise HeatLikeError(f"{copy.name} cannot take a signal while it is {copy.state}", "NotSupported")
    kind = type_of(copy)
    if not kind.takes_signals or kind.has_effects or copy.details.is_external:
        raise HeatLikeError("signal is not supported for resource.", "ResourceActionNotSupported")
    try:
        kind.check_signal(body)
    except BadValue as error:
        raise HeatLikeError(f"{copy.name}: {error.describe(False)}", MALFORMED) from None
    return Signal(copy.root_id, copy.id, has_body=True, body=body)
