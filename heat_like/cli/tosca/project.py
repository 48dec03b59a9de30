"""A state folder and the one deployment in it, which opera may have made."""

import fcntl
import os
import shlex
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from heat_like.cli.session import Session, embedded
from heat_like.cli.terminal import tell
from heat_like.cli.tosca.following import wait_quietly
from heat_like.cli.tosca.opera_state import OperaState, as_export
from heat_like.cli.tosca.origin import Origin
from heat_like.cli.tosca.sources import read_service
from heat_like.config import read_settings
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client, StackSource, messages
from heat_like.settings import Database, Service, Settings

STACK = "tosca"
_DATABASE, _LOCK = "heat-like.sqlite", "command.lock"
_UNFINISHED = ("deploying", "undeploying")
_ENDLESS_SECONDS = 10**9
_SECONDS_TO_AWAIT_A_TAKEOVER = 60


class Project:
    """`stack` is the latest one, even if it is deleted. A command that only looks makes no files in an empty folder."""

    def __init__(self, folder: str, settings: Settings, resources: ExitStack) -> None:
        self.typed_folder, self.folder = folder, settings.service.state_dir
        self.settings, self.limits, self._resources = settings, settings.limits, resources
        self.stack: messages.StackSummary | None = None
        self.opera: OperaState | None = None

    @cached_property
    def session(self) -> Session:
        return self._resources.enter_context(embedded(self.settings))

    @property
    def client(self) -> Client:
        assert isinstance(self.session.client, Client)
        return self.session.client

    @property
    def id(self) -> str:
        assert self.stack is not None
        return self.stack["id"]

    @property
    def tags(self) -> list[str]:
        return (self.stack and self.stack["tags"]) or []

    @property
    def origin(self) -> Origin | None:
        return Origin.load(self.folder, self.tags)

    @property
    def status(self) -> str | None:
        """In the words of `opera info`."""
        if self.opera and self.is_operas:
            return self.opera.status
        if self.stack is None:
            return None
        action, _, outcome = self.stack["stack_status"].partition("_")
        if outcome == "FAILED":
            as_left = self.opera.status if self.opera and action == "ADOPT" else None
            return as_left if as_left in _UNFINISHED else "error"
        return ("un" if action == "DELETE" else "") + ("deployed" if outcome == "COMPLETE" else "deploying")

    @property
    def is_operas(self) -> bool:
        """Whether opera's files have the last word. A tag on the stack names those that it has superseded."""
        if self.opera is None or self.stack is None:
            return self.opera is not None
        state = self.stack["stack_status"]
        is_idle = state.startswith("ADOPT") or state == "DELETE_COMPLETE"
        return is_idle and self._opera_tag not in self.tags and bool(self.opera.nodes)

    @property
    def nothing_deployed(self) -> str:
        return f"Nothing is deployed in {self.typed_folder}."

    def look(self) -> None:
        self.opera = OperaState(self.typed_folder, self.limits) if OperaState.is_in(self.folder) else None
        if os.path.exists(os.path.join(self.folder, _DATABASE)):
            stacks = self.client.list_stacks({"filters": {"name": [STACK]}, "show_deleted": True})
            self.stack = min(stacks, key=lambda stack: stack["deletion_time"] is not None, default=None)

    def progress(self) -> messages.Progress:
        last = self.client.list_events(self.id, {"newest_first": True, "limit": 1})
        return self.client.watch_stack(self.id, last[0]["id"] if last else None)

    def options(self, origin: Origin | None, *tags: str) -> messages.StackOptions:
        own = [*([origin.tag] if origin else []), *([self._opera_tag] if self.opera else [])]
        return {"tags": [*own, *tags], "with_warnings": True}

    def inputs(self) -> dict[str, Any]:
        """Those that were given last, hidden ones included."""
        if self.opera and self.is_operas:
            return self.opera.inputs()
        return dict(self._export["environment"]["parameters"]) if self.stack else {}

    def stored_source(self) -> StackSource:
        export = self._export
        template, name, directory = export["template"], export["template_name"], export["directory"]
        return {"template": template, "template_name": name, "files": export["files"], "directory": directory}

    def forget(self) -> None:
        """Drop the deployment, and run none of its operations."""
        if self.stack is None or self.stack["deletion_time"]:
            return
        try:
            accepted: messages.Accepted = self.client.abandon_stack(self.id)
        except HeatLikeError as error:
            if error.kind != "ActionInProgress":
                raise
            # Only a delete can supersede the work of a process that was killed.
            names = [resource["resource_name"] for resource in self.client.list_resources(self.id)]
            accepted = self.client.delete_stack(self.id, names)
        wait_quietly(self.session, accepted)

    def lock(self) -> None:
        """Keep every other change out until this command ends."""
        if not self._try_lock(self._resources):
            raise self._busy()
        self.look()
        if self.stack and self.stack["stack_status"].endswith("IN_PROGRESS"):
            progress = self.progress()
            if progress["is_busy"] and not progress["is_interrupted"]:  # a stack command, which takes no lock
                raise self._busy()
        if self.opera and self._opera_tag not in self.tags and not self.is_operas and self.opera.nodes:
            tell(f"warning: opera has worked in {self.typed_folder} since heat-like took over; its changes are ignored")

    def look_without_lock(self) -> None:
        """Only a takeover needs it, and another command may be doing that."""
        self.look()
        give_up_at = time.monotonic() + _SECONDS_TO_AWAIT_A_TAKEOVER
        while self._awaits_takeover:
            with ExitStack() as held:
                if self._try_lock(held):
                    self.look()
                    self.take_over()
                    return
            if time.monotonic() > give_up_at:
                raise self._busy()
            time.sleep(0.1)
            self.look()

    def take_over(self) -> None:
        """Each step can be done again, should the process be killed."""
        if self.opera is None or not self._awaits_takeover:
            return
        if self.is_operas:
            self._adopt(self.opera)
        else:
            wait_quietly(self.session, self.client.continue_stack(self.id))
        self.look()
        if self.stack and self.opera.status == "deployed" and self.status != "deployed":
            tell(f"warning: the template does not match what opera deployed: {self.stack['stack_status_reason']}")
        if self.opera.status == "undeployed":
            wait_quietly(self.session, self.client.delete_stack(self.id))
            self.look()

    def command(self, *words: str) -> str:
        """A command to suggest, which works on this folder."""
        flags = [] if self.typed_folder == ".opera" else ["-p", self.typed_folder]
        return shlex.join(["heat-like", "tosca", *words, *flags])

    def _adopt(self, opera: OperaState) -> None:
        path = opera.template()
        source = read_service(path, self.limits)
        origin = Origin.of(path, source, self.folder, self.limits)
        self.forget()
        origin.save(self.folder)
        source["parameters"] = opera.inputs()
        try:
            accepted = self.client.adopt_stack(STACK, as_export(opera.nodes, source), source, self.options(origin))
        except HeatLikeError:
            tell(f"The deployment that opera made cannot be taken over with {path} and {self.typed_folder}/inputs.")
            raise
        wait_quietly(self.session, accepted)

    @property
    def _awaits_takeover(self) -> bool:
        if self.opera is None:
            return False
        if self.is_operas or self.stack is None:
            return bool(self.opera.nodes)
        state = self.stack["stack_status"]
        return state == "ADOPT_IN_PROGRESS" or (state.startswith("ADOPT") and self.opera.status == "undeployed")

    @property
    def _opera_tag(self) -> str:
        return f"opera:{self.opera and self.opera.digest}"

    @cached_property
    def _export(self) -> dict[str, Any]:
        return self.client.export_stack(self.id)

    def _try_lock(self, holder: ExitStack) -> bool:
        try:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            file = holder.enter_context(open(os.path.join(self.folder, _LOCK), "wb"))  # noqa: SIM115  the holder closes it
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise HeatLikeError(f"cannot use the state folder {self.typed_folder}: {error.strerror}") from None
        return True

    def _busy(self) -> HeatLikeError:
        return HeatLikeError(f"another command is working in {self.typed_folder}: try again when it has ended")


