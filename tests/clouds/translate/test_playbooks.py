"""The exported playbooks under a real ansible-playbook, from the folder $HEAT_LIKE_TEST_ANSIBLE."""

import getpass
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from heat_like.resources.openstack import api as apis
from tests.clouds.translate import shop
from tests.sshd import running_sshd
from tests.support import SHARED, require, tosca, wait_for

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJm0dC0Zk0F3sUzN3bXhQ3n0t7Yy1xk6o9uVb2m4cQeP tests"
SYSTEMS = {"openstack": "test", "amazon": "ubuntu", "kubernetes": "ubuntu"}
CLOUDS = ["openstack", "amazon"]
HOSTILE = '{{ 6 * 7 }} {% if %} {# c #} it\'s "é" (a+)'
IDS = Path("id_vars_demo.yaml")


class Playbooks:
    def __init__(self, cli, program):
        self.cli, self.program, self.said = cli, program, ""

    def export(self, template, provider, *flags, files=None):
        for name, text in {"app.yaml": template, "key.pub": KEY, **(files or {})}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        Path("plays").mkdir(exist_ok=True)
        flags = ("--provider", provider, "--cluster-name", "demo", "--public-key-path", "key.pub", *flags)
        for name, more in (("create", []), ("delete", ["--delete"])):
            result = self.cli("translate", "app.yaml", *flags, *more, "--output-file", f"plays/{name}.yaml")
            assert result.status == 0, result.err

    def run(self, *arguments, fails=False):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        ran = subprocess.run([self.program, *arguments], text=True, **streams)
        self.said = ran.stdout
        if bool(ran.returncode) != fails:
            faults = [part for part in self.said.split("\nTASK ") if re.search("fatal:|failed:|ERROR", part)]
            pytest.fail("\n".join(faults) or self.said)

    def create(self, fails=False, **inputs):
        """Gives the names of the tasks that have changed something."""
        self.run("plays/create.yaml", *(f"-e{name}={value}" for name, value in inputs.items()), fails=fails)
        return self._changed()

    def delete(self):
        self.run("plays/delete.yaml")
        assert not IDS.exists()
        return self._changed()

    def _changed(self):
        tasks = [part for part in self.said.split("\nTASK [") if "\nchanged: " in part]
        assert f" changed={len(tasks)} " in self.said
        return [part.partition("]")[0].removesuffix(": wait") for part in tasks]

    @property
    def outputs(self):
        return yaml.safe_load(IDS.read_text())["outputs"]

    @property
    def steps(self):
        return yaml.safe_load(IDS.read_text())["steps"]


@pytest.fixture
def playbooks(cli, monkeypatch):
    folder = os.environ.get("HEAT_LIKE_TEST_ANSIBLE")
    require(folder, "needs the package ansible and the clouds' clients: HEAT_LIKE_TEST_ANSIBLE is not set")
    monkeypatch.setenv("ANSIBLE_GATHERING", "explicit")
    return Playbooks(cli, shutil.which("ansible-playbook", path=folder))


@pytest.fixture
def on(use_cloud, playbooks, monkeypatch, tmp_path):
    """Gives a cloud, which must end as it began."""
    used = []

    def use(provider):
        used.append((cloud := use_cloud(provider), cloud.listing()))
        if provider == "openstack":
            act_as_member(cloud, monkeypatch, tmp_path)
        return cloud

    yield use
    if IDS.exists():
        playbooks.delete()
    for cloud, before in used:
        assert cloud.listing() == before


