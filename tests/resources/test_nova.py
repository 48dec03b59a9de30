"""The rules of Nova's types that need no cloud."""

import base64
import email
import json
import subprocess
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from heat_like.resources.contract import NotYet, Sibling, Step, TryAgain
from heat_like.resources.installed import load_type
from heat_like.resources.openstack.api import Api
from heat_like.resources.openstack.nova import networks, user_data
from heat_like.resources.openstack.nova.keys import generated_keys
from heat_like.resources.openstack.nova.networks import Nic
from heat_like.resources.schema import Map, renamed
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue

SERVER, INSTANCE = "OS::Nova::Server", "AWS::EC2::Instance@openstack"
USUAL = {SERVER: {"image": "i", "flavor": "f"}, INSTANCE: {"ImageId": "i", "InstanceType": "f"}}
AGENT = {"collectors": ["request", "local"], "request": {"metadata_url": "http://127.0.0.1/metadata/x"}}
FROM_VOLUME = {"image": None, "block_device_mapping_v2": [{"volume_id": "v"}]}


def checked(type_name=SERVER, **values):
    properties = load_type(type_name).check_properties(USUAL.get(type_name, {}) | values, faults := [])
    assert faults == []
    return properties


@pytest.mark.parametrize(
    ("type_name", "values", "words"),
    [
        (SERVER, {"image": None}, "needs an image, or a block device"),
        (SERVER, {"image": "", "block_device_mapping_v2": [{"volume_id": "v", "boot_index": -1}]}, "needs an image"),
        (SERVER, {"block_device_mapping": [{"device_name": "vda"}]}, "either a volume_id or a snapshot_id"),
        (SERVER, {"block_device_mapping_v2": [{"image": "i", "swap_size": 1}]}, "exactly one of"),
        (SERVER, FROM_VOLUME | {"block_device_mapping": [{"device_name": "a", "volume_id": "v"}]}, "not both"),
        (SERVER, {"networks": [{"fixed_ip": "10.0.0.1"}]}, "needs a network, a subnet, a port"),
        (SERVER, {"networks": [{"allocate_network": "auto"}, {"network": "n"}]}, "must stand alone"),
        (SERVER, {"networks": [{"port": "p", "fixed_ip": "10.0.0.1"}]}, "both a port and a fixed_ip"),
        (SERVER, {"networks": [{"port": "p"}], "security_groups": ["g"]}, "give the groups to the port"),
        (SERVER, {"networks": [{"port": "p", "port_extra_properties": {}}]}, "not applied to a port that exists"),
        (SERVER, {"metadata": {"key": ["x" * 255]}}, 'the metadata "key" is longer than 255'),
        (SERVER, {"tags": ["a,b"]}, "no comma or slash"),
        (SERVER, {"user_data": "x" * 49150}, "takes 65536 bytes in base64"),
        (SERVER, {"admin_user": "me", "user_data_format": "RAW"}, "no effect on RAW"),
        (SERVER, {"deployment_swift_data": {"container": "c"}}, "not kept in Swift"),
        (INSTANCE, {"NetworkInterfaces": [{"DeviceIndex": 0}]}, "needs a NetworkInterfaceId"),
        (INSTANCE, {"BlockDeviceMappings": [{"DeviceName": "vdb"}]}, "needs an Ebs"),
        ("OS::Nova::ServerGroup", {"policies": []}, "exactly one policy"),
        ("OS::Nova::ServerGroup", {"policies": ["affinity"], "rules": {"max_server_per_host": 2}}, "only anti-"),
        ("OS::Nova::KeyPair", {"name": "x" * 256}, "at most 255"),
    ],
)
def test_properties_that_do_not_go_together(type_name, values, words):
    with pytest.raises(BadValue) as caught:
        load_type(type_name).validate(checked(type_name, **values))
    assert words in caught.value.describe(False)


