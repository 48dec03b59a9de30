"""Steps that stand still before or after they act: at a hook, or between two batches."""

import time
import uuid

from heat_like.db.writer import Writer
from heat_like.engine.runs.ledger import Ledger
from heat_like.engine.runs.walk import Task
from heat_like.records import Copy, Pause


class Pauses:
    """A task that waits here is resumed by the pause's id."""

    def __init__(self, ledger: Ledger, goal_number: int, stored: list[Pause]) -> None:
        self._ledger, self._goal_number = ledger, goal_number
        self._by_key = {(one.stack_id, one.resource, one.key): one for one in stored if one.goal == goal_number}
        self.open = {pause.id: pause for pause in self._by_key.values() if not pause.is_over}
        self._stored = [pause.id for pause in stored]
        self._outdated = [pause.id for pause in stored if pause.goal != goal_number]
        self._changed: dict[str, Pause] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._changed)

    def hook(self, copy: Copy, hook: str) -> Task:
        # Every copy of a name is deleted by itself, but a replacement goes on with the hooks of what it replaces.
        key = f"{hook} {copy.id}" if hook.endswith("delete") else hook
        if (pause := self.find(copy, key)) is None:
            pause = self.add(copy, key, hook, f"the hook {hook} to be cleared", None)
            action = hook.partition("-")[2].upper()
            self._ledger.note(copy, copy.action, copy.status, f"{action} paused until Hook {hook} is cleared")
        if not pause.is_over:
            yield pause.id

    def rest(self, copy: Copy, key: str, seconds: float) -> Task:
        """With no seconds, it only finishes a rest that an earlier run began."""
        pause = self.find(copy, key)
        if pause is None and seconds > 0:
            pause = self.add(copy, key, None, f"the pause of {seconds:g} s between batches", time.time() + seconds)
        if pause and not pause.is_over:
            yield pause.id

    def end(self, pause_id: str) -> None:
        if (pause := self.open.pop(pause_id, None)) is None:
            return
        pause.is_over, self._changed[pause.id] = True, pause
        if pause.hook and (copy := self._ledger.current(self._ledger.stacks[pause.stack_id], pause.resource)):
            self._ledger.note(copy, copy.action, copy.status, f"Hook {pause.hook} is cleared")

    def write(self, rows: Writer, *, is_last: bool) -> None:
        rows.delete(Pause, self._stored if is_last else [*self._outdated, *self._changed])
        rows.insert([] if is_last else list(self._changed.values()))
        self._outdated, self._changed = [], {}

    def find(self, copy: Copy, key: str) -> Pause | None:
        return self._by_key.get((copy.stack_id, copy.name, key))

    def add(self, copy: Copy, key: str, hook: str | None, waiting_for: str, until: float | None) -> Pause:
        place = (copy.stack_id, copy.name, key)
        pause = Pause(str(uuid.uuid4()), copy.root_id, self._goal_number, *place, hook, waiting_for, time.time(), until)
        self._by_key[place] = self.open[pause.id] = self._changed[pause.id] = pause
        self._stored.append(pause.id)
        return pause
