"""Makes the nodes of a stack what its topology says. What is replaced goes first, since both would be in one place."""

import json
from functools import cache

from heat_like.engine.renaming.following import follow_template
from heat_like.engine.runs.operation import OpenStack, Operation
from heat_like.engine.runs.walk import Graph, Task
from heat_like.engine.steps.cleanup import Cleaner
from heat_like.engine.topology.calls import Stage
from heat_like.engine.topology.lifecycle import Lifecycle, incoming_stages
from heat_like.engine.topology.programs import run_deploy_workflow
from heat_like.engine.topology.progress import new_record, record_of, revise
from heat_like.plan.choices.nodes import DELETED, REPLACED, UPDATED, NodeChange, known_properties, plan_nodes
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import COMPLETE, DELETE, FAILED, IN_PROGRESS, INIT, UPDATE, Copy, Stack
from heat_like.resources.installed import TOSCA_NODE
from heat_like.template.tosca.compiled.specs import DEPLOY, UNDEPLOY, NodeSpec


class Deployer:
    def __init__(self, operation: Operation, stack: Stack, plan: StackPlan) -> None:
        assert plan.blueprint.topology is not None
        plan.check_operations()
        self._operation, self._ledger, self._stack, self._plan = operation, operation.ledger, stack, plan
        self._topology, files = plan.blueprint.topology, plan.site.surroundings.files
        self._file_id = cache(lambda key: self._ledger.add_content(files[key]))
        self.specs = self._topology.specs(self._file_id)

    def deploy(self) -> Task:
        operation, stored = self._operation, self._ledger.names(self._stack)
        follow_template(self._ledger, operation.runtime.store, operation.goal, self._stack, self.specs)
        changes = plan_nodes(stored, self.specs, operation.goal.terms.keeps_nodes)
        leaving = [name for name, node in changes.items() if node.change in (REPLACED, DELETED)]
        for name in leaving:
            yield from self._prepare_to_leave(stored[name][0], changes[name])
        yield from Cleaner(operation).clean(self._stack, leaving)
        copies = self.install(changes)
        if program := self._topology.workflow(DEPLOY, self._file_id):
            yield from run_deploy_workflow(operation, self._stack, program)
            return
        incoming = incoming_stages(copies.values())
        needs = {name: spec["needs"] for name, spec in self.specs.items()}
        yield Graph(needs, lambda name: self._step(copies[name], incoming.get(name, [])))

    def install(self, changes: dict[str, NodeChange]) -> dict[str, Copy]:
        """Give each instance a current copy with its spec, and open the stack."""
        operation, stack = self._operation, self._stack
        view = operation.runtime.view(stack, self._plan.scope)
        operation.opened[stack.id] = OpenStack(stack, self._plan, view, self.specs)
        program = self._topology.workflow(UNDEPLOY, self._file_id)
        undeploy = self._ledger.add_content(json.dumps(program)) if program else None
        copies = {name: self._copy(name, spec) for name, spec in self.specs.items()}
        for name, copy in copies.items():
            record, spec, details = record_of(copy), self.specs[name], copy.details
            hooks = self._plan.registry.delete_hooks(name)
            if (record["undeploy"], details.delete_hooks) != (undeploy, hooks):
                record["undeploy"], details.delete_hooks = undeploy, hooks
                self._ledger.save(copy)
            if operation.goal.terms.keeps_nodes and record["is_deployed"]:
                continue
            if record["spec"] != spec or copy.action == INIT:
                record["spec"], copy.type_name = spec, spec["type"]
                details.properties, details.secrecy = known_properties(spec)
                self._ledger.save(copy)
            self._ledger.set_requires(copy, [copies[needed].id for needed in spec["needs"]])
            if record["is_deployed"] and name in changes and changes[name].change == UPDATED:
                self._ledger.set_copy(copy, UPDATE, IN_PROGRESS)
                self._ledger.set_copy(copy, UPDATE, COMPLETE)
        return copies

    def _prepare_to_leave(self, copy: Copy, node: NodeChange) -> Task:
        registry = self._plan.registry
        if node.change == DELETED or not copy.exists:
            return
        if "replace" in registry.restricted_actions(copy.name):
            raise self._operation.failure(copy, UPDATE, "replace is restricted for resource.")
        if "pre-update" in registry.hooks(copy.name):
            yield from self._operation.pauses.hook(copy, "pre-update")
        if copy.state == f"{DELETE}_{FAILED}" and copy.details.node:  # the old operations would only fail again
            revise(copy.details.node, node.spec)
            self._ledger.save(copy)

    def _copy(self, name: str, spec: NodeSpec) -> Copy:
        copy = self._ledger.current(self._stack, name)
        if copy is None or copy.details.node is None:
            copy = self._ledger.add_copy(self._stack, name, spec["type"], self._operation.goal.number)
            copy.implementation, copy.details.node = TOSCA_NODE, new_record(spec)
        return copy

    def _step(self, copy: Copy, incoming: list[Stage]) -> Task:
        operation, hooks = self._operation, self._plan.registry.hooks(copy.name)
        if not record_of(copy)["is_deployed"]:
            if "pre-create" in hooks and copy.action == INIT:
                yield from operation.pauses.hook(copy, "pre-create")
            yield from Lifecycle(operation).deploy(copy, incoming)
        yield from operation.effects.wait(copy)  # for an operation on demand, which this goal has superseded
        if "post-create" in hooks and copy.goal == operation.goal.number:
            yield from operation.pauses.hook(copy, "post-create")
