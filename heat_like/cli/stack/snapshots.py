"""The commands for a stack's snapshots."""

from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.stack.outcome import wait
from heat_like.cli.terminal import confirm, tell


def create(arguments: Namespace) -> None:
    with connect(arguments) as session:
        snapshot = dict(session.client.create_snapshot(arguments.stack, arguments.name))
    fields = {name: snapshot[name] for name in ("name", "status", "status_reason", "data", "creation_time")}
    formats.print_one({"ID": snapshot["id"], **fields}, arguments)


def list_snapshots(arguments: Namespace) -> None:
    with connect(arguments) as session:
        snapshots = session.client.list_snapshots(arguments.stack)
    formats.print_list(["id", "name", "status", "status_reason", "creation_time"], snapshots, arguments)


def show(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_one({"snapshot": session.client.show_snapshot(arguments.stack, arguments.snapshot)}, arguments)


def delete(arguments: Namespace) -> int:
    if not confirm(f"Delete the snapshot {arguments.snapshot}?", arguments):
        tell("Nothing was deleted.")
        return FAILURE
    with connect(arguments) as session:
        session.client.delete_snapshot(arguments.stack, arguments.snapshot)
    return 0


def restore(arguments: Namespace) -> int:
    with connect(arguments) as session:
        accepted = session.client.restore_snapshot(arguments.stack, arguments.snapshot)
        return wait(session, accepted, arguments, ["RESTORE_COMPLETE"])
