"""Runs short actions on a few threads, now or later. Whatever waits is an entry here, not a thread."""

import heapq
import itertools
import logging
import threading
import time
from collections.abc import Callable

LOG = logging.getLogger(__name__)

_SECONDS_BETWEEN_NEW_THREADS = 0.002


class Agenda:
    """Calls `action(key)`. One key never runs twice at once, and of several times asked for, the earliest counts."""

    def __init__(self, name: str, action: Callable[[str], None], threads: int) -> None:
        self._name, self._action, self._most_threads = name, action, threads
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        self._queue: list[tuple[float, int, str]] = []
        self._order = itertools.count()
        self._running: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._is_stopped = False

    def schedule(self, key: str, delay: float = 0) -> None:
        when = time.monotonic() + delay
        with self._changed:
            if self._is_stopped or self._due.get(key, when + 1) <= when:
                return
            self._due[key] = when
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
        heapq.heappush(self._queue, (self._due[key], next(self._order), key))
        self._summon()

    def _summon(self) -> None:
        if len(self._threads) > len(self._running):
            self._changed.notify()
        elif len(self._threads) < self._most_threads:
            self._threads.append(threading.Thread(target=self._work, name=self._name, daemon=True))
            self._threads[-1].start()

    def _work(self) -> None:
        if len(self._threads) > 1:
            # Each thread summons the next, so a burst of instant actions would start them all before any ran.
            time.sleep(_SECONDS_BETWEEN_NEW_THREADS)
        while (key := self._take()) is not None:
            try:
                self._action(key)
            except Exception:
                LOG.exception("%s failed on %s", self._name, key)
            with self._changed:
                self._running.remove(key)
                if key in self._due:
                    self._enqueue(key)

    def _take(self) -> str | None:
        with self._changed:
            while not self._is_stopped:
                if not self._queue:
                    self._changed.wait()
                    continue
                when, _, key = self._queue[0]
                if self._due.get(key) != when or key in self._running:
                    heapq.heappop(self._queue)
                elif (delay := when - time.monotonic()) > 0:
                    self._changed.wait(delay)
                else:
                    heapq.heappop(self._queue)
                    del self._due[key]
                    self._running.add(key)
                    if self._queue:
                        self._summon()
                    return key
        return None
