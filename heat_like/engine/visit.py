"""One short visit to a resource type on behalf of an intent."""

import contextlib
import json
from dataclasses import replace

from heat_like.engine.operation import describe
from heat_like.records import CHECK, COMPLETE, CREATE, DELETE, FINISHED, Intent, Order
from heat_like.resources.contract import NotYet, Progress, ResourceType, Step, StepFailed, load_type
from heat_like.secrecy import scrubbed


def step_of(intent: Intent, spool: str) -> Step:
    order, outcome = intent.order, intent.outcome
    return Step(
        order.name,
        order.physical_name,
        order.properties,
        order.secrecy,
        order.previous if order.resting[1] == COMPLETE else None,
        outcome.physical_id,
        outcome.data,
        intent.id,
        intent.attempts,
        order.directory,
        spool,
    )


def cause_of(error: Exception, order: Order) -> str:
    cause = scrubbed(describe(error), order.properties, order.secrecy)
    return scrubbed(cause, order.previous, order.previous_secrecy).encode(errors="replace").decode()


def visit(intent: Intent, spool: str, allows_local: bool) -> float | None:
    """Move the intent's outcome on, and mark it finished at its end. Gives the wait that the type asked for."""
    order, outcome, step = intent.order, intent.outcome, step_of(intent, spool)
    # An earlier attempt has left no id, and its call may still be on its way.
    outcome.is_doubted |= intent.action == CREATE and intent.attempts > 1 and outcome.physical_id is None
    kind = None
    outcome.is_untouched = not outcome.is_started and intent.attempts == 1
    try:
        candidate = load_type(order.implementation)
        if candidate.is_local and not allows_local:
            raise StepFailed(f"this server does not run {order.implementation} ([DEFAULT] allow_local_types)")
        kind = candidate
        progress = _advance(intent, kind, step)
        _record(intent, progress)
        if isinstance(progress, NotYet):
            intent.waiting_for = progress.waiting_for and scrubbed(
                progress.waiting_for, order.properties, order.secrecy
            )
            return progress.after
        if intent.action != DELETE:
            _fetch_wanted(intent, kind, replace(step, physical_id=outcome.physical_id, data=outcome.data))
    except Exception as error:
        outcome.error = cause_of(error, order)
        if intent.action == CREATE and isinstance(error, StepFailed) and error.left_nothing:
            outcome.physical_id = None
        elif intent.action == CREATE and kind and not outcome.is_untouched and outcome.physical_id is None:
            # A call that failed, by a timeout say, may still have made something, or do so yet.
            outcome.is_doubted |= not isinstance(error, StepFailed)
            with contextlib.suppress(Exception):
                _adopt(intent, kind.find(step) or [])
    intent.state = FINISHED
    return None


def _advance(intent: Intent, kind: ResourceType, step: Step) -> Progress:
    outcome = intent.outcome
    if intent.abort_reason is not None:
        if not outcome.is_untouched:
            if intent.action == CREATE and not outcome.is_started:
                _adopt(intent, kind.find(step) or [])
            kind.cancel(replace(step, physical_id=outcome.physical_id))
        raise StepFailed(intent.abort_reason)
    if not outcome.is_started and intent.attempts > 1:
        found = kind.find(step) if intent.action == CREATE else None
        if found:
            _adopt(intent, found)
            return NotYet(after=0)
        if found is None and not kind.safe_to_repeat and intent.action != CHECK:
            raise StepFailed("its worker died, so its result is unknown, and running it twice is not safe")
    outcome.is_untouched = False
    progress: Progress = getattr(kind, ("poll_" if outcome.is_started else "") + intent.action.lower())(step)
    return progress


def _record(intent: Intent, progress: Progress) -> None:
    outcome = intent.outcome
    outcome.is_started = True
    if progress.physical_id is not None:
        outcome.physical_id = str(progress.physical_id)
    if progress.data is not None:
        # Data that cannot be stored must fail this step, not the commit that it shares with others.
        outcome.data = json.loads(json.dumps(progress.data, allow_nan=False))


def _adopt(intent: Intent, found: list[str]) -> None:
    if found:
        intent.outcome.physical_id, *intent.outcome.spares = map(str, found)


def _fetch_wanted(intent: Intent, kind: ResourceType, step: Step) -> None:
    """Fetch here what dependents will read, so that the owner need not wait for it. The owner reports a failure."""
    for name in intent.order.wanted_attributes:
        if name in kind.attributes and not kind.attributes[name].live:
            with contextlib.suppress(Exception):
                intent.outcome.attributes[name] = json.loads(json.dumps(kind.attribute(step, name), allow_nan=False))
