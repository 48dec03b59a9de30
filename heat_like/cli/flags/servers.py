"""The commands that run an installation, and look after it."""

from typing import Any

from heat_like.cli.flags.shared import add_command, add_group
from heat_like.cli.flags.values import count, port


def add_servers(commands: Any) -> None:
    serve = add_command(
        commands, "serve", "servers.serve:serve", "serve Heat's REST API, all in one process", is_local=True
    )
    api = add_command(commands, "api", "servers.serve:serve_api", "serve the REST API of a cluster", is_local=True)
    engine = add_command(commands, "engine", "servers.cluster:run_engine", "run an engine of a cluster", is_local=True)
    worker = add_command(commands, "worker", "servers.cluster:run_worker", "run a worker of a cluster", is_local=True)
    for command in (serve, api):
        command.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
        command.add_argument("--port", type=port, metavar="N", help="the port (default: 8004; 0 takes a free one)")
    worker.add_argument(
        "--executor",
        choices=("threading", "eventlet"),
        default="threading",
        help="eventlet runs steps on green threads, for plug-ins that block while they wait",
    )
    for command in (serve, api, engine, worker):
        command.add_argument("--metrics-port", type=port, metavar="N", help="give Prometheus the metrics on this port")
    add_group(commands, "db", "the database", _add_database)


def _add_database(database: Any) -> None:
    add_command(database, "sync", "servers.database:sync", "make the tables, or bring them up to date", is_local=True)
    purge = add_command(database, "purge", "servers.database:purge", "remove deleted stacks for good", is_local=True)
    purge.add_argument(
        "age", nargs="?", type=count, default=90, metavar="AGE", help="only those deleted so long ago (default: 90)"
    )
    purge.add_argument(
        "-g",
        "--granularity",
        choices=("days", "hours", "minutes", "seconds"),
        default="days",
        help="the unit of AGE (default: days)",
    )
    purge.add_argument("-p", "--project-id", metavar="PROJECT", help="only those of this project")
    add_command(database, "rotate-key", "servers.database:rotate_key", "encrypt all with the new key", is_local=True)
