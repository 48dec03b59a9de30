"""What each normative type becomes on each provider, and what a provider refuses."""

import shutil

import pytest

from heat_like.template.problems import TemplateError
from heat_like.translate.providers import OpenStack
from tests.support import tosca
from tests.translate.conftest import topology


def compute(properties="", **capabilities):
    listed = ", ".join(f"{name}: {{properties: {{{text}}}}}" for name, text in capabilities.items())
    return f"box: {{type: Compute, properties: {{{properties}}}, capabilities: {{{listed}}}}}\n"


def of_type(resources, type_name):
    return {name: one["properties"] for name, one in resources.items() if one["type"].endswith(f"::{type_name}")}


NETWORK = "net: {type: Network, properties: {cidr: 10.0.0.0/24}}\n"
VOLUME = "disk: {type: BlockStorage, properties: {name: disk, size: 1500 MB}}\n"
ATTACHED = (
    "requirements: [local_storage: {node: disk, relationship: {type: AttachesTo, properties: {location: /data}}}]"
)


@pytest.mark.parametrize(
    ("endpoint", "expected"),
    [
        pytest.param("port: 22", ["ingress tcp 22 22 0.0.0.0/0"], id="a port is open to anyone"),
        pytest.param("port: 22, ip_address: 0.0.0.0", ["ingress tcp 22 22 0.0.0.0/0"], id="0.0.0.0 is anyone"),
        pytest.param("port: 53, protocol: UDP, ip_address: 10.1.2.3", ["ingress udp 53 53 10.1.2.3/32"], id="one peer"),
        pytest.param("port: 25, initiator: source", ["egress tcp 25 25 0.0.0.0/0"], id="source is egress"),
        pytest.param(
            "port: 1, initiator: peer", ["ingress tcp 1 1 0.0.0.0/0", "egress tcp 1 1 0.0.0.0/0"], id="peer is both"
        ),
        pytest.param("protocol: https", ["ingress tcp 443 443 0.0.0.0/0"], id="an application's protocol"),
        pytest.param("protocol: icmp, ip_address: 'fd00::/8'", ["ingress IPv6 icmp fd00::/8"], id="no port, and IPv6"),
        pytest.param(
            "ports: {a: {target_range: [80, 65535]}, b: {source: 5, protocol: udp}}",
            ["ingress tcp 80 65535 0.0.0.0/0", "egress udp 5 5 0.0.0.0/0"],
            id="ports and ranges",
        ),
    ],
)
def test_endpoints(resolved, endpoint, expected):
    rules = of_type(resolved(topology(compute(endpoint=endpoint))), "SecurityGroupRule").values()
    assert [
        " ".join(str(value) for key, value in rule.items() if key != "security_group") for rule in rules
    ] == expected


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ("'a=1, b=x,y'", {"a": "1", "b": "x,y"}),
        ("just words", {"meta": "just words"}),
        ("{a: '{{ b }}'}", {"a": "{{ b }}"}),
    ],
)
def test_meta(resolved, meta, expected):
    assert resolved(topology(compute(f"meta: {meta}")))["box_server"]["properties"]["metadata"] == expected


def test_sizes_are_minimums_rounded_up_and_the_os_gives_words(resolved):
    host, system = "num_cpus: 2, mem_size: 1 GB, disk_size: 10 GB", "type: linux, distribution: ubuntu, version: 16.10"
    found = of_type(resolved(topology(compute(host=host, os=system))), "OpenStack")
    assert found["box_image"]["words"] == ["ubuntu", "16.10"]
    assert found["box_flavor"]["at_least"] == {
        "vcpus": 2,
        "ram": {"max": [954, {"get_attr": ["box_image", "min_ram"]}]},
        "disk": {"max": [10, {"get_attr": ["box_image", "min_disk"]}]},
    }


@pytest.mark.parametrize(
    ("scalable", "names"),
    [
        ("min_instances: 1, default_instances: 2, max_instances: 5", ["box_1", "box_2"]),
        ("min_instances: 3", ["box_1", "box_2", "box_3"]),
        ("max_instances: 4", ["box"]),
        ("min_instances: 0", []),
    ],
)
def test_the_number_of_servers_is_the_default_or_else_the_minimum(resolved, scalable, names):
    template = topology(compute("public_address: 172.24.4.9", scalable=scalable, os="type: a", endpoint="port: 1"))
    resources = resolved(template)
    assert [server["name"] for server in of_type(resources, "Server").values()] == names
    addresses = [one.get("floating_ip_address") for one in of_type(resources, "FloatingIP").values()]
    assert addresses == ["172.24.4.9", None, None][: len(names)]
    assert resolved(template, "kubernetes")["box_deployment"]["properties"]["manifest"]["spec"]["replicas"] == len(
        names
    )


