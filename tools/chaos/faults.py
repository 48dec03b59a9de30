"""Kills and pauses processes, and cuts their connections."""

import logging
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tools.chaos.cloud import Cloud
from tools.chaos.cluster import Cluster
from tools.chaos.process import Process
from tools.chaos.proxy import Proxy

LOG = logging.getLogger(__name__)

_SHORT, _LONG = (0.1, 0.7), (1.2, 2.5)  # in leases
_MEAN_GAP = 0.4  # in leases, so that faults often overlap
_SHARE_LONG, _SHARE_FOR_ALL, _SHARE_AIMED = 0.35, 0.12, 0.7
_FAULTS_TO_A_LATE_CREATE, _LATE_BY = 20, 2.0  # the second in leases
_SECONDS_TO_AIM = 1.0


@dataclass
class Fault:
    """`begin` is done to each target, and after `seconds` each of `end`. No other begins in the first `lull`."""

    kind: str
    targets: Sequence[Process | Proxy]
    begin: Callable[..., None]
    end: Sequence[Callable[..., None]] = ()
    seconds: float = 0
    lull: float = 0


class Faults:
    def __init__(self, cluster: Cluster, cloud: Cloud, seed: int, lease_time: float) -> None:
        self.tally: Counter[str] = Counter()
        self.overlapping = 0
        self._cluster, self._cloud, self._lease_time = cluster, cloud, lease_time
        self._chance = random.Random(f"faults {seed}")
        self._lasting: list[tuple[Fault, threading.Timer]] = []

    def inject(self, count: int, is_in_flight: Callable[[], bool], patience: float) -> None:
        """Only while an operation is in flight. Gives up if none has been for `patience` seconds."""
        give_up_at = time.monotonic() + patience
        while self.tally.total() < count and time.monotonic() < give_up_at:
            fault = self._draw()
            if fault.targets and is_in_flight():
                self._begin(fault)
                time.sleep(fault.lull or self._chance.uniform(0, 2 * _MEAN_GAP) * self._lease_time)
                give_up_at = time.monotonic() + patience
            else:
                time.sleep(0.05)

    def await_healing(self) -> None:
        for _, timer in self._lasting:
            timer.join()

    def _draw(self) -> Fault:
        self._lasting = [(fault, timer) for fault, timer in self._lasting if timer.is_alive()]
        if self.tally.total() % _FAULTS_TO_A_LATE_CREATE == 0:
            return self._late_create()
        is_long = self._chance.random() < _SHARE_LONG
        seconds = self._chance.uniform(*(_LONG if is_long else _SHORT)) * self._lease_time
        draws = [partial(self._for_process, role) for role in ("engine", "worker")]
        draws += [partial(self._for_connection, server) for server in ("broker", "database")]
        return self._chance.choice(draws)(seconds)

    def _for_process(self, role: str, seconds: float) -> Fault:
        targets = self._free([process for process in self._cluster.processes[role] if process.ready.is_set()])
        if targets and role == "worker" and self._chance.random() < _SHARE_AIMED:
            action = self._chance.choice(["create", "create", "relabel", "delete"])
            self._cloud.await_call(targets[0].name, action, _SECONDS_TO_AIM)
        pause = f"{role}: SIGSTOP {'beyond' if seconds > self._lease_time else 'within'} the lease"
        kill = Fault(f"{role}: kill -9", targets, Process.kill)
        resume = Fault(f"{pause}, then SIGCONT", targets, Process.pause, [Process.resume], seconds)
        pause_and_kill = Fault(f"{pause}, then kill -9", targets, Process.pause, [Process.kill], seconds)
        return self._chance.choices([kill, resume, pause_and_kill], [3, 3, 1])[0]

    def _late_create(self) -> Fault:
        """The surest way to a duplicate: the worker goes on to create after the other has redone its step."""
        targets = self._free([worker for worker in self._cluster.processes["worker"] if worker.ready.is_set()])[:1]
        is_about_to_create = targets and self._cloud.await_call(targets[0].name, "login", 2 * _SECONDS_TO_AIM)
        kind, seconds = "worker: SIGSTOP just before a create, beyond the lease", _LATE_BY * self._lease_time
        return Fault(kind, targets if is_about_to_create else [], Process.pause, [Process.resume], seconds, seconds)

    def _for_connection(self, server: str, seconds: float) -> Fault:
        targets = self._free([proxy for proxy in self._cluster.proxies[server] if proxy.is_used])
        return self._chance.choice(
            [
                Fault(f"{server}: reset", targets, Proxy.reset),
                Fault(f"{server}: refuse", targets, Proxy.refuse, [Proxy.heal], seconds),
                Fault(f"{server}: stall, then resume", targets, Proxy.stall, [Proxy.heal], seconds),
                Fault(f"{server}: stall, then reset", targets, Proxy.stall, [Proxy.reset, Proxy.heal], seconds),
            ]
        )

    def _free(self, candidates: Sequence[Process | Proxy]) -> list[Process | Proxy]:
        """One or all of those that no fault holds."""
        free = [each for each in candidates if not any(each in fault.targets for fault, _ in self._lasting)]
        self._chance.shuffle(free)
        return free if self._chance.random() < _SHARE_FOR_ALL else free[:1]

    def _begin(self, fault: Fault) -> None:
        for target in fault.targets:
            fault.begin(target)
        self.tally[fault.kind] += 1
        self.overlapping += any(timer.is_alive() for _, timer in self._lasting)
        LOG.info("fault %s begins: %s, for %.1f s", self.tally.total(), _described(fault), fault.seconds)
        if fault.end:
            timer = threading.Timer(fault.seconds, _end, (fault,))
            timer.daemon = True
            timer.start()
            self._lasting.append((fault, timer))


def _end(fault: Fault) -> None:
    for target in fault.targets:
        for action in fault.end:
            action(target)
    LOG.info("fault ends: %s", _described(fault))


def _described(fault: Fault) -> str:
    return f"{fault.kind} ({', '.join(target.name for target in fault.targets)})"
