import json
import sys
import threading

import pytest

from heat_like.settings import Limits
from heat_like.template.problems import LimitExceeded
from heat_like.template.template import Template
from heat_like.template.tosca.typesystem.normative import normative_types
from tests.support import tosca, wait_for

DATA_TYPES = """
data_types:
  Even: {derived_from: integer, constraints: [{valid_values: [2, 4, 6]}]}
  Small: {derived_from: Even, constraints: [{less_than: 5}]}
  Names: {derived_from: list, entry_schema: string, constraints: [{min_length: 1}]}
  Base: {properties: {name: {type: string}, shade: {type: string, default: grey}}}
  Pet:
    derived_from: Base
    properties:
      shade: {default: brown}
      friend: {type: Pet, required: false}
  Endless: {properties: {next: {type: Endless, default: {}}}}
"""


def holding(definition, value):
    return tosca(
        DATA_TYPES
        + f"""
node_types:
  T: {{properties: {{p: {definition}}}}}
topology_template:
  node_templates:
    a: {{type: T, properties: {{p: {value}}}}}
  outputs:
    o: {{value: {{get_property: [a, p]}}}}
"""
    )


@pytest.mark.parametrize(
    ("definition", "value", "expected"),
    [
        pytest.param("{type: string}", "no", "no", id="YAML 1.2 has no word for false but false"),
        pytest.param(
            "{type: list}",
            "[0644, 0o17, 0x1F, 1e3, 22:30, 1_0, ~]",
            [644, 15, 31, 1000.0, "22:30", "1_0", None],
            id="YAML 1.2 numbers",
        ),
        pytest.param("{type: boolean}", "yes", True, id="a boolean may be spelt as in YAML 1.1"),
        pytest.param("{type: integer}", "'5'", 5, id="a number in quotes"),
        pytest.param("{type: version}", "1.10", "1.10", id="a version keeps its last zero"),
        pytest.param(
            "{type: version, constraints: [{greater_than: 1.9}]}", "1.10.0", "1.10.0", id="versions compare by part"
        ),
        pytest.param(
            "{type: version, constraints: [{less_than: 2.0.0}]}",
            "2.0.0.beta-1",
            "2.0.0.beta-1",
            id="a qualifier is older",
        ),
        pytest.param("{type: scalar-unit.size, constraints: [{equal: 1 gib}]}", "1024 MiB", "1024 MiB", id="sizes"),
        pytest.param("{type: scalar-unit.time, constraints: [{in_range: [1 m, 1 h]}]}", "90 s", "90 s", id="times"),
        pytest.param(
            "{type: scalar-unit.frequency, constraints: [{equal: 2.4 GHz}]}", "2400MHz", "2400MHz", id="frequencies"
        ),
        pytest.param(
            "{type: scalar-unit.bitrate, constraints: [{equal: 1 KBps}]}", "8 Kbps", "8 Kbps", id="bits and bytes"
        ),
        pytest.param(
            "{type: timestamp, constraints: [{less_than: 2030-01-01}]}",
            "2030-01-01T00:30:00+01:00",
            "2030-01-01T00:30:00+01:00",
            id="timestamps",
        ),
        pytest.param(
            "{type: range, constraints: [{in_range: [0, UNBOUNDED]}]}", "[1, UNBOUNDED]", [1, "UNBOUNDED"], id="ranges"
        ),
        pytest.param("{type: Small}", "4", 4, id="a derived primitive"),
        pytest.param(
            "{type: Pet}",
            "{name: a, friend: {name: b, shade: red}}",
            {"name": "a", "shade": "brown", "friend": {"name": "b", "shade": "red"}},
            id="defaults of a data type are inherited and refined",
        ),
        pytest.param(
            "{type: map, entry_schema: Base}",
            "{x: {name: a}}",
            {"x": {"name": "a", "shade": "grey"}},
            id="entries get defaults",
        ),
        pytest.param(
            "{type: tosca:PortSpec}", "{target: 80}", {"protocol": "tcp", "target": 80}, id="a normative type"
        ),
        pytest.param(
            "{type: Credential}", "{token: a}", {"token": "a", "token_type": "password"}, id="token is no call"
        ),
        pytest.param("{description: Anything.}", "[1]", [1], id="no type takes anything"),
    ],
)
def test_values(output, definition, value, expected):
    assert json.dumps(output(holding(definition, value)), sort_keys=True) == json.dumps(expected, sort_keys=True)


