"""What Neutron's types decide without a cloud, and the agents that the test cloud lacks."""

import json

import pytest

from heat_like.plan.tree.implicit import add_implicit_edges
from heat_like.resources.contract import Step, StepFailed
from heat_like.resources.installed import implementation_of, load_type
from heat_like.resources.openstack.api import Api
from heat_like.template.evaluator.evaluation import UNKNOWN

ONE, TWO = (f"{digit * 8}-0000-0000-0000-000000000000" for digit in "12")
SUBNET, PORT = {"network": ONE, "cidr": "10.0.0.0/24"}, {"network": ONE}
ROUTE = {"router_id": ONE, "destination": "fd01::/64", "nexthop": "fd00::1"}
RULE, ADDRESS = {"security_group": ONE}, {"floating_network": "public"}
NINE = {"fixed_ips": [{"ip_address": "10.0.0.9"}]}


def full_name(name):
    return name if "::" in name else f"OS::Neutron::{name}"


def kind_of(name):
    return load_type(implementation_of(full_name(name), "openstack"))


def checked(name, properties):
    faults = []
    values = kind_of(name).check_properties(properties, faults)
    assert not faults
    return values


def template(**resources):
    resources = {key: {"type": full_name(name), "properties": values} for key, (name, values) in resources.items()}
    return json.dumps({"heat_template_version": "wallaby", "resources": resources})


def group(**rule):
    return {"GroupDescription": "a", "SecurityGroupIngress": [rule]}


@pytest.mark.parametrize(
    ("name", "properties", "expected"),
    [
        ("Net", {"name": "a", "value_specs": {"name": "b"}}, "both as a property and in value_specs"),
        ("ProviderNet", {"network_type": "flat", "segmentation_id": 1}, "a flat network has no segmentation_id"),
        ("Subnet", {"network": "a"}, "either cidr or subnetpool"),
        ("Subnet", SUBNET | {"network_id": "b"}, "also given as network_id"),
        ("Subnet", SUBNET | {"prefixlen": 24}, "cidr and prefixlen cannot both"),
        ("Subnet", SUBNET | {"gateway_ip": "none"}, "not a valid ip_addr"),
        ("Subnet", SUBNET | {"ipv6_ra_mode": "slaac"}, "need an ip_version of 6"),
        ("SubnetPool", {"prefixes": []}, "at least one item"),
        ("SubnetPool", {"prefixes": ["10.0.0.0/8", "fd00::/8"]}, "one IP version"),
        ("SubnetPool", {"prefixes": ["10.0.0.0/8"], "min_prefixlen": 9, "max_prefixlen": 8}, "must not decrease"),
        ("Port", PORT | NINE | {"no_fixed_ips": True}, "fixed_ips and no_fixed_ips cannot both"),
        ("Router", {"l3_agent_id": "a", "l3_agent_ids": ["b"]}, "cannot both"),
        ("Router", {"l3_agent_id": "a", "distributed": True}, "distributed and l3_agent_ids"),
        ("Router", {"l3_agent_ids": ["a", "b"]}, "only a router with ha"),
        ("RouterInterface", {"router": "a"}, "either subnet or port"),
        ("RouterInterface", {"router": "a", "subnet_id": "b", "port_id": "c"}, "subnet and port cannot both"),
        ("ExtraRoute", ROUTE | {"destination": "10.0.0.0"}, "no prefix length"),
        ("FloatingIP", ADDRESS | {"fixed_ip_address": "10.0.0.9"}, "needs a port_id"),
        ("SecurityGroup", {"name": "default"}, "every project has"),
        ("SecurityGroup", {"rules": [{"protocol": 256}]}, '"256" is not one of'),
        ("SecurityGroup", {"rules": [{"remote_group_id": "a"}]}, "unless its remote_mode is remote_group_id"),
        ("SecurityGroupRule", RULE | {"port_range_min": 2, "port_range_max": 1}, "2 is above port_range_max 1"),
        ("SecurityGroupRule", RULE | {"remote_group": "a", "remote_ip_prefix": "::/0"}, "cannot both"),
        (
            "AWS::EC2::SecurityGroup",
            group() | {"SecurityGroupIngress": [{"SourceSecurityGroupOwnerId": "a"}]},
            "not supported",
        ),
        ("AWS::EC2::SecurityGroup", group(IpProtocol="tcp", FromPort="ssh"), "ssh"),
        ("AWS::EC2::SecurityGroup", group(CidrIp="::/0", SourceSecurityGroupId="a"), "cannot both"),
        ("AWS::EC2::EIPAssociation", {"InstanceId": "a"}, "either EIP or AllocationId"),
        ("AWS::EC2::EIPAssociation", {"AllocationId": "a"}, "either InstanceId or NetworkInterfaceId"),
    ],
)
def test_properties_that_are_refused(check, name, properties, expected):
    report = check(template(it=(name, properties)), offline=True)
    [problem] = report.errors + report.warnings
    assert expected in problem.message


