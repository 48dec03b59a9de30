"""How `heat-like serve` bears large stacks. Each size gets a new server."""

import statistics
import time
from functools import partial
from pathlib import Path

from tools.bench import servers
from tools.bench.figures import Figure, Table
from tools.bench.suite import median_seconds, rest_bench, seconds_by_row, warmed_up

_MOST_GROWTH = 12
_RAISED_LIMITS = {"OS_LIMITS__MAX_RESOURCES": "200000", "OS_LIMITS__MAX_EXPANDED_ITEMS": "5000000"}
_SIZES = {
    "wide": (1000, 10_000, 100_000),
    "chain": (1000, 10_000, 100_000),
    "group": (1000, 10_000),
    "effects": (1000, 10_000),
}
_OPERATIONS = ("create", "no-op update", "update one", "delete")
_WAITERS, _WAIT_SECONDS, _MOST_SECONDS = 5000, 5, 15


def growth(folder: Path, rounds: int) -> Table:
    """Medians of rounds that go up the sizes and down again, since a machine's own speed swings more than this."""
    table = Table("Growth", ("Shape", "Resources", *(name.capitalize() for name in _OPERATIONS), "Peak MiB"))
    for shape, sizes in _SIZES.items():
        runs: dict[int, list[list[float]]] = {size: [] for size in sizes}
        for size in (*sizes, *sizes[-2::-1]) * rounds:
            runs[size].append(_lifecycle(folder, shape, size))
        before: list[float] = []
        for size in sizes:
            medians = [statistics.median(column) for column in zip(*runs[size], strict=True)]
            grown = [
                Figure(now / then, at_most=_MOST_GROWTH, of=now) for now, then in zip(medians, before, strict=False)
            ]
            table.rows.append((f"`{shape}`", f"{size:,}", *(grown or medians)))
            before = medians
    return table


def queries(folder: Path) -> Table:
    table = Table("Queries", ("Query", "ms with 10 resources", "ms with 10,000", "Times as much"))
    for shape in ("wide", "group"):
        small, large = (_query_seconds(folder, shape, size) for size in (10, 10_000))
        table.rows += [
            (f"`{shape}`, {name}", 1000 * small[name], 1000 * large[name], large[name] / small[name]) for name in small
        ]
    return table


def waits(folder: Path) -> Table:
    waiter = {"type": "OS::Heat::TestResource", "properties": {"action_wait_secs": {"create": _WAIT_SECONDS}}}
    body = {"template": rest_bench().hot({f"r{number}": waiter for number in range(_WAITERS)}, None)}
    table = Table(f"{_WAITERS:,} resources that each wait {_WAIT_SECONDS} s", ("Server", "Seconds"))
    for start in (servers.serve, servers.cluster):
        with start(folder) as server:
            target, began = warmed_up(server), time.perf_counter()
            target.create(body)
            table.rows.append((server.name, Figure(time.perf_counter() - began, at_most=_MOST_SECONDS)))
    return table


def _lifecycle(folder: Path, shape: str, size: int) -> list[float]:
    with servers.serve(folder, _RAISED_LIMITS) as server:
        rest_bench().lifecycle(target := warmed_up(server), shape, size, 1)
        seconds = seconds_by_row(target)
        return [*(seconds[f"{shape} {size} {name}"] for name in _OPERATIONS), server.memory("VmHWM")]


def _query_seconds(folder: Path, shape: str, size: int) -> dict[str, float]:
    bench = rest_bench()
    body = bench.SHAPES[shape](size, "seed")[0]
    body["template"]["outputs"]["one"] = {
        "value": bench.attr("r5") if shape == "wide" else bench.attr("g", "resource.5.result")
    }
    paths = {
        "one output": "outputs/one",
        "a page of events": "events?limit=4",
        "the same, nested": "events?limit=4&nested_depth=2",
    }
    with servers.serve(folder) as server:
        stack = (target := warmed_up(server)).create(body)
        return {
            name: median_seconds(target, partial(target.call, "GET", f"{stack}/{path}"), 51)
            for name, path in paths.items()
        }
