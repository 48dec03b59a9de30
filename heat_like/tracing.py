"""Which request and which stack the running code works for, so that each line of the log can say so."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Trace:
    request_id: str = ""
    project: str = ""
    user: str = ""
    stack_id: str = ""


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def new_request_id() -> str:
    return f"req-{uuid.uuid4()}"


def current() -> Trace:
    """Fields that are set on it hold to the end of its block."""
    return _current.get() or Trace()


@contextmanager
def following(trace: Trace) -> Iterator[Trace]:
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)
