"""The warm process: it forks a run for each job that arrives on its standard input, until that is closed."""

import atexit
import gc
import os
import select
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn

from heat_like.resources.tosca.runner import preload
from heat_like.resources.tosca.runner.run import Run
from heat_like.resources.tosca.runner.shared_folder import SharedFolder


def serve(program: str, checks_host_keys: bool) -> None:
    requests = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.argv = [program]  # Ansible looks beside it for its other programs
    # A service manager stops all processes of a service at once, and the folder must go then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    shared = SharedFolder()
    try:
        gc.disable()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        fault = preload.load_ansible(shared.path, checks_host_keys)
        installed = preload.installed_state()
        # The collector would otherwise visit, and so copy, every page in each fork.
        gc.freeze()
        gc.enable()
        # What Ansible would do at its end is for this process's folder, not for a run to do.
        atexit._clear()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            select.select([requests], [], [])
            if preload.installed_state() != installed:
                # The request stays in the socket for the new process.
                shared.remove()
                os.dup2(requests.fileno(), 0)
                os.execv(sys.executable, sys.orig_argv)
            if not (descriptors := socket.recv_fds(requests, 1, 2)[1]):
                break
            if os.fork() == 0:
                _become_run(requests, descriptors, shared, fault)
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        shared.remove()
    os._exit(0)


def _become_run(requests: socket.socket, descriptors: list[int], shared: SharedFolder, fault: str | None) -> NoReturn:
    try:
        requests.close()
        shared.release()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        job_folder, lock = descriptors
        os.fchdir(job_folder)
        os.close(job_folder)
        Run(Path.cwd(), lock, shared.path).supervise(fault)
    finally:
        os._exit(0)
