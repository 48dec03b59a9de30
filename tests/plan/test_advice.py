import json

import pytest

from heat_like.plan.advice.tree import advise
from heat_like.plan.checking.offline import check_offline
from heat_like.plan.request.inputs import Inputs
from heat_like.settings import Limits
from heat_like.template.problems import Report
from heat_like.template.template import Template
from tests.support import aws, hot, tosca


@pytest.fixture
def advice(cli, write):
    """The places of one rule's warnings, in a template that has no error."""

    def run(rule, template, *flags, **files):
        for name, text in files.items():
            write(f"{name}.yaml", text)
        report = json.loads(cli("validate", "-f", "json", write("t.yaml", template), *flags).out)
        assert report["valid"], report["findings"]
        found = [one for one in report["findings"] if one["rule"] == rule]
        return [one["path"] if one["file"] == "t.yaml" else f"{one['file']}:{one['path']}" for one in found]

    return run


def hot_with_p(body):
    return hot(f"parameters: {{p: {{type: json, default: {{}}}}, q: {{type: string, default: p}}}}\n{body}")


def aws_with_p(body):
    return aws(f"Parameters: {{P: {{Type: String, Default: P}}}}\n{body}")


def topology(nodes="a: {type: Root}", rest="", top=""):
    inputs = "inputs: {p: {type: string, default: p}}"
    return tosca(f"{top}\ntopology_template: {{{inputs}, node_templates: {{{nodes}}}, {rest}}}")


READ_Q = "outputs: {o: {value: {get_param: q}}}"
LOOPS = "Transform: AWS::LanguageExtensions\n"
SCRIPT = "{implementation: run.sh, inputs: {x: {get_input: p}}}"
USED = {
    "with a path": hot_with_p("outputs: {o: {value: {get_param: [p, {get_param: q}]}}}"),
    "in a dead branch": hot_with_p("outputs: {o: {value: {if: [false, {get_param: p}, {get_param: q}]}}}"),
    "in a condition": hot_with_p("conditions: {c: {equals: [{get_param: p}, {get_param: q}]}}"),
    "by a name that is computed": hot_with_p("outputs: {o: {value: {get_param: {get_param: q}}}}"),
    "in a resource that is off": hot_with_p(
        f"resources: {{r: {{type: OS::Heat::None, condition: false, metadata: {{m: {{get_param: p}}}}}}}}\n{READ_Q}"
    ),
    "by Fn::Sub": aws_with_p("Outputs: {O: {Value: !Sub 'a ${ P } b'}}"),
    "by a variable of Fn::Sub": aws_with_p("Outputs: {O: {Value: !Sub ['${P}', {P: !Ref P}]}}"),
    "by a text of Fn::Sub that is computed": aws_with_p(
        "Mappings: {M: {a: {b: '${P}'}}}\nOutputs: {O: {Value: !Sub [!FindInMap [M, a, b], {}]}}"
    ),
    "in a rule": aws_with_p("Rules: {R: {Assertions: [{Assert: !Equals [!ValueOf [P, Tags], a]}]}}"),
    "in the template's metadata": aws_with_p("Metadata: {M: !Ref P}"),
    "by a name that a loop makes": aws_with_p(
        LOOPS + "Outputs: {'Fn::ForEach::L': [X, [P], {'O${X}': {Value: {Ref: '${X}'}}}]}"
    ),
    "by a name that is a loop's item": aws_with_p(
        LOOPS + "Outputs: {'Fn::ForEach::L': [X, [P], {'O${X}': {Value: {Ref: {Ref: X}}}}]}"
    ),
    "by a name that Fn::Sub makes": aws_with_p("Outputs: {O: {Value: {Ref: !Sub ['P${X}', {X: ''}]}}}"),
    "in the data of yaql": hot_with_p(
        "outputs: {o: {value: {yaql: {expression: $.data, data: [{get_param: p}, {get_param: q}]}}}}"
    ),
    "in an operation": topology(f"a: {{type: Root, interfaces: {{Standard: {{create: {SCRIPT}}}}}}}"),
    "in an operation of an imported type": topology("a: {type: Imported}", top="imports: [types.yaml]"),
    "in a workflow": topology(
        "a: {type: Root, interfaces: {Standard: {create: run.sh}}}",
        "workflows: {w: {steps: {s: {target: a, activities: "
        "[{call_operation: {operation: Standard.create, inputs: {x: {get_input: p}}}}]}}}}",
    ),
    "in a policy": topology(
        rest="policies: [{x: {type: P, properties: {v: {get_input: p}}}}]",
        top="policy_types: {P: {properties: {v: {type: string}}}}",
    ),
    "by a substitution mapping": topology(
        rest="substitution_mappings: {node_type: N, properties: {v: [p]}}",
        top="node_types: {N: {derived_from: Root, properties: {v: {type: string}}}}",
    ),
}
TYPES = tosca(f"node_types: {{Imported: {{derived_from: Root, interfaces: {{Standard: {{create: {SCRIPT}}}}}}}}}")


