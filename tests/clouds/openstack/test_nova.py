"""What the contract's cases do not reach of Nova's types."""

import json
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization

from heat_like.resources.contract import TryAgain
from heat_like.resources.openstack import api as apis
from tests.clouds.openstack.cloud import opened
from tests.clouds.suite import drift_of
from tests.support import wait_for

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
ROLL_BACK = {"disable_rollback": False}
FAILURE = {"type": "OS::Heat::TestResource", "properties": {"fail": True}, "depends_on": "it"}


def template(outputs=None, **resources):
    outputs = {name: {"value": {"get_attr": path}} for name, path in (outputs or {}).items()}
    return json.dumps({"heat_template_version": "wallaby", "resources": resources, "outputs": outputs})


def resource(type_name, **properties):
    return {"type": f"OS::{type_name}", "properties": properties}


def server(*networks, **properties):
    usual = {"image": "test-image", "flavor": "m1.tiny", "networks": list(networks) or [{"allocate_network": "none"}]}
    return resource("Nova::Server", **usual | properties)


def ref(name):
    return {"get_resource": name}


@pytest.fixture
def api(openstack_cloud):
    return openstack_cloud.api


@pytest.fixture(scope="module")
def site(open_cloud):
    """The networks `a` and `b`, of which `a` has a router to `public`, a floating IP and a second image."""
    cloud = open_cloud("openstack")
    neutron, subnets = cloud.connection.network, {}
    for name, cidr in (("a", "10.1.0.0/24"), ("b", "10.2.0.0/24")):
        network = neutron.create_network(name=name)
        subnets[name] = neutron.create_subnet(name=name, network_id=network.id, cidr=cidr, ip_version=4)
    [public] = neutron.networks(name="public")
    router = neutron.create_router(external_gateway_info={"network_id": public.id})
    neutron.add_interface_to_router(router, subnet=subnets["a"].id)
    floating_ip = neutron.create_ip(floating_network_id=public.id)
    image = cloud.connection.image.create_image("second", data=bytes(4096), disk_format="raw", container_format="bare")
    yield SimpleNamespace(a=subnets["a"].network_id, floating_ip=floating_ip, image=image.id)
    cloud.connection.image.delete_image(image)
    neutron.delete_ip(floating_ip)
    neutron.remove_interface_from_router(router, subnet=subnets["a"].id)
    neutron.delete_router(router)
    for subnet in subnets.values():
        neutron.delete_network(subnet.network_id)


@pytest.fixture
def stack(site, openstack_cloud, engine):
    """An engine whose stack is deleted at the end, which must leave the cloud as it was."""
    before = openstack_cloud.listing()
    yield engine
    if engine.id and engine.show()["stack_status"] != "DELETE_COMPLETE":
        assert engine.delete() == "DELETE_COMPLETE", engine.reason()
    assert openstack_cloud.listing() == before


@pytest.fixture
def calls(monkeypatch):
    """All calls to the cloud. While `loses_answers`, each that changes something is made, and times out once."""
    log, call, lost = SimpleNamespace(made=[], loses_answers=False), apis.Api.call, set()

    def logged(api, service, method, path, body=None, **options):
        log.made.append((method, path))
        answer = call(api, service, method, path, body, **options)
        if log.loses_answers and method != "GET" and (key := json.dumps([method, path, body])) not in lost:
            lost.add(key)
            raise TryAgain("timed out", may_have_acted=True)
        return answer

    monkeypatch.setattr(apis.Api, "call", logged)
    return log


def succeeds(stack, status):
    assert status.endswith("_COMPLETE"), stack.reason()
    assert "ROLLBACK" not in status, stack.reason()
    return stack.ids().get("it")


def ports_of(api, server_id):
    """By address."""
    return {port["fixed_ips"][0]["ip_address"]: port for port in api.list(apis.PORTS, device_id=server_id)}


def leads_to(api, site):
    return api.get(apis.FLOATING_IPS, site.floating_ip.id)["fixed_ip_address"]


