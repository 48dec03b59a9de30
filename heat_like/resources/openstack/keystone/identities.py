"""Projects, users, groups and roles. Keystone refuses a name that is taken, so none is ever taken over."""

from collections.abc import Collection as Names
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from heat_like.resources.connector import OPENSTACK, explained
from heat_like.resources.contract import Done, Progress, Step, StepFailed
from heat_like.resources.names import shortened
from heat_like.resources.openstack import api as apis
from heat_like.resources.openstack.api import Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of, with_ids
from heat_like.resources.openstack.keystone.grants import MEMBERSHIPS, ROLES, Grants, settle, validate_roles
from heat_like.resources.schema import Attribute, Boolean, Fault, List, String
from heat_like.secrecy import scrubbed
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Path

_LONGEST_NAME = 64
_NAME = String("Its name, which is unique in its domain.", updatable=True)
_COMMON = {
    "name": _NAME,
    "domain": String(
        "Its domain, by name or id. Keystone refuses to change it.",
        default="default",
        updatable=True,
        constraint="keystone.domain",
    ),
    "description": String("Its description.", default="", updatable=True),
}
_ENABLED = Boolean("Whether it can be logged in with.", default=True, updatable=True)
_COMMON_ATTRIBUTES = {
    "name": Attribute("Its name."),
    "domain_id": Attribute("The id of its domain."),
    "enabled": Attribute("Whether it is enabled."),
    **SHOW,
}


class _Identity(OpenStackObject):
    api_names = {
        "domain": "domain_id",
        "parent": "parent_id",
        "default_project": "default_project_id",
        "roles": None,
        "groups": None,
    }
    # A domain and a parent never change, even if their names come to mean others.
    write_only = ("domain", "parent", "password")
    attributes = SHOW

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return bool(new.get("name")) and all(old.get(key) == new.get(key) for key in ("name", "domain"))

    def create(self, step: Step) -> Progress:
        with _refusals(step):
            return super().create(step)

    def send(self, api: Api, step: Step, fields: Object) -> None:
        with _refusals(step):
            super().send(api, step, fields)

    def creation(self, api: Api, step: Step) -> Object:
        fields = {key: value for key, value in super().creation(api, step).items() if value != ""}
        return fields | {"name": _name_of(step)}

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        fields = super().changes(api, step, changed)
        if "name" in fields:
            fields["name"] = _name_of(step)
        if "domain_id" in fields and fields["domain_id"] in (None, self.require(api, step)["domain_id"]):
            del fields["domain_id"]
        return fields

    def find(self, step: Step) -> list[str]:
        api = api_of(step)
        domain_id = with_ids(api, self.properties["domain"], step.properties["domain"])
        listed = api.list(self.kind, name=_name_of(step).strip(), **({"domain_id": domain_id} if domain_id else {}))
        return [found["id"] for found in listed if self.mark.is_on(found, step.token)]

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        # Keystone leaves out a field that is not set.
        actual = super().read_back(api, step, dict.fromkeys(("description", "email", "default_project_id")) | found)
        if (name := step.properties["name"]) is not None and found["name"].strip() == _name_of(step).strip():
            actual["name"] = name
        return actual


@contextmanager
def _refusals(step: Step) -> Iterator[None]:
    """Keystone may quote a request that it refuses, and the template need not have hidden a password."""
    try:
        with explained(OPENSTACK):
            yield
    except StepFailed as error:
        error.args = (scrubbed(str(error), step.properties.get("password"), True),)
        raise


def _name_of(step: Step) -> str:
    return step.properties["name"] or shortened(step.physical_name, _LONGEST_NAME)


class _Holder(_Identity):
    """Its roles and memberships go with it when it is deleted."""

    def validate(self, properties: dict[str, Any]) -> None:
        validate_roles(properties)

    def poll_create(self, step: Step) -> Progress:
        if "wanted" in step.data:
            return settle(api_of(step), step)
        super().poll_create(step)
        return self._grants(step).claim(step, [])

    def update(self, step: Step) -> Progress:
        super().update(step)
        if not {"roles", "groups"} & {*self.changed(step)}:
            return Done()
        grants = self._grants(step)
        return grants.claim(step, step.data["owned"] if "owned" in step.data else grants.listed(step.previous or {}))

    def poll_update(self, step: Step) -> Progress:
        return settle(api_of(step), step)

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        return super().read_back(api, step, found) | self._grants(step).read_back(step.properties)

    def _grants(self, step: Step) -> Grants:
        return Grants(api_of(step), self.kind, str(step.physical_id))


class Project(_Identity):
    """A project of Keystone."""

    kind = apis.PROJECTS
    properties = {
        **_COMMON,
        "enabled": _ENABLED,
        "parent": String("The project above it, by name or id.", constraint="keystone.project"),
        "tags": List("Its tags.", default=[], updatable=True, item=String("A tag.")),
    }
    attributes = {
        **_COMMON_ATTRIBUTES,
        "parent_id": Attribute("The id of the project or domain above it."),
        "is_domain": Attribute("Whether it acts as a domain."),
    }

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        # What other services hold for it would be orphaned, with no way back if the new one then failed.
        return False


class _Password(String):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if isinstance(value, float):
            raise BadValue("it must be text, not a number: quote it")
        return super().convert(value, path, faults)


class User(_Holder):
    """A user of Keystone."""

    kind = apis.USERS
    properties = {
        **_COMMON,
        "enabled": _ENABLED,
        "email": String("The user's e-mail address.", updatable=True),
        "password": _Password("The user's password. Taking it out leaves it as it is.", updatable=True),
        "default_project": String(
            "The project of a login that names none, by name or id.", updatable=True, constraint="keystone.project"
        ),
        "groups": MEMBERSHIPS,
        "roles": ROLES,
    }
    attributes = {
        **_COMMON_ATTRIBUTES,
        "default_project_id": Attribute("The id of the default project."),
        "password_expires_at": Attribute("When the password expires."),
    }

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        return super().changes(api, step, [name for name in changed if name != "password" or step.properties[name]])


class Group(_Holder):
    """A group of users."""

    kind = apis.GROUPS
    properties = {**_COMMON, "roles": ROLES}


class Role(_Identity):
    """A role that users and groups can be assigned."""

    kind = apis.ROLES
    properties = {
        "name": _NAME,
        "domain": String("The only domain that has it, by name or id.", constraint="keystone.domain"),
    }
