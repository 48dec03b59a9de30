import pytest

from heat_like.template.problems import LimitExceeded, render_all
from heat_like.template.rendering import render
from tests.support import tosca

TYPES = """
data_types:
  Plan: {properties: {days: {type: list}, note: {type: string, required: false}}}
node_types:
  Box:
    derived_from: Compute
    properties: {zone: {type: string, default: north}}
  App:
    derived_from: SoftwareComponent
    properties:
      any: {required: false}
      size: {type: integer, default: 1, constraints: [{less_than: 9}]}
      plan: {type: Plan, default: {days: [mon, tue]}}
    attributes: {note: {type: string}}
    requirements:
      - peer: {capability: Node, occurrences: [0, 2]}
      - spare: {capability: Node, occurrences: [0, 1]}
"""


def service(value=None, app="", more="", minor=3):
    return tosca(
        TYPES
        + f"""
topology_template:
  inputs:
    word: {{type: string, default: "a:b-c"}}
    tree: {{default: {{x: [1, {{get_input: word}}]}}}}
    unset: {{type: string, required: false}}
  node_templates:
    box: {{type: Box, capabilities: {{host: {{properties: {{num_cpus: 2, mem_size: 4 GB}}}}}}}}
    big: {{type: Box, properties: {{zone: south}}, capabilities: {{host: {{properties: {{mem_size: 64 GB}}}}}}}}
    app:
      type: App
      properties: {{any: {value or "~"}}}
      {app or "requirements: [{host: box}, {peer: box}, {peer: big}]"}
  outputs:
    o: {{value: {{get_property: [app, any]}}}}
  {more}
""",
        minor,
    )


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        pytest.param("{get_input: [tree, x, 0]}", 1, id="into an input"),
        pytest.param("{get_input: [tree, x, 1]}", {"get_input": "word"}, id="an input's value is data"),
        pytest.param("{get_input: unset}", None, id="an optional input"),
        pytest.param("{get_property: [SELF, plan, days, 1]}", "tue", id="into a property"),
        pytest.param("{get_property: [SELF, plan, note]}", None, id="an optional part"),
        pytest.param("{get_property: [HOST, zone]}", "north", id="host"),
        pytest.param("{get_property: [HOST, host, num_cpus]}", 2, id="capability of the host"),
        pytest.param("{get_property: [SELF, host, num_cpus]}", 2, id="capability behind a requirement"),
        pytest.param("{get_property: [SELF, host, endpoint, protocol]}", "tcp", id="another capability of the target"),
        pytest.param("{get_property: [SELF, peer, zone]}", ["north", "south"], id="several targets give a list"),
        pytest.param("{get_property: [SELF, spare, zone]}", None, id="no target gives null"),
        pytest.param("{get_property: [App, size]}", 1, id="by type"),
        pytest.param("{get_property: [{concat: [b, ig]}, zone]}", "south", id="a computed name"),
        pytest.param("{get_nodes_of_type: Compute}", ["box", "big"], id="nodes of a type and its children"),
        pytest.param("{concat: [a, 1, true]}", "a1true", id="concat"),
        pytest.param("{join: [{get_nodes_of_type: Box}, ', ']}", "box, big", id="join"),
        pytest.param("{token: [{get_input: word}, ':-', 2]}", "c", id="each character separates"),
        pytest.param("{token: ['a-*-b-c', '-*-', 1]}", "b-c", id="or all do together"),
    ],
)
def test_functions(output, snippet, expected):
    assert output(service(snippet)) == expected


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("{get_input: wort}", 'get_input: there is no input named "wort"'),
        ("{get_input: [tree, y]}", 'get_input: the value has no part "y"'),
        ("{get_property: SELF}", "get_property: it takes a list [node, property, ...]"),
        ("{get_property: [SELF, sise]}", 'get_property: the node "app" has no property "sise"'),
        ("{get_property: [SELF, host, x]}", 'get_property: the node "app" has no property "x" under "host"'),
        ("{get_property: [HOST, x]}", 'get_property: no host of the node "app" has the property "x"'),
        ("{get_property: ['{0}', x]}", 'get_property: there is no node, relationship, policy or type named "{0}"'),
        ("{get_property: [TARGET, x]}", "get_property: TARGET means something only in a relationship"),
        ("{get_property: [SELF, any]}", 'get_property: the property "any" of the node "app" depends on itself'),
        (
            "{get_property: [SELF, {get_attribute: [SELF, note]}]}",
            "get_property: its arguments cannot come from a running node",
        ),
        ("{get_attribute: [SELF, any]}", 'the property "any" of the node "app" depends on itself'),
        ("{get_attribute: [box, addr]}", 'get_attribute: the node "box" has no attribute "addr"'),
        ("{get_artifact: [SELF, jar]}", 'get_artifact: the node "app" has no artifact "jar"'),
        (
            "{get_operation_output: [SELF, Standard, create, x]}",
            'get_operation_output: "SELF" has no implementation of "Standard.create"',
        ),
        ("{get_nodes_of_type: Bax}", 'get_nodes_of_type: there is no node type "Bax"'),
        ("{concat: [a, {get_input: unset}]}", "concat: one of its values is not set"),
        ("{token: [a, ':', 1]}", 'token: "a" has no piece 1: the last is 0'),
    ],
)
def test_faulty_calls(errors, snippet, expected):
    assert errors(service(snippet)) == [expected]


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        pytest.param("{node_filter: {properties: [{zone: south}]}}", "south", id="equal to a value"),
        pytest.param(
            "{node: Box, node_filter: {capabilities: [{host: {properties: [{mem_size: {less_than: 5000 MB}}]}}]}}",
            "north",
            id="by a capability, with units",
        ),
        pytest.param(
            "{node_filter: {capabilities: [{Container: {properties: [{mem_size: [{greater_than: 5 GB}]}]}}]}}",
            "south",
            id="by a capability's type",
        ),
        pytest.param(
            "{node_filter: {properties: [{zone: {equal: {get_property: [big, zone]}}}]}}", "south", id="with a function"
        ),
        pytest.param("{node: big, capability: host, relationship: HostedOn}", "south", id="in full"),
    ],
)
def test_requirements_find_their_targets(output, assignment, expected):
    assert output(service("{get_property: [HOST, zone]}", f"requirements: [{{host: {assignment}}}]")) == expected