def act_as_member(cloud, monkeypatch, folder):
    """An admin sees the names of all projects, and would find them taken."""
    identity, user = cloud.connection.identity, cloud.connection.current_user_id
    made = identity.create_application_credential(user, folder.name, roles=[{"name": "member"}])
    login = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    own = {"auth_type": "v3applicationcredential", "auth": login | {"auth_url": cloud.config["auth"]["auth_url"]}}
    config = {"own": cloud.config | own, "admin": cloud.config}
    (path := folder / "clouds.yaml").write_text(yaml.safe_dump({"clouds": config}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(path))


def remove_server(cloud, server_id):
    if cloud.provider == "amazon":
        cloud.ec2.terminate_instances(InstanceIds=[server_id])
    else:
        cloud.api.delete(apis.SERVERS, server_id)
        wait_for(lambda: cloud.api.get(apis.SERVERS, server_id) is None)


@pytest.mark.parametrize("provider", SYSTEMS)
def test_the_example_is_created_once_and_deleted(provider, on, playbooks):
    cloud = on(provider)
    playbooks.export(shop.SHOP.read_text(), provider)
    playbooks.create(system=SYSTEMS[provider])
    database, web = shop.check(cloud)
    assert playbooks.outputs == {"database_address": database, "shop_url": f"http://{web}:8080"}
    kept = IDS.read_text()
    assert (playbooks.create(system=SYSTEMS[provider], shop_port=8080), IDS.read_text()) == ([], kept)
    assert playbooks.delete() != []
    assert playbooks.delete() == []
    if provider == "kubernetes":
        IDS.write_text(kept)
        assert playbooks.delete() == []


def test_clounis_templates_pass_the_syntax_check(playbooks, cli, monkeypatch, tmp_path):
    require((corpus := SHARED / "corpora" / "clouni").is_dir(), "needs Clouni's templates")
    monkeypatch.chdir(corpus)
    for path in sorted(corpus.glob("t*.yaml")):
        named = [name for name in SYSTEMS if name in path.stem]
        for provider in named or CLOUDS[: 1 if "network-and-server" in path.stem else 2]:
            for flags in ([], ["--delete"]):
                target = ["--output-file", tmp_path / f"{provider}{len(flags)}-{path.name}"]
                assert (
                    cli("translate", path, "--provider", provider, "--cluster-name", "c", *target, *flags).status == 0
                )
    playbooks.run("--syntax-check", *(written := list(tmp_path.glob("*-t*.yaml"))))
    assert playbooks.said.count("\nplaybook: ") == len(written) > 30


SCALED = tosca(f"""
    topology_template:
      inputs:
        system: {{type: string}}
      node_templates:
        inside: {{type: Network, properties: {{cidr: 10.7.0.0/24}}}}
        web:
          type: Compute
          properties: {{networks: {{private: {{network_name: inside}}}}, meta: {json.dumps(HOSTILE)}}}
          capabilities:
            host: {{properties: {{disk_size: 1 GB}}}}
            os: {{properties: {{type: {{get_input: system}}}}}}
            scalable: {{properties: {{default_instances: 2}}}}
      outputs:
        public: {{value: {{get_attribute: [web, public_address]}}}}
""")


@pytest.mark.parametrize("provider", CLOUDS)
def test_scaled_servers_get_public_addresses(provider, on, playbooks):
    cloud = on(provider)
    playbooks.export(SCALED, provider)
    playbooks.create(system=SYSTEMS[provider])
    assert (set(playbooks.outputs["public"]), len(shop.public_addresses(cloud))) == (shop.public_addresses(cloud), 2)
    if provider == "amazon":
        assert {"Key": "metadata", "Value": HOSTILE} in cloud.instance(playbooks.steps["web_instance"]["id"])["Tags"]
    else:
        assert cloud.api.get(apis.SERVERS, playbooks.steps["web_server"]["id"])["metadata"] == {"meta": HOSTILE}
    assert playbooks.create(system=SYSTEMS[provider]) == []
    kept = IDS.read_text()
    playbooks.delete()
    IDS.write_text(kept)
    assert playbooks.delete() == []


@pytest.mark.parametrize("provider", CLOUDS)
def test_a_look_up_that_finds_nothing_says_what_it_wanted(provider, on, playbooks):
    on(provider)
    playbooks.export(SCALED, provider)
    playbooks.create(fails=True)
    assert "needs a value: give it with -e system=" in playbooks.said
    playbooks.create(system="plan9", fails=True)
    assert 'the node "web": no image fits {"words": ["plan9"]}' in playbooks.said.replace("\\", "")


FOUND = tosca(f"""
    topology_template:
      inputs: {{system: {{type: string}}}}
      node_templates:
        one:
          type: Compute
          properties: {{private_address: 10.8.0.77, ports: {{extra: {{port_name: given}}}}}}
          capabilities: &os {{os: {{properties: {{type: {{get_input: system}}}}}}}}
        two:
          type: Compute
          properties: {{networks: {{n: {{network_name: {json.dumps(HOSTILE)}}}}}}}
          capabilities: *os
      outputs:
        mac: {{value: {{get_attribute: [one, ports, extra, mac_address]}}}}
        one: {{value: {{get_attribute: [one, private_address]}}}}
        two: {{value: {{get_attribute: [two, private_address]}}}}
""")


@pytest.mark.parametrize("provider", CLOUDS)
def test_what_exists_is_found_by_name_and_address_and_left(provider, on, playbooks):
    cloud = on(provider)
    if provider == "openstack":
        network = cloud.api.create(apis.NETWORKS, {"name": HOSTILE})["id"]
        for version, cidr in ((4, "10.8.0.0/24"), (6, "fd00:8::/64")):
            cloud.api.create(apis.SUBNETS, {"network_id": network, "cidr": cidr, "ip_version": version})
        port = cloud.api.create(apis.PORTS, {"network_id": network, "name": "given"})
    else:
        tags = {"subnet": HOSTILE, "network-interface": "given"}
        tags = {key: [{"ResourceType": key, "Tags": [{"Key": "Name", "Value": name}]}] for key, name in tags.items()}
        vpc = cloud.ec2.create_vpc(CidrBlock="10.8.0.0/16")["Vpc"]["VpcId"]
        subnet = cloud.ec2.create_subnet(VpcId=vpc, CidrBlock="10.8.0.0/24", TagSpecifications=tags["subnet"])
        place = {"SubnetId": subnet["Subnet"]["SubnetId"]}
        port = cloud.ec2.create_network_interface(**place, TagSpecifications=tags["network-interface"])
        port = {
            "id": port["NetworkInterface"]["NetworkInterfaceId"],
            "mac_address": port["NetworkInterface"]["MacAddress"],
        }
    try:
        before = cloud.listing()
        playbooks.export(FOUND, provider)
        playbooks.create(system=SYSTEMS[provider])
        outputs = playbooks.outputs
        assert (outputs["mac"], outputs["one"], outputs["two"][:7]) == (port["mac_address"], "10.8.0.77", "10.8.0.")
        playbooks.delete()
        assert cloud.listing() == before
    finally:
        if IDS.exists():
            playbooks.delete()
        if provider == "openstack":
            cloud.api.delete(apis.PORTS, port["id"])
            cloud.api.delete(apis.NETWORKS, network)
        else:
            cloud.ec2.delete_network_interface(NetworkInterfaceId=port["id"])
            cloud.ec2.delete_subnet(**place)
            cloud.ec2.delete_vpc(VpcId=vpc)


def test_nodes_of_openstacks_types_keep_their_jinja_and_borrow_an_address(on, playbooks):
    cloud = on("openstack")
    (public,) = cloud.api.list(apis.NETWORKS, name="public")
    spare = cloud.api.create(apis.FLOATING_IPS, {"floating_network_id": public["id"]})
    template = tosca(f"""
        topology_template:
          inputs: {{title: {{type: string, default: {json.dumps(HOSTILE)}}}}}
          node_templates:
            inside: {{type: Network, properties: {{cidr: 10.6.0.0/24}}}}
            gate:
              type: openstack.nodes.Router
              requirements: [interfaces: inside, network: {{node_filter: {{properties: [name: public]}}}}]
            box:
              type: openstack.nodes.Server
              properties: {{name: {{get_input: title}}, meta: {{gate: "{{{{ gate.router.name | upper }}}}"}}}}
              requirements:
                - network: inside
                - image: {{node_filter: {{properties: [name: test-image]}}}}
                - flavor: {{node_filter: {{properties: [vcpus: 1, ram: 600]}}}}
            address:
              type: openstack.nodes.FloatingIp
              # Nothing on the test cloud makes an address ACTIVE.
              properties: {{floating_ip_address: {spare["floating_ip_address"]}, wait: false}}
              requirements: [server: box, network: {{node_filter: {{properties: [name: public]}}}}]
          outputs:
            private: {{value: {{get_attribute: [box, private_address]}}}}
    """)
    try:
        playbooks.export(template, "openstack")
        playbooks.create()
        (server,) = cloud.api.list(apis.SERVERS)
        assert (server["name"], server["metadata"]) == (HOSTILE, {"gate": "GATE"})
        assert (server["flavor"]["original_name"], playbooks.outputs["private"][:7]) == ("m1.small", "10.6.0.")
        assert shop.public_addresses(cloud) == {spare["floating_ip_address"]}
        assert playbooks.create() == []
        playbooks.delete()
    finally:
        assert cloud.api.delete(apis.FLOATING_IPS, spare["id"])


def test_a_server_gets_the_public_address_that_it_names(on, playbooks):
    cloud = on("openstack")
    (public,) = cloud.api.list(apis.NETWORKS, name="public")
    spare = cloud.api.create(apis.FLOATING_IPS, {"floating_network_id": public["id"]})
    template = tosca(f"""
        topology_template:
          node_templates:
            inside: {{type: Network, properties: {{cidr: 10.4.0.0/24}}}}
            box:
              type: Compute
              properties: {{public_address: {spare["floating_ip_address"]}, networks: {{n: {{network_name: inside}}}}}}
    """)
    try:
        playbooks.export(template, "openstack")
        playbooks.create()
        assert shop.public_addresses(cloud) == {spare["floating_ip_address"]}
        playbooks.delete()
    finally:
        assert cloud.api.delete(apis.FLOATING_IPS, spare["id"])


def test_the_types_that_only_ansible_makes(on, playbooks, monkeypatch):
    cloud = on("openstack")
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", cloud.environment["OS_CLIENT_CONFIG_FILE"])
    monkeypatch.setenv("HEAT_LIKE_HIDDEN_INPUTS", '{"word": "swordfish"}')
    properties = {
        "KeystoneDomain": {},
        "KeystoneRole": {},
        "Project": {},
        "Group": {},
        "User": {"password": {"get_input": "word"}},
        "Flavor": {"ram": 99999, "vcpus": 99, "disk": 1},
        "Image": {"filename": str(Path("key.pub").absolute()), "disk_format": "raw"},
        "ServerGroup": {"policy": "affinity"},
        "Volume": {"size": 1},
        "VolumeSnapshot": {},
    }
    nodes = {
        name: {"type": f"openstack.nodes.{name}", "properties": own | {"name": f"{cloud.unique}-{name}"}}
        for name, own in properties.items()
    }
    nodes["VolumeSnapshot"]["requirements"] = [{"volume": "Volume"}]
    inputs = {"word": {"type": "string", "metadata": {"hidden": True}}}
    playbooks.export(
        tosca(json.dumps({"inputs": inputs, "node_templates": nodes}).join(["topology_template: ", ""])), "openstack"
    )
    assert len(playbooks.create()) == len(nodes)
    assert (playbooks.create(), "swordfish" in IDS.read_text()) == ([], False)
    assert len(playbooks.delete()) == len(nodes)


def test_nodes_of_amazons_types(on, playbooks):
    cloud = on("amazon")
    template = tosca(f"""
        topology_template:
          node_templates:
            group: {{type: amazon.nodes.Group}}
            box:
              type: amazon.nodes.Instance
              properties: {{image_id: {cloud.image()}, tags: {{group: "{{{{ group.group_name }}}}"}}}}
              requirements:
                - security_groups: group
                - instance_type: {{node_filter: {{properties: [vcpus: 2, memory: 3, architecture: x86_64]}}}}
                - vpc_subnet_id: {{node_filter: {{properties: [default_for_az: true]}}}}
            address: {{type: amazon.nodes.Eip, requirements: [device_id: box]}}
            copy: {{type: amazon.nodes.Ami, properties: {{wait: true}}, requirements: [instance_id: box]}}
    """)
    playbooks.export(template, "amazon", "--extra", "retries=1")
    assert len(playbooks.create()) == 4
    instance = cloud.instance(playbooks.steps["box"]["id"])
    assert {"Key": "group", "Value": "group"} in instance["Tags"]
    assert instance["PublicIpAddress"] == playbooks.steps["address"]["address"]
    assert (playbooks.create(), instance["Placement"]["AvailabilityZone"]) == ([], "us-east-1a")
    kept = IDS.read_text()
    playbooks.delete()
    IDS.write_text(kept)
    assert playbooks.delete() == []
    assert cloud.all("ec2", "describe_images", "Images[?Name == 'copy']", Owners=["self"]) == []


def test_manifests_keep_their_text_and_a_name_that_is_taken_is_left(on, playbooks):
    cloud = on("kubernetes")
    template = tosca(f"""
        topology_template:
          inputs:
            text: {{type: string, default: {json.dumps(HOSTILE + chr(10))}}}
            name: {{type: string, default: taken}}
          node_templates:
            it:
              type: kubernetes.nodes.Service
              properties:
                metadata:
                  name: {{get_input: name}}
                  annotations: {{a: {{get_input: text}}, b: "yes", c: "1.10"}}
                spec: {{ports: [port: 80]}}
    """)
    cloud.create(
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "taken"}, "spec": {"ports": [{"port": 1}]}}
    )
    playbooks.export(template, "kubernetes")
    playbooks.create(fails=True)
    assert "its Service would take over" in playbooks.said
    playbooks.create(input_name="first")
    annotations = cloud.get("Service", "first")["metadata"]["annotations"]
    assert [annotations[key] for key in "abc"] == [HOSTILE + "\n", "yes", "1.10"]
    playbooks.create(input_name="second")
    playbooks.delete()
    assert [(one["metadata"]["name"], one["spec"]["ports"][0]["port"]) for one in cloud.list("Service")] == [
        ("taken", 1)
    ]
    cloud.delete("Service", "taken")


