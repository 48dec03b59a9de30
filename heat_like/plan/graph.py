"""The graph of a template, with the edges that the engine would follow."""

from heat_like.pictures.graph import Node, node
from heat_like.plan.implicit import add_implicit_edges
from heat_like.plan.stacks import StackPlan


def planned_nodes(plan: StackPlan) -> list[Node]:
    """Those of one stack, with nothing of the stacks inside them."""
    if topology := plan.blueprint.topology:
        return [node(name, spec["type"], spec["needs"]) for name, spec in topology.specs(str).items()]
    add_implicit_edges(plan)
    nodes = []
    for name, resource in plan.blueprint.resources.items():
        nodes.append(node(name, resource.definition.type_name, list(resource.requires)))
        nodes[-1]["is_certain"] = resource.is_certain
    return nodes
