"""A simulation of TOSCA runs no operation, and tells their order."""

from pathlib import Path

import pytest

from tests.support import REPOSITORY, hot, tosca

FILES = {
    "run_sh": "touch ran",
    "play_yaml": "- hosts: all\n  tasks:\n  - set_stats: {data: {token: abc}}\n",
}
TYPES = """
    node_types:
      App:
        derived_from: tosca.nodes.Root
        attributes: {port: {type: integer}, token: {type: string}, untouched: {type: string}, nets: {type: map}}
        interfaces:
          Standard:
            operations:
              create: {implementation: run.sh, outputs: {PORT: [SELF, port], NETS: [SELF, nets]}}
              start: play.yaml
"""
SHOP = tosca(f"""{TYPES}
    topology_template:
      node_templates:
        db: {{type: App}}
        idle: {{type: tosca.nodes.Root}}
        web: {{type: App, requirements: [dependency: {{node: db, relationship: uses}}]}}
      relationship_templates:
        uses: {{type: tosca.relationships.DependsOn, interfaces: {{Configure: {{operations: {{add_target: run.sh}}}}}}}}
      outputs:
        mapped: {{value: {{concat: [':', {{get_attribute: [db, port]}}]}}}}
        inside: {{value: {{token: [{{get_attribute: [db, nets, private]}}, ., 3]}}}}
        read: {{value: {{get_operation_output: [web, Standard, create, PID]}}}}
        stats: {{value: [{{get_attribute: [db, token]}}, {{get_attribute: [db, untouched]}}]}}
""")


def test_operations_give_placeholders(outputs):
    assert outputs(SHOP, **FILES) == {
        "mapped": ":<simulated:db.create.PORT>",
        "inside": "<simulated:token(db.create.NETS.private)>",
        "read": "<simulated:web.create.PID>",
        "stats": ["<simulated:db.start.token>", None],
    }
    assert not list(Path().rglob("ran"))


def test_the_order_of_operations(order):
    assert order(SHOP, **FILES) == [
        "1-2 db",
        "1-1 db/Standard.create",
        "1-1 idle",
        "2-2 db/Standard.start db/Standard.create",
        "3-5 web db",
        "3-3 web/Standard.create db",
        "4-4 web/Standard.start web/Standard.create",
        "5-5 web/web_0--db_0/Configure.add_target web/Standard.start",
    ]


def test_a_workflow_gives_the_order(order):
    template = tosca(f"""{TYPES}
    topology_template:
      node_templates: {{a: {{type: App}}, b: {{type: App}}}}
      workflows:
        deploy:
          steps:
            first: {{target: b, activities: [call_operation: Standard.create], on_success: [mark, other]}}
            mark: {{target: b, activities: [set_state: created], on_success: [last]}}
            other: {{target: a, activities: [call_operation: Standard.create], on_success: [last]}}
            last: {{target: b, filter: [port: [greater_than: 80]], activities: [call_operation: Standard.start]}}
    """)
    assert order(template, **FILES) == [
        "1-3 b",
        "1-1 b/Standard.create",
        "2-2 a b/Standard.create",
        "2-2 a/Standard.create b/Standard.create",
        "3-3 b/Standard.start b/Standard.create a/Standard.create",
    ]


def test_a_nested_topology_takes_placeholders(outputs):
    inner = tosca("""
        topology_template:
          inputs:
            cpus: {type: integer, constraints: [in_range: [1, 4]]}
            nets: {type: map}
            name: {type: string, constraints: [max_length: 3]}
          node_templates:
            host: {type: tosca.nodes.Compute, capabilities: {host: {properties: {num_cpus: {get_input: cpus}}}}}
          outputs:
            o: {value: [{get_property: [host, host, num_cpus]}, {get_input: [nets, private]}]}
    """)
    template = hot("""
        resources:
          c: {type: Local::Command, properties: {command: 'true'}}
          n:
            type: inner.yaml
            properties:
              cpus: &out {get_attr: [c, stdout]}
              nets: *out
              name: {list_join: ['-', [a, *out]]}
        outputs: {o: {value: {get_attr: [n, o]}}}
    """)
    assert outputs(template, inner_yaml=inner) == {"o": ["<simulated:c.stdout>", "<simulated:c.stdout.private>"]}


@pytest.mark.parametrize(
    ("provider", "address"),
    [
        ("openstack", "web_port_port.fixed_ips.0.ip_address"),
        ("amazon", "web_port_eni.PrimaryPrivateIpAddress"),
        ("kubernetes", "web_service.spec.clusterIP"),
    ],
)
def test_a_provider_needs_no_key(outputs, provider, address):
    shop = (REPOSITORY / "examples/any-cloud/shop.yaml").read_text()
    assert outputs(shop, "--provider", provider)["shop_url"] == f"http://<simulated:{address}>:8080"


def test_operations_on_a_provider(outputs):
    template = tosca(f"""{TYPES.replace("tosca.nodes.Root", "tosca.nodes.SoftwareComponent")}
    topology_template:
      node_templates:
        host: {{type: tosca.nodes.Compute}}
        app: {{type: App, requirements: [host: host]}}
      outputs: {{port: {{value: {{get_attribute: [app, port]}}}}}}
    """)
    assert outputs(template, "--provider", "openstack", **FILES) == {"port": "<simulated:app_create.PORT>"}
