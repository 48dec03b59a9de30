"""The answers of the routes, in the forms that Heat 27 gives."""

import json
import time
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

import pytest
import yaml
from falcon import testing

from heat_like.api.app import make_app
from heat_like.api.routes import ROUTES
from heat_like.api.routes import events as events_routes
from tests.support import hot, wait_for

ORIGIN, STACKS = "http://127.0.0.1:8004", "/v1/demo/stacks"
TEMPLATE = hot("""
    parameters: {p: {type: string, default: a}}
    resources:
      first: {type: OS::Heat::TestResource, properties: {value: {get_param: p}}, metadata: {m: 1}}
      outer: {type: c.yaml, depends_on: first}
    outputs: {arn: {value: {get_resource: outer}}}
""")
FILES = {"c.yaml": hot("resources: {inner: {type: OS::Heat::RandomString}}")}
EMPTY = hot("")


@pytest.fixture
def api(engine):
    return testing.TestClient(make_app(engine.transport, engine.settings), headers={"Host": "127.0.0.1:8004"})


@pytest.fixture
def create(api, engine):
    """Gives the stack's path."""

    def run(name="s", template=TEMPLATE, waits=True, **fields):
        reply = api.post(STACKS, json={"stack_name": name, "template": template, "files": FILES, **fields})
        assert reply.status_code == 201, reply.text
        engine.id = reply.json["stack"]["id"]
        if waits:
            assert engine.wait().endswith("_COMPLETE"), engine.reason()
        return reply.headers["Location"].removeprefix(ORIGIN)

    return run


def fault(reply):
    return reply.status_code, reply.json["error"]["type"]


def column(rows, key):
    return [row[key] for row in rows]


def link(entry, relation):
    return next(each["href"] for each in entry["links"] if each["rel"] == relation).removeprefix(ORIGIN)


def test_no_route_is_listed_twice():
    assert len({(route.method, route.path) for route in ROUTES}) == len(ROUTES)


@pytest.mark.parametrize(
    ("method", "below"),
    [("GET", ""), ("GET", "/outputs/arn"), ("GET", "/resources"), ("GET", "/events"), ("PATCH", ""), ("DELETE", "")],
)
def test_a_request_for_a_stack_is_one_message_to_the_engine(api, create, engine, monkeypatch, method, below):
    path, topics, call = create(), [], engine.transport.call
    monkeypatch.setattr(engine.transport, "call", lambda topic, *rest: topics.append(topic) or call(topic, *rest))
    assert api.simulate_request(method, path + below, json={}).status_code < 300
    assert topics.count("heat-like.engine") == 1


def test_version_discovery(api):
    version = {"id": "v1.0", "status": "CURRENT", "links": [{"href": f"{ORIGIN}/v1/", "rel": "self"}]}
    assert [(reply.status_code, reply.json) for reply in map(api.get, ["/", "/v1", "/v1/"])] == [
        (300, {"versions": [version]}),
        (200, {"version": version}),
        (200, {"version": version}),
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "cab"),
        ("sort_dir=asc", "bac"),
        ("sort_keys=stack_name", "abc"),
        ("sort_keys=stack_name&sort_dir=desc&limit=2", "cb"),
        ("sort_keys=unknown&unknown=1", "cab"),
        ("name=a&name=b", "ab"),
        ("status=COMPLETE&action=CREATE&tenant=demo", "cab"),
        ("status=CREATE_FAILED", ""),
        ("tags=x,y", "a"),
        ("tags_any=x,y", "ab"),
        ("not_tags=x,y", "cb"),
        ("not_tags_any=x,y", "c"),
    ],
)
def test_stack_index(api, create, query, expected):
    for name, tags in {"b": "x", "a": "x,y", "c": ""}.items():
        create(name, EMPTY, tags=tags)
    assert "".join(column(api.get(f"{STACKS}?{query}").json["stacks"], "stack_name")) == expected


def test_paging_and_counting(api, create):
    _, second, third = (create(name, EMPTY) for name in "abc")
    page = api.get(STACKS, params={"limit": 1, "marker": third.split("/")[-1], "with_count": "True"}).json
    assert ([link(stack, "self") for stack in page["stacks"]], page["count"]) == ([second], 3)