@pytest.mark.parametrize(
    ("definition", "value", "cause"),
    [
        ("{type: integer}", "1.5", ": 1.5 is not a whole number"),
        ("{type: integer}", "true", ": true is not a number"),
        ("{type: string}", "[a]", ": it must be of type string, not a list"),
        ("{type: map}", "a", ": it must be a map, not text"),
        ("{type: version}", "one", ': "one" is not a version, such as 1.2 or 1.2.3.beta-4'),
        ("{type: range}", "[3, 1]", ": [3, 1] is not a range, such as [1, 5] or [1, UNBOUNDED]"),
        ("{type: timestamp}", "2030-13-01", ': "2030-13-01" is not a timestamp, such as 2030-12-31T23:59:00Z'),
        ("{type: scalar-unit.time}", "5 GB", ': "5 GB" is not a number with one of the units ns, us, ms, s, m, h, d'),
        ("{type: Small}", "6", ": 6 is not less than 5"),
        ("{type: Small}", "3", ": 3 is not one of [2, 4, 6]"),
        ("{type: PortDef}", "70000", ": 70000 is outside the range [1, 65535]"),
        ("{type: Names}", "[]", ": the length of [] must be at least 1"),
        ("{type: Names}", "[a, [b]]", ", at [1]: it must be of type string, not a list"),
        ("{type: string, constraints: [{pattern: '[a-z]+'}]}", "a1", ': "a1" does not match the pattern "[a-z]+"'),
        ("{type: integer, constraints: [{max_length: 1}]}", "10", ": the length of 10 must be at most 1"),
        ("{type: boolean, constraints: [{length: 1}]}", "true", ": length does not apply to a boolean"),
        ("{type: map, key_schema: integer}", "{a: 1}", ', at a: "a" is not a number'),
        ("{type: Pet}", "{name: a, friend: {}}", ', at friend: it lacks "name", which the type Pet requires'),
        ("{type: Pet}", "{nme: a}", ', at nme: there is no property "nme" in the type "Pet"'),
        ("{type: Credential}", "{token: [hush], user: a}", ", at token: it must be of type string, not a list"),
    ],
)
def test_values_that_do_not_fit(errors, definition, value, cause):
    assert errors(holding(definition, value)) == [f'the property "p" of the node "a"{cause}']


def test_defaults_that_contain_one_another_are_refused(errors):
    assert errors(holding("{type: Endless}", "{}"))[0].endswith("the defaults of its data type contain one another")


