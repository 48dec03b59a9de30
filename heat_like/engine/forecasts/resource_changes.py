"""The resources of a plan: what happens to each, with its old and new values, and why."""

from collections.abc import Iterator
from typing import Any

from heat_like.engine import messages
from heat_like.engine.forecasts.foresight import Planned
from heat_like.plan.choices import node_differences
from heat_like.plan.choices.changes import Change, Choice, ailment, same
from heat_like.plan.choices.differences import CONTENT, OTHER_CONTENT, Difference, differences, dotted
from heat_like.plan.choices.nodes import DELETED, REPLACED, UNCHANGED, NodeChange
from heat_like.plan.tree.desired import Desired
from heat_like.records import Copy, Details
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import TEMPLATE, GroupType, IncludingType, NestedType
from heat_like.secrecy import joined
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.tosca.compiled.specs import OPERATION_STEP

# The other properties of a translated operation are the engine's own notes, and whole scripts.
_OF_A_NEW_OPERATION = ("label", "primary", "inputs")


def resource_changes(planned: list[Planned]) -> list[messages.ResourceChange]:
    # What a replaced stack holds goes, and comes again under the same names.
    going = {tuple(item.path): item for item in planned if item.change == DELETED and not item.is_spare}
    coming = {tuple(item.path) for item in planned if item.change != DELETED}
    changes: list[messages.ResourceChange] = []
    inside: dict[tuple[str, ...], list[messages.ResourceChange]] = {}
    for item in reversed(planned):
        path = tuple(item.path)
        if item.change == DELETED:
            change = None if path in coming and not item.is_spare else _removal(item)
        else:
            change = _change(item, going.get(path), inside.get(path, []))
        if change:
            changes.append(change)
            inside.setdefault(path[:-1], []).append(change)
    return changes[::-1]


def field_change(difference: Difference, forces_replacement: bool = False) -> messages.FieldChange:
    path, old, new, is_unknown = difference
    return {
        "field": dotted(path),
        "old": old,
        "new": new,
        "is_unknown": is_unknown,
        "forces_replacement": forces_replacement,
    }


def _removal(item: Planned) -> messages.ResourceChange | None:
    return _entry(item, "delete", item.copy, []) if item.copy and item.copy.exists else None


def _change(
    item: Planned, former: Planned | None, inside: list[messages.ResourceChange]
) -> messages.ResourceChange | None:
    """`former` is the resource of this name in the stack that the item's stack replaces."""
    old = item.choice.copy or (former or item).copy
    old = old if old and old.exists else None
    action: messages.Action = "create" if old is None else "update" if item.choice.copy else "replace"
    fields = _of_node(item.node, old, action) if item.node else _of_resource(item, old, bool(inside))
    change = _entry(item, action, old, fields)
    if former and old:
        change["is_retained"] = former.is_retained
        change["causes"].append("the stack around it is replaced")
    elif old:
        change["causes"] += _node_causes(item.node, old) if item.node else _causes(item, old, fields)
    elif item.resource and item.resource.external_id is not None:
        change["causes"].append("it is external, so it is only recorded")
    if item.resource and not item.resource.is_certain:
        _leave_to_its_condition(change, old)
    if change["action"] != "update":
        return change
    is_acted_on = item.choice.change is not Change.NOTHING
    if item.desired and isinstance(item.desired.binding.type, NestedType) and not (is_acted_on and item.is_certain):
        known = [field for field in fields if not field["is_unknown"]]
        change["is_certain"] = bool(change["causes"] or known) or any(one["is_certain"] for one in inside)
    if item.may_have_spares:
        change["causes"].append("spare members may come and go, to keep enough in service")
    return change if is_acted_on or fields or change["causes"] or inside or item.has_unknown_content else None


def _leave_to_its_condition(change: messages.ResourceChange, old: Copy | None) -> None:
    """The most that can happen is a delete, unless that would leave in place what a replacement would not."""
    change["causes"].append("its condition is known only after apply")
    change["is_certain"] = False
    is_retained = old is not None and old.details.deletion_policy.startswith("Retain")
    if old and not (change["action"] == "replace" and is_retained):
        change["action"], change["is_retained"] = "delete", is_retained


def _entry(
    item: Planned, action: messages.Action, old: Copy | None, fields: list[messages.FieldChange]
) -> messages.ResourceChange:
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


def _of_resource(item: Planned, old: Copy | None, has_changes_inside: bool) -> list[messages.FieldChange]:
    resource, desired = _asked_for(item)
    details = old.details if old and not old.details.node else Details()
    found = list(_of_definition(resource, old))
    if resource.external_id is None:  # or its properties are not used
        if old and old.implementation == desired.binding.implementation:
            found += _of_changed_properties(item.choice, desired, details, has_changes_inside)
        else:
            found += _of_properties(desired, {}, _worth_showing(desired), details)
    secrecy = joined(details.metadata_secrecy, desired.metadata_secrecy)
    found += differences(("metadata",), details.metadata, desired.metadata, secrecy)
    forcing = {("properties", name) for name in item.choice.forced_by}
    return [field_change(one, one.path[:2] in forcing) for one in found]


