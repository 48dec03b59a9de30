"""Sets the parts of a graph that no edge joins in rows, on a page of a handy shape."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from heat_like.pictures.layout.geometry import GAP, SHAPE, WIDEST_EVENED, Layout, Rect, Size

_BETWEEN_PIECES = 28


class Piece(NamedTuple):
    """`members` are the places in the whole graph of the layout's boxes."""

    members: list[int]
    layout: Layout


def pack(sizes: Sequence[Size], pieces: list[Piece], loose: list[int]) -> Layout:
    """The tallest pieces come first, and the small boxes without edges last, as a grid."""
    small = [box for box in loose if max(sizes[box]) <= WIDEST_EVENED and sizes[box][1] <= sizes[box][0] / 1.5]
    for box in sorted(set(loose).difference(small)):
        pieces.append(Piece([box], Layout(*sizes[box], [Rect(0, 0, *sizes[box])], {})))
    pieces.sort(key=lambda piece: -piece.layout.height)
    cell = max((sizes[box][0] for box in small), default=0)
    area = sum((layout.width + _BETWEEN_PIECES) * (layout.height + _BETWEEN_PIECES) for _, layout in pieces)
    area += sum((cell + GAP) * (sizes[box][1] + GAP) for box in small)
    room = max([math.sqrt(area * SHAPE), *(layout.width for _, layout in pieces)])
    if small:
        pieces.append(Piece(small, _grid([sizes[box][1] for box in small], cell, room)))
    return _shelved(len(sizes), pieces, room)


def _grid(heights: list[float], cell: float, room: float) -> Layout:
    per_row = min(len(heights), max(1, int((room + GAP) // (cell + GAP))))
    boxes, y = [], 0.0
    for first in range(0, len(heights), per_row):
        row = heights[first : first + per_row]
        boxes += [Rect(place * (cell + GAP), y, cell, height) for place, height in enumerate(row)]
        y += max(row) + GAP
    return Layout(per_row * (cell + GAP) - GAP, y - GAP, boxes, {})


def _shelved(count: int, pieces: list[Piece], room: float) -> Layout:
    """The first piece on a shelf sets its height. Lower ones are piled up beside it."""
    whole = Layout(0, 0, [Rect(0, 0, 0, 0)] * count, {})
    shelf_top = shelf_right = x = y = 0.0
    for piece in pieces:
        width, height = piece.layout.width, piece.layout.height
        if y + height > whole.height or x + width > room:
            x, y = shelf_right, shelf_top
            if x and x + width > room:
                x = shelf_right = 0
                y = shelf_top = whole.height + _BETWEEN_PIECES
        _put(whole, piece, x, y)
        shelf_right, y = max(shelf_right, x + width + _BETWEEN_PIECES), y + height + _BETWEEN_PIECES
    return whole


def _put(whole: Layout, piece: Piece, x: float, y: float) -> None:
    members, layout = piece
    whole.width, whole.height = max(whole.width, x + layout.width), max(whole.height, y + layout.height)
    for member, box in zip(members, layout.boxes, strict=True):
        whole.boxes[member] = Rect(box.x + x, box.y + y, box.width, box.height)
    for (start, end), path in layout.paths.items():
        whole.paths[members[start], members[end]] = [(point[0] + x, point[1] + y) for point in path] if x or y else path
