import pytest
import yaml

from tests.support import tosca


def test_operations_imports_and_types_get_their_new_forms(upgrade, write):
    write("run.sh", "")
    write("types.yaml", tosca("node_types: {App: {derived_from: tosca.nodes.Root}}", 0))
    old = """
        imports:
          - ours: types.yaml  # shared
        topology_template:
          node_templates:
            disk: {type: tosca.nodes.BlockStorage, properties: {name: d, size: 1 GB}}
            app:
              type: App
              interfaces:
                Standard:
                  inputs: {a: 1}
                  # first
                  create: run.sh  # quick
    """
    new = """
        imports:
          # shared
          - types.yaml
        topology_template:
          node_templates:
            disk: {type: tosca.nodes.Storage.BlockStorage, properties: {name: d, size: 1 GB}}
            app:
              type: App
              interfaces:
                Standard:
                  inputs: {a: 1}
                  operations:
                    # first
                    create: run.sh  # quick
    """
    result = upgrade(tosca(old, 0), to="1.3")
    assert result.out == tosca(new, 3)
    assert result.err.startswith("types.yaml:1:1: warning: this import keeps its older version")


def test_version_2_imports_the_normative_types(upgraded):
    assert yaml.safe_load(upgraded(tosca("topology_template: {}"), to="2.0")) == {
        "tosca_definitions_version": "tosca_2_0",
        "imports": [{"profile": "org.oasis-open.tosca.simple:2.0"}],
        "topology_template": {},
    }


def test_a_substituted_node_asks_for_it(upgraded, write):
    inner = """
        node_types: {Part: {derived_from: tosca.nodes.Root}}
        topology_template:
          substitution_mappings: {node_type: Part}
          node_templates: {inside: {type: tosca.nodes.Root}}
    """
    write("part.yaml", tosca(inner, 0))
    old = tosca("imports: [part.yaml]\ntopology_template: {node_templates: {part: {type: Part}}}", 0)
    nodes = yaml.safe_load(upgraded(old, to="1.3"))["topology_template"]["node_templates"]
    assert nodes == {"part": {"type": "Part", "directives": ["substitute"]}}


def test_what_the_new_version_requires_is_told_at_its_old_line(refusals):
    old = tosca("topology_template:\n  node_templates:\n    disk: {type: tosca.nodes.ObjectStorage}", 0)
    version = "tosca_definitions_version tosca_simple_yaml_1_3"
    assert refusals(old, to="1.3") == [f'4 in {version}, the node "disk" needs the property "name"']


@pytest.mark.parametrize("operations", [{}, {"delete": "run.sh"}], ids=["lost", "moved"])
def test_the_check_finds_a_wrong_rewriting(refusals, write, monkeypatch, operations):
    def gather(interface):
        interface.value.clear()
        interface.value["operations"] = operations

    monkeypatch.setattr("heat_like.template.upgrade.tosca._gather_operations", gather)
    write("run.sh", "")
    node = "{type: tosca.nodes.Root, interfaces: {Standard: {create: run.sh}}}"
    found = refusals(tosca(f"topology_template: {{node_templates: {{app: {node}}}}}", 0), to="1.3")
    assert found == ['2 "app" would resolve differently in tosca_definitions_version tosca_simple_yaml_1_3']
