"""What the contract does not reach: replacements, what is someone else's, refusals, and an ordinary member."""

import json

import pytest
from keystoneauth1.exceptions import ConnectTimeout

from heat_like.resources.openstack import api as apis
from tests.clouds.openstack.neutron_cases import JOINED, NET, SSH, SUBNET, neutron, ref, rules_of
from tests.clouds.suite import drift_of

CONVERGE = {"existing": True, "converge": True}
INNER_ROUTER = JOINED | {"router": neutron("Router")}


def template(resources, **outputs):
    outputs = {name: {"value": value} for name, value in outputs.items()}
    return json.dumps({"heat_template_version": "wallaby", "resources": resources, "outputs": outputs})


def succeeds(engine, status):
    assert status.endswith("_COMPLETE"), engine.reason()
    assert not status.startswith("ROLLBACK"), engine.reason()
    return engine.ids()


def route(number, router=None):
    return neutron(
        "ExtraRoute", router_id=router or ref("router"), destination=f"10.{number}.0.0/16", nexthop="10.0.0.2"
    )


def around_calls(monkeypatch, wrapper):
    call = apis.Api.call

    def wrapped(api, service, method, path, *body, **options):
        return wrapper(path, lambda path: call(api, service, method, path, *body, **options))

    monkeypatch.setattr(apis.Api, "call", wrapped)


def test_a_member_builds_a_network_with_no_depends_on(cloud, engine, monkeypatch):
    monkeypatch.setenv("OS_CLOUD", "demo")
    slaac = {"ip_version": 6, "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"}
    resources = {
        "net": neutron("Net", tags=["a", "a"]),
        "pool": neutron("SubnetPool", prefixes=["10.0.0.0/24"]),
        "subnet": neutron("Subnet", network=ref("net"), subnetpool=ref("pool"), prefixlen=24, cidr=""),
        "v6": neutron("Subnet", network=ref("net"), cidr="FD00:0::/64", **slaac),
        "router": neutron("Router"),
        "gateway": neutron("RouterGateway", router_id=ref("router"), network="public"),
        "own": neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": "10.0.0.1"}]),
        "interface": neutron("RouterInterface", router=ref("router"), port=ref("own")),
        "route": route(1),
        "v6 route": neutron("ExtraRoute", router_id=ref("router"), destination="FD01::/64", nexthop="fd00::0:9"),
        "group": neutron("SecurityGroup"),
        "port": neutron(
            "Port",
            network=ref("net"),
            mac_address="FA:16:3E:00:00:0B",
            fixed_ips=[{"subnet": ref("subnet"), "ip_address": ""}],
            security_groups=[ref("group")],
        ),
        "address": neutron("FloatingIP", floating_network="public", floating_subnet="public", port_id=ref("port")),
        "eip": {"type": "AWS::EC2::EIP"},
    }
    outputs = {name: {"get_attr": [name]} for name in ("port", "address", "eip")}
    ids = succeeds(engine, engine.create(template(resources, ref=ref("eip"), **outputs)))
    assert drift_of(engine) == {}
    assert ids["interface"] == f"{ids['router']}:port_id={ids['own']}"
    assert ids["route"] == f"{ids['router']}:10.1.0.0/16:10.0.0.2"
    outputs = engine.outputs()
    assert outputs["port"]["network"]["tags"] == ["a"]
    assert {subnet["cidr"] for subnet in outputs["port"]["subnets"]} == {"10.0.0.0/24", "fd00::/64"}
    assert (outputs["address"]["router_id"], outputs["address"]["port_id"]) == (ids["router"], ids["port"])
    assert outputs["eip"]["AllocationId"] == ids["eip"]
    assert outputs["ref"] == cloud.api.get(apis.FLOATING_IPS, ids["eip"])["floating_ip_address"]
    assert engine.delete() == "DELETE_COMPLETE", engine.reason()


