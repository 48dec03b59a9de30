"""Runs short actions on a few threads, now or later. Whatever waits is an entry here, not a thread."""

import heapq
import itertools
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable

LOG = logging.getLogger(__name__)

# Each thread summons the next, so without a pause a burst of instant actions would start them all before any ran.
_SECONDS_TO_START_ALL_THREADS = 0.128


class Agenda:
    """Calls `action(key)`. One key never runs twice at once, and of several times asked for, the earliest counts.

    A free thread goes to the lane that has the fewest, so a crowd in one lane does not hold up another.
    """

    def __init__(self, name: str, action: Callable[[str], None], threads: int) -> None:
        self._name, self._action, self._most_threads = name, action, threads
        self._changed = threading.Condition()
        self._due: dict[str, tuple[float, str]] = {}
        self._timers: list[tuple[float, int, str]] = []
        self._order = itertools.count()
        self._lanes: dict[str, deque[str]] = {}
        self._lined_up: set[str] = set()
        self._running: set[str] = set()
        self._running_in: Counter[str] = Counter()
        self._threads: list[threading.Thread] = []
        self._is_stopped = False

    def schedule(self, key: str, delay: float = 0, lane: str = "") -> None:
        when = time.monotonic() + delay
        with self._changed:
            if self._is_stopped or (key in self._due and self._due[key][0] <= when):
                return
            self._due[key] = when, lane
            if key not in self._running:
                self._enqueue(key)

    def stop(self, patience: float) -> None:
        """Start nothing more, and wait that long for what is running."""
        deadline = time.monotonic() + patience
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _enqueue(self, key: str) -> None:
        heapq.heappush(self._timers, (self._due[key][0], next(self._order), key))
        self._summon()

    def _summon(self) -> None:
        if len(self._threads) > len(self._running):
            self._changed.notify()
        elif len(self._threads) < self._most_threads and not self._is_stopped:
            self._threads.append(threading.Thread(target=self._work, name=self._name, daemon=True))
            self._threads[-1].start()

    def _work(self) -> None:
        if len(self._threads) > 1:
            time.sleep(min(0.002, _SECONDS_TO_START_ALL_THREADS / self._most_threads))
        while taken := self._take():
            key, lane = taken
            try:
                self._action(key)
            except Exception:
                LOG.exception("%s failed on %s", self._name, key)
            with self._changed:
                self._running.remove(key)
                self._running_in[lane] -= 1
                if not self._running_in[lane]:
                    del self._running_in[lane]
                if key in self._due:
                    self._enqueue(key)

    def _take(self) -> tuple[str, str] | None:
        with self._changed:
            while not self._is_stopped:
                delay = self._line_up()
                if not self._lanes:
                    self._changed.wait(delay)
                    continue
                lane = min(self._lanes, key=self._running_in.__getitem__)
                key = (line := self._lanes.pop(lane)).popleft()
                if line:  # at the back, so that equals take turns
                    self._lanes[lane] = line
                del self._due[key]
                self._lined_up.remove(key)
                self._running.add(key)
                self._running_in[lane] += 1
                if self._lanes or self._timers:
                    self._summon()
                return key, lane
        return None

    def _line_up(self) -> float | None:
        """Move what is due into its lane. Gives the seconds until more is."""
        now = time.monotonic()
        while self._timers:
            when, _, key = self._timers[0]
            due, lane = self._due.get(key, (None, ""))
            if due == when and key not in self._running and key not in self._lined_up:
                if when > now:
                    return when - now
                self._lanes.setdefault(lane, deque()).append(key)
                self._lined_up.add(key)
            heapq.heappop(self._timers)
        return None
