import json
import uuid

from heat_like.resources.openstack.api import COMPUTE, SERVERS, SNAPSHOTS, VOLUME, VOLUME_TYPES, VOLUMES
from tests.clouds.openstack.cinder_cases import SERVER, servers_of, template, volume, volume_type
from tests.clouds.openstack.glance_cases import shimmed
from tests.clouds.suite import drift_of
from tests.support import wait_for

CONVERGE = {"existing": True, "converge": True}


def attachment(server="server", disk="disk"):
    properties = {"instance_uuid": {"get_resource": server}, "volume_id": {"get_resource": disk}}
    return {"type": "OS::Cinder::VolumeAttachment", "properties": properties}


def act(cloud, volume_id, action, **fields):
    cloud.api.call(VOLUME, "POST", VOLUMES.path_of(volume_id, "action"), {action: fields})


def settled(cloud, kind, object_id, status):
    wait_for(lambda: (cloud.api.get(kind, object_id) or {}).get("status") == status, 120)


def test_a_member_changes_an_attached_volume_and_replaces_it(cloud, engine, monkeypatch):
    monkeypatch.setenv("OS_CLOUD", "demo")

    def stack(**properties):
        outputs = {"all": {"get_attr": ["disk"]}}
        return template(outputs, server=SERVER, disk=volume(**properties), link=attachment())

    assert engine.create(stack(metadata={"a": "b"})) == "CREATE_COMPLETE", engine.reason()
    ids = engine.ids()
    assert ids["link"] == ids["disk"]
    assert engine.update(stack(size=2)) == "UPDATE_COMPLETE", engine.reason()
    assert engine.update(stack(size=2, read_only=True)) == "UPDATE_COMPLETE", engine.reason()
    assert (engine.ids(), servers_of(cloud, ids["disk"]), drift_of(engine)) == (ids, [ids["server"]], {})
    attributes = engine.outputs()["all"]
    assert json.loads(attributes["metadata"]) == attributes["metadata_values"] == {"readonly": "True"}
    assert [one["server_id"] for one in attributes["attachments_list"]] == [ids["server"]]
    names = ("size", "status", "snapshot_id", "bootable", "encrypted", "display_description")
    assert [attributes[name] for name in names] == ["2", "in-use", "None", "false", "False", None]

    assert engine.update(stack(imageRef="test-image")) == "UPDATE_COMPLETE", engine.reason()
    assert engine.ids()["link"] == (new := engine.ids()["disk"]) != ids["disk"]
    assert (servers_of(cloud, new), cloud.api.get(VOLUMES, ids["disk"])) == ([ids["server"]], None)
    assert engine.outputs()["all"]["bootable"] == "true"
    assert engine.delete() == "DELETE_COMPLETE", engine.reason()


def test_a_suspended_server_gives_up_its_volume(cloud, engine):
    engine.create(template(server=SERVER, disk=volume(), link=attachment()))
    assert engine.act("SUSPEND") == "SUSPEND_COMPLETE", engine.reason()
    assert engine.delete() == "DELETE_COMPLETE", engine.reason()


def test_no_failure_or_drift_replaces_a_volume(cloud, engine):
    elsewhere = volume_type(f"elsewhere-{cloud.unique}", metadata={"volume_backend_name": "none"})

    def update(**properties):
        return engine.update(template(disk=volume(**properties), elsewhere=elsewhere))

    engine.create(template(disk=volume(size=2), elsewhere=elsewhere))
    disk = engine.ids()["disk"]
    assert update(size=1) == "UPDATE_FAILED"
    assert "a volume cannot shrink: it has 2 GiB, and the template asks for 1" in engine.reason()
    assert update(size=2, volume_type={"get_resource": "elsewhere"}) == "UPDATE_FAILED"
    assert "could not change its type from __DEFAULT__" in engine.reason()
    assert update(size=2_000_000) == "UPDATE_FAILED"
    assert "could not extend it to 2000000 GiB" in engine.reason()
    assert update(size=2) == "UPDATE_COMPLETE", engine.reason()

    act(cloud, disk, "os-extend", new_size=3)
    settled(cloud, VOLUMES, disk, "available")
    assert drift_of(engine)["disk"]["differences"] == [{"property": "size", "expected": 2, "actual": 3}]
    assert (engine.update(options=CONVERGE), "cannot shrink" in engine.reason()) == ("UPDATE_FAILED", True)

    act(cloud, disk, "os-reset_status", status="error")
    assert (update(size=3), "have its state reset" in engine.reason()) == ("UPDATE_FAILED", True)
    act(cloud, disk, "os-reset_status", status="available")
    assert (update(size=3), engine.ids()["disk"]) == ("UPDATE_COMPLETE", disk)
    act(cloud, disk, "os-reset_status", status="error")
    assert drift_of(engine)["disk"]["drift_status"] == "BROKEN"
    assert (engine.update(options=CONVERGE), engine.ids()["disk"]) == ("UPDATE_FAILED", disk)
    assert (engine.act("CHECK"), "the volume is in status error" in engine.reason()) == ("CHECK_FAILED", True)


def test_cinder_says_why_it_made_no_volume(cloud, engine):
    assert engine.create(template(disk=volume(size=2_000_000))) == "CREATE_FAILED"
    assert "Could not find any available weighted backend" in engine.reason()
    assert engine.update(template(disk=volume(multiattach=True))) == "UPDATE_FAILED"
    assert "multiattach parameter has been removed" in engine.reason()


