import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import aws, hot, serving, tosca

AWS, HEAT = "AWSTemplateFormatVersion.2010-09-09", "HeatTemplateFormatVersion.2012-12-12"
IN_ALL_HOT = ["get_attr", "get_file", "get_param", "get_resource", "list_join", "resource_facade", "str_replace"]
IN_ALL_CFN = ["Ref", *(f"Fn::{name}" for name in ("Base64", "FindInMap", "GetAZs", "GetAtt", "Join", "Select"))]
OLD_HEAT = {
    AWS: [*IN_ALL_CFN, "Fn::If", "Fn::Equals"],
    HEAT: IN_ALL_CFN,
    "heat_template_version.2013-05-23": IN_ALL_HOT,
    "heat_template_version.2015-10-15": [*IN_ALL_HOT, "digest", "repeat", "str_split"],
}


def value(snippet, version="wallaby"):
    return hot(f"outputs: {{o: {{value: {snippet}}}}}", version)


@pytest.fixture
def negotiate(cli, write):
    """The summary of the root, with versions cut to their dates and places as `line what`."""

    def run(text, *flags):
        result = cli("template", "negotiate", write("t.yaml", text), "-f", "json", *flags)
        answer = json.loads(result.out)
        assert result.status == (0 if answer["can_run"] else 1)
        return {
            key: [f"{one['line']} {one['what']}" for one in item]
            if isinstance(item, list)
            else item and item.partition(".")[2]
            for key, item in answer["templates"][0].items()
        }

    return run


