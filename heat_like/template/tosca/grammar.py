"""Finds the forms that only some versions of the standard have. A stack can mix them; other orchestrators may not."""

from collections.abc import Iterator
from typing import Any

from heat_like.template.loading.source import Where
from heat_like.template.tosca.model.parts import TOPOLOGY
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.interfaces import INTERFACE_KEYS
from heat_like.template.tosca.typesystem.types import TYPE_KEYS

BARE_OPERATION = "an operation straight under its interface"
NAMED_IMPORT = "an import with a name"
UNNAMED_IMPORT = "an import that starts with file"
TEMPLATE_METADATA = "the metadata of a template"
JOIN = "the function join"

_TEMPLATES = ("node_templates", "relationship_templates", "groups", "policies")


def key_form(key: str) -> str:
    return f"the key {key}"


def key_forms(*keys: str) -> frozenset[str]:
    return frozenset(map(key_form, keys))


def forms_in(top: Written) -> Iterator[tuple[str, Where]]:
    """The names of forms, among them some that every version has."""
    yield from _keys(top, "namespace", "profile")
    for written in _inside(top.get("imports")):
        if is_named_import(written.value):
            yield NAMED_IMPORT, written.where
        elif written.given("file"):
            yield UNNAMED_IMPORT, written.where
        yield from _keys(written, "profile")
    topology = top.get(TOPOLOGY)
    yield from _keys(topology, "workflows")
    mappings = topology.get("substitution_mappings")
    for key in ("properties", "interfaces", "attributes", "substitution_filter"):
        if mappings.given(key):
            yield key_form(f"{key} of substitution_mappings"), mappings.where.at(key)
    for field in _inside(topology.get("inputs")):
        yield from _keys(field, "key_schema")
    for holder in definitions_in(top):
        yield from _definition_forms(holder)
    for interface in interfaces_in(top):
        yield from _interface_forms(interface)
    yield from _joins(top)


def is_named_import(snippet: Any) -> bool:
    return isinstance(snippet, dict) and len(snippet) == 1 and snippet.keys().isdisjoint(("file", "profile"))


def definitions_in(top: Written) -> Iterator[Written]:
    """The types, and the templates of the topology."""
    for kind in TYPE_KEYS:
        yield from _inside(top.get(f"{kind}_types"))
    for key in _TEMPLATES:
        yield from _named(top.get(TOPOLOGY).get(key))


def requirements_in(definition: Written) -> Iterator[Written]:
    return _named(definition.get("requirements"))


def interfaces_in(top: Written) -> Iterator[Written]:
    yield from _inside(top.get("interface_types"))
    for definition in definitions_in(top):
        for holder in (definition, *(need.get("relationship") for need in requirements_in(definition))):
            yield from _inside(holder.get("interfaces"))


def bare_operations(interface: Written) -> list[Written]:
    keys = interface.value if isinstance(interface.value, dict) else ()
    return [interface.get(key) for key in keys if key not in INTERFACE_KEYS]


def _definition_forms(definition: Written) -> Iterator[tuple[str, Where]]:
    yield from _keys(definition, "triggers", "key_schema")
    if definition.where.path[0] == TOPOLOGY:
        if definition.given("metadata"):
            yield TEMPLATE_METADATA, definition.where.at("metadata")
    else:
        for field in (*_inside(definition.get("properties")), *_inside(definition.get("attributes"))):
            yield from _keys(field, "key_schema")
    for artifact in _inside(definition.get("artifacts")):
        yield from _keys(artifact, "artifact_version", "checksum", "checksum_algorithm")


def _interface_forms(interface: Written) -> Iterator[tuple[str, Where]]:
    yield from _keys(interface, "operations", "notifications")
    bare = bare_operations(interface)
    yield from ((BARE_OPERATION, operation.where) for operation in bare)
    for operation in (*bare, *_inside(interface.get("operations"))):
        if operation.given("outputs"):
            yield key_form("outputs of an operation"), operation.where.at("outputs")
        yield from _keys(operation.get("implementation"), "timeout", "operation_host")


def _joins(top: Written) -> Iterator[tuple[str, Where]]:
    pending = [top]
    for written in pending:
        if isinstance(written.get("join").value, list) and len(written.value) == 1:
            yield JOIN, written.where.at("join")
        pending += (inner for inner in _inside(written) if isinstance(inner.value, dict | list))


def _keys(holder: Written, *keys: str) -> Iterator[tuple[str, Where]]:
    return ((key_form(key), holder.where.at(key)) for key in keys if holder.given(key))


def _inside(written: Written) -> list[Written]:
    value, where = written
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [Written(item, where.at(key)) for key, item in pairs]


def _named(written: Written) -> Iterator[Written]:
    """The values of a map, or of a list of maps with one name each."""
    for holder in _inside(written) if isinstance(written.value, list) else [written]:
        yield from _inside(holder)