def test_addresses_are_fetched_when_asked_for_and_follow_a_floating_ip(stack, api, site, calls):
    instance = {"ImageId": "test-image", "InstanceType": "m1.tiny", "SubnetId": "a"}
    outputs = {name: ["it", name] for name in ("first_address", "networks", "addresses", "console_urls")}
    outputs |= {name: ["aws", name] for name in ("PublicIp", "PrivateIp", "AvailabilityZone")}
    it = server({"network": "b", "fixed_ip": "10.2.0.5"}, {"network": "a", "fixed_ip": "10.1.0.5"})
    succeeds(stack, stack.create(template(outputs, it=it, aws={"type": "AWS::EC2::Instance", "properties": instance})))
    assert ("GET", "/floatingips") not in calls.made
    shown = stack.outputs()
    assert calls.made.count(("GET", "/floatingips")) == 2, "once for each server"
    port, [(address, aws_port)] = (
        ports_of(api, stack.ids()["it"])["10.1.0.5"],
        ports_of(api, stack.ids()["aws"]).items(),
    )
    assert (shown["first_address"], shown["networks"]["a"], shown["networks"][site.a]) == (
        "10.2.0.5",
        *[["10.1.0.5"]] * 2,
    )
    [detail] = shown["addresses"]["a"]
    assert (detail["port"], detail["network"]["id"], detail["subnets"][0]["cidr"]) == (
        port["id"],
        site.a,
        "10.1.0.0/24",
    )
    assert (shown["PublicIp"], shown["PrivateIp"], shown["AvailabilityZone"]) == (address, address, "nova")
    assert shown["console_urls"]["novnc"].endswith("Unavailable console type novnc.")

    floating = site.floating_ip.floating_ip_address
    api.update(apis.FLOATING_IPS, site.floating_ip.id, {"port_id": port["id"]})
    assert stack.outputs()["networks"]["a"] == ["10.1.0.5", floating]
    api.update(apis.FLOATING_IPS, site.floating_ip.id, {"port_id": aws_port["id"]})
    shown = stack.outputs()
    assert (shown["networks"]["a"], shown["PublicIp"], shown["PrivateIp"]) == (["10.1.0.5"], floating, address)


def test_a_member_s_server_is_updated_in_place_suspended_and_resumed(stack, api, monkeypatch, openstack_cloud):
    monkeypatch.setenv("OS_CLOUD", "demo")
    unique = openstack_cloud.unique
    around = {
        "net": resource("Neutron::Net"),
        "subnet": resource("Neutron::Subnet", network=ref("net"), cidr="10.3.0.0/24"),
        "firewall": resource("Neutron::SecurityGroup"),
        "key": resource("Nova::KeyPair", name=unique, public_key=PUBLIC_KEY),
        "group": resource("Nova::ServerGroup", policies=["affinity"]),
    }
    fixed = {
        "key_name": ref("key"),
        "security_groups": [ref("firewall")],
        "scheduler_hints": {"group": ref("group")},
        "personality": {"/etc/motd": "hello"},
        "availability_zone": "nova",
        "config_drive": True,
        "diskConfig": "AUTO",
    }
    nics = [{"uuid": ref("net"), "tag": "first"}, {"subnet": ref("subnet"), "port_extra_properties": {}}]
    server_id = succeeds(stack, stack.create(template(**around, it=server(*nics, metadata={"list": [1]}, **fixed))))
    made = api.get(apis.SERVERS, server_id)
    assert (made["key_name"], made["metadata"], made["OS-DCF:diskConfig"]) == (unique, {"list": "[1]"}, "AUTO")
    assert api.get(apis.SERVER_GROUPS, stack.ids()["group"])["members"] == [server_id]
    assert drift_of(stack) == {}

    changed = server(*nics, {"network": ref("net")}, admin_pass="new", tags=["a"], **fixed)
    assert succeeds(stack, stack.update(template(**around, it=changed))) == server_id
    assert [port["security_groups"] for port in ports_of(api, server_id).values()] == [[stack.ids()["firewall"]]] * 3
    actions = api.call(apis.COMPUTE, "GET", f"/servers/{server_id}/os-instance-actions")["instanceActions"]
    assert sorted(action["action"] for action in actions) == ["attach_interface", "changePassword", "create"]
    for action, status in (("SUSPEND", "SUSPENDED"), ("RESUME", "ACTIVE")):
        succeeds(stack, stack.act(action))
        assert api.get(apis.SERVERS, server_id)["status"] == status
    succeeds(stack, stack.delete())


