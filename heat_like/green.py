"""Eventlet, which only `heat-like worker --executor eventlet` uses."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from heat_like.errors import HeatLikeError


def patch() -> None:
    """From here on every thread is a green one: oslo.messaging's, the lease's, and those that run steps."""
    # psycopg would wait in C, where no other green thread can run.
    os.environ.setdefault("PSYCOPG_WAIT_FUNC", "wait_selector")
    with warnings.catch_warnings(action="ignore"):  # it says that it is deprecated, which the manual does too
        try:
            import eventlet
        except ImportError:
            raise HeatLikeError("--executor eventlet needs eventlet: pip install 'heat-like[eventlet]'") from None
        eventlet.monkey_patch()


@contextmanager
def hidden() -> Iterator[None]:
    """Around the import of oslo libraries, which load eventlet wherever it is installed: slowly, and with warnings."""
    is_unused = "eventlet" not in sys.modules
    if is_unused:
        sys.modules["eventlet"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if is_unused:
            del sys.modules["eventlet"]
