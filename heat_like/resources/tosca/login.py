"""Waits until a new server lets us in over ssh."""

import os
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca.host import remote_host, ssh_command
from heat_like.resources.tosca.transcript import Ending, Transcript

_USUAL_SECONDS = "300"
# A refused key is tried again too: a server may get its key after sshd has started.
_TRY = """\
end=$(($(date +%s) + $1)); shift
until "$@" </dev/null 2>refusal; do
    if [ "$(date +%s)" -ge "$end" ]; then cat refusal >&2; exit 1; fi
    sleep 2
done"""


def start(job: Job, operation: dict[str, Any]) -> None:
    host, seconds = remote_host(operation), os.environ.get("HEAT_LIKE_SSH_WAIT") or _USUAL_SECONDS
    if not (seconds.isascii() and seconds.isdigit() and len(seconds) < 7):
        raise StepFailed(f'HEAT_LIKE_SSH_WAIT is "{seconds}", and must be a number of seconds')
    command = [*ssh_command(host), "true"] if host else ["true"]
    job.start(["/bin/sh", "-c", _TRY, "heat-like", str(int(seconds)), *command], "", {}, str(job.folder))


def ending(job: Job, operation: dict[str, Any], result: dict[str, Any], transcript: Transcript) -> Ending:
    if result["exit_code"]:
        cause = transcript.last_lines(result["stderr"])
        raise StepFailed(f"cannot log in to {operation['address']}: {cause}".removesuffix(": "))
    return Ending({}, "")
