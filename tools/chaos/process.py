"""One process of the cluster, restarted whenever it ends, as a service manager would."""

import logging
import signal
import subprocess
import threading
from pathlib import Path

LOG = logging.getLogger(__name__)

_SECONDS_TO_RESTART = 0.3


class Process:
    """`greeting` is the line with which it said that it serves. `bad_exits` are those that nobody asked for."""

    def __init__(self, name: str, command: list[str], environment: dict[str, str], log: Path) -> None:
        self.name, self.log, self.greeting = name, log, ""
        self.bad_exits: list[str] = []
        self.ready = threading.Event()
        self._command, self._environment = command, environment
        self._lock, self._ending = threading.Lock(), threading.Event()
        self._child: subprocess.Popen[str] | None = None
        self._expected_status: int | None = None
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def pause(self) -> None:
        self._send(signal.SIGSTOP)

    def resume(self) -> None:
        self._send(signal.SIGCONT)

    def kill(self) -> None:
        self.ready.clear()
        self._send(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def drain(self) -> None:
        """Ask it to end for good."""
        self._ending.set()
        self.resume()
        self._send(signal.SIGTERM, expected_status=0)

    def await_end(self, seconds: float) -> None:
        self._supervisor.join(seconds)
        if self._supervisor.is_alive():
            self.bad_exits.append(f"it still ran {seconds:.0f} s after SIGTERM")

    def close(self) -> None:
        self._ending.set()
        self.resume()
        self.kill()
        self._supervisor.join()

    def _send(self, number: int, expected_status: int | None = None) -> None:
        with self._lock:
            if self._child and self._child.poll() is None:
                if expected_status is not None:
                    self._expected_status = expected_status
                self._child.send_signal(number)

    def _supervise(self) -> None:
        while child := self._start():
            has_served = False
            with child:
                for line in child.stdout or ():
                    if line.startswith(("Ready", "Serving")):
                        self.greeting, has_served = line.strip(), True
                        self.ready.set()
            self.ready.clear()
            LOG.info("%s ended with status %s", self.name, child.returncode)
            # One that cannot reach a server at its start is right to give up.
            if child.returncode != self._expected_status and (has_served or child.returncode != 1):
                self.bad_exits.append(f"process {child.pid} exited with status {child.returncode}")
            self._ending.wait(_SECONDS_TO_RESTART)

    def _start(self) -> subprocess.Popen[str] | None:
        with self._lock, self.log.open("a") as log:
            if self._ending.is_set():
                return None
            self._expected_status = None
            # In a session of its own, so that Ctrl-C reaches only the tool, which then cleans up in order.
            self._child = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
            LOG.info("%s started as process %s", self.name, self._child.pid)
            return self._child
