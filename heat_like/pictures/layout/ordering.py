"""Orders each column so that few edges cross."""

from bisect import bisect_right

from heat_like.pictures.layout.layers import Layers

# Sweeps stop when they have visited so many vertices and hops, or when so many in a row have not helped.
_MOST_VISITS, _MOST_SWEEPS, _MOST_IN_VAIN = 400_000, 16, 4
# Swapping neighbours compares each hop of one with each of the other.
_MOST_HOPS_TO_SWAP, _SWAP_PASSES = 1000, 4


def reduce_crossings(layers: Layers) -> None:
    columns, places = layers.columns, [0] * len(layers.column_of)
    for column in columns:
        _number(column, places)
    hops = sum(map(len, layers.after))
    best, fewest, in_vain = [list(column) for column in columns], _crossings(layers, places), 0
    for sweep in range(min(_MOST_SWEEPS, max(2, _MOST_VISITS // (hops + len(places))))):
        if not fewest or in_vain == _MOST_IN_VAIN:
            break
        is_back = sweep % 2 == 1
        for column in reversed(columns) if is_back else columns:
            _sort(column, layers.after if is_back else layers.before, places)
        if hops <= _MOST_HOPS_TO_SWAP:
            _swap_neighbours(layers, places, takes_ties=sweep % 4 > 1)
        in_vain += 1
        if (crossings := _crossings(layers, places)) < fewest:
            best, fewest, in_vain = [list(column) for column in columns], crossings, 0
    layers.columns = best


def _number(column: list[int], places: list[int]) -> None:
    for place, vertex in enumerate(column):
        places[vertex] = place


def _sort(column: list[int], neighbours: list[list[int]], places: list[int]) -> None:
    """By the mean place of their neighbours. A vertex without any stays where it is."""
    means = {vertex: sum(map(places.__getitem__, own)) / len(own) for vertex in column if (own := neighbours[vertex])}
    moved = iter(sorted(means, key=means.__getitem__))
    column[:] = [next(moved) if vertex in means else vertex for vertex in column]
    _number(column, places)


def _swap_neighbours(layers: Layers, places: list[int], takes_ties: bool) -> None:
    """A swap that gains nothing may open the way for one that does."""
    for _ in range(_SWAP_PASSES):
        has_gained = False
        for column in layers.columns:
            for place in range(len(column) - 1):
                upper, lower = column[place : place + 2]
                offsets = [
                    places[one] - places[other]
                    for side in (layers.before, layers.after)
                    for one in side[upper]
                    for other in side[lower]
                ]
                now, swapped = sum(offset > 0 for offset in offsets), sum(offset < 0 for offset in offsets)
                if swapped < now or (takes_ties and 0 < swapped == now):
                    column[place : place + 2], places[lower], places[upper] = (lower, upper), place, place + 1
                    has_gained |= swapped < now
        if not has_gained:
            return


def _crossings(layers: Layers, places: list[int]) -> int:
    count = 0
    for column in layers.columns:
        ends: list[int] = []
        for vertex in column:
            for end in sorted(map(places.__getitem__, layers.after[vertex])):
                count += len(ends) - (place := bisect_right(ends, end))
                ends.insert(place, end)
    return count
