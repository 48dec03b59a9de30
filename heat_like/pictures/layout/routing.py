"""Sets the columns side by side, in several bands if they are many, and leads the edges between them.

An edge bends only in the gutters between columns and the channels between bands, where there is no box.
"""

import math
from collections.abc import Hashable
from itertools import pairwise

from heat_like.pictures.layout.geometry import GUTTER, SHAPE, Edge, Layout, Path, Point, Rect, add_line, evened
from heat_like.pictures.layout.layers import Layers

# A steep edge widens its gutter.
_WIDEST_GUTTER, _GUTTER_PER_RISE = 180, 0.12
# Columns are folded into bands if they would be wider than this, and that many times as wide as high.
_WIDEST_UNFOLDED, _FLATTEST, _NARROWEST_BAND = 3200, 5, 1600
# Edges that go round take tracks in turn: so many in a channel, and so many of those in a gutter.
_TRACKS, _TRACKS_IN_A_GUTTER, _TRACK_GAP = 24, 7, 5
_CLEARANCE, _CORNER, _ARROW = 20, 10, 6


class Router:
    """Channel n lies above band n."""

    def __init__(self, layers: Layers, middles: list[float]) -> None:
        self._layers, self._middles, self._column_of = layers, middles, layers.column_of
        self._box_widths: dict[int, float] = {}
        self._widths = [self._even_out(column) for column in layers.columns]
        self._gutters = [self._gutter_after(column) for column in layers.columns]
        self._bands = self._fold()
        self._band_of = [number for number, band in enumerate(self._bands) for _ in band]
        self._tracks: list[dict[Hashable, int]] = [{} for _ in self._bands]
        self._stops = {edge: self._find_stops(edge) for edge in layers.edges}
        self._margin = GUTTER if any(self._tracks) else 0
        self._lefts: list[float] = []
        self._channel_tops: list[float] = []
        self._shifts: list[float] = []

    def layout(self) -> Layout:
        width, height = self._place_bands()
        boxes = [
            Rect(self._left(box), self._y(box) - own_height / 2, self._box_widths[box], own_height)
            for box, (_, own_height) in enumerate(self._layers.sizes)
        ]
        return Layout(width, height, boxes, {edge: self._path(edge) for edge in self._layers.edges})

    def _even_out(self, column: list[int]) -> float:
        boxes = [vertex for vertex in column if not self._layers.is_lane(vertex)]
        widths = evened([self._layers.sizes[box][0] for box in boxes])
        self._box_widths.update(zip(boxes, widths, strict=True))
        return max(widths, default=0)

    def _gutter_after(self, column: list[int]) -> float:
        middles, after = self._middles, self._layers.after
        rise = max((abs(middles[start] - middles[end]) for start in column for end in after[start]), default=0)
        return round(min(_WIDEST_GUTTER, GUTTER + rise * _GUTTER_PER_RISE))

    def _extent(self, columns: range) -> tuple[float, float]:
        layers, middles = self._layers, self._middles
        ends = [vertex for at in columns for vertex in (layers.columns[at][0], layers.columns[at][-1])]
        return (
            min(middles[vertex] - layers.height(vertex) / 2 for vertex in ends),
            max(middles[vertex] + layers.height(vertex) / 2 for vertex in ends),
        )

    def _fold(self) -> list[range]:
        count, width = len(self._widths), sum(self._widths) + sum(self._gutters)
        height = max(bottom - top for top, bottom in (self._extent(range(at, at + 1)) for at in range(count)))
        if width <= max(_WIDEST_UNFOLDED, _FLATTEST * height):
            return [range(count)]
        room = max(_NARROWEST_BAND, math.sqrt(width * (height + 2 * _CLEARANCE) * SHAPE))
        room, starts, filled = width / round(width / room), [0], 0.0
        for column in range(count):
            if filled >= room:
                starts, filled = [*starts, column], 0
            filled += self._widths[column] + self._gutters[column]
        return [range(start, end) for start, end in pairwise([*starts, count])]

    def _find_stops(self, edge: Edge) -> list[Edge]:
        """The hops at which the edge bends. Those that go round get their tracks."""
        stops, middles = [], self._middles
        for start, end in pairwise([edge[0], *self._layers.lanes(edge), edge[1]]):
            if channels := self._channels(start, end):
                for tracks in map(self._tracks.__getitem__, channels):
                    tracks.setdefault(self._track_user(start, end), len(tracks) % _TRACKS)
            if channels or middles[start] != middles[end]:
                stops.append((start, end))
        return stops

    def _channels(self, start: int, end: int) -> tuple[int, ...]:
        """None for a hop to the next column. Two channels are joined along the left margin."""
        left, right = self._column_of[start], self._column_of[end]
        first, last = self._band_of[left], self._band_of[right]
        if first == last:
            return () if right == left + 1 else (last,)
        return (last,) if last == first + 1 else (first + (last > first), last)

    def _track_user(self, start: int, end: int) -> Hashable:
        return self._layers.trunk_of.get((start, end), (start, True))

    def _place_bands(self) -> tuple[float, float]:
        width = y = 0.0
        for band, tracks in zip(self._bands, self._tracks, strict=True):
            self._channel_tops.append(y := y + _CLEARANCE if y else 1)
            y += _CLEARANCE + _TRACK_GAP * (min(_TRACKS, len(tracks)) - 1) if tracks else -1
            top, bottom = self._extent(band)
            self._shifts.append(y - top)
            x, y = float(self._margin), y + bottom - top
            for column in band:
                self._lefts.append(x)
                width = max(width, x + self._widths[column] + self._margin)
                x += self._widths[column] + self._gutters[column]
        return width, y

    def _left(self, vertex: int) -> float:
        return self._lefts[self._column_of[vertex]]

    def _y(self, vertex: int) -> float:
        return self._middles[vertex] + self._shifts[self._band_of[self._column_of[vertex]]]

    def _path(self, edge: Edge) -> Path:
        path = [(self._left(edge[0]) + self._box_widths[edge[0]], self._y(edge[0]))]
        for start, end in self._stops[edge]:
            out = (self._left(start) + self._widths[self._column_of[start]], self._y(start))
            into = (self._left(end) - _ARROW, self._y(end))
            if channels := self._channels(start, end):
                _add_corners(path, [out, *self._way_round(start, end, channels, out[0]), into])
            else:
                add_line(path, out)
                path += [((out[0] + into[0]) / 2, out[1]), ((out[0] + into[0]) / 2, into[1]), into]
        add_line(path, (self._left(edge[1]), self._y(edge[1])))
        return path

    def _way_round(self, start: int, end: int, channels: tuple[int, ...], right: float) -> list[Point]:
        tracks = [self._tracks[channel][self._track_user(start, end)] for channel in channels]
        levels = [self._channel_tops[at] + track * _TRACK_GAP for at, track in zip(channels, tracks, strict=True)]
        away = _CLEARANCE + tracks[0] % _TRACKS_IN_A_GUTTER * _TRACK_GAP
        down, up = right + away, self._left(end) - away
        margin = [(1.0, level) for level in levels] if len(levels) > 1 else []
        return [(down, self._y(start)), (down, levels[0]), *margin, (up, levels[-1]), (up, self._y(end))]


def _add_corners(path: Path, points: list[Point]) -> None:
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        add_line(path, _towards(corner, before))
        path += [corner, corner, _towards(corner, after)]


def _towards(corner: Point, other: Point) -> Point:
    part = _CORNER / max(math.dist(corner, other), 2 * _CORNER)
    return corner[0] + (other[0] - corner[0]) * part, corner[1] + (other[1] - corner[1]) * part
