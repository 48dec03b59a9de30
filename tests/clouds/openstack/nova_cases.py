from heat_like.resources.openstack.api import COMPUTE, FLAVORS, KEY_PAIRS, PORTS, SERVER_GROUPS, SERVERS
from tests.clouds.contract import Case


def set_metadata(cloud, server_id):
    cloud.api.call(COMPUTE, "PUT", f"/servers/{server_id}/metadata", {"metadata": {"by": "hand"}})


def verify_server(cloud, server_id, properties):
    server = cloud.api.get(SERVERS, server_id)
    assert (server["status"], server["name"], server["tags"]) == ("ACTIVE", properties["name"], properties["tags"])
    assert (server["flavor"]["original_name"], server["metadata"]) == (properties["flavor"], properties["metadata"])
    assert len(list(cloud.api.list(PORTS, device_id=server_id))) == len(properties["networks"])


def verify_instance(cloud, server_id, properties):
    server = cloud.api.get(SERVERS, server_id)
    assert (server["status"], server["tags"], list(server["addresses"])) == ("ACTIVE", [], ["instances"])
    assert server["metadata"] == {tag["Key"]: tag["Value"] for tag in properties["Tags"]}


def verify_key_pair(cloud, name, properties):
    assert (name, cloud.api.get(KEY_PAIRS, name)["type"]) == (properties["name"], properties.get("type", "ssh"))


def verify_flavor(cloud, flavor_id, properties):
    flavor = cloud.api.get(FLAVORS, flavor_id)
    assert (flavor["ram"], flavor["description"]) == (properties["ram"], None)
    assert flavor["extra_specs"] == {key: str(value) for key, value in properties["extra_specs"].items()}
    admitted = cloud.api.call(COMPUTE, "GET", f"/flavors/{flavor_id}/os-flavor-access")["flavor_access"]
    assert [access["tenant_id"] == cloud.project_id for access in admitted] == ["tenants" not in properties]


def verify_group(cloud, group_id, properties):
    group = cloud.api.get(SERVER_GROUPS, group_id)
    assert ([group["policy"]], group["rules"]) == (properties["policies"], properties["rules"] or {})
    assert group["name"] == properties.get("name", group["name"])


OWN_PORT = {"network": "public", "port_extra_properties": {"allowed_address_pairs": [{"ip_address": "192.0.2.9"}]}}

CASES = [
    Case(
        "OS::Nova::Server",
        {
            "name": "before",
            "image": "test-image",
            "flavor": "m1.tiny",
            "networks": [OWN_PORT],
            "metadata": {"role": "web", "gone": "soon"},
            "tags": ["one"],
        },
        {
            "name": "after",
            "flavor": "m1.small",
            "networks": [OWN_PORT, {"network": "public"}],
            "metadata": {"role": "db"},
            "tags": ["two"],
        },
        set_metadata,
        "metadata",
        verify=verify_server,
    ),
    Case(
        "AWS::EC2::Instance",
        {
            "ImageId": "test-image",
            "InstanceType": "m1.tiny",
            "SubnetId": {"get_resource": "subnet"},
            "Tags": [{"Key": "role", "Value": "web"}],
        },
        {"Tags": [{"Key": "role", "Value": "db"}]},
        set_metadata,
        "Tags",
        around={
            "net": {"type": "OS::Neutron::Net", "properties": {"name": "instances"}},
            "subnet": {
                "type": "OS::Neutron::Subnet",
                "properties": {"network": {"get_resource": "net"}, "cidr": "10.7.0.0/24"},
            },
        },
        verify=verify_instance,
    ),
    Case(
        "OS::Nova::KeyPair",
        {"name": "key-{unique}", "save_private_key": True},
        {"type": "x509"},
        lambda cloud, name: cloud.api.delete(KEY_PAIRS, name),
        None,
        verify=verify_key_pair,
        is_replaced=True,
    ),
    Case(
        "OS::Nova::Flavor",
        {"ram": 64, "vcpus": 1, "is_public": False, "extra_specs": {"hw:cpu_cores": 1, "gone": "soon"}},
        {"extra_specs": {"hw:cpu_cores": 2}, "tenants": ["demo"]},
        lambda cloud, flavor_id: cloud.api.call(COMPUTE, "DELETE", f"/flavors/{flavor_id}/os-extra_specs/hw:cpu_cores"),
        "extra_specs",
        verify=verify_flavor,
    ),
    Case(
        "OS::Nova::ServerGroup",
        {"name": "apart", "policies": ["anti-affinity"], "rules": {"max_server_per_host": 2}},
        {"policies": ["soft-affinity"], "rules": None},
        lambda cloud, group_id: cloud.api.delete(SERVER_GROUPS, group_id),
        None,
        verify=verify_group,
        is_replaced=True,
    ),
]
