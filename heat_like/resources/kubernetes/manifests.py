"""The property `manifest`, and what can be checked of it without a cluster."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from heat_like.resources.kubernetes.addresses import DEFINITION, NAMESPACE, SECRET, Object, group_and_kind
from heat_like.resources.schema import Fault, Map
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.document import load_map
from heat_like.template.loading.source import Path
from heat_like.template.problems import TemplateError, type_name

OUR_PREFIX = "heat-like/"

_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
# Each is a pattern, and what it asks for.
_API_VERSION = (rf"({_LABEL}(\.{_LABEL})*/)?{_LABEL}", 'a version such as "v1" or "apps/v1"')
_KIND = ("[A-Za-z][-A-Za-z0-9]*", 'a kind such as "Deployment"')
_ANY_NAME = (r"(?!\.\.?$)[^/%]*", 'a name, which cannot hold "/" or "%", nor be "." or ".."')
_DNS_LABEL = (f"({_LABEL})?", 'a name of at most 63 lower-case letters, digits and inner "-"')
_KEY = (rf"({_LABEL}(\.{_LABEL})*/)?{_WORD}", 'a key such as "tier" or "example.org/tier"')
_LABEL_VALUE = (f"({_WORD})?", 'a label\'s value: at most 63 letters, digits and inner "-", "_" and "."')
_SET_BY_CLUSTER = ("uid", "resourceVersion", "generation", "managedFields", "creationTimestamp", "deletionTimestamp")
# The maps of text, each with whether that is base64.
_DATA = {SECRET: {"data": True, "stringData": False}, ("", "ConfigMap"): {"data": False, "binaryData": True}}


class Manifest(Map):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        manifest = super().convert(parsed(value), path, faults)
        faults += [fault._replace(path=(*path, *fault.path)) for fault in _faults(manifest)]
        return manifest


def parsed(manifest: Any) -> Any:
    """A manifest may come as text, from `get_file`."""
    if not isinstance(manifest, str):
        return manifest
    try:
        return load_map(manifest, "the manifest", current_budget().limits, "it", holds_values=True).data
    except TemplateError as error:
        problem = error.problems[0]
        line = f" at line {problem.span.line + 1}" if problem.span else ""
        raise BadValue(f"its text cannot be read{line}: {{}}", Exception(problem.message)) from None


def _faults(manifest: Object) -> Iterator[Fault]:
    for key, form in (("apiVersion", _API_VERSION), ("kind", _KIND)):
        if manifest.get(key) is None:
            yield Fault((), BadValue(f"it needs the field {key}"), on_key=True)
        yield from _text(manifest.get(key), (key,), form)
    kind = group_and_kind(manifest)
    if kind[1].endswith("List") and "items" in manifest:
        yield Fault(("kind",), BadValue("a resource holds one object, not a list"))
    if not _is_blank(manifest.get("status")):
        yield Fault(("status",), BadValue("the cluster sets it"), on_key=True)
    if isinstance(metadata := manifest.get("metadata"), dict | None):
        yield from _metadata_faults(metadata or {}, kind)
    else:
        yield from _map(metadata, ("metadata",))
    for section, is_encoded in _DATA.get(kind, {}).items():
        yield from _map(manifest.get(section), (section,))
        for key, value in _entries(manifest.get(section)):
            yield from _text(value, (section, key))
            if is_encoded and isinstance(value, str) and not _is_base64(value):
                yield Fault((section, key), BadValue("it must be base64"))


def _metadata_faults(metadata: Object, kind: tuple[str, str]) -> Iterator[Fault]:
    name_form = _DNS_LABEL if kind in (NAMESPACE, ("", "Service")) else _ANY_NAME
    for key, form in (("name", name_form), ("generateName", _ANY_NAME), ("namespace", _DNS_LABEL)):
        yield from _text(metadata.get(key), ("metadata", key), form)
    if kind == DEFINITION and not metadata.get("name"):
        yield Fault(("metadata",), BadValue("a definition needs the name PLURAL.GROUP"), on_key=True)
    for key in _SET_BY_CLUSTER:
        if not _is_blank(metadata.get(key)):
            yield Fault(("metadata", key), BadValue("the cluster sets it"), on_key=True)
    for section, value_form in (("labels", _LABEL_VALUE), ("annotations", None)):
        yield from _map(metadata.get(section), ("metadata", section))
        for key, value in _entries(metadata.get(section)):
            path = ("metadata", section, key)
            # Only an annotation's prefix may have capitals.
            yield from _text(key if value_form else key.lower(), path, _KEY)
            yield from _text(value, path, value_form)
            if key.startswith(OUR_PREFIX):
                yield Fault(path, BadValue(f"keys that start with {OUR_PREFIX} mark a stack's objects"), on_key=True)


def _text(value: Any, path: Path, form: tuple[str, str] | None = None) -> Iterator[Fault]:
    if value is None or value is UNKNOWN:
        return
    if not isinstance(value, str):
        hint = "" if isinstance(value, dict | list) else ": quote it"
        yield Fault(path, BadValue(f"it must be text, not {type_name(value)}{hint}"))
    elif form and not re.fullmatch(form[0], value):
        yield Fault(path, BadValue(f"{{}} is not {form[1]}", value))


def _map(value: Any, path: Path) -> Iterator[Fault]:
    if value is not UNKNOWN and not isinstance(value, dict | None):
        yield Fault(path, BadValue(f"it must be a map, not {type_name(value)}"))


def _entries(value: Any) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def _is_blank(value: Any) -> bool:
    """Generators leave empty fields in what they write."""
    return all(map(_is_blank, value.values())) if isinstance(value, dict) else value is UNKNOWN or not value


def _is_base64(text: str) -> bool:
    try:
        base64.b64decode(re.sub("[\r\n]", "", text), validate=True)
    except ValueError:
        return False
    return True