@contextmanager
def open_project(arguments: Namespace, *, changes: bool, deploys: bool = False) -> Iterator[Project]:
    """A command that `deploys` may make the folder, and decides for itself whether to take over from opera."""
    given = arguments.instance_path or arguments.state_dir
    if given and not deploys and not os.path.isdir(given):
        raise HeatLikeError(f"there is no state folder {given}")
    folder = given or ".opera"
    with ExitStack() as resources:
        project = Project(folder, _settings(folder, arguments), resources)
        if not changes:
            project.look_without_lock()
        elif deploys or os.path.isdir(project.folder):
            project.lock()
            if not deploys:
                project.take_over()
        yield project


def _settings(folder: str, arguments: Namespace) -> Settings:
    if (workers := getattr(arguments, "workers", 1)) < 1:
        raise HeatLikeError(f"--workers must be at least 1, not {workers}")
    settings = read_settings(
        arguments.config_file,
        state_dir=os.path.abspath(folder),
        default_project=Service.default_project,
        stack_timeout=_ENDLESS_SECONDS,
        error_wait_time=_ENDLESS_SECONDS,
    )
    tosca = replace(settings.tosca, workers=workers, log_output=arguments.verbose)
    # The folder holds its own database and key, whatever cluster the configuration names.
    return replace(
        settings, service=replace(settings.service, auth_encryption_key=""), database=Database(), tosca=tosca
    )