@pytest.mark.parametrize(
    ("old", "new", "replacing"),
    [
        pytest.param({}, {"flavor": "g", "image": "j", "name": "n"}, [], id="resize and rebuild by default"),
        pytest.param({}, {"flavor": "g", "flavor_update_policy": "REPLACE"}, ["flavor"], id="flavor by policy"),
        pytest.param({}, {"image": UNKNOWN, "image_update_policy": "REPLACE"}, ["image"], id="image by policy"),
        pytest.param({}, {"image_update_policy": "REPLACE"}, [], id="a policy alone changes nothing"),
        pytest.param({}, {"user_data": "x"}, ["user_data"], id="user data by default"),
        pytest.param({}, {"user_data": "x", "user_data_update_policy": "IGNORE"}, [], id="user data ignored"),
        pytest.param({}, {"user_data": "x", "user_data_update_policy": "REBUILD"}, [], id="user data by a rebuild"),
        pytest.param(
            FROM_VOLUME,
            FROM_VOLUME | {"user_data": "x", "user_data_update_policy": "REBUILD"},
            ["user_data"],
            id="a boot volume cannot be rebuilt",
        ),
        pytest.param({}, {"key_name": "k"}, ["key_name"], id="by the schema"),
    ],
)
def test_what_replaces_a_server(old, new, replacing):
    assert load_type(SERVER).replacing_properties(checked(**old), checked(**new)) == replacing


@pytest.mark.parametrize(
    ("old", "new", "displaces", "deletes_first"),
    [
        pytest.param({"networks": [{"network": "n"}]}, None, False, False, id="nothing is exclusive"),
        pytest.param({"networks": [{"port": "p"}]}, None, True, False, id="a port"),
        pytest.param({"networks": [{"network": "n", "fixed_ip": "10.0.0.1"}]}, None, True, False, id="an address"),
        pytest.param({"networks": [{"port": "p"}]}, {"networks": [{"port": UNKNOWN}, UNKNOWN]}, False, False, id="new"),
        pytest.param(FROM_VOLUME, None, False, True, id="a volume"),
        pytest.param(
            FROM_VOLUME, {"block_device_mapping_v2": UNKNOWN, "networks": UNKNOWN}, False, False, id="unknown"
        ),
        pytest.param(
            {"block_device_mapping_v2": [{"volume_id": "v", "delete_on_termination": True}]},
            None,
            False,
            False,
            id="a volume that would go with the old server",
        ),
    ],
)
def test_how_a_server_makes_way(old, new, displaces, deletes_first):
    kind, both = load_type(SERVER), (checked(**old), checked(**new or old))
    assert (kind.displaces(*both), kind.must_delete_first(*both)) == (displaces, deletes_first)


def test_a_server_awaits_subnets_and_for_a_floating_ip_routers():
    kind, nics = load_type(SERVER), [{"uuid": Sibling("net")}, None, {"network": "n", "floating_ip": Sibling("ip")}]
    awaited = list(kind.awaits(renamed(Map("", fields=kind.properties), {"networks": nics})))
    assert awaited == [("subnet of", Sibling("net")), ("subnet of", "n"), "router interface", "router gateway"]


def test_the_most_demanding_entry_chooses_its_port_first():
    ports = [{"id": ip, "network_id": "n", "fixed_ips": [{"ip_address": ip, "subnet_id": "s"}]} for ip in "123"]
    nics = [Nic("n"), Nic("n", fixed_ip="1"), Nic(port="2"), Nic("n", "s"), Nic("other")]
    assert [port and port["id"] for port in networks.paired(nics, ports)] == [None, "1", "2", "3", None]


