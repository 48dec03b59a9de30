"""One job in a fork of the warm process. It leaves in the job's folder what `Job` expects there."""

import atexit
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Any

from heat_like.resources.tosca.runner import documents

REPORT_VARIABLE = "HEAT_LIKE_REPORT"


def supervise(folder_descriptor: int, lock: int, shared_folder: Path, fault: str | None) -> None:
    os.setsid()
    os.fchdir(folder_descriptor)
    os.close(folder_descriptor)
    folder = Path.cwd()
    (folder / "pid").write_text(str(os.getpid()))
    if not (folder / "stdin").exists():
        return
    for number, name in ((1, "stdout"), (2, "stderr")):
        with open(name, "ab") as file:
            os.dup2(file.fileno(), number)
    # Being stopped ends the playbook, and leaves this process a moment to remove the artifacts.
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    try:
        request = json.loads((folder / "request.json").read_bytes())
        status = _failed(fault) if fault else _run(folder, request, lock)
    except Exception as error:
        status = _failed(f"cannot start the playbook: {error}")
    for name in ("work", "private"):
        shutil.rmtree(name, ignore_errors=True)
    os.unlink("request.json")
    (folder / "status").write_text(str(status))
    os.close(lock)


def _failed(message: str) -> int:
    os.write(2, f"[ERROR]: {message}\n".encode(errors="replace"))
    return 1


def _run(folder: Path, request: dict[str, Any], lock: int) -> int:
    work, private = folder / "work", folder / "private"
    (private / "tmp").mkdir(parents=True)
    # Beside the playbook, as in xOpera, so that group_vars and host_vars there are those of the inventory too.
    inventory = documents.write_data(work / ".heat-like-inventory.yaml", documents.inventory(request["host"]))
    arguments = ["-i", inventory]
    if request["inputs"]:
        arguments += ["-e", "@" + documents.write_data(private / "inputs.yaml", request["inputs"])]
    primary, report = str(work / request["primary"]), folder / "report.json"
    if request["only_syntax"]:
        return _play(folder, [*arguments, "--syntax-check", primary], report, lock)
    if not request["placements"]:
        return _play(folder, [*arguments, primary], report, lock)

    placing, removing = documents.write_placement_playbooks(private, work, request["placements"])
    status = _play(folder, [*arguments, *placing], report, lock) or _play(folder, [*arguments, primary], report, lock)
    if removing and (removal := _play(folder, [*arguments, *removing], private / "report.json", lock)) and not status:
        report.unlink(missing_ok=True)
        if (private / "report.json").exists():
            (private / "report.json").rename(report)
        return removal
    return status


def _play(folder: Path, arguments: list[str], report: Path, lock: int) -> int:
    """Run ansible-playbook in a fork of its own, since it leaves its state all over the process."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return status if status >= 0 else 128 - status
    status = 1
    try:
        os.close(lock)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _ansible_playbook(folder, arguments, report)
    except SystemExit as ending:
        status = int(ending.code or 0) if isinstance(ending.code, int | None) else _failed(str(ending.code))
    except BaseException as error:
        _failed(f"Ansible failed: {error}")
    finally:
        try:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)


def _ansible_playbook(folder: Path, arguments: list[str], report: Path) -> None:
    from ansible import constants
    from ansible.cli.playbook import PlaybookCLI
    from ansible.plugins.loader import callback_loader

    os.chdir(folder / "work")
    os.environ[REPORT_VARIABLE] = str(report)
    constants.DEFAULT_LOCAL_TMP = str(folder / "private" / "tmp")
    callback_loader.add_directory(str(Path(__file__).with_name("callbacks")))
    sys.argv[1:] = arguments
    PlaybookCLI.cli_executor(["ansible-playbook", *arguments])
