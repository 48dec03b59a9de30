"""A forecast as a plan: what happens to each resource, with its old and new values, and why."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from heat_like.engine import messages
from heat_like.engine.queries.foresight import Foresight, Planned
from heat_like.engine.runtime import StackView
from heat_like.plan.choices import node_differences
from heat_like.plan.choices.changes import Change, ailment, same
from heat_like.plan.choices.differences import Difference, differences, dotted
from heat_like.plan.choices.nodes import DELETED, REPLACED, UNCHANGED, NodeChange
from heat_like.plan.desired import Desired
from heat_like.records import Copy, Details, Stack
from heat_like.resources.nested import Answer, GroupType, NestedType
from heat_like.secrecy import Secrecy, joined
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.problems import TemplateError

CREATE, UPDATE, REPLACE, DELETE = "create", "update", "replace", "delete"


def resource_changes(planned: list[Planned]) -> list[messages.ResourceChange]:
    # What a replaced stack holds goes, and comes again under the same names.
    going = {tuple(item.path): item for item in planned if item.change == DELETED and not item.is_spare}
    coming = {tuple(item.path) for item in planned if item.change != DELETED}
    changes: list[messages.ResourceChange] = []
    holders: set[tuple[str, ...]] = set()
    for item in reversed(planned):
        path = tuple(item.path)
        if item.change == DELETED:
            change = None if path in coming and not item.is_spare else _removal(item)
        else:
            change = _change(item, going.get(path), path in holders)
        if change:
            changes.append(change)
            holders.add(path[:-1])
    return changes[::-1]


def stack_differences(old: StackView | None, new: Foresight, asked: Stack) -> list[messages.FieldChange]:
    """Of the root stack's options, as `asked`, and of its parameters and outputs."""
    before, after = old.stack.definition if old else None, new.scope.bindings
    hidden: Secrecy = dict.fromkeys([*after.hidden, *(before.hidden if before else ())], True)
    found: list[Difference] = []
    for name in ("tags", "timeout_mins", "disable_rollback") if old else ():
        found += differences((name,), getattr(old and old.stack, name), getattr(asked, name), False)
    found += differences(("parameters",), before.parameters if before else {}, after.parameters, hidden or False)
    names = old.output_names() if old else ()
    for name in dict.fromkeys([*new.scope.definitions.outputs, *names]):
        was, was_hidden = _output(old, name) if old and name in names else (None, False)
        value, is_hidden = _output(new, name) if name in new.scope.definitions.outputs else (None, False)
        found += differences(("outputs", name), was, value, was_hidden or is_hidden)
    return [_field(difference) for difference in found]


def _output(stack: StackView | Foresight, name: str) -> Answer:
    """One that cannot be evaluated is null, as the stack shows it, and fails no update."""
    with suppress(TemplateError):
        return stack.output(name)
    return None, False


def _removal(item: Planned) -> messages.ResourceChange | None:
    return _entry(item, DELETE, item.copy, []) if item.copy and item.copy.exists else None


def _change(item: Planned, former: Planned | None, has_changes_inside: bool) -> messages.ResourceChange | None:
    old = item.choice.copy or (former or item).copy
    old = old if old and old.exists else None
    action = CREATE if old is None else UPDATE if item.choice.copy else REPLACE
    fields = _of_node(item.node, old, action) if item.node else _of_resource(item, old)
    change = _entry(item, action, old, fields)
    if former and old:
        change["is_retained"] = former.is_retained
        change["causes"].append("the stack around it is replaced")
    elif old:
        change["causes"] += _node_causes(item.node, old) if item.node else _causes(item, old)
    if item.resource and not item.resource.is_certain:
        change["causes"].append("its condition is known only after apply")
        change["is_certain"] = False
        if old and not (action == REPLACE and old.details.deletion_policy.startswith("Retain")):
            change["action"], change["is_retained"] = DELETE, old.details.deletion_policy.startswith("Retain")
    if change["action"] != UPDATE:
        return change
    is_nested = item.desired is not None and isinstance(item.desired.binding.type, NestedType)
    is_acted_on = item.choice.change is not Change.NOTHING
    if is_nested and not (is_acted_on and item.is_certain):
        change["is_certain"] = bool(change["causes"]) or any(not field["is_unknown"] for field in fields)
    is_shown = is_acted_on or fields or change["causes"] or has_changes_inside or item.has_unknown_content
    return change if is_shown else None


def _entry(item: Planned, action: str, old: Copy | None, fields: list[messages.FieldChange]) -> messages.ResourceChange:
    written = item.node.spec["type"] if item.node else item.resource.definition.type_name if item.resource else ""
    return {
        "path": item.path,
        "resource_type": written or (old.type_name if old else ""),
        "physical_resource_id": (old and old.physical_id) or "",
        "action": action,
        "is_certain": item.is_certain,
        "is_retained": item.is_retained,
        "has_unknown_content": item.has_unknown_content,
        "causes": list(item.causes),
        "differences": fields,
    }