def test_replacements_take_over_addresses_and_a_rollback_takes_them_back(cloud, engine):
    def stack(mac_address, subnet=None, **more):
        port = neutron("Port", network=ref("net"), mac_address=mac_address, fixed_ips=[{"ip_address": "10.0.0.9"}])
        address = neutron("FloatingIP", floating_network="public", floating_subnet=subnet, port_id=ref("port"))
        return template(JOINED | {"port": port, "address": address} | more)

    def assert_joined(ids):
        found = cloud.api.get(apis.FLOATING_IPS, ids["address"])
        assert (found["port_id"], found["fixed_ip_address"]) == (ids["port"], "10.0.0.9")

    failure = {"type": "OS::Heat::TestResource", "properties": {"fail": True}, "depends_on": "address"}
    first = succeeds(engine, engine.create(stack("fa:16:3e:00:00:01")))
    failing = stack("fa:16:3e:00:00:02", "public", failure=failure)
    assert engine.update(failing, {"disable_rollback": False}) == "ROLLBACK_COMPLETE", engine.reason()
    assert ("resources.failure" in engine.reason(), engine.ids()) == (True, first)
    assert_joined(first)
    second = succeeds(engine, engine.update(stack("fa:16:3e:00:00:02")))
    assert [name for name in first if first[name] != second[name]] == ["port"]
    assert_joined(second)


def test_a_port_is_updated_to_what_a_create_would_give(cloud, engine):
    def port_after(act, **properties):
        port = neutron("Port", network=ref("net"), mac_address="fa:16:3e:00:00:03", **properties)
        found = cloud.api.get(apis.PORTS, succeeds(engine, act(template(SUBNET | {"port": port})))["port"])
        return found["id"], len(found["fixed_ips"]), len(found["security_groups"])

    port, *counts = port_after(engine.create)
    assert counts == [1, 1]
    assert port_after(engine.update, port_security_enabled=False, no_fixed_ips=True) == (port, 0, 0)
    assert port_after(engine.update, port_security_enabled=True) == (port, 1, 1)
    assert port_after(engine.update, security_groups=[]) == (port, 1, 0)
    assert port_after(engine.update) == (port, 1, 1)
    assert port_after(engine.update, replacement_policy="REPLACE_ALWAYS")[0] != port


def test_a_subnet_loses_its_gateway_and_is_replaced_by_one_that_overlaps(cloud, engine):
    def subnet_after(act, **properties):
        resources = NET | {"subnet": neutron("Subnet", network=ref("net"), **properties)}
        return cloud.api.get(apis.SUBNETS, succeeds(engine, act(template(resources)))["subnet"])

    first = subnet_after(engine.create, cidr="10.0.0.0/24")
    second = subnet_after(engine.update, cidr="10.0.0.0/24", gateway_ip="")
    assert (first["gateway_ip"], second["gateway_ip"], second["id"]) == ("10.0.0.1", None, first["id"])
    assert subnet_after(engine.update, cidr="10.0.0.0/23")["cidr"] == "10.0.0.0/23"


def test_a_network_drops_its_policy_and_the_cloud_judges_a_new_segment(cloud, engine):
    policy = cloud.api.create(apis.QOS_POLICIES, {"name": cloud.unique})

    def stack(segment, **properties):
        provided = neutron("ProviderNet", network_type="vxlan", segmentation_id=segment, shared=False)
        return template(
            {"net": neutron("Net", **properties), "provided": provided}, o={"get_attr": ["provided", "segments"]}
        )

    try:
        ids = succeeds(engine, engine.create(stack(70002, qos_policy=cloud.unique)))
        assert cloud.api.get(apis.NETWORKS, ids["net"])["qos_policy_id"] == policy["id"]
        assert [segment["segmentation_id"] for segment in engine.outputs()["o"]] == [70002]
        assert succeeds(engine, engine.update(stack(70002))) == ids
        assert cloud.api.get(apis.NETWORKS, ids["net"])["qos_policy_id"] is None
        assert engine.update(stack(70003)) == "UPDATE_FAILED"
        assert "Only VLAN type networks can be updated" in engine.reason()
    finally:
        engine.delete()
        cloud.api.delete(apis.QOS_POLICIES, policy["id"])


