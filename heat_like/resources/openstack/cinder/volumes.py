"""OS::Cinder::Volume. It holds data, so nothing that is read back from the cloud leads to its replacement."""

import json
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Done, NotYet, Observation, Progress, Step, StepFailed
from heat_like.resources.openstack.api import VOLUME, VOLUMES, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of, as_texts
from heat_like.resources.openstack.cinder.status import failure, is_in_error, while_busy
from heat_like.resources.openstack.cinder.volume_tasks import (
    advance_tasks,
    has_type,
    is_read_only,
    plan_tasks,
    set_read_only,
)
from heat_like.resources.schema import Attribute, Boolean, Integer, Map, String
from heat_like.template.evaluator.function import BadValue

_SOURCES = ("image", "snapshot_id", "source_volid", "backup_id")
# Cinder shows these among the metadata, and keeps them elsewhere.
_CINDERS_KEYS = ("readonly", "attached_mode")


class Volume(OpenStackObject):
    """A block device that servers can attach."""

    kind, holds_data = VOLUMES, True
    properties = {
        "availability_zone": String("The zone to create it in."),
        "size": Integer("Size in GiB, which can only grow. By default, its source's.", minimum=1, updatable=True),
        "snapshot_id": String("A snapshot to copy.", constraint="cinder.snapshot"),
        "backup_id": String(
            "A backup to restore. A change overwrites the volume.", updatable=True, constraint="cinder.backup"
        ),
        "name": String("Its name.", updatable=True),
        "description": String("Its description.", updatable=True),
        "volume_type": String("Its type, by name or id.", updatable=True, constraint="cinder.vtype"),
        "metadata": Map("Keys and values to store with it.", default={}, updatable=True),
        "image": String("An image to copy, by name or id.", constraint="glance.image", formerly=["imageRef"]),
        "source_volid": String("A volume to copy.", constraint="cinder.volume"),
        "scheduler_hints": Map("Hints for Cinder's scheduler."),
        "read_only": Boolean("Whether servers can only read it.", updatable=True),
        "multiattach": Boolean("Deprecated: today's Cinder refuses it, and has volume types for this."),
    }
    attributes = {
        "availability_zone": Attribute("Its zone."),
        "size": Attribute("Its size in GiB, as text."),
        "snapshot_id": Attribute("The snapshot that it was copied from."),
        "display_name": Attribute("Its name."),
        "display_description": Attribute("Its description."),
        "volume_type": Attribute("The name of its type."),
        "metadata": Attribute("Its metadata, as JSON text."),
        "source_volid": Attribute("The volume that it was copied from."),
        "status": Attribute("Its status.", live=True),
        "created_at": Attribute("When it was created."),
        "bootable": Attribute("Whether a server can boot from it, as text."),
        "metadata_values": Attribute("Its metadata, as a map."),
        "encrypted": Attribute("Whether it is encrypted, as text."),
        "attachments": Attribute("Its attachments, as text.", live=True),
        "attachments_list": Attribute("Its attachments, as a list.", live=True),
        "multiattach": Attribute("Whether several servers can attach it, as text."),
        **SHOW,
    }
    api_names = {
        "image": "imageRef",
        "read_only": None,
        "scheduler_hints": None,
        "display_name": "name",
        "display_description": "description",
        "metadata_values": "metadata",
        "attachments_list": "attachments",
    }

    def validate(self, properties: dict[str, Any]) -> None:
        sources = [name for name in _SOURCES if properties[name]]
        if len(sources) > 1:
            raise BadValue(f"a volume has one source, not {' and '.join(sources)}")
        if properties["size"] is None and sources in ([], ["image"]):
            raise BadValue("it needs a size, unless it is made from a snapshot, a volume or a backup")

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        return [name for name in super().replacing_properties(old, new) if old.get(name) or new.get(name)]

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        fields = {key: value for key, value in self.creation(api, step).items() if value} | self._labels(step)
        body = VOLUMES.wrapped(self.mark.put(fields, step.token))
        if hints := step.properties["scheduler_hints"]:
            body["OS-SCH-HNT:scheduler_hints"] = hints
        version = "3.47" if "backup_id" in fields else None
        return NotYet(api.call(VOLUME, "POST", VOLUMES.path, body, microversion=version)["volume"]["id"])

    def poll_create(self, step: Step) -> Progress:
        api = api_of(step)
        if waiting := while_busy(volume := self.require(api, step)):
            return waiting
        if is_in_error(volume):
            raise failure(api, volume)
        self.send(api, step, self._labels(step))
        set_read_only(api, volume, bool(step.properties["read_only"]))
        return Done(data={"backup_id": step.properties["backup_id"]})

    def find(self, step: Step) -> list[str]:
        # The mark is in the description because a backup brings its own metadata. Only the name is a filter.
        listed = api_of(step).list(VOLUMES, name=self._labels(step)["name"].strip())
        return [volume["id"] for volume in listed if self.mark.is_on(volume, step.token)]

    def update(self, step: Step) -> Progress:
        api, changed = api_of(step), self.changed(step)
        if (volume := self.require(api, step))["status"] == "error":
            raise StepFailed(f"{failure(api, volume)}: have its state reset, or mark it unhealthy to replace it")
        tasks = plan_tasks(api, step, volume, changed)
        return NotYet(data=step.data | {"tasks": tasks, "error": None}, after=0)

    def poll_update(self, step: Step) -> Progress:
        api, changed = api_of(step), self.changed(step)
        if isinstance(progress := advance_tasks(api, step), NotYet):
            return progress
        if labels := {key: value for key, value in self._labels(step).items() if {key, "backup_id"} & {*changed}}:
            self.send(api, step, labels)
        return Done(data={"backup_id": step.properties["backup_id"]})

    def delete(self, step: Step) -> Progress:
        return NotYet(data=step.data | {"is_deleting": False}, after=0)

    def poll_delete(self, step: Step) -> Progress:
        api = api_of(step)
        if (volume := self.fetch(api, step)) is None:
            return Done()
        if waiting := while_busy(volume):
            return waiting
        if step.data["is_deleting"] or volume["status"] == "error_deleting":
            raise failure(api, volume, "Cinder could not delete it")
        if servers := [str(one["server_id"]) for one in volume["attachments"]]:
            raise StepFailed(f"the volume is still attached to the server {' and '.join(servers)}")
        api.delete(VOLUMES, volume["id"])
        return NotYet(data=step.data | {"is_deleting": True})

    def observe(self, step: Step) -> Observation | None:
        """It gives nothing that an update cannot change, as that would have the volume replaced."""
        api, wanted = api_of(step), step.properties
        if (volume := self.fetch(api, step)) is None or volume["status"] == "deleting":
            return None
        labels = self._labels(step)
        metadata = {k: v for k, v in volume["metadata"].items() if k not in _CINDERS_KEYS or k in labels["metadata"]}
        actual = {"size": volume["size"], "read_only": is_read_only(volume)}
        for name in ("name", "description"):
            is_same = (labels[name] or "").strip() == (volume[name] or "").strip()
            actual[name] = wanted[name] if is_same else volume[name]
        actual["metadata"] = wanted["metadata"] if metadata == labels["metadata"] else metadata
        if volume_type := wanted["volume_type"]:
            with suppress(BadValue):  # the type has been renamed, which says nothing of the volume
                actual["volume_type"] = volume_type if has_type(api, volume, volume_type) else volume["volume_type"]
        fault = str(failure(api, volume)) if is_in_error(volume) else None
        return Observation({name: value for name, value in actual.items() if wanted[name] is not None}, fault)

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(data={"backup_id": step.properties["backup_id"]})

    def attribute(self, step: Step, name: str) -> Any:
        value = super().attribute(step, name)
        if step.memo["object"] is None or name == "show" or name in self.api_names:
            return value
        return json.dumps(value) if name == "metadata" else str(value)

    def _labels(self, step: Step) -> Object:
        properties = step.properties
        name, metadata = properties["name"] or step.physical_name, as_texts(properties["metadata"])
        return {"name": name, "description": properties["description"], "metadata": metadata}
