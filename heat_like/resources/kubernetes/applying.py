"""Server-side apply, with preconditions: by itself it would make what is missing, and take over what is there."""

import re
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.resources.kubernetes import secret_data
from heat_like.resources.kubernetes.addresses import Address, Object, field_at
from heat_like.resources.kubernetes.api import Api, Refusal
from heat_like.resources.kubernetes.connector import is_passing
from heat_like.resources.kubernetes.manifests import OUR_PREFIX

TOKEN, STACK = f"{OUR_PREFIX}token", f"{OUR_PREFIX}stack"

_MANAGER, _REPAIRER = "heat-like", "heat-like-repair"
# No object has this version, so one that exists is a conflict. Where none exists, the server ignores it.
_ONLY_IF_ABSENT = {"resourceVersion": "1"}
_IMMUTABLE = re.compile(r"immutable|may not change|cannot change|updates to \w+ spec")


def body_of(manifest: Object, address: Address, marks: dict[str, str]) -> Object:
    """What is applied for a manifest."""
    metadata = _without_nulls(manifest.get("metadata") or {}) | {
        "name": address.name,
        "namespace": address.namespace or None,
        "uid": address.uid or None,
        "annotations": (field_at(manifest, "metadata", "annotations") or {}) | marks or None,
    }
    return _without_nulls(secret_data.encoded(manifest) | {"metadata": _without_nulls(metadata), "status": None})


def body_for_existing(manifest: Object, found: Object) -> Object:
    """It has the uid, so no other object of that name takes it."""
    annotations = found["metadata"].get("annotations") or {}
    return body_of(manifest, Address.of(found), {key: annotations[key] for key in (TOKEN, STACK) if key in annotations})


def create(api: Api, path: str, body: Object) -> Object:
    return _apply(api, path, body | {"metadata": body["metadata"] | _ONLY_IF_ABSENT})


def rehearse(api: Api, path: str, body: Object) -> Object:
    """The object as an update would leave it."""
    return _apply(api, path, body, dryRun="All")


def update(api: Api, path: str, body: Object) -> Object:
    try:
        applied = _apply(api, path, body)
    except Refusal as refusal:
        if refusal.status == 422 and any(cause.get("field") == "metadata.uid" for cause in refusal.causes):
            raise StepFailed(f"{Address.of(body)} is gone, and another object has its name") from None
        if refusal.status in (403, 422) and _IMMUTABLE.search(refusal.words):
            advice = "To replace the object, give it a new name or set replace_on_change."
            raise StepFailed(f"{refusal.words.rstrip('.')}. {advice}") from None
        if refusal.status != 422 or not _clear_the_way(api, path, body, refusal.causes):
            raise
        applied = _apply(api, path, body)
    _dismiss_repairer(api, path, applied)
    return applied


def _apply(api: Api, path: str, body: Object, **query: str) -> Object:
    query |= {"fieldManager": _MANAGER, "force": "true", "fieldValidation": "Strict"}
    with secret_data.kept_from_errors(body):
        return api.call("PATCH", path, body, "apply-patch+yaml", **query)


def _clear_the_way(api: Api, path: str, body: Object, causes: list[Object]) -> bool:
    """An apply removes only its own fields, so it fails where another's, or a default, clashes with the manifest.

    A merge patch can remove those. If the fault is the manifest's own, that fails too, and changes nothing.
    """
    patch: Object = {"metadata": {"uid": body["metadata"]["uid"]}}
    if not causes or not all(_add_remedy(patch, body, cause) for cause in causes):
        return False
    try:
        with secret_data.kept_from_errors(body):
            api.call("PATCH", path, patch, "merge-patch+json", fieldManager=_REPAIRER)
    except Refusal as refusal:
        if is_passing(refusal):
            raise
        return False
    return True


def _add_remedy(patch: Object, body: Object, cause: Object) -> bool:
    """A list becomes the manifest's. A forbidden field goes, and the settings beside it, which forbid it, are made."""
    *parents, last = str(cause.get("field")).partition("[")[0].split(".")
    if not parents or not isinstance(wanted := field_at(body, *parents), dict):
        return False
    if isinstance(wanted.get(last), list):
        remedy = {last: wanted[last]}
    elif wanted.get(last) is None and cause.get("reason") == "FieldValueForbidden":
        remedy = {key: value for key, value in wanted.items() if not isinstance(value, dict | list)} | {last: None}
    else:
        return False
    for key in parents:
        patch = patch.setdefault(key, {})
    patch |= remedy
    return True


def _dismiss_repairer(api: Api, path: str, applied: Object) -> None:
    """While it shares fields with us, dropping them from the manifest would not remove them."""
    entries = applied["metadata"].get("managedFields") or []
    if len(kept := [entry for entry in entries if entry.get("manager") != _REPAIRER]) < len(entries):
        unchanged = {key: applied["metadata"][key] for key in ("uid", "resourceVersion")}
        api.call("PATCH", path, {"metadata": unchanged | {"managedFields": kept}}, "merge-patch+json")


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
