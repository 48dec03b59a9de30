"""The methods of `rpc.client.Client`, over Heat's REST API. Those that take a signal's token have URLs of their own."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

from heat_like.errors import HeatLikeError
from heat_like.explain.form import Explanation
from heat_like.pictures.graph import Graph
from heat_like.pictures.listing import listed_graph
from heat_like.remote import answers
from heat_like.remote.answers import read
from heat_like.remote.bodies import options_body, source_body
from heat_like.remote.connection import Connection
from heat_like.remote.failures import listed_failures
from heat_like.remote.plans import plan_from_preview, read_plan
from heat_like.remote.searches import event_search, in_order, resource_search, stack_search
from heat_like.remote.watch import Watch
from heat_like.rpc.client import StackSource, messages
from heat_like.settings import Limits
from heat_like.template.tosca.compiled.specs import Task

_ONLY_UPDATES = "a server takes a new template only in an update"


class RestClient:
    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._http, self._limits = connection, limits
        self._project = connection.url.rpartition("/")[2]
        self._found: dict[str, messages.StackRef] = {}
        self._watches: dict[str, Watch] = {}

    def create_stack(
        self, name: str, source: StackSource, options: messages.StackOptions | None = None
    ) -> messages.Accepted:
        return self._create(name, self._body(source, options))

    def update_stack(
        self, stack: str, source: StackSource, options: messages.StackOptions | None = None
    ) -> messages.Accepted:
        if options and options.get("no_replace"):
            self._require_ours("Heat would ignore --no-replace")
        return self._change(stack, _update_method(options), [], self._body(source, options))[0]

    def delete_stack(self, stack: str, abandon: list[str] | None = None) -> messages.Deletion:
        if abandon:
            self._require_ours("Heat would delete what --abandon names")
        accepted, answer = self._change(stack, "DELETE", [], query={"abandon": abandon})
        left = self._http.list_in(answer, "abandoned") if abandon else []
        return {**accepted, "abandoned": [read(messages.Abandoned, item) for item in left]}

    def adopt_stack(
        self, name: str, data: dict[str, Any], source: StackSource, options: messages.StackOptions | None = None
    ) -> messages.Accepted:
        body = self._body(source, options) | {"adopt_stack_data": json.dumps(data)}
        if not self._is_ours and isinstance(data.get("files"), dict):  # Heat does not look for them in the data
            body["files"] = data["files"] | body["files"]
        return self._create(name, body)

    def abandon_stack(self, stack: str) -> messages.Abandonment:
        accepted, answer = self._change(stack, "DELETE", ["abandon"])
        return {**accepted, "data": self._http.map_in(answer)}

    def act_on_stack(self, stack: str, action: str) -> messages.Accepted:
        return self._change(stack, "POST", ["actions"], {action.lower(): None})[0]

    def run_on_stack(self, stack: str, task: Task, source: StackSource | None = None) -> messages.Accepted:
        if source:
            raise HeatLikeError(_ONLY_UPDATES, "NotSupported")
        return self._change(stack, "POST", ["actions"], {"run": task})[0]

    def revise_stack(self, stack: str, source: StackSource) -> None:
        raise HeatLikeError(_ONLY_UPDATES, "NotSupported")

    def cancel_stack(self, stack: str, rollback: bool = True) -> messages.Accepted:
        action = "cancel_update" if rollback else "cancel_without_rollback"
        accepted, _ = self._change(stack, "POST", ["actions"], {action: None})
        self._watches[accepted["id"]] = Watch(may_roll_back=rollback)
        return accepted

    def continue_stack(self, stack: str) -> messages.Accepted:
        message = "`stack continue` has no meaning for a server, which takes up interrupted work by itself"
        raise HeatLikeError(message, "NotSupported")

    def preview_stack(
        self, stack: str, source: StackSource, options: messages.StackOptions | None = None, is_new: bool = False
    ) -> messages.Preview:
        body = self._body(source, options)
        if is_new:
            new = self._http.map_in(
                self._http.send("POST", ["stacks", "preview"], body | {"stack_name": stack}), "stack"
            )
            return {
                "stack": read(messages.StackDetail, new),
                "changes": list(answers.additions(new.get("resources"), stack)),
            }
        answer = self._http.send(_update_method(options), self._path(stack, "preview"), body, {"show_nested": True})
        detail = self.show_stack(stack, resolve_outputs=False)
        return {
            "stack": detail,
            "changes": answers.changes(self._http.map_in(answer, "resource_changes"), detail["id"]),
        }

    def plan_stack(
        self, stack: str, source: StackSource, options: messages.StackOptions | None = None, is_new: bool = False
    ) -> messages.Plan:
        if not self._is_ours:
            return plan_from_preview(self.preview_stack(stack, source, options, is_new), is_new)
        body, query = self._body(source, options), {"as_plan": True}
        if is_new:
            answer = self._http.send("POST", ["stacks", "preview"], body | {"stack_name": stack}, query)
        else:
            answer = self._http.send(_update_method(options), self._path(stack, "preview"), body, query)
        return read_plan(self._http.map_in(answer, "plan"))

    def validate_template(self, source: StackSource, show_nested: bool = False) -> dict[str, Any]:
        answer = self._http.send("POST", ["validate"], self._body(source, None), {"show_nested": show_nested})
        return dict(self._http.map_in(answer))

    def find_stack(self, stack: str) -> messages.StackSummary:
        return read(messages.StackSummary, dict(self.show_stack(stack, resolve_outputs=False)))

    def count_stacks(self, query: messages.StackQuery | None = None) -> int:
        search = stack_search(query or {}) | {"with_count": True, "limit": 1, "marker": None}
        return int(self._http.get_map(["stacks"], query=search).get("count", 0))

    def list_stacks(self, query: messages.StackQuery | None = None) -> list[messages.StackSummary]:
        found = self._http.get_list(["stacks"], "stacks", stack_search(query or {}))
        stacks = [read(messages.StackSummary, {"project": self._project} | stack) for stack in found]
        return in_order(stacks, (query or {}).get("sort", []))

    def show_stack(self, stack: str, resolve_outputs: bool = True) -> messages.StackDetail:
        found = self._http.get_map(self._path(stack), "stack", {"resolve_outputs": resolve_outputs})
        return read(messages.StackDetail, {"project": self._project} | found)

    def watch_stack(self, stack: str, marker: str | None = None) -> messages.Progress:
        stack_id = self._find(stack)["id"]
        watch, events = self._watches.setdefault(stack_id, Watch()), list[messages.Event]()

        def look() -> None:
            after = events[-1]["id"] if events else marker
            events.extend(watch.take(stack_id, self._tree_events(stack_id, {"marker": after})))

        try:
            look()
            detail = self.show_stack(stack_id, resolve_outputs=False)
            if not (is_busy := watch.is_busy(detail)):
                look()
            status, reason = detail["stack_status"], watch.reason(detail)
        except HeatLikeError as error:
            if error.kind != "EntityNotFound":
                raise
            status, reason, is_busy = "DELETE_COMPLETE", "The stack has gone", False
        return {
            "stack_status": status,
            "stack_status_reason": reason,
            "is_busy": is_busy,
            "is_interrupted": False,
            "events": events,
        }

    def show_drift(self, stack: str, marker: str | None = None) -> messages.Drift:
        self._require_ours("Heat shows no drift")
        answer = self._http.send("GET", self._path(stack, "drift"), None, {"marker": marker})
        resources = [read(messages.ResourceDrift, item) for item in self._http.list_in(answer, "resources")]
        return {"resources": resources, "marker": self._http.map_in(answer).get("marker")}

    def show_graph(self, stack: str, nested_depth: int = 0) -> Graph:
        if self._is_ours:
            return cast(Graph, self._http.get_map(self._path(stack, "graph"), "graph", {"nested_depth": nested_depth}))
        # One level more tells the sizes of the stacks that stay closed.
        top = self.show_stack(stack, resolve_outputs=False)
        return listed_graph(top, self.list_resources(top["id"], {"nested_depth": nested_depth + 1}), nested_depth)

    def list_failures(self, stack: str) -> list[messages.Failure]:
        if not self._is_ours:
            return listed_failures(self.show_stack(stack, resolve_outputs=False), self.list_resources)
        return [read(messages.Failure, item) for item in self._http.get_list(self._path(stack, "failures"), "failures")]

    def explain_stack(self, stack: str, path: str) -> Explanation:
        self._require_ours("Heat explains no values")
        return cast(Explanation, self._http.get_map(self._path(stack, "explanation"), "explanation", {"path": path}))

    def list_outputs(self, stack: str, with_values: bool = False, *, masks: bool = False) -> list[messages.Output]:
        if masks:
            raise HeatLikeError("the REST API does not say which outputs are hidden", "NotSupported")
        outputs = [read(messages.Output, item) for item in self._http.get_list(self._path(stack, "outputs"), "outputs")]
        return [self.show_output(stack, output["output_key"]) for output in outputs] if with_values else outputs

    def show_output(self, stack: str, key: str) -> messages.Output:
        return read(messages.Output, self._http.get_map(self._path(stack, "outputs", key), "output"))

    def show_template(self, stack: str) -> dict[str, Any]:
        return dict(self._http.get_map(self._path(stack, "template")))

    def show_environment(self, stack: str) -> dict[str, Any]:
        return dict(self._http.get_map(self._path(stack, "environment")))

    def show_files(self, stack: str) -> dict[str, str]:
        return dict(self._http.get_map(self._path(stack, "files")))

    def export_stack(self, stack: str) -> dict[str, Any]:
        return dict(self._http.get_map(self._path(stack, "export")))

    def create_snapshot(self, stack: str, name: str | None = None) -> messages.Snapshot:
        answer = self._http.send("POST", self._path(stack, "snapshots"), {"name": name} if name else {})
        return read(messages.Snapshot, self._http.map_in(answer))

    def list_snapshots(self, stack: str) -> list[messages.Snapshot]:
        found = self._http.get_list(self._path(stack, "snapshots"), "snapshots")
        return [read(messages.Snapshot, item) for item in found]

    def show_snapshot(self, stack: str, snapshot_id: str) -> messages.Snapshot:
        return read(messages.Snapshot, self._http.get_map(self._path(stack, "snapshots", snapshot_id), "snapshot"))

    def delete_snapshot(self, stack: str, snapshot_id: str) -> None:
        self._http.send("DELETE", self._path(stack, "snapshots", snapshot_id))

    def restore_snapshot(self, stack: str, snapshot_id: str) -> messages.Accepted:
        return self._change(stack, "POST", ["snapshots", snapshot_id, "restore"])[0]

    def list_resources(self, stack: str, query: messages.ResourceQuery | None = None) -> list[messages.Resource]:
        found = self._http.get_list(self._path(stack, "resources"), "resources", resource_search(query or {}))
        return list(map(answers.resource, found))

    def show_resource(self, stack: str, name: str, with_attributes: list[str] | None = None) -> messages.Resource:
        path = self._path(stack, "resources", name)
        return answers.resource(self._http.get_map(path, "resource", {"with_attr": with_attributes}))

    def show_metadata(self, stack: str, name: str) -> dict[str, Any]:
        return dict(self._http.get_map(self._path(stack, "resources", name, "metadata")).get("metadata") or {})

    def signal_resource(self, stack: str, name: str, body: Any = None) -> messages.Accepted:
        self._http.send("POST", self._path(stack, "resources", name, "signal"), body)
        return _accepted(self._find(stack), None)

    def mark_resource(self, stack: str, name: str, is_unhealthy: bool, reason: str = "") -> None:
        body = {"mark_unhealthy": is_unhealthy, "resource_status_reason": reason}
        self._http.send("PATCH", self._path(stack, "resources", name), body)

    def rename_resource(self, stack: str, old: str, new: str) -> None:
        self._require_ours("Heat renames no resource")
        self._http.send("POST", self._path(stack, "actions"), {"rename": {"old": old, "new": new}})

    def list_events(self, stack: str, query: messages.EventQuery | None = None) -> list[messages.Event]:
        """The API's lists have no properties."""
        found = self._http.get_list(self._path(stack, "events"), "events", event_search(query or {}))
        return list(map(answers.event, found))

    def show_event(self, stack: str, name: str, event_id: str) -> messages.Event:
        return answers.event(self._http.get_map(self._path(stack, "resources", name, "events", event_id), "event"))

    def create_config(self, fields: messages.ConfigFields) -> messages.Config:
        answer = self._http.send("POST", ["software_configs"], fields)
        return self._config(self._http.map_in(answer, "software_config"))

    def list_configs(
        self, limit: int | None = None, marker: str | None = None, all_projects: bool = False
    ) -> list[messages.ConfigSummary]:
        search = {"limit": limit, "marker": marker, "global_tenant": all_projects or None}
        found = self._http.get_list(["software_configs"], "software_configs", search)
        return [read(messages.ConfigSummary, {"project": self._project} | item) for item in found]

    def show_config(self, config_id: str) -> messages.Config:
        return self._config(self._http.get_map(["software_configs", config_id], "software_config"))

    def delete_config(self, config_id: str) -> None:
        self._http.send("DELETE", ["software_configs", config_id])

    def create_deployment(self, fields: messages.DeploymentFields) -> messages.Deployment:
        return self._deployment("POST", [], fields)

    def list_deployments(self, server_id: str | None = None) -> list[messages.Deployment]:
        found = self._http.get_list(["software_deployments"], "software_deployments", {"server_id": server_id})
        return [read(messages.Deployment, item) for item in found]

    def show_deployment(self, deployment_id: str) -> messages.Deployment:
        return self._deployment("GET", [deployment_id])

    def update_deployment(self, deployment_id: str, fields: messages.DeploymentFields) -> messages.Deployment:
        return self._deployment("PUT", [deployment_id], fields)

    def delete_deployment(self, deployment_id: str) -> None:
        self._http.send("DELETE", ["software_deployments", deployment_id])

    def list_server_configs(self, server_id: str) -> list[messages.Config]:
        return list(map(self._config, self._http.get_list(["software_deployments", "metadata", server_id], "metadata")))

    def list_resource_types(self, pattern: str | None = None) -> list[dict[str, str]]:
        return self._http.get_list(["resource_types"], "resource_types", {"name": pattern, "with_description": True})

    def show_resource_type(self, name: str) -> dict[str, Any]:
        return dict(self._http.get_map(["resource_types", name], query={"with_description": True}))

    def generate_template(self, name: str, language: str = "cfn") -> dict[str, Any]:
        return dict(self._http.get_map(["resource_types", name, "template"], query={"template_type": language}))

    def list_template_versions(self) -> list[dict[str, Any]]:
        return self._http.get_list(["template_versions"], "template_versions", {"with_tosca": True})

    def list_template_functions(self, version: str, with_conditions: bool = False) -> list[dict[str, str]]:
        path = ["template_versions", version, "functions"]
        return self._http.get_list(path, "template_functions", {"with_condition_func": with_conditions})

    def list_services(self) -> list[dict[str, Any]]:
        return self._http.get_list(["services"], "services")

    def show_build(self) -> dict[str, str]:
        return dict(self._http.get_map(["build_info"], "engine"))

    @cached_property
    def _is_ours(self) -> bool:
        try:
            return str(self.show_build().get("revision")).startswith("heat-like")
        except HeatLikeError as error:
            if error.kind != "Forbidden":
                raise
            return False

    def _body(self, source: StackSource, options: messages.StackOptions | None) -> dict[str, Any]:
        return source_body(source, self._limits, self._is_ours) | options_body(options)

    def _find(self, stack: str) -> messages.StackRef:
        """An id keeps its stack, so it is looked up once; a name may pass to another."""
        if stack in self._found:
            return self._found[stack]
        name, stack_id = self._http.find_stack(stack)
        return self._found.setdefault(stack_id, {"id": stack_id, "stack_name": name})

    def _require_ours(self, otherwise: str) -> None:
        if not self._is_ours:
            raise HeatLikeError(f"{self._http.url} is not known to be heat-like, and {otherwise}", "NotSupported")

    def _path(self, stack: str, *below: str) -> list[str]:
        found = self._find(stack)
        return ["stacks", found["stack_name"], found["id"], *below]

    def _create(self, name: str, body: dict[str, Any]) -> messages.Accepted:
        created = self._http.map_in(self._http.send("POST", ["stacks"], body | {"stack_name": name}), "stack")
        stack_id = str(created.get("id"))
        self._found[stack_id], self._watches[stack_id] = {"id": stack_id, "stack_name": name}, Watch("INIT_COMPLETE")
        return _accepted(self._found[stack_id], None)

    def _change(
        self, stack: str, method: str, below: list[str], body: Any = None, query: Mapping[str, Any] | None = None
    ) -> tuple[messages.Accepted, Any]:
        """Note where the stack stands, then send the request. Also gives the answer."""
        stack_id = self._find(stack)["id"]
        latest = self._tree_events(stack_id, {"newest_first": True, "limit": 1})
        self._watches[stack_id] = Watch(self.show_stack(stack_id, resolve_outputs=False)["stack_status"])
        answer = self._http.send(method, self._path(stack_id, *below), body, query)
        return _accepted(self._found[stack_id], latest[0]["id"] if latest else None), answer

    def _tree_events(self, stack_id: str, query: messages.EventQuery) -> list[messages.Event]:
        """With a depth, Heat lists nothing for a stack that has no resources."""
        deep: messages.EventQuery = {**query, "nested_depth": messages.EVERY_DEPTH}
        if (events := self.list_events(stack_id, deep)) or not (own := self.list_events(stack_id, query)):
            return events
        return self.list_events(stack_id, deep) or own  # they may just be new, and come after nested ones

    def _config(self, answer: dict[str, Any]) -> messages.Config:
        return read(messages.Config, {"project": self._project} | answer)

    def _deployment(self, method: str, below: list[str], body: Any = None) -> messages.Deployment:
        answer = self._http.send(method, ["software_deployments", *below], body)
        return read(messages.Deployment, self._http.map_in(answer, "software_deployment"))


def _update_method(options: messages.StackOptions | None) -> str:
    return "PATCH" if options and options.get("existing") else "PUT"


def _accepted(stack: messages.StackRef, marker: str | None) -> messages.Accepted:
    return {
        "id": stack["id"],
        "stack_name": stack["stack_name"],
        "event_marker": marker,
        "warnings": [],
        "is_run_here": False,
    }
