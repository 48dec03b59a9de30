"""What a run prints at its end."""

from collections import Counter
from statistics import median

from tools.chaos.faults import Faults
from tools.chaos.ledger import Ledger
from tools.chaos.verdict import Finding, Kind
from tools.chaos.workload import Workload

_SHOWN_OF_A_KIND = 5


def print_activity(faults: Faults, workload: Workload, ledger: Ledger) -> None:
    print(f"Faults: {faults.tally.total()}, of which {faults.overlapping} began during another")
    _print_table(faults.tally)
    print(f"Requests: {workload.requests.total()} on {len(workload.histories)} stacks")
    _print_table(workload.requests)
    _print_table(workload.remarks, "of these, ")
    if waits := workload.waits:
        print(
            f"Outcomes checked on the way: {len(waits)}; median wait {median(waits):.1f} s, longest {max(waits):.1f} s"
        )
    made, duplicates = ledger.totals()
    print(f"Objects: {made} made, {duplicates} of them duplicates of a step's object; {len(ledger.living())} left")


def print_verdict(findings: list[Finding]) -> None:
    print("Verdict:")
    for kind in Kind:
        # The same fault is often seen on the way, after the faults and after the last delete.
        details = {finding.subject: finding.detail for finding in reversed(findings) if finding.kind is kind}
        print(f"{len(details):6}  {kind.value}")
        for subject, detail in sorted(details.items())[:_SHOWN_OF_A_KIND]:
            print(f"{'':10}{subject}: {detail}")


def _print_table(counts: Counter[str], prefix: str = "") -> None:
    for name, count in sorted(counts.items()):
        print(f"{count:6}  {prefix}{name}")
