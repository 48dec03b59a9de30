"""Clients that create, update and delete stacks, and check each outcome that they wait for."""

import contextlib
import itertools
import logging
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tools.chaos.api import Api, NoAnswer
from tools.chaos.evidence import ABSENT, DELETED, Answer, History, Request, Shape
from tools.chaos.ledger import Ledger
from tools.chaos.verdict import Finding, Kind, cause_of, judge_stack

LOG = logging.getLogger(__name__)

_CLIENTS, _PROJECTS = 16, ("red", "green", "blue")
_POLL_SECONDS = 0.6
_MOST_UPDATES, _MOST_DELETES = 4, 10
_SHARE_FAILING, _SHARE_SUPERSEDED, _SHARE_KEPT = 0.2, 0.3, 0.15


class Workload:
    """An operation that is still in progress after `patience` seconds counts as stuck, faults or not."""

    def __init__(self, api: Api, ledger: Ledger, seed: int, patience: float) -> None:
        self.histories: list[History] = []
        self.findings: list[Finding] = []
        self.requests: Counter[str] = Counter()
        self.remarks: Counter[str] = Counter()
        self.waits: list[float] = []
        self.last_busy_at = 0.0
        self._api, self._ledger, self._seed, self._patience = api, ledger, seed, patience
        self._ending, self._lock = threading.Event(), threading.Lock()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """At its end the clients leave at once, so the last operations finish with nobody asking after them."""
        pool = ThreadPoolExecutor(_CLIENTS)
        clients = [pool.submit(self._run_client, number) for number in range(_CLIENTS)]
        try:
            yield
        finally:
            self._ending.set()
            pool.shutdown(wait=False)
        for client in clients:
            client.result()

    def _run_client(self, number: int) -> None:
        for round_number in itertools.count():
            if self._ending.wait(_POLL_SECONDS):
                return
            history = History(_PROJECTS[number % len(_PROJECTS)], f"stack-{number}-{round_number}")
            self.histories.append(history)
            self._live(history, random.Random(f"{history.name} {self._seed}"))

    def _live(self, history: History, chance: random.Random) -> None:
        shape = Shape(size=chance.randint(1, 3))
        for number in range(1 + chance.randint(1, _MOST_UPDATES)):
            serial = f"{history.name}.{number}"
            kind, shape = _changed(shape, serial, chance) if number else ("create", shape)
            request = Request(serial, "UPDATE" if number else "CREATE", shape, chance.random() < _SHARE_FAILING)
            self._send(history, request, "fail and roll back" if request.fails else kind)
            if history.id and chance.random() < _SHARE_SUPERSEDED:
                if self._ending.wait(chance.uniform(0, 2)):
                    return
                self._count(self.remarks, "followed by the next without a wait")
            elif self._await_outcome(history) in (None, ABSENT):
                return
        if chance.random() < _SHARE_KEPT:
            self._await_outcome(history)
            return
        for number in range(_MOST_DELETES):
            self._send(history, Request(f"{history.name}.end-{number}", "DELETE"), "delete")
            if self._await_outcome(history) in (None, DELETED):
                return

    def _send(self, history: History, request: Request, kind: str) -> None:
        self._api.send(history, request)
        self._count(self.requests, kind)
        if request.answer is Answer.ACCEPTED:
            self.last_busy_at = time.monotonic()
        else:
            self._count(self.remarks, "with an unknown outcome")

    def _count(self, counts: Counter[str], what: str) -> None:
        with self._lock:
            counts[what] += 1

    def _await_outcome(self, history: History) -> str | None:
        """The stack's status, or None if the stack is to be left as it is."""
        began = time.monotonic()
        while time.monotonic() < began + self._patience:
            if self._ending.wait(_POLL_SECONDS):
                return None
            with contextlib.suppress(NoAnswer):
                if self._api.status(history).endswith("IN_PROGRESS"):
                    self.last_busy_at = time.monotonic()
                    continue
                view, living = self._api.view(history), self._ledger.living()
                findings = judge_stack(history, view, living)
                # A request with an unknown outcome may have landed between the looks at the stack and the cloud.
                if view.is_busy or (findings and self._api.view(history) != view):
                    continue
                self.waits.append(time.monotonic() - began)
                LOG.info("%s: %s", history.name, view)
                if findings:
                    self._report(findings)
                    return None
                if cause := cause_of(history, view):
                    history.confirm(cause)
                return view.status
        self._report([Finding(Kind.STUCK, history.name, f"no end in {self._patience:.0f} s to {history.requests[-1]}")])
        return None

    def _report(self, findings: list[Finding]) -> None:
        LOG.error("%s", findings)
        self.findings += findings


def _changed(shape: Shape, serial: str, chance: random.Random) -> tuple[str, Shape]:
    return chance.choice(
        [
            ("update in place", replace(shape, label=serial)),
            ("replace all", replace(shape, image=serial)),
            ("replace some", replace(shape, flavor=serial, label=serial)),
            ("resize", replace(shape, size=(shape.size + chance.randint(1, 4)) % 5)),
        ]
    )
