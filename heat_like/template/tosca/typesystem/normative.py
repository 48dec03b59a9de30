"""The normative types of the Simple Profile, by kind. They are Python data, which loads far faster than YAML."""

from functools import cache
from typing import Any

_Snippet = dict[str, Any]

STANDARD = ("create", "configure", "start", "stop", "delete")
CONFIGURE = (
    "pre_configure_source",
    "pre_configure_target",
    "post_configure_source",
    "post_configure_target",
    "add_target",
    "add_source",
    "target_changed",
    "remove_target",
    "remove_source",
)
_MANY = [0, "UNBOUNDED"]
# What versions before 1.2, and 2.0, call some of them.
_OTHER_NAMES = {
    "tosca.nodes.BlockStorage": "tosca.nodes.Storage.BlockStorage",
    "tosca.nodes.ObjectStorage": "tosca.nodes.Storage.ObjectStorage",
    "tosca.nodes.Storage.Block": "tosca.nodes.Storage.BlockStorage",
    "tosca.nodes.Storage.Object": "tosca.nodes.Storage.ObjectStorage",
    "tosca.interfaces.Lifecycle.Standard": "tosca.interfaces.node.lifecycle.Standard",
    "tosca.interfaces.Relationship.Configure": "tosca.interfaces.relationship.Configure",
}


def _optional(kind: str, default: Any = None, *, of: str = "", **constraints: Any) -> _Snippet:
    field: _Snippet = {"type": kind, "required": False, "constraints": [{k: v} for k, v in constraints.items()]}
    return field | ({} if default is None else {"default": default}) | ({"entry_schema": of} if of else {})


def _required(kind: str, **details: Any) -> _Snippet:
    return _optional(kind, **details) | {"required": True}


def _texts(*names: str) -> _Snippet:
    return {name: _optional("string") for name in names}


def _needs(capability: str, relationship: str, node: str = "", occurrences: list[Any] | None = None) -> _Snippet:
    need = {"capability": f"tosca.capabilities.{capability}", "relationship": f"tosca.relationships.{relationship}"}
    return need | {"occurrences": occurrences or [1, 1]} | ({"node": f"tosca.nodes.{node}"} if node else {})


def _offers(**capabilities: str) -> _Snippet:
    return {name: f"tosca.capabilities.{kind}" for name, kind in capabilities.items()}


def _family(prefix: str, members: dict[str, _Snippet]) -> dict[str, _Snippet]:
    """Each derives from the family's Root, unless its `parent` names another member."""
    family = {}
    for name, snippet in {"Root": {}, **members}.items():
        own = {key: value for key, value in snippet.items() if key != "parent"}
        inherited = {} if name == "Root" else {"derived_from": f"{prefix}.{snippet.get('parent', 'Root')}"}
        family[f"{prefix}.{name}"] = inherited | own
    return family


def _data_types() -> dict[str, _Snippet]:
    addresses, ports = {"addresses": _optional("list", of="string")}, [1, 65535]
    port = _optional("tosca.datatypes.network.PortDef")
    return {
        "Credential": {
            "properties": _texts("protocol", "user")
            | {
                "token_type": _optional("string", "password"),
                "token": _required("string"),
                "keys": _optional("map", of="string"),
            }
        },
        "TimeInterval": {"properties": {"start_time": _required("timestamp"), "end_time": _required("timestamp")}},
        "json": {"derived_from": "string"},
        "xml": {"derived_from": "string"},
        "network.NetworkInfo": {"properties": _texts("network_name", "network_id") | addresses},
        "network.PortInfo": {"properties": _texts("port_name", "port_id", "network_id", "mac_address") | addresses},
        "network.PortDef": {"derived_from": "integer", "constraints": [{"in_range": ports}]},
        "network.PortSpec": {
            "properties": {
                "protocol": _optional("string", "tcp", valid_values=["udp", "tcp", "igmp"]),
                "target": port,
                "target_range": _optional("range", in_range=ports),
                "source": port,
                "source_range": _optional("range", in_range=ports),
            }
        },
    }


