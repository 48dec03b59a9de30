"""Chooses, from the rows of TOSCA nodes, between leaving them, updating their rows and replacing them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from heat_like.plan.choices.changes import same
from heat_like.records import Copy, NodeRecord
from heat_like.secrecy import MASK, Secrecy
from heat_like.template.evaluator.nodes import Literal, walk
from heat_like.template.tosca.compiled.specs import (
    ADDRESS,
    DATA,
    INITIAL,
    SECRET,
    EntitySpec,
    Expression,
    NodeSpec,
    OperationSpec,
)

ADDED, DELETED, REPLACED, UPDATED, UNCHANGED = "added", "deleted", "replaced", "updated", "unchanged"
_COUNTS = {"min_instances", "default_instances", "max_instances"}
_DEPLOYING = {f"Standard.{name}" for name in ("create", "configure", "start")} | {
    *(f"Configure.{when}_configure_{end}" for when in ("pre", "post") for end in ("source", "target")),
    *("Configure.add_target", "Configure.add_source"),
}


class NodeChange(NamedTuple):
    """`spec` is the new one, unless the node is deleted. `differences` has `[old, new]` for each part that differs."""

    change: str
    spec: NodeSpec
    differences: dict[str, Any]


def plan_nodes(
    stored: Mapping[str, list[Copy]], specs: dict[str, NodeSpec], keeps_nodes: bool
) -> dict[str, NodeChange]:
    """A node is replaced if what it was deployed with has changed, and so is all that requires it."""
    changes = {name: NodeChange(ADDED, spec, {}) for name, spec in specs.items()}
    users: dict[str, list[str]] = {}
    for name, copies in stored.items():
        if (copy := next((copy for copy in copies if copy.details.node), None)) is None:
            continue
        record, spec = copy.details.node, specs.get(name)
        assert record is not None
        for needed in record["spec"]["needs"]:
            users.setdefault(needed, []).append(name)
        if spec is None:
            changes[name] = NodeChange(DELETED, record["spec"], {})
            continue
        differences = _node_differences(record["spec"], spec)
        is_spoilt = record["is_leaving"] or copy.details.is_marked or not copy.is_current
        if is_spoilt or (not keeps_nodes and must_replace(record, differences)):
            changes[name] = NodeChange(REPLACED, spec, differences)
        elif record["is_deployed"] or record["state"] != INITIAL:
            changes[name] = NodeChange(
                UPDATED if differences or not record["is_deployed"] else UNCHANGED, spec, differences
            )
    leaving = [name for name, node in changes.items() if node.change in (REPLACED, DELETED)]
    for name in leaving:
        for user in users.get(name, ()):
            if changes[user].change not in (REPLACED, DELETED):
                changes[user] = changes[user]._replace(change=REPLACED)
                leaving.append(user)
            changes[user].differences.setdefault("dependencies", []).append(changes[name].spec["name"])
    return changes


def known_properties(spec: NodeSpec) -> tuple[dict[str, Any], Secrecy]:
    """The node's own properties, as far as the static pass could tell them."""
    known = {key: value for key, value in spec["properties"].items() if value[0] in (DATA, SECRET) and "/" not in key}
    secrecy: Secrecy = {key: True for key, (tag, _) in known.items() if tag == SECRET}
    return {key: value for key, (_, value) in known.items()}, secrecy or False


def must_replace(record: NodeRecord, differences: dict[str, Any]) -> bool:
    """An unfinished node goes on if only the files of what is still to do have been mended."""
    parts = [differences, *differences.get("relationships", {}).values()]
    if record["state"] == INITIAL and not record["is_deployed"]:
        return False
    if any(key in part for part in parts for key in ("type", "properties", "requirements")):
        return True
    if any(changed.keys() - _COUNTS for changed in differences.get("capabilities", {}).values()):
        return True
    if ADDRESS in differences.get("attributes", ()):  # it is another machine
        return True
    done = {mark.rpartition(" ")[2] for mark, how in record["marks"].items() if how is True}
    for name, how in (item for part in parts for item in part.get("operations", {}).items()):
        changed = {"primary"} if isinstance(how, list) else how.keys() - {"timeout", "outputs"}
        if name in done or (name in _DEPLOYING and record["is_deployed"]):
            if changed:
                return True
        elif name in _DEPLOYING and "inputs" in changed:  # it may have half made something from the old ones
            return True
    return False


