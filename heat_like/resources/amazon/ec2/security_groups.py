"""Security groups, and rules that are resources of their own."""

import re
from typing import Any, ClassVar

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names, previously
from heat_like.resources.amazon.ec2.base import Ec2Object, find_group, group_id
from heat_like.resources.amazon.ec2.kinds import GROUPS, RULES
from heat_like.resources.amazon.ec2.rules import EGRESS, INGRESS, INLINE, Direction, Traffic, describe_rule, is_default
from heat_like.resources.amazon.fields import TAGS, Text, at_least_one, described, records
from heat_like.resources.amazon.places import generated_name
from heat_like.resources.amazon.values import mark_of, picked
from heat_like.resources.contract import Step, TryAgain

_LISTS = {"SecurityGroupIngress": INGRESS, "SecurityGroupEgress": EGRESS}


class SecurityGroup(Ec2Object):
    """A firewall for instances. A reference gives its id, or its name if it has no VpcId."""

    kind, unique, after_create = GROUPS, ("GroupName", "VpcId"), tuple(_LISTS)
    properties = {
        "GroupDescription": Text("What it is for.", required=True),
        "GroupName": Text("Its name within the VPC."),
        "VpcId": Text("The VPC; else the default one."),
        "SecurityGroupIngress": records("What may come in.", INGRESS.fields(), updatable=True),
        "SecurityGroupEgress": records("What may go out; everything, if none.", EGRESS.fields(), updatable=True),
        **TAGS,
    }
    attributes = described(GroupId="Its id.", Id="What a reference gives.", VpcId="Its VPC.")

    def validate(self, properties: dict[str, Any]) -> None:
        for name, direction in _LISTS.items():
            for rule in properties[name] or ():
                direction.validate(rule)

    def creation(self, aws: Aws, step: Step) -> Object:
        return picked(step.properties, "VpcId", GroupDescription="Description") | {"GroupName": _name(step)}

    def make(self, aws: Aws, step: Step) -> str:
        made = super().make(aws, step)
        return made if step.properties["VpcId"] else _name(step)

    def find(self, step: Step) -> list[str]:
        return [found if step.properties["VpcId"] else _name(step) for found in super().find(step)]

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        found = find_group(aws, physical_id)
        return found and found | {"Id": physical_id}

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if (direction := _LISTS.get(name)) is None:
            return found.get(name)
        actual, written = _inline_rules(aws, direction, found), step.properties[name]
        if not written:
            actual = {traffic: rule for traffic, rule in actual.items() if not is_default(rule)}
        try:
            wanted = _by_traffic(aws, direction, found, written)
        except TryAgain:  # a group that it names is gone, and so is the rule
            wanted = None
        if wanted is not None and _descriptions(wanted) == _descriptions(actual):
            return written
        return [direction.as_written(rule) for rule in actual.values()]

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        return bool(wanted == actual)  # `read` has compared them in EC2's terms

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        for name in _LISTS.keys() & names:
            direction = _LISTS[name]
            wanted = _by_traffic(aws, direction, found, step.properties[name])
            old = _by_traffic(aws, direction, found, previously(step, name))
            kept, spent = {}, []
            for traffic, rule in _inline_rules(aws, direction, found).items():
                if wanted and is_default(rule):  # even if it is wanted: it comes back with a mark
                    spent.append(rule)
                elif traffic in wanted:
                    kept[traffic] = rule
                elif traffic in old or mark_of(rule):
                    spent.append(rule)
            direction.revoke(aws, spent)
            if missing := {traffic: rule for traffic, rule in wanted.items() if traffic not in kept}:
                direction.authorize(aws, found["GroupId"], missing, INLINE)
            for traffic, rule in kept.items():
                describe_rule(aws, rule, wanted[traffic]["Description"] or "")


class _Rule(Ec2Object):
    kind = RULES
    direction: ClassVar[Direction]
    attributes = described(Id="Its id.")
    paths = {"Id": "SecurityGroupRuleId"}

    def validate(self, properties: dict[str, Any]) -> None:
        self.direction.validate(properties)

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return not self.replacing_properties(old, new)

    def make(self, aws: Aws, step: Step) -> str:
        name = step.properties["GroupId"] or step.properties.get("GroupName", "")
        group = group_id(aws, name)
        vpc_id = (GROUPS.get(aws, group) or {}).get("VpcId")
        traffic = self.direction.traffic(aws, step.properties, vpc_id)
        self.make_room(aws, group, traffic)
        return str(self.direction.authorize(aws, group, {traffic: step.properties}, step.token)[0][self.kind.id_key])

    def make_room(self, aws: Aws, group: str, traffic: Traffic) -> None:
        pass

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if names:
            describe_rule(aws, found, step.properties["Description"] or "")

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        self.direction.revoke(aws, [found])


class SecurityGroupIngress(_Rule):
    """A rule that lets traffic into a group."""

    direction = INGRESS
    properties = {"GroupId": Text("The group."), "GroupName": Text("A group of the default VPC."), **INGRESS.fields()}

    def validate(self, properties: dict[str, Any]) -> None:
        at_least_one(properties, "GroupId", "GroupName")
        super().validate(properties)


class SecurityGroupEgress(_Rule):
    """A rule that lets traffic out of a group. It ends the default rule, which lets everything out."""

    direction, after_create = EGRESS, ("GroupId",)
    properties = {"GroupId": Text("The group.", required=True, shortest=1), **EGRESS.fields()}

    def make_room(self, aws: Aws, group: str, traffic: Traffic) -> None:
        EGRESS.revoke(aws, [rule for rule in _default_rules(aws, group) if Traffic.listed(rule) == traffic])

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if "GroupId" in names:
            EGRESS.revoke(aws, _default_rules(aws, found["GroupId"]))
        else:
            super().apply(aws, step, found, names)


def _name(step: Step) -> str:
    # Only an id may start with sg-.
    return step.properties["GroupName"] or re.sub("(?i)^(sg)-", r"\1_", generated_name(step, 255, r"\w.-"))


def _default_rules(aws: Aws, group: str) -> list[Object]:
    return [rule for rule in EGRESS.rules(aws, group) if is_default(rule)]


def _inline_rules(aws: Aws, direction: Direction, group: Object) -> dict[Traffic, Object]:
    """All but those that are resources of their own."""
    rules = direction.rules(aws, group["GroupId"])
    return {Traffic.listed(rule): rule for rule in rules if mark_of(rule) in (None, INLINE)}


def _by_traffic(aws: Aws, direction: Direction, group: Object, rules: list[Object] | None) -> dict[Traffic, Object]:
    return {direction.traffic(aws, rule, group["VpcId"]): rule for rule in rules or ()}


def _descriptions(rules: dict[Traffic, Object]) -> dict[Traffic, str]:
    return {traffic: rule.get("Description") or "" for traffic, rule in rules.items()}
