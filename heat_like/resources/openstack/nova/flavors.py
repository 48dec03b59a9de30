"""OS::Nova::Flavor."""

from collections.abc import Collection as Names
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import COMPUTE, FLAVORS, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, with_ids
from heat_like.resources.openstack.marks import InDescription
from heat_like.resources.schema import Attribute, Boolean, Integer, List, Map, Number, String
from heat_like.template.evaluator.function import BadValue

_IS_PUBLIC = "os-flavor-access:is_public"


class _InFlavorsDescription(InDescription):
    def filters(self, token: str) -> dict[str, Any]:
        return {"is_public": "None"}

    def restored(self, found: Object, properties: dict[str, Any], token: str) -> Object:
        return {"description": None}


class Flavor(OpenStackObject):
    """The size of a server. Only an administrator may make one."""

    kind, mark = FLAVORS, _InFlavorsDescription()
    properties = {
        "name": String("Its name."),
        "flavorid": String("Its id; by default a UUID."),
        "ram": Integer("Memory in MiB.", required=True),
        "vcpus": Integer("The number of CPUs.", required=True),
        "disk": Integer("The root disk in GiB; 0 takes the size of the image.", default=0),
        "swap": Integer("Swap in MiB.", default=0),
        "ephemeral": Integer("A second local disk, in GiB.", default=0),
        "rxtx_factor": Number("The factor of its bandwidth.", default=1.0),
        "is_public": Boolean("Whether all projects may use it.", default=True),
        "tenants": List(
            "The projects that may use a private one; by default the stack's.",
            default=[],
            item=String("", constraint="keystone.project"),
            updatable=True,
        ),
        "extra_specs": Map("What it asks of the scheduler and the hypervisor.", updatable=True),
    }
    attributes = {
        "is_public": Attribute("Whether all projects may use it."),
        "extra_specs": Attribute("Its extra specs."),
        **SHOW,
    }
    api_names = {
        "flavorid": "id",
        "ephemeral": "OS-FLV-EXT-DATA:ephemeral",
        "is_public": _IS_PUBLIC,
        "tenants": None,
        "extra_specs": None,
    }

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return any(old.get(name) and old[name] == new.get(name) for name in ("name", "flavorid"))

    def creation(self, api: Api, step: Step) -> Object:
        return {key: value for key, value in super().creation(api, step).items() if value != ""}

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        flavor_id = str(step.physical_id)
        if "extra_specs" in names:
            path, specs = FLAVORS.path_of(flavor_id, "os-extra_specs"), _specs(step)
            if specs:
                api.call(COMPUTE, "POST", path, {"extra_specs": specs})
            for key in api.call(COMPUTE, "GET", path)["extra_specs"].keys() - specs.keys():
                api.call(COMPUTE, "DELETE", FLAVORS.path_of(flavor_id, "os-extra_specs", key), missing_ok=True)
        if "tenants" in names and not step.properties["is_public"]:
            wanted, actual = self._tenants(api, step), _admitted(api, flavor_id)
            for action, projects in (("addTenantAccess", wanted - actual), ("removeTenantAccess", actual - wanted)):
                for project in sorted(projects):
                    api.call(COMPUTE, "POST", FLAVORS.path_of(flavor_id, "action"), {action: {"tenant": project}})

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        """Nothing else of a flavor can change."""
        wanted, actual = step.properties, dict[str, Any]()
        if wanted["extra_specs"] is not None:
            sent = _specs(step)
            actual["extra_specs"] = {
                key: wanted["extra_specs"][key] if sent.get(key) == value else value
                for key, value in found.get("extra_specs", {}).items()
            }
        if not found[_IS_PUBLIC]:
            admitted = _admitted(api, found["id"])
            with suppress(BadValue):  # a project that it named is gone
                # An empty list stands for the stack's project, so null stands for none.
                is_same = admitted == self._tenants(api, step)
                actual["tenants"] = wanted["tenants"] if is_same else sorted(admitted) or None
        return actual

    def _tenants(self, api: Api, step: Step) -> set[str]:
        named = with_ids(api, self.properties["tenants"], step.properties["tenants"])
        return set(filter(None, named)) or {api.project_id}


def _specs(step: Step) -> dict[str, str]:
    return {key: str(value) for key, value in (step.properties["extra_specs"] or {}).items()}


def _admitted(api: Api, flavor_id: str) -> set[str]:
    answer = api.call(COMPUTE, "GET", FLAVORS.path_of(flavor_id, "os-flavor-access"))
    return {access["tenant_id"] for access in answer["flavor_access"]}
