"""Runs a playbook by way of the warm process, and reads what it left."""

import json
import re
import shlex
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca import warm
from heat_like.resources.tosca.files import checked_name, placements, unpacked_files, write_files
from heat_like.resources.tosca.host import RemoteHost, remote_host, ssh_options
from heat_like.resources.tosca.task_list import as_playbook
from heat_like.resources.tosca.transcript import Ending, Transcript
from heat_like.template.tosca.compiled.specs import TASKS

_ERROR = re.compile(r"^(?:\[ERROR\]:|ERROR[!:]) *", re.MULTILINE)
_AFTERWORD = re.compile(r"^(?:Traceback \(most|the full traceback|to see the full traceback)", re.MULTILINE)


def start(job: Job, operation: dict[str, Any], only_syntax: bool = False) -> None:
    operation = as_playbook(operation) if operation.get("kind") == TASKS else operation
    files = unpacked_files(operation)
    request = {
        "primary": checked_name(operation["primary"]),
        "inputs": operation["inputs"],
        "host": _host_variables(remote_host(operation)),
        "placements": [placement._asdict() for placement in placements(operation, files)],
        "only_syntax": only_syntax,
    }
    write_files(job.folder / "work", files)
    (job.folder / "request.json").write_text(json.dumps(request))
    warm.hand_over(job)


def ending(job: Job, operation: dict[str, Any], result: dict[str, Any], transcript: Transcript) -> Ending:
    try:
        report = json.loads((job.folder / "report.json").read_bytes())
    except (FileNotFoundError, ValueError):
        report = {}
    if not (status := result["exit_code"]):
        return Ending(report.get("outputs", {}), result["stdout"] + result["stderr"])
    if status > 128 and not _ERROR.search(result["stderr"]):
        raise StepFailed("the playbook was killed, and its result is unknown")
    if failure := report.get("failure"):
        raise StepFailed(_task_failure(failure, operation, transcript))
    # Warnings come before the error, and a traceback may follow it.
    error = _AFTERWORD.split(_ERROR.split(result["stderr"])[-1])[0]
    cause = transcript.first_lines(re.sub(r"\n\s*\n", "\n", error))
    raise StepFailed(cause or f"Ansible exited with status {status}")


def _host_variables(host: RemoteHost | None) -> dict[str, Any]:
    variables: dict[str, Any] = {"ansible_ssh_common_args": shlex.join(ssh_options(host))}
    if host is None:
        return variables | {"ansible_host": "localhost", "ansible_connection": "local"}
    optional = {"ansible_port": host.port, "ansible_ssh_private_key_file": host.identity_file}
    variables |= {name: value for name, value in optional.items() if value}
    return variables | {"ansible_host": host.name, "ansible_user": host.user}


def _task_failure(failure: dict[str, Any], operation: dict[str, Any], transcript: Transcript) -> str:
    place = f" ({failure['place']})" if failure["place"] else ""
    summary = f'the task "{failure["task"]}"{place}'
    if failure["is_unreachable"]:
        is_own = failure["host"] == "opera"
        summary += f" cannot reach {operation.get('address') or 'localhost' if is_own else failure['host']}"
    else:
        summary += " failed"
    lines = [f"{transcript.clean(summary)}: {transcript.first_lines(failure['msg'])}".removesuffix(": ")]
    lines += [f"{name}: {text}" for name in ("stdout", "stderr") if (text := transcript.last_lines(failure[name]))]
    return "\n".join(lines)
