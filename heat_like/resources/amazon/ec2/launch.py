"""The properties of an instance, and the call that launches one."""

import base64
from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import marked_tags
from heat_like.resources.amazon.ec2.base import group_id, tagging
from heat_like.resources.amazon.ec2.interfaces import IPV6_ADDRESS, SHARED_FIELDS, with_groups
from heat_like.resources.amazon.ec2.kinds import SUBNETS, VOLUMES
from heat_like.resources.amazon.ec2.networks import HOST_NAMES, ZONE
from heat_like.resources.amazon.fields import MARK, TAGS, Text, records, texts, unsupported
from heat_like.resources.amazon.values import picked, rekeyed
from heat_like.resources.contract import Step
from heat_like.resources.schema import Boolean, Integer, Map, Property
from heat_like.template.evaluator.function import BadValue

_EBS = {
    "DeleteOnTermination": Boolean("Whether it goes with the instance."),
    "Encrypted": Boolean("Whether it is encrypted."),
    "Iops": Integer("Operations a second."),
    "KmsKeyId": Text("The key that encrypts it."),
    "SnapshotId": Text("The snapshot to start from."),
    "Throughput": Integer("In MiB a second."),
    "VolumeSize": Integer("In GiB."),
    "VolumeType": Text("Such as gp3."),
}
_DEVICE = {
    "DeviceName": Text("Such as /dev/sdf.", required=True),
    "Ebs": Map("A new volume.", fields=_EBS),
    "NoDevice": Property("Any value but false leaves out the image's device of this name."),
    "VirtualName": Text("An instance store, such as ephemeral0."),
}
_ENA = {
    "EnaSrdEnabled": Boolean("For TCP."),
    "EnaSrdUdpSpecification": Map("For UDP.", fields={"EnaSrdUdpEnabled": Boolean("Whether it is on.")}),
}
_INTERFACE = {
    "DeviceIndex": Integer("Its position; 0 is the primary one.", required=True, minimum=0),
    "NetworkInterfaceId": Text("An interface that exists."),
    "SubnetId": Text("The subnet of a new one."),
    **SHARED_FIELDS,
    "AssociateCarrierIpAddress": Boolean("Whether it gets a carrier's address."),
    "AssociatePublicIpAddress": Boolean("Whether it gets a public address."),
    "DeleteOnTermination": Boolean("Whether it goes with the instance."),
    "EnaSrdSpecification": Map("ENA Express.", fields=_ENA),
}
_METADATA = {
    "HttpEndpoint": Text("Whether it answers.", choices=("enabled", "disabled")),
    "HttpProtocolIpv6": Text("Whether it answers over IPv6.", choices=("enabled", "disabled")),
    "HttpPutResponseHopLimit": Integer("How far a token travels.", minimum=1, maximum=64),
    "HttpTokens": Text("Whether it needs a token.", choices=("optional", "required")),
    "InstanceMetadataTags": Text("Whether it tells the tags.", choices=("enabled", "disabled")),
}
_TEMPLATE = {"LaunchTemplateId": Text("By id."), "LaunchTemplateName": Text("By name."), "Version": Text("Which one.")}
_VOLUME = {"Device": Text("Such as /dev/sdf.", required=True), "VolumeId": Text("The volume.", required=True)}