def test_lost_answers_double_nothing_in_a_create_an_update_or_a_delete(stack, api, site, calls):
    calls.loses_answers = True
    stays = {"subnet": "a", "fixed_ip": "10.1.0.6"}
    first = server(
        stays | {"floating_ip": site.floating_ip.id}, {"subnet": "b"}, {"network": "b"}, user_data_format="RAW"
    )
    server_id = succeeds(stack, stack.create(template(it=first)))
    before = ports_of(api, server_id)
    assert (len(before), leads_to(api, site), len(list(api.list(apis.SERVERS)))) == (3, "10.1.0.6", 1)

    comes = {"network": "a", "fixed_ip": "10.1.0.7", "floating_ip": site.floating_ip.id}
    user_data = {"user_data": "new", "user_data_format": "RAW", "user_data_update_policy": "REBUILD"}
    second = server(stays, comes, flavor="m1.small", image="second", **user_data)
    assert succeeds(stack, stack.update(template(it=second))) == server_id
    found, after = api.get(apis.SERVERS, server_id), ports_of(api, server_id)
    assert (found["status"], found["flavor"]["original_name"], found["image"]["id"]) == (
        "ACTIVE",
        "m1.small",
        site.image,
    )
    assert (found["OS-EXT-SRV-ATTR:user_data"], leads_to(api, site)) == ("bmV3", "10.1.0.7")
    assert (sorted(after), after["10.1.0.6"]["id"]) == (["10.1.0.6", "10.1.0.7"], before["10.1.0.6"]["id"])
    assert drift_of(stack) == {}


def test_a_replacement_takes_ports_and_addresses_and_a_rollback_gives_them_back(stack, api, site):
    port = resource("Neutron::Port", network="a", fixed_ips=[{"ip_address": "10.1.0.8"}])
    nics = [{"port": ref("port"), "floating_ip": site.floating_ip.id}, {"subnet": "b", "fixed_ip": "10.2.0.8"}]
    old_id = succeeds(stack, stack.create(template(port=port, it=server(*nics))))
    replaced = {"port": port, "it": server(*nics, user_data="new")}

    def holds_all(server_id):
        assert [one["id"] for one in api.list(apis.SERVERS)] == [server_id]
        held = ports_of(api, server_id)
        assert (sorted(held), held["10.1.0.8"]["id"]) == (["10.1.0.8", "10.2.0.8"], stack.ids()["port"])
        assert (leads_to(api, site), drift_of(stack)) == ("10.1.0.8", {})

    assert stack.update(template(**replaced, failure=FAILURE), ROLL_BACK) == "ROLLBACK_COMPLETE", stack.reason()
    holds_all(old_id)
    new_id = succeeds(stack, stack.update(template(**replaced)))
    assert new_id != old_id
    holds_all(new_id)

    api.call(apis.COMPUTE, "POST", f"/servers/{new_id}/action", {"os-resetState": {"state": "error"}})
    assert (drift_of(stack)["it"]["drift_status"], stack.act("CHECK")) == ("BROKEN", "CHECK_FAILED")
    holds_all(succeeds(stack, stack.update(template(**replaced))))
    succeeds(stack, stack.update(template(port=port)))
    assert (api.get(apis.PORTS, stack.ids()["port"])["device_id"], leads_to(api, site)) == ("", None)


def test_converging_restores_interfaces_and_a_plain_update_leaves_a_stranger_alone(stack, api, site):
    nics = [{"network": "a", "fixed_ip": "10.1.0.9", "floating_ip": site.floating_ip.id}]
    server_id = succeeds(stack, stack.create(template(it=server(*nics))))
    stranger = api.create(apis.PORTS, {"network_id": site.a, "fixed_ips": [{"ip_address": "10.1.0.10"}]})["id"]
    api.call(apis.COMPUTE, "POST", f"/servers/{server_id}/os-interface", {"interfaceAttachment": {"port_id": stranger}})
    succeeds(stack, stack.update(template(it=server(*nics, {"network": "b", "fixed_ip": "10.2.0.9"}))))
    before = ports_of(api, server_id)
    assert sorted(before) == ["10.1.0.10", "10.1.0.9", "10.2.0.9"]

    api.update(apis.FLOATING_IPS, site.floating_ip.id, {"port_id": None})
    api.delete(apis.PORTS, before["10.2.0.9"]["id"])
    assert stranger in json.dumps(drift_of(stack)["it"]["differences"])
    assert succeeds(stack, stack.update(options={"existing": True, "converge": True})) == server_id
    assert (sorted(ports_of(api, server_id)), leads_to(api, site)) == (["10.1.0.9", "10.2.0.9"], "10.1.0.9")
    assert api.delete(apis.PORTS, stranger), "it is detached, and not deleted"