@pytest.mark.parametrize("template", USED.values(), ids=USED)
def test_a_parameter_is_used(advice, write, template):
    write("run.sh", "true")
    assert advice("unused-parameter", template, types=TYPES) == []


LOOP = """Resources:
  Fn::ForEach::L: [X, [A], {{'Queue${{X}}': {{Type: OS::Heat::None}}}}]
Outputs:
  Fn::ForEach::L: [X, [A], {{'O${{X}}': {{Value: {}}}}}]
"""
UNUSED = {
    "not at all": (hot_with_p(READ_Q), "parameters.p"),
    "only listed in a group": (hot_with_p(f"parameter_groups: [{{parameters: [p]}}]\n{READ_Q}"), "parameters.p"),
    "only as a key": (hot_with_p("outputs: {o: {value: {get_param: [q, p]}}}"), "parameters.p"),
    "escaped in Fn::Sub": (aws_with_p("Outputs: {O: {Value: !Sub '${!P}'}}"), "Parameters.P"),
    "shadowed in Fn::Sub": (aws_with_p("Outputs: {O: {Value: !Sub ['${P}', {P: 1}]}}"), "Parameters.P"),
    "beside a name that a loop makes": (
        aws_with_p(LOOPS + LOOP.format("{Ref: 'Queue${X}'}")),
        "Parameters.P",
    ),
    "beside a name that Fn::Sub makes": (
        aws_with_p(LOOPS + LOOP.format("{Ref: !Sub 'Queue${X}'}")),
        "Parameters.P",
    ),
    "beside a property that is named Ref": (
        aws_with_p("Resources: {R: {Type: OS::Heat::None, Properties: {Ref: {Branch: main}, Depth: 1}}}"),
        "Parameters.P",
    ),
    "in a map with a second key, which is data": (
        hot_with_p("outputs: {o: {value: {get_param: p, of: {get_param: q}}}}"),
        "parameters.p",
    ),
    "in a default, which is data": (
        hot(f"parameters: {{p: {{type: string}}, q: {{type: json, default: {{get_param: p}}}}}}\n{READ_Q}"),
        "parameters.p",
    ),
    "an input": (topology(), "topology_template.inputs.p"),
}


@pytest.mark.parametrize(("template", "path"), UNUSED.values(), ids=UNUSED)
def test_a_parameter_is_unused(advice, template, path):
    assert advice("unused-parameter", template) == [path]


def test_an_input_is_unused_on_a_provider_too(advice):
    template = topology("a: {type: Compute}")
    assert advice("unused-parameter", template, "--provider", "openstack") == ["topology_template.inputs.p"]


def test_a_substitution_accepts_the_properties_of_its_node(advice):
    inner = tosca("""
        node_types: {N: {derived_from: Root, properties: {fed: {type: string, default: a}}}}
        topology_template:
          inputs: {fed: {type: string}, p: {type: string, default: a}}
          substitution_mappings: {node_type: N}
          node_templates: {n: {type: Root}}
    """)
    nodes = "a: &a {type: N, directives: [substitute], properties: {fed: {get_input: p}}}, b: *a"
    found = advice("unused-parameter", topology(nodes, top="imports: [inner.yaml]"), inner=inner)
    assert found == ["inner.yaml:topology_template.inputs.p"]


