"""Draws the ratios to Heat as bars on a logarithmic scale."""

import math
from html import escape

from tools.bench.figures import Figure, Table, number

_LEFT, _TOP, _DECADE, _ROW, _BAR = 290, 62, 130, 30, 11
_WIDTH = _LEFT + 3 * _DECADE + 80
_SERIES = (("heat-like serve", "#1f6fb2"), ("cluster on MariaDB and RabbitMQ", "#e08a1e"))


def chart(table: Table) -> str:
    """Of the rows that have a goal, which a black stroke marks."""
    rows = [(str(row[0]), row[2:]) for row in table.rows if isinstance(row[2], Figure) and row[2].at_least]
    bottom = _TOP + _ROW * len(rows)
    parts = [_text(10, 20, "Times less than Heat 27 takes (a stroke marks the goal)", 'font-weight="bold"')]
    for index, (label, colour) in enumerate(_SERIES):
        left = _LEFT + 135 * index
        parts += [_bar(left, 32, _BAR, colour), _text(left + 16, 42, label)]
    for ratio in (1, 10, 100, 1000):
        parts.append(f'<path d="M{_x(ratio)} {_TOP - 6}V{bottom}" stroke="#ccc"/>')
        parts.append(_text(_x(ratio), bottom + 16, f"{ratio:,}", 'text-anchor="middle"'))
    for index, (name, figures) in enumerate(rows):
        top = _TOP + _ROW * index
        parts.append(_text(_LEFT - 8, top + _BAR + 4, name, 'text-anchor="end"'))
        for figure, (_, colour), y in zip(figures, _SERIES, (top, top + _BAR + 1), strict=True):
            assert isinstance(figure, Figure)
            end, goal = _x(figure.value), _x(figure.at_least or 1)
            parts += [_bar(_LEFT, y, end - _LEFT, colour), f'<path d="M{goal} {y}v{_BAR}" stroke="#000"/>']
            parts.append(_text(max(end, goal) + 4, y + _BAR - 2, number(figure.value), 'font-size="10"'))
    size = f'width="{_WIDTH}" height="{bottom + 26}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])


def _x(ratio: float) -> int:
    return _LEFT + round(_DECADE * math.log10(max(1, ratio)))


def _bar(x: int, y: int, width: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{_BAR}" fill="{colour}"/>'


def _text(x: int, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'
