"""Suspend, resume and check: steps on what exists, from the rows alone."""

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import Graph, StepFailure, Task
from heat_like.engine.stacks.runtime import type_of
from heat_like.engine.steps.cleanup import users_of
from heat_like.engine.topology.lifecycle import Lifecycle
from heat_like.errors import HeatLikeError
from heat_like.records import CHECK, COMPLETE, FAILED, IN_PROGRESS, RESUME, SUSPEND, Copy, Stack
from heat_like.resources.contract import ResourceType

ACTIONS = (SUSPEND, RESUME, CHECK)


class Actor:
    """A suspend goes against the dependencies and a resume along them. A check visits all at once, whatever fails."""

    def __init__(self, operation: Operation) -> None:
        self._operation, self._ledger = operation, operation.ledger
        self._action, self._number = operation.goal.action, operation.goal.number

    def act(self) -> Task:
        if targets := self._operation.goal.terms.targets:  # a nested stack, which the request has begun
            yield from self._step(self._ledger.by_id[targets[0]])
            return
        copies = [copy for copy in self._ledger.by_id.values() if not copy.details.is_external]
        if (
            self._action == RESUME
            and copies
            and not any(c.details.is_suspended or c.goal == self._number for c in copies)
        ):
            raise StepFailure("The stack cannot be resumed, because it is not suspended")
        yield self._graph(self._ledger.root)

    def _graph(self, stack: Stack) -> Graph:
        copies = {named[0].id: named[0] for named in self._ledger.names(stack).values()}
        needs: dict[str, list[str]] = {key: [] for key in copies}
        if self._action == SUSPEND:
            needs = users_of(copies)
        elif self._action == RESUME:
            for key, users in users_of(copies).items():
                for user in users:
                    needs[user].append(key)
        return Graph(needs, lambda key: self._step(copies[key]), keeps_going=self._action == CHECK)

    def _step(self, copy: Copy) -> Task:
        operation, action, details = self._operation, self._action, copy.details
        if copy.goal != self._number:
            if not self._is_due(copy):
                return
            self._begin(copy)
        if copy.child_id and copy.status == IN_PROGRESS:
            try:
                yield self._graph(self._ledger.stacks[copy.child_id])
            except StepFailure as failure:
                self._ledger.set_nested(copy, action, FAILED, failure.reason)
                raise
            self._ledger.set_nested(copy, action, COMPLETE)
        elif details.node and copy.status == IN_PROGRESS:
            yield from Lifecycle(operation).suspend_or_resume(copy, action)
        error = yield from operation.effects.wait(copy)
        if error is not None or copy.status == FAILED:
            raise operation.failure(copy, action, error or copy.reason)
        if action == RESUME and details.is_suspended:
            details.is_suspended = False
            self._ledger.save(copy)

    def _is_due(self, copy: Copy) -> bool:
        if copy.status == COMPLETE and not copy.exists:
            return False
        if self._action == CHECK:
            return True
        if copy.details.is_external:
            return False
        if copy.status == FAILED and copy.action not in (SUSPEND, RESUME):
            if self._action == SUSPEND:
                raise self._operation.failure(copy, SUSPEND, f"a resource that is {copy.state} cannot be suspended")
            return bool(copy.child_id and copy.details.is_suspended)  # not all inside it has failed
        return copy.details.is_suspended if self._action == RESUME else copy.state != f"{SUSPEND}_{COMPLETE}"

    def _begin(self, copy: Copy) -> None:
        operation, ledger, action, details = self._operation, self._ledger, self._action, copy.details
        copy.goal = self._number
        details.is_suspended |= action == SUSPEND
        # A check cannot tell what a step that failed has left undone.
        is_broken = details.failed_action or (copy.status == FAILED and copy.action not in ACTIONS)
        if copy.child_id:
            ledger.set_nested(copy, action, IN_PROGRESS)
        elif is_broken:
            ledger.set_copy(copy, action, FAILED, copy.reason)
        elif details.node and action != CHECK:
            ledger.set_copy(copy, action, IN_PROGRESS)
        else:
            try:
                kind, method = type_of(copy), action.lower()
            except HeatLikeError as missing:
                raise operation.failure(copy, action, missing.message) from None
            if kind.has_effects and getattr(type(kind), method) is not getattr(ResourceType, method):
                operation.effects.start(copy, action, details.properties, details.secrecy, [])
            else:
                operation.run_here(copy, action)
