"""The methods that the service offers over RPC. `stack` is always a stack's name or id."""

from typing import Any

from heat_like.db.store import Store
from heat_like.engine import messages
from heat_like.engine.messages import Accepted, Context, StackOptions
from heat_like.engine.owner import Owner
from heat_like.engine.preview import preview
from heat_like.engine.queries import Queries
from heat_like.engine.requests import Requests
from heat_like.engine.runtime import Runtime
from heat_like.engine.tree import Tree
from heat_like.plan.inputs import StackSource
from heat_like.plan.summary import summarise
from heat_like.settings import Settings
from heat_like.template.problems import Report


class Service:
    def __init__(self, store: Store, settings: Settings, owner: Owner) -> None:
        self._store, self._settings, self._owner = store, settings, owner
        self._requests, self._queries = Requests(store, settings, owner), Queries(store, settings, owner.presence)

    def create_stack(self, context: Context, name: str, source: StackSource, options: StackOptions) -> Accepted:
        return self._requests.create(context["project"], name, source, options)

    def update_stack(self, context: Context, stack: str, source: StackSource, options: StackOptions) -> Accepted:
        return self._requests.update(context["project"], stack, source, options)

    def delete_stack(self, context: Context, stack: str, abandon: list[str]) -> Accepted:
        return self._requests.delete(context["project"], stack)

    def cancel_stack(self, context: Context, stack: str, rollback: bool) -> Accepted:
        return self._requests.cancel(context["project"], stack, rollback)

    def continue_stack(self, context: Context, stack: str) -> Accepted:
        return self._requests.resume(context["project"], stack)

    def preview_stack(
        self, context: Context, stack: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> list[messages.PlannedChange]:
        with self._store.read() as rows:
            project = context["project"]
            root = self._requests.new_stack(project, stack) if is_new else self._requests.root(rows, project, stack)
            tree = Tree(root)
            tree.load(rows)
        _, plan = self._requests.check(root, source, options, Report())
        return preview(Runtime(tree, self._store, self._settings), None if is_new else root, plan, [])

    def validate_template(self, context: Context, source: StackSource, show_nested: bool) -> dict[str, Any]:
        stack = self._requests.new_stack(context["project"], "validation")
        return summarise(*self._requests.check(stack, source, {}, Report(values_optional=True)))

    def list_stacks(self, context: Context, query: messages.StackQuery) -> list[messages.StackSummary]:
        return self._queries.list_stacks(context["project"], query)

    def show_stack(self, context: Context, stack: str, resolve_outputs: bool) -> messages.StackDetail:
        return self._queries.show_stack(context["project"], stack, resolve_outputs)

    def watch_stack(self, context: Context, stack: str, marker: str | None) -> messages.Progress:
        return self._queries.watch(context["project"], stack, marker)

    def list_outputs(self, context: Context, stack: str) -> list[messages.Output]:
        return self._queries.list_outputs(context["project"], stack)

    def show_output(self, context: Context, stack: str, key: str) -> messages.Output:
        return self._queries.show_output(context["project"], stack, key)

    def show_template(self, context: Context, stack: str) -> dict[str, Any]:
        return self._queries.show_template(context["project"], stack)

    def list_resources(self, context: Context, stack: str, query: messages.ResourceQuery) -> list[messages.Resource]:
        return self._queries.list_resources(context["project"], stack, query.get("nested_depth", 0))

    def find_stack(self, context: Context, stack: str) -> messages.StackSummary:
        return self._queries.show_stack(context["project"], stack, False)

    def show_resource(self, context: Context, stack: str, name: str, with_attributes: list[str]) -> messages.Resource:
        return self._queries.show_resource(context["project"], stack, name, with_attributes)

    def list_events(self, context: Context, stack: str, query: messages.EventQuery) -> list[messages.Event]:
        return self._queries.list_events(context["project"], stack, query)

    def wake(self, context: Context, root_ids: list[str]) -> None:
        """A worker's doorbell: steps of these stacks have finished."""
        self._owner.wake(root_ids)
