"""OS::Glance::WebImage."""

import re
from collections.abc import Collection as Names
from typing import Any

from heat_like.resources.connector import OPENSTACK, explained
from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import IMAGE, IMAGES, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of, as_texts
from heat_like.resources.openstack.marks import InTags, mark_of
from heat_like.resources.schema import Boolean, Integer, List, Map, String
from heat_like.template.evaluator.function import BadValue

_AMAZON_FORMATS = ("ami", "ari", "aki")
_IMAGE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_READY = ("active", "deactivated")
# Fields that are removed when they are no longer set.
_OPTIONAL = ("architecture", "kernel_id", "os_distro", "os_version", "ramdisk_id")


class _ImageTag(InTags):
    def filters(self, token: str) -> dict[str, Any]:
        # The default listing may leave out community images.
        return {"tag": mark_of(token), "visibility": "all"}


class WebImage(OpenStackObject):
    """An image whose data Glance downloads from a URL."""

    kind = IMAGES
    mark = _ImageTag()
    properties = {
        "name": String("Its name, which need not be unique."),
        "id": String("Its id. By default, Glance makes one."),
        "min_disk": Integer("The GiB of disk that it needs to boot.", minimum=0),
        "min_ram": Integer("The MiB of memory that it needs to boot.", minimum=0),
        "protected": Boolean("Whether Glance refuses to delete it.", updatable=True),
        "disk_format": String(
            "The format of its disk.",
            required=True,
            choices=[*_AMAZON_FORMATS, "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"],
        ),
        "container_format": String(
            "What the disk is wrapped in.", required=True, choices=[*_AMAZON_FORMATS, "bare", "ovf", "ova", "docker"]
        ),
        "location": String("The URL of its data.", required=True),
        "tags": List("Its tags.", updatable=True, item=String("A tag.")),
        "architecture": String("The processor that it is for.", updatable=True),
        "kernel_id": String("The id of its kernel's image, if it is an AMI.", updatable=True),
        "os_distro": String("Its distribution, in lower case.", updatable=True),
        "os_version": String("The version of its distribution.", updatable=True),
        "owner": String("The id of the project that owns it.", updatable=True),
        "extra_properties": Map("Further keys and values.", default={}, updatable=True),
        "visibility": String(
            "Who can use it.", default="private", updatable=True, choices=["public", "private", "community", "shared"]
        ),
        "ramdisk_id": String("The id of its RAM disk's image, if it is an AMI.", updatable=True),
        "active": Boolean("Whether its data can be downloaded.", default=True, updatable=True),
        "members": List("The projects that it is shared with.", updatable=True, item=String("A project's id.")),
    }
    attributes = SHOW
    api_names = {"location": None, "extra_properties": None, "active": None, "members": None}
    write_only = ("id",)

    def validate(self, properties: dict[str, Any]) -> None:
        container = properties["container_format"]
        if container in _AMAZON_FORMATS and container != properties["disk_format"]:
            raise BadValue("the container_format {} needs the same disk_format", container)
        if properties["members"] and properties["visibility"] != "shared":
            raise BadValue("members are for an image whose visibility is shared")
        for name in ("kernel_id", "ramdisk_id"):
            if properties[name] and not _IMAGE_ID.fullmatch(properties[name]):
                raise BadValue(f"{name}: {{}} is not the id of an image", properties[name])
        for name in properties["extra_properties"]:
            if name not in self.api_names and properties.get(name) is not None:
                raise BadValue("extra_properties: {} is also set as a property", name)

    def creation(self, api: Api, step: Step) -> Object:
        # It is protected last, so that an import that fails can be cleared away.
        fields = {
            key: value for key, value in super().creation(api, step).items() if value != "" and key != "protected"
        }
        return as_texts(step.properties["extra_properties"]) | fields

    def poll_create(self, step: Step) -> Progress:
        api = api_of(step)
        if (image := self.require(api, step))["status"] not in _READY:
            try:
                with explained(OPENSTACK):
                    self._import(api, step, image)
            except TryAgain:
                raise
            except StepFailed as error:
                api.delete(IMAGES, image["id"])
                raise StepFailed(str(error), left_nothing=True) from None
            return NotYet(data={"is_asked": True}, waiting_for="Glance to download the image")
        protection = {"protected": True} if step.properties["protected"] else {}
        self.apply(api, step, ["members", "active"])
        self.send(api, step, self.mark.restored(image, step.properties, step.token) | protection)
        return Done(data={})

    def update(self, step: Step) -> Progress:
        api = api_of(step)
        if step.properties["visibility"] != "shared" and "visibility" in self.changed(step):
            # Only a shared image can lose members, and they would be back if it were shared again.
            self._set_members(api, step, set())
        return super().update(step)

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        """None removes a field."""
        wanted, image = step.properties, self.require(api, step)
        fields: Object = {name: wanted[name] or None for name in _OPTIONAL if name in changed}
        if "extra_properties" in changed:
            former = as_texts((step.previous or {}).get("extra_properties"))
            fields = (
                {key: None for key in former if not wanted.get(key)} | fields | as_texts(wanted["extra_properties"])
            )
        always_there = {"protected": False, "tags": [], "owner": image["owner"], "visibility": None}
        fields |= {name: wanted[name] or default for name, default in always_there.items() if name in changed}
        return {key: value for key, value in fields.items() if value != image.get(key)}

    def send(self, api: Api, step: Step, fields: Object) -> None:
        patch = []
        for key, value in fields.items():
            path = "/" + key.replace("~", "~0").replace("/", "~1")
            patch.append(
                {"op": "remove", "path": path} if value is None else {"op": "add", "path": path, "value": value}
            )
        headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
        api.call(IMAGE, "PATCH", _path(step), patch, headers=headers)

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        if "members" in names and step.properties["visibility"] == "shared":
            self._set_members(api, step, set(step.properties["members"] or ()))
        if "active" in names and (self.require(api, step)["status"] == "active") != step.properties["active"]:
            api.call(IMAGE, "POST", _path(step, "actions", "reactivate" if step.properties["active"] else "deactivate"))

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        wanted = step.properties
        actual = super().read_back(api, step, dict.fromkeys(_OPTIONAL) | found)
        actual |= {name: "" for name in ("name", "owner") if wanted[name] == ""}
        # Glance and Nova add keys of their own, so only the template's are compared.
        sent = as_texts(wanted["extra_properties"])
        extra = {key: found[key] for key in sent if key in found}
        actual["extra_properties"] = wanted["extra_properties"] if extra == sent else extra
        actual["active"] = found["status"] == "active"
        if wanted["tags"] is not None:
            actual["tags"] = wanted["tags"] if set(wanted["tags"]) == set(found["tags"]) else found["tags"]
        if wanted["members"] is not None:
            members = _members(api, step, found)
            actual["members"] = wanted["members"] if members == set(wanted["members"]) else sorted(members)
        return actual

    def fault(self, found: Object) -> str | None:
        return None if found["status"] in _READY else f"the image is in status {found['status']}"

    def _import(self, api: Api, step: Step, image: Object) -> None:
        """Ask for it, unless that has been done. Raises if it has failed."""
        # Before Wallaby, Glance showed users no tasks.
        tasks = (api.call(IMAGE, "GET", _path(step, "tasks"), missing_ok=True) or {}).get("tasks", [])
        failures = [task["message"] for task in tasks if task["status"] == "failure"]
        # A store is noted as failed a moment before the task says why.
        has_failed = not tasks and image.get("os_glance_failed_import")
        if failures or has_failed or image["status"] in ("killed", "deleted", "pending_delete"):
            raise StepFailed(f"Glance could not import the image: {'; '.join(failures) or 'it gives no reason'}")
        if image["status"] == "queued" and not (tasks or step.data.get("is_asked") or "os_glance_import_task" in image):
            method = {"name": "web-download", "uri": step.properties["location"]}
            api.call(IMAGE, "POST", _path(step, "import"), {"method": method})

    def _set_members(self, api: Api, step: Step, wanted: set[str]) -> None:
        for member in sorted(wanted ^ _members(api, step, self.require(api, step))):
            if member in wanted:
                api.call(IMAGE, "POST", _path(step, "members"), {"member": member})
            else:
                api.call(IMAGE, "DELETE", _path(step, "members", member), missing_ok=True)


def _members(api: Api, step: Step, image: Object) -> set[str]:
    if image["visibility"] != "shared":
        return set()
    return {member["member_id"] for member in api.call(IMAGE, "GET", _path(step, "members"))["members"]}


def _path(step: Step, *segments: str) -> str:
    return IMAGES.path_of(str(step.physical_id), *segments)
