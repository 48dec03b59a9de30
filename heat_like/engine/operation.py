"""What the steps of one run share."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from heat_like.db.store import StoreError
from heat_like.engine.effects import Effects
from heat_like.engine.ledger import Ledger
from heat_like.engine.runtime import Runtime, StackView, type_of
from heat_like.engine.tree import Tree
from heat_like.engine.walk import StepFailure
from heat_like.errors import HeatLikeError
from heat_like.plan.stacks import StackPlan
from heat_like.records import COMPLETE, DELETE, FAILED, IN_PROGRESS, Copy, Goal, Stack
from heat_like.resources.contract import NotYet, StepFailed
from heat_like.secrecy import scrubbed
from heat_like.template.problems import TemplateError
from heat_like.template.source import Where


@dataclass
class OpenStack:
    """A stack that this run has opened, with its plan."""

    stack: Stack
    plan: StackPlan
    view: StackView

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
    opened: dict[str, OpenStack] = field(default_factory=dict)
    new_imports: set[str] = field(default_factory=set)

    def failure(self, copy: Copy, action: str, cause: str, where: Where | None = None) -> StepFailure:
        path, stack = [copy.name], self.ledger.stacks[copy.stack_id]
        while stack.parent_id:
            path.append(str(stack.parent_resource))
            stack = self.ledger.stacks[stack.parent_id]
        place = ".".join(f"resources.{name}" for name in reversed(path)) + (
            f", at {where.file_and_line}" if where else ""
        )
        return StepFailure(f"Resource {action} failed: {cause} (in {place})")

    def run_here(self, copy: Copy, action: str, previous: dict[str, Any] | None = None) -> str | None:
        """Carry out a step of a type without effects. Gives its error."""
        details, step = copy.details, self.runtime.step_of(copy)
        step.previous, step.neighbour = previous, lambda physical_id, name: self._neighbour(copy, physical_id, name)
        self.ledger.set_copy(copy, action, IN_PROGRESS)
        try:
            progress = getattr(type_of(copy), action.lower())(step)
            if isinstance(progress, NotYet):
                raise StepFailed("a type without effects cannot wait")
            copy.physical_id = progress.physical_id or copy.physical_id
            details.data = details.data if progress.data is None else progress.data
        except Exception as error:
            if is_transient(error):
                raise
            cause = scrubbed(describe(error), details.properties, details.secrecy)
            self.ledger.set_copy(copy, action, FAILED, cause)
            return cause
        self.ledger.set_copy(copy, action, COMPLETE)
        if action == DELETE:
            self.ledger.remove(copy)
        return None

    def _neighbour(self, reader: Copy, physical_id: str, attribute: str) -> Any:
        near = (self.ledger.by_id.get(needed) for needed in reader.requires)
        runtime, copy = self.runtime, None
        for candidates in (near, self.ledger.by_id.values()):
            copy = copy or next((other for other in candidates if other and other.physical_id == physical_id), None)
        if copy is None:
            with runtime.store.read() as rows:
                project = self.ledger.root.project
                if (copy := rows.copy_by_physical_id(project, physical_id)) and (
                    stack := rows.stack(project, copy.stack_id)
                ):
                    runtime = Runtime(Tree(stack), runtime.store, runtime.settings)
        if copy is None or attribute not in (kind := type_of(copy)).attributes:
            return None
        value, hidden = runtime.attribute(copy, kind, attribute)
        reader.details.read_hidden |= hidden
        return value


def describe(error: Exception) -> str:
    """An error as one cause in a status reason."""
    if isinstance(error, TemplateError):
        return "; ".join(problem.brief() for problem in error.problems[:5])
    return str(error) if isinstance(error, StepFailed | HeatLikeError) else f"{type(error).__name__}: {error}"


def is_transient(error: Exception) -> bool:
    """A failure of the database says nothing about a resource: the run starts again from its rows."""
    return isinstance(error, StoreError)