def test_bound_ports_come_in_their_order_and_the_default_one_is_public(resolved):
    ports = "".join(
        f"{name}: {{type: Port, properties: {{{own}}}, requirements: [link: net, binding: box]}}\n"
        for name, own in (("second", "order: 1, is_default: true"), ("first", "order: 0"))
    )
    resources = resolved(topology(NETWORK + ports + compute("public_address: 172.24.4.9")))
    assert resources["box_server"]["properties"]["networks"] == [
        {"port": {"get_resource": "first_port"}},
        {"port": {"get_resource": "second_port"}},
    ]
    assert resources["box_floating_ip"]["properties"]["port_id"] == {"get_resource": "second_port"}
    assert "net_router_interface_0" in resources["box_floating_ip"]["depends_on"]


@pytest.mark.parametrize(
    ("properties", "network", "fixed"),
    [
        ("private_address: 10.0.0.9", {"get_resource": "net_network"}, "10.0.0.9"),
        ("private_address: 10.0.0.9, networks: {a: {network_name: net}}", {"get_resource": "net_network"}, "10.0.0.9"),
        ("networks: {a: {addresses: [10.0.0.0/25]}}", {"get_resource": "net_network"}, None),
        ("private_address: 10.9.9.9", {"get_attr": ["box_existing_network", "id"]}, "10.9.9.9"),
        ("networks: {a: {network_name: theirs, addresses: [10.9.9.9]}}", "theirs", "10.9.9.9"),
        ("ports: {a: {network_id: some-id}}", "some-id", None),
    ],
)
def test_a_network_of_the_topology_comes_before_one_of_the_cloud(resolved, properties, network, fixed):
    (port,) = of_type(resolved(topology(NETWORK + compute(properties))), "Port").values()
    assert (port["network"], port.get("fixed_ips")) == (network, fixed and [{"ip_address": fixed}])


def test_a_derived_type_has_its_ancestors_mapping_and_its_own_defaults(resolved):
    template = tosca("""
        node_types:
          Web:
            derived_from: Compute
            properties: {role: {type: string, default: mine}, meta: a=1}
            capabilities: {http: {type: Endpoint, properties: {port: 80}}}
        topology_template:
          node_templates:
            box: {type: Web}
    """)
    resources = resolved(template)
    assert resources["box_server"]["properties"]["metadata"] == {"a": "1"}
    assert resources["box_security_group_rule_http"]["properties"]["port_range_min"] == 80


def test_a_volume_is_mounted_in_a_container_and_only_attached_to_a_server(translate, exported):
    template = topology(
        f"{VOLUME}box: {{type: Compute, capabilities: {{os: {{properties: {{type: a}}}}}}, {ATTACHED}}}"
    )
    claim, deployment = exported(template, "kubernetes")
    assert claim["spec"]["resources"] == {"requests": {"storage": "1500M"}}
    assert deployment["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] == [
        {"name": "disk", "mountPath": "/data"}
    ]
    assert exported(template)["resources"]["disk_volume"]["properties"] == {"name": "disk", "size": 2}
    assert 'OpenStack ignores the property "location" of the node "box"' in translate(template).err


def test_a_node_for_other_providers_is_left_out_with_what_leads_to_it(exported):
    nodes = "net: {type: Network, metadata: {providers: amazon}, properties: {cidr: 10.0.0.0/24}}\n"
    nodes += "box: {type: Compute, requirements: [dependency: net]}"
    assert list(exported(topology(nodes))["resources"]) == ["box_keypair", "box_server"]


def test_a_compute_whose_address_is_an_attribute_exists_already(cli, write, resolved):
    write("a.sh", "true")
    resources = resolved(topology("box: {type: Compute, attributes: {public_address: gate.example}}\n" + APP))
    assert {name: one["properties"]["address"] for name, one in resources.items()} == dict.fromkeys(
        ["box_login", "app_create"], "gate.example"
    )
    assert "is taken for a machine that exists" in cli("validate", "t.yaml", "--provider", "openstack").err


APP = "app: {type: SoftwareComponent, requirements: [host: box], interfaces: {Standard: {create: a.sh}}}\n"
IMAGE = {"os": "type: a"}
PORT = "p: {type: Port, properties: {%s}, requirements: [link: net, binding: box]}\n"


