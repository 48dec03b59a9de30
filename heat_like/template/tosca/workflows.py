"""Turns imperative workflows, triggers and single operations into programs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from heat_like.errors import HeatLikeError, suggest
from heat_like.template.graph import find_cycles
from heat_like.template.nodes import NULL, Literal, Node, Unknown
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.source import Where
from heat_like.template.tosca.conditions import read_condition
from heat_like.template.tosca.entities import Collection, Entity, NodeTemplate
from heat_like.template.tosca.fields import read_field
from heat_like.template.tosca.instances import Instances, Lineage
from heat_like.template.tosca.interfaces import interface_named, read_host
from heat_like.template.tosca.operations import Preparer, hosts_of
from heat_like.template.tosca.parts import Part
from heat_like.template.tosca.snippets import Written, as_map, entries, items, named_items, text_of
from heat_like.template.tosca.specs import DEPLOY, STATES, UNDEPLOY, Activity, Condition, Program, StepSpec, Target
from heat_like.template.tosca.static import Context, StaticPass

_WORKFLOW_KEYS = ("description", "metadata", "inputs", "preconditions", "steps", "outputs", "implementation")
_STEP_KEYS = ("target", "target_relationship", "operation_host", "filter", "activities", "on_success", "on_failure")
# When and how often a trigger fires is for whoever sends its event.
_TRIGGER_KEYS = (
    *("description", "event", "event_type", "target_filter", "condition", "action"),
    *("schedule", "period", "evaluations", "method"),
)
# Each activity, and the key of its long form.
_ACTIVITIES = {"call_operation": "operation", "set_state": "state", "delegate": "workflow", "inline": "workflow"}
_DEEPEST_INLINE = 20


class _Subject(NamedTuple):
    """An instance of a node, or of a relationship."""

    entity: Entity
    instance: str
    link: str
    lineage: Lineage


class _Setting(NamedTuple):
    """What activities are read in: a workflow's `inputs`, a `policy`, and `extra` inputs for every operation."""

    inputs: dict[str, Node]
    extra: dict[str, Node]
    policy: Collection | None = None
    host: str | None = None