def test_copies_have_the_size_of_their_source(cloud, engine):
    engine.create(template(disk=volume(size=2)))
    disk = engine.ids()["disk"]
    snapshot = cloud.api.create(SNAPSHOTS, {"volume_id": disk, "name": "yesterday"})["id"]
    try:
        settled(cloud, SNAPSHOTS, snapshot, "available")
        copies = {
            "clone": volume(size=None, source_volid={"get_resource": "disk"}),
            "restored": volume(size=None, snapshot_id="yesterday"),
        }
        assert engine.update(template(disk=volume(size=2), **copies)) == "UPDATE_COMPLETE", engine.reason()
        clone, restored = (cloud.api.get(VOLUMES, engine.ids()[name]) for name in copies)
        assert (clone["size"], clone["source_volid"], restored["size"], restored["snapshot_id"]) == (
            2,
            disk,
            2,
            snapshot,
        )
        assert drift_of(engine) == {}
        assert (engine.delete(), "have snapshots" in engine.reason()) == ("DELETE_FAILED", True)
    finally:
        cloud.api.delete(SNAPSHOTS, snapshot)
        settled(cloud, SNAPSHOTS, snapshot, None)


def test_a_backup_is_restored_only_when_the_template_names_another(cloud, engine, monkeypatch):
    """The test cloud has no backup service: a shim plays it, and refuses one backup."""
    first, second, refused = (str(uuid.uuid4()) for _ in range(3))
    restores = []

    def play_backups(method, path, body):
        if path.endswith("/volumes") and method == "POST":
            assert body["OS-SCH-HNT:scheduler_hints"] == {"hint": "kept"}
            restores.append(body["volume"].pop("backup_id"))
        elif path.endswith(f"{refused}/restore"):
            return 400, {"badRequest": {"message": "Invalid backup"}}
        elif path.endswith("/restore"):
            assert cloud.api.get(VOLUMES, body["restore"]["volume_id"])["status"] == "available"
            restores.append(path.split("/")[-2])
            return 202, {}
        elif "/backups/" in path:
            return 200, {"backup": {"id": path.split("/")[-1]}}
        return None

    def stack(backup):
        disk = volume(backup_id=backup, scheduler_hints={"hint": "kept"})
        return template(server=SERVER, disk=disk, link=attachment())

    with shimmed(cloud, monkeypatch, VOLUME, play_backups):
        try:
            assert engine.create(stack(first)) == "CREATE_COMPLETE", engine.reason()
            ids = engine.ids()
            assert (engine.update(stack(refused)), "Invalid backup" in engine.reason()) == ("UPDATE_FAILED", True)
            assert servers_of(cloud, ids["disk"]) == [ids["server"]]
            assert (engine.update(stack(first)), restores) == ("UPDATE_COMPLETE", [first])
            assert (engine.update(stack(second)), restores) == ("UPDATE_COMPLETE", [first, second])
            assert (engine.ids(), servers_of(cloud, ids["disk"])) == (ids, [ids["server"]])
        finally:
            engine.delete()


def test_an_attachment_is_never_taken_over_but_can_be_adopted(cloud, engine):
    parts = {"server": SERVER, "other": SERVER, "disk": volume()}
    engine.create(template(**parts))
    ids = engine.ids()
    body = {"volumeAttachment": {"volumeId": ids["disk"]}}
    cloud.api.call(COMPUTE, "POST", SERVERS.path_of(ids["server"], "os-volume_attachments"), body)
    settled(cloud, VOLUMES, ids["disk"], "in-use")
    assert engine.update(template(**parts, link=attachment())) == "UPDATE_FAILED"
    assert f"is already attached to the server {ids['server']}" in engine.reason()
    assert engine.update(template(**parts)) == "UPDATE_COMPLETE"
    assert servers_of(cloud, ids["disk"]) == [ids["server"]]

    data = engine.client.abandon_stack(engine.id)["data"]
    engine.wait()
    data["template"] = json.loads(template(**parts, link=attachment()))
    data["resources"]["link"] = {"resource_id": ids["disk"], "type": "OS::Cinder::VolumeAttachment"}
    data["resources"]["disk"]["resource_data"] = {}
    engine.id = engine.client.adopt_stack("adopted", data, {})["id"]
    assert (engine.wait(), drift_of(engine)) == ("ADOPT_COMPLETE", {}), engine.reason()
    assert engine.update(template(**parts, link=attachment("other"))) == "UPDATE_COMPLETE", engine.reason()
    assert servers_of(cloud, ids["disk"]) == [ids["other"]]


def test_an_aws_volume_refuses_to_move(cloud, engine):
    def stack(zone):
        return template(disk={"type": "AWS::EC2::Volume", "properties": {"Size": 1, "AvailabilityZone": zone}})

    engine.create(stack("nova"))
    ids = engine.ids()
    for _ in range(2):
        assert engine.update(stack("other")) == "UPDATE_FAILED"
        assert "AvailabilityZone cannot change" in engine.reason()
    assert (engine.update(stack("nova")), engine.ids()) == ("UPDATE_COMPLETE", ids)


def test_a_type_keeps_its_name_to_itself_and_forgets_its_projects(cloud, engine):
    name = f"type-{cloud.unique}"
    engine.create(template(first=volume_type(name, is_public=False, projects=["demo"])))
    first = engine.ids()["first"]
    assert engine.update(template(first=volume_type(name), second=volume_type(name))) == "UPDATE_FAILED"
    assert f"{name} already exists" in engine.reason()
    assert engine.update(template(first=volume_type(name))) == "UPDATE_COMPLETE", engine.reason()
    assert cloud.api.get(VOLUME_TYPES, first)["is_public"]
    assert engine.update(template(first=volume_type(name, is_public=False))) == "UPDATE_COMPLETE"
    assert (engine.ids(), drift_of(engine)) == ({"first": first}, {})
