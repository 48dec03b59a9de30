"""The rows that a run starts from."""

from dataclasses import dataclass, field, replace
from typing import Self

from heat_like.db.reader import Reader
from heat_like.db.store import Store
from heat_like.engine.runs.ledger import Ledger
from heat_like.engine.stacks.stored_inputs import imported_names
from heat_like.records import Goal, Intent, Pause, Stack


@dataclass
class Outset:
    """`tables_in_use` is as `Reader.tables_in_use` gives it."""

    goal: Goal
    ledger: Ledger
    tables_in_use: set[str]
    intents: list[Intent] = field(default_factory=list)
    pauses: list[Pause] = field(default_factory=list)

    @classmethod
    def read(cls, rows: Reader, goal: Goal, store: Store) -> Self:
        ledger, in_use = Ledger.read(rows, goal.root_id, store.vault.digest), rows.tables_in_use(goal.root_id)
        intents = rows.intents(goal.root_id) if "intents" in in_use else []
        return cls(goal, ledger, in_use, intents, rows.pauses(goal.root_id) if "pauses" in in_use else [])

    @classmethod
    def of_new(cls, root: Stack, goal: Goal, store: Store) -> Self:
        """What `read` would give after the request that makes this stack."""
        in_use = {"imports"} if imported_names(root.definition) else set()
        return cls(replace(goal), Ledger(replace(root), store.vault.digest), in_use)
