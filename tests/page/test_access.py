"""Who gets the page's data, and that it holds no secret."""

import json
import re

import pytest

from heat_like.api.page.views import VIEWS
from tests.api.hosts import api_with, basic, basic_config, hosting, keystone, keystone_config
from tests.support import aws, hot, tosca

ONE = hot("resources: {a: {type: OS::Heat::None}}")
OF_A_STACK = sorted(VIEWS.keys() - {"session", "stacks"})


def statuses(api, views, headers=None, method="GET", **query):
    query = {"project": "demo", "stack": "stack", "name": "a", **query}
    return {api.request(method, f"/ui/data/{view}", params=query, headers=headers).status_code for view in views}


def token(text):
    return {"X-Auth-Token": text}


@pytest.fixture(params=["http_basic", "keystone"])
def guarded(request, engine):
    """An API with logins, and the headers of a reader of `demo`, a member of `other`, an admin and an impostor."""
    engine.create(ONE)
    with hosting(keystone) as identity:
        if request.param == "keystone":
            config, logins = keystone_config(identity.url), map(token, ["reader.demo", "member.other", "admin.x", "no"])
        else:
            config = basic_config("ann", "other", "root", grants="ann:demo:reader, root:*:admin")
            logins = [basic("ann"), basic("other"), basic("root"), basic("ann", "wrong")]
        yield api_with(engine.transport, config), *logins


def test_every_view_needs_a_login_for_its_project(guarded, engine):
    api, reader, stranger, admin, impostor = guarded
    assert statuses(api, VIEWS) == statuses(api, VIEWS, impostor) == {401}
    assert statuses(api, VIEWS, reader) == statuses(api, VIEWS, admin) == {200}
    assert statuses(api, ["stacks", *OF_A_STACK], stranger) == {403}
    for stack in ("stack", engine.id, f"stack/{engine.id}"):
        assert statuses(api, OF_A_STACK, stranger, project="other", stack=stack) == {404}
    assert (
        api.get("/ui/data/stacks", params={"project": "other", "deleted": "yes"}, headers=stranger).json["total"] == 0
    )


def test_only_an_admin_learns_of_other_projects(guarded):
    api, reader, stranger, admin, _ = guarded
    projects = [api.get("/ui/data/session", headers=login).json["projects"] for login in (reader, stranger, admin)]
    assert (projects[:2], "demo" in projects[2]) == ([["demo"], ["other"]], True)


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        ("stacks:index", {"stacks"}),
        ("stacks:show", {"stack", "outputs"}),
        ("stacks:show_output", {"outputs"}),
        ("stacks:graph", {"graph"}),
        ("stacks:failures", {"failures"}),
        ("resource:index", {"resources", "resource", "timeline"}),
        ("events:index", {"events", "timeline"}),
        ("events:show", {"resource"}),
    ],
)
def test_the_policy_of_the_rest_api_holds(engine, write, rule, refused):
    engine.create(ONE)
    write("policy.yaml", f"{rule}: '!'")
    api = api_with(engine.transport, basic_config("demo"))
    assert {view for view in VIEWS if statuses(api, [view], basic("demo")) == {403}} == refused


def test_the_page_makes_a_browser_ask_for_the_password(engine):
    reply = api_with(engine.transport, basic_config("ann")).get("/ui", headers=basic("ann", "wrong"))
    assert (reply.status_code, reply.headers["WWW-Authenticate"].split()[0]) == (401, "Basic")


@pytest.mark.parametrize("headers", [{"Host": "site.example"}, {"Origin": "https://site.example"}])
def test_without_logins_other_sites_are_refused(engine, headers):
    api = api_with(engine.transport, "")
    assert statuses(api, VIEWS, headers) == {api.get("/ui", headers=headers).status_code} == {403}


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_nothing_but_reading_is_routed(engine, method):
    api = api_with(engine.transport, "")
    files = {api.request(method, path).status_code for path in ("/ui", "/ui/static/main.js")}
    assert statuses(api, VIEWS, method=method) == files == {405}


def test_reading_writes_nothing(engine, read):
    engine.create(ONE)
    with engine.node.store.backend.readers.connect() as connection:
        version = connection.exec_driver_sql("PRAGMA data_version").scalar()
        for view in VIEWS:
            read(view, name="a")
        assert connection.exec_driver_sql("PRAGMA data_version").scalar() == version


