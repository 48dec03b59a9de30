"""The warm process: it forks a run for each job that arrives on its standard input, until that is closed."""

import atexit
import gc
import os
import shutil
import signal
import socket
import sys
import tempfile
from pathlib import Path

from heat_like.resources.tosca.runner import preload
from heat_like.resources.tosca.runner.run import supervise


def serve(program: str, checks_host_keys: bool) -> None:
    requests = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    sys.argv = [program]  # Ansible looks beside it for its other programs
    own_folder = Path(tempfile.mkdtemp(prefix="heat-like-ansible-"))
    try:
        gc.disable()
        fault = preload.load_ansible(own_folder, checks_host_keys)
        # The collector would otherwise visit, and so copy, every page in each fork.
        gc.freeze()
        gc.enable()
        # What Ansible would do at its end is for this process's folder, not for a run to do.
        atexit._clear()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while descriptors := socket.recv_fds(requests, 1, 2)[1]:
            if os.fork() == 0:
                try:
                    requests.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    supervise(descriptors[0], descriptors[1], own_folder, fault)
                finally:
                    os._exit(0)
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        shutil.rmtree(own_folder, ignore_errors=True)
    os._exit(0)
