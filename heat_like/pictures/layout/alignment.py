"""Gives each vertex its height on the page, so that lanes run straight and a box sits amid its neighbours.

This is the method of Brandes and Köpf: line the vertices up from each of the four corners, and take the middle.
"""

import math
from itertools import pairwise

from heat_like.pictures.layout.layers import Layers


def align(layers: Layers) -> list[float]:
    """The y of each vertex's middle."""
    tries: list[tuple[list[float], bool]] = []
    for columns, neighbours in ((layers.columns, layers.before), (layers.columns[::-1], layers.after)):
        for is_upwards in (False, True):
            turned = [column[::-1] for column in columns] if is_upwards else columns
            middles = _compact(layers, turned, _line_up(layers, turned, neighbours))
            tries.append(([-middle for middle in middles] if is_upwards else middles, is_upwards))
    lowest = min((middles for middles, _ in tries), key=lambda middles: max(middles) - min(middles))
    shifted = []
    for middles, is_upwards in tries:
        shift = max(lowest) - max(middles) if is_upwards else min(lowest) - min(middles)
        shifted.append([middle + shift for middle in middles])
    return [sum(sorted(four)[1:3]) / 2 for four in zip(*shifted, strict=True)]


def _line_up(layers: Layers, columns: list[list[int]], neighbours: list[list[int]]) -> list[int]:
    """The first vertex of each one's row. No two rows cross, and lanes have the right of way."""
    rows, places = list(range(len(neighbours))), {vertex: at for column in columns for at, vertex in enumerate(column)}
    for column in columns:
        straight, taken = {}, -1
        for lane in filter(layers.is_lane, column):
            for other in filter(layers.is_lane, neighbours[lane]):
                if places[other] > taken:
                    straight[lane], taken = other, places[other]
        next_lanes = [math.inf, *(places[other] for other in reversed(straight.values()))]
        taken = -1
        for vertex in column:
            if vertex in straight:
                next_lanes.pop()
                medians = [straight[vertex]]
            else:
                own = sorted(neighbours[vertex], key=places.__getitem__)
                medians = own[(len(own) - 1) // 2 : len(own) // 2 + 1]
            for other in medians:
                if taken < places[other] < next_lanes[-1]:
                    rows[vertex], taken = rows[other], places[other]
                    break
    return rows


def _compact(layers: Layers, columns: list[list[int]], rows: list[int]) -> list[float]:
    """Each row goes as high as it can, and then sinks onto those below it."""
    below: dict[int, list[tuple[int, float]]] = {row: [] for row in rows}
    unplaced_above = dict.fromkeys(below, 0)
    for column in columns:
        for upper, lower in pairwise(column):
            below[rows[upper]].append((rows[lower], layers.distance(upper, lower)))
            unplaced_above[rows[lower]] += 1
    middles, placed = dict.fromkeys(below, 0.0), [row for row in below if not unplaced_above[row]]
    for row in placed:
        for other, distance in below[row]:
            middles[other] = max(middles[other], middles[row] + distance)
            unplaced_above[other] -= 1
            if not unplaced_above[other]:
                placed.append(other)
    for row in reversed(placed):
        middles[row] = min((middles[other] - distance for other, distance in below[row]), default=middles[row])
    return [middles[row] for row in rows]
