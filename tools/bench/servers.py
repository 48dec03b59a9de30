"""The three servers that are compared, each on loopback and each with a store of its own."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tools.chaos.servers import CannotRun, broker_url, cluster_config, own_database

SHARED = Path(os.environ.get("HEAT_LIKE_SHARED", Path(__file__).resolve().parents[3] / "shared"))
COMMAND = str(Path(sys.executable).with_name("heat-like"))
HEAT, SERVE, CLUSTER = "Heat", "serve", "cluster"


@dataclass
class Server:
    """`groups` are the process groups of all its processes."""

    name: str
    url: str
    groups: set[int]

    def memory(self, field: str = "VmRSS") -> float:
        """MiB in all its processes; with VmHWM, the most that they have held."""
        kibibytes = 0
        for path in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                if os.getpgid(int(path.parent.name)) in self.groups:
                    lines = [line.split() for line in path.read_text().splitlines()]
                    kibibytes += sum(int(words[1]) for words in lines if words[0] == f"{field}:")
        return kibibytes / 1024


@contextmanager
def heat(folder: Path) -> Iterator[Server]:
    """Its virtual environment stays in $PEER_DIR for the next run."""
    script, home = SHARED / "peers/heat.sh", Path(os.environ.get("PEER_DIR", folder.parent / "heat-peer"))
    with own_database("mariadb", f"bench_{secrets.token_hex(6)}") as database:
        settings = {"PEER_DIR": str(home), "PEER_DB_URL": database.render_as_string(hide_password=False)}
        if list(home.glob("*.pid")):
            raise CannotRun(f"Heat is running already, and its memory would count: stop it with {script} down")
        try:
            printed = subprocess.check_output([script, "up"], env=os.environ | settings, text=True)
            groups = {int(path.read_text()) for path in home.glob("*.pid")}
            yield Server(HEAT, printed.partition("OS_ENDPOINT=")[2].split()[0], groups)
        finally:
            subprocess.run([script, "down"], env=os.environ | settings, check=True)


@contextmanager
def serve(folder: Path, variables: Mapping[str, str] = {}) -> Iterator[Server]:
    state = folder / f"serve-{secrets.token_hex(6)}"
    with _running(folder, ["serve", "--port", "0", "--state-dir", str(state)], variables) as (group, url):
        yield Server(SERVE, url, {group})


@contextmanager
def cluster(folder: Path) -> Iterator[Server]:
    """One engine, one worker and one API."""
    name, config = f"bench_{secrets.token_hex(6)}", folder / "cluster.conf"
    with ExitStack() as cleanup:
        urls = {"broker": broker_url(), "database": cleanup.enter_context(own_database("mariadb", name))}
        texts = {key: url.render_as_string(hide_password=False) for key, url in urls.items()}
        config.write_text(cluster_config(name, secrets.token_hex(16), folder / name, **texts))
        flags = ["--config-file", str(config)]
        subprocess.run([COMMAND, "db", "sync", *flags], check=True, stdout=subprocess.DEVNULL)
        commands = (["engine"], ["worker"], ["api", "--port", "0"])
        started = [cleanup.enter_context(_running(folder, [*command, *flags], {})) for command in commands]
        yield Server(CLUSTER, started[-1][1], {group for group, _ in started})


@contextmanager
def _running(folder: Path, arguments: list[str], variables: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """Gives the process group, and the last word of the line that says that it is ready."""
    log_path, environment = folder / f"{arguments[0]}.log", {**os.environ, **variables}
    with (
        open(log_path, "a") as log,
        subprocess.Popen(
            [COMMAND, *arguments], stdout=subprocess.PIPE, stderr=log, env=environment, text=True, process_group=0
        ) as process,
    ):
        try:
            if not (process.stdout and (words := process.stdout.readline().split())):
                raise CannotRun(f"{arguments[0]} did not start:\n{log_path.read_text()}")
            yield process.pid, words[-1].replace("{project}", "demo")
        finally:
            process.terminate()
