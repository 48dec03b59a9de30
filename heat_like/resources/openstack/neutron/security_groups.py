"""Security groups, and rules that are resources of their own."""

from collections.abc import Collection as Names
from contextlib import suppress
from dataclasses import replace
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed
from heat_like.resources.openstack.api import NETWORK, SECURITY_GROUP_RULES, SECURITY_GROUPS, Api, Object
from heat_like.resources.openstack.base import SHOW, api_of, with_ids
from heat_like.resources.openstack.neutron import base, rules
from heat_like.resources.openstack.neutron.base import NeutronObject, records, without_blanks
from heat_like.resources.openstack.neutron.links import may_have_made, second_visit
from heat_like.resources.openstack.neutron.rules import identity, traffic
from heat_like.resources.openstack.neutron.values import may_be_one
from heat_like.resources.schema import Boolean, String
from heat_like.template.evaluator.evaluation import holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import UNSUPPORTED

_MODES = _BY_PREFIX, _BY_GROUP = "remote_ip_prefix", "remote_group_id"
_RULES = records(
    "Its rules. If none is for egress, all egress is allowed.",
    **rules.schema(default_protocol=None),
    remote_mode=String("Which field names the other end.", default=_BY_PREFIX, choices=_MODES),
    remote_group_id=String("The group at the other end. By default, this one.", constraint="neutron.security_group"),
)
_ALL_EGRESS = [{"direction": "egress", "ethertype": version} for version in ("IPv4", "IPv6")]


class SecurityGroup(NeutronObject):
    """Rules for the traffic of ports. Those that other resources have added are left alone."""

    kind = SECURITY_GROUPS
    properties = {
        **base.NAME,
        "description": String("What it is for.", updatable=True),
        "rules": replace(_RULES, default=[]),
        "stateful": Boolean("Whether replies pass without a rule of their own.", updatable=True),
    }
    attributes = SHOW
    api_names = {"rules": None}
    busy_statuses = ()

    def validate(self, properties: dict[str, Any]) -> None:
        if properties["name"] == "default":
            raise BadValue('the name "default" is kept for the group that every project has')
        for rule in properties["rules"]:
            rules.check_ports(rule)
            for field in _MODES:
                if rule[field] and rule["remote_mode"] != field:
                    raise BadValue(
                        f"a rule's {field} has no effect unless its remote_mode is {field}", kind=UNSUPPORTED
                    )

    def poll_create(self, step: Step) -> Progress:
        super().poll_create(step)
        return Done(data={"rules": step.properties["rules"]})

    def update(self, step: Step) -> Progress:
        """The rules are noted, because what is read back after a failed update lacks those that it was to remove."""
        super().update(step)
        return Done(data={"rules": step.properties["rules"]})

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        """Rules that stay are not touched, and the others go last, so that no traffic stops that is still allowed."""
        if "rules" not in names:
            return
        wanted = {traffic(rule): rule for rule in (_for_api(api, step, rule) for rule in step.properties["rules"])}
        previous = (step.previous or {}).get("rules") or []
        noted = [rule for rule in step.data.get("rules", ()) if rule not in previous]
        before = [rule for _, rule in _resolvable(api, step, previous + noted)]
        present = {traffic(rule): rule for rule in self.require(api, step)["security_group_rules"]}
        ours = set(map(identity, before))
        stale = [rule for key, rule in present.items() if key not in wanted and identity(rule) in ours]
        if _has_egress(step.properties["rules"]):
            stale += [rule for key, rule in present.items() if key not in wanted and _is_default_egress(rule)]
        elif _has_egress(before):
            wanted |= {traffic(rule): present.get(traffic(rule), rule) for rule in _ALL_EGRESS}
            stale = [rule for rule in stale if traffic(rule) not in wanted]
        for key, rule in wanted.items():
            if key in present and identity(present[key]) != identity(rule):  # a description cannot be updated
                api.delete(SECURITY_GROUP_RULES, present.pop(key)["id"])
        in_group = {"security_group_id": step.physical_id}
        if missing := [rule | in_group for key, rule in wanted.items() if key not in present]:
            api.call(NETWORK, "POST", SECURITY_GROUP_RULES.path, {"security_group_rules": missing})
        for rule_id in {rule["id"] for rule in stale}:
            api.delete(SECURITY_GROUP_RULES, rule_id)

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        listed, present = step.properties.get("rules") or [], found["security_group_rules"]
        resolved = _resolvable(api, step, listed)
        wanted, there = {traffic(rule) for _, rule in resolved}, set(map(traffic, present))
        lost = [written for written, rule in resolved if traffic(rule) not in there]
        # A SecurityGroupRule always has a description, be it the mark. The cloud's own rules have null.
        extra = [rule for rule in present if rule["description"] == "" and traffic(rule) not in wanted]
        if not _has_egress(listed):
            extra = [rule for rule in extra if not _is_default_egress(rule)]
        if len(resolved) < len(listed):  # one of them may be what the name once stood for
            extra = [rule for rule in extra if not rule["remote_group_id"]]
        actual = [rule for rule in listed if rule not in lost] + [
            _as_property(rule) for rule in extra if not rule.get("remote_address_group_id")
        ]
        return super().read_back(api, step, found) | {"rules": actual}


