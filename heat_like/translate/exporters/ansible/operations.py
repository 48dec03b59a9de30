"""The tasks of an operation. `payload/run.py`, which the playbook carries, runs each in a process of its own."""

import base64
from pathlib import Path, PurePosixPath
from typing import Any

from heat_like.template.problems import Problem
from heat_like.template.tosca.files.packing import unpack_file
from heat_like.translate.exporters.ansible import hosts, ledger
from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, Template, as_name, braced, task
from heat_like.translate.exporters.ansible.jobs import Job
from heat_like.translate.steps import Host, Operation

_PROGRAM = "hl_folder.path ~ '/run.py'"


def installing(context: Context) -> Task:
    context.variables["hl_runner"] = (Path(__file__).parent / "payload" / "run.py").read_text(encoding="utf-8")
    arguments = {"content": braced("hl_runner | string"), "dest": braced(_PROGRAM), "mode": "0600"}
    return task("Unpack what runs the operations", "copy", arguments, changed_when=False, diff=False)


def faults(step: Operation) -> list[Problem]:
    found = []
    for name, text in step.files.items():
        if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
            found.append(f'the file name "{name}" is not inside the folder of the operation')
        try:
            unpack_file(text)
        except ValueError:
            found.append(f'the content of the file "{name}" is damaged')
    if step.primary not in step.files:
        found.append(f'the operation has no file "{step.primary}"')
    return [step.problem(message) for message in found]


def doing(context: Context, step: Operation) -> Job:
    earlier = f"{context.expressions.record(step.name)} | default({{}})"
    job = _running(context, step, {"follows": braced(hosts.followed(context, step.follows)), "record": braced(earlier)})
    record = f"({job.result}.stdout | from_json).record"
    if machine := _machine(context, step):
        record += f" | combine({{'machine': {machine}}})"
    job.then = [ledger.recording(step, f"Record {step.label}", record, {}), ledger.saving(context)]
    return job


def undoing(context: Context, step: Operation, when: str) -> Job:
    job, of = _running(context, step, {}, when), context.expressions.of
    job.task["name"] = as_name(f"Run {step.label}: {step.primary} (step {step.name})")
    # If deleting stops halfway, creating must do again what this has undone.
    stale = {name: {"signature": None} for name in step.follows if _is_done_by(context, name, step)}
    facts = {
        "hl_undone": braced(f"hl_undone + {of([step.name])}"),
        "hl_steps": braced(f"hl_steps | combine({of(stale)}, recursive=true)"),
    }
    job.then = [task(f"Record {step.label}", "set_fact", facts, no_log=True), ledger.saving(context)]
    return job


def is_due(context: Context, step: Operation) -> str:
    """The condition that creating has got as far as this undoing operation, and that deleting has not."""
    pending, records = list(step.follows), dict[str, None]()
    for name in pending:
        if isinstance(other := context.steps[name], Operation) and other.is_undoing:
            pending += [one for one in other.follows if one not in pending]
        else:
            records[f"{(record := context.expressions.record(name))}.uid is defined"] = None
            # What was done on a server that has since been replaced went with it.
            if isinstance(other, Operation) and (machine := _machine(context, other)):
                records[f"{record}.machine == {machine} | default(none)"] = None
    return " and ".join([f"{context.expressions.of(step.name)} not in hl_undone", *records])


def _machine(context: Context, step: Operation) -> str | None:
    host = context.steps.get(step.host or "")
    return context.expressions.of(host.machine) if isinstance(host, Host) and host.machine is not None else None


def _is_done_by(context: Context, name: str, step: Operation) -> bool:
    other = context.steps[name]
    return isinstance(other, Operation) and not other.is_undoing and other.node == step.node


def _running(context: Context, step: Operation, more: dict[str, Any], when: str | None = None) -> Job:
    result, host = context.names.make(f"hl_of_{step.name}"), context.steps.get(step.host or "")
    operation = {
        "kind": step.kind,
        "file": step.primary,
        "files": {name: _file(context, name, text) for name, text in step.files.items()},
        "placements": [dict(placement) for placement in step.placements],
        "inputs": context.expressions.data(step.inputs),
        "outputs": step.outputs,
        "required": step.required,
        "typed": step.typed,
        "timeout": step.timeout,
        "host": braced("hl_login") if host else None,
        **more,
    }
    variables = hosts.described(context, host) if isinstance(host, Host) else {}
    arguments = {
        "argv": [braced("ansible_playbook_python"), braced(_PROGRAM), braced("ansible_config_file or ''")],
        "stdin": braced("hl_operation | to_json"),
        "chdir": braced("hl_file | dirname"),
    }
    return Job(
        task(
            f"Run {step.label}: {step.primary}",
            "command",
            arguments,
            vars=variables | {"hl_operation": {key: value for key, value in operation.items() if value}},
            register=result,
            when=when,
            changed_when=Template(f"({result}.stdout | default('', true) or '{{}}') | from_json is changed"),
            no_log=context.hides(step) or (host and context.hides(host)),
        )
    )


def _file(context: Context, name: str, packed: str) -> Template:
    """Operations share a file's one copy in `hl_files`."""
    content, is_executable = unpack_file(packed)
    try:
        entry: dict[str, Any] = {"text": content.decode()}
    except UnicodeDecodeError:
        entry = {"base64": base64.encodebytes(content).decode()}
    entry |= {"is_executable": True} if is_executable else {}
    files, key, number = context.variables.setdefault("hl_files", {}), name, 1
    while files.setdefault(key, entry) != entry:
        key = f"{name} ({(number := number + 1)})"
    return braced(f"hl_files[{context.expressions.of(key)}]")
