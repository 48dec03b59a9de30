"""The methods that the service offers over RPC. `stack` is always a stack's name, its id, or both as `name/id`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Concatenate, ParamSpec

from heat_like.db.reader import Reader
from heat_like.db.store import Store, whole_reads
from heat_like.db.writer import Writer
from heat_like.engine import messages
from heat_like.engine.messages import Accepted, Context, StackOptions
from heat_like.engine.queries import catalog, drift, events, failures, graph, resources, stacks
from heat_like.engine.queries.proposals import Proposals
from heat_like.engine.queries.transfer import Exporter
from heat_like.engine.queries.views import service_entry, stack_summary
from heat_like.engine.requests import snapshots
from heat_like.engine.requests.changes import Changes
from heat_like.engine.requests.control import Control
from heat_like.engine.requests.goals import Answer, Goals
from heat_like.engine.requests.renames import rename_resource
from heat_like.engine.requests.signals import Signals
from heat_like.engine.requests.software import SoftwareRequests
from heat_like.engine.requests.topologies import TopologyRequests
from heat_like.engine.runs.owner import Owner
from heat_like.engine.stacks.lookup import bearer_id, find_bearer, find_copy, find_stack, tree_around
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.stored_inputs import rules_of
from heat_like.explain.form import Explanation
from heat_like.pictures.graph import Graph
from heat_like.plan.request.inputs import StackSource
from heat_like.records import ENGINE, Stack
from heat_like.resources.facilities import TO_READ_METADATA, TO_SIGNAL
from heat_like.settings import Settings
from heat_like.template.limits.budget import Budget
from heat_like.template.tosca.compiled.specs import Task

Arguments = ParamSpec("Arguments")


class Service:
    """`heat_like.rpc.client.Client` describes each method."""

    def __init__(self, store: Store, settings: Settings, owner: Owner) -> None:
        self._store, self._settings, self._owner = store, settings, owner
        self._goals = goals = Goals(store, settings, owner)
        self._changes, self._control, self._proposals = Changes(goals), Control(goals), Proposals(store, settings)
        self._signals, self._software = Signals(goals), SoftwareRequests(goals)
        self._rules = rules_of({}, settings.service.default_provider, settings)
        self._topologies = TopologyRequests(goals)

    def create_stack(self, context: Context, name: str, source: StackSource, options: StackOptions) -> Accepted:
        return self._changes.create(context, name, source, options)

    def adopt_stack(
        self, context: Context, name: str, data: dict[str, Any], source: StackSource, options: StackOptions
    ) -> Accepted:
        return self._changes.adopt(context, name, data, source, options)

    def update_stack(self, context: Context, stack: str, source: StackSource, options: StackOptions) -> Accepted:
        return self._changes.update(self._for_stack(context, stack), stack, source, options)

    def preview_stack(
        self, context: Context, stack: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Preview:
        if not is_new:
            context = self._for_stack(context, stack)
        return self._proposals.preview(context, stack, source, options, is_new)

    def plan_stack(
        self, context: Context, stack: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Plan:
        if not is_new:
            context = self._for_stack(context, stack)
        return self._proposals.plan(context, stack, source, options, is_new)

    def validate_template(self, context: Context, source: StackSource, show_nested: bool) -> dict[str, Any]:
        return self._proposals.validate(context, source, show_nested)

    def delete_stack(self, context: Context, stack: str, abandon: list[str]) -> messages.Deletion:
        context = self._for_stack(context, stack)
        return self._changes.as_caller(
            context, stack, lambda rows: self._control.delete(rows, context["project"], stack, abandon)
        )

    def abandon_stack(self, context: Context, stack: str) -> messages.Abandonment:
        return self._change(self._for_stack(context, stack), self._control.abandon, stack)

    def act_on_stack(self, context: Context, stack: str, action: str) -> Accepted:
        return self._change(self._for_stack(context, stack), self._control.act, stack, action)

    def run_on_stack(self, context: Context, stack: str, task: Task, source: StackSource) -> Accepted:
        return self._topologies.run(self._for_stack(context, stack), stack, task, source)

    def revise_stack(self, context: Context, stack: str, source: StackSource) -> None:
        self._topologies.revise(self._for_stack(context, stack), stack, source)

    def cancel_stack(self, context: Context, stack: str, rollback: bool) -> Accepted:
        return self._change(self._for_stack(context, stack), self._control.cancel, stack, rollback)

    def continue_stack(self, context: Context, stack: str) -> Accepted:
        return self._change(self._for_stack(context, stack), self._control.carry_on, stack)

    def list_stacks(self, context: Context, query: messages.StackQuery) -> list[messages.StackSummary]:
        if len(ids := query.get("filters", {}).get("id", [])) > 1:
            with self._store.read() as rows:
                return stacks.list_stacks(rows, context["project"], query)
        if ids:  # a client's poll
            self._owner.bursts.await_end(ids[0])
        return self._store.glance(lambda rows: stacks.list_stacks(rows, context["project"], query))

    def count_stacks(self, context: Context, query: messages.StackQuery) -> int:
        with self._store.read() as rows:
            return len(stacks.matching_stacks(rows, context["project"], query))

    def find_stack(self, context: Context, stack: str) -> messages.StackSummary:
        with self._reading(context, stack) as (_, found):
            return stack_summary(found)

    def show_stack(self, context: Context, stack: str, resolve_outputs: bool) -> messages.StackDetail:
        self._owner.bursts.await_end(stack.rpartition("/")[2])
        with self._reading(context, stack) as (rows, found):
            return stacks.show_stack(rows, self._runtime(rows, found).view(found), resolve_outputs)

    def watch_stack(self, context: Context, stack: str, marker: str | None) -> messages.Progress:
        with self._reading(context, stack) as (rows, found):
            return stacks.watch_stack(rows, found, marker, self._owner.presence)

    def show_drift(self, context: Context, stack: str, marker: str | None) -> messages.Drift:
        with self._reading(context, stack) as (rows, found):
            runtime = self._loaded_runtime(rows, found)
        return drift.find_drift(runtime, found, marker)  # no transaction waits for the clouds

    def show_graph(self, context: Context, stack: str, nested_depth: int) -> Graph:
        with self._reading(context, stack) as (rows, found):
            runtime = self._loaded_runtime(rows, found)
        return graph.show_graph(runtime, found, nested_depth)

    def list_failures(self, context: Context, stack: str) -> list[messages.Failure]:
        with self._reading(context, stack) as (rows, found):
            return failures.list_failures(self._loaded_runtime(rows, found), found, rows.goal(found.root_id))

    def explain_stack(self, context: Context, stack: str, path: str) -> Explanation:
        from heat_like.engine.queries.explanation import explain_stack  # it loads all of TOSCA

        with self._reading(context, stack) as (rows, found):
            return explain_stack(self._loaded_runtime(rows, found), found, path)

    def list_outputs(self, context: Context, stack: str, with_values: bool, masks: bool) -> list[messages.Output]:
        with self._reading(context, stack) as (rows, found):
            return stacks.list_outputs(self._runtime(rows, found).view(found), with_values, masks)

    def show_output(self, context: Context, stack: str, key: str) -> messages.Output:
        with self._reading(context, stack) as (rows, found):
            return stacks.show_output(self._runtime(rows, found).view(found), key)

    def show_template(self, context: Context, stack: str) -> dict[str, Any]:
        with self._reading(context, stack) as (rows, found):
            return stacks.show_template(self._runtime(rows, found), found)

    def show_environment(self, context: Context, stack: str) -> dict[str, Any]:
        with self._reading(context, stack) as (rows, found):
            return Exporter(self._runtime(rows, found), masks=True).environment(found) | {"encrypted_param_names": []}

    def show_files(self, context: Context, stack: str) -> dict[str, str]:
        with self._reading(context, stack) as (rows, found):
            return dict(self._runtime(rows, found).surroundings.files)

    def export_stack(self, context: Context, stack: str) -> dict[str, Any]:
        with self._reading(context, stack) as (rows, found):
            return Exporter(self._runtime(rows, found), masks=False).export(found)

    def create_snapshot(self, context: Context, stack: str, name: str | None) -> messages.Snapshot:
        return self._change(
            self._for_stack(context, stack), partial(snapshots.create_snapshot, self._goals), stack, name
        )

    def list_snapshots(self, context: Context, stack: str) -> list[messages.Snapshot]:
        with self._reading(context, stack) as (rows, found):
            return [snapshots.shown_snapshot(snapshot) for snapshot in rows.snapshots(found.id)]

    def show_snapshot(self, context: Context, stack: str, snapshot_id: str) -> messages.Snapshot:
        with self._reading(context, stack) as (rows, found):
            return snapshots.shown_snapshot(snapshots.find_snapshot(rows, found, snapshot_id))

    def delete_snapshot(self, context: Context, stack: str, snapshot_id: str) -> None:
        self._change(self._for_stack(context, stack), snapshots.delete_snapshot, stack, snapshot_id)

    def restore_snapshot(self, context: Context, stack: str, snapshot_id: str) -> Accepted:
        context = self._for_stack(context, stack)
        return self._changes.as_caller(
            context, stack, lambda rows: self._changes.restore(rows, context["project"], stack, snapshot_id)
        )

    def list_resources(self, context: Context, stack: str, query: messages.ResourceQuery) -> list[messages.Resource]:
        with self._reading(context, stack) as (rows, found):
            return resources.list_resources(self._runtime(rows, found), found, query)

    def show_resource(self, context: Context, stack: str, name: str, with_attributes: list[str]) -> messages.Resource:
        with self._reading(context, stack) as (rows, found):
            return resources.show_resource(self._runtime(rows, found), found, name, with_attributes)

    def show_metadata(self, context: Context, stack: str, name: str) -> dict[str, Any]:
        with self._reading(context, stack) as (rows, found):
            runtime = self._runtime(rows, found)
            return resources.metadata_of(runtime, find_copy(runtime.tree, found, name))

    def metadata_by_token(self, context: Context, token: str) -> dict[str, Any]:
        with self._store.read() as rows:
            stack, copy = find_bearer(rows, bearer_id(self._store.vault, TO_READ_METADATA, token))
            return resources.metadata_of(self._runtime(rows, stack), copy)

    def signal_resource(self, context: Context, stack: str, name: str, body: Any) -> Accepted:
        return self._change(self._for_stack(context, stack), self._signals.send, stack, name, body)

    def signal_by_token(self, context: Context, token: str, body: Any) -> None:
        copy_id = bearer_id(self._store.vault, TO_SIGNAL, token)  # before the write, so that a forgery holds no lock
        self._goals.commit({**context, "project": ""}, lambda rows: self._signals.send_to_bearer(rows, copy_id, body))

    def mark_resource(self, context: Context, stack: str, name: str, is_unhealthy: bool, reason: str) -> None:
        self._change(self._for_stack(context, stack), self._control.mark, stack, name, is_unhealthy, reason)

    def rename_resource(self, context: Context, stack: str, old: str, new: str) -> None:
        self._change(self._for_stack(context, stack), partial(rename_resource, self._goals), stack, old, new)

    def list_events(self, context: Context, stack: str, query: messages.EventQuery) -> list[messages.Event]:
        with self._reading(context, stack) as (rows, found):
            return events.list_events(rows, found, query)

    def show_event(self, context: Context, stack: str, name: str, event_id: str) -> messages.Event:
        with self._reading(context, stack) as (rows, found):
            return events.show_event(rows, found, name, event_id)

    def create_config(self, context: Context, fields: messages.ConfigFields) -> messages.Config:
        return self._change(context, self._software.create_config, fields)

    def list_configs(
        self, context: Context, limit: int | None, marker: str | None, all_projects: bool
    ) -> list[messages.ConfigSummary]:
        return self._software.list_configs(None if all_projects else context["project"], limit, marker)

    def show_config(self, context: Context, config_id: str) -> messages.Config:
        return self._software.show_config(context["project"], config_id)

    def delete_config(self, context: Context, config_id: str) -> None:
        self._change(context, self._software.delete_config, config_id)

    def create_deployment(self, context: Context, fields: messages.DeploymentFields) -> messages.Deployment:
        return self._change(context, self._software.create_deployment, fields)

    def list_deployments(self, context: Context, server_id: str | None) -> list[messages.Deployment]:
        return self._software.list_deployments(context["project"], server_id)

    def show_deployment(self, context: Context, deployment_id: str) -> messages.Deployment:
        return self._software.show_deployment(context["project"], deployment_id)

    def update_deployment(
        self, context: Context, deployment_id: str, fields: messages.DeploymentFields
    ) -> messages.Deployment:
        return self._change(context, self._software.update_deployment, deployment_id, fields)

    def delete_deployment(self, context: Context, deployment_id: str) -> None:
        self._change(context, self._software.delete_deployment, deployment_id)

    def list_server_configs(self, context: Context, server_id: str) -> list[messages.Config]:
        return self._software.server_configs(context["project"], server_id)

    def list_resource_types(self, context: Context, pattern: str | None) -> list[dict[str, str]]:
        with Budget(self._settings.limits):
            return catalog.list_resource_types(pattern, self._rules)

    def show_resource_type(self, context: Context, name: str) -> dict[str, Any]:
        return catalog.show_resource_type(name, self._rules)

    def generate_template(self, context: Context, name: str, language: str) -> dict[str, Any]:
        return catalog.generate_template(name, language, self._rules)

    def list_template_versions(self, context: Context) -> list[dict[str, Any]]:
        return catalog.list_template_versions()

    def list_template_functions(self, context: Context, version: str, with_conditions: bool) -> list[dict[str, str]]:
        return catalog.list_template_functions(version, with_conditions)

    def list_services(self, context: Context) -> list[dict[str, Any]]:
        return [service_entry(one, role) for one in self._owner.presence.processes() for role in one.card.roles]

    def show_build(self, context: Context) -> dict[str, str]:
        from importlib.metadata import version  # slow to import

        return {"revision": f"heat-like {version('heat-like')}"}

    def negotiate(self, context: Context) -> dict[str, Any]:
        """For the transport: the RPC version of each living engine, and the time by which calls expire."""
        engines = [one for one in self._owner.presence.processes() if one.is_alive and ENGINE in one.card.roles]
        versions = {self._owner.presence.card.rpc_version, *(engine.card.rpc_version for engine in engines)}
        return {"versions": sorted(versions), "time": time.time()}

    def _change(
        self,
        context: Context,
        change: Callable[Concatenate[Writer, str, Arguments], Answer],
        /,
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Answer:
        return self._goals.commit(context, lambda rows: change(rows, context["project"], *arguments, **named))

    def _for_stack(self, context: Context, stack: str) -> Context:
        """An admin acts in the project of the stack."""
        if context["reaches_all"]:
            with self._store.read() as rows:
                if found := rows.summary(stack.rpartition("/")[2]):
                    return {**context, "project": found.project}
        return context

    @contextmanager
    def _reading(self, context: Context, stack: str) -> Iterator[tuple[Reader, Stack]]:
        with whole_reads(), self._store.read() as rows:
            yield rows, find_stack(rows, self._for_stack(context, stack)["project"], stack)

    def _runtime(self, rows: Reader, stack: Stack) -> Runtime:
        return Runtime(tree_around(rows, stack), self._store, self._settings)

    def _loaded_runtime(self, rows: Reader, stack: Stack) -> Runtime:
        (runtime := self._runtime(rows, stack)).tree.load_all()
        return runtime