VOLUMES = tosca("""
    topology_template:
      inputs: {size: {type: integer, default: 1}}
      node_templates:
        first: {type: openstack.nodes.SecurityGroup}
        second: {type: openstack.nodes.Network, requirements: [dependency: first]}
        third: {type: openstack.nodes.Volume, properties: {size: {get_input: size}}, requirements: [dependency: first]}
""")


def test_a_name_that_is_taken_stops_the_run_and_is_left(on, playbooks):
    api = on("openstack").api
    theirs = api.create(apis.NETWORKS, {"name": "second"})["id"]
    playbooks.export(VOLUMES, "openstack")
    assert playbooks.create(fails=True) == ["Create SecurityGroup first"]
    assert f"its Network would take over {theirs}" in playbooks.said
    assert playbooks.delete() == ["Delete SecurityGroup first"]
    assert api.delete(apis.NETWORKS, theirs)


def test_a_run_that_fails_halfway_is_resumed_or_deleted(on, playbooks):
    api = on("openstack").api
    playbooks.export(VOLUMES, "openstack")
    assert playbooks.create(size=-1, fails=True) == ["Create SecurityGroup first", "Create Network second"]
    # As if the module had been cut off after its request.
    volume = api.create(apis.VOLUMES, {"name": "third", "size": 1})["id"]
    wait_for(lambda: api.get(apis.VOLUMES, volume)["status"] == "available")
    halfway = IDS.read_text()
    assert (playbooks.create(), playbooks.steps["third"]["id"]) == ([], volume)
    IDS.write_text(halfway)
    assert len(playbooks.delete()) == 3