# RunInstances takes these as they are.
_PLAIN = {
    "ImageId": Text("The image."),
    "InstanceType": Text("Its size. A change restarts it.", updatable=True),
    "KeyName": Text("The key pair for logging in."),
    "SubnetId": Text("The subnet."),
    "PrivateIpAddress": Text("Its primary address."),
    "Ipv6AddressCount": Integer("How many IPv6 addresses."),
    "Ipv6Addresses": records("Its IPv6 addresses.", IPV6_ADDRESS),
    "CpuOptions": Map(
        "Its processors.", fields={"CoreCount": Integer("Cores."), "ThreadsPerCore": Integer("Threads.")}
    ),
    "EbsOptimized": Boolean("Whether EBS has its own bandwidth. A change restarts it.", updatable=True),
    "EnclaveOptions": Map("Nitro Enclaves.", fields={"Enabled": Boolean("Whether it can have them.")}),
    "HibernationOptions": Map("Hibernation.", fields={"Configured": Boolean("Whether it can hibernate.")}),
    "InstanceInitiatedShutdownBehavior": Text("What a shutdown does.", updatable=True, choices=("stop", "terminate")),
    "KernelId": Text("The kernel. A change restarts it.", updatable=True),
    "RamdiskId": Text("The RAM disk. A change restarts it.", updatable=True),
    "LaunchTemplate": Map("A launch template for what is not given here.", fields=_TEMPLATE),
    "LicenseSpecifications": records("Its licences.", {"LicenseConfigurationArn": Text("One.", required=True)}),
    "MetadataOptions": Map("The metadata service.", updatable=True, fields=_METADATA),
    "PrivateDnsNameOptions": Map("Its host name. A change restarts it.", updatable=True, fields=HOST_NAMES),
}
_PLACEMENT = {
    **ZONE,
    "Affinity": Text(
        "Whether it stays on its host. A change restarts it.", updatable=True, choices=("default", "host")
    ),
    "HostId": Text("A dedicated host. A change restarts it.", updatable=True),
    "HostResourceGroupArn": Text("A group of dedicated hosts."),
    "Tenancy": Text("default, dedicated or host. A change between the last two restarts it.", updatable=True),
}
PROPERTIES = {
    **_PLAIN,
    **_PLACEMENT,
    "PlacementGroupName": Text("Its placement group."),
    "BlockDeviceMappings": records("Its disks. Only DeleteOnTermination changes in place.", _DEVICE, updatable=True),
    "CreditSpecification": Map("Bursting.", updatable=True, fields={"CPUCredits": Text("standard or unlimited.")}),
    "DisableApiTermination": Boolean("Whether EC2 refuses to terminate it.", updatable=True),
    "IamInstanceProfile": Text("The name of its instance profile.", updatable=True),
    "Monitoring": Boolean("Whether CloudWatch measures it every minute.", updatable=True),
    "NetworkInterfaces": records("Its interfaces.", _INTERFACE),
    "PropagateTagsToVolumeOnCreation": Boolean("Whether the disks made at launch get its tags.", updatable=True),
    "SecurityGroupIds": texts("Its security groups.", updatable=True),
    "SecurityGroups": texts("Its security groups, by name."),
    "SourceDestCheck": Boolean("Whether it drops traffic for other addresses.", updatable=True),
    "UserData": Text("For the guest, in base64. A change restarts it.", updatable=True),
    "Volumes": records("Volumes to attach.", _VOLUME, updatable=True),
    **TAGS,
    **unsupported("AdditionalInfo", "ElasticGpuSpecifications", "ElasticInferenceAccelerators", "SsmAssociations"),
}


def user_data(text: str | None) -> bytes:
    """boto3 encodes it again."""
    try:
        return base64.b64decode("".join((text or "").split()), validate=True)
    except ValueError:
        raise BadValue("UserData is not base64: wrap it in Fn::Base64") from None


def profile(name: str) -> Object:
    return {"Arn" if name.startswith("arn:") else "Name": name}


def group_ids(aws: Aws, values: Object, vpc_id: str | None) -> list[str]:
    groups = (values["SecurityGroupIds"] or []) + (values["SecurityGroups"] or [])
    return [group_id(aws, group, vpc_id) for group in groups]


def launch_arguments(aws: Aws, step: Step) -> Object:
    values = step.properties
    subnet = SUBNETS.get(aws, values["SubnetId"]) if values["SecurityGroups"] else None
    tags = {key: value for key, value in marked_tags(step).items() if key != MARK}
    optional: dict[str, Any] = {
        "Placement": picked(values, *_PLACEMENT, PlacementGroupName="GroupName"),
        "BlockDeviceMappings": [_device(device) for device in values["BlockDeviceMappings"] or ()],
        "CreditSpecification": rekeyed(
            picked(values["CreditSpecification"] or {}, "CPUCredits"), CPUCredits="CpuCredits"
        ),
        "IamInstanceProfile": values["IamInstanceProfile"] and profile(values["IamInstanceProfile"]),
        "Monitoring": picked(values, Monitoring="Enabled"),
        "NetworkInterfaces": [with_groups(aws, picked(one, *one)) for one in values["NetworkInterfaces"] or ()],
        "SecurityGroupIds": group_ids(aws, values, (subnet and subnet["VpcId"]) or None),
        "TagSpecifications": tags and values["PropagateTagsToVolumeOnCreation"] and tagging(VOLUMES, tags),
        "UserData": user_data(values["UserData"]),
    }
    arguments = picked(values, *_PLAIN) | {name: value for name, value in optional.items() if value}
    return arguments | {"MinCount": 1, "MaxCount": 1, "ClientToken": step.token}


def _device(device: Object) -> Object:
    is_left_out = device["NoDevice"] not in (None, False, "false")
    ebs = picked(device["Ebs"] or {}, *_EBS) or None
    return picked(device, "DeviceName", "VirtualName") | {"Ebs": ebs, "NoDevice": "" if is_left_out else None}
