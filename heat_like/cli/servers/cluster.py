"""`heat-like engine` and `heat-like worker`. Nothing that opens a socket is imported before eventlet has patched."""

from argparse import Namespace
from dataclasses import replace
from importlib import import_module

from heat_like import green
from heat_like.records import ENGINE, WORKER


def run_engine(arguments: Namespace) -> None:
    _run(arguments, ENGINE, is_green=False)


def run_worker(arguments: Namespace) -> None:
    if is_green := arguments.executor == "eventlet":
        import_module("heat_like.template.limits.clock")  # the garbage collector calls it, outside green threads
        green.patch()
    _run(arguments, WORKER, is_green=is_green)


def _run(arguments: Namespace, role: str, *, is_green: bool) -> None:
    from heat_like.cli.servers.daemon import Daemon

    with Daemon(arguments, needs_broker=True) as daemon:
        if is_green:
            service = daemon.settings.service
            daemon.settings = replace(daemon.settings, service=replace(service, worker_threads=service.green_threads))
        node = daemon.open_node(daemon.open_transport(), role)

        def start() -> str:
            node.start()
            return f"Ready: {role} {node.id}"

        daemon.run(start)
