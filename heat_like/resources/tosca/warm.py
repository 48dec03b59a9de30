"""Our side of the warm process, which has imported Ansible and forks each playbook's run.

This process never imports Ansible: that has another licence, and it reads its settings on import.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from heat_like.resources.contract import StepFailed
from heat_like.resources.local.job import Job
from heat_like.resources.tosca.host import checks_host_keys

# The interpreter may be another than ours. It gets our package, but nothing else that is installed beside it.
_MAIN = """
import sys
path = [folder for folder in sys.path if folder]
sys.path[:] = sys.argv[1:2]
import heat_like
sys.path[:] = path
from heat_like.resources.tosca.runner.server import serve
serve(program=sys.argv[2], checks_host_keys=sys.argv[3] == "True")
"""


class _WarmProcess:
    """It ends when its socket is closed, as it is when we end. Its runs go on."""

    def __init__(self, environment: dict[str, str], settings: object) -> None:
        self.settings = settings
        python, program = _ansible()
        self.socket, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [python, "-c", _MAIN, str(Path(__file__).parents[3]), program, str(checks_host_keys())],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=environment,
                start_new_session=True,
            )
        threading.Thread(target=process.wait, name="warm-process", daemon=True).start()


_lock = threading.Lock()
_current: _WarmProcess | None = None


def hand_over(job: Job) -> None:
    """Does not wait for the warm process: a lock that is on its way through a socket is still held."""
    folder = os.open(job.folder, os.O_RDONLY)
    try:
        with job.lock() as lock, _lock:
            try:
                socket.send_fds(_process().socket, [b"."], [folder, lock.fileno()])
            except ConnectionError:
                socket.send_fds(_process(anew=True).socket, [b"."], [folder, lock.fileno()])
    finally:
        os.close(folder)


def _process(anew: bool = False) -> _WarmProcess:
    global _current
    environment, configuration = dict(os.environ), None
    if name := environment.get("ANSIBLE_CONFIG"):
        path = Path(os.path.expanduser(name)).absolute()
        environment["ANSIBLE_CONFIG"] = str(path)
        with contextlib.suppress(OSError):
            configuration = (path / "ansible.cfg" if path.is_dir() else path).read_bytes()
    settings = environment, configuration
    if anew or _current is None or _current.settings != settings:
        previous, _current = _current, _WarmProcess(environment, settings)
        if previous:
            previous.socket.close()
    return _current


def _ansible() -> tuple[str, str]:
    """The interpreter that has Ansible, and its ansible-playbook."""
    spec = importlib.util.find_spec("ansible")
    if spec and spec.origin:  # a mere folder of that name has no origin
        program = shutil.which("ansible-playbook", path=os.path.dirname(sys.executable))
        return sys.executable, program or shutil.which("ansible-playbook") or "ansible-playbook"
    if program := shutil.which("ansible-playbook"):
        return _interpreter_of(os.path.abspath(program)), os.path.abspath(program)
    raise StepFailed('playbooks need ansible-core, which is not installed: pip install "heat-like[ansible]"')


@cache
def _interpreter_of(program: str) -> str:
    """The program is asked, since its first line may name only a shell that starts the real one."""
    said = subprocess.run(
        [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", cwd="/"
    )
    if found := re.search(r"^ *python version = .*? \((/.*)\)$", said.stdout, re.MULTILINE):
        return found[1]
    cause = said.stderr.strip().partition("\n")[0] if said.returncode else "it is older than ansible-core 2.16"
    raise StepFailed(f'cannot use {program} ({cause}): pip install "heat-like[ansible]"')
