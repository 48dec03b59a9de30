"""Tells which steps of a tree wait, for what, and since when."""

import time

from heat_like.db.reader import Reader
from heat_like.engine import messages
from heat_like.records import Stack, timestamp

_MOST_SHOWN, _MOST_READ = 20, 1000


def waits_of(rows: Reader, stack: Stack, least_seconds: float) -> list[messages.Wait]:
    """Those in the stack or below it. A step counts once it has lasted `least_seconds`; a pause at once."""
    stacks: dict[str, Stack | None] = {}
    shown: list[messages.Wait] = []
    most = _MOST_READ if stack.parent_id else _MOST_SHOWN
    for waiting in rows.waiting(stack.root_id, time.time() - least_seconds, most):
        path, stack_id = [waiting.resource], waiting.stack_id
        while stack_id not in (stack.id, stack.root_id):
            holder = stacks[stack_id] = stacks.get(stack_id) or rows.summary(stack_id)
            assert holder is not None
            path.append(str(holder.parent_resource))
            stack_id = str(holder.parent_id)
        if stack_id == stack.id:
            resource, since = "/".join(reversed(path)), timestamp(waiting.started_at)
            shown.append({"resource": resource, "waiting_for": waiting.waiting_for, "since": since})
    return shown[:_MOST_SHOWN]
