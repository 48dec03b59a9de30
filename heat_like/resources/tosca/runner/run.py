"""One job in a fork of the warm process. It leaves in the job's folder what `Job` expects there."""

import atexit
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Any

from heat_like.resources.tosca.runner import documents, placing, preload
from heat_like.resources.tosca.runner.payloads import Payloads

REPORT_VARIABLE = "HEAT_LIKE_REPORT"


class Run:
    def __init__(self, folder: Path, lock: int, shared_folder: Path) -> None:
        self._folder, self._lock = folder, lock
        self._work, self._private = folder / "work", folder / "private"
        self._payloads = Payloads(shared_folder, self._private / "tmp")

    def supervise(self, fault: str | None) -> None:
        """`fault` is why Ansible could not be loaded."""
        os.setsid()
        (self._folder / "pid").write_text(str(os.getpid()))
        if not (self._folder / "stdin").exists():
            return
        for number, name in ((1, "stdout"), (2, "stderr")):
            with open(self._folder / name, "ab") as file:
                os.dup2(file.fileno(), number)
        # Being stopped ends the playbook, and leaves this process a moment to remove the artifacts.
        signal.signal(signal.SIGTERM, lambda number, frame: None)
        try:
            request = json.loads((self._folder / "request.json").read_bytes())
            status = _failed(fault) if fault else self._carry_out(request)
        except placing.NotPlaced as error:
            status = _failed(str(error))
        except Exception as error:
            status = _failed(f"cannot run the playbook: {error}")
        self._payloads.collect()
        for folder in (self._work, self._private):
            shutil.rmtree(folder, ignore_errors=True)
        (self._folder / "request.json").unlink()
        with open(self._folder / "status", "r+") as file:
            file.write(str(status))
        os.close(self._lock)
        self._payloads.compile_collected()

    def _carry_out(self, request: dict[str, Any]) -> int:
        (self._private / "tmp").mkdir(parents=True)
        # Beside the playbook, as in xOpera, so that group_vars and host_vars there are the inventory's too.
        inventory = self._work / ".heat-like-inventory.yaml"
        arguments = ["-i", documents.write_data(inventory, documents.inventory(request["host"]))]
        if request["inputs"]:
            arguments += ["-e", "@" + documents.write_data(self._private / "inputs.yaml", request["inputs"])]
        primary = str(self._work / request["primary"])
        if request["only_syntax"]:
            return self._play([*arguments, "--syntax-check", primary])
        is_local = request["host"].get("ansible_connection") == "local"
        self._payloads.lend(is_local)
        if is_local or not request["placements"]:
            with placing.placed_here(self._work, request["placements"]):
                return self._play([*arguments, primary])

        copying, removing = placing.write_playbooks(self._private, self._work, request["placements"])
        status = self._play([*arguments, *copying], is_ours=True) or self._play([*arguments, primary])
        if removing:
            report = self._private / "report.json"
            removal = self._play([*arguments, *removing], is_ours=True, report=report)
            if removal and not status:
                if report.exists():
                    report.replace(self._folder / "report.json")
                return removal
        return status

    def _play(self, arguments: list[str], is_ours: bool = False, report: Path | None = None) -> int:
        """Run ansible-playbook in a fork of its own, since it leaves its state all over the process."""
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            return status if status >= 0 else 128 - status
        status = 1
        try:
            os.close(self._lock)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            if is_ours:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.environ[REPORT_VARIABLE] = str(report or self._folder / "report.json")
            self._ansible_playbook(arguments)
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

    def _ansible_playbook(self, arguments: list[str]) -> None:
        from ansible import constants
        from ansible.cli.playbook import PlaybookCLI

        os.chdir(self._work)
        constants.DEFAULT_LOCAL_TMP = str(self._private / "tmp")
        preload.give_way_to_own_plugins(on_module_utils=self._payloads.withdraw)
        sys.argv[1:] = arguments
        PlaybookCLI.cli_executor(["ansible-playbook", *arguments])


def _failed(message: str) -> int:
    os.write(2, f"[ERROR]: {message}\n".encode(errors="replace"))
    return 1