@pytest.mark.parametrize(
    ("app", "expected"),
    [
        ("requirements: []", 'the node "app" lacks the requirement "host"'),
        (
            "requirements: [{host: box}, {host: big}]",
            'the node "app" must have the requirement "host" at most 1 time(s), and has it 2',
        ),
        ("requirements: [{host: bax}]", 'there is no node or node type named "bax"'),
        ("requirements: [{host: box}, {peer: app}]", "these nodes require one another in a circle: app -> app"),
        (
            "requirements: [{host: {node: box, capability: nope}}]",
            'the requirement "host" of the node "app" needs the capability nope, which the node "box" lacks',
        ),
        ("requirements: [{host: {node: box, relationship: Nope}}]", 'there is no relationship type "Nope"'),
        (
            "requirements: [{host: {node: box, relationship: AttachesTo}}]",
            'the relationship "app-host-box" needs the property "location"',
        ),
        (
            "requirements: [{host: {node: box, node_filter: {properties: [{zone: south}]}}}]",
            'the node "box" does not pass the node_filter of the requirement "host" of the node "app"',
        ),
        (
            "requirements: [{host: {node_filter: {properties: [{zone: west}]}}}]",
            'no node of the topology fulfils the requirement "host" of the node "app"',
        ),
    ],
)
def test_faulty_requirements(errors, app, expected):
    assert errors(service(app=app)) == [expected]


HOSTED = "requirements: [{host: box}]\n      "