def test_the_global_index_links_to_each_stacks_own_project(api, create):
    path = create(template=EMPTY)
    (stack,) = api.get("/v1/other/stacks?global_tenant=true").json["stacks"]
    assert (stack["project"], link(stack, "self")) == ("demo", path)
    assert api.get("/v1/other/stacks/detail").json == {"stacks": []}


@pytest.mark.parametrize("name", ["s", "preview", "detail", "events"])
def test_lookups_redirect(api, create, name):
    path = create(name, EMPTY)
    for method, below in [
        *((method, "") for method in ("GET", "PUT", "PATCH", "DELETE")),
        *(("GET", f"/{part}") for part in ("resources", "events", "template", "environment", "files")),
        ("POST", "/actions"),
    ]:
        reply = api.simulate_request(method, f"{STACKS}/{name}{below}?a=b%20c")
        assert (reply.status_code, reply.headers["Location"]) == (302, f"{ORIGIN}{path}{below}?a=b%20c")
    assert api.get(path).json["stack"]["stack_name"] == name


def test_a_location_holds_only_escaped_text(api):
    project = quote("é \r\nX: y")
    reply = api.post(f"/v1/{project}/stacks", json={"stack_name": "s", "template": EMPTY})
    assert reply.headers["Location"].startswith(f"{ORIGIN}/v1/{project}/stacks/s/")
    assert api.get(f"/v1/{project}/stacks/s", query_string="a=\r\n\xff").headers["Location"].endswith("?a=%0D%0A%FF")


def test_a_path_must_have_the_stacks_own_name_and_id(api, create, engine):
    create("abandon", EMPTY)
    for path in (f"other/{engine.id}", "other/abandon", "abandon/abandon"):
        assert fault(api.delete(f"{STACKS}/{path}")) == (404, "EntityNotFound")


@pytest.mark.parametrize("slash", ["/", "%252F"], ids=["decoded", "as a server that keeps %2F passes it"])
def test_an_arn_names_a_stack(api, create, slash):
    path = create()
    arn = api.get(f"{path}/outputs/arn").json["output"]["output_value"].replace("/", slash)
    nested = link(api.get(f"{path}/resources/outer").json["resource"], "nested")
    assert api.get(f"{STACKS}/{arn}").headers["Location"] == ORIGIN + nested
    assert link(api.get(f"{STACKS}/{arn}/resources/inner").json["resource"], "stack") == nested


def test_only_put_drops_the_tags(api, create, engine):
    path, seen = create(template=EMPTY, tags="x", timeout_mins=7), []
    for method in ("PATCH", "PUT"):
        api.simulate_request(method, path, json={"template": EMPTY})
        engine.wait()
        seen.append([api.get(path).json["stack"][key] for key in ("tags", "timeout_mins")])
    assert seen == [[["x"], 7], [[], 7]]


def test_what_is_not_supported_is_refused_by_name(api, create):
    reply = api.put(create(template=EMPTY), json={"template": EMPTY, "files_container": "c"})
    assert fault(reply) == (400, "NotSupported")
    assert "files_container" in reply.json["error"]["message"]


def test_template_name_places_errors_and_relative_names(api):
    body = {"template": TEMPLATE, "template_name": "dir/top.yaml", "files": {"dir/c.yaml": FILES["c.yaml"]}}
    assert "NestedParameters" in api.post("/v1/demo/validate?show_nested=true&ignore_errors=99001", json=body).json
    assert (
        api.post("/v1/demo/validate", json=body | {"files": {}}).json["error"]["message"].startswith("dir/top.yaml:5")
    )


def test_what_a_stack_was_made_from(api, create):
    path = create(parameters={"p": "b"})
    assert api.get(f"{path}/template").json["outputs"] == {"arn": {"value": {"get_resource": "outer"}}}
    assert api.get(f"{path}/environment").json["parameters"] == {"p": "b"}
    assert api.get(f"{path}/files").json == FILES


