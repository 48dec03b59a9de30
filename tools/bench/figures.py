"""A measured figure beside its goal, and tables of them in Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    """A ratio may be shown after what it is `of`."""

    value: float
    at_least: float | None = None
    at_most: float | None = None
    of: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.value < (self.at_least or 0) or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        shown = number(self.value) if self.of is None else f"{number(self.of)} ({self.value:.1f})"
        return shown + (f" (missed: {self.at_least or self.at_most:g})" if self.is_missed else "")


Cell = Figure | float | str


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: list[Sequence[Cell]] = field(default_factory=list)

    @property
    def misses(self) -> int:
        return sum(isinstance(cell, Figure) and cell.is_missed for row in self.rows for cell in row)

    def __str__(self) -> str:
        lines = [" | ".join(number(c) if isinstance(c, float) else str(c) for c in row) for row in self.rows]
        head = f"| {' | '.join(self.columns)} |\n{'|---' * len(self.columns)}|"
        return "\n".join([f"## {self.title}\n", head, *(f"| {line} |" for line in lines), ""])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
