"""Chooses the edges to draw of a graph that has too many."""

from collections import Counter

from heat_like.pictures.layout.columns import forwards, needs_first, neighbours
from heat_like.pictures.layout.geometry import Edge


def thinned(count: int, edges: list[Edge], most: int) -> list[Edge]:
    """Those that a longer way implies go first. After that, the edges of the boxes that have the most."""
    if len(edges) <= most:
        return edges
    edges = without_implied(count, edges)
    leaving, entering, turns = Counter[int](), Counter[int](), {}
    for start, end in edges:
        turns[start, end] = min(leaving[start], entering[end])
        leaving[start] += 1
        entering[end] += 1
    return sorted(edges, key=turns.__getitem__)[:most]


def without_implied(count: int, edges: list[Edge]) -> list[Edge]:
    """The fewest edges that give the same order."""
    order = needs_first(count, edges)
    needs, dependents = neighbours(count, forwards(edges, order))
    place, unread = {box: index for index, box in enumerate(order)}, list(map(len, dependents))
    # A bit for the box, and for each that it waits for. It is dropped once its dependents have read it.
    behind, kept = [0] * count, []
    for box in order:
        reached = 1 << place[box]
        for needed in sorted(needs[box], key=place.__getitem__, reverse=True):
            if (more := reached | behind[needed]) != reached:
                reached = more
                kept.append((needed, box))
            unread[needed] -= 1
            if not unread[needed]:
                behind[needed] = 0
        behind[box] = reached if dependents[box] else 0
    return kept
