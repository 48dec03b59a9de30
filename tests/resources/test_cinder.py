"""What the types of Cinder, Glance and Keystone refuse without a cloud, and how a look-alike maps."""

import json

import pytest

from heat_like.resources.contract import Observation, ResourceType, Sibling, Step
from heat_like.resources.installed import load_type
from heat_like.resources.openstack.lookalikes.mapping import From, LookAlike, as_key_values, as_map, key_values
from heat_like.resources.schema import Integer, List, Map, String
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue

VOLUME, WEB_IMAGE = "OS::Cinder::Volume", "OS::Glance::WebImage"
IMAGE = {"location": "https://images.invalid/a", "disk_format": "raw", "container_format": "bare"}


@pytest.mark.parametrize(
    ("type_name", "properties", "expected"),
    [
        (VOLUME, {"image": "a"}, "it needs a size"),
        (VOLUME, {"imageRef": "a", "snapshot_id": "b"}, "a volume has one source, not image and snapshot_id"),
        (VOLUME, {"size": 0}, "0 is below the minimum of 1"),
        ("OS::Cinder::VolumeType", {"name": "a", "projects": ["b"]}, "set is_public to false"),
        ("AWS::EC2::Volume", {"AvailabilityZone": "a"}, "it needs a Size or a SnapshotId"),
        ("AWS::EC2::VolumeAttachment", {"InstanceId": "a", "VolumeId": "b", "Device": "/dev/vda"}, "/dev/vdb to"),
        (WEB_IMAGE, IMAGE | {"container_format": "ami"}, "needs the same disk_format"),
        (WEB_IMAGE, IMAGE | {"members": ["a"]}, "whose visibility is shared"),
        (WEB_IMAGE, IMAGE | {"kernel_id": "a"}, 'kernel_id: "a" is not the id of an image'),
        (WEB_IMAGE, IMAGE | {"extra_properties": {"visibility": "public"}}, "is also set as a property"),
        ("OS::Keystone::Group", {"roles": [{"role": "a"}]}, "needs either a project or a domain"),
        ("OS::Keystone::User", {"roles": [{"role": "a", "project": "b", "domain": "c"}]}, "needs either"),
        ("OS::Keystone::User", {"password": 12.5}, "it must be text, not a number: quote it"),
    ],
)
def test_properties_that_are_refused(errors, type_name, properties, expected):
    resources = {"it": {"type": type_name, "properties": properties}}
    [error] = errors(json.dumps({"heat_template_version": "wallaby", "resources": resources}), offline=True)
    assert expected in error


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        pytest.param({"image": "", "scheduler_hints": {}, "multiattach": False}, [], id="empty is as good as unset"),
        pytest.param({"image": "a", "size": 2}, ["image"], id="another source"),
        pytest.param({"availability_zone": UNKNOWN}, ["availability_zone"], id="unknown"),
    ],
)
def test_what_replaces_a_volume(new, expected):
    assert load_type(VOLUME).replacing_properties({"size": 1}, new) == expected


class Native(ResourceType):
    properties = {
        "count": Integer("", maximum=9),
        "labels": Map("", default={}, updatable=True),
        "peers": List("", updatable=True),
        "style": String(""),
    }
    safe_to_repeat = True

    def create(self, step):
        return step

    def awaits(self, properties):
        return properties["peers"] or ()

    def observe(self, step):
        return Observation({"count": step.properties["count"], "labels": {"new": "1"}, "style": "other"}, "broken")


class Alike(LookAlike):
    native = Native()
    properties = {"Count": String("", updatable=True), "Tags": key_values("", updatable=True), "Peer": String("")}
    mapped = {
        "count": From("Count"),
        "labels": From("Tags", forth=as_map, back=as_key_values),
        "peers": From("Peer", forth=lambda peer: [peer]),
        "style": From(forth=lambda: "aws"),
    }


OWN = {"Count": "3", "Tags": None, "Peer": "a"}


def test_a_look_alike_hands_its_native_checked_properties():
    step = Alike().create(Step("it", "", OWN, {"Peer": True}, previous=OWN | {"Count": "many"}))
    assert step.properties == {"count": 3, "labels": {}, "peers": ["a"], "style": "aws"}
    assert (step.previous["count"], step.secrecy, Alike.safe_to_repeat) == ("many", {"peers": True}, True)


def test_a_look_alike_speaks_in_its_own_names():
    tags = [{"Key": "new", "Value": "1"}]
    assert Alike().observe(Step("it", "", OWN)) == Observation({"Count": "3", "Tags": tags}, "broken")
    assert Alike().replacing_properties(OWN, {"Count": "4", "Tags": [UNKNOWN], "Peer": UNKNOWN}) == ["Count", "Peer"]
    with pytest.raises(BadValue, match=r"Count: .* above the maximum"):
        Alike().validate(OWN | {"Count": "10"})


def test_a_look_alike_awaits_whatever_shape_its_values_have():
    assert Alike().awaits({"Tags": Sibling("b"), "Peer": Sibling("a")}) == [Sibling("a")]


def test_a_look_alike_passes_on_the_whole_contract():
    methods = {name for name, value in vars(ResourceType).items() if callable(value)}
    assert methods - set(vars(LookAlike)) == {"check_properties"}
