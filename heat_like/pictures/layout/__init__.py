"""A layered layout from left to right. It knows only the sizes of boxes, and the edges between them."""

from collections.abc import Iterable, Sequence

from heat_like.pictures.layout.alignment import align
from heat_like.pictures.layout.columns import choose_columns, needs_first
from heat_like.pictures.layout.geometry import Edge, Layout, Path, Rect, Size, path_data
from heat_like.pictures.layout.layers import Layers
from heat_like.pictures.layout.ordering import reduce_crossings
from heat_like.pictures.layout.packing import Piece, pack
from heat_like.pictures.layout.routing import Router
from heat_like.pictures.layout.squeezing import within_bounds
from heat_like.pictures.layout.thinning import thinned

__all__ = ["MOST_EDGES", "Edge", "Layout", "Path", "Rect", "Size", "lay_out", "path_data"]

MOST_EDGES = 50_000


def lay_out(sizes: Sequence[Size], edges: Iterable[Edge], most_edges: int = MOST_EDGES) -> Layout:
    """An edge has the places of two boxes in `sizes`. No more than `most_edges` get a path.

    The same input gives the same layout. A box may come back wider than it was.
    """
    kept = thinned(len(sizes), [edge for edge in dict.fromkeys(edges) if edge[0] != edge[1]], most_edges)
    pieces, loose = [], []
    for members, own_edges in _connected_parts(len(sizes), kept):
        if own_edges:
            pieces.append(Piece(members, _lay_out_connected([sizes[box] for box in members], own_edges)))
        else:
            loose += members
    return pack(sizes, pieces, loose)


def _lay_out_connected(sizes: list[Size], edges: list[Edge]) -> Layout:
    order = needs_first(len(sizes), edges)
    layers = Layers(sizes, edges, order, choose_columns(sizes, edges, order))
    reduce_crossings(layers)
    return Router(layers, within_bounds(layers, align(layers))).layout()


def _connected_parts(count: int, edges: list[Edge]) -> list[tuple[list[int], list[Edge]]]:
    """The boxes of each, and its edges by places among those."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for start, end in edges:
        neighbours[start].append(end)
        neighbours[end].append(start)
    parts: list[tuple[list[int], list[Edge]]] = []
    part_of: dict[int, int] = {}
    for first in range(count):
        if first not in part_of:
            members, part_of[first] = [first], len(parts)
            for box in members:
                for other in neighbours[box]:
                    if other not in part_of:
                        part_of[other] = len(parts)
                        members.append(other)
            parts.append((sorted(members), []))
    place = {box: index for members, _ in parts for index, box in enumerate(members)}
    for start, end in edges:
        parts[part_of[start]][1].append((place[start], place[end]))
    return parts
