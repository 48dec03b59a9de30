"""Explains a value of a stack, with what its rows and its clouds say."""

from __future__ import annotations

from dataclasses import replace

from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.topology.values import ByFormerNames, NodeValues
from heat_like.errors import HeatLikeError
from heat_like.explain import stacks
from heat_like.explain.explainer import explain, with_more_time
from heat_like.explain.form import Explanation
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import Copy, Stack
from heat_like.template.blueprint import build_blueprint
from heat_like.template.evaluator.evaluation import Resources
from heat_like.template.inputs.registry import Registry
from heat_like.template.problems import Report
from heat_like.template.scope import Scope
from heat_like.template.tosca.topology import Topology


def explain_stack(runtime: Runtime, top: Stack, path: str) -> Explanation:
    """The tree must be loaded. A nested stack's parameters lead up to the root, so the way down starts there."""
    settings = replace(runtime.settings, limits=with_more_time(runtime.settings.limits))
    runtime = Runtime(runtime.tree, runtime.store, settings)
    tree, inputs = runtime.tree, runtime.inputs
    root = _Running(runtime, tree.root)
    blueprint, registry = build_blueprint(root.scope, Report()), Registry.of(inputs.environment.resource_registry)
    plan = StackPlan(runtime.site, blueprint, registry, inputs.template.resource_keys)
    stack, way = stacks.Stack(plan, stacks.Shared(inputs), root), [top]
    while way[-1].parent_id:
        way.append(tree.stacks[way[-1].parent_id])
    for parent, child in zip(way[::-1], way[-2::-1], strict=False):
        former = {new: old for old, new in parent.definition.renamed.items()}
        name = former.get(str(child.parent_resource), str(child.parent_resource))
        inner = stack.child(name)
        if inner is None or (copy := stack.copy(name)) is None or copy.child_id != child.id:
            raise HeatLikeError(f"{top.name} is no longer part of what the template of its root says", "NotFound")
        stack = inner
    return explain(stack, path)


class _Running:
    def __init__(self, runtime: Runtime, stack: Stack) -> None:
        self._runtime, self._stack = runtime, stack

    @property
    def scope(self) -> Scope:
        return self._runtime.view(self._stack).scope

    @property
    def has_template(self) -> bool:
        return bool(self._stack.definition.template)

    def resources(self, topology: Topology | None) -> Resources:
        runtime, stack = self._runtime, self._stack
        if topology is None:
            return runtime.view(stack)
        values = NodeValues(runtime.tree, stack, runtime.settings.limits, topology=topology)
        return ByFormerNames(values, stack.definition.renamed)

    def copy(self, name: str) -> Copy | None:
        copy = self._runtime.tree.current(self._stack, self._stack.definition.renamed.get(name, name))
        return copy if copy and (copy.exists or copy.details.node) else None

    def child(self, name: str) -> _Running | None:
        copy = self.copy(name)
        return _Running(self._runtime, self._runtime.tree.stacks[copy.child_id]) if copy and copy.child_id else None
