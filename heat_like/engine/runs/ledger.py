"""An owner's changes to a tree, gathered so that one transaction writes many steps."""

import json
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from heat_like.db.reader import Reader
from heat_like.db.store import Store
from heat_like.db.writer import Writer
from heat_like.engine.runs.notices import scaling_notice, stack_notice
from heat_like.engine.stacks.tree import Tree
from heat_like.records import (
    ADOPT,
    CHECK,
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    INIT,
    UPDATE,
    Copy,
    Event,
    Notice,
    Stack,
)
from heat_like.secrecy import masked_entries

STACK_TYPE = "OS::Heat::Stack"
STATE_CHANGED = "state changed"
_LONGEST_NAME = 255
_CHANGES = (CREATE, UPDATE, DELETE, ADOPT)


def unique_name(stack: Stack, resource: str, unique_id: str) -> str:
    """A name for what a resource makes, in Heat's form."""
    return f"{f'{stack.name}-{resource}'[: _LONGEST_NAME - 13]}-{unique_id[-12:]}"


def new_id() -> str:
    """A UUID of version 7. It starts with the time, so the rows of one commit are close in the indexes."""
    stamp, random = f"{int(time.time() * 1000):012x}", str(uuid.uuid4())
    return f"{stamp[:8]}-{stamp[8:]}-7{random[15:]}"


def write_state(rows: Writer, stack: Stack, action: str, status: str) -> None:
    """For a request. The caller writes the stack's own row."""
    rows.add_events([event := _move_stack(stack, action, status)])
    rows.add_notices([stack_notice(stack, event)])


def _move_stack(stack: Stack, action: str, status: str, reason: str = "") -> Event:
    """Put a stack into a state. Gives the event that says so."""
    reason = reason or f"Stack {action} {'started' if status == IN_PROGRESS else 'completed successfully'}"
    stack.action, stack.status, stack.reason = action, status, reason
    if action == DELETE and status == COMPLETE:
        stack.deleted_at = time.time()
    return stack_event(stack, action, status, reason)


def stack_event(stack: Stack, action: str, status: str, reason: str) -> Event:
    return Event(stack.root_id, stack.id, stack.name, STACK_TYPE, stack.id, action, status, reason, None, time.time())