def test_no_valid_host_is_told_in_nova_s_words_and_a_failed_resize_costs_no_port(stack, api):
    huge = resource("Nova::Flavor", ram=64, vcpus=1, disk=1, extra_specs={"trait:HW_CPU_X86_3DNOW": "required"})
    assert stack.create(template(huge=huge, it=server({"subnet": "a"}, flavor=ref("huge")))) == "CREATE_FAILED"
    assert "No valid host was found" in stack.reason()
    api.delete(apis.SERVERS, stack.ids()["it"])
    wait_for(lambda: not list(api.list(apis.SERVERS)))

    server_id = succeeds(stack, stack.update(template(huge=huge, it=server({"network": "a"}))))
    before = ports_of(api, server_id)
    failing = template(huge=huge, it=server({"network": "b"}, flavor=ref("huge")))
    assert stack.update(failing, ROLL_BACK) == "ROLLBACK_COMPLETE", stack.reason()
    assert "the server was not resized: No valid host was found" in json.dumps(stack.events())
    assert ports_of(api, server_id) == before


def test_a_refused_server_leaves_none_of_its_ports(stack, api):
    quota = f"/os-quota-sets/{api.project_id}"
    api.call(apis.COMPUTE, "PUT", quota, {"quota_set": {"instances": 0}})
    try:
        assert stack.create(template(it=server({"subnet": "a"}, {"subnet": "b"}))) == "CREATE_FAILED"
    finally:
        api.call(apis.COMPUTE, "DELETE", quota)
    assert "Quota exceeded for instances" in stack.reason()
    assert len(list(api.list(apis.PORTS, description=stack.ids()["it"]))) == 2


def test_a_create_that_is_cut_short_leaves_none_of_its_ports(stack, api):
    stack.start(template(it=server({"subnet": "a"}, {"subnet": "b"})))
    wait_for(lambda: list(api.list(apis.PORTS, name="it-port-0", project_id=api.project_id)), 120)
    assert stack.delete() == "DELETE_COMPLETE", stack.reason()


def test_a_server_without_networks_gets_the_project_s_only_one(engine, monkeypatch):
    with opened() as cloud:
        for variable, value in cloud.environment.items():
            monkeypatch.setenv(variable, value)
        around = {
            "net": resource("Neutron::Net"),
            "subnet": resource("Neutron::Subnet", network=ref("net"), cidr="10.4.0.0/24"),
        }

        def addresses_with(networks):
            it = server() | {"depends_on": "subnet"}
            it["properties"]["networks"] = networks
            text = template(**around, it=it)
            return list(
                ports_of(cloud.api, succeeds(engine, engine.update(text) if engine.id else engine.create(text)))
            )

        try:
            [first] = addresses_with(None)
            assert addresses_with([{"network": ref("net")}]) == [first]
            assert addresses_with([{"allocate_network": "none"}]) == []
            assert len(addresses_with([{"allocate_network": "auto"}])) == 1
        finally:
            succeeds(engine, engine.delete())


def test_a_boot_volume_passes_to_the_replacement(stack, api):
    volume = resource("Cinder::Volume", size=1, image="test-image")
    old_form = server(image=None, block_device_mapping=[{"device_name": "vda", "volume_id": ref("volume")}])
    old_id = succeeds(stack, stack.create(template(volume=volume, it=old_form)))
    second = {"image_id": "test-image", "volume_size": 1, "boot_index": -1, "delete_on_termination": True}
    new_form = server(image=None, block_device_mapping_v2=[{"volume_id": ref("volume")}, second])
    new_id = succeeds(stack, stack.update(template(volume=volume, it=new_form)))
    assert new_id != old_id
    holders = [[link["server_id"] for link in one["attachments"]] for one in api.list(apis.VOLUMES)]
    assert (holders, drift_of(stack)) == ([[new_id]] * 2, {})
    succeeds(stack, stack.delete())
    wait_for(lambda: not list(api.list(apis.VOLUMES)))


