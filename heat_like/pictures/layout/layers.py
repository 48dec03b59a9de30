"""The columns of a connected graph, with a lane wherever an edge passes one by."""

from collections import Counter

from heat_like.pictures.layout.geometry import GAP, Edge, Size

# Long edges that leave one box, or that enter one, run together: `(the box, whether they leave it)`.
Trunk = tuple[int, bool]

# Lanes could grow with the square of the boxes, and so could the steps of all edges along them.
_FREE_LANES, _LANES_PER_BOX, _STEPS_PER_LANE = 4000, 4, 40
_BETWEEN_LANES, _BESIDE_A_LANE = 8, 12


class Layers:
    """A vertex is a box or a lane; the boxes come first. `before` and `after` are its neighbours in the next columns.

    An edge that runs backwards, or for which no lanes are left, goes round the columns.
    """

    def __init__(self, sizes: list[Size], edges: list[Edge], order: list[int], columns: list[int]) -> None:
        self.sizes, self.edges, self.column_of = sizes, edges, list(columns)
        self.columns: list[list[int]] = [[] for _ in range(max(columns) + 1)]
        for box in order:
            self.columns[columns[box]].append(box)
        self.trunk_of = self._trunks([edge for edge in edges if columns[edge[1]] - columns[edge[0]] > 1])
        self._lanes: dict[Trunk, range] = {}
        self._add_lanes()
        self.before: list[list[int]] = [[] for _ in self.column_of]
        self.after: list[list[int]] = [[] for _ in self.column_of]
        for start, end in self._hops():
            self.before[end].append(start)
            self.after[start].append(end)

    def is_lane(self, vertex: int) -> bool:
        return vertex >= len(self.sizes)

    def height(self, vertex: int) -> float:
        return 0 if self.is_lane(vertex) else self.sizes[vertex][1]

    def distance(self, upper: int, lower: int) -> float:
        """The least between the middles of two neighbours in a column."""
        gap = (GAP, _BESIDE_A_LANE, _BETWEEN_LANES)[self.is_lane(upper) + self.is_lane(lower)]
        return (self.height(upper) + self.height(lower)) / 2 + gap

    def lanes(self, edge: Edge) -> range:
        trunk = self.trunk_of.get(edge)
        if trunk is None or trunk not in self._lanes:
            return range(0)
        count = self._passed(edge)
        return self._lanes[trunk][:count] if trunk[1] else self._lanes[trunk][-count:]

    def _passed(self, edge: Edge) -> int:
        return self.column_of[edge[1]] - self.column_of[edge[0]] - 1

    @staticmethod
    def _trunks(long: list[Edge]) -> dict[Edge, Trunk]:
        leaving, entering = Counter(start for start, _ in long), Counter(end for _, end in long)
        return {(start, end): (start, True) if leaving[start] >= entering[end] else (end, False) for start, end in long}

    def _add_lanes(self) -> None:
        passed: dict[Trunk, list[int]] = {}
        for edge, trunk in self.trunk_of.items():
            passed.setdefault(trunk, []).append(self._passed(edge))
        costs = {trunk: max(counts) + sum(counts) / _STEPS_PER_LANE for trunk, counts in passed.items()}
        left: float = _FREE_LANES + _LANES_PER_BOX * len(self.sizes)
        added: list[list[int]] = [[] for _ in self.columns]
        for trunk in sorted(passed, key=lambda trunk: costs[trunk] / len(passed[trunk])):
            if costs[trunk] <= left:
                left -= costs[trunk]
                (box, leaves), count = trunk, max(passed[trunk])
                first = self.column_of[box] + (1 if leaves else -count)
                self._lanes[trunk] = range(len(self.column_of), len(self.column_of) + count)
                for column, lane in enumerate(self._lanes[trunk], first):
                    self.column_of.append(column)
                    added[column].append(lane)
        for vertices, lanes in zip(self.columns, added, strict=True):
            middle = len(vertices) // 2
            vertices[middle:middle] = lanes

    def _hops(self) -> dict[Edge, None]:
        hops = {(lane, lane + 1): None for lanes in self._lanes.values() for lane in lanes[:-1]}
        for edge in self.edges:
            if lanes := self.lanes(edge):
                hops[edge[0], lanes[0]] = hops[lanes[-1], edge[1]] = None
            elif self._passed(edge) == 0:
                hops[edge] = None
        return hops