def test_the_preview_of_a_create_lists_a_nested_stack_as_a_list(api):
    stack = api.post(f"{STACKS}/preview", json={"stack_name": "s", "template": TEMPLATE, "files": FILES}).json["stack"]
    first, (inner,) = stack["resources"]
    assert (stack["id"], first["properties"]["value"], first["required_by"]) == ("None", "a", ["outer"])
    assert (inner["resource_action"], inner["resource_status"], inner["parent_resource"]) == (
        "INIT",
        "COMPLETE",
        "outer",
    )
    identity = {"tenant": "demo", "stack_name": "s-outer", "stack_id": "None", "path": "/resources/inner"}
    assert inner["resource_identity"] == identity
    assert api.get(STACKS).json == {"stacks": []}


@pytest.mark.parametrize(
    ("query", "parameters", "expected"),
    [
        ("", {}, {"unchanged": ["first"], "updated": ["outer"]}),
        ("?show_nested=true", {"p": "b"}, {"unchanged": ["inner"], "updated": ["first", "outer"]}),
    ],
)
def test_the_preview_of_an_update(api, create, query, parameters, expected):
    changes = api.patch(f"{create()}/preview{query}", json={"parameters": parameters}).json["resource_changes"]
    names = {section: column(resources, "resource_name") for section, resources in changes.items()}
    assert names == {"replaced": [], "added": [], "deleted": []} | expected


@pytest.mark.parametrize("form", [dict, json.dumps, yaml.safe_dump])
def test_what_is_abandoned_can_be_adopted(api, create, engine, form):
    path = create()
    ids, exported = engine.ids(), api.get(f"{path}/export").json
    assert (api.delete(f"{path}/abandon").json, engine.wait()) == (exported, "DELETE_COMPLETE")
    create("again", None, adopt_stack_data=form(exported))
    assert (engine.wait(), engine.ids()["outer/inner"]) == ("ADOPT_COMPLETE", ids["outer/inner"])


def test_a_delete_lists_what_it_is_told_to_abandon(api, create, engine):
    path = create()
    left = {"path": ["first"], "resource_type": "OS::Heat::TestResource", "physical_resource_id": engine.ids()["first"]}
    reply = api.delete(f"{path}?abandon=first")
    assert (reply.status_code, reply.json, engine.wait()) == (200, {"abandoned": [left]}, "DELETE_COMPLETE")


def test_snapshots(api, create, engine):
    path = create()
    snapshot = api.post(f"{path}/snapshots", json={"name": "n"}).json
    engine.wait()
    assert column(api.get(f"{path}/snapshots").json["snapshots"], "name") == ["n"]
    api.patch(path, json={"parameters": {"p": "b"}})
    engine.wait()
    url = f"{path}/snapshots/{snapshot['id']}"
    assert (api.post(f"{url}/restore").status_code, engine.wait()) == (202, "RESTORE_COMPLETE")
    assert (engine.show()["parameters"]["p"], api.get(url).json["snapshot"]["status"]) == ("a", "COMPLETE")
    assert (api.delete(url).status_code, fault(api.get(url))) == (204, (404, "NotFound"))


def test_actions(api, create, engine):
    url = f"{create()}/actions"
    for action in ("suspend", "resume", "check"):
        reply = api.post(url, json={action: None})
        assert (reply.status_code, reply.text, engine.wait()) == (200, "null", f"{action.upper()}_COMPLETE")
    assert fault(api.post(url, json={"cancel_update": None})) == (400, "NotSupported")
    for body in ({}, {"dance": None}, {"check": None, "suspend": None}):
        assert fault(api.post(url, json=body)) == (400, "HTTPBadRequest")


@pytest.mark.parametrize(
    ("action", "status", "is_busy"),
    [("cancel_update", "ROLLBACK_COMPLETE", False), ("cancel_without_rollback", "UPDATE_FAILED", True)],
)
def test_cancelling(api, create, engine, action, status, is_busy):
    path = create(template=EMPTY)
    api.put(path, json={"template": hot("resources: {a: {type: OS::Heat::Delay, properties: {min_wait: 600}}}")})
    wait_for(lambda: engine.show().get("waiting"))
    assert api.post(f"{path}/actions", json={action: None}).status_code == 200
    # Without a rollback the delay goes on, so the stack stays busy.
    wait_for(lambda: engine.show()["stack_status"] == status)
    wait_for(lambda: engine.client.watch_stack(engine.id)["is_busy"] == is_busy)


