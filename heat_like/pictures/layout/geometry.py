"""Boxes and curves. x grows to the right, and y downwards."""

from dataclasses import dataclass
from typing import NamedTuple

Size = tuple[float, float]
Point = tuple[float, float]
Edge = tuple[int, int]
# A start, and then three points for each cubic Bézier curve.
Path = list[Point]

# Between two boxes, and at least between two columns.
GAP, GUTTER = 16, 56
# The width over the height that wrapping aims at.
SHAPE = 1.6
# Boxes up to this width are made as wide as their neighbours.
WIDEST_EVENED = 340


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass
class Layout:
    width: float
    height: float
    boxes: list[Rect]
    paths: dict[Edge, Path]


def evened(widths: list[float]) -> list[float]:
    common = max((width for width in widths if width <= WIDEST_EVENED), default=0)
    return [max(width, common) for width in widths]


def add_line(path: Path, end: Point) -> None:
    if end != path[-1]:
        path += [path[-1], end, end]


def path_data(path: Path) -> str:
    """As the attribute `d` of SVG has it."""
    words = [f"M{_written(path[0])}"]
    for index in range(1, len(path), 3):
        before, first, second, end = path[index - 1 : index + 3]
        is_line = (first, second) == (before, end)
        words.append(f"L{_written(end)}" if is_line else f"C{_written(first)} {_written(second)} {_written(end)}")
    return "".join(words)


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _written(point: Point) -> str:
    return f"{number(point[0])},{number(point[1])}"
