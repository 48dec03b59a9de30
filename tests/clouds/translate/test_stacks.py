"""TOSCA deployed by the engine on a provider, with no export."""

import json
import subprocess
import threading
from contextlib import contextmanager, nullcontext, suppress

import pytest

from heat_like.errors import HeatLikeError
from heat_like.resources.openstack import api as apis
from tests.clouds.suite import drift_of
from tests.clouds.translate import shop
from tests.sshd import running_sshd
from tests.support import COMMAND, running, tosca, wait_for

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJm0dC0Zk0F3sUzN3bXhQ3n0t7Yy1xk6o9uVb2m4cQeP tests"
SYSTEMS = {"openstack": "test", "amazon": "ubuntu", "kubernetes": "ubuntu"}
CLOUDS = ["openstack", "amazon"]


@pytest.fixture
def on(use_cloud, engine):
    """Gives a cloud, which must end as it began."""
    used = []

    def use(provider):
        used.append((cloud := use_cloud(provider), cloud.listing()))
        return cloud

    yield use
    with suppress(HeatLikeError):
        assert engine.id is None or engine.delete() == "DELETE_COMPLETE", engine.reason()
    for cloud, before in used:
        wait_for(lambda cloud=cloud, before=before: cloud.listing() == before)


@contextmanager
def running_pods(cluster):
    """In place of a node, which the test cluster lacks."""
    done = threading.Event()

    def report():
        while not done.wait(0.2):
            for pod in (pod for pod in cluster.list("Pod") if pod["status"]["phase"] == "Pending"):
                with suppress(Exception):  # it may just have gone
                    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                    cluster.patch("Pod", pod["metadata"]["name"], {"status": status}, "status")

    (thread := threading.Thread(target=report)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def create(engine, provider, template, **source):
    source = {"parameters": {"system": SYSTEMS[provider]}, "ssh_access": {"public_key": KEY}} | source
    assert engine.create(template, provider=provider, **source) == "CREATE_COMPLETE", engine.reason()
    return engine.ids()


def update(engine, template=None, options=None, **source):
    """Gives the names of the resources that have another id."""
    before = engine.ids()
    assert engine.update(template, {"existing": True, **(options or {})}, **source) == "UPDATE_COMPLETE", (
        engine.reason()
    )
    after = engine.ids()
    return sorted(name for name in before | after if before.get(name) != after.get(name))


@pytest.mark.parametrize("provider", SYSTEMS)
def test_the_example_deploys_and_deletes(provider, on, engine):
    cloud = on(provider)
    with running_pods(cloud) if provider == "kubernetes" else nullcontext():
        create(engine, provider, shop.SHOP.read_text())
        database, web = shop.check(cloud)
        assert engine.outputs() == {"database_address": database, "shop_url": f"http://{web}:8080"}
        assert drift_of(engine) == {}
        assert update(engine) == []
        changed = update(engine, parameters={"shop_port": 81})
        assert changed == ["web_security_group_rule_shop"] * (provider == "openstack")
        assert engine.outputs()["shop_url"] == f"http://{web}:81"


@pytest.mark.parametrize("provider", CLOUDS)
def test_a_new_image_replaces_the_servers_and_keeps_their_addresses_and_volume(provider, on, engine):
    cloud = on(provider)
    create(engine, provider, shop.SHOP.read_text())
    outputs = engine.outputs()
    with another_image(cloud) as word:
        changed = update(engine, parameters={"system": word})
        assert {name.split("_")[1] for name in changed} - {"image", "vol"} == {
            "server" if provider == "openstack" else "instance"
        }
        assert (engine.outputs(), drift_of(engine)) == (outputs, {})
        assert engine.delete() == "DELETE_COMPLETE", engine.reason()


def test_a_command_that_is_killed_is_continued(on):
    cloud, flags = on("openstack"), ["--provider", "openstack", "--parameter", "system=test"]
    with running("stack", "create", "shop", "-t", shop.SHOP, *flags) as process:
        wait_for(lambda: list(cloud.api.list(apis.SERVERS)), 120)
        process.kill()
    subprocess.run([*COMMAND, "stack", "continue", "shop"], check=True)
    shop.check(cloud)
    subprocess.run([*COMMAND, "stack", "delete", "shop"], check=True)


SCALED = tosca("""
    topology_template:
      inputs:
        system: {type: string}
        count: {type: integer, default: 1}
        memory: {type: scalar-unit.size, default: 100 MB}
      node_templates:
        inside: {type: Network, properties: {cidr: 10.7.0.0/24}}
        web:
          type: Compute
          properties: {networks: {private: {network_name: inside}}}
          capabilities:
            host: {properties: {mem_size: {get_input: memory}, disk_size: 1 GB}}
            os: {properties: {type: {get_input: system}}}
            scalable: {properties: {default_instances: {get_input: count}}}
            endpoint: {properties: {protocol: icmp}}
      outputs:
        public: {value: {get_attribute: [web, public_address]}}
        private: {value: {get_attribute: [web, networks, private, addresses, 0]}}
""")


@pytest.mark.parametrize("provider", CLOUDS)
def test_scaling_and_resizing_keep_the_first_server(provider, on, engine):
    cloud = on(provider)
    create(engine, provider, SCALED)
    first = engine.outputs()
    assert shop.public_addresses(cloud) == {first["public"]}
    assert first["private"].startswith("10.7.0.")
    assert all("_2" in name for name in update(engine, parameters={"count": 2}))
    assert (engine.outputs()["public"][0], len(shop.public_addresses(cloud))) == (first["public"], 2)
    update(engine, parameters={"count": 1})
    size = "web_flavor" if provider == "openstack" else "web_instance_type"
    assert update(engine, parameters={"memory": "1 GiB"}) == [size]
    assert (engine.outputs(), drift_of(engine)) == (first, {})


@pytest.mark.parametrize("provider", CLOUDS)
def test_a_look_up_that_finds_nothing_says_what_it_wanted(provider, on, engine):
    on(provider)
    assert engine.create(SCALED, provider=provider, parameters={"system": "plan9"}) == "CREATE_FAILED"
    assert 'the cloud has no image with "plan9" in its name or description (in resources.web_image' in engine.reason()


def test_what_exists_is_found_and_left(on, engine):
    api = on("openstack").api
    network = api.create(apis.NETWORKS, {"name": "theirs"})
    try:
        api.create(apis.SUBNETS, {"network_id": network["id"], "cidr": "10.8.0.0/24", "ip_version": 4})
        port = api.create(apis.PORTS, {"network_id": network["id"], "name": "given"})
        template = tosca("""
            topology_template:
              node_templates:
                one:
                  type: Compute
                  properties: {private_address: 10.8.0.77, ports: {extra: {port_name: given}}}
                two: {type: Compute, properties: {networks: {n: {network_name: theirs}}}}
              outputs:
                mac: {value: {get_attribute: [one, ports, extra, mac_address]}}
        """)
        ids = create(engine, "openstack", template, parameters={})
        ports = {name: list(api.list(apis.PORTS, device_id=ids[f"{name}_server"])) for name in ("one", "two")}
        addresses = {one["fixed_ips"][0]["ip_address"] for one in ports["one"]}
        assert addresses == {"10.8.0.77", port["fixed_ips"][0]["ip_address"]}
        assert [one["network_id"] for one in ports["two"]] == [network["id"]]
        assert engine.outputs() == {"mac": port["mac_address"]}
        assert engine.delete() == "DELETE_COMPLETE"
        assert api.delete(apis.PORTS, port["id"])
    finally:
        api.delete(apis.NETWORKS, network["id"])


def test_nodes_of_the_providers_types_mix_with_normative_ones(on, engine):
    cloud = on("openstack")
    template = tosca("""
        topology_template:
          node_templates:
            inside: {type: Network, properties: {cidr: 10.6.0.0/24}}
            gate:
              type: openstack.nodes.Router
              requirements: [interfaces: inside, network: {node_filter: {properties: [name: public]}}]
            box:
              type: openstack.nodes.Server
              properties: {meta: "a=1,b=2", auto_ip: false}
              requirements:
                - network: inside
                - image: {node_filter: {properties: [name: test-image]}}
                - flavor: {node_filter: {properties: [vcpus: 1, ram: 600]}}
            address:
              type: openstack.nodes.FloatingIp
              requirements: [server: box, dependency: gate, network: {node_filter: {properties: [name: public]}}]
          outputs:
            address: {value: {get_attribute: [box, public_address]}}
    """)
    server = cloud.api.get(apis.SERVERS, create(engine, "openstack", template, parameters={})["box"])
    assert (server["name"], server["metadata"]) == ("box", {"a": "1", "b": "2"})
    assert server["flavor"]["original_name"] == "m1.small"
    assert shop.public_addresses(cloud) == {engine.outputs()["address"]}


SOFTWARE = tosca("""
    node_types:
      App:
        derived_from: SoftwareComponent
        interfaces:
          Standard:
            inputs: {log: {get_input: log}}
            operations:
              create: {implementation: note.sh, inputs: {what: create}}
              start: {implementation: tasks.yaml, inputs: {what: start}}
              stop: {implementation: note.sh, inputs: {what: stop}}
              delete: {implementation: note.sh, inputs: {what: delete}}
    topology_template:
      inputs: {system: {type: string}, log: {type: string}}
      node_templates:
        inside: {type: Network, properties: {cidr: 10.5.0.0/24}}
        box:
          type: Compute
          properties: {networks: {private: {network_name: inside}}}
          capabilities: {os: {properties: {type: {get_input: system}}}}
        app: {type: App, requirements: [host: box]}
      outputs:
        seen: {value: {get_operation_output: [app, Standard, create, SSH_CONNECTION]}}
""")
FILES = {
    "note.sh": 'echo "$what" >>"$log"',
    "tasks.yaml": json.dumps([{"shell": "echo {{ what | quote }} >>{{ log | quote }}"}]),
}


@pytest.fixture
def sshd(monkeypatch):
    """The test clouds run no guests, so every server's address leads to this one."""
    with running_sshd() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value + f" -o HostName={server.address}" * (name == "ANSIBLE_SSH_COMMON_ARGS"))
        yield server