def test_what_only_an_admin_may_say_arrives(cloud, engine):
    scope = cloud.api.create(apis.ADDRESS_SCOPES, {"name": cloud.unique, "ip_version": 4})
    owner = {"tenant_id": cloud.project_id}
    resources = {
        "net": neutron("Net", **owner),
        "subnet": neutron(
            "Subnet", network=ref("net"), cidr="10.0.0.0/24", segment={"get_attr": ["net", "segments", 0, "id"]}
        ),
        "pool": neutron("SubnetPool", prefixes=["10.0.0.0/8"], address_scope=cloud.unique, default_quota=5, **owner),
        "router": neutron("Router", distributed=True, ha=False, l3_agent_ids=[], **owner),
        "group": neutron("SecurityGroup", stateful=False),
    }
    fields = {"subnet": "segment_id", "pool": "address_scope_id", "router": "distributed", "group": "stateful"}
    outputs = {name: {"get_attr": [name, "show", field]} for name, field in fields.items()}
    try:
        ids = succeeds(engine, engine.create(template(resources, **outputs)))
        [segment] = cloud.api.list(apis.SEGMENTS, network_id=ids["net"])
        assert engine.outputs() == {"subnet": segment["id"], "pool": scope["id"], "router": True, "group": False}
        assert drift_of(engine) == {}
    finally:
        engine.delete()
        cloud.api.delete(apis.ADDRESS_SCOPES, scope["id"])


@pytest.mark.parametrize("is_atomic", [True, False], ids=["atomic", "without the extension"])
def test_routes_of_one_router_are_changed_at_once(cloud, engine, monkeypatch, is_atomic):
    def routes_after(act, numbers):
        ids = succeeds(engine, act(template(INNER_ROUTER | {f"route{number}": route(number) for number in numbers})))
        return sorted(
            int(one["destination"].split(".")[1]) for one in cloud.api.get(apis.ROUTERS, ids["router"])["routes"]
        )

    if not is_atomic:
        around_calls(monkeypatch, lambda path, call: call(path.replace("_extraroutes", "_unknown")))
    assert routes_after(engine.create, [1, 2, 3, 4]) == [1, 2, 3, 4]
    assert routes_after(engine.update, [1, 5]) == [1, 5]


def test_links_that_exist_are_neither_taken_over_nor_removed(cloud, engine):
    def links(name):
        return {
            "interface": neutron("RouterInterface", router=name("router"), subnet=name("subnet")),
            "gateway": neutron("RouterGateway", router_id=name("router"), network="public"),
            "route": route(1, name("router")),
            "association": neutron("FloatingIPAssociation", floatingip_id=name("address"), port_id=name("port")),
            "described": neutron("SecurityGroupRule", security_group=name("group"), description="mine", **SSH),
            "marked": neutron("SecurityGroupRule", security_group=name("group"), protocol="udp"),
        }

    objects = {
        "port": neutron("Port", network=ref("net")),
        "address": neutron("FloatingIP", floating_network="public"),
        "group": neutron("SecurityGroup"),
    }
    ids = succeeds(engine, engine.create(template(INNER_ROUTER | objects | links(ref))))
    owner, before = engine.id, cloud.listing()
    try:
        for name, link in links(ids.get).items():
            assert engine.create(template({name: link}), name) == "CREATE_FAILED"
            assert "already" in engine.reason()
            assert engine.delete() == "DELETE_COMPLETE", engine.reason()
        assert cloud.listing() == before
    finally:
        engine.id = owner


def test_a_link_whose_call_went_unanswered_is_found(cloud, engine, monkeypatch):
    made = []

    def unanswered(path, call):
        answer = call(path)
        if path.endswith("add_router_interface"):
            made.append(answer["port_id"])
            raise ConnectTimeout("no answer")
        return answer

    around_calls(monkeypatch, unanswered)
    ids = succeeds(engine, engine.create(template(INNER_ROUTER)))
    assert [port["id"] for port in cloud.api.list(apis.PORTS, device_id=ids["router"])] == made


