"""The endless list of schedules. It comes in rounds, each with every fault at every point of every operation."""

import itertools
import random

from tests.crashes.story import FAULTS, OPERATIONS, Schedule, Story

_POINTS_TO_A_FURTHER_FAULT = 25


def round_of(seed):
    """The first round has one fault in a schedule. Later ones add up to three, which mostly hit the recovery."""
    dice, schedules = random.Random(seed), []
    for operation in OPERATIONS:
        (calm := Story(Schedule(operation, seed))).tell()
        for point, fault in itertools.product(range(calm.points), FAULTS):
            faults = [(point, fault)]
            for _ in range(dice.randint(1, 3) if seed else 0):
                # With one new goal at most, the right ending is known.
                has_goal = any(chosen.startswith("send") for _, chosen in faults)
                choices = [one for one in FAULTS if not (has_goal and one.startswith("send"))]
                faults.append((faults[-1][0] + dice.randint(1, _POINTS_TO_A_FURTHER_FAULT), dice.choice(choices)))
            schedules.append(Schedule(operation, seed, tuple(faults)))
    return schedules


def first(count):
    return list(itertools.islice(itertools.chain.from_iterable(map(round_of, itertools.count())), count))
