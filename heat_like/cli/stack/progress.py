"""Follows an operation: a live line on a terminal, and a plain line for each event in a pipe."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable

from heat_like.cli.session import Session
from heat_like.cli.stack.pauses import is_about_hook
from heat_like.cli.terminal import printable, tell
from heat_like.rpc.client import messages

_FIRST_PAUSE = 0.005
# Work in this process ends a pause when it is done, and each look takes time from that work.
_FIRST_PAUSE_FOR_OWN_WORK = 0.1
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
    longest_pause: float,
    patience: float,
    advise: Callable[[list[messages.Event]], str],
) -> messages.Progress:
    """Wait until nothing is in flight, but after a failure for `patience` seconds at most.

    Should the process that does the work die, take the work over. `advise` may have a word on each look's events.
    """
    display = (
        _LiveLine(accepted["stack_name"]) if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else _Lines()
    )
    client, marker, leave_at = session.client, accepted["event_marker"], math.inf
    pause = _FIRST_PAUSE_FOR_OWN_WORK if session.is_embedded and accepted["is_run_here"] else _FIRST_PAUSE
    try:
        while True:
            session.pause(pause)
            pause = min(pause * 1.3, max(_FIRST_PAUSE, longest_pause))
            progress = client.watch_stack(accepted["id"], marker)
            marker = progress["events"][-1]["id"] if progress["events"] else marker
            display.show(progress, advise(progress["events"]) if progress["is_busy"] else "")
            has_failed = progress["stack_status"].endswith("FAILED")
            leave_at = min(leave_at, time.monotonic() + patience) if has_failed else math.inf
            if not progress["is_busy"] or time.monotonic() >= leave_at:
                return progress
            if len(progress["events"]) >= messages.EVENTS_PER_LOOK:
                pause = _FIRST_PAUSE
            if progress["is_interrupted"]:
                client.continue_stack(accepted["id"])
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
