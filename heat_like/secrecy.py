"""Which parts of a value are hidden. Values stay plain; a `Secrecy` travels beside them."""

import json
from collections.abc import Iterator
from typing import Any, TypeAlias

MASK = "******"

# True hides the whole value; a map says the same of each key that has something to hide.
Secrecy: TypeAlias = "bool | dict[str, Secrecy]"


def within(secrecy: Secrecy, key: str) -> Secrecy:
    """The secrecy of one item of a map."""
    return secrecy.get(key, False) if isinstance(secrecy, dict) else secrecy


def joined(first: Secrecy, second: Secrecy) -> Secrecy:
    """All that either hides."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: joined(within(first, key), within(second, key)) for key in first | second}
    return first is True or second is True or first or second


def masked(value: Any, secrecy: Secrecy) -> Any:
    if not secrecy:
        return value
    if isinstance(secrecy, dict) and isinstance(value, dict):
        return {key: masked(item, secrecy.get(key, False)) for key, item in value.items()}
    return MASK


def masked_entries(entries: dict[str, Any], secrecy: Secrecy) -> dict[str, Any]:
    """As `masked`, but a map stays a map."""
    return {key: masked(item, within(secrecy, key)) for key, item in entries.items()} if secrecy else entries


def scrubbed(text: str, value: Any, secrecy: Secrecy) -> str:
    """`text` without the hidden parts of `value`, for messages that we did not write ourselves."""
    from urllib.parse import quote

    spellings = set()
    for secret in _hidden_texts(value, secrecy):
        spellings |= {
            secret,
            repr(secret)[1:-1],
            json.dumps(secret)[1:-1],
            " ".join(secret.split()),
            quote(secret, "", errors="replace"),
        }
        spellings |= {line.strip() for line in secret.splitlines()}
    for spelling in sorted(spellings - {""}, key=len, reverse=True):
        text = text.replace(spelling, MASK)
    return text


def _hidden_texts(value: Any, secrecy: Secrecy) -> Iterator[str]:
    if not secrecy or value is None or isinstance(value, bool):
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _hidden_texts(item, within(secrecy, key))
    elif isinstance(value, list):
        for item in value:
            yield from _hidden_texts(item, True)
    else:
        yield str(value)
