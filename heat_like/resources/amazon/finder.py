"""Finds the instance type, image, subnet or other object that a translated topology describes."""

import re
from collections.abc import Iterable

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.ec2 import kinds
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.connector import AMAZON
from heat_like.resources.contract import Step
from heat_like.resources.finder import Candidate, Finder

_KINDS = {
    "vpc": kinds.VPCS,
    "subnet": kinds.SUBNETS,
    "interface": kinds.INTERFACES,
    "group": kinds.GROUPS,
    "key": kinds.KEY_PAIRS,
    "instance": kinds.INSTANCES,
}
# Anyone can publish an image under any name.
_TRUSTED_OWNERS = ["self", "amazon"]


class AmazonFinder(Finder):
    connector = AMAZON

    def candidates(self, step: Step) -> Iterable[Candidate]:
        aws, kind = connect(step.login), step.properties["kind"]
        if kind == "instance_type":
            return _instance_types(aws)
        if kind == "image":
            available = [{"Name": "state", "Values": ["available"]}]
            images = aws.ec2.list(
                "describe_images", "Images", Owners=_TRUSTED_OWNERS, Filters=available, MaxResults=1000
            )
            return sorted(map(_image, images), key=lambda one: (one.get("creation_date", ""), one["name"] or ""))[::-1]
        found = (_fields(one, _KINDS[kind].id_key) for one in _KINDS[kind].where(aws, {}))
        return sorted(found, key=lambda one: (one.get("availability_zone", ""), one["id"]))


def _instance_types(aws: Aws) -> list[Candidate]:
    current = [{"Name": "current-generation", "Values": ["true"]}]
    types = (
        _fields(one, "InstanceType")
        | {
            "name": one["InstanceType"],
            "vcpus": one["VCpuInfo"]["DefaultVCpus"],
            "memory": one["MemoryInfo"]["SizeInMiB"] / 1024,
            "storage": one.get("InstanceStorageInfo", {}).get("TotalSizeInGB", 0),
            "architecture": one["ProcessorInfo"]["SupportedArchitectures"],
        }
        for one in aws.ec2.list("describe_instance_types", "InstanceTypes", Filters=current)
    )
    return sorted(types, key=lambda one: (one["vcpus"], one["memory"], one["name"]))


def _image(image: Object) -> Candidate:
    sizes = {one["DeviceName"]: one.get("Ebs", {}).get("VolumeSize") for one in image.get("BlockDeviceMappings", ())}
    text = "\n".join(image.get(key) or "" for key in ("Name", "Description", "Architecture"))
    return _fields(image, "ImageId") | {"text": text, "root_size": sizes.get(image.get("RootDeviceName"))}


def _fields(found: Object, id_key: str) -> Candidate:
    tagged = next((tag["Value"] for tag in found.get("Tags") or () if tag["Key"] == "Name"), None)
    return {re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", key).lower(): value for key, value in found.items()} | {
        "id": found[id_key],
        "name": found.get("Name") or found.get("GroupName") or tagged,
        "address": found.get("PrivateIpAddress"),
        "blocks": [found["CidrBlock"]] if "CidrBlock" in found else [],
    }