@pytest.mark.parametrize(
    ("app", "more", "expected"),
    [
        (HOSTED + "capabilities: {hots: {}}", "", 'the type App has no capability "hots"'),
        (HOSTED + "capabilities: 5", "", "capabilities must be a map, not a whole number"),
        (HOSTED + "attributes: {nte: x}", "", 'the type App does not define the attribute "nte"'),
        (HOSTED + "interfaces: {Standrd: {}}", "", 'there is no interface "Standrd"'),
        (
            HOSTED + "interfaces: {Standard: {craete: {}}}",
            "",
            'the interface tosca.interfaces.node.lifecycle.Standard has no operation "craete"',
        ),
        (HOSTED + "interfaces: {Standard: {create: gone.sh}}", "", 'the file "gone.sh" was not found'),
        (
            HOSTED + "interfaces: {Standard: {create: {implementation: a.sh, outputs: {x: [SELF, nte]}}}}",
            "",
            'the node "app" has no attribute "nte"',
        ),
        (
            HOSTED + "interfaces: {Standard: {create: {implementation: {primary: a.sh, dependencies: [b/a.sh]}}}}",
            "",
            'two files of this operation are named "a.sh"',
        ),
        (
            HOSTED + "artifacts: {x: {file: a.sh, checksum: '00', checksum_algorithm: MD5}}",
            "",
            'the checksum of "a.sh" is d41d8cd98f00b204e9800998ecf8427e',
        ),
        (HOSTED + "directives: [select]", "", 'there is no inventory to select the node "app" from'),
        (
            HOSTED + "directives: [substitute]",
            "",
            'no imported topology can substitute for the node "app", which is a App',
        ),
        ("", "groups: {g: {type: Root, members: [ap]}}", 'there is no node or group named "ap"'),
        (
            "",
            "policies: [{p: {type: Scaling, triggers: {t: {event: e, action: [{call_operation: A.b}]}}}}]",
            'the node "box" has no operation "A.b"',
        ),
        ("", "workflows: {w: {steps: {s: {target: app, on_success: [t]}}}}", 'there is no step named "t"'),
        (
            "",
            "workflows: {w: {steps: {s: {target: app, on_failure: [s]}}}}",
            "these steps follow one another in a circle: s -> s",
        ),
        ("", "workflows: {w: {steps: {s: {activities: [{inline: w}]}}}}", 'the workflow "w" includes itself'),
        (
            "",
            "workflows: {w: {steps: {s: {activities: [{set_state: started}]}}}}",
            "set_state needs a step with a target",
        ),
        (
            "",
            "workflows: {w: {steps: {s: {target: app, activities: [{delegate: up}]}}}}",
            "delegate takes one of deploy, undeploy",
        ),
    ],
)
def test_faulty_templates(errors, app, more, expected):
    assert errors(service(app=app, more=more), files={"a.sh": "", "b/a.sh": ""}) == [expected]


def test_before_1_3_a_missing_script_stops_only_a_deployment(check):
    template = service(app=HOSTED + "interfaces: {Standard: {create: gone.sh}}", minor=0)
    assert (len(check(template, offline=True).warnings), check(template, offline=True).errors) == (1, [])
    assert len(check(template).errors) == 1


def test_a_copy_takes_what_it_does_not_say_itself(output):
    template = tosca(
        TYPES
        + """
topology_template:
  node_templates:
    box: {type: Box}
    first: {type: App, properties: {size: 2, any: x}, requirements: [{host: box}]}
    second: {copy: first, properties: {size: 3}}
  outputs:
    o: {value: [{get_property: [second, size]}, {get_property: [second, any]}, {get_property: [second, host, zone]}]}
"""
    )
    assert output(template) == [3, "x", "north"]


def chain(length, last):
    nodes = {f"n{i}": {"type": "T", "properties": {"p": {"get_property": [f"n{i + 1}", "p"]}}} for i in range(length)}
    return {
        "tosca_definitions_version": "tosca_simple_yaml_1_3",
        "node_types": {"T": {"properties": {"p": {"type": "string"}}}},
        "topology_template": {
            "node_templates": nodes | {f"n{length}": {"type": "T", "properties": {"p": last}}},
            "outputs": {"o": {"value": {"get_property": ["n0", "p"]}}},
        },
    }


def test_a_long_chain_of_properties_needs_no_recursion(output, errors):
    assert output(chain(2000, "end")) == "end"
    assert errors(chain(200, {"get_property": ["n0", "p"]}))[0].endswith("depends on itself")


def test_values_that_double_are_refused(check):
    template = chain(60, "x")
    for number, node in enumerate(list(template["topology_template"]["node_templates"].values())[:-1]):
        node["properties"]["p"] = {"concat": [{"get_property": [f"n{number + 1}", "p"]}] * 2}
    with pytest.raises(LimitExceeded):
        check(template)


INPUTS = tosca("""
topology_template:
  inputs:
    text: {type: string, required: false}
    release: {type: version, required: false}
    port: {type: PortDef, required: false}
    flags: {type: list, entry_schema: boolean, required: false}
    login: {type: Credential, required: false}
    pin: {type: integer, metadata: {hidden: true}, default: 1234, constraints: [{less_than: 9999}]}
    needless: {type: string}
  outputs:
    o: {value: [{get_input: text}, {get_input: release}, {get_input: port}, {get_input: flags}]}
    pin: {value: {concat: [pin, {get_input: pin}]}}
""")


def test_inputs_from_a_command_line_take_their_types(output):
    assert output(INPUTS, parameters={"text": "5", "port": "80", "flags": '[true, "no"]'}) == [
        "5",
        None,
        80,
        [True, False],
    ]


@pytest.mark.parametrize("written", ["1.10", "NO", "0644", "22:30", "1e3"])
def test_text_in_a_file_of_inputs_is_taken_as_it_is_written(output, written):
    files = {"in.yaml": f"text: {written}\nrelease: 2.10\n"}
    assert output(INPUTS, files=files, parameter_files=["in.yaml"])[:2] == [written, "2.10"]


