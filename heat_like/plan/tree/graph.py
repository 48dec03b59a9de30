"""The graph of a template, with the edges that the engine would follow."""

from contextlib import suppress
from dataclasses import replace

from heat_like.pictures.graph import Graph, Node, node
from heat_like.plan.tree.desired import Desired, evaluate_resource
from heat_like.plan.tree.implicit import add_implicit_edges
from heat_like.plan.tree.stacks import StackPlan, UnknownType
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import Answer, GroupType, Member, NestedType, TemplateResource
from heat_like.secrecy import Secrecy, within
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.problems import Report
from heat_like.template.scope import Identity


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


def template_graph(root: StackPlan, name: str, nested_depth: int) -> Graph:
    """`root` has passed validation. A nested stack that cannot be known before it runs is a plain resource."""
    graph, count = _closed(root, name), 0
    opened: list[tuple[StackPlan, Graph, tuple[ResourceType, ...]]] = [(root, graph, ())]
    for plan, own, enclosing in opened:
        own["resources"] = nodes = planned_nodes(plan)
        for holder in () if plan.blueprint.topology else nodes:
            resource = plan.blueprint.resources[holder["resource_name"]]
            if child := _open(plan, resource, enclosing):
                holder["nested_stack"] = inner = _closed(child, "")
                plan.check_size(count := count + inner["size"], resource.definition.where)
                if plan.depth < nested_depth:
                    opened.append((child, inner, (*enclosing, plan.bind(resource).type)))
    return graph


def _closed(plan: StackPlan, name: str) -> Graph:
    size = len(topology.instances if (topology := plan.blueprint.topology) else plan.blueprint.resources)
    return {"id": "", "stack_name": name, "stack_status": "", "size": size, "resources": None}


def _open(plan: StackPlan, resource: ResourceBlueprint, enclosing: tuple[ResourceType, ...]) -> StackPlan | None:
    """Validation has opened the nested templates, but only a sample of each group's members."""
    try:
        kind = (binding := plan.bind(resource)).type
    except UnknownType:
        return None
    if not isinstance(kind, NestedType):
        return None
    if not isinstance(kind, GroupType) and (checked := plan.nested.get(resource.definition.name)):
        return checked
    if isinstance(kind, TemplateResource) and kind in enclosing and not resource.is_certain:  # it might never end
        return None
    plan.scope.budget.add_running_stack()
    desired = evaluate_resource(plan, resource, binding, None, [])
    if desired.properties is UNKNOWN:
        desired.properties = dict.fromkeys(kind.properties, UNKNOWN)
    if isinstance(kind, GroupType):
        return _open_group(plan, resource, kind, desired)
    if plan.template_of(resource, kind, desired.properties, desired.secrecy) is None:
        return None
    report = Report(offline=True, values_optional=True)
    return plan.open_template(
        resource, binding, desired.properties, desired.secrecy, desired.facade, Identity(), report
    )


def _open_group(plan: StackPlan, resource: ResourceBlueprint, kind: GroupType, desired: Desired) -> StackPlan | None:
    properties, secrecy = desired.properties, desired.secrecy
    samples, each = kind.samples(properties, secrecy)
    if not samples or _would_show_secrets(kind, samples, secrecy):
        return None
    plan.check_size(each, resource.definition.where)
    with suppress(TypeError):  # from a rule of the type that needs a value, and finds it unknown
        members = kind.members(properties, secrecy, _member_names(kind, desired))
        if all(member.type_name is not UNKNOWN for member in members.values()):
            return plan.open_group(resource, members)
    return plan.open_group(replace(resource, is_certain=False), samples)


def _would_show_secrets(kind: GroupType, samples: dict[str, Member], secrecy: Secrecy) -> bool:
    """Through the members' number, their names or their types."""
    definitions = {str(member.path[0]) for member in samples.values() if member.path}
    return any(within(within(secrecy, key), "type") for key in definitions) or any(
        within(secrecy, key) is True for key in kind.properties if key != kind.passed_on
    )


def _member_names(kind: GroupType, desired: Desired) -> list[str]:
    """Members whose names are random are numbered, so that a file always gives the same picture."""
    size = kind.size(desired.properties, {})
    names, again = (kind.next_data(desired.properties, {}, _NoMembers())["names"] for _ in range(2))
    return names if names == again else list(map(str, range(size)))


class _NoMembers:
    def reference(self, name: str) -> Answer:
        return UNKNOWN, False

    def has_failed(self, name: str) -> bool:
        return False