class SecurityGroupRule(NeutronObject):
    """One rule of a group.

    Its description can never be changed, so the mark stays. If the template has one, the rule is made as a Link is.
    """

    kind = SECURITY_GROUP_RULES
    properties = {
        "security_group": String("Its group.", required=True, constraint="neutron.security_group"),
        **rules.schema(default_protocol="tcp"),
        "remote_group": String("The group at the other end.", constraint="neutron.security_group"),
    }
    attributes = SHOW
    api_names = {"security_group": "security_group_id", "remote_group": "remote_group_id"}

    def validate(self, properties: dict[str, Any]) -> None:
        base.refuse_both(properties, "remote_group", "remote_ip_prefix")
        rules.check_ports(properties)

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        if holds_unknown(new | {"description": None}) or traffic(old) != traffic(new):
            return False
        groups = [name for name in ("security_group", "remote_group") if old[name] or new[name]]
        return all(may_be_one(old[name], new[name]) for name in groups)

    def create(self, step: Step) -> Progress:
        if not step.properties["description"]:
            return super().create(step)
        if twins := self._twins(step):
            raise StepFailed(f"the group already has the rule {twins[0]['id']}, which this resource did not make")
        return NotYet(data={"was_absent": True}, after=0)

    def poll_create(self, step: Step) -> Progress:
        if step.physical_id:
            return Done()
        api = api_of(step)
        return second_visit(step, self.find, lambda: api.create(self.kind, self.creation(api, step))["id"])

    def find(self, step: Step) -> list[str]:
        if not (description := step.properties["description"]):
            return super().find(step)
        twins = self._twins(step) if may_have_made(step) else []
        return [twin["id"] for twin in twins if twin["description"] == description]

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        """Nothing of a rule can change."""
        return {}

    def _twins(self, step: Step) -> list[Object]:
        rule = self.creation(api := api_of(step), step)
        listed = api.list(self.kind, security_group_id=rule["security_group_id"])
        return [other for other in listed if traffic(other) == traffic(rule)]


def _for_api(api: Api, step: Step, rule: Object) -> Object:
    fields = without_blanks(with_ids(api, _RULES.item, rule))
    return {_BY_GROUP: step.physical_id} | fields if fields.pop("remote_mode") == _BY_GROUP else fields


def _resolvable(api: Api, step: Step, listed: list[Object]) -> list[tuple[Object, Object]]:
    """Each as written and in the API's form, but for those whose remote group has been renamed or deleted."""
    pairs = []
    for rule in listed:
        with suppress(BadValue):
            pairs.append((rule, _for_api(api, step, rule)))
    return pairs


def _as_property(rule: Object) -> Object:
    fields = {name: rule[name] if rule[name] != "" else None for name in (*rules.schema(None), _BY_GROUP)}
    return fields | {"remote_mode": _BY_GROUP if rule[_BY_GROUP] else _BY_PREFIX}


def _has_egress(listed: list[Object]) -> bool:
    return any(rule["direction"] == "egress" for rule in listed)


def _is_default_egress(rule: Object) -> bool:
    """One that the cloud gave the new group, or that stands in for those."""
    if rule["description"] is None:
        return bool(rule["direction"] == "egress")
    return identity(rule) in map(identity, _ALL_EGRESS)
