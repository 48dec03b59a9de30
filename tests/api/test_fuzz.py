"""Every route, with generated paths, queries and bodies. No request may fail the server."""

import contextlib
import itertools
import json
import logging
import os
import re
import time
from urllib.parse import quote, urlencode

import pytest
from falcon import testing
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from heat_like.api.app import make_app
from heat_like.api.routes import ROUTES
from heat_like.errors import HeatLikeError
from tests.api import generated
from tests.api.generated import STACK_BODY, changed_anywhere, in_any_form, mutated, stack_bodies, texts, values
from tests.support import Engine, wait_for

pytestmark = pytest.mark.usefixtures("nowhere_to_go")

EXAMPLES = int(os.environ.get("HEAT_LIKE_TEST_EXAMPLES", 6))
PARAMETERS = """abandon action global_tenant id ignore_errors limit marker name nested_depth not_tags not_tags_any
    owner_id physical_resource_id resolve_outputs resource_action resource_name resource_status resource_type server_id
    show_deleted show_nested sort_dir sort_keys status support_status tags tags_any template_type tenant type username
    version with_attr with_condition_func with_count with_description with_detail""".split()  # noqa: SIM905
STACK_VIEWS = [
    "",
    "/resources?nested_depth=MAX&with_detail=true",
    "/events?nested_depth=MAX",
    "/environment",
    "/export",
    "/graph?nested_depth=MAX",
    "/failures",
]
CONFIG = {
    "name": "c",
    "group": "script",
    "config": "text",
    "inputs": [{"name": "i", "type": "String", "default": "d", "replace_on_change": True}],
    "outputs": [{"name": "o", "error_output": False}],
    "options": {},
}
COMPONENT = {"group": "component", "config": {"configs": [{"actions": ["CREATE"], "config": "text", "tool": "script"}]}}
DEPLOYMENT = {
    "server_id": "s",
    "action": "CREATE",
    "status": "COMPLETE",
    "status_reason": "",
    "output_values": {"o": 1},
}
SIGNALS = [{"status": "SUCCESS", "id": 1, "data": "d"}, {"unset_hook": "pre-create"}, {"deploy_status_code": 0}]
ACTIONS = ["suspend", "resume", "check", "cancel_update", "cancel_without_rollback", "run"]
RENAME = {"rename": {"old": "test", "new": "other"}}


class World:
    """A server with one of everything that a path can name."""

    def __init__(self, state_dir):
        # A generated template must not be able to run a command.
        self.engine = Engine(state_dir, allow_local_types=False)
        self.client = self.engine.client
        self.api = testing.TestClient(make_app(self.engine.transport, self.engine.settings))
        self._numbers = itertools.count()
        self.renew()

    def renew(self):
        client, name = self.client, f"s{next(self._numbers)}"
        for stack in client.list_stacks():
            with contextlib.suppress(HeatLikeError):
                client.delete_stack(stack["id"])
        self.engine.id = stack = self.send("POST", "/v1/demo/stacks", STACK_BODY | {"stack_name": name}).json["stack"][
            "id"
        ]
        assert self.engine.wait() == "CREATE_COMPLETE", self.engine.reason()
        self.export = client.export_stack(stack)
        snapshot = client.create_snapshot(stack)["id"]
        self.engine.wait()
        config = client.create_config(CONFIG)["id"]
        self.signal_token = client.show_resource(stack, "handle", ["token"])["attributes"]["token"]
        server = client.show_resource(stack, "server", ["os_collect_config"])["attributes"]
        self.metadata_token = re.search(r'/metadata/([^"]+)', json.dumps(server))[1]
        self.fields = {
            "project": "demo",
            "name": name,
            "stack": stack,
            "key": "o",
            "snapshot": snapshot,
            "event": client.list_events(stack, {"filters": {"resource_name": ["test"]}})[0]["id"],
            "config": config,
            "deployment": client.create_deployment({"config_id": config, "server_id": "s"})["id"],
            "server": "s",
        }

    def send(self, method, url, body=None):
        """Checks the answer."""
        path, _, query = url.partition("?")
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        reply = self.api.simulate_request(method, path, query_string=query, body=content, host="127.0.0.1")
        assert reply.status_code < 500, reply.text
        assert re.fullmatch("[!-~]*", reply.headers.get("Location", ""))
        if reply.status_code >= 400 and method != "HEAD":
            assert reply.json.keys() == {"code", "title", "explanation", "error"}
            assert reply.json["code"] == reply.status_code
            assert reply.json["error"]["type"]
            assert reply.json["error"]["message"]
        return reply

    def read_back(self):
        """What was accepted must be fit to run and to show. It may wait for ever, on a hook or a signal."""
        for stack in self.client.list_stacks()[:2]:
            until = time.monotonic() + 0.3
            wait_for(lambda: not self.client.watch_stack(stack["id"])["is_busy"] or time.monotonic() > until)  # noqa: B023
            for view in STACK_VIEWS:
                self.send("GET", f"/v1/demo/stacks/{stack['stack_name']}/{stack['id']}{view}")
        self.send("GET", "/v1/demo/software_deployments/metadata/s")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("state"))
    yield world
    world.engine.stop()


