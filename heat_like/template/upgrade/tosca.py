"""The data of a TOSCA file in a newer version, and the check that its topology stays the same."""

import json
from typing import Any

from heat_like.template.blueprint import fold_output
from heat_like.template.loading.source import Path, Where
from heat_like.template.problems import Problem, Report
from heat_like.template.scope import Scope
from heat_like.template.tosca import grammar
from heat_like.template.tosca.model.parts import TOPOLOGY
from heat_like.template.tosca.snippets import Written, items
from heat_like.template.tosca.topology import Topology
from heat_like.template.upgrade.context import Upgrade
from heat_like.template.upgrade.traced import traced
from heat_like.template.versioning.lineage import age, label

_PROFILE = {"profile": "org.oasis-open.tosca.simple:2.0"}
_STORAGE_TYPES = {f"tosca.nodes.{name}": f"tosca.nodes.Storage.{name}" for name in ("BlockStorage", "ObjectStorage")}
_DIRECTIVES = {"substitutable": "substitute", "selectable": "select"}


def upgraded_data(upgrade: Upgrade, scope: Scope) -> dict[str, Any]:
    data = json.loads(json.dumps(upgrade.template.data))  # a copy, in which aliases share nothing
    top, topology = Written(data, upgrade.template.top), scope.definitions.topology
    forms: frozenset[str] = getattr(upgrade.target, "forms", frozenset())
    minor: int = getattr(upgrade.target, "minor", 0)
    if grammar.BARE_OPERATION not in forms:
        for interface in grammar.interfaces_in(top):
            _gather_operations(interface)
    if grammar.NAMED_IMPORT not in forms and isinstance(imports := data.get("imports"), list):
        for index, entry in enumerate(imports):
            if grammar.is_named_import(entry):
                ((name, definition),) = entry.items()
                imports[index] = traced(definition, ("imports", index, name))
    if minor >= 2 and not (topology and _declares_storage(topology)):
        _rename_storage(top)
    if minor >= 3 and topology:
        _direct_substitutions(top, topology)
    if "profile" in upgrade.target.sections and "profile" not in upgrade.template.sections:
        data = _with_profile(data)
    for imported in list(topology.static.library.templates.values())[1:] if topology else ():
        if age(type(imported)) < age(upgrade.target):
            upgrade.warn("this import keeps its older version: upgrade it too", imported.top.at(imported.version_key))
    return upgrade.with_version(data)


def _gather_operations(interface: Written) -> None:
    if not (bare := grammar.bare_operations(interface)):
        return
    moved = {traced(one.where.path[-1], one.where.path): one.value for one in bare}
    entries, gathered = interface.value.copy(), moved | (interface.value.get("operations") or {})
    interface.value.clear()
    for key, value in entries.items():
        interface.value.update({"operations": gathered} if key in moved or key == "operations" else {key: value})


def _declares_storage(topology: Topology) -> bool:
    files = topology.static.library.templates.values()
    return any(name in (file.data.get("node_types") or ()) for file in files for name in _STORAGE_TYPES)


def _rename_storage(top: Written) -> None:
    for definition in grammar.definitions_in(top):
        for holder in (definition, *grammar.requirements_in(definition)):
            for key in ("type", "derived_from", "node"):
                if isinstance(name := holder.get(key).value, str) and name in _STORAGE_TYPES:
                    holder.value[key] = _STORAGE_TYPES[name]


def _direct_substitutions(top: Written, topology: Topology) -> None:
    """From 1.3 on, only a node that asks for it is substituted."""
    for name, node in topology.part.nodes.items():
        if (snippet := top.get(TOPOLOGY).get("node_templates").get(name).value) is None:
            continue
        written = [one.value for one in items(node.written, "directives", Report())]
        directives = [_DIRECTIVES.get(str(one), one) for one in written]
        if node.inner and "substitute" not in directives:
            directives.append("substitute")
        if directives != written:
            snippet["directives"] = directives


def _with_profile(data: dict[str, Any]) -> dict[str, Any]:
    """In 2.0, the normative types are imported."""
    if isinstance(imports := data.get("imports") or [], list) and "imports" in data:
        return data | {"imports": [_PROFILE, *(traced(one, ("imports", at)) for at, one in enumerate(imports))]}
    (first, *rest) = data.items()
    return dict([first, ("imports", [_PROFILE, *([imports] if imports else [])]), *rest])


def compare_topologies(upgrade: Upgrade, old: Scope, new: Scope) -> None:
    """No call is rewritten, so one comparison with the inputs unknown holds for all of their values."""
    before, after = _meaning(old), _meaning(new)
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            message = f'"{key[-1]}" would resolve differently in {label(upgrade.target)}'
            upgrade.report.error(Problem(message, Where(upgrade.template.top.source, key), on_key=True))


def _meaning(scope: Scope) -> dict[Path, Any]:
    definitions, found = scope.definitions, dict[Path, Any]()
    for name, output in definitions.outputs.items():
        found[TOPOLOGY, "outputs", name] = fold_output(output, scope).value.render()
    if topology := definitions.topology:
        for name, spec in topology.specs(str).items():
            found.setdefault((TOPOLOGY, "node_templates", spec["name"]), {})[name] = _without_places(spec)
        for name in topology.part.workflows:
            found[TOPOLOGY, "workflows", name] = _without_places(topology.workflow(name, str))
    for name, resource in definitions.resources.items():
        found[TOPOLOGY, "node_templates", name] = (
            resource.type_name,
            resource.depends_on,
            resource.properties.render(),
        )
    return found


def _without_places(spec: Any) -> Any:
    """An operation's spec says where it is written."""
    if isinstance(spec, dict):
        return {key: _without_places(item) for key, item in spec.items() if key != "where" or "placements" not in spec}
    return list(map(_without_places, spec)) if isinstance(spec, list) else spec
