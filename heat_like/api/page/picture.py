"""A stack's graph as flat lists of cards and edges, laid out once for each shape that it takes."""

import hashlib
import json
import threading
from typing import Any, TypedDict

from cachetools import LRUCache, cached

from heat_like.pictures.graph import Graph, Node, open_graphs
from heat_like.pictures.layout import path_data
from heat_like.pictures.layout.thinning import without_implied
from heat_like.pictures.scene import Scene, arrange

_MOST_KEPT_PARTS = 30_000


class Picture(TypedDict):
    """It has no states. A card comes before those inside it, and an edge's `ends` are places in `cards`."""

    width: float
    height: float
    cards: list[dict[str, Any]]
    edges: list[dict[str, Any]]
    edges_left_out: int


def _shape(top: Graph) -> bytes:
    """A digest of all that the layout depends on."""
    shape = [
        [
            (one["resource_name"], one["resource_type"], one["needs"], _inner_shape(one))
            for one in graph["resources"] or ()
        ]
        for graph in open_graphs(top)
    ]
    return hashlib.sha256(json.dumps(shape).encode()).digest()


def _inner_shape(holder: Node) -> tuple[int, bool] | None:
    inner = holder["nested_stack"]
    return (inner["size"], bool(inner["resources"])) if inner else None


@cached(LRUCache(_MOST_KEPT_PARTS, lambda one: 1 + len(one["cards"]) + len(one["edges"])), _shape, threading.Lock())
def picture_of(top: Graph) -> Picture:
    whole = arrange(top)
    cards: list[dict[str, Any]] = []
    edges: list[dict[str, Any]] = []
    scenes: list[tuple[Scene, tuple[str, ...], float, float]] = [(whole, (), 0, 0)]
    for scene, holders, left, above in scenes:
        deciding = set(without_implied(len(scene.cards), list(scene.paths)))
        for edge, points in scene.paths.items():
            ends, line = [len(cards) + end for end in edge], path_data([(left + x, above + y) for x, y in points])
            edges.append({"ends": ends, "d": line, "is_implied": edge not in deciding})
        for card in scene.cards:
            path = (*holders, card.node["resource_name"])
            box = card.box._replace(x=left + card.box.x, y=above + card.box.y)
            lines = {"name_lines": card.name_lines, "type_line": card.type_line}
            cards.append({"path": path, "box": box._asdict(), **lines, "is_open": card.inner is not None})
            if card.inner:
                scenes.append((card.inner, path, left + card.inner_corner[0], above + card.inner_corner[1]))
    return {
        "width": whole.width,
        "height": whole.height,
        "cards": cards,
        "edges": edges,
        "edges_left_out": whole.left_out,
    }
