"""The triggers of policies. When and how often one fires is for whoever sends its event."""

from typing import NamedTuple

from heat_like.template.evaluator.nodes import Node
from heat_like.template.problems import Problem, Report
from heat_like.template.tosca.actions.activities import ACTIVITIES, ActivityReader, Setting
from heat_like.template.tosca.compiled.specs import StepSpec
from heat_like.template.tosca.model.entities import Collection, NodeTemplate
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.snippets import Written, as_map, named_items, text_of
from heat_like.template.tosca.static import StaticPass

_KEYS = (
    *("description", "event", "event_type", "target_filter", "condition", "action"),
    *("schedule", "period", "evaluations", "method"),
)


class Trigger(NamedTuple):
    policy: Collection
    name: str
    written: Written

    @property
    def event(self) -> str:
        event = self.written.given("event") or self.written.get("event_type")
        return str((event.given("type") or event).value or self.name)

    def step(self, static: StaticPass, reader: ActivityReader, extra: dict[str, Node]) -> StepSpec:
        policy, written = self.policy, self.written
        step: StepSpec = {"activities": [], "filters": {}, "on_success": [], "on_failure": []}
        subjects, actions = reader.instances_of(self._nodes(static), {}), written.get("action")
        if isinstance(actions.value, dict) and not actions.value.keys() & ACTIVITIES.keys():
            static.report.warn(Problem("only activities, such as call_operation, are carried out", actions.where))
            return step
        step["activities"] = reader.activities(written, "action", subjects, Setting(policy.part, {}, {}, extra, policy))
        acted_on = {target["instance"] for activity in step["activities"] for target in activity["targets"]}
        judged = [subject for subject in subjects if subject.instance in acted_on] or subjects
        step["filters"] = reader.conditions(self._condition, judged)
        return step

    @property
    def _condition(self) -> Written | None:
        condition = self.written.given("condition")
        if condition and isinstance(condition.value, dict) and condition.value.keys() <= {"constraint", *_KEYS}:
            condition = condition.given("constraint")
        # In 1.1 it is text for the monitor.
        return None if condition and isinstance(condition.value, str) else condition

    def _nodes(self, static: StaticPass) -> list[NodeTemplate]:
        """The targets of the policy that pass the target filter."""
        nodes, part, report = self.policy.nodes, self.policy.part, static.report
        chosen = as_map(
            self.written.get("target_filter"), "a target filter", ("node", "requirement", "capability"), report
        )
        if named := chosen.given("node"):
            if str(named.value) not in part.nodes and (
                kind := static.library.lookup("node", str(named.value), named.where)
            ):
                nodes = [node for node in nodes if node.type.is_a(kind.key)]
            else:
                passing = set(part.nodes_named(named, "node", report))
                nodes = [node for node in nodes if node in passing]
        for key, section in (("requirement", "requirements"), ("capability", "capabilities")):
            if wanted := text_of(chosen.given(key), key, report):
                nodes = [node for node in nodes if wanted in getattr(node.type, section)]
        return nodes


def triggers_of(parts: list[Part], report: Report) -> list[Trigger]:
    return [
        Trigger(policy, name, as_map(written, f'the trigger "{name}"', _KEYS, report))
        for part in parts
        for policy in part.policies.values()
        for name, written in (policy.type.triggers | dict(named_items(policy.written, "triggers", report))).items()
    ]
