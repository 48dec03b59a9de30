"""What holds for every layout, and the shapes that large graphs take."""

import random
from itertools import combinations

import pytest

from heat_like.pictures.layout import lay_out, layers

CARD = (160, 44)
SHAPES = {
    "loose": lambda count: [],
    "couples": lambda count: [(box, box + 1) for box in range(0, count - 1, 2)],
    "chain": lambda count: [(box - 1, box) for box in range(1, count)],
    "fan": lambda count: [edge for box in range(2, count) for edge in ((0, box), (box, 1))],
    "tree": lambda count: [((box - 1) // 3, box) for box in range(1, count)],
    "servers": lambda count: [edge for box in range(1, count - 1, 2) for edge in ((0, box), (box, box + 1))],
    "chain with a hub": lambda count: [(start, box) for box in range(1, count) for start in (0, box - 1)],
}


def points_on(path):
    for index in range(0, len(path) - 1, 3):
        curve = path[index : index + 4]
        steps = 4 + int(max(abs(curve[0][axis] - curve[3][axis]) for axis in (0, 1)) / 25)
        for part in (step / steps for step in range(steps + 1)):
            weights = ((1 - part) ** 3, 3 * (1 - part) ** 2 * part, 3 * (1 - part) * part**2, part**3)
            yield [
                round(sum(weight * point[axis] for weight, point in zip(weights, curve, strict=True)), 9)
                for axis in (0, 1)
            ]


def check(sizes, edges):
    layout = lay_out(sizes, edges)
    for box, (width, height) in zip(layout.boxes, sizes, strict=True):
        assert (box.width >= width, box.height) == (True, height)
        assert 0 <= box.x <= layout.width - box.width
        assert 0 <= box.y <= layout.height - box.height
    for one, other in combinations(sorted(layout.boxes), 2):
        assert one.x + one.width < other.x or one.y + one.height < other.y or other.y + other.height < one.y
    assert set(layout.paths) == {(start, end) for start, end in edges if start != end}
    for (start, end), path in layout.paths.items():
        left, right = layout.boxes[start], layout.boxes[end]
        assert path[0] == pytest.approx((left.x + left.width, left.y + left.height / 2))
        assert path[-1] == pytest.approx((right.x, right.y + right.height / 2))
        for x, y in points_on(path):
            assert (0 <= x <= layout.width, 0 <= y <= layout.height) == (True, True)
            assert not any(0.1 < x - box.x < box.width - 0.1 and 0 < y - box.y < box.height for box in layout.boxes)
    return layout


def random_graph(seed):
    """Every third has circles."""
    draw = random.Random(seed)
    count = draw.randint(1, 25)
    sizes = [draw.choice([CARD, CARD, (96, 60), (draw.randint(100, 900), draw.randint(80, 700))]) for _ in range(count)]
    edges = [(draw.randrange(count), draw.randrange(count)) for _ in range(draw.randint(0, 2 * count))]
    return sizes, edges if seed % 3 == 0 else [tuple(sorted(edge)) for edge in edges]


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 600), marks=pytest.mark.slow)], ids=str)
def test_no_box_meets_another_or_an_edge(seeds):
    for seed in seeds:
        check(*random_graph(seed))


@pytest.mark.parametrize("shape", SHAPES)
def test_wrapping_keeps_them_apart_too(shape):
    check([CARD] * 30, SHAPES[shape](30))


def test_edges_without_lanes_go_round(monkeypatch):
    monkeypatch.setattr(layers, "_FREE_LANES", -(10**6))
    check([CARD] * 30, [*SHAPES["chain"](30), (0, 29), (1, 4), (3, 17), (12, 28)])


@pytest.mark.parametrize("count", [240, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_graph_is_no_strip_and_not_mostly_empty(shape, count):
    layout = lay_out([CARD] * count, SHAPES[shape](count))
    assert 0.7 < layout.width / layout.height < 3
    assert layout.width * layout.height < 6 * count * CARD[0] * CARD[1]
    assert sum(map(len, layout.paths.values())) < 250 * count


def test_a_chain_is_a_straight_line_from_left_to_right():
    layout = lay_out([CARD] * 3, [(2, 0), (0, 1)])
    assert [(box.x, box.y) for box in layout.boxes] == [(216, 0), (432, 0), (0, 0)]


def test_what_only_a_late_box_needs_stands_next_to_it():
    boxes = lay_out([CARD] * 5, [(0, 1), (1, 2), (2, 3), (4, 3)]).boxes
    assert boxes[4].x == boxes[2].x


def test_edges_that_need_not_cross_do_not():
    edges = [(0, 7), (0, 4), (1, 5), (1, 6), (2, 4), (2, 5), (3, 6), (3, 8)]
    boxes = lay_out([CARD] * 9, edges).boxes
    for (one, its_end), (other, other_end) in combinations(edges, 2):
        assert (boxes[one].y - boxes[other].y) * (boxes[its_end].y - boxes[other_end].y) >= 0


def test_of_too_many_edges_the_implied_go_first():
    assert set(lay_out([CARD] * 40, combinations(range(40), 2), most_edges=100).paths) == set(SHAPES["chain"](40))


def test_of_too_many_edges_each_box_keeps_some():
    paths = lay_out([CARD] * 40, [(start, end) for start in range(20) for end in range(20, 40)], most_edges=50).paths
    assert (len(paths), {box for edge in paths for box in edge}) == (50, set(range(40)))