def test_a_number_for_text_is_kept_with_a_warning(check, output):
    template = holding("{type: string}", "5")
    assert [problem.message for problem in check(template).warnings] == [
        'the property "p" of the node "a": 5 is a whole number: quote it to make it text'
    ]
    assert output(template) == 5


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("node_types: {A: {derived_from: Nope}}", ['there is no node type "Nope"']),
        ("node_types: {A: {derived_from: A}}", ['the type "A" derives from itself: A -> A']),
        ("node_types: {A: {propertys: {}}}", ['the node type "A" cannot have "propertys"']),
        ("node_types: {A: {properties: {p: {type: strng}}}}", ['there is no data type "strng"']),
        ("node_types: {A: {properties: {p: string}}}", ['the definition of "p" must be a map, not text']),
        ("node_types: {A: {capabilities: {c: {}}}}", ['the capability "c" needs a type']),
        ("node_types: {A: {requirements: [{r: Nope}]}}", ['there is no capability type "Nope"']),
        ("node_types: {A: {interfaces: {I: {type: Nope}}}}", ['there is no interface type "Nope"']),
        ("node_types: {A: {artifacts: {x: {type: File}}}}", ["an artifact needs a file, as text"]),
        ("data_types: {A: {derived_from: integer, constraints: [{over: 1}]}}", ['a constraint cannot have "over"']),
        (
            "data_types: {A: {type: integer, constraints: [{in_range: 1}]}}",
            ["in_range: it takes a list [lowest, highest]"],
        ),
        ("data_types: {A: {type: integer, constraints: [{equal: x}]}}", ['equal: "x" is not a number']),
        ("policy_types: {A: {derived_from: tosca.nodes.Root}}", ['there is no policy type "tosca.nodes.Root"']),
        ("imports: [gone.yaml]", ['the import "gone.yaml" was not found']),
        ("imports: [{file: a.yaml, repository: r}]", ['there is no repository "r" with a url']),
        ("topology: {}", ['a template of version tosca_simple_yaml_1_3 cannot have "topology"']),
    ],
)
def test_faulty_types(errors, body, expected):
    assert errors(tosca(body)) == expected


@pytest.mark.parametrize("minor", range(4))
def test_the_normative_types_are_sound(check, minor):
    derived = {
        f"{kind}_types": {f"my.{name}": {"derived_from": name} for name in types}
        for kind, types in normative_types(minor).items()
    }
    report = check({"tosca_definitions_version": f"tosca_simple_yaml_1_{minor}", **derived})
    assert (report.errors, report.warnings) == ([], [])


def test_the_draft_of_2_0_imports_the_normative_types_under_its_own_names(errors):
    template = """
    tosca_definitions_version: tosca_2_0
    imports: [{profile: "org.oasis-open.tosca.simple:2.0"}]
    node_types: {A: {derived_from: Storage.Block, interfaces: {Standard: {type: Lifecycle.Standard}}}}
    """
    assert errors(template) == []


def test_every_kind_of_type_inherits(output):
    template = """
    capability_types:
      Plug: {properties: {volts: {type: integer, default: 110}, pins: {type: integer, default: 2}}}
      EuroPlug: {derived_from: Plug, properties: {volts: 230}}
    relationship_types:
      Wire: {properties: {metres: {type: integer, default: 1}}}
      LongWire: {derived_from: Wire}
    group_types:
      Room: {properties: {floor: {type: integer, default: 3}}}
      Kitchen: {derived_from: Room}
    policy_types:
      Saving: {properties: {watts: {type: integer, default: 9}}}
      Night: {derived_from: Saving}
    node_types:
      Wall: {capabilities: {plug: Plug}}
      EuroWall: {derived_from: Wall, capabilities: {plug: {type: EuroPlug, properties: {pins: 3}}}}
      Lamp: {requirements: [{power: {capability: Plug, relationship: LongWire}}]}
      DeskLamp: {derived_from: Lamp}
    topology_template:
      node_templates:
        wall: {type: EuroWall}
        lamp: {type: DeskLamp, requirements: [{power: wall}]}
      groups: {kitchen: {type: Kitchen, members: [lamp]}}
      policies: [{night: {type: Night, targets: [kitchen]}}]
      outputs:
        o:
          value:
            - get_property: [lamp, power, volts]
            - get_property: [wall, plug, pins]
            - get_property: [lamp, power, metres]
            - get_property: [kitchen, floor]
            - get_property: [Saving, watts]
    """
    assert output(tosca(template)) == [230, 3, 1, 3, 9]


def coloured(colour, more=""):
    return tosca(f"{more}\nnode_types: {{W: {{properties: {{c: {{type: string, default: {colour}}}}}}}}}")


def using(imports, kind):
    return tosca(f"""
    repositories: {{store: "https://example.org/types/"}}
    imports: {imports}
    topology_template:
      node_templates: {{a: {{type: "{kind}"}}}}
      outputs: {{o: {{value: {{get_property: [a, c]}}}}}}
    """)


