"""Writes a graph as an SVG picture that needs no other file, and holds no script."""

import re
from collections import Counter
from html import escape

from heat_like.pictures.graph import Graph, Node, open_graphs
from heat_like.pictures.labels import cells, shortened, visible
from heat_like.pictures.layout import path_data
from heat_like.pictures.layout.geometry import number
from heat_like.pictures.layout.thinning import without_implied
from heat_like.pictures.scene import CELL, INDENT, LINE, TYPE_SIZE, Card, Scene, arrange
from heat_like.pictures.states import STATES, state_of
from heat_like.pictures.style import HUES, ROOT_CLASS, style_sheet

_MARGIN, _CAPTION_LINE = 20, 22
_LONGEST_TITLE, _LONGEST_TIP, _LONGEST_END = 80, 1000, 100
# Shapes tell the states apart for those who see no colours. Each begins at its middle.
_MARKS = {
    "complete": "m-4.5,0.5l3,3l6,-7",
    "running": "m-3,-4.5l7,4.5l-7,4.5z",
    "failed": "m-4,-4l8,8m0,-8l-8,8",
    "suspended": "m-2.5,-4v8m5,0v-8",
    "waiting": "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0",
    "deleted": "m-4,0h8",
}


def svg(graph: Graph) -> str:
    scene, nodes = arrange(graph), [node for one in open_graphs(graph) for node in one["resources"] or ()]
    caption, caption_width = _caption(graph, nodes, scene)
    top = _MARGIN + len(caption) * _CAPTION_LINE + (8 if caption else 0)
    width, height = round(max(scene.width, caption_width)) + 2 * _MARGIN, round(top + scene.height) + _MARGIN
    size = f'width="{width}" height="{height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="{ROOT_CLASS}" {size} viewBox="0 0 {width} {height}">',
            _tip(graph["stack_name"]),
            f"<style>\n{style_sheet()}\n</style>",
            f'<rect class="page" {size} rx="10"/>',
            *caption,
            *_scenes(scene, top, _hues(nodes)),
            "</svg>\n",
        ]
    )


def _caption(graph: Graph, nodes: list[Node], scene: Scene) -> tuple[list[str], float]:
    """Its lines, and their width."""
    title = f"{graph['stack_name']}: {graph['stack_status']}" if graph["stack_status"] else ""
    states = Counter(state_of(node["resource_status"]) for node in nodes)
    rows = [
        [("", shortened(visible(title), _LONGEST_TITLE))] if title else [],
        [(state, f"{states[state]:,} {state}") for state in STATES if states[state]],
        [] if nodes else [("", "no resources")],
        [("", f"{scene.left_out:,} edges are left out, those that others imply first")] if scene.left_out else [],
    ]
    lines, width = list[str](), 0.0
    for row in filter(None, rows):
        x, y, parts = float(_MARGIN), _MARGIN + 12 + len(lines) * _CAPTION_LINE, []
        for state, text in row:
            if state:
                parts.append(f'<g class="{state}">{_mark(state, x + 5, y - 4)}</g>')
                x += 16
            parts.append(f'<text x="{number(x)}" y="{y}">{escape(text)}</text>')
            x += cells(text) * TYPE_SIZE * CELL + _MARGIN
        lines.append("".join(parts))
        width = max(width, x - 2 * _MARGIN)
    return lines, width


def _hues(nodes: list[Node]) -> dict[str, int]:
    """By type. Those of a family, such as OS::Nova or the templates, share one."""
    types = sorted({node["resource_type"] for node in nodes})
    families = {name: "::".join(name.split("::")[:2]) if "::" in name else _dotted_family(name) for name in types}
    numbers = {family: place % len(HUES) for place, family in enumerate(dict.fromkeys(families.values()))}
    return {name: numbers[family] for name, family in families.items()}


def _dotted_family(name: str) -> str:
    return "" if re.search(r"\.(ya?ml|json|template)$", name) else name


def _scenes(whole: Scene, top: float, hues: dict[str, int]) -> list[str]:
    """No edge leaves its stack, so each stack can be drawn over those around it."""
    elements, scenes = [], [(whole, float(_MARGIN), top, 0)]
    for scene, x, y, depth in scenes:
        elements += [f'<g transform="translate({number(x)},{number(y)})">', *_edges(scene)]
        for card in scene.cards:
            elements.append(_card(card, depth, hues))
            if card.inner:
                scenes.append((card.inner, x + card.inner_corner[0], y + card.inner_corner[1], depth + 1))
        elements.append("</g>")
    return elements


def _edges(scene: Scene) -> list[str]:
    if not scene.paths:
        return []
    names = [escape(shortened(visible(card.node["resource_name"]), _LONGEST_END)) for card in scene.cards]
    # Those that decide the order come last, to lie on top.
    deciding, edges = set(without_implied(len(scene.cards), list(scene.paths))), []
    for edge in sorted(scene.paths, key=deciding.__contains__):
        classes, tip = "edge" if edge in deciding else "edge implied", f"{names[edge[0]]} → {names[edge[1]]}"
        edges.append(f'<path class="{classes}" d="{path_data(scene.paths[edge])}"><title>{tip}</title></path>')
    tips = dict.fromkeys(path[-1] for path in scene.paths.values())
    heads = "".join(f"M{number(x)},{number(y)}l-8,-4v8z" for x, y in tips)
    return [*edges, f'<path class="heads" d="{heads}"/>']


def _card(card: Card, depth: int, hues: dict[str, int]) -> str:
    node, (x, y, width, height) = card.node, card.box
    state, is_pile = state_of(node["resource_status"]), node["nested_stack"] and not card.inner
    classes = ["resource", state, "" if node["is_certain"] else "uncertain"]
    classes += ["open", "inner" if depth % 2 else ""] if card.inner else []
    tip = [node["resource_name"], node["resource_type"], node["resource_status"], node["resource_status_reason"]]
    shape = f'width="{number(width)}" height="{number(height)}" rx="7"'
    hue = hues[node["resource_type"]]
    parts = [
        f'<g class="{" ".join(filter(None, classes))}" transform="translate({number(x)},{number(y)})">',
        _tip(*tip),
        f'<rect x="4" y="4" {shape}/>' if is_pile else "",
        f"<rect {shape}/>",
        _mark(state, 16, 15) if state else f'<circle class="hue{hue}" cx="16" cy="15" r="5"/>',
        *(_line(line, place, width, ' class="name"') for place, line in enumerate(card.name_lines)),
        _line(card.type_line, len(card.name_lines), width),
    ]
    return "".join([*parts, "</g>"])


def _line(text: str, place: int, width: float, attributes: str = "") -> str:
    element = f'<text{attributes} x="{INDENT}" y="{19 + place * LINE}">{escape(text)}</text>'
    # Other characters may come from a wider font. An inner <svg> cuts off what would leave the card.
    return (
        element if text.isascii() else f'<svg width="{number(width - 2)}" height="{LINE * (place + 2)}">{element}</svg>'
    )


def _mark(state: str, x: float, y: float) -> str:
    return f'<path class="mark" d="M{number(x)},{number(y)}{_MARKS[state]}"/>'


def _tip(*lines: str) -> str:
    text = "\n".join(visible(line[:_LONGEST_TIP]) for line in lines if line)
    return f"<title>{escape(text)}</title>"
