"""The host of an operation, and how ssh reaches it. Playbooks and scripts read the same variables."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from typing import Any

from heat_like.resources.contract import StepFailed

_NAME, _IPV6 = r"\w[\w.-]*", r"[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(?:%[\w.-]+)?"
_ADDRESS = re.compile(rf"(?:(?P<name>{_NAME})|\[(?P<bracketed>{_IPV6})\])(?::(?P<port>[0-9]+))?|(?P<bare>{_IPV6})")
_DEFAULT_USER = "centos"  # as in xOpera
_NO = ("false", "f", "no", "n", "off", "0")


@dataclass(frozen=True)
class RemoteHost:
    name: str
    port: int | None
    user: str
    identity_file: str | None
    # A cloud passes addresses from one server to the next, so a server's key is kept under its id.
    key_alias: str | None


def remote_host(operation: dict[str, Any]) -> RemoteHost | None:
    """None for this machine. As in xOpera, that is only "localhost": 127.0.0.1 may be a tunnel or a container."""
    if (address := operation.get("address")) is None or (address := str(address).strip()) in ("", "localhost"):
        return None
    if not (parts := _ADDRESS.fullmatch(address)):
        raise StepFailed(f'the address "{address}" is not a host name or an IP address, with or without a port')
    port = parts["port"] or _setting("HEAT_LIKE_SSH_PORT", "ANSIBLE_REMOTE_PORT")
    if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 2**16):
        raise StepFailed(f'the ssh port "{port}" is not a number from 1 to 65535')
    identity_file = _setting("OPERA_SSH_IDENTITY_FILE", "ANSIBLE_PRIVATE_KEY_FILE")
    return RemoteHost(
        parts["name"] or parts["bracketed"] or parts["bare"],
        int(port) if port else None,
        _setting("OPERA_SSH_USER", "ANSIBLE_REMOTE_USER") or str(operation.get("user") or _DEFAULT_USER),
        identity_file and os.path.abspath(os.path.expanduser(identity_file)),
        operation.get("machine"),
    )


def ssh_command(host: RemoteHost) -> list[str]:
    if not (program := shutil.which("ssh")):
        raise StepFailed("an operation on another host needs the program ssh, which is not on PATH")
    argv = [program, "-T", *ssh_options(host), "-l", host.user]
    for option in ("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=30", "LogLevel=ERROR"):
        argv += ("-o", option)
    if host.port:
        argv += ("-p", str(host.port))
    if host.identity_file:
        argv += ("-i", host.identity_file)
    return [*argv, "--", host.name]


def checks_host_keys() -> bool:
    return (_setting("OPERA_SSH_HOST_KEY_CHECKING", "ANSIBLE_HOST_KEY_CHECKING") or "").strip().lower() not in _NO


def ssh_options(host: RemoteHost | None) -> list[str]:
    """The user's come first, since ssh keeps the first value that it gets for an option."""
    try:
        options = shlex.split(os.environ.get("ANSIBLE_SSH_COMMON_ARGS", ""))
    except ValueError as error:
        raise StepFailed(f"cannot read ANSIBLE_SSH_COMMON_ARGS: {str(error).lower()}") from None
    options += ["-o", f"HostKeyAlias={host.key_alias}"] if host and host.key_alias else []
    return [*options, "-o", f"StrictHostKeyChecking={'accept-new' if checks_host_keys() else 'no'}"]


def _setting(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