def test_an_instance_s_lists_become_a_server_s():
    values = {
        "NetworkInterfaces": [
            {"NetworkInterfaceId": "b", "DeviceIndex": "1"},
            {"NetworkInterfaceId": "a", "DeviceIndex": 0},
        ],
        "NovaSchedulerHints": [{"Key": key, "Value": value} for key, value in ("a1", "b2", "a3")],
        "BlockDeviceMappings": [{"DeviceName": "vdb", "Ebs": {"SnapshotId": "s", "VolumeSize": "2"}}],
    }
    native = load_type(INSTANCE).native_properties(checked(INSTANCE, **values))
    assert [entry["port"] for entry in native["networks"]] == ["a", "b"]
    assert native["scheduler_hints"] == {"a": ["1", "3"], "b": "2"}
    assert [{key: value for key, value in one.items() if value} for one in native["block_device_mapping_v2"]] == [
        {"device_name": "vdb", "snapshot_id": "s", "volume_size": 2, "boot_index": -1, "delete_on_termination": True}
    ]


def test_a_faulty_interface_is_told_by_validate_and_does_not_break_a_plan():
    kind = load_type("AWS::EC2::Instance@openstack")
    old = kind.check_properties({"ImageId": "a", "InstanceType": "small"}, [])
    new = old | {"NetworkInterfaces": [{"DeviceIndex": 0}]}
    assert kind.replacing_properties(old, new | {"ImageId": UNKNOWN}) == ["ImageId"]
    with pytest.raises(BadValue, match="NetworkInterfaces or SubnetId: an interface that is a map needs a Network"):
        kind.validate(new)


@pytest.mark.parametrize("user", [None, "0123abcd"], ids=["ssh", "x509"])
def test_generated_keys_belong_together(user):
    public, private = (text.encode() for text in generated_keys(user))
    key = x509.load_pem_x509_certificate(public).public_key() if user else serialization.load_ssh_public_key(public)
    assert key == serialization.load_pem_private_key(private, None).public_key()


def sent(text, form, metadata=None, **values):
    properties = checked(user_data=text, user_data_format=form, **values)
    step = Step("it", "it", properties, prepared={"agent": AGENT, "metadata": metadata or {}})
    return base64.b64decode(user_data.encoded(step)).decode()


def parts_of(text):
    parts = [part for part in email.message_from_string(text).walk() if not part.is_multipart()]
    return {part.get_filename(): (part.get_content_subtype(), part.get_payload(decode=True).decode()) for part in parts}


def test_raw_user_data_is_passed_as_it_is():
    assert sent("é\r\n", "RAW", {"key": 1}) == "é\r\n"


def test_a_script_for_cfntools_is_run_and_logged_with_the_metadata_beside_it(tmp_path):
    parts = parts_of(sent("echo é; exit 3", "HEAT_CFNTOOLS", {"AWS::CloudFormation::Init": {}}, admin_user="me"))
    assert parts["cfn-init-data"] == ("x-cfninitdata", '{"AWS::CloudFormation::Init": {}}')
    assert parts["cloud-config"] == ("cloud-config", 'user: "me"\n')
    (tmp_path / "cfn-userdata").write_text(parts["cfn-userdata"][1])
    runner = parts["run-userdata.sh"][1].replace("/var/lib/heat-cfntools", ".").replace("/var/log", ".")
    assert subprocess.run(["sh", "-c", runner], cwd=tmp_path).returncode == 3
    assert ((tmp_path / "heat-provision.log").read_text(), (tmp_path / "provision-finished").exists()) == ("é\n", True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("", {}, id="none"),
        pytest.param("#!/bin/sh\n", {"userdata": ("x-shellscript", "#!/bin/sh\n")}, id="a script"),
        pytest.param(
            "#cloud-config\n", {"userdata": ("plain", "#cloud-config\n")}, id="cloud-init reads its first line"
        ),
        pytest.param(
            'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/cloud-config\n\na: 1\n--b--\n',
            {None: ("cloud-config", "a: 1")},
            id="the parts of a MIME message",
        ),
    ],
)
def test_software_config_keeps_the_user_s_parts(text, expected):
    parts = parts_of(sent(text, "SOFTWARE_CONFIG"))
    assert json.loads(parts.pop("cfn-init-data")[1]) == {"os-collect-config": AGENT, "deployments": []}
    assert (parts.pop("part-handler.py")[0], parts) == ("part-handler", expected)


