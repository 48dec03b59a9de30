"""Measures all figures of docs/performance.md but xOpera's, and prints its tables. It takes about half an hour.

Needs Linux, the `test` extra, the conformance suites ($HEAT_LIKE_SHARED), and MariaDB and RabbitMQ on loopback. The
exit status is 1 if a figure misses its goal, and 2 if the run could not be carried out.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.bench import growth, servers
from tools.bench.beside_heat import compare
from tools.bench.chart import chart
from tools.bench.figures import Table
from tools.bench.start_up import start_up
from tools.bench.suite import rest_bench
from tools.chaos.servers import CannotRun

_PARTS = ("heat", "commands", "growth", "queries", "waits")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="the parts to run")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3, metavar="N", help="of growth; default 3")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios to Heat here, as SVG")
    arguments, misses = parser.parse_args(), 0
    if not (servers.SHARED / "bench").is_dir():
        parser.error(f"the conformance suites are not in {servers.SHARED}: set HEAT_LIKE_SHARED")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    try:
        with tempfile.TemporaryDirectory(prefix="heat-like-bench-") as folder:
            for table in _measure(arguments, Path(folder)):
                print(table, flush=True)
                misses += table.misses
    except (CannotRun, subprocess.CalledProcessError, rest_bench().BenchError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Goals missed: {misses}")
    return int(misses > 0)


def _measure(arguments: argparse.Namespace, folder: Path) -> Iterator[Table]:
    if {"heat", "commands"} & set(arguments.only):
        with servers.heat(folder) as heat:
            if "heat" in arguments.only:
                yield (table := compare(heat, folder))
                if arguments.chart:
                    arguments.chart.write_text(chart(table))
            if "commands" in arguments.only:
                yield start_up(heat, folder)
    if "growth" in arguments.only:
        yield growth.growth(folder, arguments.rounds)
    if "queries" in arguments.only:
        yield growth.queries(folder)
    if "waits" in arguments.only:
        yield growth.waits(folder)


sys.exit(main())
