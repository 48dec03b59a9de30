"""One short visit to a resource type on behalf of an intent."""

import contextlib
import json
import os
import random
import time
from dataclasses import replace
from typing import Any

from heat_like.engine.stacks.logins import usable_login
from heat_like.records import CHECK, COMPLETE, CREATE, DELETE, FINISHED, OBSERVE, Intent, Order
from heat_like.resources.connector import explained
from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed, TryAgain, describe
from heat_like.resources.installed import load_type
from heat_like.secrecy import scrubbed
from heat_like.settings import Settings
from heat_like.template.evaluator.function import BadValue

_MOST_REFUSALS = 12
_FIRST_BACK_OFF, _LONGEST_BACK_OFF, _LONGEST_ASKED_FOR = 0.25, 10.0, 120.0
_SHORTEST_CLOUD_POLL, _LONGEST_CLOUD_POLL = 0.2, 5.0


def step_of(intent: Intent, kind: ResourceType, settings: Settings) -> Step:
    order, outcome = intent.order, intent.outcome
    return Step(
        order.name,
        order.physical_name,
        order.properties,
        order.secrecy,
        order.observed or (order.previous if order.resting[1] == COMPLETE else None),
        outcome.physical_id,
        outcome.data,
        intent.id,
        intent.attempts,
        order.directory,
        os.path.join(settings.service.state_dir, "spool"),
        login=usable_login(kind.connector, order.login, settings),
        stack_id=order.stack_id,
        started_at=order.started_at,
        prepared=order.prepared,
        displaced=order.displaced,
    )


def cause_of(error: Exception, order: Order) -> str:
    cause = scrubbed(describe(error), order.properties, order.secrecy)
    for previous in (order.previous, order.observed):
        cause = scrubbed(cause, previous, order.previous_secrecy)
    return cause.encode(errors="replace").decode()


def visit(intent: Intent, settings: Settings) -> float | None:
    """Move the intent's outcome on, and mark it finished at its end. Gives the wait that the type asked for."""
    order, outcome = intent.order, intent.outcome
    # An earlier attempt has left no id, and its call may still be on its way.
    outcome.is_doubted |= intent.action == CREATE and intent.attempts > 1 and outcome.physical_id is None
    outcome.is_untouched = not outcome.is_started and intent.attempts == 1 and not outcome.refusals
    try:
        kind = load_type(order.implementation)
        if kind.is_local and not settings.service.allow_local_types:
            raise StepFailed(f"this server does not run {order.implementation} ([DEFAULT] allow_local_types)")
        step = step_of(intent, kind, settings)
    except Exception as error:
        intent.state, outcome.error = FINISHED, cause_of(error, order)
        return None
    try:
        with explained(kind.connector):
            progress = _advance(intent, kind, step)
        _record(intent, progress)
        if isinstance(progress, NotYet):
            intent.waiting_for = progress.waiting_for and scrubbed(
                progress.waiting_for, order.properties, order.secrecy
            )
            return _cloud_poll(intent) if progress.after is None and kind.connector else progress.after
        if intent.action != DELETE:
            _fetch_wanted(intent, kind, replace(step, physical_id=outcome.physical_id, data=outcome.data, memo={}))
    except Exception as error:
        if isinstance(error, TryAgain):
            outcome.is_doubted |= error.may_have_acted and intent.action == CREATE
            if outcome.refusals < _MOST_REFUSALS and intent.abort_reason is None:
                return _back_off(intent, error)
        _fail(intent, kind, step, error)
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
    if intent.action == OBSERVE:
        outcome.observation = _storable((seen := kind.observe(step)) and vars(seen))
        return Done()
    if not outcome.is_started and (intent.attempts > 1 or outcome.is_doubted):
        found = kind.find(step) if intent.action == CREATE else None
        if found:
            _adopt(intent, found)
            return NotYet(after=0)
        if found is None and not kind.safe_to_repeat and intent.action != CHECK:
            cause = "its worker died" if intent.attempts > 1 else "its call went unanswered"
            raise StepFailed(f"{cause}, so its result is unknown, and running it twice is not safe")
    outcome.is_untouched = False
    progress: Progress = getattr(kind, ("poll_" if outcome.is_started else "") + intent.action.lower())(step)
    return progress


def _cloud_poll(intent: Intent) -> float:
    return min(max((time.time() - intent.started_at) / 5, _SHORTEST_CLOUD_POLL), _LONGEST_CLOUD_POLL)


def _back_off(intent: Intent, refusal: TryAgain) -> float:
    """With jitter, or all that a cloud has refused together would come back together."""
    wait = min(_FIRST_BACK_OFF * 2.0**intent.outcome.refusals, _LONGEST_BACK_OFF) * random.uniform(0.75, 1.25)
    intent.outcome.refusals += 1
    intent.waiting_for = f"another try, after: {cause_of(refusal, intent.order)}"
    return max(wait, min(refusal.after, _LONGEST_ASKED_FOR))


def _fail(intent: Intent, kind: ResourceType, step: Step, error: Exception) -> None:
    outcome = intent.outcome
    outcome.error = cause_of(error, intent.order)
    if intent.action != CREATE:
        return
    if isinstance(error, StepFailed) and error.left_nothing:
        outcome.physical_id = None
    elif not outcome.is_untouched and outcome.physical_id is None:
        # A call that failed, by a timeout say, may still have made something, or do so yet.
        outcome.is_doubted |= not isinstance(error, StepFailed | BadValue)
        with contextlib.suppress(Exception):
            _adopt(intent, kind.find(step) or [])


def _storable(value: Any) -> Any:
    """What cannot be stored must fail this step, not the commit that it shares with others."""
    return json.loads(json.dumps(value, allow_nan=False))


def _record(intent: Intent, progress: Progress) -> None:
    outcome = intent.outcome
    outcome.is_started, outcome.refusals = True, 0
    if progress.physical_id is not None:
        outcome.physical_id = str(progress.physical_id)
    if progress.data is not None:
        outcome.data = _storable(progress.data)


def _adopt(intent: Intent, found: list[str]) -> None:
    if found:
        intent.outcome.physical_id, *intent.outcome.spares = map(str, found)


def _fetch_wanted(intent: Intent, kind: ResourceType, step: Step) -> None:
    """Fetch here what dependents will read, so that the owner need not wait for it. The owner reports a failure."""
    for name in intent.order.wanted_attributes:
        if name in kind.attributes and not kind.attributes[name].live:
            with contextlib.suppress(Exception):
                intent.outcome.attributes[name] = _storable(kind.attribute(step, name))
