"""A sample of the schedules. `tox -e crashes` runs 10,000."""

import os
import subprocess
import sys
from functools import cache

import pytest

from tests.crashes import schedules
from tests.crashes.story import FAULTS, OPERATIONS, Story
from tests.support import REPOSITORY

round_of = cache(schedules.round_of)


def sample(seed, operation, count):
    """Spread over all points, with a stride that meets each fault in turn."""
    some = [schedule for schedule in round_of(seed) if schedule.operation == operation]
    return some[:: len(some) // count // len(FAULTS) * len(FAULTS) + 1]


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(
    "seed", [pytest.param(0, id="one fault"), pytest.param(1, id="several faults", marks=pytest.mark.slow)]
)
def test_whatever_happens_the_cloud_and_the_rows_agree(seed, operation):
    chosen = sample(seed, operation, 20)
    assert {schedule.faults[0][1] for schedule in chosen} == set(FAULTS)
    assert {schedule: findings for schedule in chosen if (findings := Story(schedule).tell())} == {}


@pytest.mark.parametrize(
    ("without", "fault", "finding"),
    [("fencing", "send a delete", "lost request"), ("find", "kill a worker", "orphan")],
)
def test_without_a_safeguard_faults_are_reported(without, fault, finding):
    chosen = (one for one in round_of(0) if one.operation == "create" and one.faults[0][1] == fault)
    guilty = next(one for one in chosen if finding in " ".join(Story(one, without).tell()))
    assert Story(guilty).tell() == []


@pytest.mark.slow
def test_a_schedule_has_one_history():
    def history(hash_seed):
        command, environment = (
            [sys.executable, "-m", "tests.crashes", "--show", "183"],
            {"PYTHONHASHSEED": hash_seed},
        )
        return subprocess.check_output(command, cwd=REPOSITORY, env=os.environ | environment, text=True)

    first = history("1")
    assert (first, "freeze a worker" in first) == (history("2"), True)