def _capability_types(is_1_3: bool) -> dict[str, _Snippet]:
    sizes = {
        "name": _optional("string"),
        "num_cpus": _optional("integer", greater_or_equal=1),
        "cpu_frequency": _optional("scalar-unit.frequency", greater_or_equal="0.1 GHz"),
        "disk_size": _optional("scalar-unit.size", greater_or_equal="0 MB"),
        "mem_size": _optional("scalar-unit.size", greater_or_equal="0 MB"),
    }
    return {
        "Node": {},
        "Container": {} if is_1_3 else {"properties": sizes},
        "Compute": {"parent": "Container", "properties": sizes if is_1_3 else {}},
        "Network": {"properties": _texts("name")},
        "Storage": {"properties": _texts("name")},
        "Endpoint": {
            "properties": _texts("url_path", "port_name")
            | {
                "protocol": _optional("string", "tcp"),
                "port": _optional("tosca.datatypes.network.PortDef"),
                "secure": _optional("boolean", False),
                "network_name": _optional("string", "PRIVATE"),
                "initiator": _optional("string", "source", valid_values=["source", "target", "peer"]),
                "ports": _optional("map", of="tosca.datatypes.network.PortSpec", min_length=1),
            },
            "attributes": _texts("ip_address"),
        },
        "Endpoint.Public": {
            "parent": "Endpoint",
            "properties": {
                "network_name": _optional("string", "PUBLIC", equal="PUBLIC"),
                "floating": _optional("boolean", False),
                "dns_name": _optional("string"),
            },
        },
        "Endpoint.Admin": {"parent": "Endpoint", "properties": {"secure": _optional("boolean", True, equal=True)}},
        "Endpoint.Database": {"parent": "Endpoint"},
        "Attachment": {},
        "OperatingSystem": {
            "properties": _texts("architecture", "type", "distribution") | {"version": _optional("version")}
        },
        "Scalable": {
            "properties": {
                "min_instances": _optional("integer", 1),
                "max_instances": _optional("integer", 1),
                "default_instances": _optional("integer"),
            }
        },
        "network.Bindable": {"parent": "Node"},
        "network.Linkable": {"parent": "Node"},
    }


def _relationship_types() -> dict[str, _Snippet]:
    def to(capability: str, **more: Any) -> _Snippet:
        return {"valid_target_types": [f"tosca.capabilities.{capability}"], **more}

    return {
        "Root": {
            "attributes": _texts("tosca_id", "tosca_name", "state"),
            "interfaces": {"Configure": {"type": "tosca.interfaces.relationship.Configure"}},
        },
        "DependsOn": to("Node"),
        "HostedOn": to("Container"),
        "ConnectsTo": to("Endpoint", properties={"credential": _optional("tosca.datatypes.Credential")}),
        "AttachesTo": to(
            "Attachment",
            properties={"location": _required("string", min_length=1), "device": _optional("string")},
            attributes=_texts("device"),
        ),
        "RoutesTo": to("Endpoint", parent="ConnectsTo"),
        "network.LinksTo": to("network.Linkable", parent="DependsOn"),
        "network.BindsTo": to("network.Bindable", parent="DependsOn"),
    }


