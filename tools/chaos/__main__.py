"""Run a cluster under kills, pauses and cut connections, and check that nothing is lost or left behind."""

import argparse
import logging
import secrets
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from tools.chaos.api import Api
from tools.chaos.audit import Audit
from tools.chaos.cloud import Cloud
from tools.chaos.cluster import EXECUTORS, running_cluster
from tools.chaos.faults import Faults
from tools.chaos.servers import DATABASES, CannotRun
from tools.chaos.summary import print_activity, print_verdict
from tools.chaos.verdict import Finding, Kind
from tools.chaos.workload import Workload

_SECONDS_THAT_A_SIGN_OF_WORK_HOLDS = 0.3
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m tools.chaos", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--database", choices=DATABASES, default="postgresql", help="the kind of server")
    parser.add_argument("--faults", type=int, default=210, metavar="N", help="how many to inject")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fixes choices, but not timing")
    parser.add_argument("--lease-time", type=float, default=3.0, metavar="SECONDS", help="faults scale with it")
    parser.add_argument("--executor", choices=EXECUTORS, default="mixed", help="of the two workers")
    parser.add_argument("--patience", type=float, default=180.0, metavar="SECONDS", help="the longest wait for an end")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes too")
    return parser.parse_args()


def run(options: argparse.Namespace, folder: Path) -> bool:
    seed, lease_time, patience = options.seed, options.lease_time, options.patience
    with (
        Cloud(seed, slow_seconds=2 * lease_time) as cloud,
        running_cluster(folder, options.database, options.executor, lease_time, cloud.server_port) as cluster,
    ):
        api, faults = Api(cluster.api_port), Faults(cluster, cloud, seed, lease_time)
        workload = Workload(api, cloud.ledger, seed, patience)

        def is_in_flight() -> bool:
            last_sign = max(workload.last_busy_at, cloud.last_call_at)
            return time.monotonic() - last_sign < _SECONDS_THAT_A_SIGN_OF_WORK_HOLDS

        with workload.running():
            faults.inject(options.faults, is_in_flight, patience)
        faults.await_healing()
        cluster.await_ready()
        print("The faults have ended; waiting for quiet.", flush=True)
        audit = Audit(api, cloud, workload.histories, calm=2 * lease_time, patience=patience)
        findings = workload.findings + audit.await_quiet() + audit.delete_all() + api.findings
        cluster.drain()
        for process in cluster.everyone:
            findings += [
                Finding(Kind.BAD_EXIT, f"{process.name}, {text}", str(process.log)) for text in process.bad_exits
            ]
        print_activity(faults, workload, cloud.ledger)
        print_verdict(findings)
        if faults.tally.total() < options.faults:
            raise CannotRun(f"no operation was seen in flight for {patience:.0f} s, so the faults ended early")
        return not findings


def interrupt_once(*details: object) -> None:
    """A second signal must not cut the cleanup short."""
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> int:
    options, began, has_passed = parse_arguments(), time.monotonic(), False
    folder = Path(tempfile.mkdtemp(prefix="heat-like-chaos-"))
    logging.basicConfig(filename=folder / "chaos.log", level=logging.INFO, format="%(asctime)s %(message)s")
    for number in _ENDING_SIGNALS:
        signal.signal(number, interrupt_once)
    settings = f"{options.database}, executor {options.executor}, lease {options.lease_time:g} s, seed {options.seed}"
    print(f"{settings}; logs in {folder}", flush=True)
    try:
        has_passed = run(options, folder)
        print(f"{'Passed' if has_passed else 'FAILED'} in {time.monotonic() - began:.0f} s.")
    except CannotRun as error:
        print(f"error: {error}", file=sys.stderr)
    except DBAPIError as error:
        print(f"error: cannot use the {options.database} server: {error.orig}", file=sys.stderr)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
    if has_passed and not options.keep:
        shutil.rmtree(folder)
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
