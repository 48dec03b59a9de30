"""Sizes a card for each resource, and lays them out, with each open nested stack inside its own."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from heat_like.pictures.graph import Graph, Node, edges_of, open_graphs, size_note
from heat_like.pictures.labels import cells, shortened, visible, wrapped
from heat_like.pictures.layout import MOST_EDGES, Edge, Path, Rect, Size, lay_out

# Monospaced fonts are 0.6 of their size wide, or a little less.
NAME_SIZE, TYPE_SIZE, CELL = 13, 11, 0.605
LINE, PADDING = 16, 12
# A card's text starts here, after the mark of its state.
INDENT = 30
_NAME_CELLS, _TYPE_CELLS, _NAME_LINES, _NARROWEST = 34, 40, 3, 96
_BELOW_TITLE = 4


@dataclass
class Card:
    """`inner` is its nested stack, if that is open. It begins at `inner_corner`."""

    node: Node
    name_lines: list[str]
    type_line: str
    inner: Scene | None
    box: Rect = field(init=False)

    @property
    def text_height(self) -> float:
        return PADDING + LINE * (len(self.name_lines) + 1)

    @property
    def inner_corner(self) -> tuple[float, float]:
        return self.box.x + PADDING, self.box.y + self.text_height + _BELOW_TITLE

    @property
    def size(self) -> Size:
        text = max(NAME_SIZE * max(map(cells, self.name_lines)), TYPE_SIZE * cells(self.type_line)) * CELL
        width = max(_NARROWEST, round(INDENT + text + PADDING))
        if self.inner is None:
            return width, self.text_height
        return max(width, self.inner.width + 2 * PADDING), self.text_height + _BELOW_TITLE + self.inner.height + PADDING


@dataclass
class Scene:
    """Its corner is at 0, 0. `paths` are by places in `cards`. `left_out` counts edges, in nested stacks too."""

    width: float
    height: float
    cards: list[Card]
    paths: dict[Edge, Path]
    left_out: int


def arrange(graph: Graph) -> Scene:
    """No size depends on a state, so nothing moves while a stack runs."""
    graphs = open_graphs(graph)
    nodes = [sorted(one["resources"] or (), key=in_natural_order) for one in graphs]
    edges = list(map(edges_of, nodes))
    share = MOST_EDGES / max(1, sum(map(len, edges)))
    scenes: dict[int, Scene] = {}
    for one, own_nodes, own_edges in reversed(list(zip(graphs, nodes, edges, strict=True))):
        cards = [_card(node, scenes.get(id(node["nested_stack"]))) for node in own_nodes]
        layout = lay_out([card.size for card in cards], own_edges, max(len(cards), round(len(own_edges) * share)))
        for card, box in zip(cards, layout.boxes, strict=True):
            card.box = box
        left_out = len(own_edges) - len(layout.paths) + sum(card.inner.left_out for card in cards if card.inner)
        scenes[id(one)] = Scene(layout.width, layout.height, cards, layout.paths, left_out)
    return scenes[id(graph)]


def _card(node: Node, inner: Scene | None) -> Card:
    type_line = shortened(visible(node["resource_type"]), _TYPE_CELLS - len(size := size_note(node))) + size
    return Card(node, wrapped(visible(node["resource_name"]), _NAME_CELLS, _NAME_LINES), type_line, inner)


def in_natural_order(node: Node) -> list[tuple[int, str]]:
    """Member 2 comes before member 10."""
    parts = re.split(r"([0-9]+)", node["resource_name"])
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)]
