"""Neutron's types, and the look-alikes of AWS that stand on them."""

from heat_like.resources.openstack import api as apis
from tests.clouds.contract import Case


def ref(name):
    return {"get_resource": name}


def neutron(name, **properties):
    return {"type": f"OS::Neutron::{name}", "properties": properties}


def server():
    on = [{"network": ref("net")}]
    return {"type": "OS::Nova::Server", "properties": {"flavor": "m1.tiny", "image": "test-image", "networks": on}}


NET = {"net": neutron("Net")}
SUBNET = NET | {"subnet": neutron("Subnet", network=ref("net"), cidr="10.0.0.0/24")}
JOINED = SUBNET | {
    "router": neutron("Router", external_gateway_info={"network": "public"}),
    "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
}
PORTS = JOINED | {name: neutron("Port", network=ref("net")) for name in ("one", "two")}
SSH = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}


def setting(kind, **fields):
    return lambda cloud, object_id: cloud.api.update(kind, object_id, fields)


def deleting(kind):
    return lambda cloud, object_id: cloud.api.delete(kind, object_id)


def on_router(path, body):
    def tamper(cloud, link_id):
        router, _, rest = link_id.partition(":")
        cloud.api.call(apis.NETWORK, "PUT", f"/routers/{router}{path}", body(rest))

    return tamper


def has(kind, *names, **keys):
    def verify(cloud, object_id, properties):
        found = cloud.api.get(kind, object_id)
        fields = {name: name for name in names} | keys
        assert {name: found[key] for name, key in fields.items()} == {name: properties[name] for name in fields}
        specs = properties.get("value_specs", {})
        assert found["description"] == (properties.get("description") or specs.get("description", ""))

    return verify


def port_of(cloud, floating_ip):
    return cloud.api.get(apis.PORTS, cloud.api.get(apis.FLOATING_IPS, floating_ip)["port_id"])


def leads_to_port(cloud, floating_ip, properties):
    assert f"-{properties['port_id']['get_resource']}-" in port_of(cloud, floating_ip)["name"]


def leads_to_server(cloud, floating_ip, properties):
    found = cloud.api.get(apis.SERVERS, port_of(cloud, floating_ip)["device_id"])
    assert f"-{properties['InstanceId']['get_resource']}-" in found["name"]


def has_interface(cloud, link_id, properties):
    router, subnet = link_id.split(":subnet_id=")
    [port] = cloud.api.list(apis.PORTS, device_id=router)
    assert port["fixed_ips"][0]["subnet_id"] == subnet


def has_gateway(cloud, link_id, properties):
    router, network = link_id.split(":")
    assert cloud.api.get(apis.ROUTERS, router)["external_gateway_info"]["network_id"] == network


def has_route(cloud, link_id, properties):
    route = {name: properties[name] for name in ("destination", "nexthop")}
    assert cloud.api.get(apis.ROUTERS, link_id.partition(":")[0])["routes"] == [route]


def rules_of(cloud, group):
    listed = cloud.api.list(apis.SECURITY_GROUP_RULES, security_group_id=group)
    return sorted((rule["direction"], rule["protocol"] or "", rule["port_range_min"] or 0) for rule in listed)


def has_rules(cloud, group, properties):
    rules = [
        (r.get("direction", "ingress"), r.get("protocol", ""), r.get("port_range_min", 0)) for r in properties["rules"]
    ]
    defaults = [] if any(rule[0] == "egress" for rule in rules) else [("egress", "", 0)] * 2
    assert rules_of(cloud, group) == sorted(rules + defaults)
    has(apis.SECURITY_GROUPS)(cloud, group, properties)


def has_ingress(cloud, group, properties):
    rules = [("ingress", r["IpProtocol"], max(int(r["FromPort"]), 0)) for r in properties["SecurityGroupIngress"]]
    assert rules_of(cloud, group) == sorted(rules + [("egress", "", 0)] * 2)


def opening_a_port(cloud, group):
    cloud.api.create(apis.SECURITY_GROUP_RULES, {"security_group_id": group, "direction": "ingress", "protocol": "udp"})