def _node_types(is_1_3: bool) -> dict[str, _Snippet]:
    host = "Compute" if is_1_3 else "Container"
    named = {"name": (_required if is_1_3 else _optional)("string")}

    def hosted_on(node: str) -> list[_Snippet]:
        return [{"host": _needs(host, "HostedOn", node)}]

    return {
        "Root": {
            "attributes": _texts("tosca_id", "tosca_name", "state"),
            "capabilities": _offers(feature="Node"),
            "requirements": [{"dependency": _needs("Node", "DependsOn", "Root", _MANY)}],
            "interfaces": {"Standard": {"type": "tosca.interfaces.node.lifecycle.Standard"}},
        },
        "Abstract.Compute": {"capabilities": _offers(host="Compute")},
        "Compute": {
            "parent": "Abstract.Compute",
            "attributes": _texts("private_address", "public_address")
            | {
                "networks": _optional("map", of="tosca.datatypes.network.NetworkInfo"),
                "ports": _optional("map", of="tosca.datatypes.network.PortInfo"),
            },
            "requirements": [{"local_storage": _needs("Attachment", "AttachesTo", "Storage.BlockStorage", _MANY)}],
            "capabilities": _offers(
                endpoint="Endpoint.Admin", os="OperatingSystem", scalable="Scalable", binding="network.Bindable"
            ),
        },
        "SoftwareComponent": {
            "properties": {
                "component_version": _optional("version"),
                "admin_credential": _optional("tosca.datatypes.Credential"),
            },
            "requirements": hosted_on("Compute"),
        },
        "WebServer": {
            "parent": "SoftwareComponent",
            "capabilities": _offers(data_endpoint="Endpoint", admin_endpoint="Endpoint.Admin", host="Compute"),
        },
        "WebApplication": {
            "properties": _texts("context_root"),
            "capabilities": _offers(app_endpoint="Endpoint"),
            "requirements": hosted_on("WebServer"),
        },
        "DBMS": {
            "parent": "SoftwareComponent",
            "properties": {"root_password": _optional("string"), "port": _optional("integer")},
            "capabilities": _offers(host="Compute"),
        },
        "Database": {
            "properties": named | _texts("user", "password") | {"port": _optional("integer")},
            "requirements": hosted_on("DBMS"),
            "capabilities": _offers(database_endpoint="Endpoint.Database"),
        },
        "Abstract.Storage": {
            "properties": named | {"size": _optional("scalar-unit.size", greater_or_equal="0 MB")},
        },
        "Storage.ObjectStorage": {
            "parent": "Abstract.Storage",
            "properties": {"maxsize": _optional("scalar-unit.size", greater_or_equal="0 GB")},
            "capabilities": _offers(storage_endpoint="Endpoint"),
        },
        "Storage.BlockStorage": {
            "parent": "Abstract.Storage",
            "properties": _texts("volume_id", "snapshot_id")
            | {"size": _optional("scalar-unit.size", greater_or_equal="1 MB")},
            "capabilities": _offers(attachment="Attachment"),
        },
        "Container.Runtime": {
            "parent": "SoftwareComponent",
            "capabilities": _offers(host="Compute", scalable="Scalable"),
        },
        "Container.Application": {
            "requirements": [
                *hosted_on("Container.Runtime"),
                {"storage": _needs("Storage", "Root", occurrences=[0, 1])},
                {"network": _needs("Endpoint", "Root", occurrences=[0, 1])},
            ]
        },
        "LoadBalancer": {
            "properties": _texts("algorithm"),
            "capabilities": _offers(client="Endpoint.Public"),
            "requirements": [{"application": _needs("Endpoint", "RoutesTo", occurrences=_MANY)}],
        },
        "network.Network": {
            "properties": _texts("cidr", "start_ip", "end_ip", "gateway_ip", "network_name", "network_id")
            | _texts("segmentation_id", "network_type", "physical_network")
            | {"ip_version": _optional("integer", 4, valid_values=[4, 6]), "dhcp_enabled": _optional("boolean", True)},
            "attributes": _texts("segmentation_id"),
            "capabilities": _offers(link="network.Linkable"),
        },
        "network.Port": {
            "properties": _texts("ip_address", "ip_range_start", "ip_range_end")
            | {"order": _optional("integer", 0, greater_or_equal=0), "is_default": _optional("boolean", False)},
            "attributes": _texts("ip_address"),
            "requirements": [
                {"link": _needs("network.Linkable", "network.LinksTo")},
                {"binding": _needs("network.Bindable", "network.BindsTo")},
            ],
        },
    }


@cache
def normative_types(minor: int) -> dict[str, dict[str, _Snippet]]:
    """The types of version 1.`minor`. An earlier version also knows those that were added later."""
    artifacts: dict[str, _Snippet] = {
        "File": {},
        "Deployment": {},
        "Deployment.Image": {"parent": "Deployment"},
        "Deployment.Image.VM": {"parent": "Deployment.Image"},
        "Implementation": {},
        "Implementation.Bash": {"parent": "Implementation"},
        "Implementation.Python": {"parent": "Implementation"},
        "template": {},
    }
    interfaces = {
        "node.lifecycle.Standard": {"operations": dict.fromkeys(STANDARD)},
        "relationship.Configure": {"operations": dict.fromkeys(CONFIGURE)},
    }
    policies: dict[str, _Snippet] = {name: {} for name in ("Placement", "Scaling", "Update", "Performance")}
    group = {"interfaces": {"Standard": {"type": "tosca.interfaces.node.lifecycle.Standard"}}}
    return {
        "data": _family("tosca.datatypes", _data_types()),
        "artifact": _family("tosca.artifacts", artifacts),
        "capability": _family("tosca.capabilities", _capability_types(minor >= 3)),
        "interface": _family("tosca.interfaces", interfaces),
        "relationship": _family("tosca.relationships", _relationship_types()),
        "node": _family("tosca.nodes", _node_types(minor >= 3)),
        "group": _family("tosca.groups", {"Root": group}),
        "policy": _family("tosca.policies", policies),
    }


@cache
def full_names(kind: str) -> dict[str, str]:
    """The full name for each way to write a normative type: `Compute`, `tosca:Compute` or `tosca.nodes.Compute`."""
    names = {name: name for name in normative_types(3)[kind]}
    names |= {other: full for other, full in _OTHER_NAMES.items() if full in names}
    short = {name.split(".", 2)[2]: full for name, full in names.items()}
    short = {name.rpartition(".")[2]: full for name, full in names.items()} | short
    return names | short | {f"tosca:{name}": full for name, full in (names | short).items()}
