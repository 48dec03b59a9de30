"""Reads the public key that the servers of a translated topology get."""

import os
import re

from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import StackSource
from heat_like.plan.request.providers import SshAccess

DEFAULT_PATHS = ("~/.ssh/id_rsa.pub", "~/.ssh/id_ed25519.pub", "~/.ssh/id_ecdsa.pub")
_LONGEST = 2**14


def ssh_access(
    source: StackSource, is_new: bool, key_path: str | None = None, host_parameter: str | None = None
) -> SshAccess:
    """Only a new stack takes the default key: someone else's update must not lock its owner out."""
    access: SshAccess = {"host_parameter": host_parameter} if host_parameter else {}
    is_translated = "provider" in source and "tosca_definitions_version" in source.get("template", "")
    if key_path:
        access["public_key"] = read_public_key(key_path)
    elif is_new and is_translated and (key := _default_public_key()):
        access["public_key"] = key
    return access


def read_public_key(path: str) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            text = file.read(_LONGEST).decode("utf-8-sig", "replace").strip()
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    # Above all, a private key must not be sent to a cloud.
    if not re.fullmatch(r"(ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/=]+( [^\n]*)?", text):
        raise HeatLikeError(f"{path} is no public key of OpenSSH: that is one line, such as in {DEFAULT_PATHS[0]}")
    return text


def _default_public_key() -> str | None:
    path = next((path for path in DEFAULT_PATHS if os.path.isfile(os.path.expanduser(path))), None)
    return read_public_key(path) if path else None
