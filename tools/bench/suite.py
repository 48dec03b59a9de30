"""The conformance suite's own benchmark, which does the timing and checks every answer."""

import runpy
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from tools.bench.servers import SHARED, Server

_SECONDS_FOR_AN_OPERATION = 900


@cache
def rest_bench() -> Any:
    return SimpleNamespace(**runpy.run_path(str(SHARED / "bench/rest_bench.py")))


def warmed_up(server: Server) -> Any:
    """A client of the server, after the warm-up that the benchmark's own command makes."""
    target = rest_bench().Target(server.url, "stub.demo", _SECONDS_FOR_AN_OPERATION, set())
    target.delete(target.create(rest_bench().group(2, "warm")[0]))
    return target


def seconds_by_row(target: Any) -> dict[str, float]:
    return {name.removesuffix(" p50"): row["seconds"] for name, row in target.rows.items()}


def median_seconds(target: Any, action: Callable[[], Any], calls: int) -> float:
    target.latency("latest", calls, action)
    return float(target.rows.pop("latest")["seconds"])
