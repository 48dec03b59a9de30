"""What the steps of one run share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from heat_like.db.errors import StoreError
from heat_like.engine.runs.causes import Causes, place_of, where_of
from heat_like.engine.runs.effects import Effects
from heat_like.engine.runs.ledger import Ledger
from heat_like.engine.runs.pauses import Pauses
from heat_like.engine.runs.walk import Gate, StepFailure
from heat_like.engine.stacks.runtime import Runtime, StackView, type_of
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import IN_PROGRESS, Copy, Goal, Stack
from heat_like.resources.contract import NotYet, describe
from heat_like.secrecy import scrubbed
from heat_like.template.loading.source import Where


@dataclass
class OpenStack:
    """A stack that this run has opened, with its plan and the names of its resources."""

    stack: Stack
    plan: StackPlan
    view: StackView
    names: Collection[str]
    # By name: the operations that followed it when the run first replaced something.
    followers: dict[str, list[Copy]] | None = None

    @cached_property
    def wanted(self) -> dict[str, set[str]]:
        """The attributes of each resource that other resources read."""
        wanted: dict[str, set[str]] = {}
        for resource in self.plan.blueprint.resources.values():
            for read in resource.reads:
                wanted.setdefault(str(read.target), set()).update(map(str, read.known_path[:1]))
        return wanted


@dataclass
class Operation:
    goal: Goal
    ledger: Ledger
    effects: Effects
    runtime: Runtime
    pauses: Pauses
    opened: dict[str, OpenStack] = field(default_factory=dict)
    new_imports: set[str] = field(default_factory=set)
    # The ends of the nested stacks in progress that have timeouts of their own.
    deadlines: dict[str, float] = field(default_factory=dict)
    # Lets one replacement at a time undo the operations that follow it.
    undoing: Gate = field(default_factory=lambda: Gate(1))

    @cached_property
    def workers(self) -> Gate:
        """For the TOSCA nodes of the whole tree."""
        return Gate(self.runtime.settings.tosca.workers)

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.ledger, self.goal)

    def failure(
        self, copy: Copy, action: str, cause: str, where: Where | None = None, error: Exception | None = None
    ) -> StepFailure:
        """An `error` in a template knows its own place, and the `cause` names that already."""
        self.causes.note(copy, action, cause, where or where_of(error))
        place = place_of(self.ledger.path(copy.stack_id, copy.name))
        place += f", at {where.file_and_line}" if where else ""
        return StepFailure(f"Resource {action} failed: {cause} (in {place})")

    def run_here(self, copy: Copy, action: str, previous: dict[str, Any] | None = None) -> str | None:
        """Begin a step of a type without effects. Gives its error; if it has to wait, it is in flight."""
        self.ledger.set_copy(copy, action, IN_PROGRESS)
        return self._visit(copy, action.lower(), previous)

    def poll_held(self, copy: Copy) -> str | None:
        """Gives the step's error; if it has to wait further, it is still in flight."""
        intent = self.effects.in_flight[copy.id]
        return self._visit(
            copy, "cancel" if intent.abort_reason else f"poll_{intent.action.lower()}", None, intent.abort_reason
        )

    def _visit(self, copy: Copy, method: str, previous: dict[str, Any] | None, error: str | None = None) -> str | None:
        details, step = copy.details, self.runtime.step_of(copy)
        step.previous = previous
        try:
            if progress := getattr(type_of(copy), method)(step):
                copy.physical_id = progress.physical_id or copy.physical_id
                details.data = details.data if progress.data is None else progress.data
        except Exception as failure:
            if is_transient(failure):
                raise
            progress, error = None, error or scrubbed(describe(failure), details.properties, details.secrecy)
        if isinstance(progress, NotYet):
            waiting_for = progress.waiting_for and scrubbed(progress.waiting_for, details.properties, details.secrecy)
            self.effects.hold(copy, waiting_for, progress.after)
            if progress.data is not None:
                self.ledger.save(copy)
            return None
        if copy.id in self.effects.in_flight:
            self.effects.release(copy.id)
        self.ledger.end_step(copy, copy.action, error)
        return error


def is_transient(error: Exception) -> bool:
    """A failure of the database says nothing about a resource: the run starts again from its rows."""
    return isinstance(error, StoreError)
