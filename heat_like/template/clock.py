"""The time that a thread has worked. It stands still while the thread waits, so a busy machine does not hurry it."""

import gc
import threading
from time import thread_time


class _Collecting(threading.local):
    seconds = began = 0.0


_collecting = _Collecting()


def work_time() -> float:
    """CPU seconds, less full garbage collections: they can take seconds, and fall on whichever thread is running."""
    while True:
        collecting, now = _collecting.seconds, thread_time()
        if collecting == _collecting.seconds:
            return now - collecting


def _note_collection(phase: str, details: dict[str, int]) -> None:
    if details["generation"] == 2:
        if phase == "start":
            _collecting.began = thread_time()
        else:
            _collecting.seconds += thread_time() - _collecting.began


gc.callbacks.append(_note_collection)
