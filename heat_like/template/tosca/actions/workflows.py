"""Turns imperative workflows, triggers and single operations into programs."""

from __future__ import annotations

from typing import Any

from heat_like.errors import HeatLikeError, suggest
from heat_like.template.evaluator.nodes import NULL, Literal, Node, Unknown
from heat_like.template.graph import find_cycles
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.actions.activities import ActivityReader, Setting, Subject
from heat_like.template.tosca.actions.operations import Preparer
from heat_like.template.tosca.actions.triggers import triggers_of
from heat_like.template.tosca.compiled.specs import DEPLOY, UNDEPLOY, Condition, FileId, Program, StepSpec
from heat_like.template.tosca.model.entities import NodeTemplate
from heat_like.template.tosca.model.instances import Instances
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.snippets import Written, as_map, entries, items
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.typesystem.fields import read_field
from heat_like.template.tosca.typesystem.interfaces import read_host

_WORKFLOW_KEYS = ("description", "metadata", "inputs", "preconditions", "steps", "outputs", "implementation")
_STEP_KEYS = ("target", "target_relationship", "operation_host", "filter", "activities", "on_success", "on_failure")
_DEEPEST_INLINE = 20


class Programs:
    """The first of `parts` is the service's own topology."""

    def __init__(
        self,
        parts: list[Part],
        static: StaticPass,
        instances: Instances,
        preparer: Preparer,
        file_id: FileId,
    ) -> None:
        self._parts, self._static, self._report, self._instances = parts, static, static.report, instances
        self._reader = ActivityReader(static, instances, preparer, file_id, self._inline)
        self._inlining: list[Written] = []

    def check_all(self) -> None:
        for part in self._parts:
            for name in part.workflows:
                self._workflow(name, Setting(part, {}, {}, {}), has_inputs=name in (DEPLOY, UNDEPLOY))
        for trigger in triggers_of(self._parts, self._report):
            trigger.step(self._static, self._reader, {})

    def workflow(self, name: str, inputs: dict[str, Any]) -> Program:
        if name not in self._parts[0].workflows:
            raise _not_found("workflow", name, [*self._parts[0].workflows])
        return self._workflow(name, Setting(self._parts[0], {}, _literals(inputs), {}))

    def trigger(self, wanted: str, inputs: dict[str, Any]) -> Program:
        """All triggers of that name or event."""
        triggers = triggers_of(self._parts, self._report)
        steps = {
            f"{one.policy.part.prefix}{one.policy.name}: {one.name}": one.step(
                self._static, self._reader, _literals(inputs)
            )
            for one in triggers
            if wanted in (one.name, one.event)
        }
        if not steps:
            raise _not_found("trigger or event", wanted, [name for one in triggers for name in (one.name, one.event)])
        return {"name": f"the trigger {wanted}", "preconditions": {}, "steps": steps}

    def operation(self, target: str, name: str, inputs: dict[str, Any]) -> Program:
        """An operation that would do nothing is refused."""
        subjects, where = self._named(target), self._static.scope.template.top

        def implemented(subject: Subject) -> list[str]:
            assert isinstance(subject.entity, NodeTemplate)
            return [*subject.entity.operations, *subject.entity.workflows]

        if not (
            able := [one for one in subjects if self._reader.declared(one.entity, name, where) in implemented(one)]
        ):
            raise _not_found(f"operation of {target}", name, [key for one in subjects for key in implemented(one)])
        setting = Setting(self._parts[0], {}, {}, _literals(inputs))
        activities = self._reader.call(Written(name, where), Written({}, where), able, setting)
        step: StepSpec = {"activities": activities, "filters": {}, "on_success": [], "on_failure": []}
        return {"name": f"{name} on {target}", "preconditions": {}, "steps": {name: step}}

    def _named(self, target: str) -> list[Subject]:
        """A node, a group or an instance."""
        groups, nodes = self._parts[0].groups, {node.full_name: node for node in self._instances.of}
        if target in nodes or target in groups:
            return self._reader.instances_of([nodes[target]] if target in nodes else groups[target].nodes, {})
        for instance in (one for instances in self._instances.of.values() for one in instances):
            if target in (instance.name, instance.id):
                return self._reader.instances_of([instance.node], instance.lineage)
        raise _not_found("node", target, [*nodes, *groups])

    def _inline(self, named: Written, setting: Setting) -> Program | None:
        name, workflows = str(named.value), setting.part.workflows
        if name not in workflows:
            self._report.error(unknown_name(f'there is no workflow named "{name}"', name, workflows, named.where))
        elif any(workflows[name] is other for other in self._inlining):
            self._report.error(Problem(f'the workflow "{name}" includes itself', named.where))
        elif len(self._inlining) >= _DEEPEST_INLINE:
            self._report.error(Problem(f"workflows include one another more than {_DEEPEST_INLINE} deep", named.where))
        else:
            return self._workflow(name, setting)
        return None

    def _workflow(self, name: str, setting: Setting, has_inputs: bool = True) -> Program:
        """The inputs of `setting` are those that it is given. Without `has_inputs`, they are all unknown."""
        report = self._report
        written = as_map(setting.part.workflows[name], f'the workflow "{name}"', _WORKFLOW_KEYS, report)
        for key in ("outputs", "implementation"):
            if unsupported := written.given(key):
                report.warn(Problem(f"a workflow's {key} is not carried out", unsupported.where, on_key=True))
        setting = setting._replace(inputs=self._inputs(name, written, setting, has_inputs))
        declared = entries(written, "steps", report)
        self._inlining.append(setting.part.workflows[name])
        steps = {key: self._step(key, step, declared, setting) for key, step in declared.items()}
        self._inlining.pop()
        for cycle in find_cycles({key: [*step["on_success"], *step["on_failure"]] for key, step in steps.items()}):
            where = declared[cycle.start].where
            report.error(Problem(f"these steps follow one another in a circle: {cycle}", where, on_key=True))
        preconditions: dict[str, Condition] = {}
        for item in items(written, "preconditions", report):
            item = as_map(item, "a precondition", ("target", "target_relationship", "condition"), report)
            subjects = self._reader.subjects(item, setting)
            for instance, condition in self._reader.conditions(item.given("condition"), subjects).items():
                preconditions.setdefault(instance, ["all", []])[1].append(condition)
        return {"name": f"the workflow {name}", "preconditions": preconditions, "steps": steps}

    def _inputs(self, workflow: str, written: Written, setting: Setting, has_inputs: bool) -> dict[str, Node]:
        static, report, given, values = self._static, self._report, setting.inputs, {}
        declared, context = entries(written, "inputs", report), Context(static, setting.part)
        for name in sorted(given.keys() - declared.keys()):
            message = f'the workflow "{workflow}" has no input "{name}"'
            report.error(unknown_name(message, name, declared, written.where, on_key=True))
        for name, definition in declared.items():
            subject = f'the input "{name}"'
            field = read_field(definition, subject, None, static.library, report)
            value = given.get(name) or setting.extra.get(name) if has_inputs else Unknown()
            if value is None and field.is_required and not field.default:
                report.error(Problem(f"{subject} needs a value", definition.where, on_key=True))
            value = value or (static.fold(field.default, context) if field.default else NULL)
            values[name] = static.fit(value, field, subject, definition.where, context, is_lenient=False)
        return values

    def _step(self, name: str, written: Written, steps: dict[str, Written], setting: Setting) -> StepSpec:
        report, reader = self._report, self._reader
        written = as_map(written, f'the step "{name}"', ("description", *_STEP_KEYS), report)

        def following(key: str) -> list[str]:
            for other, where in (listed := items(written, key, report)):
                if str(other) not in steps:
                    report.error(unknown_name(f'there is no step named "{other}"', other, steps, where))
            return [str(other) for other, _ in listed if str(other) in steps]

        subjects = reader.subjects(written, setting) if written.given("target") else None
        setting = setting._replace(host=read_host(written, report))
        return {
            "activities": reader.activities(written, "activities", subjects, setting),
            "filters": reader.conditions(written.given("filter"), subjects or []),
            "on_success": following("on_success"),
            "on_failure": following("on_failure"),
        }


def _literals(values: dict[str, Any]) -> dict[str, Node]:
    return {name: Literal(value) for name, value in values.items()}


def _not_found(what: str, name: str, known: list[str]) -> HeatLikeError:
    known = list(dict.fromkeys(known))
    hint = suggest(name, known) or (f"There are: {', '.join(known[:30])}." if known else "")
    return HeatLikeError(f'there is no {what} named "{name}". {hint}'.rstrip(), "NotFound")