@pytest.mark.parametrize(("version", "filesystem"), [("2.2.0", "root"), ("3.0.0", None)])
def test_ignition_gets_the_settings_as_files(version, filesystem):
    config = {"ignition": {"version": version}, "storage": {"files": [{"path": "/own"}]}}
    own, file, _ = json.loads(sent(json.dumps(config), "SOFTWARE_CONFIG"))["storage"]["files"]
    assert (own, file["path"]) == ({"path": "/own"}, "/var/lib/heat-cfntools/cfn-init-data")
    content = json.loads(base64.b64decode(file["contents"]["source"].removeprefix("data:;base64,")))
    assert (content["os-collect-config"], file.get("filesystem")) == (AGENT, filesystem)


class Scripted(Api):
    """Answers each GET from `objects`, by path, and notes all other calls."""

    def __init__(self):
        self.objects, self.changes = {}, []

    def call(self, service, method, path, body=None, **options):
        if method == "GET":
            return self.objects.get(path)
        self.changes.append((method, path, body))
        return {}


@pytest.fixture
def scripted(monkeypatch):
    api = Scripted()
    monkeypatch.setattr("heat_like.resources.openstack.base.connect", lambda login: api)
    return api


def test_user_data_that_outgrows_the_limit_on_its_way_is_never_sent(scripted):
    step = Step("it", "it", checked(image=None), prepared={"config": "hunter2" * 7000, "metadata": {}})
    with pytest.raises(BadValue, match="Nova takes at most 65535") as caught:
        load_type(SERVER).create(step)
    assert ("hunter2" in caught.value.describe(False), scripted.changes) == (False, [])


def test_a_soft_deleted_server_is_deleted_for_good_and_a_failed_delete_is_told(scripted):
    kind, step = load_type(SERVER), Step("it", "it", checked(), physical_id="s")
    scripted.objects["/servers/s"] = {"server": {"id": "s", "status": "SOFT_DELETED"}}
    assert isinstance(kind.poll_delete(step), NotYet)
    assert scripted.changes == [("POST", "/servers/s/action", {"forceDelete": None})]
    scripted.objects["/servers/s"] = {"server": {"id": "s", "status": "ERROR", "fault": {"message": "stuck"}}}
    with pytest.raises(TryAgain, match="went to status ERROR: stuck"):
        kind.poll_delete(step)


def test_a_delete_lasts_until_nova_no_longer_shows_the_server(scripted):
    kind, step = load_type(SERVER), Step("it", "it", checked(), physical_id="s")
    scripted.objects["/servers/s"] = {"server": {"id": "s", "status": "DELETED"}}
    assert isinstance(kind.poll_delete(step), NotYet)
    scripted.objects = {"/ports": {"ports": []}}
    assert not isinstance(kind.poll_delete(step), NotYet)


def test_an_adopted_server_claims_the_ports_that_heat_made(scripted):
    exported = {"internal_ports": json.dumps([{"id": "free"}, {"id": "moved"}, {"id": "gone"}])}
    kind, step = load_type(SERVER), Step("it", "it", checked(), physical_id="s", data=exported)
    step.data = kind.adopt(step, {}).data
    scripted.objects = {f"/ports/{key}": {"port": {"device_id": user}} for key, user in (("free", ""), ("moved", "t"))}
    kind.delete(step)
    assert scripted.changes == [("PUT", "/ports/free", {"port": {"description": "heat-like:s"}})]


def test_only_a_server_for_software_config_has_deployments_in_its_metadata():
    engine = SimpleNamespace(url=lambda purpose: AGENT["request"]["metadata_url"], server_configs=lambda server: [])
    steps = [Step("it", "it", checked(user_data_format=form), engine=engine) for form in ("RAW", "SOFTWARE_CONFIG")]
    assert list(map(load_type(SERVER).metadata, steps)) == [{}, {"deployments": [], "os-collect-config": AGENT}]