def paths(route, world):
    token = world.signal_token if route.path.startswith("/signal") else world.metadata_token
    real = {name: st.just(value) for name, value in (world.fields | {"token": token}).items()} | {
        "resource": st.sampled_from(sorted(generated.TEMPLATE["resources"], key="test".__ne__)),
        "type": generated.type_names,
        "version": generated.version_names,
    }
    fields = {name: real[name] for name in re.findall(r"\{(\w+)", route.path)}
    with_one_wrong = [st.fixed_dictionaries(fields | {name: texts}) for name in fields]
    chosen = mostly(st.fixed_dictionaries(fields), st.one_of(*with_one_wrong, st.fixed_dictionaries(fields)))
    return chosen.map(lambda parts: re.sub(r"\{(\w+)[:\w]*\}", lambda field: escaped(parts[field[1]]), route.path))


def queries(route):
    pairs = st.lists(st.tuples(st.sampled_from(PARAMETERS), texts), max_size=3)
    written = pairs.map(lambda pairs: urlencode(pairs, errors="surrogatepass")) | st.text("%&=a0\x01\xff", max_size=6)
    if route.rule == "stacks:explain":
        places = st.sampled_from(
            ["outputs.o", "parameters", *(f"resources.{name}" for name in generated.TEMPLATE["resources"])]
        )
        paths = st.builds("{}{}".format, places, mostly(st.sampled_from(["", ".properties", "[0]"]), texts))
        return mostly(paths.map(lambda path: f"path={escaped(path)}"), written)
    if "preview" in (route.rule or ""):
        return mostly(st.sampled_from(["", "as_plan=true"]), written)
    return written if route.method in ("GET", "DELETE") else mostly(st.just(""), written)


def bodies(route, world):
    if route.method not in ("POST", "PUT", "PATCH"):
        return st.none()
    adoptions = in_any_form(mutated(world.export) | changed_anywhere(world.export))
    signals = st.one_of(map(mutated, SIGNALS))
    deployments = mutated(DEPLOYMENT | {"config_id": world.fields["config"], "input_values": {"i": "v"}})
    by_rule = {
        None: signals,
        "actions:action": st.one_of(mutated(RENAME), *(mutated({action: None}) for action in ACTIONS)),
        "resource:mark_unhealthy": mutated({"mark_unhealthy": True, "resource_status_reason": "r"}),
        "resource:signal": signals,
        "software_configs:create": mutated(CONFIG) | mutated(COMPONENT),
        "software_deployments:create": deployments,
        "software_deployments:update": deployments,
        "stacks:create": stack_bodies(stack_name="new")
        | adoptions.map(lambda data: {"stack_name": "adopted", "adopt_stack_data": data}),
        "stacks:snapshot": mutated({"name": "n"}),
    }
    return mostly(by_rule.get(route.rule, stack_bodies(stack_name="new")), values | st.binary(max_size=8))


def mostly(usual, rare):
    return st.sampled_from([usual] * 4 + [rare]).flatmap(lambda strategy: strategy)


def escaped(text):
    return quote(text, safe="", errors="surrogatepass")


@pytest.mark.timeout(180 + 10 * EXAMPLES)
@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_no_request_fails_the_server(world, route, caplog):
    takes_template = re.fullmatch("stacks:(create|update|preview|validate).*", route.rule or "")

    # A request changes the world, so it cannot be played again to shrink it.
    @settings(
        max_examples=EXAMPLES * (4 if takes_template else 1),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def drive(data):
        url = f"{data.draw(paths(route, world))}?{data.draw(queries(route))}"
        body = data.draw(bodies(route, world))
        try:
            reply = world.send(route.method, url, body)
            if reply.status_code < 300 and route.method != "GET" and not re.search("preview|validate", route.path):
                world.read_back()
                if route.method == "DELETE" or takes_template or route.rule == "actions:action":
                    world.renew()
        except AssertionError as error:
            failures.append(f"{url} {body!r}: {error}")

    failures = []
    drive()
    assert failures == []
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
