"""Waits for the work of a request, and says how it ended."""

import math
from argparse import Namespace
from collections.abc import Container

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import Session
from heat_like.cli.stack.pauses import HookAdvice
from heat_like.cli.stack.progress import follow
from heat_like.cli.stack.queries import BRIEF_FIELDS
from heat_like.cli.terminal import command_line, tell
from heat_like.library.session import SECONDS_AFTER_A_FAILURE
from heat_like.rpc.client import messages

_ACTIONS = ("CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME", "CHECK", "ADOPT", "SNAPSHOT", "RESTORE")
ANY_SUCCESS = [f"{action}_COMPLETE" for action in _ACTIONS]


def finish(
    session: Session, accepted: messages.Accepted, arguments: Namespace, *endings: str, joins: bool = False
) -> int:
    """Wait, then print the stack."""
    for warning in accepted["warnings"]:
        tell(warning)
    if status := wait(session, accepted, arguments, endings, joins):
        return status
    stack = dict(session.client.show_stack(accepted["id"], resolve_outputs=False))
    formats.print_one({name: stack[name] for name in BRIEF_FIELDS}, arguments)
    return 0


def stay_for(session: Session, signals: list[messages.Accepted], arguments: Namespace) -> int:
    """The work that signals began in this process would stop with it."""
    for accepted in signals:
        if session.is_embedded and accepted["is_run_here"]:
            return wait(session, accepted, arguments, ANY_SUCCESS, joins=True)
    return 0


def wait(
    session: Session, accepted: messages.Accepted, arguments: Namespace, endings: Container[str], joins: bool = False
) -> int:
    """A command that `joins` an operation tells of the hooks that it already waits on, and outstays a failure."""
    if not (session.is_embedded or arguments.wait):
        return 0
    client, name = session.client, accepted["stack_name"]
    take_over = command_line(arguments, "stack", "continue", name)
    pause = getattr(arguments, "poll", None)
    try:
        earlier = client.list_events(accepted["id"], {"nested_depth": messages.EVERY_DEPTH}) if joins else []
        advice = HookAdvice(client, accepted, arguments, earlier)
        progress = follow(session, accepted, pause, math.inf if joins else SECONDS_AFTER_A_FAILURE, advice)
    except KeyboardInterrupt:
        if session.is_embedded:
            tell(f"Interrupted, and nothing is lost. To finish the operation: {take_over}")
        else:
            tell("Interrupted. The server goes on with the operation.")
        raise
    status = progress["stack_status"]
    if progress["is_busy"] and session.is_embedded:
        tell(f"Some steps are still in flight. An update, a delete or `{take_over}` takes them up.")
    if status in endings:
        return 0
    is_ours = status.endswith("FAILED") or status.startswith("ROLLBACK")
    cause = progress["stack_status_reason"] if is_ours else "another request took over"
    tell(f"error: {cause}\nThe stack {name} is {status}.")
    return FAILURE
