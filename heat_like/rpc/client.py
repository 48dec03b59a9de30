"""The typed client of the service. `stack` is always a stack's name, its id, or both as `name/id`."""

from typing import Any

from heat_like.engine import messages
from heat_like.engine.messages import Accepted, StackOptions
from heat_like.errors import HeatLikeError
from heat_like.explain.form import Explanation
from heat_like.pictures.graph import Graph
from heat_like.plan.request.inputs import StackSource
from heat_like.resources.connector import Caller
from heat_like.rpc.transport import ENGINE_TOPIC, Transport
from heat_like.template.tosca.compiled.specs import Task
from heat_like.tracing import new_request_id

__all__ = ["Client", "StackSource", "messages"]


class Client:
    """Methods that change a stack return once the request is committed; `watch_stack` follows the work.

    With `reaches_all`, an id also finds a stack of another project. `type_rules` says of resource types, or of patterns
    of them, whether the caller's templates may use them. `request_id` goes into the log, in place of a new one for each
    call. `origin` is where guests reach the API. A `caller` has logged in to the API, and reaches clouds only with
    their own token or through `cloud_profiles`; without one, stacks use the credentials of the engine's environment.
    """

    def __init__(
        self,
        transport: Transport,
        project: str,
        user: str = "",
        *,
        reaches_all: bool = False,
        type_rules: dict[str, bool] | None = None,
        request_id: str = "",
        origin: str = "",
        caller: Caller | None = None,
    ) -> None:
        self._transport, self._request_id = transport, request_id
        self._context: dict[str, Any] = {
            "project": project,
            "user": user,
            "reaches_all": reaches_all,
            "type_rules": type_rules or {},
        }
        if origin:
            self._context["origin"] = origin
        if caller:
            self._context["caller"] = caller

    def create_stack(self, name: str, source: StackSource, options: StackOptions | None = None) -> Accepted:
        accepted: Accepted = self._call("1.0", "create_stack", name=name, source=source, options=options or {})
        return accepted

    def update_stack(self, stack: str, source: StackSource, options: StackOptions | None = None) -> Accepted:
        accepted: Accepted = self._call("1.0", "update_stack", stack=stack, source=source, options=options or {})
        return accepted

    def delete_stack(self, stack: str, abandon: list[str] | None = None) -> messages.Deletion:
        """`abandon` names resources to leave in place; a nested one is `parent/child`."""
        deletion: messages.Deletion = self._call("1.0", "delete_stack", stack=stack, abandon=abandon or [])
        return deletion

    def adopt_stack(
        self, name: str, data: dict[str, Any], source: StackSource, options: StackOptions | None = None
    ) -> Accepted:
        """`data` is an export, ours or Heat's. The files, environment and parameters of `source` are laid over it."""
        accepted: Accepted = self._call(
            "1.0", "adopt_stack", name=name, data=data, source=source, options=options or {}
        )
        return accepted

    def abandon_stack(self, stack: str) -> messages.Abandonment:
        """Forget the stack, and leave all that it made in place."""
        abandonment: messages.Abandonment = self._call("1.0", "abandon_stack", stack=stack)
        return abandonment

    def act_on_stack(self, stack: str, action: str) -> Accepted:
        """`action` is SUSPEND, RESUME or CHECK."""
        accepted: Accepted = self._call("1.0", "act_on_stack", stack=stack, action=action)
        return accepted

    def run_on_stack(self, stack: str, task: Task, source: StackSource | None = None) -> Accepted:
        """Run a TOSCA workflow, trigger or operation, as `source` has it if that is given.

        The stack's status stays. The run ends with an event of the stack, RUN_COMPLETE or RUN_FAILED.
        """
        accepted: Accepted = self._call("1.0", "run_on_stack", stack=stack, task=task, source=source or {})
        return accepted

    def revise_stack(self, stack: str, source: StackSource) -> None:
        """Take from `source` the operations that undeploy a TOSCA stack's nodes, and change nothing else."""
        self._call("1.0", "revise_stack", stack=stack, source=source)

    def cancel_stack(self, stack: str, rollback: bool = True) -> Accepted:
        accepted: Accepted = self._call("1.0", "cancel_stack", stack=stack, rollback=rollback)
        return accepted

    def continue_stack(self, stack: str) -> Accepted:
        """Take over the stack's operation, if the process that ran it has died."""
        accepted: Accepted = self._call("1.0", "continue_stack", stack=stack)
        return accepted

    def preview_stack(
        self, stack: str, source: StackSource, options: StackOptions | None = None, is_new: bool = False
    ) -> messages.Preview:
        preview: messages.Preview = self._call(
            "1.0", "preview_stack", stack=stack, source=source, options=options or {}, is_new=is_new
        )
        return preview

    def plan_stack(
        self, stack: str, source: StackSource, options: StackOptions | None = None, is_new: bool = False
    ) -> messages.Plan:
        """What an update would do, or a create if the stack `is_new`. Nothing is changed."""
        plan: messages.Plan = self._call(
            "1.0", "plan_stack", stack=stack, source=source, options=options or {}, is_new=is_new
        )
        return plan

    def validate_template(self, source: StackSource, show_nested: bool = False) -> dict[str, Any]:
        return dict(self._call("1.0", "validate_template", source=source, show_nested=show_nested))

    def find_stack(self, stack: str) -> messages.StackSummary:
        stack_summary: messages.StackSummary = self._call("1.0", "find_stack", stack=stack)
        return stack_summary

    def count_stacks(self, query: messages.StackQuery | None = None) -> int:
        """The marker and the limit do not count."""
        return int(self._call("1.0", "count_stacks", query=query or {}))

    def list_stacks(self, query: messages.StackQuery | None = None) -> list[messages.StackSummary]:
        return list(self._call("1.0", "list_stacks", query=query or {}))

    def show_stack(self, stack: str, resolve_outputs: bool = True) -> messages.StackDetail:
        detail: messages.StackDetail = self._call("1.0", "show_stack", stack=stack, resolve_outputs=resolve_outputs)
        return detail

    def watch_stack(self, stack: str, marker: str | None = None) -> messages.Progress:
        """The stack's status, and the events of its whole tree after `marker`."""
        progress: messages.Progress = self._call("1.0", "watch_stack", stack=stack, marker=marker)
        return progress

    def show_drift(self, stack: str, marker: str | None = None) -> messages.Drift:
        """Where the clouds differ from the stack and its nested stacks. A large one takes several calls."""
        drift: messages.Drift = self._call("1.0", "show_drift", stack=stack, marker=marker)
        return drift

    def show_graph(self, stack: str, nested_depth: int = 0) -> Graph:
        """The stack's resources and what each needs, with so many levels of nested stacks open."""
        graph: Graph = self._call("1.0", "show_graph", stack=stack, nested_depth=nested_depth)
        return graph

    def list_failures(self, stack: str) -> list[messages.Failure]:
        """The innermost causes of the stack's last failure, and the resources that are failed now."""
        return list(self._call("1.0", "list_failures", stack=stack))

    def explain_stack(self, stack: str, path: str) -> Explanation:
        """Where the value at a path of the stack's template came from. Hidden values are masked."""
        explanation: Explanation = self._call("1.0", "explain_stack", stack=stack, path=path)
        return explanation

    def list_outputs(self, stack: str, with_values: bool = False, *, masks: bool = False) -> list[messages.Output]:
        """With `masks`, a value that derives from a hidden one is masked."""
        return list(self._call("1.0", "list_outputs", stack=stack, with_values=with_values, masks=masks))

    def show_output(self, stack: str, key: str) -> messages.Output:
        output: messages.Output = self._call("1.0", "show_output", stack=stack, key=key)
        return output

    def show_template(self, stack: str) -> dict[str, Any]:
        return dict(self._call("1.0", "show_template", stack=stack))

    def show_environment(self, stack: str) -> dict[str, Any]:
        """Hidden values are masked."""
        return dict(self._call("1.0", "show_environment", stack=stack))

    def show_files(self, stack: str) -> dict[str, str]:
        return dict(self._call("1.0", "show_files", stack=stack))

    def export_stack(self, stack: str) -> dict[str, Any]:
        """All that `adopt_stack` needs, hidden values included."""
        return dict(self._call("1.0", "export_stack", stack=stack))

    def create_snapshot(self, stack: str, name: str | None = None) -> messages.Snapshot:
        snapshot: messages.Snapshot = self._call("1.0", "create_snapshot", stack=stack, name=name)
        return snapshot

    def list_snapshots(self, stack: str) -> list[messages.Snapshot]:
        return list(self._call("1.0", "list_snapshots", stack=stack))

    def show_snapshot(self, stack: str, snapshot_id: str) -> messages.Snapshot:
        snapshot: messages.Snapshot = self._call("1.0", "show_snapshot", stack=stack, snapshot_id=snapshot_id)
        return snapshot

    def delete_snapshot(self, stack: str, snapshot_id: str) -> None:
        self._call("1.0", "delete_snapshot", stack=stack, snapshot_id=snapshot_id)

    def restore_snapshot(self, stack: str, snapshot_id: str) -> Accepted:
        accepted: Accepted = self._call("1.0", "restore_snapshot", stack=stack, snapshot_id=snapshot_id)
        return accepted

    def list_resources(self, stack: str, query: messages.ResourceQuery | None = None) -> list[messages.Resource]:
        return list(self._call("1.0", "list_resources", stack=stack, query=query or {}))

    def show_resource(self, stack: str, name: str, with_attributes: list[str] | None = None) -> messages.Resource:
        """Attributes that derive from hidden values are masked, but for those in `with_attributes`."""
        wanted = with_attributes or []
        resource: messages.Resource = self._call("1.0", "show_resource", stack=stack, name=name, with_attributes=wanted)
        return resource

    def show_metadata(self, stack: str, name: str) -> dict[str, Any]:
        return dict(self._call("1.0", "show_metadata", stack=stack, name=name))

    def signal_resource(self, stack: str, name: str, body: Any = None) -> Accepted:
        """The body `{"unset_hook": "pre-create"}` clears that hook."""
        accepted: Accepted = self._call("1.0", "signal_resource", stack=stack, name=name, body=body)
        return accepted

    def mark_resource(self, stack: str, name: str, is_unhealthy: bool, reason: str = "") -> None:
        """`name` may be a physical id. The next update replaces a resource that is unhealthy."""
        self._call("1.0", "mark_resource", stack=stack, name=name, is_unhealthy=is_unhealthy, reason=reason)

    def rename_resource(self, stack: str, old: str, new: str) -> None:
        """Changes the records alone. `old` may be nested, as `parent/child`."""
        self._call("1.0", "rename_resource", stack=stack, old=old, new=new)

    def signal_by_token(self, token: str, body: Any = None) -> None:
        """The token, from a signal URL, is all the authority; the caller's project is not used."""
        self._call("1.0", "signal_by_token", token=token, body=body)

    def metadata_by_token(self, token: str) -> dict[str, Any]:
        """As `signal_by_token`, for a metadata URL."""
        return dict(self._call("1.0", "metadata_by_token", token=token))

    def list_events(self, stack: str, query: messages.EventQuery | None = None) -> list[messages.Event]:
        return list(self._call("1.0", "list_events", stack=stack, query=query or {}))

    def show_event(self, stack: str, name: str, event_id: str) -> messages.Event:
        event: messages.Event = self._call("1.0", "show_event", stack=stack, name=name, event_id=event_id)
        return event

    def create_config(self, fields: messages.ConfigFields) -> messages.Config:
        config: messages.Config = self._call("1.0", "create_config", fields=fields)
        return config

    def list_configs(
        self, limit: int | None = None, marker: str | None = None, all_projects: bool = False
    ) -> list[messages.ConfigSummary]:
        return list(self._call("1.0", "list_configs", limit=limit, marker=marker, all_projects=all_projects))

    def show_config(self, config_id: str) -> messages.Config:
        config: messages.Config = self._call("1.0", "show_config", config_id=config_id)
        return config

    def delete_config(self, config_id: str) -> None:
        self._call("1.0", "delete_config", config_id=config_id)

    def create_deployment(self, fields: messages.DeploymentFields) -> messages.Deployment:
        deployment: messages.Deployment = self._call("1.0", "create_deployment", fields=fields)
        return deployment

    def list_deployments(self, server_id: str | None = None) -> list[messages.Deployment]:
        return list(self._call("1.0", "list_deployments", server_id=server_id))

    def show_deployment(self, deployment_id: str) -> messages.Deployment:
        deployment: messages.Deployment = self._call("1.0", "show_deployment", deployment_id=deployment_id)
        return deployment

    def update_deployment(self, deployment_id: str, fields: messages.DeploymentFields) -> messages.Deployment:
        deployment: messages.Deployment = self._call(
            "1.0", "update_deployment", deployment_id=deployment_id, fields=fields
        )
        return deployment

    def delete_deployment(self, deployment_id: str) -> None:
        self._call("1.0", "delete_deployment", deployment_id=deployment_id)

    def list_server_configs(self, server_id: str) -> list[messages.Config]:
        """The configs of a server's deployments, by name."""
        return list(self._call("1.0", "list_server_configs", server_id=server_id))

    def list_resource_types(self, pattern: str | None = None) -> list[dict[str, str]]:
        """The `resource_type` and `description` of each type whose name matches the regular expression."""
        return list(self._call("1.0", "list_resource_types", pattern=pattern))

    def show_resource_type(self, name: str) -> dict[str, Any]:
        """Its schema, in Heat's form."""
        return dict(self._call("1.0", "show_resource_type", name=name))

    def generate_template(self, name: str, language: str = "cfn") -> dict[str, Any]:
        """A template around one resource of the type. `language` is hot or cfn."""
        return dict(self._call("1.0", "generate_template", name=name, language=language))

    def list_template_versions(self) -> list[dict[str, Any]]:
        return list(self._call("1.0", "list_template_versions"))

    def list_template_functions(self, version: str, with_conditions: bool = False) -> list[dict[str, str]]:
        return list(self._call("1.0", "list_template_functions", version=version, with_conditions=with_conditions))

    def list_services(self) -> list[dict[str, Any]]:
        """The engines and workers, in Heat's form. One that has died is listed as down for a while."""
        return list(self._call("1.0", "list_services"))

    def show_build(self) -> dict[str, str]:
        """The engine's `revision`."""
        return dict(self._call("1.0", "show_build"))

    def _call(self, version: str, method: str, /, **arguments: Any) -> Any:
        """`version` is the oldest that has the method with these arguments."""
        context = {**self._context, "request_id": self._request_id or new_request_id()}
        reply = self._transport.call(ENGINE_TOPIC, version, context, method, arguments)
        if "error" in reply:
            raise HeatLikeError(reply["error"]["message"], reply["error"]["kind"])
        return reply["result"]
