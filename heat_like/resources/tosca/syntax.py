"""Checks playbooks as `ansible-playbook --syntax-check` does."""

import json
import os
import tempfile
import time
from collections import deque
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca import playbook
from heat_like.resources.tosca.transcript import Transcript

_SECONDS_FOR_ONE = 120


def check_playbooks(operations: list[dict[str, Any]]) -> list[str | None]:
    """For each operation, what is wrong with its playbook, or None. No task runs."""
    keys = [json.dumps([operation[name] for name in ("primary", "files", "inputs")]) for operation in operations]
    waiting = deque(dict.fromkeys(keys))
    running: deque[tuple[str, Job, dict[str, Any]]] = deque()
    faults: dict[str, str | None] = {}
    with tempfile.TemporaryDirectory(prefix="heat-like-") as spool:
        try:
            while waiting or running:
                if waiting and len(running) < (os.cpu_count() or 1):
                    key = waiting.popleft()
                    operation = dict(zip(("primary", "files", "inputs"), json.loads(key), strict=True))
                    job = Job(spool, str(len(waiting)))
                    faults[key] = _start(job, operation)
                    if faults[key] is None:
                        running.append((key, job, operation))
                else:
                    key, job, operation = running[0]
                    faults[key] = _fault(job, operation)
                    running.popleft()
        finally:
            for _, job, _ in running:
                job.stop()
    return [faults[key] for key in keys]


def _start(job: Job, operation: dict[str, Any]) -> str | None:
    try:
        job.make_folder()
        playbook.start(job, operation, only_syntax=True)
    except StepFailed as error:
        return str(error)
    except OSError as error:
        return f"cannot check the playbook: {error.strerror}"
    return None


def _fault(job: Job, operation: dict[str, Any]) -> str | None:
    while job.is_running and job.seconds_running < _SECONDS_FOR_ONE:
        time.sleep(0.005)
    if not (result := job.result()):
        job.stop()
        return "Ansible did not finish checking the playbook"
    try:
        playbook.ending(job, operation, result, Transcript(job.folder, operation))
    except StepFailed as error:
        return str(error)
    return None
