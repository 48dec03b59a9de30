"""Sets, lists and clears hooks."""

import json
from argparse import Namespace
from fnmatch import fnmatchcase
from typing import Any

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.stack.outcome import stay_for
from heat_like.cli.stack.pauses import Pause, pauses_in, stack_paths
from heat_like.cli.terminal import report_error, tell
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages
from heat_like.settings import Limits
from heat_like.template.inputs.environment import Environment
from heat_like.template.loading.document import load_map
from heat_like.template.problems import Report

_ENVIRONMENT_NAME = "command-line-hooks.json"
_POLL_COLUMNS = ("Resource Name", "ID", "Resource Status Reason", "Resource Status", "Event Time")


def add_hooks(source: StackSource, hook: str, paths: list[list[str]], limits: Limits) -> None:
    """Add a last environment. It repeats the others' entries for single resources, which it would else replace."""
    merged, files = Environment(), source["files"]
    for name in source["environment_files"]:
        document = load_map(files[name], name, limits, "an environment", holds_values=True)
        merged.add(document, files, lambda parameter: None, Report())  # the service reports faults
    resources: dict[str, Any] = merged.resource_registry.get("resources", {})
    for path in paths:
        entry = resources
        for name in path:
            if not isinstance(entry := entry.setdefault(name, {}), dict):
                raise HeatLikeError(f'--{hook}: "{name}" is not a resource in the resource registry')
        hooks = entry.get("hooks", [])
        entry["hooks"] = list(dict.fromkeys([*(hooks if isinstance(hooks, list) else [hooks]), hook]))
    files[_ENVIRONMENT_NAME] = json.dumps({"resource_registry": {"resources": resources}}, indent=2)
    source["environment_files"].append(_ENVIRONMENT_NAME)


def poll(arguments: Namespace) -> None:
    with connect(arguments) as session:
        events = session.client.list_events(arguments.stack, {"nested_depth": arguments.nested_depth})
    columns = [*_POLL_COLUMNS, *(["Stack Name"] if arguments.nested_depth else [])]
    rows = [{**pause.event, "stack_name": pause.event["stack"]["stack_name"]} for pause in pauses_in(events)]
    formats.print_fields(columns, rows, arguments)


def clear(arguments: Namespace) -> int:
    with connect(arguments) as session:
        client, status, accepted = session.client, 0, []
        stack_id = client.find_stack(arguments.stack)["id"]
        pauses = pauses_in(client.list_events(stack_id, {"nested_depth": messages.EVERY_DEPTH}))
        pauses = [pause for pause in pauses if not arguments.hooks or pause.hook in arguments.hooks]
        is_nested = any(len(pattern) > 1 for pattern in arguments.resources)
        paths = stack_paths(client, stack_id) if is_nested else {stack_id: []}
        for pattern in arguments.resources:
            if not any(_matches(pause, pattern, paths) for pause in pauses):
                kind = " or ".join(arguments.hooks)
                tell(f'error: no resource "{"/".join(pattern)}" waits on a {f"{kind} " if kind else ""}hook')
                status = FAILURE
        for pause in pauses:
            if any(_matches(pause, pattern, paths) for pattern in arguments.resources):
                stack, name = pause.event["stack"]["id"], pause.event["resource_name"]
                try:
                    accepted.append(client.signal_resource(stack, name, {"unset_hook": pause.hook}))
                except HeatLikeError as error:
                    report_error(error)
                    status = FAILURE
        return stay_for(session, accepted, arguments) or status


def _matches(pause: Pause, pattern: list[str], paths: dict[str, list[str]]) -> bool:
    if (above := paths.get(pause.event["stack"]["id"])) is None or len(above) + 1 != len(pattern):
        return False
    names = [*above, pause.event["resource_name"]]
    return all(name == part or fnmatchcase(name, part) for name, part in zip(names, pattern, strict=True))