def test_an_association_moves_to_another_floating_ip_and_spares_what_is_not_its_own(cloud, engine):
    def stack(address=None):
        resources = JOINED | {name: neutron("FloatingIP", floating_network="public") for name in "ab"}
        resources |= {name: neutron("Port", network=ref("net")) for name in ("port", "other")}
        if address:
            resources["link"] = neutron("FloatingIPAssociation", floatingip_id=ref(address), port_id=ref("port"))
        return template(resources)

    def targets():
        return [cloud.api.get(apis.FLOATING_IPS, ids[name])["port_id"] for name in "ab"]

    succeeds(engine, engine.create(stack("a")))
    ids = succeeds(engine, engine.update(stack("b")))
    assert (targets(), ids["link"]) == ([None, ids["port"]], ids["b"])
    cloud.api.update(apis.FLOATING_IPS, ids["b"], {"port_id": ids["other"]})
    assert [one["property"] for one in drift_of(engine)["link"]["differences"]] == ["port_id"]
    succeeds(engine, engine.update(stack()))
    assert targets() == [None, ids["other"]]


def test_a_group_changes_only_its_own_rules(cloud, engine):
    def stack(*rules):
        apart = neutron("SecurityGroupRule", security_group=ref("group"), protocol="udp", remote_group=ref("group"))
        return template({"group": neutron("SecurityGroup", rules=list(rules)), "apart": apart})

    def listed(protocol):
        return list(cloud.api.list(apis.SECURITY_GROUP_RULES, security_group_id=group, protocol=protocol))

    ssh, apart, defaults = ("ingress", "tcp", 22), ("ingress", "udp", 0), [("egress", "", 0)] * 2
    respelled = [
        {"protocol": "icmp", "ethertype": "IPv6", "remote_mode": "remote_group_id"},
        {"protocol": 132, "port_range_min": 1, "port_range_max": 65535, "remote_ip_prefix": "10.0.0.5/8"},
    ]
    group = succeeds(engine, engine.create(stack(SSH, SSH, *respelled, {"direction": "egress", "protocol": "gre"})))[
        "group"
    ]
    assert rules_of(cloud, group) == [
        ("egress", "gre", 0),
        ("ingress", "132", 0),
        ("ingress", "ipv6-icmp", 0),
        ssh,
        apart,
    ]
    assert (listed("ipv6-icmp")[0]["remote_group_id"], drift_of(engine)) == (group, {})
    [kept] = listed("tcp")

    succeeds(engine, engine.update(stack(SSH)))
    assert (rules_of(cloud, group), listed("tcp"), drift_of(engine)) == ([*defaults, ssh, apart], [kept], {})

    succeeds(engine, engine.update(stack(SSH | {"description": "mine"})))
    [described] = listed("tcp")
    assert described["description"] == "mine"
    cloud.api.delete(apis.SECURITY_GROUP_RULES, described["id"])
    assert list(drift_of(engine)) == ["group"]
    succeeds(engine, engine.update(options=CONVERGE))
    assert rules_of(cloud, group) == [*defaults, ssh, apart]


def test_a_rule_that_a_failed_update_was_to_remove_goes_with_the_next(cloud, engine):
    def stack(**rule):
        return template({"group": neutron("SecurityGroup", rules=[rule])})

    group = succeeds(engine, engine.create(stack(description="mine", **SSH)))["group"]
    assert engine.update(stack(protocol="gre", port_range_min=1, port_range_max=2)) == "UPDATE_FAILED"
    assert succeeds(engine, engine.update(stack(protocol="gre")))["group"] == group
    assert [rule for rule in rules_of(cloud, group) if rule[0] == "ingress"] == [("ingress", "gre", 0)]


def test_a_quota_refuses_in_the_words_of_the_cloud(cloud, engine):
    path = f"/quotas/{cloud.project_id}"
    cloud.api.call(apis.NETWORK, "PUT", path, {"quota": {"router": 0}})
    try:
        assert engine.create(template({"router": neutron("Router")})) == "CREATE_FAILED"
    finally:
        cloud.api.call(apis.NETWORK, "DELETE", path)
    assert "Quota exceeded for resources: ['router']" in engine.reason()
