"""The one error that users are meant to see."""

import threading
from collections.abc import Iterable
from time import monotonic, thread_time

_LONGEST_NAME, _LEAST_LIKENESS = 200, 0.7
# Suggestions may take this many seconds at once, and this share of a thread's time in the long run.
_MOST_SECONDS, _SHARE = 0.25, 0.1
_NAMES_BETWEEN_LOOKS = 50


class HeatLikeError(Exception):
    """A request that cannot be met. `kind` is Heat's name for the fault, which clients match on."""

    def __init__(self, message: str, kind: str = "Invalid") -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind


class _Allowance(threading.local):
    """Comparing each of many wrong names with each of many right ones would take hours."""

    seconds, at = _MOST_SECONDS, 0.0


_allowance = _Allowance()


def suggest(name: object, known: Iterable[str]) -> str:
    """A question that offers the known name nearest to `name`, or nothing."""
    now = monotonic()
    seconds = min(_MOST_SECONDS, _allowance.seconds + (now - _allowance.at) * _SHARE)
    if seconds < _MOST_SECONDS / 10:
        return ""
    deadline = thread_time() + seconds
    nearest = _nearest(str(name)[:_LONGEST_NAME], known, deadline)
    _allowance.seconds, _allowance.at = max(0, deadline - thread_time()), now
    return "" if nearest is None else f'Did you mean "{nearest}"?'


def _nearest(name: str, known: Iterable[str], deadline: float) -> str | None:
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(b=name.casefold())
    best: tuple[float, str] = (_LEAST_LIKENESS, "")
    nearest = None
    for number, candidate in enumerate(known, 1):
        if not number % _NAMES_BETWEEN_LOOKS and thread_time() > deadline:
            return None
        matcher.set_seq1(folded := candidate[: 2 * _LONGEST_NAME].casefold())
        if matcher.real_quick_ratio() >= best[0] <= matcher.quick_ratio() and (matcher.ratio(), folded) >= best:
            best, nearest = (matcher.ratio(), folded), candidate
    return nearest
