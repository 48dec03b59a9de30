"""The time that a thread has worked. It stands still while the thread waits, so a busy machine does not hurry it."""

import gc
import threading
from time import monotonic, thread_time

# Reading the CPU time is a system call, so for this many seconds after one the wall clock stands in.
_PRECISION = 0.0005
_MANY_OBJECTS = 10_000


class _Readings(threading.local):
    last = (-1.0, 0.0)  # by the wall clock and by ours
    collecting = collection_began = 0.0


_readings = _Readings()


def work_time() -> float:
    """CPU seconds, less long garbage collections: they can take seconds, and fall on whichever thread is running."""
    wall, work = _readings.last
    if (since := monotonic() - wall) < _PRECISION:
        return work + since
    while True:
        collecting, wall, cpu = _readings.collecting, monotonic(), thread_time()
        if collecting == _readings.collecting:
            _readings.last = (wall, cpu - collecting)
            return cpu - collecting


def _note_collection(phase: str, details: dict[str, int]) -> None:
    # A collection of young objects is as long as the threshold is high, and short ones are too many to time.
    if details["generation"] < 2 and gc.get_threshold()[0] < _MANY_OBJECTS:
        return
    if phase == "start":
        _readings.collection_began = thread_time()
    else:
        _readings.collecting += thread_time() - _readings.collection_began


gc.callbacks.append(_note_collection)