@contextmanager
def another_image(cloud):
    """Gives a word that only it has."""
    if cloud.provider == "amazon":
        yield "suse"
        return
    image = cloud.connection.image.create_image(cloud.unique, data=b"\0" * 512, disk_format="raw", wait=True)
    try:
        yield cloud.unique
    finally:
        cloud.connection.image.delete_image(image)


def remove_server(cloud, server_id):
    if cloud.provider == "amazon":
        cloud.ec2.terminate_instances(InstanceIds=[server_id])
    else:
        cloud.api.delete(apis.SERVERS, server_id)
        wait_for(lambda: cloud.api.get(apis.SERVERS, server_id) is None)


@pytest.mark.parametrize("provider", CLOUDS)
def test_software_is_installed_on_its_server_and_again_on_a_new_one(provider, sshd, on, engine, tmp_path):
    cloud, log, server = on(provider), tmp_path / "log", "box_server" if provider == "openstack" else "box_instance"

    def done():
        words = log.read_text().split()
        log.write_text("")
        return words

    ids = create(engine, provider, SOFTWARE, files=FILES, parameters={"system": SYSTEMS[provider], "log": str(log)})
    assert done() == ["create", "start"]
    assert sshd.address in engine.outputs()["seen"]
    assert (len(shop.public_addresses(cloud)), ids[server] in sshd.known_hosts.read_text()) == (1, True)

    with another_image(cloud) as word:
        assert server in update(engine, parameters={"system": word})
        assert done() == ["stop", "delete", "create", "start"]

        remove_server(cloud, engine.ids()[server])
        assert drift_of(engine)[server]["drift_status"] == "DELETED"
        assert server in update(engine, options={"converge": True})
        assert done() == ["create", "start"]

        assert engine.delete() == "DELETE_COMPLETE", engine.reason()
        assert done() == ["stop", "delete"]
