"""Writes a service template as the static pass leaves it."""

from typing import Any

from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.scope import Scope
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate
from heat_like.template.tosca.model.parts import TOPOLOGY, merged, output_value, own_sections
from heat_like.template.tosca.static import Context
from heat_like.template.tosca.topology import Topology


def render_topology(topology: Topology, scope: Scope) -> dict[str, Any]:
    """Defaults are filled in, and each requirement names its target. Types and operations stay as they are written."""
    static, part = topology.static, topology.part
    inputs = {}
    for name, written in merged(own_sections(static.library), "inputs", static.report).items():
        value, declared = scope.parameters[name], dict(written.value or {})
        key = "value" if "value" in declared else "default"
        if value is not UNKNOWN or key in declared:
            declared[key] = MASK if name in scope.bindings.hidden else declared[key] if value is UNKNOWN else value
        inputs[name] = declared
    outputs = {}
    for name, written in part.outputs.items():
        given = output_value(written)
        outputs[name] = written.value | {given.where.path[-1]: static.fold(given, Context(static, part)).render()}
    replaced = {
        "inputs": inputs,
        "node_templates": {name: _node(node, topology) for name, node in part.nodes.items()},
        "policies": [{name: _entity(policy, topology)} for name, policy in part.policies.items()],
        "outputs": outputs,
    }
    section = (scope.template.data.get(TOPOLOGY) or {}) | {key: value for key, value in replaced.items() if value}
    return scope.template.data | ({TOPOLOGY: section} if section else {})


def _entity(entity: Entity, topology: Topology) -> dict[str, Any]:
    snippet = {key: value for key, value in entity.written.value.items() if key not in ("capabilities", "copy")}
    for section in (PROPERTIES, ATTRIBUTES):
        snippet.pop(section, None)
        for key in topology.keys_of(entity, section):
            capability, _, name = key.rpartition("/")
            holder = snippet
            if capability in entity.type.capabilities:
                holder = snippet.setdefault("capabilities", {}).setdefault(capability, {})
            value = topology.static.value(entity, section, key).node.render()
            holder.setdefault(section, {})[key if holder is snippet else name] = value
    return snippet


def _node(node: NodeTemplate, topology: Topology) -> dict[str, Any]:
    snippet = _entity(node, topology)
    if node.relationships and not node.unbound:
        snippet["requirements"] = []
        for link in node.relationships:
            named = link.template.name if link.template else link.type.name
            relationship = {"type": named} | _entity(link, topology) if link.written.value else named
            snippet["requirements"].append(
                {link.requirement: {"node": link.target.full_name, "relationship": relationship}}
            )
    return snippet
