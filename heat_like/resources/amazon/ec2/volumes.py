"""EBS volumes and their attachments."""

from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names
from heat_like.resources.amazon.ec2.base import Ec2Object
from heat_like.resources.amazon.ec2.kinds import VOLUMES
from heat_like.resources.amazon.fields import TAGS, Text, at_least_one, described, exactly_one, unsupported
from heat_like.resources.amazon.places import Link
from heat_like.resources.amazon.values import picked
from heat_like.resources.contract import NotYet, Progress, Step, StepFailed
from heat_like.resources.schema import Boolean, Integer

_MODIFIABLE = {
    "Size": Integer("In GiB. It can only grow.", updatable=True, minimum=1),
    "VolumeType": Text("Such as gp3 or io2.", updatable=True),
    "Iops": Integer("Operations a second.", updatable=True),
    "Throughput": Integer("In MiB a second.", updatable=True),
    "MultiAttachEnabled": Boolean("Whether several instances can attach it.", updatable=True),
}
# As in CloudFormation, a change of these fails: a replacement would lose the data.
_FIXED = {
    "AvailabilityZone": Text("Its zone, by name. It cannot change.", updatable=True),
    "AvailabilityZoneId": Text("Its zone, by id. It cannot change.", updatable=True),
    "Encrypted": Boolean("Whether it is encrypted. It cannot change.", updatable=True),
    "KmsKeyId": Text("The key that encrypts it. It cannot change.", updatable=True),
    "OutpostArn": Text("The Outpost that it is on. It cannot change.", updatable=True),
    "SnapshotId": Text("The snapshot to start from. It cannot change.", updatable=True),
    "VolumeInitializationRate": Integer("MiB a second from the snapshot. It cannot change.", updatable=True),
}


def attachment(aws: Aws, volume_id: str, instance_id: str) -> Object | None:
    links = (VOLUMES.get(aws, volume_id) or {}).get("Attachments", ())
    return next((link for link in links if link.get("InstanceId") == instance_id and link["State"] != "detached"), None)


def detach(aws: Aws, link: Object) -> None:
    if link["State"] in ("attaching", "attached"):
        aws.ec2.maybe("detach_volume", **picked(link, "VolumeId", "InstanceId", "Device"))


class Volume(Ec2Object):
    """A disk of EBS."""

    kind, after_create, write_only, is_deleted_slowly = VOLUMES, ("AutoEnableIO",), tuple(_FIXED), True
    properties = {
        **_MODIFIABLE,
        **_FIXED,
        "AutoEnableIO": Boolean("Whether I/O goes on when its data may be inconsistent.", updatable=True),
        **TAGS,
        **unsupported("MultiAvailabilityZoneConfiguration", "SourceVolumeId", "TrimOnAttach"),
    }
    attributes = described(VolumeId="Its id.")

    def validate(self, properties: dict[str, Any]) -> None:
        exactly_one(properties, "AvailabilityZone", "AvailabilityZoneId")
        at_least_one(properties, "Size", "SnapshotId")

    def creation(self, aws: Aws, step: Step) -> Object:
        return picked(step.properties, *_MODIFIABLE, *_FIXED) | {"ClientToken": step.token}

    def create(self, step: Step) -> Progress:
        # EC2 gives a key back as its ARN, and a rollback must know the value that it began with.
        return NotYet(super().create(step).physical_id, picked(step.properties, *_FIXED), after=0)

    def has_ended(self, found: Object) -> bool:
        return self.state(found) == "deleted"

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if name != "AutoEnableIO":
            return found.get(name)
        answer = aws.ec2.call("describe_volume_attribute", VolumeId=step.physical_id, Attribute="autoEnableIO")
        return answer[name]["Value"]

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> NotYet | None:
        values = step.properties
        for name in _FIXED:
            if name in names and values[name] not in (None, "", found.get(name), step.data.get(name)):
                raise StepFailed(f"{name} of a volume cannot change: give the resource another name to get a new one")
        if "AutoEnableIO" in names:
            switch = {"Value": bool(values["AutoEnableIO"])}
            aws.ec2.call("modify_volume_attribute", VolumeId=step.physical_id, AutoEnableIO=switch)
        if not _MODIFIABLE.keys() & names:
            return None
        # Unlike a call with VolumeIds, this one does not fail for a volume that was never modified.
        filters = [{"Name": "volume-id", "Values": [step.physical_id]}]
        changes = aws.ec2.list("describe_volumes_modifications", "VolumesModifications", Filters=filters)
        latest: Object = max(changes, key=lambda change: change["StartTime"], default={})
        waiting = NotYet(data=step.data | {"modified_by": step.token}, waiting_for="the volume to be modified")
        if latest.get("ModificationState") == "modifying":
            return NotYet(waiting_for=waiting.waiting_for)
        if step.data.get("modified_by") == step.token:
            if latest.get("ModificationState") == "failed":
                raise StepFailed(f"EC2 could not modify the volume: {latest.get('StatusMessage')}")
            return None
        wanted = picked(values, *_MODIFIABLE)
        if all(found.get(name) == value for name, value in wanted.items()):
            return None
        if wanted.get("MultiAttachEnabled") == found.get("MultiAttachEnabled", False):
            del wanted["MultiAttachEnabled"]  # most types refuse it even unchanged
        aws.ec2.call("modify_volume", VolumeId=step.physical_id, **wanted)
        return waiting


class VolumeAttachment(Link):
    """Attaches a volume to an instance."""

    noun, unique, is_deleted_slowly, write_only = "volume attachment", ("VolumeId",), True, ("EbsCardIndex",)
    properties = {
        "VolumeId": Text("The volume.", required=True),
        "InstanceId": Text("The instance.", required=True),
        "Device": Text("Such as /dev/sdf.", required=True),
        "EbsCardIndex": Integer("Which of the instance's EBS cards."),
    }

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        is_same_device = all(old.get(name) == new.get(name) for name in ("InstanceId", "Device"))
        return is_same_device or super().must_delete_first(old, new)

    def place(self, aws: Aws, step: Step) -> str:
        return f"{step.properties['VolumeId']}|{step.properties['InstanceId']}"

    def make(self, aws: Aws, step: Step) -> str:
        aws.ec2.call("attach_volume", **step.properties)
        return self.place(aws, step)

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        volume_id, _, instance_id = physical_id.partition("|")
        return attachment(aws, volume_id, instance_id)

    def waiting(self, found: Object) -> NotYet | None:
        return NotYet(waiting_for="the volume to be attached") if found["State"] == "attaching" else None

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        detach(aws, found)