@pytest.mark.parametrize(
    ("name", "old", "changes", "expected"),
    [
        pytest.param("Subnet", SUBNET, {"cidr": "10.0.0.0/23"}, "delete first", id="overlapping subnet"),
        pytest.param("Subnet", SUBNET, {"cidr": "10.1.0.0/24"}, None, id="subnet apart"),
        pytest.param("Subnet", SUBNET, {"cidr": "fd00::/64"}, None, id="subnet of another version"),
        pytest.param("Subnet", SUBNET, {"network": TWO}, None, id="subnet on another network"),
        pytest.param("Subnet", SUBNET, {"network": "name"}, "delete first", id="a name may be of the same network"),
        pytest.param(
            "Port", PORT | NINE, {"mac_address": "fa:16:3e:00:00:01"}, "displace", id="port keeps its address"
        ),
        pytest.param("Port", PORT | NINE, {"network": TWO}, None, id="port on another network"),
        pytest.param(
            "Port",
            PORT | {"mac_address": "fa:16:3e:00:00:0a"},
            {"mac_address": "FA-16-3E-00-00-0A"},
            "delete first",
            id="port keeps its MAC address",
        ),
        pytest.param("ProviderNet", {"network_type": "flat"}, {"tenant_id": "a"}, "delete first", id="same segment"),
        pytest.param("ProviderNet", {"network_type": "vxlan"}, {"tenant_id": "a"}, None, id="any segment"),
        pytest.param("RouterInterface", {"router": ONE, "subnet": ONE}, {"subnet": TWO}, None, id="another subnet"),
        pytest.param(
            "RouterGateway", {"router_id": ONE, "network": ONE}, {"network": TWO}, "delete first", id="gateway"
        ),
        pytest.param("ExtraRoute", ROUTE, {"destination": "FD01:0::/64"}, "delete first", id="route respelled"),
        pytest.param("FloatingIP", ADDRESS | {"port_id": ONE}, {"floating_subnet": "a"}, "displace", id="same port"),
        pytest.param(
            "FloatingIP", ADDRESS | {"floating_ip_address": "192.0.2.1"}, {}, "delete first", id="same address"
        ),
        pytest.param("SecurityGroupRule", RULE, {"protocol": 6}, "delete first", id="rule respelled"),
        pytest.param("SecurityGroupRule", RULE, {"remote_group": ONE}, None, id="rule for a group"),
        pytest.param("AWS::EC2::EIP", {"InstanceId": ONE}, {"Domain": "vpc"}, "displace", id="same server"),
    ],
)
def test_how_a_replacement_gets_past_the_old_object(name, old, changes, expected):
    kind, sides = kind_of(name), (checked(name, old), checked(name, old | changes))
    assert (
        "delete first" if kind.must_delete_first(*sides) else "displace" if kind.displaces(*sides) else None
    ) == expected
    for unknown in kind.properties:
        preview = (sides[0], sides[1] | {unknown: UNKNOWN})
        assert {kind.must_delete_first(*preview), kind.displaces(*preview)} <= {True, False}


