"""Runs a script, here or over ssh."""

import io
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca.bundle import BEGUN, ENDED, bundle
from heat_like.resources.tosca.files import File, write_files
from heat_like.resources.tosca.host import remote_host, ssh_command
from heat_like.resources.tosca.transcript import Ending, Transcript
from heat_like.resources.tosca.variables import reported_outputs

_LARGEST_REPORT = 2**24
_SSH_FAILED = 255

# The pipe stays open after the archive: its end tells the other side that the operation was stopped.
_SEND = 'mkfifo pipe || exit; "$@" <pipe & exec 3>pipe; cat bundle.tar >&3; rm bundle.tar; wait $!'
# One line in single quotes, which every login shell passes on unchanged.
_RECEIVE = (
    """exec sh -c 'd=$(mktemp -d "${{TMPDIR:-/tmp}}/heat-like.XXXXXXXX") && cd "$d" || exit; """
    """head -c {size} | tar xmf - && exec sh run; rm -rf "$d"; exit 1'"""
)


def start(job: Job, operation: dict[str, Any]) -> None:
    host = remote_host(operation)
    files = bundle(operation, is_remote=host is not None)
    if host is None:
        write_files(job.folder / "bundle", files)
        job.start(["/bin/sh", "run"], "", {}, str(job.folder / "bundle"))
        return
    size = (job.folder / "bundle.tar").write_bytes(_archive(files))
    job.start(
        ["/bin/sh", "-c", _SEND, "heat-like", *ssh_command(host), _RECEIVE.format(size=size)], "", {}, str(job.folder)
    )


def ending(job: Job, operation: dict[str, Any], result: dict[str, Any], transcript: Transcript) -> Ending:
    with open(job.folder / "stdout", "rb") as file:
        said = file.read(_LARGEST_REPORT + 1)
    status, _, report = said.partition(ENDED.encode())[2].partition(b"\n")
    is_cut_off = result["exit_code"] > 128
    if status == b"0" and not is_cut_off:
        if len(said) > _LARGEST_REPORT:
            raise StepFailed(f"the outputs of the script are larger than {_LARGEST_REPORT >> 20} MiB")
        return Ending(reported_outputs(report, operation["outputs"]), result["stderr"])
    if status.isdigit() and int(status):
        summary = f"the script exited with status {int(status)}"
    elif BEGUN.encode() not in said:
        verb = "reach" if result["exit_code"] == _SSH_FAILED else "start the script on"
        summary = f"cannot {verb} {operation['address'] or 'localhost'}"
    elif is_cut_off:
        summary = "the script was killed or its connection was lost, and its result is unknown"
    else:
        summary = "cannot copy an artifact to its path"
    raise StepFailed(f"{summary}: {transcript.last_lines(result['stderr'])}".removesuffix(": "))


def _archive(files: dict[str, File]) -> bytes:
    import tarfile

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(file.content), file.mode
            archive.addfile(entry, io.BytesIO(file.content))
    return buffer.getvalue()
