import json
from dataclasses import replace

import pytest
from falcon import testing

from heat_like.api.app import make_app
from heat_like.settings import Api, Limits
from tests.support import hot

TEMPLATE = hot("""
    parameters: {p: {type: string, default: a}, s: {type: string, hidden: true, default: hunter2}}
    resources: {inner: {type: c.yaml}}
    outputs: {a/b: {value: {get_param: p}}}
""")
BODY = {"stack_name": "s", "template": TEMPLATE, "files": {"c.yaml": hot("resources: {é b: {type: OS::Heat::None}}")}}


@pytest.fixture
def api(engine):
    settings = replace(engine.settings, api=Api(max_body_size=500_000), limits=Limits(max_expanded_items=200_000))
    return testing.TestClient(make_app(engine.transport, settings), headers={"Host": "127.0.0.1:8004"})


def test_a_stacks_life(api, engine):
    created = api.post("/v1/demo/stacks", json=BODY | {"tags": "a,b", "timeout_mins": "5"})
    engine.id = created.json["stack"]["id"]
    path = f"/v1/demo/stacks/s/{engine.id}"
    assert (created.status_code, created.headers["Location"], engine.wait()) == (
        201,
        f"http://127.0.0.1:8004{path}",
        "CREATE_COMPLETE",
    )
    assert api.get("/v1/demo/stacks/s").headers["Location"].endswith(path)
    stack = api.get(path).json["stack"]
    assert (stack["tags"], stack["timeout_mins"], stack["parameters"]["s"]) == (["a", "b"], 5, "******")
    assert "outputs" not in api.get(path, params={"resolve_outputs": "false"}).json["stack"]
    outer, inner = api.get(f"{path}/resources", params={"nested_depth": "MAX"}).json["resources"]
    assert [link["rel"] for link in outer["links"]] == ["self", "stack", "nested"]
    assert api.get(inner["links"][0]["href"].split("8004")[1]).json["resource"]["parent_resource"] == "inner"
    assert api.get(f"{path}/events", params={"limit": 1}).json["events"][0]["resource_status"] == "CREATE_COMPLETE"
    assert (api.patch(path, json={"parameters": {"p": "b"}}).status_code, engine.wait()) == (202, "UPDATE_COMPLETE")
    assert api.get(f"{path}/outputs/a/b").json["output"]["output_value"] == "b"
    assert (api.delete(path).status_code, engine.wait()) == (204, "DELETE_COMPLETE")
    assert api.get("/v1/demo/stacks", params={"id": engine.id}).json == {"stacks": []}


def test_a_file_may_be_given_as_an_object(api):
    child = {"heat_template_version": "2018-08-31", "resources": {"a": {"type": "OS::Heat::None"}}}
    assert api.post("/v1/demo/validate", json=BODY | {"files": {"c.yaml": child}}).status_code == 200


def test_validate_needs_no_values_and_masks_hidden_ones(api):
    body = BODY | {"template": TEMPLATE.replace(", default: a", ""), "parameters": {"s": "secret"}}
    assert api.post("/v1/demo/validate", json=body).json["Parameters"] == {
        "p": {"Type": "String", "Label": "p", "Description": "", "NoEcho": "false"},
        "s": {
            "Type": "String",
            "Label": "s",
            "Description": "",
            "NoEcho": "true",
            "Default": "hunter2",
            "Value": "******",
        },
    }


@pytest.mark.parametrize(
    ("body", "words"),
    [
        pytest.param("{", "not valid JSON", id="cut off"),
        pytest.param("[]", "must be a JSON object", id="a list"),
        pytest.param(b"\xff\xff\xff", "not valid UTF-8", id="not text"),
        pytest.param("[" * 100_000, "max_nesting", id="deep"),
        pytest.param("[" + "0," * 210_000 + "0]", "max_expanded_items", id="many items"),
        pytest.param(" " * 600_000, "max_body_size", id="long"),
        pytest.param('{"stack_name": "\\ud800"}', "surrogate", id="half a pair"),
        pytest.param('{"parameters": {"a": NaN}}', "not valid JSON", id="NaN"),
        *(
            pytest.param(json.dumps(BODY | {key: value}), words, id=f"{key} is {value}")
            for key, value, words in [
                ("stack_name", None, "no stack_name"),
                ("template", None, "no template"),
                ("template", 5, '"template" must be'),
                ("parameters", [], '"parameters" must be a map'),
                ("environment", "- a", "must be a map of sections"),
                ("environment_files", ["gone"], "not among the files"),
                ("environment_files", [1], "list of texts"),
                ("timeout_mins", -1, "whole number"),
                ("disable_rollback", "maybe", "true or false"),
                ("tags", ["a,b"], "no comma"),
            ]
        ),
    ],
)
def test_a_bad_body_gets_a_400_that_says_why(api, body, words):
    reply = api.post("/v1/demo/stacks", body=body)
    assert reply.status_code == 400
    assert words in reply.json["error"]["message"]


def test_a_server_reads_no_file_of_its_own(api, write, tmp_path):
    write("c.yaml", hot(""))
    text = hot(f"resources: {{a: {{type: 'file://{tmp_path}/c.yaml'}}, b: {{type: c.yaml}}}}")
    assert api.post("/v1/demo/validate", json={"template": text}).json["error"]["message"].count("was not found") == 2


@pytest.mark.parametrize(
    ("path", "headers", "status", "kind"),
    [
        ("/v1/demo/stacks/gone", {}, 404, "EntityNotFound"),
        ("/v2", {}, 404, "HTTPNotFound"),
        ("/v1/demo/stacks?limit=x", {}, 400, "HTTPBadRequest"),
        ("/v1/demo/stacks", {"Host": "rebound.example"}, 403, "Forbidden"),
        ("/v1/demo/stacks", {"Origin": "https://site.example"}, 403, "Forbidden"),
    ],
)
def test_errors_have_heats_body(api, path, headers, status, kind):
    reply = api.get(path, headers=headers)
    assert (reply.status_code, reply.json["code"], reply.json["error"]["type"]) == (status, status, kind)