@pytest.mark.parametrize(
    ("imports", "kind", "expected"),
    [
        pytest.param("[lib/red.yaml]", "W", "red", id="plain"),
        pytest.param("[{named: lib/red.yaml}]", "W", "red", id="named as up to 1.1"),
        pytest.param("[lib/red.yaml, {file: lib/blue.yaml, namespace_prefix: b}]", "b:W", "blue", id="prefix"),
        pytest.param(
            "[{file: lib/blue.yaml, namespace_prefix: b}]", "b:r:W", "red", id="prefixes nest, in a circle too"
        ),
        pytest.param("[{file: green.yaml, repository: store}]", "W", "green", id="repository"),
        pytest.param("[/lib/red.yaml]", "W", "red", id="from the root"),
    ],
)
def test_imports(output, imports, kind, expected):
    files = {
        "/app/lib/red.yaml": coloured("red", "imports: [{file: blue.yaml, namespace_prefix: other}]"),
        "/app/lib/blue.yaml": coloured("blue", "imports: [{file: red.yaml, namespace_prefix: r}]"),
        "https://example.org/types/green.yaml": coloured("green"),
    }
    assert output(using(imports, kind), template_name="/app/service.yaml", files=files) == expected


def test_one_name_for_two_types_is_refused(errors):
    files = {"a.yaml": coloured("red"), "b.yaml": coloured("blue"), "c.yaml": coloured("red")}
    assert errors(using("[a.yaml, b.yaml]", "W"), files=files) == ['the node type "W" is also defined in a.yaml']
    assert errors(using("[a.yaml, c.yaml]", "W"), files=files) == []


def test_a_changed_import_is_read_again(output):
    template = using("[a.yaml]", "W")
    assert [output(template, files={"a.yaml": coloured(colour)}) for colour in ("red", "blue")] == ["red", "blue"]


def test_an_imported_topology_joins_the_service(output):
    part = tosca("topology_template: {inputs: {n: {type: integer}}, node_templates: {b: {type: Root}}}")
    service = tosca("""
    imports: [part.yaml]
    topology_template:
      node_templates: {a: {type: Root, requirements: [{dependency: b}]}}
      outputs: {o: {value: [{get_input: n}, {get_nodes_of_type: Root}]}}
    """)
    assert output(service, files={"part.yaml": part}, parameters={"n": "7"}) == [7, ["a", "b"]]


def test_a_heat_template_that_mentions_tosca_stays_yaml_1_1():
    template = Template("heat_template_version: wallaby\ndescription: no\n# tosca_definitions_version\n")
    assert template.data["description"] is False


def test_nodes_can_be_added_and_removed():
    grown = Template(tosca("")).with_resource("a", {"type": "Root"})
    assert grown["topology_template"] == {"node_templates": {"a": {"type": "Root"}}}
    assert grown.without_resource("a")["topology_template"] == {"node_templates": {}}


def test_instances_count_against_the_limit(check):
    template = tosca("""
    topology_template:
      node_templates:
        a: {type: Compute, capabilities: {scalable: {properties: {min_instances: 1000000000}}}}
    """)
    with pytest.raises(LimitExceeded, match="more than 50 nodes"):
        check(template, limits=Limits(max_resources=50))


def test_requests_can_read_types_at_the_same_time(check):
    template = tosca(
        "node_types: {A: {derived_from: WebServer, capabilities: {c: Endpoint}}, B: {derived_from: Compute}}"
    )
    found, interval = [], sys.getswitchinterval()

    def read(number):
        found.extend(check(f"{template}\n# {number} {attempt}").errors for attempt in range(30))

    threads = [threading.Thread(target=read, args=[number], daemon=True) for number in range(8)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        wait_for(lambda: len(found) == 240, 60)
    finally:
        sys.setswitchinterval(interval)
    assert not any(found)