def _of_changed_properties(
    choice: Choice, desired: Desired, details: Details, has_changes_inside: bool
) -> Iterator[Difference]:
    before = choice.old or choice.observed or details.properties
    if choice.observed is not None and same(before, desired.properties):  # only the record is behind
        before = details.properties
    yield from _of_properties(desired, before, desired.properties, details)
    name = _passed_on(desired.binding.type)
    is_told_inside = has_changes_inside and name not in choice.forced_by
    if name and not is_told_inside and not same(before.get(name), new := desired.properties.get(name)):
        is_unknown = holds_unknown(new)
        yield Difference(("properties", name), CONTENT, None if is_unknown else OTHER_CONTENT, is_unknown)


def _of_definition(resource: ResourceBlueprint, old: Copy | None) -> Iterator[Difference]:
    borrowed_id = old.physical_id if old and old.details.is_external else None
    yield from differences(("external_id",), borrowed_id, resource.external_id, False)
    if old:
        yield from differences(("type",), old.type_name, resource.definition.type_name, False)
        before, after = ((own.deletion_policy, own.replace_policy) for own in (old.details, resource))
        yield from differences(("deletion_policy",), before[0], after[0], False)
        if len(set(before)) > 1 or len(set(after)) > 1:  # or else the one follows the other
            yield from differences(("update_replace_policy",), before[1], after[1], False)


def _worth_showing(desired: Desired) -> dict[str, Any]:
    """Of a new resource's properties: those that do not have their defaults."""
    fields, is_operation = desired.binding.type.properties, desired.binding.implementation == OPERATION_STEP
    return {
        name: value
        for name, value in desired.properties.items()
        if not (name in fields and same(fields[name].default, value))
        and (not is_operation or (name in _OF_A_NEW_OPERATION and value))
    }


def _passed_on(kind: ResourceType) -> str | None:
    """The property that holds a group's member or a nested template's text. Only they know what in it is hidden."""
    if isinstance(kind, IncludingType):
        return kind.template_property if kind.holds_text else None
    return kind.passed_on if isinstance(kind, GroupType) else None


def _of_properties(
    desired: Desired, before: dict[str, Any], after: dict[str, Any], details: Details
) -> Iterator[Difference]:
    secrecy, left_out = joined(details.secrecy, desired.secrecy), _passed_on(desired.binding.type)
    if details.before_failure:
        secrecy = joined(secrecy, details.before_failure[1])
    old, new = (
        {name: value for name, value in side.items() if name != left_out and value is not None}
        for side in (before, after)
    )
    return differences(("properties",), old, new, dict.fromkeys(old | new, True) if secrecy is True else secrecy)


def _causes(item: Planned, old: Copy, fields: list[messages.FieldChange]) -> Iterator[str]:
    (resource, _), choice = _asked_for(item), item.choice
    if choice.cause:
        yield choice.cause
    if (external_id := resource.external_id) not in (None, UNKNOWN, old.physical_id):
        yield f"it is not the object {external_id}, so the update would fail here"
    elif item.change == REPLACED:
        if not any(field["forces_replacement"] for field in fields):
            yield from (f"{name} forces it" for name in choice.forced_by)
        yield from _of_replacement(item, old)
    elif item.change != UNCHANGED:
        if wrong := ailment(old):
            yield wrong
        elif choice.observed is not None and not same(choice.observed, old.details.properties):
            yield "it has drifted"


def _of_replacement(item: Planned, old: Copy) -> Iterator[str]:
    resource, desired = _asked_for(item)
    implementations = old.implementation, desired.binding.implementation
    if implementations[0] == implementations[1]:
        can_tell = not (item.is_retained or holds_unknown(desired.properties))
        if can_tell and desired.binding.type.must_delete_first(old.details.properties, desired.properties):
            yield "the old one is deleted first"
    elif old.type_name == resource.definition.type_name:
        before, after = ("a template" if name == TEMPLATE else name for name in implementations)
        yield f"it was made as {before}, and its type now stands for {after}"
    if not item.is_retained and resource.replace_policy.startswith("Retain"):
        yield "the old one is deleted, since it was stored without the policy to retain it"


def _of_node(node: NodeChange, old: Copy | None, action: messages.Action) -> list[messages.FieldChange]:
    if old is None or old.details.node is None:
        retyped = differences(("type",), old.type_name, node.spec["type"], False) if old else ()
        return [field_change(one) for one in (*retyped, *node_differences.of_new_node(node.spec))]
    found = node_differences.of_changed_node(old.details.node, node.differences)
    return [field_change(one, forces and action == "replace") for one, forces in found]


def _node_causes(node: NodeChange, old: Copy) -> Iterator[str]:
    if (record := old.details.node) is None:
        yield "its type changes"
    elif old.details.is_marked or record["is_leaving"]:
        yield ailment(old) or "it is undeployed"
    elif not record["is_deployed"] and node.change != REPLACED:
        yield "its deployment goes on where it stopped"
    if needed := node.differences.get("dependencies"):
        yield f"it requires {', '.join(dict.fromkeys(needed))}, which is replaced or deleted"
