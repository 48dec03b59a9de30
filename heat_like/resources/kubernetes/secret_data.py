"""A Secret's values, which are hidden even if the template does not hide them."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

from heat_like.resources.kubernetes.addresses import SECRET, Object, field_at, group_and_kind
from heat_like.resources.kubernetes.api import Refusal
from heat_like.secrecy import MASK, masked, scrubbed

# kubectl keeps a copy of the whole manifest here.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def is_secret(manifest: Object) -> bool:
    return group_and_kind(manifest) == SECRET


def encoded(manifest: Object) -> Object:
    """With stringData as data. The server would do that too, but then never remove a key that a manifest drops."""
    if not is_secret(manifest) or "stringData" not in manifest:
        return manifest
    texts = manifest["stringData"] or {}
    data = {key: base64.b64encode((text or "").encode()).decode() for key, text in texts.items()}
    return without_data(manifest) | {"data": (manifest.get("data") or {}) | data}


def decoded(secret: Object) -> dict[str, str | None]:
    """None for a value that is no text."""
    return {key: _as_text(base64.b64decode(value or "")) for key, value in (secret.get("data") or {}).items()}


def without_data(secret: Object) -> Object:
    return {key: value for key, value in secret.items() if key not in ("data", "stringData")}


def concealed(found: Object) -> Object:
    if not is_secret(found):
        return found
    hidden = {"data": dict.fromkeys(found.get("data") or (), MASK)}
    if field_at(found, "metadata", "annotations", _LAST_APPLIED):
        hidden["metadata"] = masked(found["metadata"], {"annotations": {_LAST_APPLIED: True}})
    return found | hidden


@contextmanager
def kept_from_errors(body: Object) -> Iterator[None]:
    """A policy or a webhook may quote what it refuses."""
    try:
        yield
    except Refusal as refusal:
        if is_secret(body):
            refusal.words = scrubbed(refusal.words, [body.get("data"), decoded(body)], True)
            refusal.args = (refusal.words,)
        raise


def _as_text(content: bytes) -> str | None:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return None
