"""Runs many schedules: `python -m tests.crashes 10000`. With `--show N`, tells the history of one."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.crashes import schedules
from tests.crashes.story import Story


def findings_of(without, schedule):
    return Story(schedule, without).tell()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.crashes", description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=10_000, help="the number of schedules")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only every Nth of them")
    parser.add_argument("--without", choices=("fencing", "find"), help="take this safeguard away")
    parser.add_argument("--show", type=int, metavar="N", help="tell the history of this schedule")
    arguments = parser.parse_args()
    if arguments.show is not None:
        story = Story(schedules.first(arguments.show + 1)[-1], arguments.without)
        findings = story.tell()
        print(*story.history, *findings, sep="\n")
        return bool(findings)
    chosen = dict(list(enumerate(schedules.first(arguments.count)))[:: arguments.every])
    failed = 0
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(findings_of, arguments.without), chosen.values(), chunksize=10)
        for (number, schedule), findings in zip(chosen.items(), results, strict=True):
            if findings:
                failed += 1
                print(f"{number}: {schedule}: {'; '.join(findings)}", flush=True)
    rounds = Counter(schedule.seed for schedule in chosen.values())
    print(f"{len(chosen)} schedules, in rounds of {', '.join(map(str, rounds.values()))}; {failed} went wrong")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
