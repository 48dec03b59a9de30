"""Checks passwords against an htpasswd file, as it is now."""

import hmac
import logging
import os
import re
import secrets
import threading

import bcrypt

from heat_like.errors import HeatLikeError

LOG = logging.getLogger(__name__)

_BCRYPT = re.compile(rb"\$2[aby]\$(0[4-9]|[12]\d|3[01])\$[./A-Za-z0-9]{21}[.Oeu][./A-Za-z0-9]{31}")
_WEAKER = {b"$apr1$": "MD5", b"$1$": "MD5", b"{SHA}": "SHA-1", b"$5$": "SHA-256 crypt", b"$6$": "SHA-512 crypt"}
_BYTES_HASHED = 72  # htpasswd ignores the rest of a password; the library would refuse it


class Htpasswd:
    """A fault in the file stops a start. Later, a faulty line is logged, and only its user is locked out."""

    def __init__(self, path: str) -> None:
        self._path, self._lock, self._key = path, threading.Lock(), secrets.token_bytes()
        # A keyed digest of each user's last good password, so that a client that polls costs one bcrypt.
        self._proofs: dict[str, bytes] = {}
        try:
            self._version = self._version_on_disk()
            self._hashes, faults = self._read()
        except OSError as error:
            raise HeatLikeError(f"cannot read {path} ([http_basic] htpasswd_file): {error.strerror}") from None
        if faults:
            raise HeatLikeError("\n".join(faults))

    def accepts(self, user: str, password: bytes) -> bool:
        hashes = self._current_hashes()
        if not hashes:
            return False
        # An unknown user is checked against another's hash, so that the time taken does not show who exists.
        hashed = hashes.get(user) or next(iter(hashes.values()))
        proof = hmac.digest(self._key, hashed + password, "sha256")
        if user in hashes and hmac.compare_digest(proof, self._proofs.get(user, b"")):
            return True
        if not bcrypt.checkpw(password[:_BYTES_HASHED], hashed) or user not in hashes:
            return False
        self._proofs[user] = proof
        return True

    def _current_hashes(self) -> dict[str, bytes]:
        with self._lock:
            try:
                if (version := self._version_on_disk()) != self._version:
                    self._hashes, faults = self._read()
                    self._version = version
                    for fault in faults:
                        LOG.error("%s", fault)
            except OSError as error:
                LOG.error("cannot read %s: %s", self._path, error.strerror)
                raise HeatLikeError("passwords cannot be checked now", "Unavailable") from None
            return self._hashes

    def _version_on_disk(self) -> tuple[int, ...]:
        status = os.stat(self._path)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> tuple[dict[str, bytes], list[str]]:
        hashes: dict[str, bytes] = {}
        faults = []
        with open(self._path, "rb") as file:
            for number, line in enumerate(map(bytes.strip, file), 1):
                if not line or line.startswith(b"#"):
                    continue
                name, _, hashed = line.partition(b":")
                user = name.decode("utf-8-sig", errors="replace")
                if fault := _fault(user, hashed) or (user in hashes and f'"{user}" is listed twice'):
                    faults.append(f"{self._path}:{number}: {fault}")
                else:
                    hashes[user] = hashed
        return hashes, faults


def _fault(user: str, hashed: bytes) -> str | None:
    if not (user and hashed):
        return "the line is not USER:HASH"
    if _BCRYPT.fullmatch(hashed):
        return None
    kind = next((name for prefix, name in _WEAKER.items() if hashed.startswith(prefix)), "not a known hash")
    return f'the password of "{user}" is {kind}, and only bcrypt is accepted: set it with htpasswd -B'
