"""Runs tasks that do not depend on one another side by side."""

from dataclasses import dataclass, field

from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, Template, braced, check, task

_LONGEST_SECONDS, _PAUSE_SECONDS = 7 * 24 * 3600, 2
_JUDGING = ("changed_when", "failed_when")


@dataclass
class Job:
    """`task` registers its result. The tasks of `then` keep what it has done, and run only if it has succeeded.

    If it `may_skip`, having nothing to do is a success too.
    """

    task: Task
    then: list[Task] = field(default_factory=list)
    can_detach: bool = True
    may_skip: bool = False

    @property
    def result(self) -> str:
        return str(self.task["register"])


def together(context: Context, jobs: list[Job]) -> list[Task]:
    """All of them end and are recorded before a failure stops the run."""
    if len(jobs) < 2:
        return [one for job in jobs for one in (job.task, *_guarded(job))]
    started, here, awaited, ended = list[Task](), list[Task](), list[Task](), list[str]()
    for job in jobs:
        results = [job.result]
        # Ansible keeps the result of a job in a file, so a hidden one stays in the foreground.
        if job.can_detach and not job.task.get("no_log"):
            results.append(handle := context.names.make(f"hl_job_{job.result.removeprefix('hl_')}"))
            started.append(_start(job, handle))
            awaited += [_await(job, handle), *_guarded(job, *results)]
        else:
            here += [job.task | {"ignore_errors": True}, *_guarded(job, *results)]
        ended += [f"[{context.expressions.of(job.task['name'])}, {result} is failed]" for result in results]
    failed = "hl_ended | selectattr(1) | map('first') | unique | list"
    stop = check(
        "Stop if one of those has failed",
        f"{failed} | length == 0",
        f"'These failed, as shown above: ' ~ {failed} | join('; ')",
        vars={"hl_ended": braced(f"[{', '.join(ended)}]")},
    )
    return [*started, *here, *awaited, stop]


def _guarded(job: Job, *may_have_failed: str) -> list[Task]:
    conditions = [Template(f"{result} is not failed") for result in may_have_failed]
    if "when" in job.task or may_have_failed:
        conditions += [] if job.may_skip else [Template(f"{job.result} is not skipped")]
    return [one | {"when": [*conditions, *filter(None, [one.get("when")])]} if conditions else one for one in job.then]


def _start(job: Job, handle: str) -> Task:
    own = {key: value for key, value in job.task.items() if key not in _JUDGING}
    return own | {
        "register": handle,
        "async": _LONGEST_SECONDS,
        "poll": 0,
        "changed_when": False,
        "ignore_errors": True,
    }


def _await(job: Job, handle: str) -> Task:
    keywords = {key: job.task[key] for key in _JUDGING if key in job.task}
    if "loop" in job.task:
        started = f"{handle}.results | default([]) | map(attribute='ansible_job_id', default='') | select | list"
        identifier, keywords["loop"] = "item", braced(started)
    else:
        identifier, keywords["when"] = f"{handle}.ansible_job_id", f"{handle}.ansible_job_id is defined"
    return task(
        f"{job.task['name']}: wait",
        "async_status",
        {"jid": braced(identifier)},
        register=job.result,
        until=Template(f"{job.result}.finished | default(true) | bool"),
        retries=_LONGEST_SECONDS // _PAUSE_SECONDS,
        delay=_PAUSE_SECONDS,
        ignore_errors=True,
        **keywords,
    )
