import uuid

from heat_like.resources.openstack.api import IMAGES
from tests.clouds.openstack.cinder_cases import template
from tests.clouds.openstack.cloud import seeded
from tests.clouds.openstack.glance_cases import LOCATION, with_downloads
from tests.clouds.suite import drift_of


def image(**properties):
    properties = {"location": LOCATION, "disk_format": "raw", "container_format": "bare", **properties}
    return template(image={"type": "OS::Glance::WebImage", "properties": properties})


def test_a_refused_download_leaves_nothing(openstack_cloud, engine):
    before = openstack_cloud.listing()
    assert engine.create(image(protected=True)) == "CREATE_FAILED"
    assert "Unknown import method name 'web-download'" in engine.reason()
    assert (openstack_cloud.listing(), bool(engine.ids()["image"])) == (before, False)


def test_a_failed_import_is_explained_and_leaves_nothing(openstack_cloud, engine, monkeypatch):
    before = openstack_cloud.listing()
    with with_downloads(openstack_cloud, monkeypatch):
        assert engine.create(image(disk_format="qcow2")) == "CREATE_FAILED"
    assert "Glance could not import the image: Task failed" in engine.reason()
    assert openstack_cloud.listing() == before


def test_a_members_protected_image_stays_until_the_template_lets_go(openstack_cloud, engine, monkeypatch):
    api, image_id = openstack_cloud.api, str(uuid.uuid4())
    monkeypatch.setattr(openstack_cloud, "config", seeded("demo"))
    with with_downloads(openstack_cloud, monkeypatch):
        status = engine.create(image(id=image_id, protected=True, visibility="shared", members=["friend"]))
        assert (status, engine.ids(), drift_of(engine)) == ("CREATE_COMPLETE", {"image": image_id}, {})
        assert (engine.update(template()), "protected" in engine.reason()) == ("UPDATE_FAILED", True)
        assert engine.update(image(id=image_id)) == "UPDATE_COMPLETE", engine.reason()
        assert engine.update(image(id=image_id, visibility="shared", members=[])) == "UPDATE_COMPLETE"
        assert (drift_of(engine), api.get(IMAGES, image_id)["tags"]) == ({}, [])
        assert (engine.delete(), api.get(IMAGES, image_id)) == ("DELETE_COMPLETE", None)
