"""A real sshd on loopback, with keys, settings and known hosts of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import require, wait_for

# Loopback, but an address that nothing takes for this machine.
ADDRESS = "127.0.0.2"


@dataclass
class Sshd:
    folder: Path
    port: int
    address: str = ADDRESS

    @property
    def home(self):
        return self.folder / "home"

    @property
    def tmp(self):
        return self.folder / "tmp"

    @property
    def known_hosts(self):
        return self.folder / "known_hosts"

    @property
    def environment(self):
        """The variables with which an operation on `address` reaches this server, and reads nothing in ~/.ssh."""
        return {
            "OPERA_SSH_USER": getpass.getuser(),
            "OPERA_SSH_IDENTITY_FILE": str(self.folder / "user_key"),
            "HEAT_LIKE_SSH_PORT": str(self.port),
            "ANSIBLE_SSH_COMMON_ARGS": f"-F {self.folder / 'ssh_config'}",
            "ANSIBLE_SSH_ARGS": "-o ControlMaster=no",  # a shared connection would outlive the test
            "ANSIBLE_REMOTE_TMP": str(self.home / "ansible"),
        }


@contextmanager
def running_sshd():
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    require(program and shutil.which("ssh"), "needs sshd and ssh (openssh-server and openssh-client)")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # its service would make this
    with tempfile.TemporaryDirectory(prefix="sshd-") as name:
        with socket.socket() as probe:
            probe.bind((ADDRESS, 0))
            server = Sshd(Path(name), probe.getsockname()[1])
        _configure(server)
        log = server.folder / "log"
        log.touch()
        with subprocess.Popen([program, "-D", "-f", server.folder / "sshd_config", "-E", log]) as process:
            try:
                wait_for(lambda: process.poll() is not None or "Server listening" in log.read_text())
                assert process.poll() is None, log.read_text()
                yield server
            finally:
                process.terminate()


def _configure(server):
    folder = server.folder
    server.home.mkdir()
    server.tmp.mkdir()
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    server.known_hosts.write_text(f"[{ADDRESS}]:{server.port} {(folder / 'host_key.pub').read_text()}")
    (folder / "sshd_config").write_text(f"""\
ListenAddress {ADDRESS}:{server.port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv HOME={server.home} TMPDIR={server.tmp}
Subsystem sftp internal-sftp
""")
    (folder / "ssh_config").write_text(f"""\
UserKnownHostsFile {server.known_hosts}
GlobalKnownHostsFile /dev/null
IdentityFile none
IdentitiesOnly yes
IdentityAgent none
KexAlgorithms curve25519-sha256
""")
