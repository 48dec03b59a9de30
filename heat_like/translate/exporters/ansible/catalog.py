"""A provider's `ansible.yaml`: the modules of its types and look-ups. The built-in files explain its keys."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from heat_like.errors import HeatLikeError
from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.snippets import Written, as_map, entries, items
from heat_like.translate.mapping.checks import require_keys
from heat_like.translate.mapping.language import ARITY, as_call, as_path, walk
from heat_like.translate.mapping.provider import Provider

# What a rule can read beside a resource's arguments: a name for its object that no other cluster has.
LABEL = "label"

_Shape = dict[str, type]

_CALL: _Shape = {"module": str, "arguments": dict}
_PARTS: dict[str, _Shape] = {
    "find": _CALL | dict.fromkeys(("objects", "matching", "spare", "uid"), str) | {"in_check_mode": bool},
    "delete": _CALL | {"gone": str, "goes_with": str, "takes_objects": bool},
    "before": _CALL | {"when": str},
    "gives_back": _CALL | {"when": str},
    "beside": _CALL,
    "instead": {"when": dict, "module": str, "object": str, "drops": list, "defaults": dict},
}
_TYPE: _Shape = {
    **dict.fromkeys(("module", "object", "uid", "takes_uid_as"), str),
    **dict.fromkeys(
        ("defaults", "attributes", "key", "leaves_out", "find", "delete", "before", "instead", "gives_back"), dict
    ),
    "drops": list,
    "only_if_missing": bool,
}
_LOOKUP: _Shape = {
    **_CALL,
    **dict.fromkeys(("objects", "newest", "text", "blocks"), str),
    **dict.fromkeys(("attributes", "fields", "beside"), dict),
    **dict.fromkeys(("order", "among"), list),
}
_TOP: _Shape = {
    "connection": list,
    "is_parallel": bool,
    **dict.fromkeys(("variables", "usual", "types", "lookups"), dict),
}
_NEEDING_FIND = ("takes_uid_as", "leaves_out", "gives_back", "only_if_missing")
_NOUNS = {str: "text", dict: "a map", list: "a list", bool: "true or false"}


class Catalog(NamedTuple):
    connection: list[str]
    is_parallel: bool
    variables: dict[str, str]
    types: dict[str, dict[str, Any]]
    lookups: dict[str, dict[str, Any]]


def filled(snippet: str, **expressions: str) -> str:
    """With an expression for each word in capitals, such as RESULT."""
    return re.sub(rf"\b({'|'.join(expressions)})\b", lambda word: expressions[word[0]], snippet)


@cache
def load_catalog(provider: Provider) -> Catalog:
    """Raises TemplateError for faults in the file."""
    if not (provider.folder / "ansible.yaml").exists():
        raise HeatLikeError(f"the provider {provider.name} has no ansible.yaml, so no playbook can be written for it")
    top, report = provider.read("ansible"), Report()
    _check_shape(top, "a file of modules", _TOP, report)
    _check_shape(top.get("usual"), "a type", _TYPE, report)
    types, lookups = entries(top, "types", report), entries(top, "lookups", report)
    _check_names(top.get("types"), types, provider.types, "type", report)
    _check_names(top.get("lookups"), lookups, provider.lookups, "look-up", report)
    for written in types.values():
        _check_shape(written, "a type", _TYPE, report)
    for written in lookups.values():
        _check_shape(written, "a look-up", _LOOKUP, report)
    report.raise_errors()

    whole = {name: _with_usual(own.value or {}, top.get("usual").value or {}) for name, own in types.items()}
    for name, written in types.items():
        _check_type(Written(whole[name], written.where), provider, name, report)
    for kind, written in lookups.items():
        require_keys(written, ("module", "objects"), report)
        require_keys(written.get("attributes"), provider.lookup_attributes(kind), report)
    report.raise_errors()
    own, found = top.value, {kind: written.value for kind, written in lookups.items()}
    return Catalog(own.get("connection", []), own.get("is_parallel", True), own.get("variables", {}), whole, found)


def _with_usual(own: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """A null takes the usual entry away."""
    merged = {key: usual[key] | own[key] for key in ("find", "delete", "attributes") if own.get(key) and key in usual}
    return {key: value for key, value in (usual | own | merged).items() if value is not None}


def _check_type(written: Written, provider: Provider, name: str, report: Report) -> None:
    require_keys(written, ("module", "object", "key", "delete"), report)
    require_keys(written.get("attributes"), provider.attributes(name), report)
    needs_find = written.get("delete").get("takes_objects").value or any(map(written.given, _NEEDING_FIND))
    if needs_find or written.given("find"):
        require_keys(written.get("find"), ("module", "objects", "uid"), report)
    known = [*provider.arguments(name), LABEL]
    for dropped in items(written, "drops", report):
        if dropped.value not in known:
            report.error(unknown_name(f'there is no argument "{dropped.value}"', dropped.value, known, dropped.where))
    for key in ("defaults", "key", "instead"):
        for part, where, _ in walk(*written.get(key)):
            if (path := as_path(part)) and path[0] not in known:
                report.error(unknown_name(f'there is no argument "{path[0]}"', path[0], known, where))
            elif (call := as_call(part)) and call[0] not in ARITY:
                report.error(unknown_name(f"there is no function {call[0]}", call[0], ARITY, where))


def _check_shape(written: Written, what: str, shape: _Shape, report: Report) -> None:
    for key, value in as_map(written, what, shape, report).value.items():
        if key not in shape or value is None:
            continue
        if not isinstance(value, shape[key]):
            report.error(Problem(f"{key} must be {_NOUNS[shape[key]]}", written.where.at(key)))
        elif key == "module" and not re.fullmatch(r"\w+\.\w+\.\w+", str(value)):
            report.error(Problem("a module needs its full name, with its collection", written.where.at(key)))
        elif key in _PARTS:
            _check_shape(written.get(key), key, _PARTS[key], report)


def _check_names(holder: Written, given: dict[str, Written], known: Collection[str], what: str, report: Report) -> None:
    require_keys(holder, known, report)
    for name, written in given.items():
        if name not in known:
            report.error(unknown_name(f'there is no {what} "{name}"', name, known, written.where, on_key=True))
