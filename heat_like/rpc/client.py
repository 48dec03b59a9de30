"""The typed client of the service. `stack` is always a stack's name or id."""

from typing import Any

from heat_like.engine import messages
from heat_like.engine.messages import Accepted, StackOptions
from heat_like.errors import HeatLikeError
from heat_like.plan.inputs import StackSource
from heat_like.rpc.transport import ENGINE_TOPIC, Transport

__all__ = ["Client", "StackSource", "messages"]


class Client:
    """Methods that change a stack return once the request is committed; `watch_stack` follows the work."""

    def __init__(self, transport: Transport, project: str) -> None:
        self._transport, self._context = transport, {"project": project}

    def create_stack(self, name: str, source: StackSource, options: StackOptions | None = None) -> Accepted:
        accepted: Accepted = self._call("1.0", "create_stack", name=name, source=source, options=options or {})
        return accepted

    def update_stack(self, stack: str, source: StackSource, options: StackOptions | None = None) -> Accepted:
        accepted: Accepted = self._call("1.0", "update_stack", stack=stack, source=source, options=options or {})
        return accepted

    def delete_stack(self, stack: str) -> Accepted:
        accepted: Accepted = self._call("1.0", "delete_stack", stack=stack)
        return accepted

    def cancel_stack(self, stack: str, rollback: bool = True) -> Accepted:
        accepted: Accepted = self._call("1.0", "cancel_stack", stack=stack, rollback=rollback)
        return accepted

    def continue_stack(self, stack: str) -> Accepted:
        """Take over the stack's operation, if the process that ran it has died."""
        accepted: Accepted = self._call("1.0", "continue_stack", stack=stack)
        return accepted

    def preview_stack(
        self, stack: str, source: StackSource, options: StackOptions | None = None, is_new: bool = False
    ) -> list[messages.PlannedChange]:
        return list(
            self._call("1.0", "preview_stack", stack=stack, source=source, options=options or {}, is_new=is_new)
        )

    def validate_template(self, source: StackSource) -> dict[str, Any]:
        return dict(self._call("1.0", "validate_template", source=source))

    def list_stacks(self, query: messages.StackQuery | None = None) -> list[messages.StackSummary]:
        return list(self._call("1.0", "list_stacks", query=query or {}))

    def show_stack(self, stack: str, resolve_outputs: bool = True) -> messages.StackDetail:
        detail: messages.StackDetail = self._call("1.0", "show_stack", stack=stack, resolve_outputs=resolve_outputs)
        return detail

    def watch_stack(self, stack: str, marker: str | None = None) -> messages.Progress:
        """The stack's status, and the events of its whole tree after `marker`."""
        progress: messages.Progress = self._call("1.0", "watch_stack", stack=stack, marker=marker)
        return progress

    def list_outputs(self, stack: str) -> list[messages.Output]:
        return list(self._call("1.0", "list_outputs", stack=stack))

    def show_output(self, stack: str, key: str) -> messages.Output:
        output: messages.Output = self._call("1.0", "show_output", stack=stack, key=key)
        return output

    def show_template(self, stack: str) -> dict[str, Any]:
        return dict(self._call("1.0", "show_template", stack=stack))

    def list_resources(self, stack: str, nested_depth: int = 0) -> list[messages.Resource]:
        return list(self._call("1.0", "list_resources", stack=stack, nested_depth=nested_depth))

    def show_resource(self, stack: str, name: str, with_attributes: list[str] | None = None) -> messages.Resource:
        """Hidden attributes are masked, but for those in `with_attributes`."""
        wanted = with_attributes or []
        resource: messages.Resource = self._call("1.0", "show_resource", stack=stack, name=name, with_attributes=wanted)
        return resource

    def list_events(self, stack: str, query: messages.EventQuery | None = None) -> list[messages.Event]:
        return list(self._call("1.0", "list_events", stack=stack, query=query or {}))

    def _call(self, version: str, method: str, /, **arguments: Any) -> Any:
        """`version` is the oldest that has the method with these arguments."""
        reply = self._transport.call(ENGINE_TOPIC, version, self._context, method, arguments)
        if "error" in reply:
            raise HeatLikeError(reply["error"]["message"], reply["error"]["kind"])
        return reply["result"]
