"""Encryption at rest. Every value that could hold a secret is sealed, so none depends on being recognised as one."""

import hashlib
import hmac
import json
import os
import secrets
from pathlib import Path
from typing import Any

import six
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from heat_like.errors import HeatLikeError

_FORMAT = b"\x01"
_KEY_ID_SIZE, _NONCE_SIZE = 4, 12


class Vault:
    """A sealed value is a format byte, the key's id, a nonce, and JSON under AES-256-GCM."""

    def __init__(self, key: str) -> None:
        def derived(purpose: bytes) -> bytes:
            return hmac.digest(six.ensure_binary(key), purpose, hashlib.sha256)

        self._cipher = AESGCM(derived(b"seal"))
        self._digest_key = derived(b"digest")
        self._token_key = derived(b"token")
        self._header = _FORMAT + derived(b"id")[:_KEY_ID_SIZE]

    def seal(self, value: Any) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return self._header + nonce + self._cipher.encrypt(nonce, six.ensure_binary(json.dumps(value)), self._header)

    def open(self, sealed: bytes) -> Any:
        start = len(self._header) + _NONCE_SIZE
        try:
            return json.loads(self._cipher.decrypt(sealed[len(self._header) : start], sealed[start:], self._header))
        except InvalidTag:
            cause = "is damaged" if sealed.startswith(self._header) else "was encrypted with another key"
            raise HeatLikeError(f"a value in the database {cause}", "StoreError") from None

    def digest(self, text: str) -> str:
        """Keyed, or a short secret could be guessed from the digest of the file that holds it."""
        return hmac.digest(self._digest_key, six.ensure_binary(text, errors="surrogatepass"), hashlib.sha256).hex()

    def token(self, purpose: str, subject: str) -> str:
        """Proof that its bearer may use `subject` for this purpose, and for no other."""
        return f"{subject}.{hmac.digest(self._token_key, f'{purpose} {subject}'.encode(), hashlib.sha256)[:20].hex()}"

    def subject_of(self, purpose: str, token: str) -> str | None:
        subject = token.partition(".")[0]
        return subject if token.isascii() and hmac.compare_digest(token, self.token(purpose, subject)) else None


def make_key_file(path: Path) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(secrets.token_hex(32) + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
