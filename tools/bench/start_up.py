"""Whole commands, beside those that they replace."""

import os
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.bench.figures import Figure, Table
from tools.bench.servers import COMMAND, SHARED, Server
from tools.chaos.servers import CannotRun

_EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples/hello.yaml")
_OPENSTACK = str(Path(sys.executable).with_name("openstack"))
_CFN_LINT = "cfn-lint==1.64.0"
_TURNS = 7

Command = Callable[[], Sequence[str]]


def start_up(heat: Server, folder: Path) -> Table:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "PYTHON"))}
    variables |= {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": heat.url, "HEAT_LIKE_STATE_DIR": str(folder / "embedded")}
    table = Table("Commands", ("`heat-like`", "Seconds", "Peer", "Seconds", "Times less"))

    def add(name: str, ours: Command, peer: str, theirs: Command, goal: float, turns: int = _TURNS) -> None:
        runs = [[_seconds(command(), variables) for command in (ours, theirs)] for _ in range(1 + turns)]
        our_median, their_median = map(statistics.median, zip(*runs[1:], strict=True))  # the first compiles modules
        table.rows.append((name, our_median, peer, their_median, Figure(their_median / our_median, goal)))

    validate = ["orchestration", "template", "validate"]
    peer = f"`openstack {' '.join(validate)}`", lambda: [_OPENSTACK, *validate, "-t", _EXAMPLE]
    add("`--help`", lambda: [COMMAND, "--help"], *peer, 5)
    add("`validate` of the README's example", lambda: [COMMAND, "validate", _EXAMPLE], *peer, 5)
    add(
        "`stack create` of it, embedded",
        lambda: [COMMAND, "stack", "create", f"s{uuid.uuid4()}", "-t", _EXAMPLE],
        "`openstack stack list`",
        lambda: [_OPENSTACK, "stack", "list"],
        1,
    )
    templates, linter = _aws_templates(), _cfn_lint(folder.parent / "cfn-lint")
    add(
        f"`validate` of the {len(templates)} files of the AWS corpus",
        lambda: [COMMAND, "validate", *templates],
        "`cfn-lint`",
        lambda: [linter, "--non-zero-exit-code", "none", "--", *templates],
        10,
        turns=3,
    )
    return table


def _aws_templates() -> list[str]:
    """Some have faults, and both commands go on after those."""
    files = sorted((SHARED / "corpora/aws-cloudformation-templates").rglob("*"))
    return [str(path) for path in files if path.suffix in (".json", ".yaml", ".yml", ".template")]


def _cfn_lint(home: Path) -> str:
    if not (home / "bin/cfn-lint").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", _CFN_LINT], check=True)
    return str(home / "bin/cfn-lint")


def _seconds(command: Sequence[str], variables: dict[str, str]) -> float:
    began = time.perf_counter()
    done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    has_only_refused = done.returncode == 1 and ": valid\n" in done.stdout and "Traceback" not in done.stderr
    if done.returncode and not has_only_refused:
        raise CannotRun(f"{' '.join(command[:4])} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.perf_counter() - began
