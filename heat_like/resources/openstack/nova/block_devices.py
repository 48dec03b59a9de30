"""A server's two block device mappings."""

from typing import Any

from heat_like.resources.openstack.api import Object
from heat_like.template.evaluator.function import BadValue

MAPPINGS = ("block_device_mapping", "block_device_mapping_v2")
_VOLUME_SOURCES = {"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"}
_PASSED_ON = ("device_name", "device_type", "disk_bus", "boot_index", "volume_size", "volume_type")


def validate(properties: dict[str, Any]) -> None:
    old_form, new_form = (properties[name] or [] for name in MAPPINGS)
    if old_form and new_form:
        raise BadValue("give block_device_mapping or block_device_mapping_v2, not both")
    if any(bool(device["volume_id"]) == bool(device["snapshot_id"]) for device in old_form):
        raise BadValue("each device of block_device_mapping needs either a volume_id or a snapshot_id")
    for device in new_form:
        sources = [device[name] for name in (*_VOLUME_SOURCES, "swap_size")]
        if sum(map(bool, [*sources, device["ephemeral_size"] or device["ephemeral_format"]])) != 1:
            raise BadValue(
                "each device of block_device_mapping_v2 needs exactly one of"
                " volume_id, snapshot_id, image, swap_size and ephemeral_size"
            )
        if device["volume_type"] and properties["personality"]:
            raise BadValue("no version of Nova's API takes both a volume_type and a personality")
    has_vda = any(device["device_name"].removeprefix("/dev/") == "vda" for device in old_form)
    if not (properties["image"] or has_vda or any(_boot_index(device) == 0 for device in new_form)):
        raise BadValue("it needs an image, or a block device to boot from")


def fields_of(resolved: Object) -> Object:
    """For the create call, from properties in which names have become ids."""
    if resolved.get("block_device_mapping"):
        return {"block_device_mapping": resolved["block_device_mapping"]}
    devices = [_device(device) for device in resolved.get("block_device_mapping_v2", ())]
    if devices and resolved.get("image") and all(device["boot_index"] != 0 for device in devices):
        root = {"source_type": "image", "destination_type": "local", "uuid": resolved["image"], "boot_index": 0}
        devices.insert(0, root | {"delete_on_termination": True})
    return {"block_device_mapping_v2": devices} if devices else {}


def hands_over_volumes(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether the new server needs volumes of the old one, and all of those outlive it."""
    wanted = [device.get("volume_id") for device in _devices(new)]
    shared = [device for device in _devices(old) if device.get("volume_id") and device["volume_id"] in wanted]
    return bool(shared) and not any(device.get("delete_on_termination") for device in shared)


def _devices(properties: dict[str, Any]) -> list[Object]:
    """Those that are known."""
    mappings = [mapping for name in MAPPINGS if isinstance(mapping := properties.get(name), list)]
    return [device for mapping in mappings for device in mapping if isinstance(device, dict)]


def _boot_index(device: Object) -> int:
    if device.get("boot_index") is not None:
        return int(device["boot_index"])
    return 0 if any(device.get(name) for name in _VOLUME_SOURCES) else -1


def _device(device: Object) -> Object:
    if source := next((name for name in _VOLUME_SOURCES if device.get(name)), None):
        fields = {"source_type": _VOLUME_SOURCES[source], "destination_type": "volume", "uuid": device[source]}
    else:
        fields = {
            "source_type": "blank",
            "destination_type": "local",
            "volume_size": device.get("swap_size") or device.get("ephemeral_size"),
            "guest_format": "swap" if device.get("swap_size") else device.get("ephemeral_format"),
        }
    fields |= {name: device[name] for name in _PASSED_ON if device.get(name)}
    fields |= {
        "boot_index": _boot_index(device),
        "delete_on_termination": device.get("delete_on_termination", not source),
    }
    return {name: value for name, value in fields.items() if value is not None}
