"""The resource type that carries out one TOSCA operation."""

from importlib import import_module
from types import ModuleType
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca.transcript import Ending, Transcript
from heat_like.template.tosca.compiled.specs import PLAYBOOK, TASKS

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.01, 0.5


class Operation(ResourceType):
    """Runs a playbook or a script once, whatever the action."""

    is_local = True
    safe_to_repeat = True  # a step's job is found again by its token

    def create(self, step: Step) -> Progress:
        job = Job(step.spool, step.token)
        if not job.was_started:
            _start(job, step)
        return NotYet(step.physical_name, {}, after=_SHORTEST_PAUSE)

    def poll_create(self, step: Step) -> Progress:
        job = Job(step.spool, step.token)
        if "outputs" in step.data or "error" in step.data:
            job.remove()
            if "error" in step.data:
                raise StepFailed(step.data["error"])
            return Done(data=step.data)
        if job.is_running:
            seconds, timeout = job.seconds_running, step.properties["timeout"]
            if timeout and seconds > timeout:
                job.stop()
                return NotYet(data={"error": f"it did not end within its timeout of {timeout:g} s"}, after=0)
            return NotYet(after=min(max(seconds / 50, _SHORTEST_PAUSE), _LONGEST_PAUSE))
        if result := job.result():
            # The job's folder goes only once its result is stored.
            return NotYet(data=_stored_form(job, step, result), after=0)
        if job.folder.exists() and not job.was_started and not step.data:
            # The process that was to begin it died first, so nothing has run.
            _start(job, step)
            return NotYet(data={"is_restarted": True}, after=_SHORTEST_PAUSE)
        job.remove()
        raise StepFailed(f"the {step.properties['kind']} was killed, and its result is unknown")

    def update(self, step: Step) -> Progress:
        return self.create(step)

    def poll_update(self, step: Step) -> Progress:
        return self.poll_create(step)

    delete, poll_delete = update, poll_update

    def find(self, step: Step) -> list[str] | None:
        return [step.physical_name] if Job(step.spool, step.token).was_started else []

    def cancel(self, step: Step) -> None:
        Job(step.spool, step.token).stop()


def _executor(step: Step) -> ModuleType:
    """The module that has `start` and `ending` for this kind of operation."""
    kind = step.properties["kind"]
    return import_module(f"heat_like.resources.tosca.{PLAYBOOK if kind == TASKS else kind}")


def _start(job: Job, step: Step) -> None:
    job.remove()
    try:
        job.make_folder()
        _executor(step).start(job, step.properties)
    except StepFailed:
        job.remove()
        raise
    except (OSError, ValueError) as error:
        job.remove()
        cause = getattr(error, "strerror", None) or error
        raise StepFailed(f"cannot start the {step.properties['kind']}: {cause}") from None


def _stored_form(job: Job, step: Step, result: dict[str, Any]) -> dict[str, Any]:
    transcript = Transcript(job.folder, step.properties, step.secrecy)
    try:
        ending: Ending = _executor(step).ending(job, step.properties, result, transcript)
    except StepFailed as error:
        return {"error": str(error)}
    return {"outputs": ending.outputs, "log": transcript.log(ending.log) if step.properties["keeps_log"] else ""}
