"""Two engines, two workers and an API, each with its own state folder and its own proxies."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from tools.chaos.process import Process
from tools.chaos.proxy import Proxy
from tools.chaos.servers import CannotRun, address_of, broker_url, by_way_of, cluster_config, own_database

EXECUTORS = {"threads": (False, False), "eventlet": (True, True), "mixed": (False, True)}
_REPOSITORY = Path(__file__).resolve().parents[2]
_COMMAND = [sys.executable, "-m", "heat_like"]
_SECONDS_TO_START = _SECONDS_TO_DRAIN = 60


@dataclass
class Cluster:
    processes: dict[str, list[Process]] = field(default_factory=lambda: {"engine": [], "worker": [], "api": []})
    proxies: dict[str, list[Proxy]] = field(default_factory=lambda: {"broker": [], "database": []})

    @property
    def everyone(self) -> list[Process]:
        return [process for processes in self.processes.values() for process in processes]

    def api_port(self) -> int:
        """It changes if the API is restarted."""
        return urlsplit(self.processes["api"][0].greeting.split()[1]).port or 0

    def await_ready(self) -> None:
        for process in self.everyone:
            if not process.ready.wait(_SECONDS_TO_START):
                raise CannotRun(f"{process.name} did not start: see {process.log}")

    def drain(self) -> None:
        for process in self.everyone:
            process.drain()
        for process in self.everyone:
            process.await_end(_SECONDS_TO_DRAIN)


@contextmanager
def running_cluster(
    folder: Path, database: str, executor: str, lease_time: float, cloud_port: int
) -> Iterator[Cluster]:
    cluster, name, key = Cluster(), f"chaos_{secrets.token_hex(6)}", secrets.token_hex(16)
    environment = _environment(folder) | {"CHAOS_CLOUD_PORT": str(cloud_port)}
    workers = [["worker", "--executor", "eventlet"] if is_green else ["worker"] for is_green in EXECUTORS[executor]]
    with ExitStack() as cleanup:
        urls = {"broker": broker_url(), "database": cleanup.enter_context(own_database(database, name))}
        for role, *options in (["engine"], ["engine"], *workers, ["api", "--port", "0"]):
            member, proxied = f"{role}-{len(cluster.processes[role]) + 1}", {}
            for server, url in urls.items():
                proxy = cleanup.enter_context(closing(Proxy(member, address_of(url))))
                cluster.proxies[server].append(proxy)
                proxied[server] = by_way_of(url, proxy.port)
            config = folder / f"{member}.conf"
            # Calls time out within the longest pauses, so that some requests end with an unknown outcome.
            times = {"lease_time": lease_time, "rpc_response_timeout": round(lease_time) + 2}
            config.write_text(cluster_config(name, key, folder / member, **proxied, **times))
            if not cluster.everyone:
                _make_tables(config, environment)
            command = [*_COMMAND, role, *options, "--config-file", str(config)]
            process = Process(member, command, environment | {"CHAOS_PROCESS": member}, folder / f"{member}.log")
            cluster.processes[role].append(cleanup.enter_context(closing(process)))
        cluster.await_ready()
        yield cluster


def _make_tables(config: Path, environment: dict[str, str]) -> None:
    command = [*_COMMAND, "db", "sync", "--config-file", str(config)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=_SECONDS_TO_START)
    if result.returncode:
        raise CannotRun(f"db sync failed: {result.stderr.strip()}")


def _environment(folder: Path) -> dict[str, str]:
    """Registers the resource type as an installed package would. No setting of the user's gets through."""
    package = folder / "site" / "heat_like_chaos-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: heat-like-chaos\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[heat_like.resource_types]\nChaos::Object = tools.chaos.resource_type:Object\n"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "HEAT_LIKE_"))}
    paths = [str(package.parent), str(_REPOSITORY), *filter(None, [os.environ.get("PYTHONPATH")])]
    return inherited | {"PYTHONPATH": os.pathsep.join(paths), "XDG_CACHE_HOME": str(folder / "cache")}
