"""Keeps a graph about as low as its tallest column. Lining up wrapped columns would make a staircase of them."""

from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from statistics import median_low

from heat_like.pictures.layout.layers import Layers

# Multiples of the tallest column: what is let pass, with a margin for small graphs, and what the others are cut to.
_TOLERATED, _MARGIN, _ALLOWED = 1.6, 300, 1.2


@dataclass
class _Pool:
    """Neighbours in a column that touch. They go where their wishes of the highest rank say, on average."""

    size: int
    rank: int
    total: float
    wishes: int = 1

    @property
    def shift(self) -> int:
        return round(self.total / self.wishes)

    def take(self, other: "_Pool") -> None:
        self.size += other.size
        if other.rank > self.rank:
            self.rank, self.total, self.wishes = other.rank, 0, 0
        if other.rank == self.rank:
            self.total, self.wishes = self.total + other.total, self.wishes + other.wishes


def within_bounds(layers: Layers, middles: list[float]) -> list[float]:
    """Gives the y of each vertex's middle: as they are, or as near their neighbours as the bounds allow."""
    stacked = [
        list(accumulate(starmap(layers.distance, pairwise(column)), initial=layers.height(column[0]) / 2))
        for column in layers.columns
    ]
    heights = [own[-1] + layers.height(column[-1]) / 2 for column, own in zip(layers.columns, stacked, strict=True)]
    if max(middles) - min(middles) <= (tallest := max(heights)) * _TOLERATED + _MARGIN:
        return middles
    slacks, middles = [int(tallest * _ALLOWED - height) for height in heights], list(middles)
    columns = list(zip(layers.columns, stacked, slacks, strict=True))
    for column, offsets, slack in columns:
        for vertex, offset in zip(column, offsets, strict=True):
            middles[vertex] = offset + slack // 2
    for turn, neighbours in ((1, layers.before), (-1, layers.after), (1, layers.before)):
        for column, offsets, slack in columns[::turn]:
            wishes = [_wish(layers, middles, vertex, neighbours[vertex]) for vertex in column]
            for vertex, offset, shift in zip(column, offsets, _shifts(wishes, offsets), strict=True):
                middles[vertex] = offset + min(max(shift, 0), slack)
    return middles


def _wish(layers: Layers, middles: list[float], vertex: int, neighbours: list[int]) -> tuple[int, float]:
    """Its rank, and a y. Nothing ranks above a lane's wish to run straight on."""
    if layers.is_lane(vertex):
        for lane in filter(layers.is_lane, neighbours):
            return 2, middles[lane]
    return (1, median_low(map(middles.__getitem__, neighbours))) if neighbours else (0, middles[vertex])


def _shifts(wishes: list[tuple[int, float]], offsets: list[float]) -> list[int]:
    """How far each vertex moves down from the top of its column: never less than the one above it."""
    pools: list[_Pool] = []
    for (rank, wish), offset in zip(wishes, offsets, strict=True):
        pools.append(_Pool(1, rank, wish - offset))
        while len(pools) > 1 and pools[-2].shift > pools[-1].shift:
            pools[-2].take(pools.pop())
    return [pool.shift for pool in pools for _ in range(pool.size)]