CHILD = hot("parameters: {given: {type: string, default: a}, spare: {type: string, default: a}}")
PARENTS = {
    "as a type": "r: {type: child.yaml, properties: {given: b}}",
    "through the registry": "r: {type: My::Child, properties: {given: b}}",
    "in a group": "r: {type: OS::Heat::ResourceGroup, properties: "
    "{resource_def: {type: child.yaml, properties: {given: b}}}}",
    "as a stack": "r: {type: OS::Heat::Stack, properties: {template: {get_file: child.yaml}, parameters: {given: b}}}",
    "under a condition": "r: {type: child.yaml, properties: {given: {if: [false, b]}}}",
    "by one that is off": "r: {type: child.yaml}, s: {type: My::Child, condition: false, properties: {given: b}}",
}


@pytest.mark.parametrize("resources", PARENTS.values(), ids=PARENTS)
@pytest.mark.parametrize("also", [[], ["child.yaml"]], ids=["alone", "with the child"])
def test_a_nested_template_accepts_what_it_is_passed(advice, resources, also):
    files = {"child": CHILD, "env": "resource_registry: {My::Child: child.yaml}"}
    found = advice("unused-parameter", hot(f"resources: {{{resources}}}"), *also, "-e", "env.yaml", **files)
    assert found == ["child.yaml:parameters.spare"]


def waiting(value, depends_on="a"):
    return hot(f"""
        parameters: {{p: {{type: string, default: a}}}}
        conditions: {{c: {{equals: [{{get_param: p}}, a]}}, switch: true}}
        resources:
          a: {{type: OS::Heat::None}}
          z: {{type: OS::Heat::None}}
          b: {{type: OS::Heat::Value, depends_on: {depends_on}, properties: {{value: {value}}}}}
    """)


def aws_waiting(value):
    return aws_with_p(
        LOOPS
        + "Mappings: {M: {P: {k: v}}}\nConditions: {C: !Equals [!Ref P, P]}\nResources: {A: {Type: OS::Heat::None},"
        f" B: {{Type: OS::Heat::None, DependsOn: A, Properties: {{V: {value}}}}}}}"
    )


def requiring(requirements, rest=""):
    nodes = "vm: {type: Compute}, other: {type: Compute}"
    return topology(f"{nodes}, app: {{type: SoftwareComponent, requirements: {requirements}}}", rest)


B, AWS_B, APP = "resources.b.depends_on", "Resources.B.DependsOn", "topology_template.node_templates.app.requirements"
SHARING = """
    resources:
      a: {{type: OS::Heat::None}}
      b: &b {{type: OS::Heat::None, depends_on: &all [a], properties: {{v: {{get_resource: a}}}}}}
      c: {}
"""
DEPENDENCIES = {
    "get_resource": (waiting("{get_resource: a}"), [B]),
    "one of a list": (waiting("[{get_attr: [a, x]}]", "[z, a]"), [f"{B}[1]"]),
    "listed twice": (waiting("1", "[a, a]"), [f"{B}[1]"]),
    "in both branches": (waiting("{if: [c, {get_resource: a}, {get_attr: [a, x]}]}"), [B]),
    "in the branch that the default takes": (waiting("{if: [c, {get_resource: a}, 1]}"), []),
    "in the branch that a constant takes": (waiting("{if: [switch, {get_resource: a}, 1]}"), []),
    "in a branch of a branch": (waiting("[{if: [c, {if: [false, {get_resource: a}]}, {get_resource: a}]}]"), []),
    "in the only branch": (waiting("{if: [c, {get_resource: a}]}"), []),
    "named by a parameter": (waiting("{get_resource: {get_param: p}}"), []),
    "shared by an alias": (hot(SHARING.format("{type: OS::Heat::None, depends_on: *all}")), []),
    "shared by a merge": (hot(SHARING.format("{<<: *b, properties: {}}")), []),
    "shared by resources that all refer to it": (hot(SHARING.format("*b")), [f"{B}[0]"]),
    "Ref": (aws_waiting("!Ref A"), [AWS_B]),
    "Fn::Sub": (aws_waiting("!Sub '${A.x} ${P}'"), [AWS_B]),
    "a variable that Fn::Sub drops": (aws_waiting("!Sub [text, {V: !Ref A}]"), []),
    "a variable that Fn::Sub may drop": (aws_waiting("!Sub [!Ref P, {V: !Ref A}]"), []),
    "the default of Fn::FindInMap": (aws_waiting("!FindInMap [M, !Ref P, k, {DefaultValue: !Ref A}]"), []),
    "Fn::If": (aws_waiting("!If [C, !Ref A, !Ref AWS::NoValue]"), []),
    "made by a loop in the resource": (
        aws(
            LOOPS + "Resources: {A: {Type: OS::Heat::None},"
            " B: {Type: OS::Heat::None, 'Fn::ForEach::L': [X, [A], {DependsOn: '${X}'}], Metadata: {M: !Ref A}}}"
        ),
        [],
    ),
    "on the host": (requiring("[{dependency: vm}, {host: vm}]"), [f"{APP}[0].dependency"]),
    "required twice": (
        requiring("[{host: vm}, {dependency: other}, {dependency: {node: other}}]"),
        [f"{APP}[2].dependency"],
    ),
    "on a host that is chosen": (requiring("[{dependency: vm}, {host: Compute}]"), []),
    "with a relationship": (requiring("[{dependency: {node: vm, relationship: DependsOn}}, {host: vm}]"), []),
    "shared with a node that needs it": (
        requiring("[&d {dependency: vm}, {host: vm}]}, b: {type: Root, requirements: [*d]"),
        [],
    ),
    "shared by nodes that all have that host": (
        requiring("&all [{dependency: vm}, {host: vm}]}, b: {type: SoftwareComponent, requirements: *all"),
        [f"{APP}[0].dependency"],
    ),
    "that a function goes through": (
        requiring(
            "[{dependency: vm}, {host: vm}]", "outputs: {o: {value: {get_attribute: [app, dependency, tosca_id]}}}"
        ),
        [],
    ),
}


