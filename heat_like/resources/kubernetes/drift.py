"""How an object differs from its manifest.

The cluster rehearses an update, with its own defaults, spellings and merge rules. What that would change is drift.
"""

from contextlib import suppress
from typing import Any

from heat_like.resources.contract import TryAgain
from heat_like.resources.kubernetes import applying, secret_data
from heat_like.resources.kubernetes.addresses import Address, Object
from heat_like.resources.kubernetes.api import Api, Refusal
from heat_like.resources.kubernetes.connector import is_passing

# Stands for a Secret's differences, so that neither side's values are shown.
_DIFFERING_KEYS = "differingKeys"

_COMPARED_METADATA = ("labels", "annotations", "finalizers", "ownerReferences")
# What tells the items of a list apart, in most kinds. It decides only how a difference is shown.
_ITEM_KEYS = ("name", "mountPath", "containerPort", "port", "type", "key", "ip", "uid")
_MAPS_OF_QUANTITIES = ("limits", "requests", "hard", "capacity", "min", "max", "default", "defaultRequest")


def observed_manifest(api: Api, path: str, manifest: Object, found: Object) -> Object:
    """The manifest as it is written, but for the fields that differ."""
    body = applying.body_for_existing(manifest, found)
    try:
        expected = applying.rehearse(api, path, body)
    except Refusal as refusal:
        if is_passing(refusal):
            raise
        expected = _estimate(body, found)
    observed = _compare(manifest, found, expected)
    if observed != manifest and expected["metadata"].get("resourceVersion") != found["metadata"].get("resourceVersion"):
        raise TryAgain(f"{Address.of(found)} changed while it was compared")
    return observed


def _compare(manifest: Object, found: Object, expected: Object) -> Object:
    if not secret_data.is_secret(manifest):
        return dict(_observed(manifest, _settings(found), _settings(expected)))
    before, after = (_settings(secret_data.without_data(secret_data.concealed(side))) for side in (found, expected))
    actual, wanted = found.get("data") or {}, expected.get("data") or {}
    keys = sorted(key for key in actual.keys() | wanted.keys() if actual.get(key) != wanted.get(key))
    return dict(_observed(manifest, before, after)) | ({_DIFFERING_KEYS: keys} if keys else {})


def _settings(found: Object) -> Object:
    metadata = {key: value for key, value in found["metadata"].items() if key in _COMPARED_METADATA}
    return {key: value for key, value in found.items() if key not in ("apiVersion", "status")} | {"metadata": metadata}


def _observed(written: Any, actual: Any, expected: Any, in_metadata: bool = False) -> Any:
    """`written`, with `actual` wherever that is not `expected`."""
    if actual == expected:
        return written
    if isinstance(written, list) and isinstance(actual, list) and isinstance(expected, list):
        return _observed_items(written, actual, expected)
    if not (isinstance(written, dict) and isinstance(actual, dict | None) and isinstance(expected, dict | None)):
        return actual
    observed, actual, expected = dict(written), actual or {}, expected or {}
    for key in (*written, *(key for key in actual if key not in written)):
        # A webhook may stamp each update with an annotation of its own.
        if actual.get(key) == expected.get(key) or (in_metadata and key not in written and key in expected):
            continue
        inner = written.get(key, {} if isinstance(actual.get(key), dict) else None)
        value = _observed(inner, actual.get(key), expected.get(key), in_metadata or key == "metadata")
        if value is None:
            observed.pop(key, None)
        elif value != inner:
            observed[key] = value
    return observed


def _observed_items(written: list[Any], actual: list[Any], expected: list[Any]) -> list[Any]:
    """Without the items that others have added, and that an update would leave."""
    key, items = _item_key(written), []
    if key is None and not len(written) == len(actual) == len(expected):
        return actual
    for index, item in enumerate(actual):
        ours, theirs = (_counterpart(item, index, side, key) for side in (written, expected))
        if ours is not None and theirs is not None:
            items.append(_observed(ours, item, theirs))
        elif item not in expected:
            items.append(item)
    return items


def _item_key(items: list[Any]) -> str | None:
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    telling = (key for key in _ITEM_KEYS if len({str(item[key]) for item in items if key in item}) == len(items))
    return next(telling, None)


def _counterpart(item: Any, index: int, others: list[Any], key: str | None) -> Any:
    if key is None or not isinstance(item, dict):
        return others[index] if index < len(others) else None
    return next((other for other in others if isinstance(other, dict) and other.get(key) == item.get(key)), None)


def _estimate(wanted: Any, actual: Any, is_quantity: bool = False) -> Any:
    """What an update would leave, for when the cluster refuses to rehearse it."""
    if wanted is None or (actual is None and not wanted):  # the cluster omits most empty values
        return actual
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return actual | {
            key: _estimate(value, actual.get(key), is_quantity or key in _MAPS_OF_QUANTITIES)
            for key, value in wanted.items()
        }
    if isinstance(wanted, list) and isinstance(actual, list):
        key = _item_key(wanted)
        if key and all(_counterpart(item, 0, actual, key) for item in wanted):  # the other items are others'
            return [_estimate(_counterpart(item, index, wanted, key), item) for index, item in enumerate(actual)]
        return [_estimate(item, _counterpart(item, index, actual, key)) for index, item in enumerate(wanted)]
    if is_quantity:
        from kubernetes.utils import parse_quantity

        with suppress(ValueError, TypeError, ArithmeticError):
            if parse_quantity(str(wanted)) == parse_quantity(str(actual)):
                return actual
    return wanted
