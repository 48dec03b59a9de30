"""Every route, tried by those who must get nothing from it."""

import json
import string

import pytest

from heat_like.api.routes import ROUTES
from heat_like.rpc.client import Client
from heat_like.settings import Limits
from heat_like.template.loading.document import load_map
from tests.api.hosts import api_with, hosting, keystone, keystone_config
from tests.support import hot, wait_for

SECRET = "only-for-the-shop"
CHILD = hot("""
    parameters: {text: {type: string}}
    resources: {part: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: text}}}}
    outputs: {text: {value: {get_param: text}}}
""")
TEMPLATE = hot("""
    parameters: {text: {type: string, default: plain}}
    resources: {part: {type: child.yaml, properties: {text: {get_param: text}}, metadata: {text: {get_param: text}}}}
    outputs: {text: {value: {get_param: text}}}
""")
SOURCE = {"template": TEMPLATE, "files": {"child.yaml": CHILD}}

PUBLIC = {"/", "/versions", "/v1", "/signal/{token}", "/metadata/{token}"}
GUARDED = [route for route in ROUTES if route.path not in PUBLIC]
# The fields of a path that name nothing of a project's. Any other must come from `furnish`.
COMMON = {"type": "OS::Heat::None", "version": "heat_template_version.2021-04-16", "key": "text", "resource": "part"}
ACTIONS = ("suspend", "resume", "cancel_update", "cancel_without_rollback", "check", "run")
# By rule, for each route that is not a GET.
BODIES = {
    "actions:action": [*({action: None} for action in ACTIONS), {"rename": {"old": "part", "new": "piece"}}],
    "resource:mark_unhealthy": [{"mark_unhealthy": True}],
    "resource:signal": [{}],
    "software_configs:create": [{"name": "new", "config": "x"}],
    "software_configs:delete": [{}],
    "software_deployments:create": [{"config_id": "{config}", "server_id": "{server}"}],
    "software_deployments:delete": [{}],
    "software_deployments:update": [{"status": "FAILED"}],
    "stacks:abandon": [{}],
    "stacks:create": [{"stack_name": "new", **SOURCE}],
    "stacks:delete": [{}],
    "stacks:delete_snapshot": [{}],
    "stacks:lookup": [{}],
    "stacks:preview": [{"stack_name": "{name}", **SOURCE}],
    "stacks:preview_update": [SOURCE],
    "stacks:preview_update_patch": [SOURCE],
    "stacks:restore_snapshot": [{}],
    "stacks:snapshot": [{}],
    "stacks:update": [SOURCE],
    "stacks:update_patch": [SOURCE, {}],
    "stacks:validate_template": [SOURCE],
}
QUERIES = {"stacks:explain": {"path": "outputs.text"}}


class Caller:
    def __init__(self, api, token):
        self.api, self.headers = api, {"X-Auth-Token": token}

    def ask(self, method, path, /, body=None, **query):
        return self.api.simulate_request(method, path, headers=self.headers, json=body, params=query)

    def walk(self, ids, routes=GUARDED):
        """Gives each route, body and reply."""
        for route in routes:
            for body in [None] if route.method == "GET" else BODIES[route.rule]:
                text = json.dumps(body)
                for name, value in ids.items():
                    text = text.replace(f'"{{{name}}}"', f'"{value}"')
                path = route.path.replace(":path", "").format(**COMMON | ids)
                yield route, body, self.ask(route.method, path, json.loads(text), **QUERIES.get(route.rule, {}))

    def read_all(self, ids):
        routes = [route for route in GUARDED if route.method == "GET" and route.rule != "service:index"]
        return {route.path: (reply.status_code, reply.json) for route, _, reply in self.walk(ids, routes)}


def fields_of(route):
    return {name for _, name, _, _ in string.Formatter().parse(route.path) if name} - {"project", *COMMON}