def test_implicit_dependencies(check):
    net, router = {"get_resource": "net"}, {"get_resource": "router"}
    resources = {
        "net": ("Net", {}),
        "subnet": ("Subnet", {"network_id": net, "cidr": "10.0.0.0/24"}),
        "elsewhere": ("Subnet", {"network": "public", "cidr": "10.1.0.0/24"}),
        "port": ("Port", {"network": net}),
        "router": ("Router", {"external_gateway_info": {"network": "public"}}),
        "interface": ("RouterInterface", {"router": router, "subnet": {"get_resource": "subnet"}}),
        "gateway": ("RouterGateway", {"router_id": router, "network": "other"}),
        "route": ("ExtraRoute", ROUTE),
        "address": ("FloatingIP", ADDRESS),
        "association": ("AWS::EC2::EIPAssociation", {"AllocationId": "a", "InstanceId": "b"}),
    }
    add_implicit_edges(plan := check(template(**resources), offline=True).plan)
    planned = plan.blueprint.resources
    routing = {"router", "interface", "gateway"}
    assert {name: set(resource.requires) for name, resource in planned.items()} == {
        "net": set(),
        "subnet": {"net"},
        "elsewhere": set(),
        "port": {"net", "subnet"},
        "router": {"elsewhere"},
        "interface": {"router", "subnet"},
        "gateway": {"router", "interface"},
        "route": routing,
        "address": routing | {"elsewhere"},
        "association": routing,
    }


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        pytest.param({"IpProtocol": -1, "FromPort": 0, "ToPort": 0}, {}, id="all protocols"),
        pytest.param({"IpProtocol": "TCP", "FromPort": 0, "ToPort": 65535}, {"protocol": "tcp"}, id="all ports"),
        pytest.param(
            {"IpProtocol": "icmp", "FromPort": 8, "ToPort": -1}, {"protocol": "icmp", "port_range_min": 8}, id="ping"
        ),
        pytest.param({"CidrIp": "::/0"}, {"ethertype": "IPv6", "remote_ip_prefix": "::/0"}, id="IPv6"),
        pytest.param(
            {"SourceSecurityGroupName": "a"}, {"remote_mode": "remote_group_id", "remote_group_id": "a"}, id="group"
        ),
    ],
)
def test_a_rule_of_aws_as_one_of_neutron(rule, expected):
    name = "AWS::EC2::SecurityGroup"
    native = kind_of(name).native_properties(checked(name, group(**rule)))
    assert native["rules"] == checked("SecurityGroup", {"rules": [expected]})["rules"]


class Canned(Api):
    """Answers reads by their path, and notes all else."""

    def __init__(self, answers):
        self.answers, self.changes = answers, []

    def call(self, service, method, path, body=None, **options):
        if method == "GET":
            return self.answers[path]
        self.changes.append((method, path, body))
        return {}


@pytest.fixture
def canned(monkeypatch):
    def use(answers):
        api = Canned(answers)
        monkeypatch.setattr("heat_like.resources.openstack.base.connect", lambda login: api)
        return api

    return use


@pytest.mark.parametrize(
    ("name", "properties", "noun", "hosting", "hosted"),
    [
        ("Net", {"dhcp_agent_ids": ["new"]}, "network", "dhcp-agents", "dhcp-networks"),
        ("Router", {"l3_agent_id": "new"}, "router", "l3-agents", "l3-routers"),
    ],
)
def test_agents(canned, name, properties, noun, hosting, hosted):
    api = canned({f"/{noun}s/it": {noun: {"id": "it"}}, f"/{noun}s/it/{hosting}": {"agents": [{"id": "old"}]}})
    step = Step("it", "it", checked(name, properties), previous=checked(name, {}), physical_id="it")
    assert list(kind_of(name).observe(step).properties.values()) == [["old"]]
    kind_of(name).update(step)
    assert api.changes == [
        ("DELETE", f"/agents/old/{hosted}/it", None),
        ("POST", f"/agents/new/{hosted}", {f"{noun}_id": "it"}),
    ]


def test_an_update_sends_only_what_has_changed(canned):
    api, fixed = canned({}), {"vlan_transparent": True}
    old = checked("Net", {"dns_domain": "a.example.", "value_specs": fixed | {"mtu": 1400}})
    new = checked("Net", {"value_specs": fixed | {"mtu": 1300}})
    kind_of("Net").update(Step("it", "it", new, previous=old, physical_id="it"))
    assert api.changes == [("PUT", "/networks/it", {"network": {"dns_domain": "", "mtu": 1300}})]


def test_an_adopted_interface_is_known_by_its_id_alone(canned):
    api, kind = (
        canned({"/ports": {"ports": [{"device_owner": "network:router_interface"}]}}),
        kind_of("RouterInterface"),
    )
    kind.delete(Step("it", "it", {}, physical_id="router:subnet"))
    assert api.changes == [("PUT", "/routers/router/remove_router_interface", {"subnet_id": "subnet"})]
    with pytest.raises(StepFailed, match="is not the id of an OS::Neutron::RouterInterface"):
        kind.delete(Step("it", "it", {}, physical_id="router"))
