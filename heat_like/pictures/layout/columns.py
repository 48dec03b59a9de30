"""Puts each box in a column to the right of all that it needs."""

import math

from heat_like.pictures.layout.geometry import GAP, GUTTER, SHAPE, Edge, Size

# A column up to this height is never wrapped.
_LEAST_ROOM = 1200


def needs_first(count: int, edges: list[Edge]) -> list[int]:
    """Each box right after what it needs, so that boxes which belong together are close. Circles are cut anywhere."""
    needs, dependents = neighbours(count, edges)
    order, seen = [], set()
    for last in sorted(range(count), key=lambda box: bool(dependents[box])):
        trail = [] if last in seen else [(last, iter(needs[last]))]
        seen.add(last)
        while trail:
            if (needed := next((box for box in trail[-1][1] if box not in seen), None)) is None:
                order.append(trail.pop()[0])
            else:
                seen.add(needed)
                trail.append((needed, iter(needs[needed])))
    return order


def neighbours(count: int, edges: list[Edge]) -> tuple[list[list[int]], list[list[int]]]:
    """What each box needs, and what needs it."""
    needs: list[list[int]] = [[] for _ in range(count)]
    dependents: list[list[int]] = [[] for _ in range(count)]
    for start, end in edges:
        needs[end].append(start)
        dependents[start].append(end)
    return needs, dependents


def forwards(edges: list[Edge], order: list[int]) -> list[Edge]:
    place = {box: index for index, box in enumerate(order)}
    return [(start, end) for start, end in edges if place[start] < place[end]]


def choose_columns(sizes: list[Size], edges: list[Edge], order: list[int]) -> list[int]:
    """A box that finds the column of its rank full takes the next with room, and its dependents follow."""
    needs, dependents = neighbours(len(sizes), forwards(edges, order))
    ranks = _ranks(needs, dependents, order)
    room = _room(sizes, ranks)
    columns = [0] * len(sizes)
    filled: dict[int, float] = {}
    after_full: dict[int, int] = {}
    for box in order:
        column, passed = max([ranks[box], *(columns[needed] + 1 for needed in needs[box])]), []
        while column in after_full:
            passed.append(column)
            column = after_full[column]
        after_full.update(dict.fromkeys(passed, column))
        columns[box], filled[column] = column, filled.get(column, 0) + sizes[box][1] + GAP
        if filled[column] >= room:
            after_full[column] = column + 1
    return columns


def _ranks(needs: list[list[int]], dependents: list[list[int]], order: list[int]) -> list[int]:
    ranks = [0] * len(order)
    for box in order:
        ranks[box] = max((ranks[needed] + 1 for needed in needs[box]), default=0)
    for box in reversed(order):
        if len(dependents[box]) >= max(1, len(needs[box])):  # then moving it right makes the edges no longer
            ranks[box] = min(ranks[dependent] for dependent in dependents[box]) - 1
    return ranks


def _room(sizes: list[Size], ranks: list[int]) -> float:
    """The height of a full column, such that the tallest rank is cut into equal parts."""
    heights: dict[int, float] = {}
    for (_, height), rank in zip(sizes, ranks, strict=True):
        heights[rank] = heights.get(rank, 0) + height + GAP
    area = sum((width + 2 * GUTTER) * (height + GAP) for width, height in sizes)
    most = max(_LEAST_ROOM, math.sqrt(area / SHAPE), 2 * max(height for _, height in sizes))
    tallest = max(heights.values())
    return tallest / math.ceil(tallest / most)
