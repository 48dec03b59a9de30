"""Requests that give a stack a template. Each is checked, then committed as a new goal; none needs a lease."""

import contextlib
import json
import time
from collections.abc import Callable
from typing import Any

from heat_like.db.codec import revived
from heat_like.db.writer import Writer
from heat_like.engine.forecasts.plan import refuse_destruction
from heat_like.engine.messages import Accepted, Context, StackOptions
from heat_like.engine.queries.transfer import read_export
from heat_like.engine.requests.checking import (
    Checker,
    apply_options,
    new_stack,
    require_awake,
    require_free,
    warnings_of,
)
from heat_like.engine.requests.goals import Answer, Goals, find_root
from heat_like.engine.requests.snapshots import find_snapshot
from heat_like.engine.runs.conclusion import deadline_for
from heat_like.engine.runs.ledger import write_state
from heat_like.engine.runs.outset import Outset
from heat_like.engine.stacks import stored_inputs
from heat_like.engine.stacks.logins import RequestLogins
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import Inputs, StackSource, read_inputs
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import ADOPT, CREATE, IN_PROGRESS, RESTORE, UPDATE, Definition, Goal, Stack, Terms, amended
from heat_like.template.problems import INVALID, Report


class _Overtaken(Exception):
    """Another request, or a rollback, came between the check of an update and its commit."""


class _HasLogins(Exception):
    """Renewing them asks a cloud, which no transaction may wait for."""


