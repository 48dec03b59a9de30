"""The entry point. A command's module is imported only when that command runs."""

import atexit
import gc
import importlib
import logging
import os
import re
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from heat_like.cli.arguments import build_parser
from heat_like.cli.flags.shared import config_files
from heat_like.errors import HeatLikeError

FAILURE, _MISUSE = 1, 2
_SECONDS_TO_INTERRUPT_AGAIN = 0.05
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, the command is the whole of this process."""
    if argv is None:
        _spare_the_collector()
        argv = sys.argv[1:]
    try:
        return _run(_parse(argv))
    except SystemExit as exit:
        # With that flag, or a short form of it, CI would take a slip for a plan with changes.
        if exit.code == _MISUSE and any(len(word) > 3 and "--detailed-exitcode".startswith(word) for word in argv):
            return FAILURE
        raise


def _parse(argv: Sequence[str]) -> Namespace:
    parser = build_parser()
    for number, argument in enumerate(argv, 1):
        if re.search("[\udc80-\udcff]", argument):  # Python's stand-ins for bytes that it could not decode
            parser.error(f"argument {number} is not valid {sys.getfilesystemencoding()} text")
    arguments = parser.parse_args(argv)
    arguments.config_file = config_files(arguments)
    if arguments.url is not None or arguments.os_cloud is not None:
        if arguments.is_local:
            parser.error("this command uses no server, so it takes neither --url nor --os-cloud")
        if arguments.state_dir is not None:
            parser.error("--state-dir does not go with --url or --os-cloud: a server has its own store")
    if arguments.transport_url is not None:
        if arguments.is_local:
            parser.error("this command calls no engine, so it takes no --transport-url")
        if not arguments.transport_url:
            parser.error("--transport-url is empty")
        if any(value is not None for value in (arguments.url, arguments.os_cloud, arguments.state_dir)):
            parser.error("--transport-url does not go with --url, --os-cloud or --state-dir")
    if sys.stdout is None:
        parser.error("standard output is closed: send it to /dev/null instead")
    return arguments


def _run(arguments: Namespace) -> int:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # JSON and YAML know no other escapes
    module, _, function = arguments.command.partition(":")
    try:
        status: int = getattr(importlib.import_module(f"heat_like.cli.{module}"), function)(arguments) or 0
        sys.stdout.flush()
    except HeatLikeError as error:
        from heat_like.cli.terminal import report_error

        report_error(error)
        return FAILURE
    except KeyboardInterrupt:
        return FAILURE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return FAILURE
    return status


def _spare_the_collector() -> None:
    """Modules, templates and rows live until the command ends, so searching them for garbage finds none."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or the interpreter takes every module apart on its way out


def interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again


def _interrupt_again(unraisable: Any) -> None:
    """Python drops an interrupt that lands in a finalizer or in a callback of the garbage collector."""
    if not issubclass(unraisable.exc_type, KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)
        return
    # Sent at once, it would be dropped in the same place.
    timer = threading.Timer(_SECONDS_TO_INTERRUPT_AGAIN, os.kill, (os.getpid(), signal.SIGTERM))
    timer.daemon = True
    timer.start()