@pytest.mark.parametrize(
    ("provider", "nodes", "expected"),
    [
        (
            "openstack",
            compute(host="cpu_frequency: 2 GHz"),
            'property "cpu_frequency" of the capability "host" of the node "box"',
        ),
        (
            "amazon",
            compute(endpoint="port: 1, url_path: /x"),
            'property "url_path" of the capability "endpoint" of the node "box"',
        ),
        (
            "openstack",
            compute(endpoint="port: 1, port_name: '2'"),
            'property "port_name" of the capability "endpoint" of',
        ),
        ("openstack", compute(endpoint="port: 1, secure: true"), 'cannot express the property "secure"'),
        ("openstack", compute(endpoint="protocol: gopher"), '"gopher" is none of tcp, udp'),
        ("openstack", compute(endpoint="port: 1, ip_address: x"), '"x" is neither an IP address nor a CIDR block'),
        (
            "openstack",
            compute("private_address: 1.2.3"),
            '"private_address" of the node "box": "1.2.3" is not an IP address',
        ),
        (
            "openstack",
            compute("private_address: 10.0.0.1", scalable="min_instances: 2"),
            "cannot share a port or an address",
        ),
        (
            "openstack",
            compute("ports: {a: {port_id: i, addresses: [10.0.0.1]}}"),
            'the property "ports.a.addresses" of the node "box"',
        ),
        ("openstack", compute("ports: {a: {port_id: i}}", endpoint="port: 1"), "its ports exist already"),
        ("openstack", "box: {type: Compute, attributes: {private_address: 10.0.0.1}}", "make it a property"),
        (
            "openstack",
            NETWORK + PORT % "ip_range_start: 10.0.0.5" + compute(),
            'the property "ip_range_start" of the node "p"',
        ),
        (
            "openstack",
            NETWORK + PORT % "ip_address: 10.1.0.5" + compute(),
            '"10.1.0.5" is outside the network\'s "10.0.0.0/24"',
        ),
        ("openstack", NETWORK + PORT % "" + compute(scalable="min_instances: 2"), "a port is bound to one server"),
        ("openstack", "net: {type: Network}", 'the node "net": a network needs a cidr'),
        (
            "openstack",
            "net: {type: Network, properties: {network_name: a, dhcp_enabled: false}}",
            '"dhcp_enabled" of the node "net"',
        ),
        ("openstack", "d: {type: BlockStorage, properties: {name: d}}", "a volume needs a size"),
        (
            "openstack",
            f"{VOLUME}a: {{type: Compute, {ATTACHED}}}\nb: {{type: Compute, {ATTACHED}}}",
            "exactly one server",
        ),
        (
            "openstack",
            "s: {type: ObjectStorage, properties: {name: s}}",
            'cannot express the node "s": it has no tosca.nodes.Storage.ObjectStorage',
        ),
        (
            "openstack",
            "k: {type: amazon.nodes.Key}",
            'OpenStack cannot express the node "k": it has no amazon.nodes.Key',
        ),
        ("openstack", "k: {type: openstack.nodes.Sever}", 'Did you mean "openstack.nodes.Server"?'),
        (
            "openstack",
            "k: {type: openstack.nodes.Keypair, properties: {public_key_file: a}}",
            'the node "k": HOT cannot express the property "public_key_file"',
        ),
        (
            "openstack",
            "k: {type: openstack.nodes.Server, properties: {nics: [tag: a]}}",
            'cannot express the property "nics[0].tag"',
        ),
        (
            "openstack",
            "k: {type: openstack.nodes.Keypair, properties: {name: '{{ a }}'}}",
            'the property "name" holds Jinja',
        ),
        ("openstack", "k: {type: openstack.nodes.User}", "HOT has nothing for the type openstack.nodes.User"),
        ("openstack", "k: {type: Compute, metadata: {providers: opnstack}}", 'Did you mean "openstack"?'),
        ("openstack", "k: {type: Root, interfaces: {Standard: {create: a.sh}}}", "it runs on no server of the stack"),
        (
            "amazon",
            "net: {type: Network, properties: {cidr: 10.0.0.0/24, gateway_ip: 10.0.0.9}}",
            '"gateway_ip" of the node "net"',
        ),
        ("amazon", "net: {type: Network, properties: {cidr: 'fd00::/64'}}", 'the node "net": Amazon chooses'),
        (
            "amazon",
            "net: {type: Network, properties: {cidr: 10.0.0.0/24, segmentation_id: '7'}}",
            '"segmentation_id" of the node "net"',
        ),
        (
            "amazon",
            NETWORK + compute("networks: {a: {network_name: net}, b: {network_name: other}}"),
            "each network is a VPC",
        ),
        ("amazon", compute("meta: '{{resolve:ssm:x}}'"), "for a dynamic reference"),
        ("amazon", compute() + APP, 'the node "app": CloudFormation cannot express Standard.create'),
        ("kubernetes", NETWORK, 'Kubernetes cannot express the node "net": it has no tosca.nodes.network.Network'),
        (
            "kubernetes",
            compute("networks: {a: {network_name: n}}", **IMAGE),
            'the property "networks.a.network_name" of the node "box"',
        ),
        ("kubernetes", compute(), 'the node "box": a container needs an image'),
        (
            "kubernetes",
            compute("private_address: 10.0.0.1", **IMAGE),
            '"private_address" of the node "box": an address belongs to a Service',
        ),
        (
            "kubernetes",
            compute(endpoint="port: 1, initiator: source", **IMAGE),
            '"initiator" of the capability "endpoint" of the node "box"',
        ),
        (
            "kubernetes",
            compute(endpoint="port: 1, ip_address: 10.0.0.0/8", **IMAGE),
            '"ip_address" of the capability "endpoint"',
        ),
        ("kubernetes", compute(**IMAGE) + APP, 'Standard.create of the node "app": the node "box" is no machine'),
    ],
)
def test_what_cannot_be_expressed_is_refused_at_its_place(translate, write, provider, nodes, expected):
    write("a.sh", "true")
    result = translate(topology(nodes), provider)
    assert (result.status, result.out) == (1, "")
    assert expected in result.err
    assert "t.yaml:" in result.err


