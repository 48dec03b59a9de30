"""Follows an operation: a live line on a terminal, and a plain line for each event in a pipe."""

import contextlib
import os
import sys
import time
from collections.abc import Callable

from heat_like.cli.session import Session
from heat_like.cli.stack.pauses import is_about_hook
from heat_like.cli.terminal import printable, tell
from heat_like.rpc.client import messages

_SPINNER = "|/-\\"


def event_line(event: messages.Event) -> str:
    """As `openstack stack event list` writes it."""
    name, stack = event["resource_name"], event["stack"]
    place = name if event["physical_resource_id"] == stack["id"] else f"{stack['stack_name']}.{name}"
    when = event["event_time"].replace("T", " ")
    return f"{when} [{place}]: {event['resource_status']}  {event['resource_status_reason']}"


def follow(
    session: Session,
    accepted: messages.Accepted,
    longest_pause: float | None,
    patience: float,
    advise: Callable[[list[messages.Event]], str],
) -> messages.Progress:
    """Show each look of `Session.follow`, and give the last. `advise` may have a word on a look's events."""
    display = (
        _LiveLine(accepted["stack_name"]) if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _Lines()
    )
    looks = session.follow(accepted["id"], accepted["event_marker"], accepted["is_run_here"], patience, longest_pause)
    try:
        for progress in looks:
            display.show(progress, advise(progress["events"]) if progress["is_busy"] else "")
        return progress
    finally:
        display.clear()


class _Lines:
    def show(self, progress: messages.Progress, advice: str) -> None:
        if lines := [*map(event_line, progress["events"]), *advice.splitlines()]:
            with contextlib.suppress(BrokenPipeError):  # a reader that has gone must not stop the work
                tell("\n".join(lines))

    def clear(self) -> None:
        pass


class _LiveLine:
    def __init__(self, stack_name: str) -> None:
        self._stack_name, self._began = stack_name, time.monotonic()
        self._running: dict[tuple[str, str], None] = {}
        self._done = 0

    def show(self, progress: messages.Progress, advice: str) -> None:
        self.clear()
        for event in progress["events"]:
            key, status = (event["stack"]["id"], event["resource_name"]), event["resource_status"]
            if event["physical_resource_id"] == event["stack"]["id"]:
                continue
            if status.endswith("IN_PROGRESS") or is_about_hook(event):
                self._running[key] = None
                continue
            self._running.pop(key, None)
            if status.endswith("FAILED"):
                tell(event_line(event))
            else:
                self._done += 1
        if advice:
            tell(advice)
        seconds = time.monotonic() - self._began
        spinner = _SPINNER[int(seconds * 5) % len(_SPINNER)]
        line = f"{spinner} {self._stack_name} {progress['stack_status']} {seconds:.0f}s: {self._done} done"
        if self._running:
            line += f", {len(self._running)} running: {', '.join(name for _, name in list(self._running)[-8:])}"
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(printable(line).replace("\n", " ")[: columns - 1], end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
