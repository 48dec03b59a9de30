"""The primitive types: what a value of each looks like, and how two compare."""

import re
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.parameters import to_boolean, to_number
from heat_like.template.problems import type_name

UNBOUNDED = "UNBOUNDED"
_UNITS: dict[str, dict[str, int]] = {
    "scalar-unit.size": {"B": 1}
    | {f"{prefix}B": 1000**power for power, prefix in enumerate("kMGT", 1)}
    | {f"{prefix}iB": 1024**power for power, prefix in enumerate("KMGT", 1)},
    "scalar-unit.time": {"ns": 1, "us": 10**3, "ms": 10**6}
    | {unit: seconds * 10**9 for unit, seconds in {"s": 1, "m": 60, "h": 3600, "d": 86400}.items()},
    "scalar-unit.frequency": {f"{prefix}Hz": 1000**power for power, prefix in enumerate(("", "k", "M", "G"))},
    "scalar-unit.bitrate": {
        f"{prefix}{infix}{unit}": bits * base**power
        for unit, bits in (("bps", 1), ("Bps", 8))
        for infix, base in (("", 1000), ("i", 1024))
        for power, prefix in enumerate(("", "K", "M", "G", "T"))
        if prefix or not infix
    },
}
PRIMITIVES = ("string", "integer", "float", "boolean", "timestamp", "null", "version", "range", "list", "map", *_UNITS)
_SCALAR = r"\s*([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)\s*([A-Za-z]+)\s*"
_VERSION = r"(\d{1,18})(?:\.(\d{1,18})(?:\.(\d{1,18})(?:\.(\w+)(?:-(\d{1,18}))?)?)?)?"


def convert(value: Any, primitive: str) -> Any:
    """The value as that type has it; text that spells a number or a boolean becomes one. Raises BadValue."""
    if primitive in ("list", "map"):
        if not isinstance(value, list if primitive == "list" else dict):
            raise BadValue(f"it must be a {primitive}, not {type_name(value)}")
        return value
    if primitive == "range":
        comparable(value, primitive)
        return value
    if isinstance(value, list | dict) or primitive == "null":
        raise BadValue(f"it must be of type {primitive}, not {type_name(value)}")
    if primitive == "boolean":
        return to_boolean(value)
    if primitive in ("integer", "float"):
        if isinstance(value, bool):
            raise BadValue("{} is not a number", value)
        number = to_number(value)
        if primitive == "integer" and number % 1:
            raise BadValue("{} is not a whole number", value)
        return int(number) if primitive == "integer" else number
    comparable(value, primitive)
    return value


def comparable(value: Any, primitive: str) -> Any:
    """What to compare in place of a value: 2 GB is more than 1500 MB, and version 1.10 later than 1.9."""
    if primitive in _UNITS:
        return _magnitude(value, primitive)
    if primitive == "version":
        if not (match := re.fullmatch(_VERSION, str(value))):
            raise BadValue("{} is not a version, such as 1.2 or 1.2.3.beta-4", value)
        major, minor, fix, qualifier, build = match.groups()
        # A version with a qualifier is older than the same one without.
        return int(major), int(minor or 0), int(fix or 0), qualifier is None, qualifier or "", int(build or 0)
    if primitive == "timestamp":
        return _moment(value)
    if primitive == "range":
        is_pair = isinstance(value, list) and len(value) == 2 and type(value[0]) is int
        if not is_pair or (value[1] != UNBOUNDED and (type(value[1]) is not int or value[1] < value[0])):
            raise BadValue(f"{{}} is not a range, such as [1, 5] or [1, {UNBOUNDED}]", value)
        return value[0], float("inf") if value[1] == UNBOUNDED else value[1]
    if primitive in ("integer", "float"):
        return to_number(value)
    return str(value) if primitive == "string" and type(value) in (int, float) else value


def _magnitude(value: Any, primitive: str) -> Any:
    from decimal import Decimal

    units = _UNITS[primitive]
    if match := re.fullmatch(_SCALAR, str(value)):
        # Case matters only where it tells bits from bytes.
        alike = [unit for unit in units if unit.lower() == match[2].lower()]
        for unit in [unit for unit in alike if unit[-3:] == match[2][-3:]] or alike:
            return Decimal(match[1]) * units[unit]
    raise BadValue(f"{{}} is not a number with one of the units {', '.join(units)}", value)


def _moment(value: Any) -> Any:
    import datetime

    import yaml

    try:
        moment = yaml.SafeLoader("").construct_yaml_timestamp(yaml.ScalarNode("", str(value)))
    except (AttributeError, ValueError):
        raise BadValue("{} is not a timestamp, such as 2030-12-31T23:59:00Z", value) from None
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)
