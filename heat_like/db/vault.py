"""Encryption at rest. Every value that could hold a secret is sealed, so none depends on being recognised as one."""

import hashlib
import hmac
import json
import os
import secrets
from collections.abc import Sequence
from typing import Any

import six
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from heat_like.errors import HeatLikeError

# A release that seals in another way, or gives what is sealed another form, takes the next mark and still opens this.
_FORMAT = b"\x01"
_KEY_ID_SIZE, _NONCE_SIZE = 4, 12
_parse = json.JSONDecoder().raw_decode
_write = json.JSONEncoder(separators=(",", ":")).encode


def _derived(key: str, purpose: bytes) -> bytes:
    return hmac.digest(six.ensure_binary(key), purpose, hashlib.sha256)


class Cipher:
    """A sealed value is a format byte, the key's id, a nonce, and JSON under AES-256-GCM.

    The first key seals, and all of them open.
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self._by_header = {
            _FORMAT + _derived(key, b"id")[:_KEY_ID_SIZE]: AESGCM(_derived(key, b"seal")) for key in keys
        }
        self.header, self._cipher = next(iter(self._by_header.items()))
        self.key_id = self.header[len(_FORMAT) :].hex()

    def seal(self, value: Any) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return self.header + nonce + self._cipher.encrypt(nonce, _write(value).encode(), self.header)

    def open(self, sealed: bytes) -> Any:
        header, start = sealed[: len(self.header)], len(self.header) + _NONCE_SIZE
        if (cipher := self._by_header.get(header)) is None:
            cause = "was encrypted with another key" if header.startswith(_FORMAT) else "needs a newer heat-like"
            raise HeatLikeError(f"a value in the database {cause}", "StoreError")
        try:
            return _parse(cipher.decrypt(sealed[len(header) : start], sealed[start:], header).decode())[0]
        except (InvalidTag, ValueError):  # the second, if not even the nonce is whole
            raise HeatLikeError("a value in the database is damaged", "StoreError") from None


class Vault(Cipher):
    """Digests and tokens rest on the installation's secret, so they outlast a change of key."""

    def __init__(self, keys: Sequence[str], sealed_secret: bytes) -> None:
        super().__init__(keys)
        secret = self.open(sealed_secret)
        self._digest_key, self._token_key = _derived(secret, b"digest"), _derived(secret, b"token")

    def digest(self, text: str) -> str:
        """Keyed, or a short secret could be guessed from the digest of the file that holds it."""
        return hmac.digest(self._digest_key, six.ensure_binary(text, errors="surrogatepass"), hashlib.sha256).hex()

    def token(self, purpose: str, subject: str) -> str:
        """Proof that its bearer may use `subject` for this purpose, and for no other."""
        return f"{subject}.{hmac.digest(self._token_key, f'{purpose} {subject}'.encode(), hashlib.sha256)[:20].hex()}"

    def subject_of(self, purpose: str, token: str) -> str | None:
        subject = token.partition(".")[0]
        return subject if token.isascii() and hmac.compare_digest(token, self.token(purpose, subject)) else None


def new_key() -> str:
    return secrets.token_hex(32)
