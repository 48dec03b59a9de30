"""Requests that bring a template and change nothing: validate, preview and plan."""

from dataclasses import replace
from typing import Any

from heat_like.db.store import Store
from heat_like.engine import messages
from heat_like.engine.forecasts.forecaster import Forecaster
from heat_like.engine.forecasts.plan import plan_of
from heat_like.engine.messages import Context, StackOptions
from heat_like.engine.queries.views import planned_changes, stack_detail
from heat_like.engine.requests.checking import (
    Checker,
    apply_options,
    new_stack,
    require_awake,
    require_free,
    warnings_of,
)
from heat_like.engine.requests.goals import find_root
from heat_like.engine.stacks.logins import OptionalLogins
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.tree import Tree
from heat_like.plan.checking.summary import summarise
from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Settings
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.problems import Report


class Proposals:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._checker = store, settings, Checker(store, settings)

    def validate(self, context: Context, source: StackSource, show_nested: bool) -> dict[str, Any]:
        stack, report = new_stack(context, "validation"), Report(values_optional=True)
        logins = self._checker.logins_for(context, stack, source, OptionalLogins)
        inputs, plan = self._checker.check(context, stack, source, {}, report, logins)
        return summarise(inputs, plan, show_nested)

    def preview(
        self, context: Context, name: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Preview:
        tree = self._tree(context, name, "None" if is_new else None)
        root, runtime = tree.root, Runtime(tree, self._store, self._settings)
        inputs, plan = self._checker.check(context, root, source, options, Report())
        planned, _ = Forecaster(runtime, options.get("converge", False)).forecast(None if is_new else root, plan, [])
        apply_options(root, options)
        root.description = inputs.template.description
        return {"stack": stack_detail(root, plan.scope), "changes": planned_changes(root, planned)}

    def plan(
        self, context: Context, name: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Plan:
        tree, report = self._tree(context, name, UNKNOWN if is_new else None), Report()
        root, runtime = tree.root, Runtime(tree, self._store, self._settings)
        _, plan = self._checker.check(context, root, source, options, report)
        apply_options(asked := replace(root), options)
        require_awake(root)
        answer = plan_of(runtime, plan, asked, options, is_new)
        answer["notes"][:0] = warnings_of(report, options)
        return answer

    def _tree(self, context: Context, name: str, new_id: str | None) -> Tree:
        """The rows that a forecast starts from. With `new_id`, those of a stack that is yet to be made."""
        with self._store.read() as rows:
            if new_id is None:
                (tree := Tree(find_root(rows, context["project"], name))).load(rows)
                return tree
            require_free(rows, root := new_stack(context, name))
        root.id = root.root_id = new_id
        return Tree(root)
