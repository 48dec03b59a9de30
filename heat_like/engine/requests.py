"""Requests that change a stack. Each is checked, then committed as a new goal; none needs a lease."""

import re
import time
import uuid

from heat_like.db.reader import Reader
from heat_like.db.store import Store
from heat_like.db.writer import Writer
from heat_like.engine import stored_inputs
from heat_like.engine.ledger import move_stack
from heat_like.engine.messages import Accepted, StackOptions
from heat_like.engine.owner import Owner
from heat_like.engine.queries import event_id, find_stack
from heat_like.engine.run import deadline_for
from heat_like.errors import HeatLikeError
from heat_like.plan.changes import same
from heat_like.plan.check import check_tree
from heat_like.plan.inputs import Inputs, StackSource, read_inputs
from heat_like.plan.stacks import StackPlan
from heat_like.records import CREATE, DELETE, IN_PROGRESS, UPDATE, Goal, Stack
from heat_like.settings import Settings
from heat_like.template.problems import INVALID, MALFORMED, Problem, Report

_STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,254}")
_LONGEST_TIMEOUT_MINS, _LONGEST_TAG = 1_000_000, 80


class Requests:
    def __init__(self, store: Store, settings: Settings, owner: Owner) -> None:
        self._store, self._settings, self._owner = store, settings, owner

    def new_stack(self, project: str, name: str) -> Stack:
        if not _STACK_NAME.fullmatch(name):
            rule = "a letter, then at most 254 letters, digits, dots, hyphens and underscores"
            raise HeatLikeError(f'"{name}" cannot name a stack: a name is {rule}', INVALID)
        stack_id = str(uuid.uuid4())
        return Stack(stack_id, name, project, stack_id, time.time())

    def root(self, rows: Reader, project: str, name_or_id: str) -> Stack:
        stack = find_stack(rows, project, name_or_id, deleted=False)
        if stack.parent_id:
            raise HeatLikeError(f"{stack.name} is a nested stack: change it through its root stack", "NotSupported")
        return stack

    def check(
        self, stack: Stack, source: StackSource, options: StackOptions, report: Report
    ) -> tuple[Inputs, StackPlan]:
        """Raise unless the stack can become what the request says."""
        store, limits, is_new = self._store, self._settings.limits, stack.definition.template is None
        existing = None
        if options.get("existing") and not is_new:
            existing = stored_inputs.unpack(stack.definition, store, limits)
            for name in options.get("clear_parameters", ()):
                existing.environment.parameters.pop(name, None)
        if (inputs := read_inputs(source, limits, report, existing)) is None:
            report.raise_errors()
        assert inputs is not None
        surroundings = stored_inputs.surroundings_of(stack, inputs.files, store, self._settings)
        allows_local = self._settings.service.allow_local_types
        plan = check_tree(inputs, stored_inputs.identity_of(stack), surroundings, allows_local, report)
        report.raise_errors()
        if not is_new:
            self._check_immutable(stack, plan, report)
        return inputs, plan

    def create(self, project: str, name: str, source: StackSource, options: StackOptions) -> Accepted:
        stack, report = self.new_stack(project, name), Report()
        _apply_options(stack, options)
        texts = self._redefine(stack, *self.check(stack, source, options, report))
        goal = Goal(
            stack.id, CREATE, deadline_for(stack, CREATE, self._settings), rolls_back=not stack.disable_rollback
        )
        with self._store.write() as rows:
            if rows.stack(project, name):
                raise HeatLikeError(f"The Stack ({name}) already exists.", "StackExists")
            self._owner.lease(goal)
            self._store_definition(rows, stack, texts)
            rows.add_events([move_stack(stack, CREATE, IN_PROGRESS)])
            rows.insert([stack])
            rows.insert([goal])
        self._owner.attend(goal)
        return _accepted(stack, None, report, options)

    def update(self, project: str, name_or_id: str, source: StackSource, options: StackOptions) -> Accepted:
        while True:
            with self._store.read() as rows:
                stack = self.root(rows, project, name_or_id)
            checked_against, report = stack.definition, Report()
            inputs, plan = self.check(stack, source, options, report)
            texts = self._redefine(stack, inputs, plan)
            with self._store.write() as rows:
                latest = self.root(rows, project, stack.id)
                if latest.definition != checked_against:
                    continue  # another request, or a rollback, came between
                latest.definition, latest.description, latest.updated_at = (
                    stack.definition,
                    stack.description,
                    time.time(),
                )
                _apply_options(latest, options)
                self._store_definition(rows, latest, texts)
                goal, marker = self._set_goal(rows, latest, UPDATE)
            self._owner.attend(goal)
            return _accepted(latest, marker, report, options)

    def delete(self, project: str, name_or_id: str) -> Accepted:
        with self._store.write() as rows:
            stack = self.root(rows, project, name_or_id)
            for export, importer in rows.importers(stack).items():
                message = f'{stack.name} cannot be deleted while the stack {importer} imports its export "{export}"'
                raise HeatLikeError(message, "ActionInProgress")
            rows.replace_exports(stack, [])
            goal, marker = self._set_goal(rows, stack, DELETE)
        self._owner.attend(goal)
        return _accepted(stack, marker)

    def cancel(self, project: str, name_or_id: str, rollback: bool) -> Accepted:
        with self._store.write() as rows:
            stack = self.root(rows, project, name_or_id)
            if stack.status != IN_PROGRESS or stack.action not in (CREATE, UPDATE):
                message = f"Only a create or an update in progress can be cancelled, and {stack.name} is {stack.state}"
                raise HeatLikeError(message, "NotSupported")
            goal = rows.goal(stack.id)
            goal.number += 1
            goal.stop_reason, goal.rolls_back = f"Stack {stack.action} cancelled", rollback
            self._owner.lease(goal)
            rows.update([goal])
            marker = rows.last_event_number(stack.id)
        self._owner.attend(goal)
        return _accepted(stack, marker)

    def resume(self, project: str, name_or_id: str) -> Accepted:
        """Take over the operation of a process that has died. The time for which nothing ran does not count."""
        with self._store.write() as rows:
            stack = rows.root(find_stack(rows, project, name_or_id).root_id)
            goal = rows.goal(stack.id)
            if is_taken := goal.is_pending and self._owner.lease(goal):
                goal.deadline = deadline_for(stack, goal.action, self._settings)
                rows.update([goal])
            marker = rows.last_event_number(stack.id)
        if is_taken:
            self._owner.attend(goal)
        return _accepted(stack, marker)

    def _redefine(self, stack: Stack, inputs: Inputs, plan: StackPlan) -> dict[str, str]:
        stack.definition, texts = stored_inputs.pack(inputs, plan.scope, self._store)
        stack.description = inputs.template.description
        return texts

    def _store_definition(self, rows: Writer, stack: Stack, texts: dict[str, str]) -> None:
        imported = stored_inputs.imported_names(stack.definition)
        for name in imported:
            if rows.export(stack.project, name) is None:
                raise HeatLikeError(f'the stack that exported "{name}" has just withdrawn it', INVALID)
        rows.record_imports(stack.id, imported)
        rows.add_contents(texts)

    def _set_goal(self, rows: Writer, stack: Stack, action: str) -> tuple[Goal, int | None]:
        goal, marker = rows.goal(stack.id), rows.last_event_number(stack.id)
        goal.number += 1
        goal.action, goal.is_pending, goal.stop_reason, goal.cause = action, True, None, ""
        goal.deadline, goal.rolls_back = deadline_for(stack, action, self._settings), not stack.disable_rollback
        self._owner.lease(goal)
        rows.add_events([move_stack(stack, action, IN_PROGRESS)])
        rows.update([stack])
        rows.update([goal])
        return goal, marker

    def _check_immutable(self, stack: Stack, plan: StackPlan, report: Report) -> None:
        old = stack.definition.parameters
        for name, parameter in plan.scope.template.parameters.items():
            if parameter.immutable and name in old and not same(old[name], plan.scope.parameters[name]):
                message = f'parameter "{name}" is immutable, and this update would change it'
                report.error(Problem(message, parameter.where, "ImmutableParameterModified", on_key=True))
        report.raise_errors()


def _apply_options(stack: Stack, options: StackOptions) -> None:
    stack.timeout_mins = options.get("timeout_mins", stack.timeout_mins)
    stack.disable_rollback = options.get("disable_rollback", stack.disable_rollback)
    stack.tags = options.get("tags", stack.tags)
    if not 0 <= (stack.timeout_mins or 0) <= _LONGEST_TIMEOUT_MINS:
        raise HeatLikeError(f"a timeout is 0 to {_LONGEST_TIMEOUT_MINS} minutes", MALFORMED)
    if any("," in tag or len(tag) > _LONGEST_TAG for tag in stack.tags):
        raise HeatLikeError(f"a tag has at most {_LONGEST_TAG} characters, and no comma", MALFORMED)


def _accepted(
    stack: Stack, marker: int | None, report: Report | None = None, options: StackOptions | None = None
) -> Accepted:
    warnings = report.warnings if report and options and options.get("with_warnings") else []
    return {
        "id": stack.id,
        "stack_name": stack.name,
        "event_marker": None if marker is None else event_id(stack.root_id, marker),
        "is_run_here": True,
        "warnings": [warning.render("warning") for warning in warnings],
    }