CASES = [
    Case(
        "OS::Neutron::Net",
        {"name": "one", "tags": ["a"], "value_specs": {"description": "mine", "mtu": 1400}},
        {
            "name": "two",
            "tags": ["b"],
            "port_security_enabled": False,
            "value_specs": {"description": "mine", "mtu": 1300},
        },
        setting(apis.NETWORKS, mtu=1350),
        "value_specs",
        verify=has(apis.NETWORKS, "name", "tags"),
    ),
    Case(
        "OS::Neutron::ProviderNet",
        {"network_type": "vxlan", "segmentation_id": 70001, "shared": False, "name": "one"},
        {"name": "two", "admin_state_up": False},
        setting(apis.NETWORKS, admin_state_up=True),
        "admin_state_up",
        verify=has(apis.NETWORKS, "name", segmentation_id="provider:segmentation_id"),
    ),
    Case(
        "OS::Neutron::Subnet",
        {"network_id": ref("net"), "cidr": "10.0.0.0/24", "gateway_ip": None, "dns_nameservers": []},
        {
            "gateway_ip": "10.0.0.1",
            "allocation_pools": [{"start": "10.0.0.10", "end": "10.0.0.20"}],
            "dns_nameservers": ["192.0.2.2", "192.0.2.1"],
            "host_routes": [{"destination": "10.1.0.0/16", "nexthop": "10.0.0.2"}],
        },
        setting(apis.SUBNETS, dns_nameservers=["192.0.2.1", "192.0.2.2"]),
        "dns_nameservers",
        around=NET,
        verify=has(apis.SUBNETS, "cidr", "gateway_ip", "dns_nameservers"),
    ),
    Case(
        "OS::Neutron::SubnetPool",
        {"prefixes": ["10.0.0.0/17", "10.0.128.0/17"], "default_prefixlen": 24, "name": "one"},
        {"prefixes": ["10.0.0.0/16", "10.2.0.0/16"], "default_prefixlen": 25, "name": "two"},
        setting(apis.SUBNET_POOLS, default_prefixlen=26),
        "default_prefixlen",
        verify=has(apis.SUBNET_POOLS, "name"),
    ),
    Case(
        "OS::Neutron::Port",
        {"network": ref("net"), "mac_address": "fa:16:3e:00:00:0a", "tags": ["a"], "security_groups": ["default"]},
        {
            "fixed_ips": [{"subnet_id": ref("subnet"), "ip_address": "10.0.0.9"}],
            "allowed_address_pairs": [{"ip_address": "10.0.1.0/24"}],
            "security_groups": [ref("group")],
            "tags": [],
        },
        setting(apis.PORTS, fixed_ips=[{"ip_address": "10.0.0.8"}]),
        "fixed_ips",
        around=SUBNET | {"group": neutron("SecurityGroup")},
        verify=has(apis.PORTS, "mac_address", "tags"),
    ),
    Case(
        "OS::Neutron::Router",
        {"name": "one", "external_gateway_info": {"network": "public"}},
        {"name": "two", "external_gateway_info": {"network": "public", "enable_snat": False}},
        setting(apis.ROUTERS, external_gateway_info={}),
        "external_gateway_info",
        verify=has(apis.ROUTERS, "name"),
    ),
    Case(
        "OS::Neutron::RouterInterface",
        {"router_id": ref("router"), "subnet_id": ref("subnet")},
        {"router_id": ref("other")},
        on_router("/remove_router_interface", lambda rest: dict([rest.split("=")])),
        None,
        around=SUBNET | {"router": neutron("Router"), "other": neutron("Router")},
        verify=has_interface,
        is_replaced=True,
    ),
    Case(
        "OS::Neutron::RouterGateway",
        {"router_id": ref("router"), "network_id": "public"},
        {"router_id": ref("other")},
        on_router("", lambda rest: {"router": {"external_gateway_info": {}}}),
        None,
        around={"router": neutron("Router"), "other": neutron("Router")},
        verify=has_gateway,
        is_replaced=True,
    ),
    Case(
        "OS::Neutron::ExtraRoute",
        {"router_id": ref("router"), "destination": "10.1.0.0/16", "nexthop": "10.0.0.2"},
        {"nexthop": "10.0.0.3"},
        on_router("", lambda rest: {"router": {"routes": []}}),
        None,
        around=JOINED | {"router": neutron("Router")},
        verify=has_route,
        is_replaced=True,
    ),
    Case(
        "OS::Neutron::FloatingIP",
        {"floating_network_id": "public", "port_id": ref("one")},
        {"port_id": ref("two")},
        setting(apis.FLOATING_IPS, port_id=None),
        "port_id",
        around=PORTS,
        verify=leads_to_port,
    ),
    Case(
        "OS::Neutron::FloatingIPAssociation",
        {"floatingip_id": ref("address"), "port_id": ref("one")},
        {"port_id": ref("two")},
        setting(apis.FLOATING_IPS, port_id=None),
        None,
        around=PORTS | {"address": neutron("FloatingIP", floating_network="public")},
        verify=leads_to_port,
    ),
    Case(
        "OS::Neutron::SecurityGroup",
        {"description": "mine", "rules": [SSH, {"remote_mode": "remote_group_id"}]},
        {"description": "still mine", "rules": [SSH, {"direction": "egress", "protocol": "icmp"}]},
        opening_a_port,
        "rules",
        verify=has_rules,
    ),
    Case(
        "OS::Neutron::SecurityGroupRule",
        {"security_group": ref("group"), "description": "mine", **SSH},
        {"description": "still mine"},
        deleting(apis.SECURITY_GROUP_RULES),
        None,
        around={"group": neutron("SecurityGroup")},
        verify=has(apis.SECURITY_GROUP_RULES, *SSH),
        is_replaced=True,
    ),
    Case(
        "AWS::EC2::SecurityGroup",
        {
            "GroupDescription": "mine",
            "SecurityGroupIngress": [{"IpProtocol": "icmp", "FromPort": "-1", "ToPort": "-1", "CidrIp": "0.0.0.0/0"}],
        },
        {
            "SecurityGroupIngress": [
                {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "SourceSecurityGroupName": "default"}
            ]
        },
        opening_a_port,
        "SecurityGroupIngress",
        verify=has_ingress,
    ),
    Case(
        "AWS::EC2::EIP",
        {"InstanceId": ref("one")},
        {"InstanceId": ref("two")},
        setting(apis.FLOATING_IPS, port_id=None),
        "InstanceId",
        around=JOINED | {"one": server(), "two": server()},
        verify=leads_to_server,
    ),
    Case(
        "AWS::EC2::EIPAssociation",
        {"EIP": ref("address"), "InstanceId": ref("one")},
        {"InstanceId": ref("two")},
        setting(apis.FLOATING_IPS, port_id=None),
        None,
        around=JOINED | {"one": server(), "two": server(), "address": {"type": "AWS::EC2::EIP"}},
        verify=leads_to_server,
    ),
]
