import json

from heat_like.resources.openstack.api import COMPUTE, PROJECTS, SERVERS, VOLUME, VOLUME_TYPES, VOLUMES
from tests.clouds.contract import Case
from tests.support import wait_for

SERVER = {
    "type": "OS::Nova::Server",
    "properties": {"image": "test-image", "flavor": "m1.tiny", "networks": [{"allocate_network": "none"}]},
}


def template(outputs=None, **resources):
    outputs = {name: {"value": value} for name, value in (outputs or {}).items()}
    return json.dumps({"heat_template_version": "wallaby", "resources": resources, "outputs": outputs})


def volume(**properties):
    return {"type": "OS::Cinder::Volume", "properties": {"size": 1, **properties}}


def volume_type(name, **properties):
    return {"type": "OS::Cinder::VolumeType", "properties": {"name": name, **properties}}


def servers_of(cloud, volume_id):
    return [one["server_id"] for one in cloud.api.get(VOLUMES, volume_id)["attachments"]]


def detach(cloud, volume_id):
    [server_id] = servers_of(cloud, volume_id)
    cloud.api.call(COMPUTE, "DELETE", path := SERVERS.path_of(server_id, "os-volume_attachments", volume_id))
    wait_for(lambda: cloud.api.call(COMPUTE, "GET", path, missing_ok=True) is None, 120)


def overwrite_metadata(cloud, volume_id):
    cloud.api.update(VOLUMES, volume_id, {"metadata": {"other": "1"}})


def verify_volume(cloud, volume_id, properties):
    found = cloud.api.get(VOLUMES, volume_id)
    assert [found[key] for key in ("name", "description", "size")] == [
        properties[key] for key in ("name", "description", "size")
    ]
    assert found["volume_type"] == f"{properties['volume_type']['get_resource']}-{cloud.unique}"
    metadata = {key: str(value) for key, value in properties["metadata"].items()}
    assert found["metadata"] == metadata | {"readonly": str(properties["read_only"])}


def verify_aws_volume(cloud, volume_id, properties):
    found = cloud.api.get(VOLUMES, volume_id)
    assert (found["size"], found["description"]) == (int(properties["Size"]), None)
    assert found["metadata"] == {tag["Key"]: tag["Value"] for tag in properties["Tags"]}


def verify_attachment(cloud, volume_id, properties):
    [server_id] = servers_of(cloud, volume_id)
    server = properties.get("instance_uuid") or properties["InstanceId"]
    assert f"-{server['get_resource']}-" in cloud.api.get(SERVERS, server_id)["name"]


def verify_type(cloud, type_id, properties):
    found = cloud.api.get(VOLUME_TYPES, type_id)
    assert (found["name"], found["description"] or None) == (properties["name"], properties["description"])
    assert (found["extra_specs"], found["is_public"]) == (properties["metadata"], False)
    access = cloud.api.call(VOLUME, "GET", VOLUME_TYPES.path_of(type_id, "os-volume-type-access"))["volume_type_access"]
    assert [cloud.api.get(PROJECTS, one["project_id"])["name"] for one in access] == properties["projects"]


CASES = [
    Case(
        "OS::Cinder::Volume",
        {
            "name": "data & more",
            "description": "mine",
            "size": 1,
            "metadata": {"a": 1},
            "read_only": True,
            "volume_type": {"get_resource": "slow"},
        },
        changes={
            "name": "renamed",
            "description": None,
            "size": 2,
            "metadata": {"b": "2"},
            "read_only": False,
            "volume_type": {"get_resource": "fast"},
        },
        around={"slow": volume_type("slow-{unique}"), "fast": volume_type("fast-{unique}")},
        tamper=overwrite_metadata,
        drifted="metadata",
        verify=verify_volume,
    ),
    Case(
        "OS::Cinder::VolumeAttachment",
        {"instance_uuid": {"get_resource": "one"}, "volume_id": {"get_resource": "disk"}},
        changes={"instance_uuid": {"get_resource": "two"}, "mountpoint": "/dev/vdc"},
        around={"one": SERVER, "two": SERVER, "disk": volume()},
        tamper=detach,
        drifted=None,
        verify=verify_attachment,
    ),
    Case(
        "OS::Cinder::VolumeType",
        {
            "name": "type-{unique}",
            "description": "mine",
            "metadata": {"a": "1", "b:c": "2"},
            "is_public": False,
            "projects": ["demo"],
        },
        changes={"name": "new-{unique}", "description": None, "metadata": {"a": "3"}, "projects": ["tests-{unique}"]},
        tamper=lambda cloud, type_id: cloud.api.call(
            VOLUME,
            "POST",
            VOLUME_TYPES.path_of(type_id, "action"),
            {"removeProjectAccess": {"project": cloud.project_id}},
        ),
        drifted="projects",
        verify=verify_type,
    ),
    Case(
        "AWS::EC2::Volume",
        {"AvailabilityZone": "nova", "Size": "1", "Tags": [{"Key": "Usage", "Value": "wiki"}]},
        changes={"Size": 2, "Tags": []},
        tamper=overwrite_metadata,
        drifted="Tags",
        verify=verify_aws_volume,
    ),
    Case(
        "AWS::EC2::VolumeAttachment",
        {"InstanceId": {"get_resource": "one"}, "VolumeId": {"get_resource": "disk"}, "Device": "/dev/vdb"},
        changes={"Device": "/dev/vdc"},
        around={"one": SERVER, "disk": volume()},
        tamper=detach,
        drifted=None,
        verify=verify_attachment,
    ),
]