@pytest.fixture
def heat():
    """A server that answers only Heat's two calls about versions, unless it is given an `answer` for all."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            match unquote(urlsplit(self.path).path).split("/")[3:]:
                case _ if server.answer:
                    status, body = server.answer
                case ["template_versions"]:
                    rows = [
                        {"version": name, "type": "hot" if name.startswith("heat_") else "cfn", "aliases": []}
                        for name in server.versions
                    ]
                    status, body = 200, json.dumps({"template_versions": rows})
                case ["template_versions", name, "functions"] if name in server.versions:
                    rows = [{"functions": function, "description": ""} for function in server.versions[name]]
                    status, body = 200, json.dumps({"template_functions": rows})
                case _:
                    status, body = 404, "{}"
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.versions, server.answer, server.url = dict(OLD_HEAT), None, f"http://127.0.0.1:{server.server_port}/v1/p"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("text", "oldest", "places"),
    [
        (value("{get_param: OS::stack_id}"), "2013-05-23", []),
        (value("{digest: [md5, a]}"), "2015-04-30", ["2 the function digest"]),
        (value("{list_join: [a, [b], [c]]}"), "2015-10-15", ["2 this form of list_join"]),
        (value("{get_attr: [a]}"), "2015-10-15", ["2 this form of get_attr"]),
        (value("{str_replace: {template: a, params: {a: [b]}}}"), "2015-10-15", ["2 this form of str_replace"]),
        (
            value("{repeat: {for_each: {a: [b]}, template: a, permutations: false}}"),
            "2017-09-01",
            ["2 this form of repeat"],
        ),
        (value("[{if: [true, a]}]"), "2021-04-16", ["2 this form of if"]),
        (hot("conditions: {c: true}"), "2016-10-14", ["2 the section conditions"]),
        (hot("conditions: {c: {contains: [a, [a]]}}"), "2017-09-01", ["2 the function contains in a condition"]),
        (hot("resources: {a: {type: A, external_id: b}}"), "2016-10-14", ["2 the resource key external_id"]),
        (hot("resources: {a: {type: A, deletion_policy: retain}}"), "2016-10-14", ["2 the policy retain"]),
        (hot("parameters: {a: {type: string, tags: [b]}}"), "2018-03-02", ["2 the parameter key tags"]),
        (
            hot("parameters: {a: {type: number, constraints: [modulo: {step: 2, offset: 0}]}}"),
            "2017-02-24",
            ["2 the constraint modulo"],
        ),
        (aws("Outputs: {O: {Value: {Ref: AWS::Region}}}"), "2012-12-12", []),
        (aws("Outputs: {O: {Value: {Ref: AWS::AccountId}}}"), "2010-09-09", ["2 the parameter AWS::AccountId"]),
        (aws("Outputs: {O: {Value: a, Export: {Name: b}}}"), "2010-09-09", ["2 an export"]),
        (aws("Outputs:\n  O: {Value: !Base64 a}"), "2010-09-09", ["3 short tags"]),
        (tosca("topology_template: {}"), "tosca_simple_yaml_1_0", []),
        (
            tosca("topology_template: {outputs: {o: {value: {join: [[a]]}}}}"),
            "tosca_simple_yaml_1_2",
            ["2 the function join"],
        ),
        (tosca("interface_types: {I: {operations: {}}}"), "tosca_simple_yaml_1_3", ["2 the key operations"]),
    ],
)
def test_the_oldest_version_and_the_lines_that_decide_it(negotiate, text, oldest, places):
    found = negotiate(text)
    assert (found["oldest"], found["needed_by"], found["runs_with"]) == (oldest, places, found["declared"])


@pytest.mark.parametrize(
    ("text", "latest", "places", "runs_with"),
    [
        pytest.param(value("{Ref: a}"), "2013-05-23", ["2 the function Ref"], "2013-05-23", id="removed function"),
        pytest.param(
            value("{filter: strict}", "2013-05-23"),
            "2016-10-14",
            ["2 data that newer versions take for a call of filter"],
            "2013-05-23",
            id="data",
        ),
        pytest.param(value("{map_merge: [{}]}", "2013-05-23"), None, [], "2021-04-16", id="a call that is data as yet"),
        pytest.param(
            value("[{Ref: a}, {map_merge: []}]"), "2013-05-23", ["2 the function Ref"], None, id="none has both"
        ),
    ],
)
def test_the_latest_version(negotiate, text, latest, places, runs_with):
    found = negotiate(text)
    assert (found["latest"], found["capped_by"], found["runs_with"]) == (latest, places, runs_with)


@pytest.mark.parametrize(
    ("text", "newest", "runs_with", "obstacles"),
    [
        pytest.param(value("a", "2013-05-23"), "2015-10-15", "2013-05-23", [], id="as it is"),
        pytest.param(value("{str_split: [a, b]}"), "2015-10-15", "2015-10-15", [], id="under an older name"),
        pytest.param(value("{map_merge: []}"), "2015-10-15", None, ["2 the function map_merge"], id="too new"),
        pytest.param(aws("Conditions: {C: !Equals [a, b]}"), "2010-09-09", "2010-09-09", [], id="Heat has conditions"),
        pytest.param(aws("Outputs: {O: {Value: !Sub a}}"), "2010-09-09", None, ["2 the function Fn::Sub"], id="no Sub"),
        pytest.param(aws("Rules: {}"), "2010-09-09", None, ["2 the section Rules"], id="no Rules"),
        pytest.param(tosca(""), None, None, [], id="no TOSCA"),
    ],
)
def test_against_heat(negotiate, heat, text, newest, runs_with, obstacles):
    found = negotiate(text, "--url", heat.url)
    assert (found["server_newest"], found["runs_with"], found["obstacles"]) == (newest, runs_with, obstacles)


def test_a_server_can_be_newer_than_we_are(negotiate, heat):
    heat.versions["heat_template_version.2031-01-01"] = IN_ALL_HOT
    assert negotiate(value("a"), "--url", heat.url)["server_newest"] == "2031-01-01"


@pytest.mark.parametrize(
    "answer",
    [(200, "<html>"), (200, "{}"), (200, '{"template_versions": [1]}'), (403, "{}"), (404, "")],
    ids=str,
)
def test_an_answer_that_is_not_heats_is_an_error(cli, write, heat, answer):
    heat.answer = answer
    result = cli("template", "negotiate", write("t.yaml", value("a")), "--url", heat.url)
    assert (result.status, result.out, result.err[:7]) == (1, "", "error: ")


def test_our_own_server_answers_as_the_installation_does(negotiate, tmp_path):
    texts = [value("[{if: [true, a]}]"), aws("Rules: {}\nOutputs: {O: {Value: !Sub a}}"), tosca("")]
    with serving(tmp_path / "server") as (_, url):
        found = [negotiate(text, "--url", url) for text in texts]
    assert found == [negotiate(text) for text in texts]
    assert [one["runs_with"] for one in found] == ["2021-04-16", "2010-09-09", "tosca_simple_yaml_1_3"]


def test_nested_and_mapped_templates_count_too(cli, write, heat):
    write("inner.yaml", value("{map_merge: []}"))
    write("mapped.yaml", value("a", "2013-05-23"))
    write("env.yaml", "resource_registry: {My::Part: mapped.yaml}")
    write("t.yaml", hot("resources: {a: {type: inner.yaml}, b: {type: My::Part}}"))
    result = cli("template", "negotiate", "t.yaml", "-e", "env.yaml", "--url", heat.url)
    assert result.status == 1
    assert result.out.splitlines() == [
        "t.yaml: heat_template_version 2021-04-16",
        "  needs at least 2013-05-23",
        "  the server's newest is 2015-10-15",
        "  it runs once it names 2015-10-15",
        "inner.yaml: heat_template_version 2021-04-16",
        "  needs at least 2016-04-08",
        "    inner.yaml:2: the function map_merge",
        "  the server's newest is 2015-10-15",
        "  it cannot run: no version of the server has all that it needs",
        "    inner.yaml:2: the function map_merge",
        "mapped.yaml: heat_template_version 2013-05-23",
        "  needs at least 2013-05-23",
        "  the server's newest is 2015-10-15",
        "  it runs as it is",
    ]


def test_the_imports_of_tosca_count_too(cli, write):
    write("types.yaml", tosca("node_types: {}", 0))
    answer = json.loads(cli("template", "negotiate", write("t.yaml", tosca("imports: [types.yaml]")), "-f", "json").out)
    assert [one["file"] for one in answer["templates"]] == ["t.yaml", "types.yaml"]
