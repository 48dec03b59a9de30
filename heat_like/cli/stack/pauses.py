"""Finds the resources that wait on a hook. Events are the only record of that in Heat."""

import re
from argparse import Namespace
from dataclasses import dataclass

from heat_like.cli.session import AnyClient
from heat_like.cli.terminal import command_line
from heat_like.rpc.client import messages

_PAUSED = re.compile(r"\w+ paused until Hook (\S+) is cleared")
_CLEARED = re.compile(r"Hook \S+ is cleared")
_MOST_NOTICES = 5


@dataclass
class Pause:
    hook: str
    event: messages.Event


def is_about_hook(event: messages.Event) -> bool:
    return any(pattern.fullmatch(event["resource_status_reason"]) for pattern in (_PAUSED, _CLEARED))


def pauses_in(events: list[messages.Event]) -> list[Pause]:
    """Those that still hold after the last of the events, which are oldest first."""
    by_stack: dict[str, dict[str, Pause]] = {}
    for event in events:
        stack_id, reason = event["stack"]["id"], event["resource_status_reason"]
        pauses = by_stack.setdefault(stack_id, {})
        if paused := _PAUSED.fullmatch(reason):
            pauses[event["resource_name"]] = Pause(paused[1], event)
        elif event["physical_resource_id"] == stack_id:
            if not event["resource_status"].endswith("IN_PROGRESS"):
                pauses.clear()
        elif not reason.startswith("Signal"):
            pauses.pop(event["resource_name"], None)
    return [pause for pauses in by_stack.values() for pause in pauses.values()]


def stack_paths(client: AnyClient, stack_id: str) -> dict[str, list[str]]:
    """For the id of each stack of a tree, the names of the resources that it is nested in."""
    below: dict[str, list[tuple[str, str]]] = {}
    for resource in client.list_resources(stack_id, {"nested_depth": messages.EVERY_DEPTH}):
        if nested := resource["nested_stack"]:
            below.setdefault(resource["stack"]["id"], []).append((resource["resource_name"], nested["id"]))
    paths: dict[str, list[str]] = {stack_id: []}
    for parent in (pending := [stack_id]):
        for name, child in below.pop(parent, ()):
            paths[child] = [*paths[parent], name]
            pending.append(child)
    return paths


class HookAdvice:
    """Says what waits on a hook, and how to clear it. `earlier` are the events before those that it is given."""

    def __init__(
        self, client: AnyClient, stack: messages.StackRef, arguments: Namespace, earlier: list[messages.Event]
    ) -> None:
        self._client, self._stack, self._arguments, self._earlier = client, stack, arguments, earlier
        self._paths: dict[str, list[str]] = {stack["id"]: []}

    def __call__(self, events: list[messages.Event]) -> str:
        pauses, self._earlier = pauses_in([*self._earlier, *events]), []
        lines = list(map(self._notice, pauses[:_MOST_NOTICES]))
        if len(pauses) > _MOST_NOTICES:
            depth = f"--nested-depth={messages.EVERY_DEPTH}"
            poll = command_line(self._arguments, "stack", "hook", "poll", self._stack["stack_name"], depth)
            lines.append(f"{len(pauses) - _MOST_NOTICES} more wait on hooks. To list them: {poll}")
        return "\n".join(lines)

    def _notice(self, pause: Pause) -> str:
        stack_id, name = pause.event["stack"]["id"], pause.event["resource_name"]
        if stack_id not in self._paths:
            self._paths |= stack_paths(self._client, self._stack["id"])
        stack = self._stack["stack_name"] if stack_id in self._paths else stack_id
        path = "/".join([*self._paths.get(stack_id, ()), name])
        clear = command_line(self._arguments, "stack", "hook", "clear", f"--{pause.hook}", stack, path)
        return f"{path} waits on its {pause.hook} hook. To clear it, from another shell: {clear}"