def test_resources(api, create):
    url = f"{create()}/resources"
    (inner,) = api.get(f"{url}?nested_depth=1&type=OS::Heat::RandomString").json["resources"]
    assert (inner["logical_resource_id"], inner["parent_resource"], "attributes" in inner) == ("inner", "outer", False)
    assert api.get(f"{url}?name=first&with_detail=true").json["resources"] == [api.get(f"{url}/first").json["resource"]]
    assert api.get(f"{url}/first/metadata").json == {"metadata": {"m": 1}}
    assert fault(api.get(f"{url}?colour=red")) == (400, "HTTPBadRequest")
    assert fault(api.get(f"{url}/gone")) == (404, "ResourceNotFound")
    assert fault(api.post(f"{url}/first/signal")) == (400, "ResourceActionNotSupported")


def test_marking_a_resource(api, create):
    url = f"{create()}/resources/first"
    assert api.patch(url, json={"mark_unhealthy": "True", "resource_status_reason": "why"}).status_code == 200
    resource = api.get(url).json["resource"]
    assert (resource["resource_status"], resource["resource_status_reason"]) == ("CHECK_FAILED", "why")
    for body in ({}, {"mark_unhealthy": "maybe"}, {"mark_unhealthy": True, "more": 1}):
        assert fault(api.patch(url, json=body)) == (400, "HTTPBadRequest")


def test_a_stack_says_what_it_waits_for_until_the_hook_is_cleared(api, create, engine):
    path = create(waits=False, environment={"resource_registry": {"resources": {"first": {"hooks": "pre-create"}}}})
    assert column(wait_for(lambda: api.get(path).json["stack"].get("waiting")), "resource") == ["first"]
    reply = api.post(f"{path}/resources/first/signal", json={"unset_hook": "pre-create"})
    assert (reply.status_code, engine.wait()) == (200, "CREATE_COMPLETE")


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        ("events", ["s", "outer", "outer", "first", "first", "s"]),
        ("events?sort_dir=asc&limit=2", ["s", "first"]),
        ("events?sort_keys=event_time&limit=2", ["s", "first"]),
        ("events?resource_status=COMPLETE&resource_action=CREATE", ["s", "outer", "first"]),
        ("events?nested_depth=1&resource_type=OS::Heat::RandomString", ["inner", "inner"]),
        ("resources/first/events", ["first", "first"]),
    ],
)
def test_event_index(api, create, below, expected):
    assert column(api.get(f"{create()}/{below}").json["events"], "resource_name") == expected


@pytest.mark.parametrize(
    ("query", "last"), [("sort_dir=asc", "CREATE_COMPLETE"), ("sort_dir=asc&limit=99", "CREATE_IN_PROGRESS")]
)
def test_only_a_waiting_clients_look_is_held_until_the_end(api, create, cloud, monkeypatch, query, last):
    monkeypatch.setattr(events_routes, "_SECONDS_TO_LINGER", 60)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda seconds: cloud.gate.set())
    monkeypatch.setattr(events_routes, "time", clock)
    path = create(template=hot("resources: {a: {type: Test::Thing, properties: {slow: true}}}"), waits=False)
    assert api.get(f"{path}/events?{query}").json["events"][-1]["resource_status"] == last


def test_each_event_links_to_itself(api, create):
    path = create()
    events = api.get(f"{path}/events?nested_depth=1").json["events"]
    assert {link(event, "root_stack") for event in events} == {path}
    assert [api.get(link(event, "self")).json["event"]["id"] for event in events] == column(events, "id")


def test_only_a_resource_without_any_event_is_not_found(api, create):
    url = f"{create()}/resources"
    last = api.get(f"{url}/first/events").json["events"][0]["id"]
    assert api.get(f"{url}/first/events?sort_dir=asc&marker={last}").json == {"events": []}
    assert fault(api.get(f"{url}/gone/events")) == (404, "HTTPNotFound")