def furnish(engine, project, text):
    """Gives the ids of one of everything, and the same with the nested stack for the stack."""
    client = engine.client = Client(engine.transport, project)
    engine.create(TEMPLATE, f"{project}-stack", files=SOURCE["files"], parameters={"text": text})
    snapshot = client.create_snapshot(engine.id, text)["id"]
    assert engine.wait().endswith("_COMPLETE")
    config = client.create_config({"name": text, "config": text})["id"]
    deployment = client.create_deployment({"config_id": config, "server_id": "a", "status_reason": text})["id"]
    ids = {"project": project, "snapshot": snapshot, "config": config, "deployment": deployment, "server": "a"}

    def of(stack):
        event = client.list_events(stack["id"], {"filters": {"resource_name": ["part"]}})[0]["id"]
        return ids | {"name": stack["stack_name"], "stack": stack["id"], "event": event}

    return of(engine.show()), of(client.show_resource(engine.id, "part")["nested_stack"])


@pytest.fixture
def login(engine):
    with hosting(keystone) as identity:
        api = api_with(engine.transport, keystone_config(identity.url))
        yield lambda token: Caller(api, token)


@pytest.fixture
def shop(engine, login):
    """The ids of a project that must come out of the test unchanged."""
    root, nested = furnish(engine, "shop", SECRET)
    owner = login("member.shop")
    before = [owner.read_all(root), owner.read_all(nested)]
    assert {path for path, (status, _) in before[0].items() if status >= 400} == {"/v1/{project}/stacks/preview"}
    yield root, nested
    assert [owner.read_all(root), owner.read_all(nested)] == before


def test_only_the_known_routes_are_public():
    assert {route.path for route in ROUTES if route.rule is None} == PUBLIC
    assert all(route.rule for route in GUARDED)


@pytest.mark.parametrize(
    ("token", "status"), [("", 401), ("member.lab", 403), ("admin.lab.lesser", 403), ("guest.shop", 403)]
)
def test_a_stranger_gets_nothing_by_the_projects_url(shop, login, token, status):
    assert [
        (route, reply.status) for route, _, reply in login(token).walk(shop[0]) if reply.status_code != status
    ] == []


def test_a_stranger_gets_nothing_by_the_projects_ids(shop, login, engine):
    own, intruder = furnish(engine, "lab", "plain")[0], login("admin.lab.lesser")
    theirs = [ids | {"project": "lab"} for ids in shop]
    by_id = [ids | {"name": ids["stack"]} for ids in theirs]
    below_own_stack = own | {name: shop[0][name] for name in ("snapshot", "event", "config", "deployment")}
    for ids in (*theirs, *by_id, below_own_stack):
        foreign = {name for name in ids if ids[name] != own[name]}
        routes = [route for route in GUARDED if ids is theirs[0] or fields_of(route) & foreign]
        for route, body, reply in intruder.walk(ids, routes):
            assert SECRET not in reply.text, route
            if fields_of(route) & foreign or "config_id" in (body or {}):
                assert reply.status_code == 404, (route, reply.text)
            else:
                assert reply.status_code < 400 or route.rule == "stacks:lookup", (route, reply.text)


def test_a_stranger_gets_nothing_by_a_query_or_a_reference(shop, login, engine):
    own, intruder, (root, nested) = furnish(engine, "lab", "plain")[0], login("admin.lab.lesser"), shop
    everything = {"show_nested": "true", "show_deleted": "true", "show_hidden": "true", "with_count": "true"}
    queries = [{"id": root["stack"]}, {"owner_id": root["stack"]}, {"tenant": "shop"}, {"global_tenant": "true"}]
    queries += [{"marker": root[name]} for name in ("stack", "config", "event")] + [{"server_id": "a"}]
    lists = ["stacks", "stacks/detail", "software_configs", "software_deployments"]
    lists += [f"stacks/{own['name']}/{own['stack']}/events", f"stacks/arn:openstack:heat::shop:stacks/{root['name']}"]
    lists[-1] += f"/{root['stack']}/template"
    replies = [intruder.ask("GET", f"/v1/lab/{path}", **everything | query) for path in lists for query in queries]
    shown = "".join(reply.text for reply in replies if reply.status_code < 400)
    assert own["stack"] in shown
    assert [text for text in (SECRET, root["stack"], nested["stack"], root["deployment"]) if text in shown] == []

    part = Client(engine.transport, "shop").show_resource(nested["stack"], "part")["physical_resource_id"]
    for config in (root["config"], part):
        borrowed = intruder.ask("PUT", f"/v1/lab/software_deployments/{own['deployment']}", {"config_id": config})
        assert (borrowed.status_code, intruder.ask("GET", f"/v1/lab/software_configs/{config}").status_code) == (
            404,
            404,
        )
        parts = f"resources: {{m: {{type: OS::Heat::MultipartMime, properties: {{parts: [{{config: {config}}}]}}}}}}"
        engine.create(hot(parts + "\noutputs: {o: {value: {get_attr: [m, config]}}}"), f"s{config}")
        assert SECRET not in str(engine.outputs())


