"""AWS::EC2::Instance as a server of Nova."""

from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.openstack.api import Object
from heat_like.resources.openstack.base import SHOW
from heat_like.resources.openstack.lookalikes.mapping import From, LookAlike, as_key_values, as_map, key_values
from heat_like.resources.openstack.nova.addresses import FLOATING, KIND
from heat_like.resources.openstack.nova.server import Server
from heat_like.resources.schema import Attribute, Boolean, Integer, List, Map, String, Unsupported
from heat_like.template.evaluator.function import BadValue

_SERVER = Server()
_NO_ADDRESS = "0.0.0.0"
_PUBLIC, _PRIVATE = ("PublicIp", "PublicDnsName"), ("PrivateIp", "PrivateDnsName")
# Heat's schema has these too, and does not carry them out.
_UNSUPPORTED = (
    "DisableApiTermination KernelId Monitoring PlacementGroupName PrivateIpAddress RamDiskId SourceDestCheck Tenancy"
)

_VOLUME = {
    "Device": String("Its device, such as /dev/vdb.", required=True),
    "VolumeId": String("The volume.", required=True, constraint="cinder.volume"),
}
_EBS = {
    "SnapshotId": String("The snapshot to make the volume from.", required=True, constraint="cinder.snapshot"),
    "VolumeSize": Integer("Its size in GiB; by default the snapshot's."),
    "VolumeType": String("Its type in Cinder.", constraint="cinder.vtype"),
    "DeleteOnTermination": Boolean("Whether it is deleted with the instance.", default=True),
    "Iops": Unsupported(),
}
_MAPPING = {
    "DeviceName": String("Its device, such as vdb. vda boots.", required=True),
    "Ebs": Map("The volume to make.", fields=_EBS),
    "NoDevice": Unsupported(),
    "VirtualName": Unsupported(),
}


def _networks(interfaces: list[Any] | None, subnet: Any) -> list[Object] | None:
    """An interface is the id of a port, or a map of that id and its place."""
    if not interfaces:
        return [{"subnet": subnet}] if subnet else None
    try:
        places = [
            (int(one.get("DeviceIndex", index)), one["NetworkInterfaceId"]) if isinstance(one, dict) else (index, one)
            for index, one in enumerate(interfaces)
        ]
    except (KeyError, TypeError, ValueError):
        raise BadValue("an interface that is a map needs a NetworkInterfaceId, and a number as DeviceIndex") from None
    return [{"port": port} for _, port in sorted(places, key=lambda place: place[0])]


def _interfaces(networks: list[Object]) -> tuple[list[str] | None, str | None]:
    subnet = next((entry["subnet"] for entry in networks if entry["subnet"]), None)
    return [entry["port"] for entry in networks if entry["port"]] or None, subnet


def _devices(mappings: list[Object] | None, volumes: list[Object] | None) -> list[Object] | None:
    devices = [{"device_name": one["Device"], "volume_id": one["VolumeId"], "boot_index": -1} for one in volumes or ()]
    for mapping in mappings or ():
        ebs, name = mapping["Ebs"] or {}, mapping["DeviceName"]
        devices.append(
            {
                "device_name": name,
                "boot_index": 0 if name in ("vda", "/dev/vda") else -1,
                "snapshot_id": ebs.get("SnapshotId"),
                "volume_size": ebs.get("VolumeSize"),
                "volume_type": ebs.get("VolumeType"),
                "delete_on_termination": ebs.get("DeleteOnTermination"),
            }
        )
    return devices or None


def _hints(pairs: list[Object]) -> Object:
    """A key that is given twice has a list of values."""
    values: dict[str, list[str]] = {}
    for pair in pairs:
        values.setdefault(pair["Key"], []).append(pair["Value"])
    return {key: items if len(items) > 1 else items[0] for key, items in values.items()}


class Instance(LookAlike):
    """A server whose user data is run as a script, and whose metadata cfn-init can read."""

    native = _SERVER
    properties = {
        "ImageId": String("The image.", required=True, constraint="glance.image"),
        "InstanceType": String("The flavor.", required=True, constraint="nova.flavor", updatable=True),
        "KeyName": String("The key pair that may log in.", constraint="nova.keypair"),
        "AvailabilityZone": String("The zone to place it in."),
        "SecurityGroups": List("The names of its security groups.", item=String("")),
        "SecurityGroupIds": List("The ids of its security groups.", item=String("")),
        "NetworkInterfaces": List("Its ports. They take the place of SubnetId.", updatable=True),
        "SubnetId": String("The subnet to make its port on.", constraint="neutron.subnet", updatable=True),
        "Tags": key_values("Its metadata in Nova.", updatable=True),
        "NovaSchedulerHints": key_values("Hints for placing it."),
        "UserData": String("The script that it runs at its first boot."),
        "Volumes": List("Volumes that it has from its boot on.", default=[], item=Map("", fields=_VOLUME)),
        "BlockDeviceMappings": List("Volumes that are made for it.", item=Map("", fields=_MAPPING)),
        **{name: Unsupported() for name in _UNSUPPORTED.split()},
    }
    attributes = {
        "AvailabilityZone": Attribute("The zone that it is in."),
        **{name: Attribute("Its first fixed address.", live=True) for name in _PRIVATE},
        **{name: Attribute("Its floating IP, or else its first fixed address.", live=True) for name in _PUBLIC},
        **SHOW,
    }
    mapped = {
        "image": From("ImageId"),
        "flavor": From("InstanceType"),
        "key_name": From("KeyName"),
        "availability_zone": From("AvailabilityZone"),
        "security_groups": From(
            "SecurityGroups", "SecurityGroupIds", forth=lambda names, ids: (names or []) + (ids or [])
        ),
        "networks": From("NetworkInterfaces", "SubnetId", forth=_networks, back=_interfaces),
        "metadata": From("Tags", forth=as_map, back=as_key_values),
        "scheduler_hints": From("NovaSchedulerHints", forth=_hints),
        "user_data": From("UserData"),
        "block_device_mapping_v2": From("BlockDeviceMappings", "Volumes", forth=_devices),
    }
    attribute_names = {"AvailabilityZone": "OS-EXT-AZ:availability_zone"}

    def validate(self, properties: dict[str, Any]) -> None:
        if not all(mapping["Ebs"] for mapping in properties["BlockDeviceMappings"] or ()):
            raise BadValue("each of BlockDeviceMappings needs an Ebs")
        super().validate(properties)

    def attribute(self, step: Step, name: str) -> Any:
        if name not in _PUBLIC + _PRIVATE:
            return super().attribute(step, name)
        addresses = _SERVER.addresses(step)
        floating = [address for address in addresses if address[KIND] == FLOATING and name in _PUBLIC]
        return next((address["addr"] for address in floating + addresses), _NO_ADDRESS)
