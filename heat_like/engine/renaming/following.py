"""A renamed resource goes by whichever of its names a template has, so that going back destroys nothing either."""

from collections.abc import Collection, Mapping

from heat_like.db.store import Store
from heat_like.engine.renaming.rows import move_rows
from heat_like.engine.runs.ledger import Ledger
from heat_like.records import ROLLBACK, Copy, Goal, Stack, amended


def follow_template(ledger: Ledger, store: Store, goal: Goal, stack: Stack, wanted: Collection[str]) -> None:
    """Call this as a stack is opened, with the names of its resources."""
    if stack.definition.renamed:  # a snapshot or a rollback has brought back a definition from after a rename
        stack.definition = amended(stack.definition, renamed={})
        ledger.save_stack(stack)
    is_undoing = goal.action == ROLLBACK
    if moves := moves_for(ledger.names(stack), wanted, goal.last_good_number if is_undoing else None):
        move_rows(ledger, store, stack, moves, goal.number - 1)
        for old, new in moves.items() if is_undoing else ():
            ledger.names(stack)[new][0].details.owed_name = old


def moves_for(stored: Mapping[str, list[Copy]], wanted: Collection[str], back_to: int | None = None) -> dict[str, str]:
    """From present names to those that a template with the `wanted` names has for the same resources.

    A rollback goes `back_to` the names at the end of that goal. The update after it takes up the renames again.
    """
    renamed = {
        copy.name: copy.details for named in stored.values() for copy in reversed(named) if copy.details.former_names
    }
    moves: dict[str, str] = {}

    def is_free(name: str) -> bool:
        return name in moves or not any(copy.exists for copy in stored.get(name, ()))

    for name, details in renamed.items():
        since = (old for goal, old in details.former_names or () if back_to is not None and goal >= back_to)
        if (due := details.owed_name if back_to is None else next(since, None)) and due != name and due in wanted:
            moves[name] = due
    if back_to is None:
        moves = {old: new for old, new in moves.items() if is_free(new)}
    # Any other that the template lacks takes the latest of its former names that the template has.
    taken = set(moves.values())
    for name, details in renamed.items():
        earlier = (old for _, old in reversed(details.former_names or ()) if old in wanted and old not in taken)
        if name not in wanted and name not in moves and (found := next(filter(is_free, earlier), None)):
            moves[name] = found
            taken.add(found)
    return moves
