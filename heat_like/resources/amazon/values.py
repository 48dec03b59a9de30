"""Picks values out of AWS's answers, and compares them with what was asked for."""

import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from heat_like.resources.amazon.api import Object, given
from heat_like.resources.amazon.fields import MARK

_CIDR = re.compile(r"[0-9a-fA-F:.]+/\d+")
_ROOT_OF_ACCOUNT = re.compile(r"arn:[\w-]+:iam::(\d{12}):root")


def dig(value: Any, path: str) -> Any:
    """What is at "A.B". A list on the way gives a list."""
    if not path or value is None:
        return value
    if isinstance(value, list):
        return [dig(item, path) for item in value]
    key, _, rest = path.partition(".")
    return dig(value.get(key), rest)


def picked(properties: Mapping[str, Any], *names: str, **api_names: str) -> Object:
    """Arguments for a call. Empty text counts as not set, as templates use it so."""
    pairs = (dict(zip(names, names, strict=True)) | api_names).items()
    return {key: given(properties[name]) for name, key in pairs if properties.get(name) not in (None, "", [])}


def rekeyed(value: Any, **names: str) -> Any:
    """With other names for some fields, at any depth."""
    if isinstance(value, dict):
        return {names.get(key, key): rekeyed(item, **names) for key, item in value.items()}
    return [rekeyed(item, **names) for item in value] if isinstance(value, list) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(given(value), separators=(",", ":"))


def canonical(value: Any) -> str:
    """As text, and a CIDR block as EC2 rewrites it."""
    if _CIDR.fullmatch(text := as_text(value)):
        with suppress(ValueError):
            return str(ipaddress.ip_network(text, strict=False))
    return text


def agrees(wanted: Any, actual: Any) -> bool:
    """AWS may add fields to a map, reorder a list, give any value as text, and leave out one that is empty."""
    if wanted is None:
        return True
    if isinstance(wanted, dict):
        is_map = isinstance(actual, dict) or (actual is None and bool(wanted))
        return is_map and all(agrees(item, (actual or {}).get(key)) for key, item in wanted.items())
    if isinstance(wanted, list):
        actual = actual or []
        has_all = all(any(agrees(item, other) for other in actual) for item in wanted)
        return has_all and all(any(agrees(item, other) for item in wanted) for other in actual)
    return not wanted if actual is None else str(wanted) == str(actual) or canonical(wanted) == canonical(actual)


def is_same_policy(wanted: Any, actual: Any) -> bool:
    return bool(_plain_policy(wanted) == _plain_policy(actual))


def _plain_policy(policy: Any) -> Any:
    """AWS adds a version, unwraps lists of one, reorders the others, and spells an account as its root's ARN."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if item not in (None, "")}
        if isinstance(value, list):
            items = {json.dumps(item, sort_keys=True): item for item in map(plain, value)}
            return next(iter(items.values())) if len(items) == 1 else sorted(items)
        return _ROOT_OF_ACCOUNT.sub(r"\1", as_text(value))

    return plain({"Version": "2008-10-17"} | policy) if isinstance(policy, dict) else policy


def tag_map(tags: Iterable[Mapping[str, str]] | None) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value") or "" for tag in tags or ()}


def tag_list(tags: Mapping[str, str]) -> list[Object]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def mark_of(found: Object) -> str | None:
    return tag_map(found.get("Tags")).get(MARK)


def users_tags(found: Object) -> dict[str, str]:
    return {key: value for key, value in tag_map(found.get("Tags")).items() if key != MARK and key[:4] != "aws:"}