@pytest.mark.parametrize(("template", "paths"), DEPENDENCIES.values(), ids=DEPENDENCIES)
def test_needless_dependencies(advice, template, paths):
    assert advice("needless-dependency", template) == paths


def test_a_nested_template_is_judged_for_all_values_that_it_could_get(advice):
    parent = hot("resources: {one: {type: one.yaml}, two: {type: two.yaml}, again: {type: one.yaml}}")
    files = {"one": waiting("{get_resource: a}"), "two": waiting("{if: [c, {get_resource: a}, 1]}")}
    assert advice("needless-dependency", parent, **files) == [f"one.yaml:{B}"]


def checked(template, files, **limits):
    inputs, report = Inputs(Template(template), files), Report(offline=True, values_optional=True)
    return check_offline(inputs, None, Limits(**limits), report), [error.rule for error in report.errors]


WEB = "https://example.invalid/part.yaml"
FROM_THE_WEB = {
    "a nested template": (hot(f"resources: {{r: {{type: '{WEB}'}}}}"), CHILD),
    "an import": (tosca(f"imports: ['{WEB}']"), requiring("[{dependency: vm}, {host: vm}]")),
}


@pytest.mark.parametrize(("template", "part"), FROM_THE_WEB.values(), ids=FROM_THE_WEB)
def test_a_file_from_the_web_gets_no_advice(template, part):
    plan, errors = checked(template, {WEB: part})
    assert (errors, advise(plan).warnings()) == ([], [])


@pytest.mark.parametrize("macro", ["Transform: Mine", "Metadata: {'Fn::Transform': {Name: Mine}, Other: 1}"])
def test_a_macro_may_read_any_parameter(macro):
    assert advise(checked(aws_with_p(macro), {})[0]).warnings() == []


def test_a_check_that_a_limit_ended_gives_no_advice():
    files = {"service.yaml": topology(top="imports: [types.yaml]"), "types.yaml": tosca("description: none")}
    files["large.yaml"] = hot(f"resources: {{r: {{type: OS::Heat::Value, properties: {{value: {'x' * 20_000}}}}}}}")
    parent = hot("resources: {a: {type: service.yaml, properties: {p: a}}, b: {type: large.yaml}}")
    plan, errors = checked(parent, files, max_evaluated_size=10_000)
    assert (errors, advise(plan).warnings()) == (["over-limit"], [])


def test_only_validate_advises(cli, write):
    name = write("t.yaml", waiting("{get_resource: a}").replace("{p:", "{spare: {type: number, default: 1}, p:"))
    assert cli("validate", name).err.count("warning: ") == 2
    results = [cli("resolve", name, "--strict"), cli("stack", "create", "s", "-t", name)]
    assert [(result.status, "warning" in result.err) for result in results] == [(0, False)] * 2
