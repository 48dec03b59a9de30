"""A service template after the static pass."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.errors import HeatLikeError
from heat_like.template.definitions import OutputDefinition
from heat_like.template.evaluator.nodes import Literal, walk
from heat_like.template.graph import find_cycles
from heat_like.template.loading.files import Files
from heat_like.template.loading.source import Where
from heat_like.template.problems import MALFORMED, Problem, Report
from heat_like.template.scope import Scope
from heat_like.template.tosca.actions.operations import Call, Preparer
from heat_like.template.tosca.compiled.expressions import Read, decode, encode
from heat_like.template.tosca.compiled.specs import (
    ATTRIBUTES,
    OUTPUTS,
    OWN_ATTRIBUTES,
    PLAYBOOK,
    PROPERTIES,
    EntitySpec,
    FileId,
    LinkSpec,
    NodeSpec,
    Program,
    Task,
)
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, describe
from heat_like.template.tosca.model.instances import Instance, Instances, Lineage, needed_by
from heat_like.template.tosca.model.parts import Part, output_value, own_sections
from heat_like.template.tosca.model.substitution import Substitutions
from heat_like.template.tosca.snippets import as_map
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.typesystem.fields import FIELD_KEYS
from heat_like.template.tosca.typesystem.library import Library
from heat_like.template.tosca.typesystem.types import Type

if TYPE_CHECKING:
    from heat_like.template.tosca.actions.workflows import Programs


class Topology:
    """Making one finds all faults; `tell` reports them."""

    def __init__(self, scope: Scope, library: Library, is_1_3: bool) -> None:
        self._scope, self._report = scope, Report()
        self.static = static = StaticPass(scope, library, self._report)
        self._preparer = Preparer(static, needs_files=is_1_3)
        self._defaulted: dict[Type, dict[str, list[str]]] = {}
        self.part = Part(own_sections(library), library, self._report, None)
        self.parts = parts = self._substitute(Substitutions(static, needs_directive=is_1_3))
        self.nodes = [node for part in parts for node in part.nodes.values()]
        self.calls: dict[Entity, dict[str, Call]] = {}
        links = [link for node in self.nodes for link in static.relationships(node)]
        for entity in (*self.nodes, *links):
            self._fold(entity)
            self.calls[entity] = {name: self._preparer.prepare(entity, name) for name in entity.operations}
            self._preparer.check_artifacts(entity)
        for part in parts:
            for collection in (*part.groups.values(), *part.policies.values()):
                self._fold(collection)
        self.multiplied = Instances(self.nodes, static)
        self.outputs = self._read_outputs()
        if any(part.workflows or part.policies for part in parts):
            self._programs(str).check_all()
        self._check_attribute_cycles()

    @property
    def instances(self) -> list[Instance]:
        return [instance for node in self.nodes for instance in self.multiplied.of[node]]

    @property
    def has_faults(self) -> bool:
        return bool(self.static.library.report.errors or self._report.errors)

    def tell(self, report: Report) -> None:
        for own in (self.static.library.report, self._report):
            report.error(*own.errors)
            report.warn(*own.warnings)
        for problem in self.static.deferred:
            report.overlooked(problem, even_offline=True)
        for problem in self.static.missing.values():
            report.missing(problem)

    def specs(self, file_id: FileId) -> dict[str, NodeSpec]:
        """By the name of each instance's resource."""
        with self._scope.budget:
            return {instance.name: self._node_spec(instance, file_id) for instance in self.instances}

    def workflow(self, name: str, file_id: FileId) -> Program | None:
        with self._scope.budget:
            return self._programs(file_id).workflow(name, {}) if name in self.part.workflows else None

    def program(self, task: Task, file_id: FileId) -> Program:
        programs, inputs = self._programs(file_id), task.get("inputs", {})
        with self._scope.budget:
            if "workflow" in task:
                program = programs.workflow(task["workflow"], inputs)
            elif "trigger" in task:
                program = programs.trigger(task["trigger"], inputs)
            elif "node" in task and "operation" in task:
                program = programs.operation(task["node"], task["operation"], inputs)
            else:
                raise HeatLikeError("name a workflow, a trigger, or a node and its operation", MALFORMED)
        self._report.raise_errors()
        return program

    def first_operation(self) -> Where | None:
        return next((call.operation.where for calls in self.calls.values() for call in calls.values()), None)

    def playbooks(self, files: Files) -> list[tuple[Where, dict[str, Any]]]:
        """Each playbook once, as a check of its syntax needs it. Inputs that are not known yet are null."""
        calls = [call for calls in self.calls.values() for call in calls.values() if call.kind == PLAYBOOK]
        distinct = {(call.primary, *call.files.items()): call for call in reversed(calls) if call.primary in call.files}
        return [
            (
                call.operation.where,
                {
                    "primary": call.primary,
                    "files": {name: files[key] for name, key in call.files.items()},
                    "inputs": {key: node.value if type(node) is Literal else None for key, node in call.inputs.items()},
                },
            )
            for call in reversed(distinct.values())
        ]

    def keys_of(self, entity: Entity, section: str) -> list[str]:
        """The properties or attributes that have a value."""
        if entity.type not in self._defaulted:
            fields = entity.type.fields
            self._defaulted[entity.type] = {
                name: [key for key in own if own[key].default] for name, own in fields.items()
            }
        return list(dict.fromkeys([*self._defaulted[entity.type][section], *entity.assigned[section]]))

    def _substitute(self, substitutions: Substitutions) -> list[Part]:
        if self.part.mappings and (kind := substitutions.mapped_type(self.part.mappings)):
            substitutions.connect(self.part, kind)
            if self.part.fed_requirements:
                message = "its requirements are mapped, so it can be deployed only in the place of a node"
                self.static.deferred.append(Problem(message, self.part.mappings.where, on_key=True))
        parts = [self.part]
        for part in parts:
            parts += filter(None, map(substitutions.substitute, part.nodes.values()))
        return parts

    def _fold(self, entity: Entity) -> None:
        self._scope.budget.add_resource()
        entity.check_required(self._report)
        for section in (PROPERTIES, ATTRIBUTES):
            for key in self.keys_of(entity, section):
                self.static.value(entity, section, key)

    def _read_outputs(self) -> dict[str, OutputDefinition]:
        outputs, functions = {}, self._scope.template.all_functions()
        for name, written in self.part.outputs.items():
            written = as_map(written, f'the output "{name}"', FIELD_KEYS, self._report)
            if "value" not in written.value and "default" not in written.value:
                self._report.error(Problem(f'the output "{name}" needs a value', written.where, on_key=True))
            value = output_value(written)
            folded = encode(self.static.fold(value, Context(self.static, self.part)), self.multiplied.locator({}))
            description = str(written.value.get("description") or "")
            outputs[name] = OutputDefinition(name, written.where, decode(folded, functions, value.where), description)
        return outputs

    def _check_attribute_cycles(self) -> None:
        known = self.static.known
        names = {
            slot: str(number) for number, (slot, (node, _)) in enumerate(known.items()) if type(node) is not Literal
        }
        needs = {
            name: [
                names.get(target if target in known else (target[0], PROPERTIES, target[2]), "")
                for part in walk(known[slot].node)
                for target in (part.targets if isinstance(part, Read) else ())
                if target[1] != OUTPUTS
            ]
            for slot, name in names.items()
        }
        for cycle in find_cycles(needs):
            entity, section, key = list(known)[int(cycle.start)]
            where = (entity.assigned[section].get(key) or entity.written).where
            self._report.error(Problem(f"{describe(section, key)} of {entity} depends on itself", where))

    def _programs(self, file_id: FileId) -> Programs:
        from heat_like.template.tosca.actions.workflows import Programs

        return Programs(self.parts, self.static, self.multiplied, self._preparer, file_id)

    def _node_spec(self, instance: Instance, file_id: FileId) -> NodeSpec:
        node, lineage = instance.node, instance.lineage
        needs = {one.name: None for other in needed_by(node) for one in self.multiplied.beside(other, lineage)}
        links: list[LinkSpec] = [
            {
                **self._spec(link.relationship, link.id, link.lineage, file_id),
                "requirement": link.relationship.requirement,
                "target": link.target.name,
            }
            for link in self.multiplied.links[instance.name]
        ]
        spec: NodeSpec = {**self._spec(node, instance.id, lineage, file_id), "needs": list(needs), "links": links}
        return spec

    def _spec(self, entity: Entity, entity_id: str, lineage: Lineage, file_id: FileId) -> EntitySpec:
        locate, known, budget = self.multiplied.locator(lineage), self.static.known, self._scope.budget
        budget.add_resource()
        values = {
            section: {key: encode(known[entity, section, key].node, locate) for key in self.keys_of(entity, section)}
            for section in (PROPERTIES, ATTRIBUTES)
        }
        unset = (key for key in entity.type.attributes if key not in OWN_ATTRIBUTES and key not in values[PROPERTIES])
        spec: EntitySpec = {
            "id": entity_id,
            "name": entity.full_name if isinstance(entity, NodeTemplate) else entity.name,
            "type": entity.type.name,
            "properties": values[PROPERTIES],
            "attributes": {key: encode(Literal(None), locate) for key in unset} | values[ATTRIBUTES],
            "operations": {name: call.spec(locate, file_id) for name, call in self.calls[entity].items()},
        }
        if lineage or spec["operations"]:  # these multiply what the static pass has counted once
            budget.keep(spec, entity.written.where)
        return spec