def _asked_for(item: Planned) -> tuple[ResourceBlueprint, Desired]:
    assert item.resource is not None
    assert item.desired is not None
    return item.resource, item.desired


def _of_resource(item: Planned, old: Copy | None) -> list[messages.FieldChange]:
    (resource, desired), choice = _asked_for(item), item.choice
    details = old.details if old and not old.details.node else Details()
    found, forcing = list(_of_definition(resource, old)), {("properties", name) for name in choice.forced_by}
    if old is None or old.implementation != desired.binding.implementation:
        found += _of_properties(desired, {}, details, is_new=True)
    elif resource.external_id is None:
        before = choice.old or choice.observed or details.properties
        if choice.observed is not None and same(before, desired.properties):  # only the record is behind
            before = details.properties
        found += _of_properties(desired, before, details, is_new=False)
    secrecy = joined(details.metadata_secrecy, desired.metadata_secrecy)
    found += differences(("metadata",), details.metadata, desired.metadata, secrecy)
    return [_field(one, one.path[:2] in forcing) for one in found]


def _of_definition(resource: ResourceBlueprint, old: Copy | None) -> Iterator[Difference]:
    was_external = old is not None and old.details.is_external
    yield from differences(
        ("external_id",), old.physical_id if old and was_external else None, resource.external_id, False
    )
    if old:
        yield from differences(("type",), old.type_name, resource.definition.type_name, False)
        before, after = ((own.deletion_policy, own.replace_policy) for own in (old.details, resource))
        yield from differences(("deletion_policy",), before[0], after[0], False)
        if len(set(before)) > 1 or len(set(after)) > 1:  # or else the one follows the other
            yield from differences(("update_replace_policy",), before[1], after[1], False)


def _of_properties(desired: Desired, before: dict[str, Any], details: Details, is_new: bool) -> Iterable[Difference]:
    """A new resource's defaults are left out. So is what a group passes on: only its members know what is hidden."""
    kind, secrecy = desired.binding.type, joined(details.secrecy, desired.secrecy)
    if details.before_failure:
        secrecy = joined(secrecy, details.before_failure[1])
    left_out = {kind.passed_on} if isinstance(kind, GroupType) else set()
    if is_new:
        left_out |= {name for name, own in kind.properties.items() if same(own.default, desired.properties.get(name))}
    old, new = (
        {name: value for name, value in side.items() if name not in left_out and value is not None}
        for side in (before, desired.properties)
    )
    return differences(("properties",), old, new, dict.fromkeys(old | new, True) if secrecy is True else secrecy)


def _causes(item: Planned, old: Copy) -> Iterator[str]:
    (resource, desired), choice = _asked_for(item), item.choice
    kind, details = desired.binding.type, old.details
    if choice.cause:
        yield choice.cause
    if (external_id := resource.external_id) not in (None, UNKNOWN, old.physical_id):
        yield f"it is not the object {external_id}, so the update would fail here"
    elif item.change == REPLACED:
        yield from (f"{name} forces it" for name in choice.forced_by if same(*_sides(name, item, old)))
        is_comparable = old.implementation == desired.binding.implementation and not holds_unknown(desired.properties)
        if is_comparable and not item.is_retained and kind.must_delete_first(details.properties, desired.properties):
            yield "the old one is deleted first"
    elif item.change != UNCHANGED:
        if wrong := ailment(old):
            yield wrong
        elif choice.observed is not None and not same(choice.observed, details.properties):
            yield "it has drifted"
        if isinstance(kind, GroupType) and not holds_unknown([desired.update_policy, desired.properties]):
            rollout = kind.rollout(desired.properties, desired.update_policy, False)
            if rollout and rollout.min_in_service and not same(*_sides(kind.passed_on, item, old)):
                yield f"spare members may come and go, to keep {rollout.min_in_service} in service"


def _sides(name: str, item: Planned, old: Copy) -> tuple[Any, Any]:
    return (item.choice.old or old.details.properties).get(name), item.desired and item.desired.properties.get(name)


def _of_node(node: NodeChange, old: Copy | None, action: str) -> list[messages.FieldChange]:
    if old is None or old.details.node is None:
        return [_field(one) for one in node_differences.of_new_node(node.spec)]
    found = node_differences.of_changed_node(old.details.node, node.differences)
    return [_field(one, forces and action == REPLACE) for one, forces in found]


def _node_causes(node: NodeChange, old: Copy) -> Iterator[str]:
    if (record := old.details.node) is None:
        yield "its type changes"
    elif old.details.is_marked or record["is_leaving"]:
        yield ailment(old) or "it is undeployed"
    elif not record["is_deployed"] and node.change != REPLACED:
        yield "its deployment goes on where it stopped"
    if needed := node.differences.get("dependencies"):
        yield f"it requires {', '.join(dict.fromkeys(needed))}, which is replaced or deleted"


def _field(difference: Difference, forces_replacement: bool = False) -> messages.FieldChange:
    path, old, new, is_unknown = difference
    return {
        "field": dotted(path),
        "old": old,
        "new": new,
        "is_unknown": is_unknown,
        "forces_replacement": forces_replacement,
    }
