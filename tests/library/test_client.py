import signal
from pathlib import Path

import pytest

import heat_like
from tests.support import REPOSITORY, hot, serving

SHOP = hot("""
    parameters: {length: {type: number, default: 4}, fail: {type: boolean, default: false}}
    resources:
      key: {type: OS::Heat::RandomString, properties: {length: {get_param: length}}}
      test: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail}}}
    outputs: {key: {value: {get_attr: [key, value]}}}
""")
GATE = hot("resources: {gate: {type: OS::Heat::TestResource, properties: {wait_secs: 0.5}}}")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "empty.conf").touch()
    with serving(folder / "state", "--config-file", folder / "empty.conf") as (_, endpoint):
        yield endpoint


@pytest.fixture(params=["embedded", "server"])
def client(request, write):
    write("shop.yaml", SHOP)
    with heat_like.Client(request.getfixturevalue("url") if request.param == "server" else None) as client:
        yield client
        for stack in client.stacks():
            client.delete(stack.id)


def actions(plan):
    return {"/".join(change["path"]): change["action"] for change in plan["resources"]}


def test_a_stack_from_plan_to_delete(client):
    assert actions(client.plan("shop", "shop.yaml")) == {"key": "create", "test": "create"}
    stack = client.create("shop", Path("shop.yaml"), parameters={"length": 6})
    assert (stack.status, client.stacks(), len(client.output("shop", "key"))) == ("CREATE_COMPLETE", [stack], 6)
    assert {one.name: one.status for one in client.resources("shop")} == dict.fromkeys(["key", "test"], stack.status)
    last = client.events(stack.id)[-1]
    assert (last.resource, last.status, last.time.tzname()) == (None, "CREATE_COMPLETE", "UTC")

    assert actions(client.plan("shop", parameters={"length": 8})) == {"key": "replace"}
    with pytest.raises(heat_like.HeatLikeError, match="key"):
        client.update("shop", parameters={"length": 8}, no_replace=True)
    assert client.update("shop", parameters={"length": 8}).status == "UPDATE_COMPLETE"
    assert [len(value) for value in client.outputs("shop").values()] == [8]
    assert (client.delete("shop").status, client.stacks()) == ("DELETE_COMPLETE", [])


@pytest.mark.parametrize(("rollback", "status"), [(False, "CREATE_FAILED"), (True, "ROLLBACK_COMPLETE")])
def test_a_failure_is_raised_and_has_a_cause(client, rollback, status):
    with pytest.raises(heat_like.OperationFailed) as raised:
        client.create("shop", "shop.yaml", parameters={"fail": True}, rollback=rollback)
    assert raised.value.stack.status == status
    assert [(one["path"], one["line"]) for one in client.failures("shop")] == [(["test"], 5)]


@pytest.mark.parametrize(
    ("text", "parameters", "places"),
    [
        pytest.param(hot("resources:\n  a: {type: No::A}\n  b: {type: No::B}"), {}, [(3, 13), (4, 13)], id="two types"),
        pytest.param(hot("resources: {a: {type: gone.yaml}}"), {}, [(2, 23)], id="no nested template"),
        pytest.param("a: b\n\tc: d", {}, [(2, 1)], id="no YAML"),
        pytest.param(SHOP, {"lenght": 1}, [(None, None)], id="no such parameter"),
        pytest.param(None, {}, [(None, None)], id="no file"),
    ],
)
def test_a_template_that_is_refused_is_invalid_as_for_load(client, write, text, parameters, places):
    name = write("t.yaml", text) if text else "t.yaml"
    for method in (client.plan, client.create):
        with pytest.raises(heat_like.InvalidTemplate) as raised:
            method("shop", name, parameters=parameters)
        assert [(one.line, one.column) for one in raised.value.findings] == places
        assert all(one.file == (str(Path(name).absolute()) if one.line else None) for one in raised.value.findings)


def test_other_refusals_do_not_blame_the_template(client):
    client.create("shop", "shop.yaml")
    for request in (
        lambda: client.create("shop", "shop.yaml"),
        lambda: client.create("a b", "shop.yaml"),
        lambda: client.update("shop", parameters={"length": 8}, no_replace=True),
    ):
        with pytest.raises(heat_like.HeatLikeError) as raised:
            request()
        assert type(raised.value) is heat_like.HeatLikeError


def test_a_wait_that_times_out_goes_on_where_it_stopped(client, write):
    events = []
    assert client.create("shop", write("gate.yaml", GATE), wait=False).name == "shop"
    while True:
        try:
            stack = client.wait("shop", seconds=0, on_event=events.append)
            break
        except TimeoutError:
            pass
    assert (stack.status, events) == ("CREATE_COMPLETE", client.events("shop"))


def test_a_later_client_finishes_what_a_closed_one_began(write):
    handler = signal.getsignal(signal.SIGTERM)
    with heat_like.Client(state_dir=Path("own")) as first:
        first.create("shop", write("gate.yaml", GATE), wait=False)
        assert signal.getsignal(signal.SIGTERM) is handler
    with pytest.raises(ValueError, match="closed"):
        first.stacks()
    with heat_like.Client(state_dir="own") as second:
        assert second.wait("shop").status == "CREATE_COMPLETE"


@pytest.mark.parametrize(("example", "output"), [("subnets.cfn.yaml", "Summary"), ("tosca/service.yaml", "page")])
def test_the_other_languages(example, output):
    with heat_like.Client() as client:
        client.create("shop", REPOSITORY / "examples" / example)
        assert output in client.outputs("shop")
        assert client.delete("shop").status == "DELETE_COMPLETE"


def test_a_stack_that_is_not_there(client):
    with pytest.raises(heat_like.HeatLikeError) as raised:
        client.wait("shop")
    assert raised.value.kind == "EntityNotFound"
