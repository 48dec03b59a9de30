"""The properties and attributes of a server."""

from heat_like.resources.openstack.base import SHOW
from heat_like.resources.openstack.neutron.base import VNIC_TYPES
from heat_like.resources.schema import Attribute, Boolean, Integer, List, Map, Property, String, Unsupported
from heat_like.resources.software import CONFIG_TRANSPORT

HEAT_CFNTOOLS, RAW, SOFTWARE_CONFIG = "HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"
REPLACE, REBUILD, PRESERVE_EPHEMERAL = "REPLACE", "REBUILD", "REBUILD_PRESERVE_EPHEMERAL"

_DEVICE_FIELDS: dict[str, Property] = {
    "volume_id": String("A volume that exists.", constraint="cinder.volume"),
    "snapshot_id": String("A snapshot to make the volume from.", constraint="cinder.snapshot"),
    "volume_size": Integer("The size of a new volume, in GiB."),
    "delete_on_termination": Boolean("Whether the volume is deleted with the server."),
}
_DEVICE = Map(
    "One device.", fields={"device_name": String("Such as vda, which boots.", required=True), **_DEVICE_FIELDS}
)
_DEVICE_V2 = Map(
    "One device, with one source.",
    fields={
        "device_name": String("Such as vda."),
        **_DEVICE_FIELDS,
        "image": String("An image to make the volume from.", constraint="glance.image", formerly=["image_id"]),
        "swap_size": Integer("Makes it a swap disk of so many MiB."),
        "ephemeral_size": Integer("Makes it a local disk of so many GiB.", minimum=1),
        "ephemeral_format": String("The file system of a local disk.", choices=("ext2", "ext3", "ext4", "xfs", "ntfs")),
        "device_type": String("What the guest sees.", choices=("cdrom", "disk")),
        "disk_bus": String("Its bus.", choices=("ide", "lame_bus", "sata", "scsi", "usb", "virtio")),
        "boot_index": Integer("Its place in the boot order. By default 0 for a volume, and -1 for a local disk."),
        "volume_type": String("The type of a new volume.", constraint="cinder.vtype"),
    },
)

_ADDRESS_PAIR = {
    "mac_address": String("A MAC address; by default the port's.", constraint="mac_addr"),
    "ip_address": String("An IP address or a CIDR.", required=True, constraint="ip_or_cidr"),
}
_PORT_EXTRAS: dict[str, Property] = {
    "value_specs": Map("Further fields for Neutron.", default={}),
    "admin_state_up": Boolean("Whether the port is switched on.", default=True),
    "mac_address": String("Its MAC address.", constraint="mac_addr"),
    "allowed_address_pairs": List("Further addresses that it may send from.", item=Map("", fields=_ADDRESS_PAIR)),
    "binding:vnic_type": String("How it is bound.", default="normal", choices=VNIC_TYPES),
    "port_security_enabled": Boolean("Whether its packets are filtered."),
    "qos_policy": String("Its QoS policy.", constraint="neutron.qos_policy"),
    "propagate_uplink_status": Boolean("Whether it follows the state of its uplink."),
    "no_fixed_ips": Boolean("Whether it has no address."),
}
NIC = Map(
    "One interface.",
    fields={
        "network": String("The network to make a port on.", constraint="neutron.network", formerly=["uuid"]),
        "subnet": String("The subnet to make a port on.", constraint="neutron.subnet"),
        "fixed_ip": String("The address of that port.", constraint="ip_addr"),
        "port_extra_properties": Map("Further properties of that port.", fields=_PORT_EXTRAS),
        "port": String("A port that exists.", constraint="neutron.port"),
        "floating_ip": String("The id of a floating IP to associate.", constraint="neutron.floatingip"),
        "tag": String("The device tag that the guest sees. It is set when the interface is attached."),
        "allocate_network": String("Alone: no network, or the project's own.", choices=("none", "auto")),
    },
)

PROPERTIES: dict[str, Property] = {
    "name": String("Its name.", updatable=True),
    "image": String("The image to boot.", constraint="glance.image", updatable=True),
    "image_update_policy": String(
        "What a new image does.", default=REBUILD, choices=(REBUILD, REPLACE, PRESERVE_EPHEMERAL), updatable=True
    ),
    "flavor": String("Its flavor.", required=True, shortest=1, constraint="nova.flavor", updatable=True),
    "flavor_update_policy": String(
        "What a new flavor does.", default="RESIZE", choices=("RESIZE", REPLACE), updatable=True
    ),
    "block_device_mapping": List("Its volumes, in the older form.", item=_DEVICE),
    "block_device_mapping_v2": List("Its volumes and local disks.", item=_DEVICE_V2),
    "key_name": String("The key pair that may log in.", constraint="nova.keypair"),
    "admin_pass": String("The administrator's password.", updatable=True),
    "admin_user": String("The name of the user that cloud-init makes. Deprecated."),
    "availability_zone": String("The zone to place it in."),
    "scheduler_hints": Map("Hints for placing it, such as a server group."),
    "security_groups": List("The groups of the ports that are made for it.", default=[], item=String("")),
    "networks": List("Its interfaces, in order. By default, one on the project's network.", item=NIC, updatable=True),
    "metadata": Map("Its metadata in Nova. A value that is not text becomes JSON.", default={}, updatable=True),
    "tags": List("Its tags.", item=String(""), updatable=True),
    "user_data": String("What it runs at its first boot, or the id of a software config.", default="", updatable=True),
    "user_data_format": String(
        "RAW is passed as it is. HEAT_CFNTOOLS is run as a script. SOFTWARE_CONFIG sets up os-collect-config too.",
        default=HEAT_CFNTOOLS,
        choices=(HEAT_CFNTOOLS, RAW, SOFTWARE_CONFIG),
    ),
    "user_data_update_policy": String(
        "What new user data does.", default=REPLACE, choices=(REPLACE, "IGNORE", REBUILD), updatable=True
    ),
    "software_config_transport": CONFIG_TRANSPORT,
    "deployment_swift_data": Map(
        "Supported only if empty: deployments are not kept in Swift.", default={}, updatable=True
    ),
    "config_drive": Boolean("Whether it gets its metadata on a drive."),
    "diskConfig": String("How its disk is partitioned.", choices=("AUTO", "MANUAL")),
    "personality": Map("Files to put into it: the content for each path.", default={}),
    "reservation_id": Unsupported(),
}

# Addresses change behind the server's back, when a floating IP is associated.
ATTRIBUTES = {
    "name": Attribute("Its name."),
    "addresses": Attribute("Each address with its port, subnets and network, by network name and id.", live=True),
    "networks": Attribute("Its IP addresses, by network name and id.", live=True),
    "first_address": Attribute("The first address of its first interface. Deprecated.", live=True),
    "instance_name": Attribute("Its name on the hypervisor, which only an administrator sees."),
    "accessIPv4": Attribute("The IPv4 address that was set for it by hand.", live=True),
    "accessIPv6": Attribute("The IPv6 address that was set for it by hand.", live=True),
    "console_urls": Attribute("The URL of each kind of console.", live=True, hidden=True),
    "tags": Attribute("Its tags."),
    "os_collect_config": Attribute("The settings of os-collect-config on the server.", hidden=True),
    **SHOW,
}