def test_the_files_name_no_other_site_and_the_browser_may_load_none(engine):
    api = api_with(engine.transport, "")
    page = api.get("/ui")
    names = re.findall(r'"ui/static/([\w.]+)"', page.text)
    for name in names:
        text = api.get(f"/ui/static/{name}").text
        names += set(re.findall(r'from "\./([\w.]+)"', text)) - set(names)
        assert set(re.findall(r"https?://([^/]+)", text)) <= {"www.w3.org"}  # the names of namespaces
    sources = {word for rule in page.headers["Content-Security-Policy"].split(";") for word in rule.split()[1:]}
    assert ("timeline.js" in names, sources) == (True, {"'none'", "'self'", "'script'"})


@pytest.mark.parametrize("path", ["static/index.html", "static/..%2Fserving.py", "static/no.js", "data/no", "no"])
def test_nothing_else_is_served(engine, path):
    assert api_with(engine.transport, "").get(f"/ui/{path}").status_code == 404


INNER = hot("""
    parameters: {plain: {type: string}}
    resources: {a: {type: OS::Heat::Value, properties: {value: {get_param: plain}}}}
    outputs: {o: {value: {get_attr: [a, value]}}}
""")


@pytest.mark.parametrize(
    "template",
    [
        pytest.param(
            hot("""
                parameters: {p: {type: string, hidden: true, default: hunter2}}
                resources:
                  a: {type: OS::Heat::Value, properties: {value: [{get_param: p}]}}
                  inner: {type: inner.yaml, properties: {plain: {get_param: p}}}
                  group:
                    type: OS::Heat::ResourceGroup
                    properties: {resource_def: {type: inner.yaml, properties: {plain: {get_param: p}}}}
                  handle: {type: OS::Heat::WaitConditionHandle}
                  old_handle: {type: AWS::CloudFormation::WaitConditionHandle}
                  broken:
                    type: OS::Heat::Value
                    depends_on: [a, group, handle, old_handle]
                    properties: {type: number, value: {get_attr: [inner, o]}}
                outputs:
                  direct: {value: {get_param: p}}
                  nested: {value: {get_attr: [inner, o]}}
                  members: {value: {get_attr: [group, o]}}
                  wrong: {value: {str_split: [",", {get_attr: [inner, o]}, 5]}}
                  signal: {value: [{get_attr: [handle, curl_cli]}, {get_resource: old_handle}]}
            """),
            id="HOT",
        ),
        pytest.param(
            aws("""
                Parameters: {P: {Type: String, NoEcho: true, Default: hunter2}}
                Resources: {a: {Type: OS::Heat::Value, Properties: {value: !Sub "is ${P}"}}}
                Outputs: {O: {Value: !GetAtt a.value}}
            """),
            id="CloudFormation",
        ),
        pytest.param(
            tosca("""
                topology_template:
                  inputs: {p: {type: tosca.datatypes.Credential, default: {token: hunter2}}}
                  node_templates:
                    host: {type: tosca.nodes.Compute}
                    a:
                      type: tosca.nodes.SoftwareComponent
                      requirements: [host: host]
                      properties: {admin_credential: {get_input: p}}
                  outputs: {o: {value: {get_property: [a, admin_credential, token]}}}
            """),
            id="TOSCA",
        ),
    ],
)
def test_no_view_has_a_hidden_value_or_a_signal_url(engine, read, template):
    engine.create(template, files={"inner.yaml": INNER})
    resources = read("resources")["items"]
    shown = [
        read(view, stack=stack, name="a", all="yes")
        for stack in {one["stack_id"] for one in resources}
        for view in VIEWS
    ]
    shown += [read("resource", stack=one["stack_id"], name=one["path"][-1]) for one in resources]
    assert re.findall(r".{0,80}(?:hunter2|/signal/)", json.dumps(shown)) == []
    assert all("******" in output["text"] or output["error"] for output in read("outputs")["outputs"])


def test_a_random_string_is_masked(engine, read):
    engine.create(hot("resources: {a: {type: OS::Heat::RandomString}}\noutputs: {o: {value: {get_resource: a}}}"))
    secret = engine.client.show_resource(engine.id, "a")["attributes"]["value"]
    assert (len(secret), secret in json.dumps([read(view, name="a") for view in VIEWS])) == (32, False)