def _node_differences(old: NodeSpec, new: NodeSpec) -> dict[str, Any]:
    differences = _differences(old, new)
    old_links, new_links = (
        {(link["requirement"], link["target"]): link for link in spec["links"]} for spec in (old, new)
    )
    for requirement in dict.fromkeys(name for name, _ in old_links.keys() ^ new_links.keys()):
        targets = [[target for name, target in links if name == requirement] for links in (old_links, new_links)]
        differences.setdefault("requirements", {})[requirement] = targets
    for key, link in old_links.items():
        if key in new_links and (own := _differences(link, new_links[key])):
            differences.setdefault("relationships", {}).setdefault(key[0], {}).update(own)
    return differences


def _differences(old: EntitySpec, new: EntitySpec) -> dict[str, Any]:
    differences: dict[str, Any] = {} if old["type"] == new["type"] else {"type": [old["type"], new["type"]]}
    for section, pairs in (
        ("properties", _pairs(old["properties"], new["properties"])),
        ("attributes", _pairs(old["attributes"], new["attributes"])),
    ):
        for key, pair in pairs.items():
            capability, _, name = key.rpartition("/")
            if capability and section == "properties":
                differences.setdefault("capabilities", {}).setdefault(capability, {})[name] = pair
            else:
                differences.setdefault(section, {})[key] = pair
    for name in old["operations"] | new["operations"]:
        before, after = old["operations"].get(name), new["operations"].get(name)
        if not (before and after):
            differences.setdefault("operations", {})[name] = [one and one["primary"] for one in (before, after)]
        elif how := _operation_differences(before, after):
            differences.setdefault("operations", {})[name] = how
    return differences


def _operation_differences(old: OperationSpec, new: OperationSpec) -> dict[str, Any]:
    """A primary file counts by its content alone."""
    differences: dict[str, Any] = {}
    if old["files"].get(old["primary"]) != new["files"].get(new["primary"]):
        differences["primary"] = [old["primary"], new["primary"]]
    others = [{name: key for name, key in one["files"].items() if name != one["primary"]} for one in (old, new)]
    if others[0] != others[1] or old["placements"] != new["placements"]:
        differences["files"] = [sorted(files) for files in others]
    if inputs := _pairs(old["inputs"], new["inputs"]):
        differences["inputs"] = [{name: pair[side] for name, pair in inputs.items()} for side in (0, 1)]
    plain: dict[str, list[Any]] = {
        "outputs": [old["outputs"], new["outputs"]],
        "timeout": [old["timeout"], new["timeout"]],
        "host": [old["hosts"], new["hosts"]],
    }
    return differences | {name: pair for name, pair in plain.items() if pair[0] != pair[1]}


def _pairs(old: dict[str, Expression], new: dict[str, Expression]) -> dict[str, list[Any]]:
    pairs = ((key, [side.get(key, [DATA, None]) for side in (old, new)]) for key in old | new)
    return {key: _shown(pair) for key, pair in pairs if not same(*map(_without_secrecy, pair))}


def _without_secrecy(expression: Expression) -> Expression:
    return [DATA, expression[1]] if expression[0] == SECRET else expression


def _shown(pair: list[Expression]) -> list[Any]:
    """A value that is hidden on one side alone may be the same secret, or much like it, on the other."""
    from heat_like.template.tosca.compiled.stored import revive

    trees = list(map(revive, pair))
    if any(isinstance(part, Literal) and part.secrecy for tree in trees for part in walk(tree)):
        return [None if expression == [DATA, None] else MASK for expression in pair]
    return [tree.render() for tree in trees]
