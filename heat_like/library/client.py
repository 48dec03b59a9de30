"""The public client: a few methods that take paths and plain values, over any of the ways to reach the service."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Self

from heat_like.config import read_settings
from heat_like.errors import HeatLikeError
from heat_like.library.refusals import reading_files, sending_template
from heat_like.library.results import Event, OperationFailed, Resource, Stack, event_of, resource_of, stack_of
from heat_like.library.session import SECONDS_AFTER_A_FAILURE, AnyClient, Session, in_process, over_broker, over_rest
from heat_like.library.values import GivenValues, PathName, path_names, template_name
from heat_like.rpc.client import StackSource, messages
from heat_like.sources.request import stack_source


class Client:
    """Creates, changes and reads stacks. Each `stack` argument is a name or an id.

    With `url` or `cloud` (of clouds.yaml) it talks to a server, ours or Heat, and logs in as the command does. Without
    them it does as the settings say, which by default is to run the engine in this process until `close`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        cloud: str | None = None,
        ca_file: PathName | None = None,
        state_dir: PathName | None = None,
        config_files: Iterable[PathName] = (),
    ) -> None:
        files, is_remote = path_names(config_files, "config_files"), url is not None or cloud is not None
        if is_remote and state_dir is not None:
            raise ValueError("state_dir does not go with url or cloud: a server has its own store")
        settings = read_settings(files, state_dir=None if state_dir is None else os.fspath(state_dir))
        if is_remote:
            opening = over_rest(settings, url, cloud, None if ca_file is None else os.fspath(ca_file))
        else:
            opening = over_broker(settings, files) if settings.service.transport_url else in_process(settings)
        self._closing = ExitStack()
        self._open_session: Session | None = self._closing.enter_context(opening)
        # By the id of its stack: the request that nobody has waited for, and the status that it should leave.
        self._begun: dict[str, tuple[messages.Accepted, str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """An operation that runs in this process stops, with nothing lost: `wait` of a later client finishes it."""
        self._open_session = None
        self._closing.close()

    def create(
        self,
        name: str,
        template: PathName,
        *,
        environments: Iterable[PathName] = (),
        parameters: Mapping[str, Any] | None = None,
        provider: str | None = None,
        rollback: bool = False,
        timeout_minutes: int | None = None,
        wait: bool = True,
    ) -> Stack:
        """Raises InvalidTemplate before anything is made, and with `wait` OperationFailed."""
        source = self._source(template, GivenValues(environments, parameters, provider), is_new=True)
        with sending_template():
            accepted = self._service.create_stack(name, source, _options(rollback, timeout_minutes))
        return self._begin(accepted, "CREATE_COMPLETE", wait)

    def update(
        self,
        stack: str,
        template: PathName | None = None,
        *,
        environments: Iterable[PathName] = (),
        parameters: Mapping[str, Any] | None = None,
        existing: bool = False,
        no_replace: bool = False,
        rollback: bool | None = None,
        timeout_minutes: int | None = None,
        wait: bool = True,
    ) -> Stack:
        """With `existing`, or with no template, what is not given stays as it is.

        With `no_replace`, an update that would replace or delete a resource is refused.
        """
        source = self._source(template, GivenValues(environments, parameters, None), is_new=False)
        options = _options(rollback, timeout_minutes)
        options["existing"], options["no_replace"] = existing or template is None, no_replace
        with sending_template():
            accepted = self._service.update_stack(stack, source, options)
        return self._begin(accepted, "UPDATE_COMPLETE", wait)

    def plan(
        self,
        stack: str,
        template: PathName | None = None,
        *,
        environments: Iterable[PathName] = (),
        parameters: Mapping[str, Any] | None = None,
        provider: str | None = None,
        existing: bool = False,
    ) -> messages.Plan:
        """What `update` would do with these arguments, or `create` if there is no such stack."""
        options: messages.StackOptions = {"existing": existing or template is None}
        is_new = not (options["existing"] or self._session.has_stack(stack))
        source = self._source(template, GivenValues(environments, parameters, provider), is_new)
        with sending_template():
            return self._service.plan_stack(stack, source, options, is_new)

    def delete(self, stack: str, *, wait: bool = True) -> Stack:
        return self._begin(self._service.delete_stack(stack), "DELETE_COMPLETE", wait)

    def wait(
        self, stack: str, *, seconds: float | None = None, on_event: Callable[[Event], None] | None = None
    ) -> Stack:
        """Until the stack's operation ends. Raises OperationFailed, or after `seconds` TimeoutError."""
        begun = [one for one in self._begun.values() if stack in (one[0]["id"], one[0]["stack_name"])]
        found = begun[-1][0] if begun else self._service.find_stack(stack)
        return self._follow(found["id"], found["stack_name"], seconds, on_event)

    def stack(self, stack: str) -> Stack:
        return stack_of(self._service.find_stack(stack))

    def stacks(self) -> list[Stack]:
        return [stack_of(summary) for summary in self._service.list_stacks()]

    def outputs(self, stack: str) -> dict[str, Any]:
        """Hidden values are given too. Raises if any output cannot be evaluated; `output` still gives the others."""
        return {one["output_key"]: _value(one) for one in self._service.list_outputs(stack, with_values=True)}

    def output(self, stack: str, name: str) -> Any:
        return _value(self._service.show_output(stack, name))

    def resources(self, stack: str) -> list[Resource]:
        return [resource_of(resource) for resource in self._service.list_resources(stack)]

    def events(self, stack: str) -> list[Event]:
        """Of the stack and its nested stacks, oldest first."""
        return [event_of(event) for event in self._service.list_events(stack, {"nested_depth": messages.EVERY_DEPTH})]

    def failures(self, stack: str) -> list[messages.Failure]:
        """The innermost causes, with the file and line that each concerns."""
        return self._service.list_failures(stack)

    @property
    def _session(self) -> Session:
        if self._open_session is None:
            raise ValueError("the client is closed")
        return self._open_session

    @property
    def _service(self) -> AnyClient:
        return self._session.client

    def _source(self, template: PathName | None, values: GivenValues, is_new: bool) -> StackSource:
        name, limits = None if template is None else template_name(template), self._session.settings.limits
        with reading_files():
            return stack_source(name, values, limits, is_new)

    def _begin(self, accepted: messages.Accepted, ending: str, wait: bool) -> Stack:
        self._begun[accepted["id"]] = accepted, ending
        return self.wait(accepted["id"]) if wait else self.stack(accepted["id"])

    def _follow(
        self, stack_id: str, name: str, seconds: float | None, on_event: Callable[[Event], None] | None
    ) -> Stack:
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        accepted, ending = self._begun.get(stack_id, (None, ""))
        marker, is_run_here = (accepted["event_marker"], accepted["is_run_here"]) if accepted else (None, False)
        for progress in self._session.follow(stack_id, marker, is_run_here, SECONDS_AFTER_A_FAILURE):
            status = progress["stack_status"]
            for event in progress["events"]:
                if accepted:  # a wait that is begun again goes on from here
                    accepted["event_marker"] = event["id"]
                if on_event:
                    on_event(event_of(event))
            if progress["is_busy"] and time.monotonic() >= deadline:
                raise TimeoutError(f"the stack {name} is still {status}")
        self._begun.pop(stack_id, None)
        stack = Stack(id=stack_id, name=name, status=status, reason=progress["stack_status_reason"])
        if status.endswith("FAILED") or status.startswith("ROLLBACK") or ending not in ("", status):
            raise OperationFailed(stack)
        return stack


def _options(rollback: bool | None, timeout_minutes: int | None) -> messages.StackOptions:
    options: messages.StackOptions = {}
    if rollback is not None:
        options["disable_rollback"] = not rollback
    if timeout_minutes is not None:
        options["timeout_mins"] = timeout_minutes
    return options


def _value(output: messages.Output) -> Any:
    if error := output.get("output_error"):
        raise HeatLikeError(f'the output "{output["output_key"]}" cannot be evaluated: {error}')
    return output.get("output_value")
