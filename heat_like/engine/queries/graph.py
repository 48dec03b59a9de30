"""The graph of a stack, from its rows."""

from contextlib import suppress

from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.stored_inputs import bindings_of, identity_of
from heat_like.engine.stacks.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.pictures.graph import Graph, Node, node
from heat_like.plan.tree.graph import planned_nodes
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import ADOPT, COMPLETE, CREATE, IN_PROGRESS, INIT, RESTORE, UPDATE, Stack
from heat_like.template.problems import Report


def show_graph(runtime: Runtime, top: Stack, nested_depth: int) -> Graph:
    """The whole tree must have been read."""
    tree = runtime.tree
    graph = _closed(tree, top)
    opened = [(top, graph)]
    for stack, own in opened:
        nodes = _stored_nodes(tree, stack)
        for name, stored in nodes.items():
            if child_id := tree.names(stack)[name][0].child_id:
                stored["nested_stack"] = inner = _closed(tree, child := tree.stacks[child_id])
                if stack.depth - top.depth < nested_depth:
                    opened.append((child, inner))
        if stack.parent_id is None and _is_ahead_of_rows(stack, bool(nodes)):
            _add_planned(runtime, nodes)
        own["size"], own["resources"] = len(nodes), [nodes[name] for name in sorted(nodes)]
    return graph


def _closed(tree: Tree, stack: Stack) -> Graph:
    size = len(tree.names(stack))
    return {"id": stack.id, "stack_name": stack.name, "stack_status": stack.state, "size": size, "resources": None}


def _stored_nodes(tree: Tree, stack: Stack) -> dict[str, Node]:
    nodes = {}
    for name, (copy, *_) in tree.names(stack).items():
        needs = dict.fromkeys(tree.by_id[needed].name for needed in copy.requires if needed in tree.by_id)
        nodes[name] = node(name, copy.type_name, list(needs), copy.state, copy.reason)
    return nodes


def _is_ahead_of_rows(root: Stack, has_rows: bool) -> bool:
    """A run writes all of a stack's rows as it begins, but an old row gets its new edges only in its own step."""
    if root.status != IN_PROGRESS:
        return False
    return root.action in (UPDATE, RESTORE) or (root.action in (CREATE, ADOPT) and not has_rows)


def _add_planned(runtime: Runtime, nodes: dict[str, Node]) -> None:
    root = runtime.tree.root
    with suppress(HeatLikeError):  # the run fails with it too, and says why
        plan = StackPlan.root(runtime.inputs, bindings_of(root.definition), identity_of(root), runtime.site, Report())
        for planned in planned_nodes(plan):
            planned["resource_status"] = f"{INIT}_{COMPLETE}"
            nodes.setdefault(planned["resource_name"], planned)["needs"] = planned["needs"]
