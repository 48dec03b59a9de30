"""A command that runs apart from this process, so that its result survives a crash of ours."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import six

# The shell keeps the lock, which is its standard input, for as long as it lives. The command never sees it.
_WRAPPER = """
job=$1; shift
echo $$ >"$job/pid"
(exec "$@") <"$job/stdin" >"$job/stdout" 2>"$job/stderr"
echo $? 1<>"$job/status"
"""
_KEPT_OUTPUT = 2**20
_SECONDS_TO_END = 1.0
_children: dict[Path, subprocess.Popen[bytes]] = {}


class Job:
    """The folder of one run of a command."""

    def __init__(self, spool: str, token: str) -> None:
        self.folder = Path(spool, token).absolute()

    @property
    def was_started(self) -> bool:
        return self.is_running or (self.folder / "pid").exists()

    @property
    def is_running(self) -> bool:
        try:
            with open(self.folder / "lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    @property
    def seconds_running(self) -> float:
        try:
            return time.time() - (self.folder / "pid").stat().st_mtime
        except FileNotFoundError:
            return 0

    def make_folder(self) -> None:
        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextlib.contextmanager
    def lock(self) -> Iterator[IO[bytes]]:
        """The job runs for as long as any process has this file open.

        That process leads a session and writes `pid`. Then it gives up if `stdin` is gone, or else runs the command
        and writes `stdout`, `stderr` and `status`.
        """
        with open(self.folder / "lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (self.folder / "stdin").touch()
            (self.folder / "status").write_text("    ")  # it is written over in place, which a full disk allows
            yield lock

    def start(self, argv: list[str], stdin: str, environment: dict[str, str], directory: str) -> None:
        self.make_folder()
        (self.folder / "stdin").write_bytes(six.ensure_binary(stdin))
        with self.lock() as lock:
            _children[self.folder] = subprocess.Popen(
                ["/bin/sh", "-c", _WRAPPER, "heat-like", str(self.folder), *argv],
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
        """End the command and all that it started: politely, then by force."""
        # Before `pid` is read, so that a job that has not written it yet never begins.
        (self.folder / "stdin").unlink(missing_ok=True)
        child = _children.get(self.folder)
        leader = child.pid if child else int(self._read("pid") or 0)
        if leader and self.is_running:
            groups = _signalled(_groups_below({leader}), signal.SIGTERM)
            deadline = time.monotonic() + _SECONDS_TO_END
            while groups and time.monotonic() < deadline:
                time.sleep(0.02)
                if child:
                    child.poll()
                groups = _signalled(groups, 0)
            _signalled(_groups_below(groups), signal.SIGKILL)
        self.remove()

    def remove(self) -> None:
        if child := _children.pop(self.folder, None):
            child.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        try:
            with open(self.folder / name, "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_OUTPUT))
                return six.ensure_text(file.read(), errors="replace")
        except FileNotFoundError:
            return ""


def _signalled(groups: set[int], number: int) -> set[int]:
    """Signal process groups. Gives those that are still there."""
    reached = set()
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached.add(group)
    return reached


def _groups_below(groups: set[int]) -> set[int]:
    """These process groups, and those that their members started. Without /proc, only the former."""
    processes = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, ValueError):
            parent, group, session = map(int, (path / "stat").read_bytes().rpartition(b")")[2].split()[1:4])
            processes[int(path.name)] = parent, group, session
    found: set[int] = set()
    while more := {
        pid
        for pid, (parent, group, session) in processes.items()
        if pid not in found and (group in groups or parent in found or session in found)
    }:
        found |= more
    return groups | {processes[pid][1] for pid in found}
