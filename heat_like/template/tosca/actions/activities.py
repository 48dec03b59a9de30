"""Reads the activities of workflow steps and triggers, each for the instances that it acts on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from heat_like.template.evaluator.nodes import Node
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.actions.conditions import read_condition
from heat_like.template.tosca.actions.operations import Preparer, hosts_of
from heat_like.template.tosca.compiled.specs import (
    DEPLOY,
    STATES,
    UNDEPLOY,
    Activity,
    Condition,
    FileId,
    Program,
    Target,
)
from heat_like.template.tosca.model.entities import Collection, Entity, NodeTemplate
from heat_like.template.tosca.model.instances import Instances, Lineage
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.snippets import Written, as_map, entries, named_items, text_of
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.typesystem.interfaces import interface_named

# Each activity, and the key of its long form.
ACTIVITIES = {"call_operation": "operation", "set_state": "state", "delegate": "workflow", "inline": "workflow"}


class Subject(NamedTuple):
    """An instance of a node, or of a relationship."""

    entity: Entity
    instance: str
    link: str
    lineage: Lineage


class Setting(NamedTuple):
    """What activities are read in. Only the instances that belong with `lineage` are acted on.

    `inputs` are those of a workflow, and `extra` inputs go to every operation.
    """

    part: Part
    lineage: Lineage
    inputs: dict[str, Node]
    extra: dict[str, Node]
    policy: Collection | None = None
    host: str | None = None


class ActivityReader:
    """`inline` gives the program of the workflow that is named, with these inputs; None after an error."""

    def __init__(
        self,
        static: StaticPass,
        instances: Instances,
        preparer: Preparer,
        file_id: FileId,
        inline: Callable[[Written, Setting], Program | None],
    ) -> None:
        self._static, self._report, self._instances = static, static.report, instances
        self._preparer, self._file_id, self._inline = preparer, file_id, inline

    def instances_of(self, nodes: list[NodeTemplate], lineage: Lineage) -> list[Subject]:
        return [
            Subject(node, one.name, "", one.lineage) for node in nodes for one in self._instances.beside(node, lineage)
        ]

    def subjects(self, holder: Written, setting: Setting) -> list[Subject]:
        """Those of a `target`, and of its `target_relationship` if it has one."""
        nodes = setting.part.nodes_named(holder.get("target"), "a target", self._report)
        sources = self.instances_of(nodes, setting.lineage)
        if (named := holder.given("target_relationship")) is None:
            return sources
        for node in nodes:
            if str(named.value) not in node.type.requirements:
                message = f'{node} has no requirement "{named.value}"'
                self._report.error(unknown_name(message, named.value, node.type.requirements, named.where))
        return [
            Subject(link.relationship, source.instance, link.id, link.lineage)
            for source in sources
            for link in self._instances.links[source.instance]
            if link.relationship.requirement == str(named.value)
        ]

    def conditions(self, written: Written | None, subjects: list[Subject]) -> dict[str, Condition]:
        return {
            link or instance: read_condition(written, entity, (instance, link), self._static)
            for entity, instance, link, _ in subjects
            if written
        }

    def activities(self, holder: Written, key: str, subjects: list[Subject] | None, setting: Setting) -> list[Activity]:
        """Without `subjects`, there can only be inline workflows."""
        report, activities = self._report, list[Activity]()
        for kind, written in named_items(holder, key, report):
            self._static.budget.tick()
            if kind not in ACTIVITIES:
                message = f"an activity is one of {', '.join(ACTIVITIES)}"
                report.error(unknown_name(message, kind, ACTIVITIES, written.where, on_key=True))
                continue
            named, choices = written, STATES if kind == "set_state" else (DEPLOY, UNDEPLOY)
            if isinstance(written.value, dict):
                named = as_map(written, kind, (ACTIVITIES[kind], "inputs"), report).get(ACTIVITIES[kind])
            if (argument := text_of(named, f"the {ACTIVITIES[kind]}", report)) is None:
                continue
            if kind == "inline":
                inputs = self._inputs(written, self._context(setting))
                activities += self._inlined(named, Setting(setting.part, setting.lineage, inputs, setting.extra))
            elif subjects is None:
                report.error(Problem(f"{kind} needs a step with a target", written.where, on_key=True))
            elif kind == "call_operation":
                activities += self.call(named, written, subjects, setting)
            elif argument not in choices:
                report.error(unknown_name(f"{kind} takes one of {', '.join(choices)}", argument, choices, named.where))
            else:
                targets: list[Target] = [{"instance": one.instance, "link": one.link} for one in subjects]
                activities.append({"kind": kind, "argument": argument, "targets": targets})
        return activities

    def call(self, named: Written, activity: Written, subjects: list[Subject], setting: Setting) -> list[Activity]:
        """Of several subjects, those that lack the operation are left out. A substitution runs its workflow for it."""
        targets, mapped = list[Target](), list[Activity]()
        for entity, instance, link, lineage in subjects:
            if (name := self.declared(entity, str(named.value), named.where)) is None:
                continue
            targets.append({"instance": instance, "link": link, "name": name, "operation": None})
            context = self._context(setting, entity)
            if isinstance(entity, NodeTemplate) and entity.inner and name in entity.workflows:
                inner = Setting(entity.inner, lineage, self._inputs(activity, context), setting.extra)
                mapped += self._inlined(entity.workflows[name], inner)
            elif name in entity.operations:
                call = self._preparer.prepare(entity, name, self._inputs(activity, context) | setting.extra, context)
                if setting.host:
                    call = call._replace(hosts=hosts_of(entity, name, setting.host))
                targets[-1]["operation"] = call.spec(self._instances.locator(lineage), self._file_id)
        if subjects and not targets:
            entity = subjects[0].entity
            known = [f"{name}.{key}" for name, interface in entity.interfaces.items() for key in interface.operations]
            message = f'{entity} has no operation "{named.value}"'
            self._report.error(unknown_name(message, named.value, known, named.where))
        return [{"kind": "call_operation", "argument": str(named.value), "targets": targets}, *mapped]

    def declared(self, entity: Entity, written: str, where: Where) -> str | None:
        """The entity's own name for `Interface.operation`. The interface can be left out where only one fits."""
        interface, _, operation = written.rpartition(".")
        names = (
            [interface_named(interface, entity.interfaces, where, self._static.library)]
            if interface
            else entity.interfaces
        )
        fitting = [name for name in names if name and operation in entity.interfaces[name].operations]
        return f"{fitting[0]}.{operation}" if len(fitting) == 1 else None

    def _inlined(self, named: Written, setting: Setting) -> list[Activity]:
        program = self._inline(named, setting)
        return [{"kind": "inline", "argument": str(named.value), "targets": [], "program": program}] if program else []

    def _context(self, setting: Setting, entity: Entity | None = None) -> Context:
        return Context(self._static, setting.part, *filter(None, (setting.policy, entity)), inputs=setting.inputs)

    def _inputs(self, activity: Written, context: Context) -> dict[str, Node]:
        given = entries(activity, "inputs", self._report)
        return {name: self._static.fold(written, context) for name, written in given.items()}