def test_local_disks_and_the_volumes_of_an_instance(stack, api):
    flavor = resource("Nova::Flavor", ram=64, vcpus=1, disk=1, swap=1, ephemeral=1)
    disks = [{"swap_size": 1}, {"ephemeral_size": 1, "ephemeral_format": "ext4"}]
    volumes = [{"Device": "/dev/vdc", "VolumeId": ref("volume")}]
    instance = {"ImageId": "test-image", "InstanceType": "m1.tiny", "SubnetId": "b", "Volumes": volumes}
    resources = {
        "flavor": flavor,
        "it": server(flavor=ref("flavor"), block_device_mapping_v2=disks),
        "volume": resource("Cinder::Volume", size=1),
        "aws": {"type": "AWS::EC2::Instance", "properties": instance},
    }
    succeeds(stack, stack.create(template(**resources)))
    [link] = api.get(apis.VOLUMES, stack.ids()["volume"])["attachments"]
    assert link["server_id"] == stack.ids()["aws"]


def test_a_generated_private_key_outlives_a_lost_answer(stack, api, calls):
    calls.loses_answers = True
    key = resource("Nova::KeyPair", name="generated", save_private_key=True)
    succeeds(stack, stack.create(template({"private": ["it", "private_key"]}, it=key)))
    private = serialization.load_pem_private_key(stack.outputs()["private"].encode(), None)
    public = serialization.load_ssh_public_key(api.get(apis.KEY_PAIRS, "generated")["public_key"].encode())
    assert private.public_key() == public
    assert "PRIVATE KEY" not in json.dumps(stack.events())


def test_a_key_pair_that_exists_is_neither_taken_over_nor_deleted(stack, api):
    api.create(apis.KEY_PAIRS, {"name": "theirs", "public_key": PUBLIC_KEY})
    assert stack.create(template(it=resource("Nova::KeyPair", name="theirs", public_key=PUBLIC_KEY))) == "CREATE_FAILED"
    assert "a key pair named theirs already exists" in stack.reason()
    succeeds(stack, stack.delete())
    assert api.delete(apis.KEY_PAIRS, "theirs")


def test_an_admin_gives_another_user_a_key_pair(stack, api, openstack_cloud):
    key = resource("Nova::KeyPair", name=openstack_cloud.unique, public_key=PUBLIC_KEY, user="demo")
    [demo] = api.list(apis.USERS, name="demo")
    name = succeeds(stack, stack.create(template(it=key)))
    assert api.get(apis.KEY_PAIRS, name, params={"user_id": demo["id"]})["public_key"] == PUBLIC_KEY
    succeeds(stack, stack.delete())
    assert api.get(apis.KEY_PAIRS, name, params={"user_id": demo["id"]}) is None


def test_server_groups_of_one_name_are_told_apart(stack, api, calls):
    theirs = api.create(apis.SERVER_GROUPS, {"name": "same", "policy": "anti-affinity"})["id"]
    group = resource("Nova::ServerGroup", name="same")
    succeeds(stack, stack.create(template(one=group, two=group)))
    calls.loses_answers = True
    succeeds(stack, stack.update(template(one=group, two=group, three=group, nameless=resource("Nova::ServerGroup"))))
    assert sorted(one["id"] for one in api.list(apis.SERVER_GROUPS)) == sorted([theirs, *stack.ids().values()])
    calls.loses_answers = False
    api.delete(apis.SERVER_GROUPS, theirs)


def test_a_flavor_keeps_its_id_through_a_replacement_and_never_takes_over_another(stack, api, openstack_cloud):
    named = {"name": openstack_cloud.unique, "flavorid": openstack_cloud.unique, "vcpus": 1}
    succeeds(stack, stack.create(template(it=resource("Nova::Flavor", ram=64, **named))))
    flavor_id = succeeds(stack, stack.update(template(it=resource("Nova::Flavor", ram=128, **named))))
    assert (flavor_id, api.get(apis.FLAVORS, flavor_id)["ram"]) == (openstack_cloud.unique, 128)
    first = resource("Nova::Flavor", ram=128, **named)
    assert stack.update(template(it=first, twin=first), ROLL_BACK) == "ROLLBACK_COMPLETE"
    assert "already exists" in json.dumps(stack.events())
    assert flavor_id in [one["id"] for one in api.list(apis.FLAVORS)]