class Changes:
    def __init__(self, goals: Goals) -> None:
        self._goals, self._store, self._settings = goals, goals.store, goals.settings
        self._checker = Checker(goals.store, goals.settings)

    def create(self, context: Context, name: str, source: StackSource, options: StackOptions) -> Accepted:
        stack, report = new_stack(context, name), Report()
        apply_options(stack, options)
        logins = self._checker.logins_for(context, stack, source)
        inputs, plan = self._checker.check(context, stack, source, options, report, logins)
        texts = self._redefine(context, stack, logins, inputs, plan)
        goal = Goal(
            stack.id, CREATE, deadline_for(stack, CREATE, self._settings), rolls_back=not stack.disable_rollback
        )
        return _with_warnings(self._insert(context, stack, goal, texts, logins), report, options)

    def adopt(
        self, context: Context, name: str, data: dict[str, Any], source: StackSource, options: StackOptions
    ) -> Accepted:
        """A failed adoption is never rolled back: that would delete what may still belong to another stack."""
        stack, report, exported = new_stack(context, name), Report(), read_export(data)
        apply_options(stack, {"tags": data.get("tags") or [], **options})
        exported["files"] |= source.get("files", {})
        exported.setdefault("directory", source.get("directory", ""))
        if "template" in source:
            exported.setdefault("template", source["template"])
        base = read_inputs(exported, self._settings.limits, report)
        report.raise_errors()
        laid_over: Any = {key: value for key, value in source.items() if key != "template"}
        logins = self._checker.logins_for(context, stack, exported | source)
        inputs, plan = self._checker.check(context, stack, laid_over, options, report, logins, base)
        texts = self._redefine(context, stack, logins, inputs, plan)
        goal = Goal(stack.id, ADOPT, deadline_for(stack, ADOPT, self._settings))
        goal.terms.adoption = self._store.vault.digest(resources := json.dumps(data["resources"]))
        texts[goal.terms.adoption] = resources
        return _with_warnings(self._insert(context, stack, goal, texts, logins), report, options)

    def update(self, context: Context, name_or_id: str, source: StackSource, options: StackOptions) -> Accepted:
        while True:
            with contextlib.suppress(_Overtaken):
                return self._try_update(context, name_or_id, source, options)

    def _try_update(self, context: Context, name_or_id: str, source: StackSource, options: StackOptions) -> Accepted:
        with self._store.read() as rows:
            stack = find_root(rows, context["project"], name_or_id)
        checked_against, report = (stack.definition, stack.keyring), Report()
        logins = self._checker.logins_for(context, stack, source)
        inputs, plan = self._checker.check(context, stack, source, options, report, logins)
        if options.get("no_replace"):
            with self._store.read() as rows:
                (tree := Tree(find_root(rows, stack.project, stack.id))).load(rows)
            refuse_destruction(Runtime(tree, self._store, self._settings), plan, options)
        texts = self._redefine(context, stack, logins, inputs, plan)
        logins.renew()

        def change(rows: Writer) -> Accepted:
            latest = find_root(rows, stack.project, stack.id)
            if (latest.definition, latest.keyring) != checked_against:
                raise _Overtaken
            apply_options(latest, options)
            store_logins(rows, latest)
            terms = Terms(keeps_nodes=options.get("keeps_nodes", False), converges=options.get("converge", False))
            if options.get("no_replace"):
                terms.protects_before = rows.goal(latest.id).number + 1
            goal, marker = self._change(rows, latest, UPDATE, stack.definition, stack.description, texts, terms)
            return _with_warnings(self._goals.accepted(rows, latest, goal, marker), report, options)

        with logins.delegation() as store_logins:
            return self._goals.commit(context, change)

    def as_caller(self, context: Context, name_or_id: str, change: Callable[[Writer], Answer]) -> Answer:
        """Commit a change that sets a root stack's goal, and let its work use the caller's logins where it can.

        Those that the stack has may be of a user who has left.
        """
        keyed: list[Stack] = []

        def without_logins(rows: Writer) -> Answer:
            if (found := rows.stack(context["project"], name_or_id)) and found.keyring:
                keyed.append(found)
                raise _HasLogins
            return change(rows)

        with contextlib.suppress(_HasLogins):
            return self._goals.commit(context, without_logins)
        stack = keyed[0]
        logins = self._checker.logins_for(context, stack, {})
        logins.renew()

        def with_logins(rows: Writer) -> Answer:
            if (root := rows.stack(stack.project, stack.id)) and not root.deleted_at:
                store_logins(rows, root)
                rows.update([root])
            return change(rows)

        with logins.delegation(is_optional=True) as store_logins:
            return self._goals.commit(context, with_logins)

    def restore(self, rows: Writer, project: str, name_or_id: str, snapshot_id: str) -> Accepted:
        stack = find_root(rows, project, name_or_id)
        definition = revived(Definition, find_snapshot(rows, stack, snapshot_id).body.definition)
        description = stored_inputs.template_of(definition, self._store, self._settings.limits).description
        goal, marker = self._change(rows, stack, RESTORE, definition, description, {})
        return self._goals.accepted(rows, stack, goal, marker)

    def _insert(
        self, context: Context, stack: Stack, goal: Goal, texts: dict[str, str], logins: RequestLogins
    ) -> Accepted:
        def change(rows: Writer) -> Accepted:
            require_free(rows, stack)
            self._goals.lease(rows, goal)
            self._store_definition(rows, stack, texts)
            store_logins(rows, stack)
            write_state(rows, stack, goal.action, IN_PROGRESS)
            rows.insert([stack])
            rows.insert([goal])
            outsets[stack.id] = Outset.of_new(stack, goal, self._store)
            return self._goals.accepted(rows, stack, goal, None)

        outsets = self._goals.owner.outsets
        try:
            with logins.delegation() as store_logins:
                return self._goals.commit(context, change)
        except BaseException:
            outsets.pop(stack.id, None)
            raise

    def _change(
        self,
        rows: Writer,
        stack: Stack,
        action: str,
        definition: Definition,
        description: str,
        texts: dict[str, str],
        terms: Terms | None = None,
    ) -> tuple[Goal, int | None]:
        require_awake(stack)
        definition = amended(definition, first_names=stack.definition.first_names)
        stack.definition, stack.description, stack.updated_at = definition, description, time.time()
        self._store_definition(rows, stack, texts)
        return self._goals.set(rows, stack, action, terms)

    def _redefine(
        self, context: Context, stack: Stack, logins: RequestLogins, inputs: Inputs, plan: StackPlan
    ) -> dict[str, str]:
        """Give the stack's record its new definition. Gives the texts to store with it, by digest."""
        origin = stack.definition.origin
        stack.definition, texts = stored_inputs.pack(inputs, plan.scope, self._store)
        # They are stored because a type can come from a value that only the running stack knows.
        stack.definition.type_rules = dict(plan.site.rules.types)
        stack.definition.provider = plan.site.rules.provider
        stack.definition.ssh_access = logins.ssh_access
        stack.definition.origin, stack.description = context.get("origin", origin), inputs.template.description
        return texts

    def _store_definition(self, rows: Writer, stack: Stack, texts: dict[str, str]) -> None:
        imported = stored_inputs.imported_names(stack.definition)
        for name in imported:
            if rows.export(stack.project, name) is None:
                raise HeatLikeError(f'the stack that exported "{name}" has just withdrawn it', INVALID)
        rows.record_imports(stack.id, imported)
        rows.add_contents(stack.id, texts)


def _with_warnings(accepted: Accepted, report: Report, options: StackOptions) -> Accepted:
    return {**accepted, "warnings": warnings_of(report, options)}
