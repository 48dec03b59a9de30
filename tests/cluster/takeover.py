"""Measures how long the stacks of a killed engine stand still, with default settings."""

import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.cluster.test_cluster import connect, status
from tests.servers import SERVER_URLS, Cluster, new_database
from tests.support import COMMAND, hot, wait_for

KILLS, STACKS = 5, 5
TEMPLATE = hot("""
    resources:
      first: {type: OS::Heat::TestResource, properties: {action_wait_secs: {create: 4}}}
      second: {type: OS::Heat::TestResource, depends_on: first}
""")


def seconds_after_kills(cluster):
    """From the kill until all stacks are complete. The heir starts last, so that the victim owns them all."""
    victim, _ = cluster.start("engine", "worker")
    client = connect(cluster)
    for kill in range(KILLS):
        waiting = [client.create_stack(f"s{kill}-{number}", {"template": TEMPLATE})["id"] for number in range(STACKS)]
        (heir,) = cluster.start("engine")
        time.sleep(random.random())
        assert {status(client, stack) for stack in waiting} == {"CREATE_IN_PROGRESS"}
        victim.kill()
        killed_at, victim = time.monotonic(), heir
        wait_for(lambda stacks=waiting: all(status(client, stack) == "CREATE_COMPLETE" for stack in stacks), 60)
        yield time.monotonic() - killed_at


if __name__ == "__main__":
    for server in SERVER_URLS:
        with (
            new_database(server) as url,
            tempfile.TemporaryDirectory() as folder,
            Cluster(Path(folder), url) as cluster,
        ):
            subprocess.run([*COMMAND, "db", "sync", "--config-file", cluster.config], check=True, capture_output=True)
            times = list(seconds_after_kills(cluster))
        print(f"{server}: median {statistics.median(times):.1f} s, longest {max(times):.1f} s")