SOFTWARE = tosca(f"""
    node_types:
      App:
        derived_from: SoftwareComponent
        interfaces:
          Standard:
            inputs: {{log: {{get_input: log}}, who: {{get_attribute: [SELF, tosca_name]}}}}
            operations:
              create:
                implementation: note.sh
                inputs: {{what: create, text: {json.dumps(HOSTILE)}}}
              stop: {{implementation: note.sh, inputs: {{what: stop}}}}
              delete: {{implementation: note.sh, inputs: {{what: delete}}}}
    topology_template:
      inputs: {{system: {{type: string}}, log: {{type: string}}}}
      node_templates:
        inside: {{type: Network, properties: {{cidr: 10.5.0.0/24}}}}
        box:
          type: Compute
          properties: {{networks: {{private: {{network_name: inside}}}}}}
          capabilities: {{os: {{properties: {{type: {{get_input: system}}}}}}}}
        db:
          type: App
          requirements: [host: box]
          interfaces: {{Standard: {{start: {{implementation: tasks.yaml, inputs: {{what: start}}}}}}}}
        app:
          type: App
          requirements: [host: box, dependency: db]
          interfaces:
            Standard:
              start:
                implementation: play.yaml
                inputs: {{what: start, text: {{get_operation_output: [db, Standard, create, text]}}}}
      outputs:
        seen: {{value: {{get_operation_output: [app, Standard, create, SSH_CONNECTION]}}}}
        text: {{value: {{get_operation_output: [app, Standard, start, back]}}}}
""")
NOTE = {"shell": "echo {{ who }}-{{ what }} >>{{ log | quote }}"}
FILES = {
    "note.sh": 'echo "$who-$what" >>"$log"',
    "tasks.yaml": json.dumps([NOTE]),
    "play.yaml": json.dumps([{"hosts": "all", "tasks": [NOTE, {"set_stats": {"data": {"back": "{{ text }}"}}}]}]),
}


