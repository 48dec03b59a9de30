"""The commands that change a whole stack."""

import sys
from argparse import Namespace
from collections.abc import Callable

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import Session, connect
from heat_like.cli.stack.hooks import add_hooks
from heat_like.cli.stack.outcome import ANY_SUCCESS, finish, wait
from heat_like.cli.stack.queries import STACK_COLUMNS
from heat_like.cli.stack.request import read_options, read_source, update_options
from heat_like.cli.terminal import confirm, report_error, tell
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages

_CHANGES = ("added", "updated", "replaced", "deleted", "unchanged")


def create(arguments: Namespace) -> int:
    options = read_options(arguments)
    if arguments.simulate:
        from heat_like.cli.stack.simulation import simulate_create

        return simulate_create(arguments, options)
    options["disable_rollback"] = not arguments.enable_rollback
    with connect(arguments) as session:
        source = _source(session, arguments, "pre-create")
        if arguments.dry_run:
            return _print_preview(
                session.client.preview_stack(arguments.stack, source, options, is_new=True), arguments, True
            )
        return finish(
            session, session.client.create_stack(arguments.stack, source, options), arguments, "CREATE_COMPLETE"
        )


def update(arguments: Namespace) -> int:
    options = update_options(arguments)
    options["no_replace"] = arguments.no_replace
    with connect(arguments) as session:
        source = _source(session, arguments, "pre-update")
        if arguments.dry_run:
            return _print_preview(
                session.client.preview_stack(arguments.stack, source, options), arguments, arguments.show_nested
            )
        if not (arguments.yes or arguments.no_replace) and sys.stdin is not None and sys.stdin.isatty():
            from heat_like.cli.stack.plan import is_approved

            if not is_approved(session, source, options, arguments):
                tell("Nothing was updated.")
                return FAILURE
        return finish(
            session, session.client.update_stack(arguments.stack, source, options), arguments, "UPDATE_COMPLETE"
        )


def take_over(arguments: Namespace) -> int:
    with connect(arguments) as session:
        return finish(session, session.client.continue_stack(arguments.stack), arguments, *ANY_SUCCESS, joins=True)


def delete(arguments: Namespace) -> int:
    if arguments.abandon and len(arguments.stacks) > 1:
        arguments.misuse("--abandon goes with one stack")
    if not confirm(f"Delete {', '.join(arguments.stacks)}?", arguments):
        tell("Nothing was deleted.")
        return FAILURE
    left: list[messages.Abandoned] = []

    def request(stack: str) -> messages.Accepted:
        deletion = session.client.delete_stack(stack, arguments.abandon)
        left.extend(deletion["abandoned"])
        return deletion

    with connect(arguments) as session:
        try:
            return _for_each(session, arguments, request, "DELETE_COMPLETE")[0]
        finally:  # after a failure or an interruption too: nothing else lists these again
            if left:
                tell("Left in place:")
                rows = [{**item, "resource_name": "/".join(item["path"])} for item in left]
                formats.print_list(["resource_name", "resource_type", "physical_resource_id"], rows, arguments)


def cancel(arguments: Namespace) -> int:
    endings = ("CREATE_FAILED", "UPDATE_FAILED") if arguments.no_rollback else ("ROLLBACK_COMPLETE",)
    with connect(arguments) as session:
        return _list_after(
            session, arguments, lambda stack: session.client.cancel_stack(stack, not arguments.no_rollback), *endings
        )


def act(arguments: Namespace) -> int:
    action = arguments.action
    with connect(arguments) as session:
        return _list_after(
            session, arguments, lambda stack: session.client.act_on_stack(stack, action), f"{action}_COMPLETE"
        )


def _source(session: Session, arguments: Namespace, hook: str) -> StackSource:
    source = read_source(session, arguments.template, arguments, is_new=hook == "pre-create")
    if arguments.hooked:
        add_hooks(source, hook, arguments.hooked, session.settings.limits)
    return source


def _list_after(
    session: Session, arguments: Namespace, request: Callable[[str], messages.Accepted], *endings: str
) -> int:
    status, ids = _for_each(session, arguments, request, *endings)
    if ids:
        formats.print_fields(
            STACK_COLUMNS, [session.client.show_stack(stack_id, resolve_outputs=False) for stack_id in ids], arguments
        )
    return status


def _for_each(
    session: Session, arguments: Namespace, request: Callable[[str], messages.Accepted], *endings: str
) -> tuple[int, list[str]]:
    """One stack after another, so that one which imports can go before the one that exports."""
    status, ids = 0, []
    for stack in arguments.stacks:
        try:
            accepted = request(stack)
            ids.append(accepted["id"])
            status |= wait(session, accepted, arguments, endings)
        except HeatLikeError as error:
            report_error(error)
            status = FAILURE
    return status, ids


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
