"""The same work over REST on Heat, on `heat-like serve` and on a cluster, which take turns."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from tools.bench import servers
from tools.bench.figures import Figure, Table
from tools.bench.servers import CLUSTER, SERVE, SHARED, Server
from tools.bench.suite import rest_bench, seconds_by_row, warmed_up
from tools.chaos.servers import CannotRun

_SIZE, _CALLS, _SMALL_STACKS = 100, 5, 50
_ROLE, _MEMORY = "TripleO's Controller role, create", "resident memory afterwards, MiB"
_OPERATIONS = "create|no-op update|update one|delete"
# How many times less than Heat `serve` and a cluster are to take. The first pattern that fits counts.
_GOALS = {
    f"effects .*({_OPERATIONS})": (50, 25),
    f"{_SMALL_STACKS} stacks": (30, 15),
    _ROLE: (40, 30),
    _MEMORY: (5, 2),
    f".*({_OPERATIONS})": (150, 75),
    "wide": (25, 10),
}


def compare(heat: Server, folder: Path) -> Table:
    bench = rest_bench()
    jobs = [partial(bench.lifecycle, shape=shape, n=_SIZE, calls=_CALLS) for shape in bench.SHAPES]
    with servers.serve(folder) as serve, servers.cluster(folder) as cluster:
        everyone = (heat, serve, cluster)
        targets = [warmed_up(server) for server in everyone]
        for job in (*jobs, partial(bench.many, count=_SMALL_STACKS)):
            for target in targets:
                job(target)
        results = [seconds_by_row(target) for target in targets]
        for server, result in zip(everyone, results, strict=True):
            result[_ROLE], result[_MEMORY] = _controller_role(server), server.memory()
    table = Table("Beside Heat", ("Work", "Heat, seconds", f"`{SERVE}`, times less", f"{CLUSTER}, times less"))
    for name, theirs in results[0].items():
        goals = next((goals for pattern, goals in _GOALS.items() if re.match(pattern, name)), (None, None))
        ratios = [Figure(theirs / ours[name], goal) for ours, goal in zip(results[1:], goals, strict=True)]
        table.rows.append((name, theirs, *ratios))
    return table


def _controller_role(server: Server) -> float:
    command = [sys.executable, str(SHARED / "conformance/tripleo.py"), server.url, "-k", "controller-role"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or not (found := re.search(r"create ([\d.]+) s", done.stdout)):
        raise CannotRun(f"TripleO's role failed on {server.name}:\n{done.stdout}{done.stderr}")
    return float(found[1])
