"""Comparing values that may be written in more than one way."""

import ipaddress
import re
from contextlib import suppress
from typing import Any

from heat_like.template.evaluator.evaluation import UNKNOWN

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAC_ADDRESS = re.compile(r"([0-9a-f]{2}[:.-]?){5}[0-9a-f]{2}", re.IGNORECASE)


def canonical(value: Any) -> Any:
    """With every address and prefix in it spelled in one way."""
    if isinstance(value, dict):
        return {key: canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        return str(ipaddress.ip_network(value, strict=False) if "/" in value else ipaddress.ip_address(value))
    return ":".join(re.findall(r"\w\w", value.lower())) if _MAC_ADDRESS.fullmatch(value) else value


def may_be_one(old: Any, new: Any) -> bool:
    """Whether two names or ids may stand for one object. What a preview does not know yet is a new one."""
    if not old or not new or new is UNKNOWN:
        return False
    return bool(old == new) or bool(_ID.fullmatch(old)) != bool(_ID.fullmatch(new))


def is_kept(name: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether the property is set, and to the same address."""
    return bool(old.get(name)) and canonical(old[name]) == canonical(new.get(name))
