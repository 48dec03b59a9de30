"""The resource type that carries out one TOSCA operation."""

from types import ModuleType
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca.transcript import Ending, Transcript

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

    update = delete = create
    poll_update = poll_delete = poll_create

    def find(self, step: Step) -> list[str] | None:
        return [step.physical_name] if Job(step.spool, step.token).was_started else []

    def cancel(self, step: Step) -> None:
        Job(step.spool, step.token).stop()


def _executor(step: Step) -> ModuleType:
    """The module that has `start` and `ending` for this kind of operation."""
    if step.properties["kind"] == "playbook":
        from heat_like.resources.tosca import playbook

        return playbook
    from heat_like.resources.tosca import script

    return script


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
