"""The custom constraints that need no cloud. Each raises ValueError for a value that it refuses."""

import ipaddress
import json
import re
import zoneinfo
from datetime import UTC, datetime
from typing import Any

_DNS_LABEL = re.compile(r"(?!-)[a-z0-9-]{1,63}(?<!-)", re.IGNORECASE | re.ASCII)
_MAC_ADDRESS = re.compile(
    r"[0-9a-f]{2}([:-])([0-9a-f]{2}\1){4}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", re.IGNORECASE
)


def ip_addr(value: Any) -> None:
    ipaddress.ip_address(_text(value))


def net_cidr(value: Any) -> None:
    if "/" not in _text(value):
        raise ValueError("it has no prefix length")
    ipaddress.ip_network(value, strict=False)


def ip_or_cidr(value: Any) -> None:
    ipaddress.ip_network(_text(value), strict=False)


def mac_addr(value: Any) -> None:
    if not _MAC_ADDRESS.fullmatch(_text(value)):
        raise ValueError("it must be six pairs of hexadecimal digits")


def dns_name(value: Any) -> None:
    if not _text(value):
        return
    labels = value.removesuffix(".").split(".")
    if len(value) > 255 or not all(map(_DNS_LABEL.fullmatch, labels)):
        raise ValueError("it must be at most 255 characters, in labels of 1 to 63 letters, digits and inner hyphens")
    if len(labels) > 1 and labels[-1].isdigit():
        raise ValueError("its last label cannot be a number")


def rel_dns_name(value: Any) -> None:
    if _text(value).endswith("."):
        raise ValueError("it cannot end with a dot")
    dns_name(value)


def dns_domain(value: Any) -> None:
    if _text(value) and not value.endswith("."):
        raise ValueError("it must end with a dot")
    dns_name(value)


def iso_8601(value: Any) -> None:
    datetime.fromisoformat(_text(value))


def expiration(value: Any) -> None:
    if _text(value):
        moment = datetime.fromisoformat(value)
        if moment.replace(tzinfo=moment.tzinfo or UTC) <= datetime.now(UTC):
            raise ValueError("it has passed")


def timezone(value: Any) -> None:
    if _text(value) and value not in zoneinfo.available_timezones():
        raise ValueError("there is no such time zone")


def json_string(value: Any) -> None:
    if _text(value):
        json.loads(value)


def cron_expression(value: Any) -> None:
    try:
        from croniter import croniter
    except ImportError:
        raise ValueError("it cannot be checked without the extra: pip install 'heat-like[cron]'") from None
    if _text(value):
        croniter(value)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be text")
    return value
