"""The roles of a user or group that is defined elsewhere. As in Heat, `get_resource` gives the resource's name."""

from dataclasses import replace
from typing import Any, ClassVar

from heat_like.resources.contract import Done, Observation, Progress, Step, StepFailed
from heat_like.resources.openstack.api import Api
from heat_like.resources.openstack.base import SHOW, OpenStackType, api_of
from heat_like.resources.openstack.keystone.grants import ROLES, Grants, revoke, settle, validate_roles
from heat_like.resources.openstack.lookups import KEYSTONE_GROUP, KEYSTONE_USER, Lookup
from heat_like.resources.schema import String
from heat_like.template.evaluator.function import BadValue


class _RoleAssignment(OpenStackType):
    holders: ClassVar[Lookup]
    attributes = SHOW

    def validate(self, properties: dict[str, Any]) -> None:
        validate_roles(properties)

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True

    def create(self, step: Step) -> Progress:
        return self._grants(api_of(step), step.properties).claim(step, [])

    def poll_create(self, step: Step) -> Progress:
        return replace(settle(api_of(step), step), physical_id=step.name)

    def update(self, step: Step) -> Progress:
        api = api_of(step)
        return self._grants(api, step.properties).claim(step, self._owned(api, step, step.previous or {}))

    poll_update = poll_create

    def delete(self, step: Step) -> Progress:
        api = api_of(step)
        revoke(api, self._owned(api, step, step.properties))
        return Done()

    def find(self, step: Step) -> list[str]:
        return [step.name] if step.data.get("owned") else []

    def observe(self, step: Step) -> Observation:
        try:
            return Observation(self._grants(api_of(step), step.properties).read_back(step.properties))
        except BadValue:  # the user or group is gone, and its roles with it
            return Observation({"roles": []} if step.properties["roles"] else {})

    def check(self, step: Step) -> Progress:
        if self.observe(step).properties.get("roles", step.properties["roles"]) != step.properties["roles"]:
            raise StepFailed("some of its roles are no longer assigned")
        return Done()

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(step.name)  # Heat's have no id

    def _grants(self, api: Api, properties: dict[str, Any]) -> Grants:
        kind = self.holders.kind
        return Grants(api, kind, self.holders.id_of(api, properties.get(kind.noun) or ""))

    def _owned(self, api: Api, step: Step, properties: dict[str, Any]) -> list[str]:
        if "owned" in step.data:
            return list(step.data["owned"])
        try:
            return self._grants(api, properties).listed(properties)
        except BadValue:
            return []


class UserRoleAssignment(_RoleAssignment):
    """Assigns roles to a user."""

    holders = KEYSTONE_USER
    properties = {
        "user": String("The user, by name or id.", required=True, updatable=True, constraint="keystone.user"),
        "roles": ROLES,
    }


class GroupRoleAssignment(_RoleAssignment):
    """Assigns roles to a group."""

    holders = KEYSTONE_GROUP
    properties = {
        "group": String("The group, by name or id.", required=True, updatable=True, constraint="keystone.group"),
        "roles": ROLES,
    }
