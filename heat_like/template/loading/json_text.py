"""Reads JSON within the limits, and refuses what only Python takes for JSON."""

import json
import math
import re
from itertools import islice
from typing import Any

import six

from heat_like.settings import Limits
from heat_like.template.limits.budget import current_budget
from heat_like.template.problems import over_limit

_JSON_ITEM = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:\[\]{}"]++', re.DOTALL)


def finite_number(text: str) -> float:
    """For `json.loads`, which would otherwise take NaN and Infinity."""
    if not math.isfinite(number := float(text)):
        raise ValueError("JSON has no infinite or undefined numbers")
    return number


def strict_json(text: str, deepest: int, **options: Any) -> Any:
    """Raises RecursionError past `deepest`, UnicodeEncodeError for half a surrogate pair, else ValueError."""
    data = json.loads(text, parse_constant=finite_number, parse_float=finite_number, **options)
    if _depth_exceeds(data, deepest):
        raise RecursionError
    if re.search(r"\\u[dD][89a-fA-F]", text):
        six.ensure_binary(json.dumps(data, ensure_ascii=False))
    return data


def check_json_items(text: str, limits: Limits, what: str) -> None:
    """Ask before parsing: a key or a value can take thirty times its text in memory."""
    most = limits.max_expanded_items
    if len(text) > most and sum(map(text.count, ",:[{")) >= most and any(islice(_JSON_ITEM.finditer(text), most, None)):
        raise over_limit(f"{what} has more than {most} items", "max_expanded_items")


def json_value(text: str) -> Any:
    """What a parameter or an argument holds as JSON text."""
    limits = current_budget().limits
    check_json_items(text, limits, "the value")
    try:
        return strict_json(text, limits.max_nesting)
    except RecursionError:
        raise over_limit(f"the value is nested more than {limits.max_nesting} deep", "max_nesting") from None


def _depth_exceeds(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return False
    return True
