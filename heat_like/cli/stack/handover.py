"""Export, abandon and adopt: moving a stack between stores without touching its resources."""

import json
import os
import sys
import tempfile
from argparse import Namespace
from dataclasses import replace
from typing import Any

from heat_like.cli import formats
from heat_like.cli.saving import is_stream, save, writing
from heat_like.cli.session import connect
from heat_like.cli.stack.outcome import finish, wait
from heat_like.cli.stack.request import read_source
from heat_like.cli.terminal import tell
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages
from heat_like.sources.data_files import read_map

# An export holds every file of a tree of stacks, and nests their templates and values further.
_FILES_IN_AN_EXPORT, _DEEPEST_EXPORT = 16, 300
_UNKNOWN_OUTCOMES = ("Unavailable", "InternalError")


def export(arguments: Namespace) -> None:
    with connect(arguments) as session:
        _deliver(session.client.export_stack(arguments.stack), arguments)


def abandon(arguments: Namespace) -> int:
    """The answer is the only record of the resources, so a copy is on disk before the stack is forgotten."""
    if arguments.column:
        arguments.misuse("-c would lose the rest of the data")
    with connect(arguments) as session:
        stack_id = session.client.find_stack(arguments.stack)["id"]
        spare = _save_spare(session.client.export_stack(stack_id), arguments.output_file)
        abandonment = None
        try:
            abandonment = session.client.abandon_stack(stack_id)
            _deliver(abandonment["data"], arguments)
        except BaseException as error:
            if abandonment is None and isinstance(error, HeatLikeError) and error.kind not in _UNKNOWN_OUTCOMES:
                os.remove(spare)
            else:
                tell(f"The stack {'is' if abandonment else 'may be'} abandoned. Its data is kept in {spare}")
            raise
        os.remove(spare)
        return wait(session, abandonment, arguments, ["DELETE_COMPLETE"])


def adopt(arguments: Namespace) -> int:
    options: messages.StackOptions = {"disable_rollback": not arguments.enable_rollback}
    if arguments.timeout is not None:
        options["timeout_mins"] = arguments.timeout
    with connect(arguments) as session:
        limits = session.settings.limits
        limits = replace(limits, max_file_size=limits.max_file_size * _FILES_IN_AN_EXPORT, max_nesting=_DEEPEST_EXPORT)
        data = read_map(arguments.adopt_file, limits, "an adopt file").data
        for key in ("template", "resources"):
            if not isinstance(data.get(key), dict):
                raise HeatLikeError(f'{arguments.adopt_file} has no map "{key}": give what export or abandon wrote')
        accepted = session.client.adopt_stack(arguments.stack, data, read_source(session, None, arguments), options)
        return finish(session, accepted, arguments, "ADOPT_COMPLETE")


def _deliver(data: dict[str, Any], arguments: Namespace) -> None:
    if arguments.output_file is not None:
        save(arguments.output_file, _as_json(data), is_secret=True)
        return
    with writing("the data"):
        formats.print_one(data, arguments)
        sys.stdout.flush()


def _save_spare(data: dict[str, Any], target: str | None) -> str:
    """Gives the name of a new file: beside the target, so that a target which cannot be written shows now."""
    with writing(target or tempfile.gettempdir()):
        folder = None if target is None or is_stream(target) else os.path.dirname(os.path.realpath(target))
        descriptor, name = tempfile.mkstemp(".json", "stack-", folder)
    os.close(descriptor)
    try:
        save(name, _as_json(data), is_secret=True)
    except BaseException:
        os.remove(name)
        raise
    return name


def _as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=2) + "\n"