class Ledger(Tree):
    def __init__(self, root: Stack, digest: Callable[[str], str]) -> None:
        super().__init__(root)
        self._digest = digest
        self._digests: dict[str, str] = {}
        self._last_properties: tuple[object, object, str] = (None, None, "")
        # New copies that `write` has held back.
        self._unbegun: dict[str, Copy] = {}
        # For each nested stack that an update has entered and not changed so far: what starts its update.
        self.resting: dict[str, Callable[[], None]] = {}
        self._forget_changes()

    @classmethod
    def read(cls, rows: Reader, root_id: str, digest: Callable[[str], str]) -> Self:
        stacks = {stack.id: stack for stack in rows.tree_stacks(root_id)}
        ledger = cls(stacks.get(root_id) or rows.root(root_id), digest)
        ledger.stacks |= stacks
        ledger._index(rows.tree_copies(root_id))
        return ledger

    @property
    def has_changes(self) -> bool:
        return bool(self._events or self._stacks or self._copies or self._removed or self._unbegun)

    def add_content(self, text: str) -> str:
        if text not in self._digests:
            self._digests[text] = self._digest(text)
            self._contents[self._digests[text]] = text
        return self._digests[text]

    def content(self, digest: str, store: Store) -> str:
        """It may not be committed yet."""
        return self._contents[digest] if digest in self._contents else store.content(digest)

    def add_stack(self, parent: Stack, resource: str) -> Stack:
        stack_id, name = self._nested_id_and_name(parent, resource)
        stack = Stack(
            stack_id, name, parent.project, parent.root_id, time.time(), parent.id, resource, parent.depth + 1
        )
        stack.creator, stack.timeout_mins = parent.creator, parent.timeout_mins
        self.stacks[stack.id] = self._stacks[stack.id] = stack
        self._new.add(stack.id)
        return stack

    def wake(self, stack_id: str) -> None:
        """Before any change in a stack: if it was resting, its update begins now."""
        if stack_id in self.resting:
            self.resting.pop(stack_id)()

    def save_stack(self, stack: Stack) -> None:
        self.wake(stack.id)
        self._stacks[stack.id] = stack

    def set_stack(self, stack: Stack, action: str, status: str, reason: str = "") -> None:
        self._events.append(event := _move_stack(stack, action, status, reason))
        self._notices.append(partial(stack_notice, stack, event))
        self.save_stack(stack)

    def note_stack(self, stack: Stack, action: str, status: str, reason: str) -> None:
        """Record an event, and leave the stack as it is."""
        self._events.append(stack_event(stack, action, status, reason))

    def announce_resize(self, group: Copy, status: str, message: str, details: dict[str, Any]) -> None:
        stack = self.stacks[group.stack_id]
        self._notices.append(
            partial(scaling_notice, stack, status, {"groupname": group.name, "message": message, **details})
        )

    def add_copy(self, stack: Stack, name: str, type_name: str, born: int, *, is_current: bool = True) -> Copy:
        self.wake(stack.id)
        copy = Copy(new_id(), stack.root_id, stack.id, name, type_name, time.time(), is_current=False, born=born)
        self.by_id[copy.id] = self._copies[copy.id] = copy
        self._new.add(copy.id)
        self.names(stack).setdefault(name, []).append(copy)
        if is_current:
            self.make_current(copy)
        return copy

    def make_current(self, copy: Copy) -> None:
        copies = self._by_name[copy.stack_id][copy.name]
        copies.sort(key=lambda other: other is not copy)
        for other in copies:
            if other.is_current != (other is copy):
                other.is_current = other is copy
                self.save(other)

    def save(self, copy: Copy) -> None:
        self.wake(copy.stack_id)
        self._copies[copy.id] = copy

    def set_requires(self, copy: Copy, requires: list[str]) -> None:
        if copy.requires != requires:
            if copy.exists:
                copy.details.once_required = sorted({*(copy.details.once_required or ()), *copy.requires})
            copy.requires = requires
            self.save(copy)

    def set_copy(self, copy: Copy, action: str, status: str, reason: str = STATE_CHANGED) -> None:
        details = copy.details
        if action == CHECK and status == FAILED:
            if not copy.exists or (copy.status == FAILED and copy.action in _CHANGES):
                details.failed_action = details.failed_action or (copy.action if copy.exists else CREATE)
        elif action in _CHANGES or (action == CHECK and status == COMPLETE):
            details.failed_action, details.is_marked = None, False
        copy.action, copy.status, copy.reason = action, status, reason
        copy.updated_at = self.note(copy, action, status, reason)
        self._copies[copy.id] = copy

    def end_step(self, copy: Copy, action: str, error: str | None) -> None:
        self.set_copy(copy, action, COMPLETE if error is None else FAILED, STATE_CHANGED if error is None else error)
        # One that has a hook left must stay listed, so that users can clear it.
        if error is None and action == DELETE and "post-delete" not in copy.details.delete_hooks:
            self.remove(copy)

    def set_nested(self, copy: Copy, action: str, status: str, reason: str = "") -> None:
        """Move a resource and its nested stack together. The resource's events enclose the stack's."""
        if status == IN_PROGRESS:
            self.set_copy(copy, action, status)
        self.set_stack(self.stacks[str(copy.child_id)], action, status, reason)
        if status != IN_PROGRESS:
            self.set_copy(copy, action, status, reason or STATE_CHANGED)

    def note(self, copy: Copy, action: str, status: str, reason: str) -> float:
        """Record an event, and leave the copy as it is."""
        self.wake(copy.stack_id)
        properties, secrecy, now = copy.details.properties, copy.details.secrecy, time.time()
        if self._last_properties[0] is not properties or self._last_properties[1] is not secrecy:
            self._last_properties = (properties, secrecy, json.dumps(masked_entries(properties, secrecy)))
        shown = self._last_properties[2]
        self._events.append(
            Event(
                copy.root_id,
                copy.stack_id,
                copy.name,
                copy.type_name,
                copy.physical_id,
                action,
                status,
                reason,
                shown,
                now,
            )
        )
        return now

    def remove(self, copy: Copy) -> None:
        self.wake(copy.stack_id)
        names = self._by_name[copy.stack_id]
        names[copy.name] = [other for other in names[copy.name] if other is not copy]
        if names[copy.name]:
            self.make_current(names[copy.name][0])
        else:
            del names[copy.name]
        del self.by_id[copy.id]
        self._copies.pop(copy.id, None)
        if not self._unbegun.pop(copy.id, None) and copy.id not in self._new:
            self._removed.append(copy.id)

    def write(self, rows: Writer, *, has_more: bool = False) -> None:
        """With `has_more`, a new resource whose turn has not come waits for a later write, so as to be written once."""
        if not has_more:
            self._new.update(self._unbegun)
            self._copies.update(self._unbegun)
            self._unbegun.clear()
        for copy in list(self._copies.values()) if has_more else ():
            if self._unbegun.pop(copy.id, None):
                self._new.add(copy.id)
            is_placeholder = copy.action == INIT and not copy.details.node
            if copy.id in self._new and is_placeholder and len(self._by_name[copy.stack_id][copy.name]) == 1:
                self._unbegun[copy.id] = self._copies.pop(copy.id)
        rows.add_contents(self.root.id, self._contents)
        rows.insert([stack for key, stack in self._stacks.items() if key in self._new])
        rows.update([stack for key, stack in self._stacks.items() if key not in self._new])
        rows.insert([copy for key, copy in self._copies.items() if key in self._new])
        rows.update([copy for key, copy in self._copies.items() if key not in self._new])
        rows.delete(Copy, self._removed)
        rows.add_events(self._events)
        rows.add_notices(make() for make in self._notices)
        self._forget_changes()

    def _nested_id_and_name(self, parent: Stack, resource: str) -> tuple[str, str]:
        return (stack_id := new_id()), unique_name(parent, resource, stack_id)

    def _forget_changes(self) -> None:
        self._contents: dict[str, str] = {}
        self._stacks: dict[str, Stack] = {}
        self._copies: dict[str, Copy] = {}
        self._new: set[str] = set()
        self._removed: list[str] = []
        self._events: list[Event] = []
        self._notices: list[Callable[[], Notice]] = []
