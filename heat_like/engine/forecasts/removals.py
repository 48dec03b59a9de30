"""What the cleanup of an update would delete, and what it would leave in place."""

from heat_like.engine.forecasts.foresight import Planned
from heat_like.engine.stacks.runtime import Runtime
from heat_like.plan.choices.changes import is_same_object
from heat_like.plan.choices.nodes import DELETED
from heat_like.records import Copy


def removals(runtime: Runtime, item: Planned, copies: list[Copy]) -> list[Planned]:
    """What is nested in the item's present copy, if that goes, and the name's further copies with what is in them.

    It also sets the item's `copy` to the one that goes, and `is_retained`.
    """
    kept, is_named, is_forgotten = item.choice.copy, item.change != DELETED, item.is_retained
    going = [copy for copy in copies if copy is not kept and copy.exists and not (kept and is_same_object(copy, kept))]
    planned = []
    if kept is None and going:
        item.copy = going.pop(0)
        item.is_retained = is_forgotten or _is_retained(item.copy, is_named)
        planned += _inside(runtime, item)
    for copy in going:
        spare = Planned(item.path, DELETED, item.stack, copy, is_spare=True)
        spare.is_retained = is_forgotten or _is_retained(copy, is_named)
        spare.causes.append("an unfinished update has left this second one")
        planned += [spare, *_inside(runtime, spare)]
    return planned


def oldest_first(stored: dict[str, list[Copy]]) -> list[tuple[str, list[Copy]]]:
    return sorted(stored.items(), key=lambda named: named[1][0].created_at)


def _inside(runtime: Runtime, holder: Planned) -> list[Planned]:
    child = runtime.tree.stack(holder.copy.child_id) if holder.copy and holder.copy.child_id else None
    planned = []
    for name, copies in oldest_first(runtime.tree.names(child)) if child else ():
        item = Planned([*holder.path, name], DELETED, child, copies[0], is_retained=holder.is_retained)
        planned += [item, *removals(runtime, item, copies)]
    for item in planned:
        item.is_certain, item.is_spare = holder.is_certain, item.is_spare or holder.is_spare
    return planned


def _is_retained(copy: Copy, is_named: bool) -> bool:
    details = copy.details
    return details.is_external or (details.replace_policy if is_named else details.deletion_policy).startswith("Retain")
