"""The warm process: it forks a run for each job that arrives on its standard input, until that is closed."""

import atexit
import gc
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
from pathlib import Path

from heat_like.resources.tosca.runner import preload
from heat_like.resources.tosca.runner.run import Run


def serve(program: str, checks_host_keys: bool) -> None:
    requests = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.argv = [program]  # Ansible looks beside it for its other programs
    own_folder = Path(tempfile.mkdtemp(prefix="heat-like-ansible-"))
    try:
        gc.disable()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        fault = preload.load_ansible(own_folder, checks_host_keys)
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
                shutil.rmtree(own_folder, ignore_errors=True)
                os.dup2(requests.fileno(), 0)
                os.execv(sys.executable, sys.orig_argv)
            if not (descriptors := socket.recv_fds(requests, 1, 2)[1]):
                break
            if os.fork() == 0:
                try:
                    requests.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    folder, lock = descriptors
                    os.fchdir(folder)
                    os.close(folder)
                    Run(Path.cwd(), lock, own_folder).supervise(fault)
                finally:
                    os._exit(0)
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        shutil.rmtree(own_folder, ignore_errors=True)
    os._exit(0)