class Programs:
    def __init__(
        self, part: Part, static: StaticPass, instances: Instances, preparer: Preparer, file_id: Callable[[str], str]
    ) -> None:
        self._part, self._static, self._report = part, static, static.report
        self._instances, self._preparer, self._file_id = instances, preparer, file_id
        self._inlining: list[str] = []

    def check_all(self) -> None:
        for name in self._part.workflows:
            self.workflow(name, {} if name in (DEPLOY, UNDEPLOY) else None)
        for policy, name, written in self._triggers():
            self._trigger_steps(policy, name, written, {})

    def workflow(self, name: str, given: dict[str, Node] | None) -> Program:
        """Without `given`, its inputs are unknown."""
        report = self._report
        written = as_map(self._part.workflows[name], f'the workflow "{name}"', _WORKFLOW_KEYS, report)
        for key in ("outputs", "implementation"):
            if unsupported := written.given(key):
                report.warn(Problem(f"a workflow's {key} is not carried out", unsupported.where, on_key=True))
        setting, declared = _Setting(self._inputs(name, written, given), {}), entries(written, "steps", report)
        self._inlining.append(name)
        steps = {key: self._step(key, step, declared, setting) for key, step in declared.items()}
        self._inlining.pop()
        for cycle in find_cycles({key: [*step["on_success"], *step["on_failure"]] for key, step in steps.items()}):
            where = declared[cycle.start].where
            report.error(Problem(f"these steps follow one another in a circle: {cycle}", where, on_key=True))
        preconditions: dict[str, Condition] = {}
        for item in items(written, "preconditions", report):
            item = as_map(item, "a precondition", ("target", "target_relationship", "condition"), report)
            for instance, condition in self._conditions(item.given("condition"), self._subjects(item)).items():
                preconditions.setdefault(instance, ["all", []])[1].append(condition)
        return {"name": f"the workflow {name}", "preconditions": preconditions, "steps": steps}

    def named_workflow(self, name: str, inputs: dict[str, Any]) -> Program:
        if name not in self._part.workflows:
            raise _not_found("workflow", name, [*self._part.workflows])
        return self.workflow(name, _literals(inputs))

    def trigger(self, wanted: str, inputs: dict[str, Any]) -> Program:
        """All triggers of that name or event."""
        steps, known = dict[str, StepSpec](), list[str]()
        for policy, name, written in self._triggers():
            event = written.given("event") or written.get("event_type")
            known += (names := [name, str((event.given("type") or event).value)])
            if wanted in names:
                steps |= self._trigger_steps(policy, name, written, _literals(inputs))
        if wanted not in known:
            raise _not_found("trigger or event", wanted, known)
        return {"name": f"the trigger {wanted}", "preconditions": {}, "steps": steps}

    def operation(self, target: str, name: str, inputs: dict[str, Any]) -> Program:
        """`target` is a node, a group or an instance. An operation that would do nothing is refused."""
        part, where = self._part, self._static.scope.template.top
        subjects = self._instances_of(list(self._instances.of))
        if target in part.groups:
            subjects = self._instances_of(part.groups[target].nodes)
        elif not (subjects := [one for one in subjects if target in self._names_of(one)]):
            raise _not_found("node", target, [*part.nodes, *part.groups])
        if not (able := [one for one in subjects if self._declared(one.entity, name, where) in one.entity.operations]):
            raise _not_found(
                f"operation of {target}", name, sorted({key for one in subjects for key in one.entity.operations})
            )
        activity = self._call(Written(name, where), Written({}, where), able, _Setting({}, _literals(inputs)))
        step: StepSpec = {"activities": [activity], "filters": {}, "on_success": [], "on_failure": []}
        return {"name": f"{name} on {target}", "preconditions": {}, "steps": {name: step}}

    def _names_of(self, subject: _Subject) -> list[str]:
        assert isinstance(subject.entity, NodeTemplate)
        own = self._instances.beside(subject.entity, subject.lineage)
        return [subject.entity.full_name, *(name for one in own for name in (one.name, one.id))]

    def _triggers(self) -> list[tuple[Collection, str, Written]]:
        return [
            (policy, name, as_map(written, f'the trigger "{name}"', _TRIGGER_KEYS, self._report))
            for policy in self._part.policies.values()
            for name, written in (
                policy.type.triggers | dict(named_items(policy.written, "triggers", self._report))
            ).items()
        ]

    def _trigger_steps(
        self, policy: Collection, name: str, written: Written, extra: dict[str, Node]
    ) -> dict[str, StepSpec]:
        nodes, report = policy.nodes, self._report
        chosen = as_map(written.get("target_filter"), "a target filter", ("node", "requirement", "capability"), report)
        if named := chosen.given("node"):
            kind = (
                None
                if str(named.value) in self._part.nodes
                else self._static.library.lookup("node", str(named.value), named.where)
            )
            passing = (
                [node for node in nodes if node.type.is_a(kind.key)]
                if kind
                else self._part.nodes_named(named, "node", report)
            )
            nodes = [node for node in nodes if node in set(passing)]
        for key, section in (("requirement", "requirements"), ("capability", "capabilities")):
            if wanted := text_of(chosen.given(key), key, report):
                nodes = [node for node in nodes if wanted in getattr(node.type, section)]
        subjects, condition = self._instances_of(nodes), written.given("condition")
        if condition and isinstance(condition.value, dict) and condition.value.keys() <= {"constraint", *_TRIGGER_KEYS}:
            condition = condition.given("constraint")
        if condition and isinstance(condition.value, str):  # in 1.1 it is text for the monitor
            condition = None
        actions = written.get("action")
        if isinstance(actions.value, dict) and not actions.value.keys() & _ACTIVITIES.keys():
            report.warn(Problem("only a list of activities, such as call_operation, is carried out", actions.where))
            return {}
        activities = self._activities(written, "action", subjects, _Setting({}, extra, policy))
        acted_on = {target["instance"] for activity in activities for target in activity["targets"]}
        filters = self._conditions(condition, [subject for subject in subjects if subject.instance in acted_on])
        return {
            f"{policy.name}: {name}": {"activities": activities, "filters": filters, "on_success": [], "on_failure": []}
        }

    def _inputs(self, workflow: str, written: Written, given: dict[str, Node] | None) -> dict[str, Node]:
        static, values = self._static, {}
        declared, context = entries(written, "inputs", self._report), Context(self._static, self._part)
        for name in sorted((given or {}).keys() - declared.keys()):
            message = f'the workflow "{workflow}" has no input "{name}"'
            self._report.error(unknown_name(message, name, declared, written.where, on_key=True))
        for name, definition in declared.items():
            field = read_field(definition, f'the input "{name}"', None, static.library, self._report)
            value = Unknown() if given is None else given.get(name)
            if value is None and field.is_required and not field.default:
                self._report.error(Problem(f'the input "{name}" needs a value', definition.where, on_key=True))
            value = value or (static.fold(field.default, context) if field.default else NULL)
            values[name] = static.fit(value, field, f'the input "{name}"', definition.where, context, is_lenient=False)
        return values

    def _step(self, name: str, written: Written, steps: dict[str, Written], setting: _Setting) -> StepSpec:
        report = self._report
        written = as_map(written, f'the step "{name}"', ("description", *_STEP_KEYS), report)

        def following(key: str) -> list[str]:
            for other, where in (listed := items(written, key, report)):
                if str(other) not in steps:
                    report.error(unknown_name(f'there is no step named "{other}"', other, steps, where))
            return [str(other) for other, _ in listed if str(other) in steps]

        subjects = self._subjects(written) if written.given("target") else None
        return {
            "activities": self._activities(
                written, "activities", subjects, setting._replace(host=read_host(written, report))
            ),
            "filters": self._conditions(written.given("filter"), subjects or []),
            "on_success": following("on_success"),
            "on_failure": following("on_failure"),
        }

    def _subjects(self, holder: Written) -> list[_Subject]:
        nodes = self._part.nodes_named(holder.get("target"), "a target", self._report)
        if (named := holder.given("target_relationship")) is None:
            return self._instances_of(nodes)
        for node in nodes:
            if str(named.value) not in node.type.requirements:
                message = f'{node} has no requirement "{named.value}"'
                self._report.error(unknown_name(message, named.value, node.type.requirements, named.where))
        return [
            _Subject(link.relationship, source.instance, link.id, link.lineage)
            for source in self._instances_of(nodes)
            for link in self._instances.links[source.instance]
            if link.relationship.requirement == str(named.value)
        ]

    def _instances_of(self, nodes: list[NodeTemplate]) -> list[_Subject]:
        return [_Subject(node, one.name, "", one.lineage) for node in nodes for one in self._instances.of[node]]

    def _conditions(self, written: Written | None, subjects: list[_Subject]) -> dict[str, Condition]:
        return {
            link or instance: read_condition(written, entity, (instance, link), self._static)
            for entity, instance, link, _ in subjects
            if written
        }

    def _activities(
        self, holder: Written, key: str, subjects: list[_Subject] | None, setting: _Setting
    ) -> list[Activity]:
        activities: list[Activity] = []
        for kind, written in named_items(holder, key, self._report):
            self._static.budget.tick()
            if kind not in _ACTIVITIES:
                message = f"an activity is one of {', '.join(_ACTIVITIES)}"
                self._report.error(unknown_name(message, kind, _ACTIVITIES, written.where, on_key=True))
                continue
            is_long = isinstance(written.value, dict)
            named = (
                as_map(written, kind, (_ACTIVITIES[kind], "inputs"), self._report).get(_ACTIVITIES[kind])
                if is_long
                else written
            )
            if (argument := text_of(named, f"the {_ACTIVITIES[kind]}", self._report)) is None:
                continue
            if kind == "inline":
                activities += self._inline(named, written, setting)
            elif subjects is None:
                self._report.error(Problem(f"{kind} needs a step with a target", written.where, on_key=True))
            elif kind == "call_operation":
                activities.append(self._call(named, written, subjects, setting))
            elif argument not in (choices := STATES if kind == "set_state" else (DEPLOY, UNDEPLOY)):
                self._report.error(
                    unknown_name(f"{kind} takes one of {', '.join(choices)}", argument, choices, named.where)
                )
            else:
                targets: list[Target] = [{"instance": one.instance, "link": one.link} for one in subjects]
                activities.append({"kind": kind, "argument": argument, "targets": targets})
        return activities

    def _inline(self, named: Written, activity: Written, setting: _Setting) -> list[Activity]:
        name, workflows = str(named.value), self._part.workflows
        if name not in workflows:
            self._report.error(unknown_name(f'there is no workflow named "{name}"', name, workflows, named.where))
        elif name in self._inlining or len(self._inlining) >= _DEEPEST_INLINE:
            fault = "includes itself" if name in self._inlining else f"is included more than {_DEEPEST_INLINE} deep"
            self._report.error(Problem(f'the workflow "{name}" {fault}', named.where))
        else:
            context = Context(self._static, self._part, *filter(None, [setting.policy]), inputs=setting.inputs)
            program = self.workflow(name, self._folded_inputs(activity, context))
            return [{"kind": "inline", "argument": name, "targets": [], "program": program}]
        return []

    def _call(self, named: Written, activity: Written, subjects: list[_Subject], setting: _Setting) -> Activity:
        """Of several targets, those that lack the operation are left out."""
        targets: list[Target] = []
        for entity, instance, link, lineage in subjects:
            if (name := self._declared(entity, str(named.value), named.where)) is None:
                continue
            targets.append({"instance": instance, "link": link, "name": name, "operation": None})
            if name in entity.operations:
                selves = filter(None, (setting.policy, entity))
                context = Context(self._static, self._part, *selves, inputs=setting.inputs)
                call = self._preparer.prepare(
                    entity, name, self._folded_inputs(activity, context) | setting.extra, context
                )
                if setting.host:
                    call = call._replace(hosts=hosts_of(entity, name, setting.host))
                targets[-1]["operation"] = call.spec(self._instances.locator(lineage), self._file_id)
        if subjects and not targets:
            entity = subjects[0].entity
            known = [f"{name}.{key}" for name, interface in entity.interfaces.items() for key in interface.operations]
            self._report.error(
                unknown_name(f'{entity} has no operation "{named.value}"', named.value, known, named.where)
            )
        return {"kind": "call_operation", "argument": str(named.value), "targets": targets}

    def _folded_inputs(self, activity: Written, context: Context) -> dict[str, Node]:
        return {
            name: self._static.fold(value, context) for name, value in entries(activity, "inputs", self._report).items()
        }

    def _declared(self, entity: Entity, written: str, where: Where) -> str | None:
        """The entity's own name for `Interface.operation`."""
        interface, _, operation = written.rpartition(".")
        name = interface_named(interface, entity.interfaces, where, self._static.library)
        return f"{name}.{operation}" if name and operation in entity.interfaces[name].operations else None


def _literals(values: dict[str, Any]) -> dict[str, Node]:
    return {name: Literal(value) for name, value in values.items()}


def _not_found(what: str, name: str, known: list[str]) -> HeatLikeError:
    hint = suggest(name, known) or (f"There are: {', '.join(list(dict.fromkeys(known))[:30])}." if known else "")
    return HeatLikeError(f'there is no {what} named "{name}". {hint}'.rstrip(), "NotFound")
