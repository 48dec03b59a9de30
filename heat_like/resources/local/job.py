"""A command that runs apart from this process, so that its result survives a crash of ours."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import six

# The shell keeps the lock, which is its standard input, for as long as it lives. The command never sees it.
_WRAPPER = """
job=$1; shift
echo $$ >"$job/pid"
(exec "$@") <"$job/stdin" >"$job/stdout" 2>"$job/stderr"
echo $? >"$job/status"
"""
_KEPT_OUTPUT = 2**20
_SECONDS_TO_END = 1.0
_children: dict[Path, subprocess.Popen[bytes]] = {}


class Job:
    """The folder of one run of a command."""

    def __init__(self, spool: str, token: str) -> None:
        self._folder = Path(spool, token)

    @property
    def was_started(self) -> bool:
        return self.is_running or (self._folder / "pid").exists()

    @property
    def is_running(self) -> bool:
        try:
            with open(self._folder / "lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def start(self, argv: list[str], stdin: str, environment: dict[str, str], directory: str) -> None:
        self._folder.parent.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / "stdin").write_bytes(six.ensure_binary(stdin))
        with open(self._folder / "lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _children[self._folder] = subprocess.Popen(
                ["/bin/sh", "-c", _WRAPPER, "heat-like", str(self._folder), *argv],
                stdin=lock,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=directory,
                env=os.environ | environment,
                start_new_session=True,
            )

    def result(self) -> dict[str, Any] | None:
        """What a command that is no longer running left; None if it was killed with its shell."""
        status = self._read("status").strip()
        if not status.isdigit():
            return None
        return {"exit_code": int(status), "stdout": self._read("stdout"), "stderr": self._read("stderr")}

    def stop(self) -> None:
        """End the command's whole process group: politely, then by force."""
        child = _children.get(self._folder)
        group = child.pid if child else int(self._read("pid") or 0)
        if group and self.is_running:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGTERM)
                deadline = time.monotonic() + _SECONDS_TO_END
                while time.monotonic() < deadline:
                    time.sleep(0.02)
                    if child:
                        child.poll()
                    os.killpg(group, 0)
                os.killpg(group, signal.SIGKILL)
        self.remove()

    def remove(self) -> None:
        if child := _children.pop(self._folder, None):
            child.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        try:
            with open(self._folder / name, "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_OUTPUT))
                return six.ensure_text(file.read(), errors="replace")
        except FileNotFoundError:
            return ""
