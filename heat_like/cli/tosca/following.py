"""Waits for the engine, and turns its events into opera's lines of progress."""

import math
import re
from collections.abc import Iterator
from itertools import count

from heat_like.cli.session import Session
from heat_like.cli.tosca.console import say
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages

_LONGEST_PAUSE = 0.1
_VERBS = {"DELETE": ("Undeploying", "Undeployment")}
_DEPLOYING = ("Deploying", "Deployment")
_OPERATION = re.compile(r"Running (?:\S*\.)?(\S+ on .*)", re.DOTALL)


def follow(session: Session, accepted: messages.Accepted, notifies: bool = False) -> str | None:
    """Gives the cause if the work fails."""
    lines, failure = _Lines(session.settings.tosca.workers, notifies), None
    for progress in _looks(session, accepted):
        shown = []
        for event in progress["events"]:
            if event["physical_resource_id"] != accepted["id"]:
                shown += lines.of(event)
            elif not event["resource_status"].endswith("IN_PROGRESS"):
                failure = event["resource_status_reason"] if event["resource_status"].endswith("FAILED") else None
        if not progress["is_busy"] and failure is None:
            shown += lines.notify(None)
        if shown:
            say("\n".join(shown))
    if failure is None:
        return None
    # The stack names only the first node that failed.
    others = [cause for cause in lines.causes if cause not in failure]
    return "\nerror: ".join([re.sub(r"^Resource \w+ failed: ", "", failure), *others])


def wait_quietly(session: Session, accepted: messages.Accepted) -> None:
    """For work that runs no operation. An adoption fails for a node that opera left unfinished, and is still of use."""
    *_, last = _looks(session, accepted)
    if last["stack_status"] == "DELETE_FAILED":
        raise HeatLikeError(last["stack_status_reason"])


def _looks(session: Session, accepted: messages.Accepted) -> Iterator[messages.Progress]:
    return session.follow(accepted["id"], accepted["event_marker"], accepted["is_run_here"], math.inf, _LONGEST_PAUSE)


class _Lines:
    """The engine has no numbered workers, so each node is shown under the lowest number that is free."""

    def __init__(self, workers: int, notifies: bool) -> None:
        self.causes: list[str] = []
        self._workers, self._notifies = workers, notifies
        self._notified: str | None = None
        self._numbers: dict[str, int] = {}

    def of(self, event: messages.Event) -> list[str]:
        name, reason = event["resource_name"], event["resource_status_reason"]
        action, _, outcome = event["resource_status"].partition("_")
        instance, (doing, deed) = event["physical_resource_id"] or f"{name}_0", _VERBS.get(action, _DEPLOYING)
        if outcome == "FAILED":
            self.causes.append(reason)
        if outcome != "IN_PROGRESS":
            worker = f"[Worker_{self._numbers.pop(name, 0)}]"
            return [f"{worker}   {deed} of {instance} {outcome.lower()}"] if action != "RUN" else []
        if name not in self._numbers:
            taken = set(self._numbers.values())
            self._numbers[name] = next(number for number in count() if number not in taken) % self._workers
        worker = f"[Worker_{self._numbers[name]}]"
        if running := _OPERATION.match(reason):
            return [*self.notify(instance), f"{worker}     Executing {running[1]}"]
        if reason.startswith("Output of "):
            return [f"{worker} {'-' * 12}", reason.partition("\n")[2].rstrip("\n"), f"{worker} {'=' * 12}"]
        return [f"{worker}   {doing} {instance}"] if reason == "state changed" else []

    def notify(self, instance: str | None) -> list[str]:
        """A notification goes to one node after another, and no event says that it is through with one."""
        if not self._notifies or instance == self._notified:
            return []
        last, self._notified = self._notified, instance
        ended = [f"[Worker_0]   Notification on {last} complete"] if last else []
        return [*ended, f"[Worker_0]   Notifying {instance}"] if instance else ended
