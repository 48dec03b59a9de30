"""The differences of a TOSCA node as a flat list, each with whether it replaces the node."""

from collections.abc import Iterator
from typing import Any

from heat_like.plan.choices.differences import OTHER_CONTENT, Difference, Path, differences
from heat_like.plan.choices.nodes import must_replace
from heat_like.records import NodeRecord
from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import Unknown
from heat_like.template.tosca.compiled.specs import DATA, PROPERTIES, SECRET, NodeSpec

_UNKNOWN_TEXT = Unknown().render()


def of_new_node(spec: NodeSpec) -> Iterator[Difference]:
    for key, (tag, *rest) in spec["properties"].items():
        capability, _, name = key.rpartition("/")
        path = ("capabilities", capability, name) if capability else (PROPERTIES, name)
        yield from differences(path, None, rest[0] if tag in (DATA, SECRET) else UNKNOWN, tag == SECRET)


def of_changed_node(record: NodeRecord, changed: dict[str, Any]) -> Iterator[tuple[Difference, bool]]:
    """`changed` is what `plan_nodes` has found: maps, down to `[old, new]`."""
    pending: list[tuple[Path, Any]] = [((key,), part) for key, part in changed.items() if key != "dependencies"]
    for path, part in pending:
        if isinstance(part, dict):
            pending += [((*path, key), inner) for key, inner in part.items()]
            continue
        alone = part
        for key in reversed(path):
            alone = {key: alone}
        forces = must_replace(record, alone)
        yield from ((difference, forces) for difference in _of_pair(path, *part))


def _of_pair(path: Path, old: Any, new: Any) -> Iterator[Difference]:
    """Two sides that look alike are masked, or are the names of files."""
    if "operations" in path[:3] and path[-1] == "inputs" and isinstance(old, dict):
        for name in old:
            yield from _of_pair((*path, name), old[name], new[name])
    elif new == _UNKNOWN_TEXT:
        yield Difference(path, old, None, True)
    else:
        yield from list(differences(path, old, new, False)) or [
            Difference(path, old, new if new == MASK else OTHER_CONTENT)
        ]
