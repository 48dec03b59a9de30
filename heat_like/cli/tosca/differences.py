"""`tosca diff`: the engine's preview of an update, in opera's format."""

import tempfile
from argparse import Namespace
from dataclasses import replace
from typing import Any

from heat_like.cli.session import embedded
from heat_like.cli.tosca.console import write_document
from heat_like.cli.tosca.following import wait_quietly
from heat_like.cli.tosca.opera_state import as_export
from heat_like.cli.tosca.project import STACK, Project, open_project
from heat_like.cli.tosca.sources import read_service, with_inputs
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages


def diff(arguments: Namespace) -> None:
    if arguments.template is None:
        raise HeatLikeError("give the service template or the CSAR to compare with")
    with open_project(arguments, changes=False) as project:
        if project.stack is None:
            raise HeatLikeError(project.nothing_deployed)
        source = with_inputs(read_service(arguments.template, project.limits), arguments.inputs, project.limits)
        if arguments.template_only or project.status == "undeployed":
            changes = _between_templates(project, source)
        else:
            changes = project.client.preview_stack(project.id, source)["changes"]
    nodes = _nodes(changes, arguments.template_only)
    write_document({"nodes": nodes} if nodes else {}, arguments)


def _between_templates(project: Project, source: StackSource) -> list[messages.PlannedChange]:
    """Compare with a scratch stack in which all nodes of the stored template count as deployed."""
    stored: StackSource = {**project.stored_source(), "parameters": project.inputs()}
    settings = project.settings
    with (
        tempfile.TemporaryDirectory(prefix="heat-like-") as folder,
        embedded(replace(settings, service=replace(settings.service, state_dir=folder))) as scratch,
    ):
        planned = scratch.client.preview_stack(STACK, stored, is_new=True)["changes"]
        ids = [f"{item['node']}_{item['path'][0][len(item['node']) + 1 :] or 0}" for item in planned]
        export = as_export({key: {"state": "started"} for key in ids}, stored)
        wait_quietly(scratch, scratch.client.adopt_stack(STACK, export, stored))
        return scratch.client.preview_stack(STACK, source)["changes"]


def _nodes(changes: list[messages.PlannedChange], template_only: bool) -> dict[str, Any]:
    instances: dict[str, list[messages.PlannedChange]] = {}
    for change in changes:
        instances.setdefault(change["node"], []).append(change)
    added, deleted, changed = [], [], {}
    for node, own in instances.items():
        kinds = [change["change"] for change in own]
        if set(kinds) == {"added"}:
            added.append(node)
        elif set(kinds) == {"deleted"}:
            deleted.append(node)
        else:
            changed[node] = _node(next((change["differences"] for change in own if change.get("differences")), {}))
            if "added" in kinds or "deleted" in kinds:
                changed[node]["instances"] = [len(own) - kinds.count("added"), len(own) - kinds.count("deleted")]
            if template_only:
                changed[node].pop("dependencies", None)
    return _collection(added, deleted, changed)


def _node(differences: dict[str, Any]) -> dict[str, Any]:
    """Also a relationship, which has some of the same parts."""
    capabilities = {name: {"properties": values} for name, values in differences.get("capabilities", {}).items()}
    attributes = {}
    for key, pair in differences.get("attributes", {}).items():
        capability, _, name = key.rpartition("/")
        if capability:
            capabilities.setdefault(capability, {}).setdefault("attributes", {})[name] = pair
        else:
            attributes[name] = pair
    return _filled(
        types=differences.get("type"),
        properties=differences.get("properties"),
        attributes=attributes,
        capabilities=capabilities,
        requirements=_requirements(differences.get("requirements", {}), differences.get("relationships", {})),
        interfaces=_interfaces(differences.get("operations", {})),
        dependencies=differences.get("dependencies"),
    )


def _requirements(targets: dict[str, list[list[str]]], relationships: dict[str, Any]) -> dict[str, Any]:
    added = [name for name, (old, _) in targets.items() if not old]
    deleted = [name for name, (_, new) in targets.items() if not new]
    changed: dict[str, dict[str, Any]] = {
        name: {"target": [old[0], new[0]] if len(old) == len(new) == 1 else [old, new]}
        for name, (old, new) in targets.items()
        if old and new
    }
    for name, differences in relationships.items():
        changed.setdefault(name, {})["relationship"] = _node(differences)
    return _collection(added, deleted, changed)


def _interfaces(operations: dict[str, Any]) -> dict[str, Any]:
    interfaces: dict[str, Any] = {}
    for full_name, parts in operations.items():
        interface, _, name = full_name.rpartition(".")
        operation = _operation(parts if isinstance(parts, dict) else {"primary": parts})
        interfaces.setdefault(interface, {"operations": {}})["operations"][name] = operation
    return interfaces


def _operation(parts: dict[str, Any]) -> dict[str, Any]:
    shown = {key: pair for key, pair in parts.items() if key != "files"}
    if "primary" in parts:
        shown["primary"] = f"file {parts['primary'][0]}"
    if "inputs" in parts:
        shown["inputs"] = _between(*parts["inputs"])
    if "outputs" in parts:
        mappings = (
            {name: [link or node, key] for name, (node, link, key, _) in side.items()} for side in parts["outputs"]
        )
        shown["outputs"] = _between(*mappings)
    if "files" in parts:
        old, new = parts["files"]
        names = _collection([name for name in new if name not in old], [name for name in old if name not in new], {})
        shown["dependencies"] = names or [old, new]  # the same names, with other contents
    return shown


def _between(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Null stands for a name that is not there."""
    pairs = {name: [old.get(name), new.get(name)] for name in old | new}
    added, deleted = ([name for name, pair in pairs.items() if pair[side] is None] for side in (0, 1))
    changed = {name: pair for name, pair in pairs.items() if None not in pair and repr(pair[0]) != repr(pair[1])}
    return _collection(added, deleted, changed)


def _collection(added: list[str], deleted: list[str], changed: dict[str, Any]) -> dict[str, Any]:
    """opera leaves out the key "changed" when nothing is added or deleted."""
    changed = {name: parts for name, parts in changed.items() if parts}
    return _filled(added=added, deleted=deleted, changed=changed) if added or deleted else changed


def _filled(**parts: Any) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if part}