def test_a_wrong_input_is_shown_in_its_file_without_its_neighbours(check):
    report = check(
        INPUTS, files={"in.yaml": "# Ours.\n{pin: 77777, login: {tokn: hush}, port: 0}"}, parameter_files=["in.yaml"]
    )
    shown = render_all(report.errors)
    assert 'in.yaml:2:41: error: parameter "port": 0 is outside the range [1, 65535]' in shown
    assert len(report.errors) == 3
    assert "77777" not in shown
    assert "hush" not in shown


def test_a_required_input_is_missed_only_where_it_is_read(errors):
    assert errors(INPUTS) == []
    assert errors(INPUTS + "    more: {value: {get_input: needless}}") == ['the input "needless" needs a value']


def test_resolve_shows_the_static_pass_and_masks_what_is_hidden(check):
    shown = render(check(INPUTS, offline=True).plan.blueprint)["topology_template"]
    assert (shown["inputs"]["pin"]["default"], shown["outputs"]["pin"]) == ("******", {"value": "******"})
    template = service(
        "{concat: [{get_input: word}, {get_attribute: [HOST, public_address]}]}", "requirements: [{host: Box}]"
    )
    app = render(check(template, offline=True).plan.blueprint)["topology_template"]["node_templates"]["app"]
    assert app == {
        "type": "App",
        "requirements": [{"host": {"node": "box", "relationship": "tosca.relationships.HostedOn"}}],
        "properties": {
            "any": {"concat": ["a:b-c", {"get_attribute": ["box", "public_address"]}]},
            "size": 1,
            "plan": {"days": ["mon", "tue"]},
        },
    }


def test_an_attribute_may_have_the_long_form_or_a_placeholder_of_another_type(check):
    for written, warnings in (("{value: x}", 0), ("{description: d, value: x}", 0), ("[]", 1)):
        report = check(service(app=HOSTED + f"attributes: {{note: {written}}}"))
        assert (report.errors, len(report.warnings)) == ([], warnings)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "warning: this file gives no input"),
        ("text:\n", 'warning: "text" has no value here, so it keeps its default'),
        ("```yaml\ntext: a\n```\n", "This line is a Markdown fence"),
        ("text:\xa0a\nport: 1\n", "The line before holds a no-break space"),
        ('{\n  // Ours.\n  "text": "a"\n}', "Neither JSON nor YAML has comments"),
        ('{"text": "a",\n  // Ours.\n  "port": 1\n}', "Neither JSON nor YAML has comments"),
    ],
)
def test_a_file_of_inputs_that_is_spoilt_gets_its_cause(check, text, expected):
    report = check(INPUTS, files={"in.yaml": text}, parameter_files=["in.yaml"])
    assert expected in render_all(report.errors) + render_all(report.warnings, "warning")


def test_target_also_reaches_the_capability_that_a_relationship_is_for(output):
    link = "{type: ConnectsTo, properties: {credential: {token: {get_property: [TARGET, protocol]}}}}"
    app = f"requirements: [{{host: box}}, {{spare: {{node: big, capability: endpoint, relationship: {link}}}}}]"
    assert output(service("{get_property: [SELF, spare, credential, token]}", app)) == "tcp"


def test_a_broken_default_of_an_attribute_is_only_warned_of(check):
    report = check(service().replace("{note: {type: string}}", "{note: {default: {get_attribute: [SELF, gone]}}}"))
    assert (report.errors, len(report.warnings)) == ([], 1)


def test_a_template_can_refine_an_artifact_of_its_type(output):
    template = service("{get_artifact: [SELF, jar]}", HOSTED + "artifacts: {jar: {deploy_path: /opt/a.jar}}")
    template = template.replace("    attributes:", "    artifacts: {jar: a.jar}\n    attributes:")
    assert output(template, files={"a.jar": ""}) == "/opt/a.jar"


def test_the_default_of_an_output_is_its_value(check):
    inner = tosca("""
        node_types: {N: {attributes: {said: {type: string}}}}
        topology_template:
          substitution_mappings: {node_type: N}
          outputs: {said: {default: {concat: [a, b]}}}
    """)
    shown = render(check(inner, offline=True).plan.blueprint)["topology_template"]
    assert shown["outputs"] == {"said": {"default": "ab"}}
    outer = tosca("""
        imports: [inner.yaml]
        topology_template: {node_templates: {n: {type: N, directives: [substitute]}}}
    """)
    shown = render(check(outer, offline=True, files={"inner.yaml": inner}).plan.blueprint)["topology_template"]
    assert shown["node_templates"]["n"]["attributes"]["said"] == "ab"
