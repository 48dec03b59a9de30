"""Local::Command."""

import os
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.schema import Attribute, Boolean, Fault, Map, Property, String
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.text import as_text
from heat_like.template.loading.source import Path

_RERUN_ON = ("command", "environment", "directory", "stdin", "triggers")
_SHOWN_LINES = 20


class _CommandLine(Property):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if isinstance(value, str) and value:
            return value
        if not value or not isinstance(value, list) or any(isinstance(item, dict | list | None) for item in value):
            raise BadValue("it must be a shell command as text, or a list of a program and its arguments")
        return value


class Command(ResourceType):
    """Runs a command when it is created or changed, and another when it is deleted."""

    is_local = True
    safe_to_repeat = True  # a step's job is found again by its token
    repairs_in_place = True
    properties = {
        "command": _CommandLine("Text for /bin/sh, or a list that no shell reads.", required=True, updatable=True),
        "delete_command": _CommandLine("What to run when the resource is deleted.", updatable=True),
        "environment": Map("Variables to add to the environment.", default={}, updatable=True),
        "directory": String("The working folder.", default="", updatable=True),
        "stdin": String("The standard input.", default="", updatable=True),
        "triggers": Property("Any value; a change runs the command again.", updatable=True),
        "idempotent": Boolean("Run it again if it was killed and its result is lost.", default=False, updatable=True),
    }
    attributes = {
        "stdout": Attribute("The last MiB of its output, without the final line breaks."),
        "stderr": Attribute("The same of its error output."),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        """A `delete_command` that cannot start would otherwise be found out only when the stack is deleted."""
        environment = properties["environment"]
        passed = {name: properties[name] for name in ("command", "delete_command", "directory")}
        for name, value in (passed | {"environment": [*environment, *environment.values()]}).items():
            if any(isinstance(text, str) and "\0" in text for text in (value if isinstance(value, list) else [value])):
                raise BadValue(f"{name} cannot hold a NUL character")
        for name in environment:
            if "=" in name:
                raise BadValue('{} cannot be the name of a variable: it holds "="', name)

    def create(self, step: Step) -> Progress:
        return self._start(step, step.properties["command"])

    def update(self, step: Step) -> Progress:
        if step.previous and all(step.previous[name] == step.properties[name] for name in _RERUN_ON):
            return Done()
        return self._start(step, step.properties["command"])

    def delete(self, step: Step) -> Progress:
        command = step.properties["delete_command"]
        # It undoes the last run, so it runs where that did, wherever later requests were made.
        return self._start(step, command, step.data.get("directory")) if command else Done()

    def poll_create(self, step: Step) -> Progress:
        return self._poll(step, step.properties["command"])

    poll_update = poll_create

    def poll_delete(self, step: Step) -> Progress:
        return self._poll(step, step.properties["delete_command"])

    def find(self, step: Step) -> list[str] | None:
        return [step.physical_name] if Job(step.spool, step.token).was_started else []

    def cancel(self, step: Step) -> None:
        Job(step.spool, step.token).stop()

    def _start(self, step: Step, command: str | list[Any], directory: str | None = None) -> Progress:
        job = Job(step.spool, step.token)
        directory = directory or os.path.join(step.directory or ".", os.path.expanduser(step.properties["directory"]))
        if not job.was_started:
            argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(map(str, command))
            environment = {name: as_text(value) for name, value in step.properties["environment"].items()}
            try:
                job.start(argv, step.properties["stdin"], environment, directory)
            except (OSError, ValueError) as error:
                job.remove()
                raise StepFailed(f"cannot start the command: {error}") from None
        return NotYet(step.physical_name, {"directory": directory})

    def _poll(self, step: Step, command: str | list[Any]) -> Progress:
        job = Job(step.spool, step.token)
        if "exit_code" not in step.data:
            if job.is_running:
                return NotYet()
            if result := job.result():
                # The job's folder goes only once its result is stored.
                trimmed = {name: result[name].rstrip("\n") for name in self.attributes}
                return NotYet(data=step.data | result | trimmed, after=0)
            job.remove()
            if step.properties["idempotent"] and step.attempt > 1:
                return self._start(step, command, step.data.get("directory"))
            raise StepFailed("the command was killed, and its result is unknown; an update runs it again")
        job.remove()
        if step.data["exit_code"]:
            last_lines = "\n".join((step.data["stderr"] or step.data["stdout"]).splitlines()[-_SHOWN_LINES:])
            raise StepFailed(
                f"the command exited with status {step.data['exit_code']}: {last_lines}".removesuffix(": ")
            )
        return Done()
