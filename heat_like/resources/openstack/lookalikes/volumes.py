"""AWS::EC2::Volume and VolumeAttachment, on Cinder."""

import re
from typing import Any

from heat_like.resources.contract import Progress, Step, StepFailed
from heat_like.resources.openstack.base import SHOW
from heat_like.resources.openstack.cinder import attachments, volumes
from heat_like.resources.openstack.lookalikes.mapping import From, LookAlike, as_key_values, as_map, key_values
from heat_like.resources.schema import Integer, String
from heat_like.template.evaluator.function import BadValue


class Volume(LookAlike):
    """A volume of Cinder."""

    native = volumes.Volume()
    properties = {
        "AvailabilityZone": String("The zone to create it in. It cannot change.", required=True),
        "Size": Integer("Size in GiB, which can only grow. By default, the backup's.", minimum=1, updatable=True),
        "SnapshotId": String("A backup of Cinder to restore. It cannot change.", constraint="cinder.backup"),
        "Tags": key_values("Its metadata.", updatable=True),
    }
    attributes = SHOW
    mapped = {
        "availability_zone": From("AvailabilityZone"),
        "size": From("Size"),
        "backup_id": From("SnapshotId"),
        "metadata": From("Tags", forth=as_map, back=as_key_values),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        if properties["Size"] is None and not properties["SnapshotId"]:
            raise BadValue("it needs a Size or a SnapshotId")

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """Never. A new `AvailabilityZone` or `SnapshotId` fails the update instead."""
        return []

    def update(self, step: Step) -> Progress:
        # Each is compared with what the volume has, so that taking a refused change back succeeds.
        actual = {
            "AvailabilityZone": self.attribute(step, "availability_zone"),
            "SnapshotId": step.data.get("backup_id"),
        }
        for name, value in actual.items():
            if (step.properties[name] or None) not in ((step.previous or {}).get(name), value or None):
                raise StepFailed(f"{name} cannot change: for a new volume, give the resource another name")
        return self.native.update(self.native_step(step))


class VolumeAttachment(LookAlike):
    """Attaches a volume of Cinder to a server of Nova."""

    native = attachments.VolumeAttachment()
    properties = {
        "InstanceId": String("The server.", required=True, updatable=True, constraint="nova.server"),
        "VolumeId": String("The volume.", required=True, updatable=True, constraint="cinder.volume"),
        "Device": String("The device to ask for, from /dev/vdb to /dev/vdz.", required=True, updatable=True),
    }
    attributes = SHOW
    mapped = {"instance_uuid": From("InstanceId"), "volume_id": From("VolumeId"), "mountpoint": From("Device")}

    def validate(self, properties: dict[str, Any]) -> None:
        if not re.fullmatch("/dev/vd[b-z]", properties["Device"]):
            raise BadValue("Device: {} is not one of /dev/vdb to /dev/vdz", properties["Device"])
