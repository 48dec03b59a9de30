"""Requests that bring a template and change nothing: validate, preview and plan."""

from dataclasses import replace
from typing import Any

from heat_like.db.store import Store
from heat_like.engine import messages
from heat_like.engine.logins import OptionalLogins
from heat_like.engine.messages import Context, StackOptions
from heat_like.engine.queries.plan import resource_changes, stack_differences
from heat_like.engine.queries.preview import Forecaster
from heat_like.engine.queries.views import planned_changes, stack_detail
from heat_like.engine.requests.checking import Checker, apply_options, new_stack, require_awake, require_free
from heat_like.engine.requests.goals import find_root
from heat_like.engine.runtime import Runtime
from heat_like.engine.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.plan.inputs import StackSource
from heat_like.plan.stacks import StackPlan
from heat_like.plan.summary import summarise
from heat_like.records import IN_PROGRESS
from heat_like.settings import Settings
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.problems import Report

_MOST_NAMED = 20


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
        planned, foresight = _forecaster(runtime, options).forecast(None if is_new else root, plan, [])
        notes = [warning.render("warning") for warning in report.warnings] if options.get("with_warnings") else []
        if not is_new and root.status == IN_PROGRESS:
            notes.append(f"The stack is {root.state}, so this plan starts from how far that has got.")
        return {
            "stack_name": root.name,
            "is_new": is_new,
            "resources": resource_changes(planned),
            "differences": stack_differences(None if is_new else runtime.view(root), foresight, asked),
            "notes": notes,
        }

    def _tree(self, context: Context, name: str, new_id: str | None) -> Tree:
        """The rows that a forecast starts from. With `new_id`, those of a stack that is yet to be made."""
        with self._store.read() as rows:
            if new_id is None:
                (tree := Tree(find_root(rows, context["project"], name))).load(rows)
                return tree
            require_free(rows, root := new_stack(context, name))
        root.id = root.root_id = new_id
        return Tree(root)


def _forecaster(runtime: Runtime, options: StackOptions) -> Forecaster:
    converges, keeps_nodes = options.get("converge", False), options.get("keeps_nodes", False)
    return Forecaster(runtime, converges, keeps_nodes=keeps_nodes, looks_through=True)


def refuse_destruction(runtime: Runtime, plan: StackPlan, options: StackOptions) -> None:
    """What is not certain yet is left to the steps, which refuse it too."""
    planned, _ = _forecaster(runtime, options).forecast(runtime.tree.root, plan, [])
    if refused := [one for one in resource_changes(planned) if one["is_certain"] and messages.destroys(one)]:
        named = [f"{one['action']} {'/'.join(one['path'])}" for one in refused[:_MOST_NAMED]]
        more = f", and {len(refused) - len(named)} more" if len(refused) > len(named) else ""
        message = f"--no-replace refuses this update, which would {', '.join(named)}{more}"
        raise HeatLikeError(message, "ResourceActionRestricted")
