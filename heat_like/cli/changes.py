"""The stack commands that change something."""

import math
import sys
from argparse import Namespace
from collections.abc import Callable

from heat_like.cli import formats
from heat_like.cli.gather import gather
from heat_like.cli.main import FAILURE
from heat_like.cli.progress import follow
from heat_like.cli.queries import BRIEF_FIELDS, print_stacks
from heat_like.cli.session import Session, connect
from heat_like.cli.terminal import report_error, tell
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages
from heat_like.template.problems import Report

_SECONDS_AFTER_A_FAILURE = 10
_CHANGES = ("added", "updated", "replaced", "deleted", "unchanged")


def create(arguments: Namespace) -> int:
    options = _options(arguments)
    options["disable_rollback"] = not arguments.enable_rollback
    with connect(arguments) as session:
        source = _source(session, arguments)
        if arguments.dry_run:
            return _print_preview(
                session.client.preview_stack(arguments.stack, source, options, is_new=True), arguments, True
            )
        return _finish(
            session, session.client.create_stack(arguments.stack, source, options), arguments, "CREATE_COMPLETE"
        )


def update(arguments: Namespace) -> int:
    if arguments.template is None and not arguments.existing:
        arguments.misuse("give a template with -t, or keep the present one with --existing")
    options = _options(arguments)
    options["existing"], options["clear_parameters"] = arguments.existing, arguments.clear_parameter
    if arguments.rollback != "keep":
        options["disable_rollback"] = arguments.rollback == "disabled"
    with connect(arguments) as session:
        source = _source(session, arguments)
        if arguments.dry_run:
            return _print_preview(
                session.client.preview_stack(arguments.stack, source, options), arguments, arguments.show_nested
            )
        return _finish(
            session, session.client.update_stack(arguments.stack, source, options), arguments, "UPDATE_COMPLETE"
        )


def resume(arguments: Namespace) -> int:
    with connect(arguments) as session:
        accepted = session.client.continue_stack(arguments.stack)
        return _finish(
            session, accepted, arguments, "CREATE_COMPLETE", "UPDATE_COMPLETE", "DELETE_COMPLETE", stays=True
        )


def delete(arguments: Namespace) -> int:
    if not arguments.yes and sys.stdin is not None and sys.stdin.isatty():
        print(f"Delete {', '.join(arguments.stacks)}? [y/N] ", end="", file=sys.stderr, flush=True)
        if not sys.stdin.readline().strip().lower().startswith("y"):
            tell("Nothing was deleted.")
            return FAILURE
    with connect(arguments) as session:
        return _for_each(session, arguments, session.client.delete_stack, "DELETE_COMPLETE")[0]


def cancel(arguments: Namespace) -> int:
    endings = ("CREATE_FAILED", "UPDATE_FAILED") if arguments.no_rollback else ("ROLLBACK_COMPLETE",)
    with connect(arguments) as session:
        client = session.client
        status, ids = _for_each(
            session, arguments, lambda stack: client.cancel_stack(stack, not arguments.no_rollback), *endings
        )
        if ids:
            print_stacks(client.list_stacks({"filters": {"id": ids}}), arguments)
        return status


def _options(arguments: Namespace) -> messages.StackOptions:
    options: messages.StackOptions = {"with_warnings": True}
    if arguments.timeout is not None:
        options["timeout_mins"] = arguments.timeout
    if arguments.tags is not None:
        options["tags"] = arguments.tags
    return options


def _source(session: Session, arguments: Namespace) -> StackSource:
    report = Report()
    source = gather(arguments.template, arguments, session.settings.limits, report)
    report.raise_errors()
    return source


def _for_each(
    session: Session, arguments: Namespace, request: Callable[[str], messages.Accepted], *endings: str
) -> tuple[int, list[str]]:
    """One stack after another, so that one which imports can go before the one that exports."""
    status, ids = 0, []
    for stack in arguments.stacks:
        try:
            accepted = request(stack)
            ids.append(accepted["id"])
            status |= _wait(session, accepted, arguments, endings)
        except HeatLikeError as error:
            report_error(error)
            status = FAILURE
    return status, ids


def _finish(
    session: Session, accepted: messages.Accepted, arguments: Namespace, *endings: str, stays: bool = False
) -> int:
    for warning in accepted["warnings"]:
        tell(warning)
    if status := _wait(session, accepted, arguments, endings, stays):
        return status
    stack = dict(session.client.show_stack(accepted["id"], resolve_outputs=False))
    formats.print_one({name: stack[name] for name in BRIEF_FIELDS}, arguments)
    return 0


def _wait(
    session: Session, accepted: messages.Accepted, arguments: Namespace, endings: tuple[str, ...], stays: bool = False
) -> int:
    """With `stays`, wait for steps in flight however long after a failure."""
    if not (session.is_embedded or arguments.wait):
        return 0
    name, patience = accepted["stack_name"], math.inf if stays else _SECONDS_AFTER_A_FAILURE
    try:
        progress = follow(session.client, accepted, getattr(arguments, "poll", None), patience)
    except KeyboardInterrupt:
        if session.is_embedded:
            tell(f"Interrupted, and nothing is lost. To finish the operation: heat-like stack continue {name}")
        raise
    status = progress["stack_status"]
    if progress["is_busy"] and session.is_embedded:
        tell(f"Some steps are still in flight. An update, a delete or `stack continue {name}` takes them up.")
    if status in endings:
        return 0
    is_ours = status.endswith("FAILED") or status.startswith("ROLLBACK")
    cause = progress["stack_status_reason"] if is_ours else "another request took over"
    tell(f"error: {cause}\nThe stack {name} is {status}.")
    return FAILURE


def _print_preview(preview: messages.Preview, arguments: Namespace, nested: bool) -> int:
    shown = [item for item in preview["changes"] if nested or len(item["path"]) == 1]
    changes = {
        change: [
            {"resource_name": "/".join(item["path"]), "resource_type": item["resource_type"]}
            for item in shown
            if item["change"] == change
        ]
        for change in _CHANGES
    }
    formats.print_one(changes, arguments)
    return 0
