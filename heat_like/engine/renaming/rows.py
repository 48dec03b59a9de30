"""Moves the copies of resources from one name to another. Edges are by id, so they hold."""

import json
from collections.abc import Mapping

from heat_like.db.store import Store
from heat_like.engine.renaming.nodes import rename_in_program, rename_nodes
from heat_like.engine.runs.ledger import Ledger
from heat_like.plan.choices.changes import followed
from heat_like.records import COMPLETE, RENAME, Copy, Stack


def move(stored: dict[str, list[Copy]], moves: Mapping[str, str], goal: int) -> dict[str, str]:
    """In memory, and all at once, so that two can swap. Gives `moves` and the relationships whose ids change.

    Copies that are at a new name already are no longer current.
    """
    copies = [copy for named in stored.values() for copy in named]
    links = rename_nodes(copies, moves)
    for copy in copies:
        if follows := followed(copy.implementation, copy.details.properties):
            copy.details.properties = copy.details.properties | {"follows": [moves.get(one, one) for one in follows]}
    for old, named in [(old, stored.pop(old)) for old in moves]:
        for copy in named:
            copy.name, copy.details.owed_name = moves[old], None
            copy.details.former_names = [*(copy.details.former_names or ()), [goal, old]]
        for other in stored.get(moves[old], ()):
            other.is_current = False
        stored[moves[old]] = [*named, *stored.get(moves[old], ())]
    return {**moves, **links}


def move_rows(ledger: Ledger, store: Store, stack: Stack, moves: Mapping[str, str], goal: int) -> dict[str, str]:
    """As `move`, for the ledger to write. A nested stack keeps its own name, which its resources' names are made of."""
    stored = ledger.names(stack)
    names, targets, programs = move(stored, moves, goal), set(moves.values()), dict[str, str]()
    for copy in (copy for named in stored.values() for copy in named):
        record = copy.details.node
        if record and (digest := record["undeploy"]):
            if digest not in programs:
                rename_in_program(program := json.loads(ledger.content(digest, store)), names)
                programs[digest] = ledger.add_content(json.dumps(program))
            record["undeploy"] = programs[digest]
        if copy.name in targets and copy.child_id:
            (child := ledger.stacks[copy.child_id]).parent_resource = copy.name
            ledger.save_stack(child)
        if copy.name in targets or record or followed(copy.implementation, copy.details.properties):
            ledger.save(copy)
    for old, new in moves.items():
        ledger.note(stored[new][0], RENAME, COMPLETE, f"renamed from {old}")
    return names
