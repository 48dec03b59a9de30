"""Order and cycles in a graph of names, without recursion."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

Needs = Mapping[str, Iterable[str]]

_MOST_NAMES_SHOWN = 30


@dataclass(frozen=True)
class Cycle:
    """One way round, and the other names that are tangled up with it."""

    path: list[str]
    others: list[str]

    @property
    def start(self) -> str:
        return self.path[0]

    def __str__(self) -> str:
        text = " -> ".join([*_shortened(self.path), self.start])
        return f"{text} (and {', '.join(_shortened(self.others))})" if self.others else text


def components(needs: Needs) -> Iterator[list[str]]:
    """The strongly connected components (Tarjan), each after all that it needs. Unknown names are ignored."""
    order: dict[str, int] = {}
    lowest: dict[str, int] = {}  # only for names whose component is still open
    open_names: list[str] = []
    for root in needs:
        trail = [] if root in order else [(root, iter(needs[root]))]
        while trail:
            name, remaining = trail[-1]
            if name not in order:
                order[name] = lowest[name] = len(order)
                open_names.append(name)
            for needed in remaining:
                if needed in lowest:
                    lowest[name] = min(lowest[name], order[needed])
                elif needed not in order and needed in needs:
                    trail.append((needed, iter(needs[needed])))
                    break
            else:
                trail.pop()
                if trail:
                    lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[name])
                if lowest[name] == order[name]:
                    component = []
                    while name in lowest:
                        component.append(open_names.pop())
                        del lowest[component[-1]]
                    yield component[::-1]


def find_cycles(needs: Needs) -> Iterator[Cycle]:
    for component in components({name: needed for name, needed in needs.items() if needed}):
        if len(component) == 1 and component[0] not in needs[component[0]]:
            continue
        members, name = set(component), component[0]
        visited: dict[str, int] = {}
        while name not in visited:
            visited[name] = len(visited)
            name = next(needed for needed in needs[name] if needed in members)
        path = list(visited)[visited[name] :]
        yield Cycle(path, sorted(members - set(path)))


def _shortened(names: list[str]) -> list[str]:
    return names if len(names) <= _MOST_NAMES_SHOWN else [*names[:_MOST_NAMES_SHOWN], "..."]
