import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for

INNER = {"inner.yaml": hot("resources: {server: {type: Test::Thing}}")}
TREE = hot("""
    parameters: {label: {type: string, default: a}, secret: {type: string, hidden: true, default: ''}}
    resources:
      disk: {type: Test::Thing, properties: {label: {get_param: label}}}
      inner: {type: inner.yaml, depends_on: disk}
""")


@pytest.fixture
def tree(engine, cloud):
    engine.create(TREE, files=INNER)
    cloud.calls.clear()
    return engine


def update(engine, **parameters):
    return engine.update(TREE, files=INNER, parameters=parameters)


def test_a_suspend_goes_against_the_dependencies_and_a_resume_along_them(tree, cloud):
    assert (tree.act("SUSPEND"), set(tree.resources().values())) == ("SUSPEND_COMPLETE", {"SUSPEND_COMPLETE"})
    with pytest.raises(HeatLikeError, match="is suspended"):
        update(tree)
    assert (tree.act("SUSPEND"), tree.act("CHECK"), tree.act("RESUME")) == (
        "SUSPEND_COMPLETE",
        "CHECK_COMPLETE",
        "RESUME_COMPLETE",
    )
    assert cloud.calls == [("suspend", "server"), ("suspend", "disk"), ("resume", "disk"), ("resume", "server")]


def test_a_resume_passes_over_what_a_check_found_broken(engine, cloud):
    engine.create(TREE, files={"inner.yaml": hot("resources: {a: {type: Test::Thing}, b: {type: Test::Thing}}")})
    engine.act("SUSPEND")
    del cloud.things[engine.ids()["inner/a"]]
    assert (engine.act("CHECK"), engine.act("RESUME")) == ("CHECK_FAILED", "RESUME_COMPLETE")
    assert [name for action, name in cloud.calls if action == "resume"] == ["disk", "b"]


def test_a_nested_stack_can_be_acted_on_by_itself(tree, cloud):
    for action in ("SUSPEND", "RESUME"):
        tree.client.act_on_stack(tree.ids()["inner"], action)
        assert (tree.wait(), tree.resources()["inner"]) == ("CREATE_COMPLETE", f"{action}_COMPLETE")
    assert cloud.calls == [("suspend", "server"), ("resume", "server")]
    cloud.things.clear()
    tree.client.act_on_stack(tree.ids()["inner"], "CHECK")
    assert (tree.wait(), tree.resources()["inner/server"]) == ("CREATE_COMPLETE", "CHECK_FAILED")


def test_only_what_is_suspended_can_be_resumed(tree, cloud):
    assert (tree.act("RESUME"), cloud.calls) == ("RESUME_FAILED", [])
    assert (update(tree), cloud.calls) == ("UPDATE_COMPLETE", [])


def test_an_action_cannot_take_over(engine, cloud):
    engine.start(hot("resources: {a: {type: Test::Thing, properties: {slow: true}}}"))
    with pytest.raises(HeatLikeError, match="CREATE") as caught:
        engine.act("SUSPEND")
    assert caught.value.kind == "ActionInProgress"


def test_an_update_replaces_what_a_check_found_gone(tree, cloud):
    del cloud.things[tree.ids()["inner/server"]]
    assert tree.act("CHECK") == "CHECK_FAILED"
    assert tree.resources() == {"disk": "CHECK_COMPLETE", "inner": "CHECK_FAILED", "inner/server": "CHECK_FAILED"}
    assert (update(tree), cloud.calls, len(cloud.things)) == (
        "UPDATE_COMPLETE",
        [("create", "server"), ("delete", "server")],
        2,
    )


def test_checks_do_not_make_a_failed_create_good(engine):
    text = hot("resources: {a: {type: OS::Heat::TestResource, properties: {fail: true}}}")
    engine.create(text)
    assert (engine.act("CHECK"), engine.act("CHECK")) == ("CHECK_FAILED", "CHECK_FAILED")
    engine.client.mark_resource(engine.id, "a", False)
    assert (engine.resources(), engine.act("SUSPEND")) == ({"a": "CREATE_FAILED"}, "SUSPEND_FAILED")


def test_an_action_keeps_the_exports(engine):
    engine.create("Resources: {}\nOutputs: {o: {Value: v, Export: {Name: shared}}}")
    engine.act("CHECK")
    assert engine.create("Resources: {}\nOutputs: {o: {Value: !ImportValue shared}}", name="user") == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    ("path", "replaced"),
    [("disk", {"disk"}), ("inner/server", {"inner/server"}), ("inner", {"inner", "inner/server"})],
)
def test_what_is_marked_unhealthy_is_replaced(tree, cloud, path, replaced):
    before = tree.ids()
    tree.client.mark_resource(tree.stack_of(path)[0], before[path], True, "it smokes")
    assert tree.resources("resource_status_reason")[path] == "it smokes"
    assert update(tree) == "UPDATE_COMPLETE"
    assert ({key for key, value in tree.ids().items() if value != before[key]}, len(cloud.things)) == (replaced, 2)


def test_a_mark_can_be_taken_back(tree, cloud):
    for is_unhealthy in (True, False):
        tree.client.mark_resource(tree.id, "inner", is_unhealthy)
    assert (update(tree), cloud.calls) == ("UPDATE_COMPLETE", [])


def test_a_nested_stack_can_be_deleted_and_an_update_brings_it_back(tree, cloud):
    tree.client.delete_stack(nested := tree.ids()["inner"])
    assert (tree.wait(), tree.client.find_stack(nested)["stack_status"]) == ("CREATE_COMPLETE", "DELETE_COMPLETE")
    assert (tree.resources(), cloud.labels()) == ({"disk": "CREATE_COMPLETE", "inner": "DELETE_COMPLETE"}, ["a"])
    assert (update(tree), len(cloud.things)) == ("UPDATE_COMPLETE", 2)
    assert (tree.delete(), cloud.things) == ("DELETE_COMPLETE", {})


@pytest.mark.parametrize("obstacle", ["undeletable", "slow_deletes"])
def test_abandoning_gets_a_delete_past_a_resource_and_lists_it(tree, cloud, obstacle):
    getattr(cloud, obstacle).add("server")
    stuck = tree.ids()["inner/server"]
    tree.client.delete_stack(tree.id)
    wait_for(lambda: cloud.calls)
    with pytest.raises(HeatLikeError, match='Did you mean "inner/server"'):
        tree.client.delete_stack(tree.id, ["server"])
    left = tree.client.delete_stack(tree.id, ["inner/server"])["abandoned"]
    assert left == [{"path": ["inner", "server"], "resource_type": "Test::Thing", "physical_resource_id": stuck}]
    assert (tree.wait(), list(cloud.things)) == ("DELETE_COMPLETE", [stuck])
    assert f"inner/server (Test::Thing {stuck})" in tree.reason()


def test_a_restore_returns_to_a_snapshot(tree, cloud):
    update(tree, secret="hunter2")
    snapshot = tree.client.create_snapshot(tree.id, "before")
    assert (tree.wait(), tree.client.list_snapshots(tree.id)) == ("SNAPSHOT_COMPLETE", [snapshot])
    assert "hunter2" not in str(snapshot)
    tree.update(hot(""))
    tree.client.restore_snapshot(tree.id, snapshot["id"])
    assert (tree.wait(), cloud.labels()) == ("RESTORE_COMPLETE", ["", "a"])
    tree.client.delete_snapshot(tree.id, snapshot["id"])
    with pytest.raises(HeatLikeError, match="not found"):
        tree.client.restore_snapshot(tree.id, snapshot["id"])