def test_a_guest_signals_with_any_content_type_or_none(api, create, engine):
    template = hot("""
        resources:
          handle: {type: OS::Heat::WaitConditionHandle}
          wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, count: 2, timeout: 600}}
        outputs: {data: {value: {get_attr: [wait, data]}}}
    """)
    path = create(template=template, waits=False)
    wait_for(lambda: engine.resources().get("handle") == "CREATE_COMPLETE")
    url = urlsplit(
        api.get(f"{path}/resources/handle?with_attr=endpoint").json["resource"]["attributes"]["endpoint"]
    ).path
    assert api.post(f"{url}x").status_code in (403, 404)
    assert api.put(url).status_code == 200
    assert api.post(url, body='{"data": "d"}', content_type="application/x-www-form-urlencoded").status_code == 200
    assert (engine.wait(), json.loads(engine.outputs()["data"])) == ("CREATE_COMPLETE", {"1": None, "2": "d"})


def test_a_guest_collects_its_metadata(api, create):
    path = create(template=hot("resources: {server: {type: OS::Heat::DeployedServer}}"))
    metadata = api.get(f"{path}/resources/server/metadata").json["metadata"]
    attributes = api.get(f"{path}/resources/server?with_attr=os_collect_config").json["resource"]["attributes"]
    url = urlsplit(attributes["os_collect_config"]["request"]["metadata_url"]).path
    head = api.head(url)
    assert (head.status_code, head.text, "Last-Modified" in head.headers) == (200, "", False)
    assert api.get(url).json.keys() == metadata.keys()
    assert api.get(url).json["deployments"] == []


def test_configs_and_deployments(api):
    configs, deployments = "/v1/demo/software_configs", "/v1/demo/software_deployments"
    config = api.post(configs, json={"name": "c", "config": "text", "inputs": [{"name": "i"}]}).json["software_config"]
    assert api.get(f"{configs}/{config['id']}").json == {"software_config": config}
    assert column(api.get(configs).json["software_configs"], "id") == [config["id"]]
    assert fault(api.post(deployments, json={"config_id": config["id"]})) == (400, "HTTPBadRequest")
    made = api.post(deployments, json={"config_id": config["id"], "server_id": "s"}).json["software_deployment"]
    url = f"{deployments}/{made['id']}"
    updated = api.put(url, json={"status": "COMPLETE", "output_values": {"o": 1}}).json["software_deployment"]
    assert (updated["status"], updated["output_values"]) == ("COMPLETE", {"o": 1})
    assert api.get(url).json == {"software_deployment": updated}
    assert api.get(f"{deployments}?server_id=s").json == {"software_deployments": [updated]}
    assert api.get(f"{deployments}?server_id=other").json == {"software_deployments": []}
    assert api.get(f"{deployments}/metadata/s").json == {"metadata": [config]}
    assert [api.delete(each).status_code for each in (url, f"{configs}/{config['id']}", url)] == [204, 204, 404]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("name=.*Value", ["OS::Heat::Value"]),
        ("name=.*Value&support_status=SUPPORTED", ["OS::Heat::Value"]),
        ("support_status=DEPRECATED", []),
    ],
)
def test_type_index(api, query, expected):
    assert api.get(f"/v1/demo/resource_types?{query}").json == {"resource_types": expected}


def test_catalog(api):
    url = "/v1/demo/resource_types/OS::Heat::Value"
    (row,) = api.get("/v1/demo/resource_types?name=.*Value&with_description=True").json["resource_types"]
    assert api.get(f"{url}?with_description=true").json == api.get(url).json | {"description": row["description"]}
    assert api.get(f"{url}/template").json["Resources"]["Value"]["Type"] == "OS::Heat::Value"
    assert fault(api.get(f"{url}/template?template_type=x")) == (400, "HTTPBadRequest")
    version = api.get("/v1/demo/template_versions").json["template_versions"][-1]["version"]
    functions = api.get(f"/v1/demo/template_versions/{version}/functions?with_condition_func=true").json
    assert "equals" in column(functions["template_functions"], "functions")
    assert fault(api.get("/v1/demo/template_versions/gone/functions")) == (404, "NotFound")


def test_the_service_describes_itself(api):
    build = api.get("/v1/demo/build_info").json
    assert build["api"] == build["engine"]
    services = api.get("/v1/demo/services").json["services"]
    assert {one["binary"]: one["status"] for one in services} == {"heat-engine": "up", "heat-worker": "up"}
