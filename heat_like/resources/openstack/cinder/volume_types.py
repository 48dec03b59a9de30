"""OS::Cinder::VolumeType."""

from collections.abc import Collection as Names
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Progress, Step
from heat_like.resources.openstack.api import VOLUME, VOLUME_TYPES, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of, as_texts, with_ids
from heat_like.resources.schema import Boolean, List, Map, String
from heat_like.template.evaluator.function import BadValue


class VolumeType(OpenStackObject):
    """A class of volumes, which Cinder's scheduler maps to back ends."""

    kind = VOLUME_TYPES
    properties = {
        "name": String("Its name.", required=True, updatable=True),
        "metadata": Map("Its extra specs.", updatable=True),
        "is_public": Boolean("Whether all projects can use it.", default=True, updatable=True),
        "description": String("Its description.", updatable=True),
        "projects": List(
            "The projects that can use it, if it is not public.",
            default=[],
            updatable=True,
            item=String("A project, by name or id.", constraint="keystone.project"),
        ),
    }
    attributes = SHOW
    api_names = {"metadata": None, "projects": None}

    def validate(self, properties: dict[str, Any]) -> None:
        if properties["projects"] and properties["is_public"]:
            raise BadValue("projects are for a type that is not public: set is_public to false")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return bool(old.get("name") == new.get("name"))

    def creation(self, api: Api, step: Step) -> Object:
        return {"name": step.properties["name"], "os-volume-type-access:is_public": step.properties["is_public"]}

    def find(self, step: Step) -> list[str]:
        listed = api_of(step).list(VOLUME_TYPES, is_public="None")
        return [found["id"] for found in listed if self.mark.is_on(found, step.token)]

    def update(self, step: Step) -> Progress:
        api = api_of(step)
        if step.properties["is_public"] and "is_public" in self.changed(step):
            # Access cannot be taken from a public type, and would be back if it became private again.
            self._set_projects(api, step, set())
        return super().update(step)

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        if "metadata" in names:
            wanted, actual = as_texts(step.properties["metadata"]), self.require(api, step)["extra_specs"]
            for key in actual.keys() - wanted.keys():
                api.call(VOLUME, "DELETE", self._path(step, "extra_specs", key), missing_ok=True)
            if wanted:
                api.call(VOLUME, "POST", self._path(step, "extra_specs"), {"extra_specs": wanted})
        if "projects" in names and not step.properties["is_public"]:
            self._set_projects(api, step, self._wanted_projects(api, step))

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        actual, wanted = super().read_back(api, step, found), step.properties
        if wanted["metadata"] is not None:
            specs = found["extra_specs"]
            actual["metadata"] = wanted["metadata"] if specs == as_texts(wanted["metadata"]) else specs
        projects = self._projects(api, step, found)
        with suppress(BadValue):  # a project has been renamed or deleted
            actual["projects"] = (
                wanted["projects"] if projects == self._wanted_projects(api, step) else sorted(projects)
            )
        return actual

    def _wanted_projects(self, api: Api, step: Step) -> set[str]:
        return set(with_ids(api, self.properties["projects"], step.properties["projects"]) or ()) - {None}

    def _projects(self, api: Api, step: Step, found: Object) -> set[str]:
        if found["is_public"]:
            return set()
        access = api.call(VOLUME, "GET", self._path(step, "os-volume-type-access"))["volume_type_access"]
        return {one["project_id"] for one in access}

    def _set_projects(self, api: Api, step: Step, wanted: set[str]) -> None:
        for project in sorted(wanted ^ self._projects(api, step, self.require(api, step))):
            action = "addProjectAccess" if project in wanted else "removeProjectAccess"
            api.call(VOLUME, "POST", self._path(step, "action"), {action: {"project": project}})

    def _path(self, step: Step, *segments: str) -> str:
        return VOLUME_TYPES.path_of(str(step.physical_id), *segments)
