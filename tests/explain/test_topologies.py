"""`explain` for TOSCA."""

import pytest

from tests.support import REPOSITORY, tosca

SERVICE = tosca("""
    node_types:
      App:
        derived_from: tosca.nodes.Root
        properties:
          port: {type: integer, default: 80}
          names: {type: map, required: false}
          login: {type: tosca.datatypes.Credential, required: false}
        attributes:
          pid: {type: string, default: none}
    topology_template:
      inputs:
        host: {type: string, default: localhost}
        word: {type: string, default: SECRET}
      node_templates:
        machine:
          type: tosca.nodes.Compute
          capabilities: {host: {properties: {num_cpus: 2}}}
        db.main:
          type: App
          properties:
            names: {own: {get_input: host}, other: x}
            login: {user: me, token: {get_input: word}}
          requirements: [dependency: machine]
          interfaces:
            Standard:
              operations:
                create:
                  implementation: create.sh
                  inputs: {port: {get_property: [SELF, port]}}
                  outputs: {pid: [SELF, pid]}
      outputs:
        url: {value: {concat: [{get_property: [db.main, names, own]}, {get_attribute: [db.main, pid]}]}}
        returned: {value: {get_operation_output: [db.main, Standard, create, pid]}}
        token: {value: {get_property: [db.main, login, token]}}
      policies:
        - near: {type: tosca.policies.Placement, targets: [machine]}
""")


@pytest.fixture(autouse=True)
def files(write):
    write("t.yaml", SERVICE)
    write("create.sh", "export pid=42\n")


def test_an_output_leads_to_inputs_and_operations(tree):
    assert tree("t.yaml", "topology_template.outputs.url", "--parameter", "host=h")[2:] == [
        '      [0]: get_property ["db.main", "names", "own"] = "h"  (t.yaml:33)',
        '         node_templates.db.main.properties.names.own = "h"  (t.yaml:22)',
        '            get_input "host" = "h"  (t.yaml:22)',
        '               inputs.host = "h"  (t.yaml:13)',
        '                  set by: the command line = "h"',
        '                  overrides: the default = "localhost"  (t.yaml:13)',
        '      [1]: get_attribute ["db.main", "pid"] = (known after create)  (t.yaml:33)',
        "         node_templates.db.main.attributes.pid = (known after create)  (App, t.yaml:19)",
        "            set by: node_templates.db.main.interfaces.Standard.create  (create.sh, t.yaml:28)",
        '            starts as: node_templates.db.main.attributes.pid = "none"  (the default of App, t.yaml:10)',
    ]


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        ("topology_template.node_templates.db.main.properties.port", 80, 6),
        ("db.main.names.other", "x", 22),
        ("nodes.machine.capabilities.host.properties.num_cpus", 2, 18),
        ("machine.host.num_cpus", 2, 18),
        ("node_templates.db.main.interfaces.Standard.operations.create.inputs.port", 80, 30),
        ("db.main.Standard.create.port", 80, 30),
        ("db.main.requirements[0].dependency", "machine", 24),
        ("policies[0].near.targets[0]", "machine", 37),
        ("parameters.host", "localhost", 13),
        ("outputs.returned.value", "(known after create)", 34),
        ("node_types.App.properties.port.default", 80, 6),
    ],
)
def test_paths(steps, path, value, line):
    top = steps("t.yaml", path)[0]
    assert (top["value"], top["line"]) == (value, line)


@pytest.mark.parametrize("path", ["token", "db.main"])
def test_what_goes_into_a_credential_is_masked(tree, path):
    text = "\n".join(tree("t.yaml", path))
    assert ("inputs.word = ******" in text, "SECRET" in text) == (True, False)


def test_what_is_only_data_hides_its_secrets_too(tree, write):
    repository = "repositories: {r: {url: 'https://repo.example', credential: {user: me, token: SECRET}}}\n"
    write("t.yaml", SERVICE.replace("Credential, required: false", "Credential, default: {token: SECRET}") + repository)
    assert tree("t.yaml", "node_types.App.properties.login")[0].endswith('"default": ******}  (t.yaml:8)')
    assert '{"url": "https://repo.example", "credential": ******}' in tree("t.yaml", "repositories.r")[0]


def test_a_stack_has_what_its_operations_set(cli, tree):
    assert cli("stack", "create", "s", "-t", "t.yaml").status == 0
    assert [line.strip() for line in tree("--stack", "s", "url")[-3:]] == [
        'node_templates.db.main.attributes.pid = "42"  (App, t.yaml:19)',
        "set by: node_templates.db.main.interfaces.Standard.create  (create.sh, t.yaml:28)",
        'overrides: node_templates.db.main.attributes.pid = "none"  (the default of App, t.yaml:10)',
    ]
    assert tree("--stack", "s", "returned")[0] == 'outputs.returned = "42"  (t.yaml:34)'


def test_on_a_provider_an_attribute_leads_to_the_resource_that_tells_it(steps):
    found = steps(REPOSITORY / "examples/any-cloud/shop.yaml", "shop_url", "--provider", "openstack")
    assert [step["note"] for step in found if step["kind"] == "attribute"] == [
        "tosca.nodes.Compute",
        "OS::Neutron::Port",
    ]


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("openstack", "nothing in the topology reads it, "),
        ("kubernetes", 'Kubernetes has no attribute "public_address"'),
    ],
)
def test_an_attribute_that_a_provider_cannot_tell_says_why(steps, provider, expected):
    file = REPOSITORY / "examples/any-cloud/shop.yaml"
    assert steps(file, "web.attributes.public_address", "--provider", provider)[0]["error"].startswith(expected)


def test_a_translated_stack_has_real_values(cli, steps, write, nowhere_to_go):
    lines = [line for line in SERVICE.splitlines() if "machine" not in line and "Compute" not in line]
    write("t.yaml", "\n".join(line for line in lines if "num_cpus" not in line))
    assert cli("stack", "create", "s", "-t", "t.yaml", "--provider", "openstack").status == 0
    found = steps("--stack", "s", "url")
    assert found[0]["value"] == "localhost42"
    assert "TOSCA::Operation" in [step.get("note") for step in found]