def test_a_stranger_gains_nothing_by_adopting_the_projects_ids(shop, engine):
    root, nested = shop
    part = engine.client.show_resource(nested["stack"], "part")["physical_resource_id"]
    ids = {"c": ("SoftwareConfig", root["config"]), "p": ("SoftwareConfig", part)}
    ids["d"] = ("SoftwareDeployment", root["deployment"])
    template = hot("""
        resources:
          c: {type: OS::Heat::SoftwareConfig}
          p: {type: OS::Heat::SoftwareConfig}
          d: {type: OS::Heat::SoftwareDeployment, properties: {server: a, signal_transport: NO_SIGNAL}}
        outputs: {o: {value: [{get_attr: [c]}, {get_attr: [p]}, {get_attr: [d, show]}]}}
    """)
    state = {"action": "CREATE", "status": "COMPLETE"}
    resources = {name: {"type": f"OS::Heat::{kind}", "resource_id": id_, **state} for name, (kind, id_) in ids.items()}
    engine.client = Client(engine.transport, "lab")
    data = {"id": root["stack"], "template": load_map(template, "t", Limits(), "").data, "resources": resources}
    engine.id = engine.client.adopt_stack("s", data | state, {})["id"]
    assert (engine.wait(), SECRET in str(engine.outputs())) == ("ADOPT_COMPLETE", False)
    assert engine.delete() == "DELETE_COMPLETE"


def test_a_reader_changes_nothing(shop, login):
    reading = {"stacks:lookup", "stacks:preview"}
    withheld = {"stacks:export", "stacks:generate_template", "service:index"}
    for route, _, reply in login("reader.shop").walk(shop[0]):
        may = route.rule not in withheld if route.method == "GET" else route.rule in reading
        assert (reply.status_code != 403) == may, route


def test_an_admin_reaches_every_project(shop, login):
    admin, root = login("admin.lab"), shop[0]
    for project in ("shop", "lab"):
        assert SECRET in admin.ask("GET", f"/v1/{project}/stacks/{root['name']}/{root['stack']}").text


def test_a_signal_url_authorises_one_resource_and_nothing_else(engine, login):
    text = hot("""
        resources:
          a: {type: OS::Heat::WaitConditionHandle}
          b: {type: OS::Heat::WaitConditionHandle}
          wait_a: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: a}, timeout: 600}}
          wait_b: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: b}, timeout: 600}}
    """)
    engine.start(text)
    wait_for(lambda: list(engine.resources().values()).count("CREATE_COMPLETE") == 2)

    def token_of(name):
        return engine.client.show_resource(engine.id, name, ["endpoint"])["attributes"]["endpoint"].rpartition("/")[2]

    guest = login(token := token_of("a"))
    changed = [token[:at] + ("1" if token[at] == "0" else "0") + token[at + 1 :] for at in range(len(token))]
    borrowed = f"{token_of('b').partition('.')[0]}.{token.partition('.')[2]}"
    for other in (*changed, borrowed, token[:-1], token + "0"):
        assert guest.ask("POST", f"/signal/{other}", {}).status_code == 403
    assert guest.ask("GET", f"/metadata/{token}").status_code == 403
    assert guest.ask("GET", "/v1/demo/stacks").status_code == 401
    assert guest.ask("POST", f"/signal/{token}", {"status": "SUCCESS"}).status_code == 200
    wait_for(lambda: engine.resources()["wait_a"] == "CREATE_COMPLETE")
    assert engine.resources()["wait_b"] == "CREATE_IN_PROGRESS"
    assert engine.delete() == "DELETE_COMPLETE"
    assert guest.ask("POST", f"/signal/{token}", {"status": "SUCCESS"}).status_code == 403
