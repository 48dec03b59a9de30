"""Records creates that may have made more than their stack knows of.

A cloud cannot be fenced: a call that timed out, or whose worker was lost, can still take effect after the step has been
redone, and even after the stack is gone.
"""

import time
import uuid
from collections.abc import Iterable

from heat_like.db.writer import Writer
from heat_like.records import CREATE, Doubt, Findings, Intent, Order, Stack
from heat_like.resources.connector import load_connector

# In place of a type: the doubt stands for a login that the stack no longer uses.
SPENT_LOGIN = "a spent login"


def may_leave_strays(intent: Intent) -> bool:
    """What a local type makes has one place, however often it is made."""
    return intent.action == CREATE and not intent.order.is_local


def record_end(rows: Writer, intent: Intent) -> None:
    """The owner takes in a doubted step. What the step gave to the stack is never a stray, even if it is retained."""
    outcome = intent.outcome
    doubt = _doubt_of(rows, intent)
    doubt.findings.settled = [*filter(None, [outcome.physical_id]), *outcome.spares]
    rows.update([doubt])


def record_late(rows: Writer, intent: Intent) -> None:
    """A worker has a result, and no longer the claim."""
    outcome = intent.outcome
    rows.lock_tree(intent.root_id)
    doubt = _doubt_of(rows, intent)
    doubt.findings.late |= {key: outcome.data for key in (outcome.physical_id, *outcome.spares) if key}
    rows.update([doubt])


def retire_logins(rows: Writer, root: Stack, connectors: Iterable[str]) -> None:
    """Have workers withdraw what was delegated for these logins of the stack, once no step or doubt can use it."""
    for connector in connectors:
        if (login := root.login(connector)) and load_connector(connector).is_delegated(login):
            order, now = Order(SPENT_LOGIN, connector, "", "", {}, False, None, False, [], [], login=login), time.time()
            rows.insert([Doubt(str(uuid.uuid4()), root.id, root.id, now, now, order, Findings(settled=[]))])


def _doubt_of(rows: Writer, intent: Intent) -> Doubt:
    now = time.time()
    if (doubt := rows.doubt(intent.id)) is None:
        doubt = Doubt(intent.id, intent.root_id, intent.order.stack_id, now, now, intent.order, Findings())
        rows.insert([doubt])
    doubt.created_at = doubt.due_at = now
    return doubt