@pytest.mark.parametrize("key", ["value", "default"])
def test_an_output_that_reads_the_public_address_gets_the_server_one(resolved, key):
    output = f"outputs: {{o: {{{key}: {{get_attribute: [box, public_address]}}}}}}"
    assert resolved(topology(compute(**IMAGE), output))["box_floating_ip"]["type"] == "OS::Neutron::FloatingIP"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("policies: [near: {type: Placement}]", 'cannot express the policy "near"'),
        ("workflows: {deploy: {steps: {}}}", 'cannot run the workflow "deploy"'),
        (
            "outputs: {o: {value: {get_attribute: [box, public_address]}}}",
            'has no attribute "public_address" for the node "box"',
        ),
    ],
)
def test_other_sections_that_cannot_be_expressed(translate, more, expected):
    result = translate(topology(compute(**IMAGE), more), "kubernetes")
    assert (result.status, expected in result.err) == (1, True), result.err


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("normative", "$image_words", "$image_word", '$image_word leads nowhere: there is no "image_word"'),
        ("normative", "$compute.flavor.id", "$compute.flavor.size", 'there is no "size"'),
        ("normative", "type: Keypair", "type: KeyPair", 'Did you mean "Keypair"?'),
        ("normative", "auto_ip: false", "auto_ips: false", 'this type cannot have "auto_ips"'),
        ("normative", "{$as_map:", "{$as_mop:", "there is no function $as_mop"),
        ("normative", "{$not: $ports}", "{$not: [$ports, 1]}", "$not cannot take 2 argument(s)"),
        ("normative", "    public_ip: $floating_ip.address\n", "", '"public_ip" is missing'),
        ("normative", "fact: location", "fact: place", 'there is no fact "place"'),
        ("engine", "OS::Nova::KeyPair", "OS::Nova::Key", 'there is no resource type "OS::Nova::Key"'),
        ("engine", "$key_name", "$item", 'there is no "item"'),
        ("engine", "$resources.port.id", "$resources.plug.id", "leads nowhere"),
        ("types", "key_name: keypair", "key_name: key", 'there is no look-up "key"'),
        ("types", "attributes: [address]", "attributes: address", "attributes must be a list of names"),
    ],
)
def test_a_mapping_is_checked_when_it_loads(tmp_path, file, old, new, expected):
    class Changed(OpenStack):
        folder = shutil.copytree(OpenStack.folder, tmp_path / "changed")

    path = Changed.folder / f"{file}.yaml"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(TemplateError) as raised:
        Changed("changed")
    assert raised.value.message.startswith(f"{path}:")
    assert expected in raised.value.message
