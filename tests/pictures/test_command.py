"""`heat-like graph`: what is drawn, and that users' text stays text in each format."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from heat_like.pictures import scene
from tests.support import REPOSITORY, aws, hot, require, tosca

SVG = "{http://www.w3.org/2000/svg}"
WEB_TIER = REPOSITORY / "examples/web-tier/stack.yaml"
MEMBER = hot("""
    parameters: {index: {type: string, default: "0"}}
    resources:
      a: {type: OS::Heat::None}
      leader: {type: OS::Heat::None, depends_on: a, condition: {equals: [{get_param: index}, "0"]}}
""")
AGAIN = hot("""
    parameters: {more: {type: boolean}}
    resources: {again: {type: again.yaml, condition: {get_param: more}, properties: {more: {get_param: more}}}}
""")
NONE = "{type: OS::Heat::None}"


def group(properties, kind="ResourceGroup", parameters="{}"):
    return hot(f"""
        parameters: {parameters}
        resources:
          v: {{type: OS::Heat::RandomString}}
          g: {{type: OS::Heat::{kind}, properties: {{{properties}}}}}
    """)


def read_dot(text):
    """The resources, with a question mark for those that may not be there, and the edges."""
    nodes = [name + "?" * ("dashed" in rest) for name, rest in re.findall(r'^ *"([^"]*)" \[(.*)', text, re.MULTILINE)]
    return " ".join([*nodes, *(f"{start}>{end}" for start, end in re.findall(r'"(.*)" -> "(.*?)"', text))])


def cards(text):
    """The classes and the lines of text of each resource."""
    groups = [one for one in ElementTree.fromstring(text).iter(f"{SVG}g") if "resource" in one.get("class", "")]
    return [(one.get("class"), *(line.text for line in one.iter(f"{SVG}text"))) for one in groups]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        pytest.param(hot(""), "", id="no resources"),
        pytest.param(
            hot("""
                resources:
                  a: {type: OS::Heat::RandomString}
                  b: {type: OS::Heat::Value, properties: {value: {get_attr: [a, value]}}}
                  c: {type: OS::Heat::None, depends_on: b, metadata: {m: {get_resource: a}}}
            """),
            "a b c a>b b>c a>c",
            id="references and depends_on",
        ),
        pytest.param(
            hot("""
                resources:
                  n: {type: OS::Neutron::Net}
                  s: {type: OS::Neutron::Subnet, properties: {network: {get_resource: n}, cidr: 10.0.0.0/24}}
                  p: {type: OS::Neutron::Port, properties: {network: {get_resource: n}}}
            """),
            "n s p n>s n>p s>p",
            id="the edges that types add",
        ),
        pytest.param(
            hot("""
                parameters: {p: {type: boolean}}
                resources:
                  never: {type: OS::Heat::None, condition: false}
                  maybe: {type: OS::Heat::None, condition: {get_param: p}}
                  last: {type: OS::Heat::None, depends_on: [never, maybe]}
            """),
            "maybe? last maybe>last",
            id="conditions",
        ),
        pytest.param(
            aws("Resources: {A: {Type: AWS::Not::Here}, B: {Type: AWS::Not::Here, Properties: {P: !Sub '${A.Arn}'}}}"),
            "A B A>B",
            id="CloudFormation, with types that are not installed",
        ),
        pytest.param(
            tosca("""
                topology_template:
                  node_templates:
                    host: {type: tosca.nodes.Compute}
                    app: {type: tosca.nodes.SoftwareComponent, requirements: [{host: host}]}
            """),
            "host app host>app",
            id="TOSCA's requirements",
        ),
        pytest.param(
            group("count: 2, resource_def: {type: member.yaml, properties: {index: '%index%'}}"),
            "v g g/0 g/0/a g/0/leader g/1 g/1/a g/0/a>g/0/leader",
            id="each member has its own conditions",
        ),
        pytest.param(
            group(f"count: 2, resource_def: {NONE}, removal_policies: [{{resource_list: ['0']}}]"),
            "v g g/1 g/2",
            id="removed members",
        ),
        pytest.param(group(f"count: 0, resource_def: {NONE}"), "v g", id="an empty group"),
        pytest.param(
            group(f"count: {{get_attr: [v, value]}}, resource_def: {NONE}"), "v g g/0? v>g", id="an unknown count"
        ),
        pytest.param(group("resource_def: {get_attr: [v, value]}"), "v g v>g", id="an unknown member"),
        pytest.param(
            group(f"min_size: 2, max_size: 5, resource: {NONE}", "AutoScalingGroup"),
            "v g g/0 g/1",
            id="random names are numbers",
        ),
        pytest.param(
            group(f"min_size: {{get_attr: [v, value]}}, max_size: 5, resource: {NONE}", "AutoScalingGroup"),
            "v g g/0? v>g",
            id="an unknown size",
        ),
        pytest.param(
            group("resources: [OS::Heat::None, OS::Heat::None]", "ResourceChain"), "v g g/0 g/1 g/0>g/1", id="a chain"
        ),
        pytest.param(
            group("config: {get_resource: v}, servers: {x: {get_resource: v}, y: id}", "SoftwareDeploymentGroup"),
            "v g g/x g/y v>g",
            id="known names with unknown values",
        ),
        pytest.param(
            group(
                "config: c, servers: {get_param: p}",
                "SoftwareDeploymentGroup",
                "{p: {type: json, hidden: true, default: {secret: id}}}",
            ),
            "v g",
            id="hidden names",
        ),
        pytest.param(
            group(
                "resource_def: {type: {get_param: p}}",
                parameters="{p: {type: string, hidden: true, default: OS::Heat::None}}",
            ),
            "v g",
            id="a hidden type",
        ),
        pytest.param(AGAIN, "again? again/again?", id="a template that may include itself"),
    ],
)
def test_what_a_file_shows(cli, write, template, expected):
    write("member.yaml", MEMBER)
    write("again.yaml", AGAIN)
    result = cli("graph", write("t.yaml", template), "-f", "dot")
    assert (result.status, read_dot(result.out)) == (0, expected), result.err


def test_a_provider_shows_its_own_resources(cli):
    shown = cards(cli("graph", REPOSITORY / "examples/any-cloud/shop.yaml", "--provider", "amazon").out)
    assert ("resource", "web_instance", "AWS::EC2::Instance") in shown


@pytest.mark.parametrize(
    ("flags", "last"),
    [
        ([], ("resource", "server", "OS::Nova::Server")),
        (["-n", "1", "--parameter", "count=11"], ("resource", "10", "member.yaml (2)")),
        (["-n", "0", "-e", "three.yaml"], ("resource", "web", "OS::Heat::ResourceGroup (3)")),
    ],
)
def test_depth_and_values(cli, write, flags, last):
    write("three.yaml", "parameters: {count: 3}")
    assert cards(cli("graph", WEB_TIER, *flags).out)[-1] == last


def test_the_manuals_picture_is_that_of_its_example(cli):
    assert cli("graph", WEB_TIER).out == (REPOSITORY / "docs/graph.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "start"),
    [("a.svg", "<svg"), ("a", "<svg"), ("a.GV", "digraph"), ("a.mmd", "flowchart"), ("a.svg -f dot", "digraph")],
)
def test_the_name_of_the_output_tells_the_format(cli, write, flags, start):
    assert cli("graph", write("t.yaml", hot("")), "-o", *flags.split()) == (0, "", "")
    assert Path(flags.split()[0]).read_text().startswith(start)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "give either FILE or --stack"),
        ("t.yaml --stack s", 2, "give either FILE or --stack"),
        ("--stack s --parameter a=b", 2, "a stack has its own values"),
        ("t.yaml --url http://127.0.0.1:1/v1/demo", 2, "a file is read with no server"),
        ("t.yaml -o a.png", 2, "the name of --output tells no format"),
        ("t.yaml -o ./t.yaml -f dot", 2, "--output would overwrite the template"),
        ("t.yaml -o no/a.svg", 1, "cannot write no/a.svg: No such file or directory"),
        ("circle.yaml -o a.svg", 1, "circle.yaml:2:13: error: these resources depend on one another in a circle"),
        ("--stack s -o a.svg", 1, "The Stack (s) could not be found"),
    ],
)
def test_mistakes(cli, write, words, status, message):
    write("t.yaml", hot(""))
    write("circle.yaml", hot("resources: {a: {type: OS::Heat::None, depends_on: a}}"))
    result = cli("graph", *words.split())
    assert (result.status, result.out, list(Path().glob("a.*"))) == (status, "", [])
    assert message in result.err


# A name, how it is shown, and its spelling in Mermaid.
NAMES = [
    ("end", "end", "end"),
    ("a-b", "a-b", "a-b"),
    ("a_b", "a_b", "a_b"),
    ("資源", "資源", "資源"),
    ('"]<b>&lt;', '"]<b>&lt;', "#34;#93;#60;b#62;#38;lt#59;"),
    ("\\N\\", "\\N\\", "#92;N#92;"),
    ("\x1b\n\u202e", "\\x1b\\n\\u202e", "#92;x1b#92;#8203;n#92;u202e"),
    ("_a_ $$", "_a_ $$", "#95;a#95;#32;#36;#8203;#36;"),
    ("direction TB", "direction TB", "direction#32;TB"),
]


@pytest.fixture
def odd_names(write):
    resources = {name: {"type": "OS::Heat::None", "depends_on": ["end"] * (name != "end")} for name, _, _ in NAMES}
    return write("t.json", json.dumps({"heat_template_version": "wallaby", "resources": resources}))


def test_names_stay_text_in_svg(cli, odd_names):
    assert {card[1] for card in cards(cli("graph", odd_names).out)} == {shown for _, shown, _ in NAMES}


def test_names_stay_text_for_graphviz(cli, odd_names):
    require(shutil.which("dot"), "Graphviz is not installed")
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=cli("graph", odd_names, "-f", "dot").out.encode())
    texts = {text.text for text in ElementTree.fromstring(drawn).iter(f"{SVG}text")}
    assert (texts, drawn.count(b'class="edge"')) == ({"OS::Heat::None", *(row[1] for row in NAMES)}, len(NAMES) - 1)


def test_names_stay_text_for_mermaid(cli, odd_names):
    labels = dict(re.findall(r'^  (r_\w+)\("(.*)<br>', cli("graph", odd_names, "-f", "mermaid").out, re.MULTILINE))
    assert list(labels.values()) == [spelling for _, _, spelling in NAMES]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("SiteCloudFrontLogsBucketAccessPolicy", ["SiteCloudFrontLogsBucketAccess", "Policy"]),
        ("名" * 20, ["名" * 17, "名" * 3]),
        ("a" * 250 + "z", ["a" * 34, "a" * 34, "…" + "a" * 32 + "z"]),
    ],
)
def test_long_names_are_wrapped(cli, write, name, lines):
    (card,) = cards(cli("graph", write("t.yaml", hot(f"resources: {{{name}: {NONE}}}"))).out)
    assert list(card[1:-1]) == lines


def test_a_dense_graph_says_what_it_leaves_out(cli, write, monkeypatch):
    monkeypatch.setattr(scene, "MOST_EDGES", 100)
    resources = {f"r{n}": {"type": "OS::Heat::None", "depends_on": [f"r{m}" for m in range(n)]} for n in range(33)}
    path = write("t.json", json.dumps({"heat_template_version": "wallaby", "resources": resources}))
    assert "496 edges are left out" in cli("graph", path).out
    assert "Mermaid draws no more than 500 edges" in cli("graph", path, "-f", "mermaid").err


@pytest.mark.parametrize(
    "template", ["t.yaml", REPOSITORY / "examples/tosca/service.yaml"], ids=["groups", "TOSCA with scripts"]
)
def test_a_stack_has_the_graph_of_its_file(cli, write, template):
    write("member.yaml", MEMBER)
    write("t.yaml", group("count: 2, resource_def: {type: member.yaml, properties: {index: '%index%'}}"))
    assert cli("stack", "create", "s", "-t", template).status == 0
    planned, made = (read_dot(cli("graph", *what, "-f", "dot").out).split() for what in ([template], ["--stack", "s"]))
    assert sorted(made) == sorted(planned) != []


def test_a_failed_stack_is_coloured_by_state_and_keeps_its_secrets(cli, write):
    template = hot("""
        parameters: {p: {type: string, hidden: true, default: hunter2}}
        resources:
          a: {type: OS::Heat::None}
          b: {type: OS::Heat::Value, depends_on: a, properties: {type: number, value: VALUE}}
          c: {type: OS::Heat::None, depends_on: b}
    """)
    write("t.yaml", template.replace("VALUE", "{list_join: ['', [{get_param: p}, {get_resource: a}]]}"))
    cli("stack", "create", "s", "-t", "t.yaml")
    picture = cli("graph", "--stack", "s").out
    assert [card[0] for card in cards(picture)] == ["resource complete", "resource failed", "resource waiting"]
    assert ("s: CREATE_FAILED" in picture, "hunter2" in picture) == (True, False)
    assert "  class r_b failed\n" in cli("graph", "--stack", "s", "-f", "mermaid").out