@pytest.fixture
def sshd(monkeypatch):
    """The test clouds run no guests, so every server's address leads to this one."""
    with running_sshd() as server:
        forced = f"-o HostName={server.address} -o Port={server.port} {server.environment['ANSIBLE_SSH_COMMON_ARGS']}"
        own = {"ANSIBLE_REMOTE_USER": getpass.getuser(), "ANSIBLE_PRIVATE_KEY_FILE": str(server.folder / "user_key")}
        own |= {"ANSIBLE_PYTHON_INTERPRETER": sys.executable, "HEAT_LIKE_SSH_WAIT": "30"}
        for name, value in (server.environment | own | {"ANSIBLE_SSH_COMMON_ARGS": forced}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize("provider", CLOUDS)
def test_software_goes_up_and_down_in_order_and_follows_its_server(provider, sshd, on, playbooks, tmp_path):
    cloud, log, server = on(provider), tmp_path / "log", "box_server" if provider == "openstack" else "box_instance"
    inputs, up = {"system": SYSTEMS[provider], "log": log}, ["db-create", "db-start", "app-create", "app-start"]

    def done():
        words = log.read_text().split()
        log.write_text("")
        return words

    playbooks.export(SOFTWARE, provider, files=FILES)
    playbooks.create(**inputs)
    assert (done(), playbooks.outputs["text"], sshd.address in playbooks.outputs["seen"]) == (up, HOSTILE, True)
    assert playbooks.steps[server]["id"] in sshd.known_hosts.read_text()
    if provider == "amazon":
        assert playbooks.create(**inputs) == []
        remove_server(cloud, playbooks.steps[server]["id"])
        playbooks.delete()
        assert done() == []
        return
    remove_server(cloud, playbooks.steps[server]["id"])
    assert ("Create Server box_server" in playbooks.create(**inputs), done()) == (True, up)
    playbooks.delete()
    assert (done(), list(sshd.tmp.iterdir())) == (["app-stop", "app-delete", "db-stop", "db-delete"], [])


PLACED = tosca("""
    topology_template:
      inputs: {seconds: {type: integer, default: 0}}
      node_templates:
        app:
          type: tosca.nodes.Root
          artifacts:
            settings: {type: tosca.artifacts.File, file: app.conf, deploy_path: ~/etc/}
          interfaces:
            Standard:
              create:
                implementation: {primary: play.yaml, dependencies: [roles]}
                inputs: {settings: {get_artifact: [SELF, settings]}}
              delete: {implementation: note.sh, inputs: {what: delete}}
              start:
                implementation: {primary: note.sh, timeout: 2}
                inputs: {what: start, seconds: {get_input: seconds}}
              stop: {implementation: note.sh, inputs: {what: stop}}
""")


def test_only_what_was_reached_is_undone(playbooks):
    files = {
        "app.conf": "{{ as it is }}",
        "note.sh": 'sleep "${seconds-0}"; echo "$what" >>"$HOME/log"',
        "play.yaml": "- {hosts: all, roles: [noting]}",
        "roles/noting/tasks/main.yaml": "- shell: echo create >>~/log",
    }
    playbooks.export(PLACED, "openstack", files=files)
    playbooks.create(seconds=30, fails=True)
    assert "it took more than its 2 s" in playbooks.said
    assert Path("etc/app.conf").read_text() == "{{ as it is }}"
    playbooks.delete()
    assert Path("log").read_text().split() == ["create", "delete"]
