"""A graph as a list of entries with ids, for the languages that leave the layout to another program."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from heat_like.pictures.graph import Graph, Node, edges_of, size_note
from heat_like.pictures.labels import shortened, visible

# Both languages limit the length of a word.
_LONGEST = 255


@dataclass
class Entry:
    """`needs` are entries of the same stack. The entries of an open stack follow its own, one level deeper."""

    id: str
    node: Node
    depth: int
    needs: list["Entry"]

    @property
    def is_open(self) -> bool:
        return bool((inner := self.node["nested_stack"]) and inner["resources"])

    @property
    def lines(self) -> list[str]:
        name, kind = (shortened(visible(self.node[key]), _LONGEST) for key in ("resource_name", "resource_type"))
        return [line for line in (name, kind + size_note(self.node), visible(self.node["resource_status"])) if line]


def outline(graph: Graph, id_of: Callable[[str], str]) -> list[Entry]:
    """`id_of` makes an id of a resource's path. If two get the same, the later has a number added."""
    taken: set[str] = set()

    def entries_of(inner: Graph, path: str, depth: int) -> Iterator[tuple[Entry, str]]:
        nodes, own = inner["resources"] or [], []
        for node in nodes:
            own_id = id_of(own_path := shortened(path + visible(node["resource_name"]), _LONGEST))
            while own_id in taken:
                own_id += f"_{len(taken)}"
            taken.add(own_id)
            own.append((Entry(own_id, node, depth, []), own_path))
        for needed, dependent in edges_of(nodes):
            own[dependent][0].needs.append(own[needed][0])
        return reversed(own)

    entries, pending = [], list(entries_of(graph, "", 0))
    while pending:
        entry, path = pending.pop()
        entries.append(entry)
        if inner := entry.node["nested_stack"]:
            pending += entries_of(inner, f"{path}/", entry.depth + 1)
    return entries


def blocks(entries: list[Entry], lines_of: Callable[[Entry], list[str]], end: str) -> Iterator[str]:
    """The lines of each entry, indented. The first line of an open stack begins a block, which `end` closes."""
    for entry, depth_after in zip(entries, [*(entry.depth for entry in entries[1:]), 0], strict=False):
        for place, line in enumerate(lines_of(entry)):
            yield "  " * (entry.depth + 1 + (place > 0)) + line
        yield from ("  " * depth + end for depth in range(entry.depth, depth_after, -1))
