import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for

ROLLS_BACK = {"disable_rollback": False}
PAIR = hot("""
    parameters:
      label: {type: string, default: a}
      image: {type: string, default: v1}
      fail: {type: boolean, default: false}
      slow: {type: boolean, default: false}
    resources:
      disk: {type: Test::Thing, properties: {label: {get_param: label}, image: {get_param: image}}}
      server:
        type: Test::Thing
        properties: {label: server, uses: {get_resource: disk}, fail: {get_param: fail}, slow: {get_param: slow}}
    outputs: {label: {value: {get_attr: [disk, label]}}}
""")


def things(**properties):
    return hot(
        "resources:\n" + "".join(f"  {n}: {{type: Test::Thing, properties: {p}}}\n" for n, p in properties.items())
    )


def test_create_and_delete_follow_the_edges(engine, cloud):
    assert (engine.create(PAIR), engine.outputs()) == ("CREATE_COMPLETE", {"label": "a"})
    assert engine.delete() == "DELETE_COMPLETE"
    assert cloud.calls == [("create", "disk"), ("create", "server"), ("delete", "server"), ("delete", "disk")]
    assert (cloud.things, engine.client.list_stacks()) == ({}, [])


def test_independent_resources_run_at_once_and_waiting_holds_no_thread(start_engine, cloud):
    engine = start_engine(worker_threads=1)
    engine.start(things(**{f"r{n}": "{slow: true}" for n in range(20)}))
    wait_for(lambda: len(cloud.things) == 20)
    cloud.gate.set()
    assert engine.wait() == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    ("parameters", "calls"),
    [
        pytest.param({}, [], id="nothing"),
        pytest.param({"label": "b"}, [("update", "disk")], id="in place"),
        pytest.param({"image": "v2"}, [("create", "disk"), ("update", "server"), ("delete", "disk")], id="replaced"),
    ],
)
def test_update(engine, cloud, parameters, calls):
    engine.create(PAIR)
    cloud.calls.clear()
    assert engine.update(PAIR, parameters=parameters) == "UPDATE_COMPLETE"
    assert cloud.calls == calls
    assert set(cloud.things) == set(engine.ids().values())


def test_what_a_nested_stack_replaced_stays_until_the_parent_has_moved(engine, cloud):
    child = hot("""
        parameters: {image: {type: string}}
        resources: {disk: {type: Test::Thing, properties: {image: {get_param: image}}}}
        outputs: {OS::stack_id: {value: {get_resource: disk}}}
    """)
    parent = hot("""
        parameters: {image: {type: string}}
        resources:
          inner: {type: child.yaml, properties: {image: {get_param: image}}}
          server: {type: Test::Thing, properties: {uses: {get_resource: inner}}}
    """)
    engine.create(parent, files={"child.yaml": child}, parameters={"image": "v1"})
    assert engine.update(options={"existing": True}, parameters={"image": "v2"}) == "UPDATE_COMPLETE"
    assert cloud.calls[2:] == [("create", "disk"), ("update", "server"), ("delete", "disk")]
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


@pytest.mark.parametrize(
    "user",
    [
        pytest.param("{type: child.yaml, properties: {disk: {get_resource: disk}}}", id="inside a nested stack"),
        pytest.param("{type: child.yaml, properties: {disk: {get_attr: [alias, value]}}}", id="through a value"),
    ],
)
def test_a_replaced_copy_stays_until_the_replaced_copies_that_used_it_have_gone(engine, cloud, user):
    child = hot("""
        parameters: {disk: {type: string}}
        resources: {server: {type: Test::Thing, properties: {uses: {get_param: disk}, image: {get_param: disk}}}}
    """)
    parent = hot(f"""
        parameters: {{image: {{type: string}}}}
        resources:
          disk: {{type: Test::Thing, properties: {{image: {{get_param: image}}}}}}
          alias: {{type: OS::Heat::Value, properties: {{value: {{get_resource: disk}}}}}}
          user: {user}
    """)
    engine.create(parent, files={"child.yaml": child}, parameters={"image": "v1"})
    cloud.slow_deletes.add("server")
    engine.client.update_stack("stack", {"parameters": {"image": "v2"}}, {"existing": True})
    wait_for(lambda: ("delete", "server") in cloud.calls)
    assert ("delete", "disk") not in cloud.calls
    cloud.slow_deletes.clear()
    assert (engine.wait(), len(cloud.things)) == ("UPDATE_COMPLETE", 2)


def test_a_dependency_can_turn_around_while_something_is_removed(engine, cloud):
    engine.create(things(hen="{}", egg="{uses: {get_resource: hen}}", shell="{uses: {get_resource: egg}}"))
    assert engine.update(things(hen="{uses: {get_resource: egg}}", egg="{}")) == "UPDATE_COMPLETE"
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_cleanup_follows_the_old_edges_where_a_dependency_has_turned_around(engine, cloud):
    child = hot("""
        parameters: {disk: {type: string}}
        resources: {server: {type: Test::Thing, properties: {uses: {get_param: disk}, image: {get_param: disk}}}}
    """)
    before = hot("""
        resources:
          disk: {type: Test::Thing}
          alias: {type: OS::Heat::Value, properties: {value: {get_resource: disk}}}
          user: {type: child.yaml, properties: {disk: {get_attr: [alias, value]}}}
    """)
    after = hot("""
        resources:
          user: {type: child.yaml, properties: {disk: none}}
          alias: {type: OS::Heat::Value, properties: {value: {get_resource: user}}}
    """)
    engine.create(before, files={"child.yaml": child})
    cloud.slow_deletes.add("server")
    engine.client.update_stack("stack", {"template": after}, {"existing": True})
    wait_for(lambda: ("delete", "server") in cloud.calls)
    assert ("delete", "disk") not in cloud.calls
    cloud.slow_deletes.clear()
    assert (engine.wait(), len(cloud.things)) == ("UPDATE_COMPLETE", 1)


def test_a_failure_leads_with_its_innermost_cause(engine, cloud):
    files = {"a.yaml": hot("resources: {b: {type: b.yaml}}"), "b.yaml": things(c="{label: it, fail: true}")}
    text = hot("resources: {a: {type: a.yaml}, later: {type: OS::Heat::None, depends_on: a}}")
    assert engine.create(text, files=files) == "CREATE_FAILED"
    assert engine.reason() == (
        "Resource CREATE failed: the cloud refused it (in resources.a.resources.b.resources.c, at b.yaml:3)"
    )
    assert engine.resources() == {"later": "INIT_COMPLETE", **dict.fromkeys(["a", "a/b", "a/b/c"], "CREATE_FAILED")}
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_an_update_repairs_a_failed_create(engine, cloud):
    engine.create(PAIR, parameters={"fail": True})
    disk = engine.ids()["disk"]
    assert engine.update(PAIR) == "UPDATE_COMPLETE"
    assert (engine.ids()["disk"], cloud.labels()) == (disk, ["a", "server"])


def test_a_failed_create_rolls_back_to_nothing(engine, cloud):
    assert engine.create(PAIR, options=ROLLS_BACK, parameters={"fail": True}) == "ROLLBACK_COMPLETE"
    assert (cloud.things, engine.resources()) == ({}, {})
    assert "the cloud refused server" in engine.reason()


def test_a_rollback_returns_to_the_copy_that_was_replaced(engine, cloud):
    engine.create(PAIR)
    disk = engine.ids()["disk"]
    assert (
        engine.update(PAIR, ROLLS_BACK, parameters={"image": "v2", "label": "b", "fail": True}) == "ROLLBACK_COMPLETE"
    )
    assert (engine.ids()["disk"], engine.outputs(), cloud.labels()) == (disk, {"label": "a"}, ["a", "server"])
    assert engine.show()["parameters"]["image"] == "v1"


def test_a_rollback_keeps_what_the_update_meant_to_remove(engine, cloud):
    engine.create(things(old="{label: old}"))
    before = engine.ids()
    assert engine.update(things(new="{fail: true}"), ROLLS_BACK) == "ROLLBACK_COMPLETE"
    assert (engine.ids(), cloud.labels()) == (before, ["old"])


def test_a_rollback_brings_back_what_cleanup_had_removed(engine, cloud):
    engine.create(things(gone="{label: gone}", stuck="{label: stuck}"))
    cloud.undeletable.add("stuck")
    assert engine.update(hot("")) == "UPDATE_FAILED"
    assert cloud.labels() == ["stuck"]
    cloud.undeletable.clear()
    assert engine.update(things(bad="{fail: true}"), ROLLS_BACK) == "ROLLBACK_COMPLETE"
    assert cloud.labels() == ["gone", "stuck"]


def test_a_failed_delete_removes_what_it_can_and_can_be_repeated(engine, cloud):
    engine.create(things(a="{label: a}", b="{label: b}"))
    cloud.undeletable.add("a")
    assert (engine.delete(), engine.resources()) == ("DELETE_FAILED", {"a": "DELETE_FAILED"})
    cloud.undeletable.clear()
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_stack_that_failed_to_delete_can_be_updated(engine, cloud):
    engine.create(PAIR)
    cloud.undeletable.add("disk")
    engine.delete()
    cloud.undeletable.clear()
    assert (engine.update(PAIR), cloud.labels()) == ("UPDATE_COMPLETE", ["a", "server"])


def test_a_value_that_cannot_be_evaluated_leaves_a_healthy_resource_alone(engine, cloud):
    text = things(a="{label: 'x,y'}", b="{label: {str_split: [',', {get_attr: [a, label]}, 1]}}")
    engine.create(text)
    before = engine.ids()
    assert engine.update(text.replace("x,y", "x")) == "UPDATE_FAILED"
    assert "str_split: there is no piece 1" in engine.reason()
    assert (engine.update(text), engine.ids()) == ("UPDATE_COMPLETE", before)


@pytest.fixture
def busy(engine, cloud):
    """An engine whose create waits for `server`."""
    engine.start(PAIR, parameters={"slow": True})
    wait_for(lambda: len(cloud.things) == 2)
    return engine


def test_delete_during_a_create(busy, cloud):
    assert (busy.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_an_update_waits_for_a_step_that_leads_the_right_way(busy, cloud):
    busy.client.update_stack(busy.id, {"template": PAIR, "parameters": {"slow": True, "label": "b"}})
    wait_for(lambda: ("update", "disk") in cloud.calls)
    cloud.gate.set()
    assert (busy.wait(), cloud.made) == ("UPDATE_COMPLETE", 2)


def test_an_update_stops_a_step_that_does_not(busy, cloud):
    assert (busy.update(PAIR), cloud.labels()) == ("UPDATE_COMPLETE", ["a", "server"])


def test_cancel_rolls_back(busy, cloud):
    busy.client.cancel_stack(busy.id)
    assert (busy.wait(), cloud.things) == ("ROLLBACK_COMPLETE", {})
    assert "cancelled" in busy.reason()
    own = [event["resource_status"] for event in busy.events() if event["resource_name"] == "stack"]
    assert own == ["CREATE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS", "ROLLBACK_COMPLETE"]


def test_cancel_without_rollback_lets_steps_in_flight_finish(busy, cloud):
    busy.client.cancel_stack(busy.id, rollback=False)
    wait_for(lambda: busy.reason() == "Stack CREATE cancelled")
    cloud.gate.set()
    assert (busy.wait(), busy.resources()["server"]) == ("CREATE_FAILED", "CREATE_COMPLETE")
    assert (busy.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_step_that_waits_says_so(busy):
    (wait,) = wait_for(lambda: busy.show().get("waiting"))
    assert wait == {"resource": "server", "waiting_for": "its create to end", "since": wait["since"]}
    assert wait["since"] >= busy.show()["creation_time"]


def test_only_work_in_progress_can_be_cancelled(engine):
    engine.create(hot(""))
    with pytest.raises(HeatLikeError, match="is CREATE_COMPLETE"):
        engine.client.cancel_stack("stack")


def test_timeout(start_engine, cloud):
    engine = start_engine(stack_timeout=1)
    assert engine.create(things(endless="{slow: true}")) == "CREATE_FAILED"
    assert engine.reason().startswith("Timed out: endless waited for its create to end since 20")
    assert engine.resources() == {"endless": "CREATE_FAILED"}
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_failure_shows_while_a_slow_step_goes_on_and_is_recorded(engine, cloud):
    engine.start(things(slow="{slow: true}", bad="{fail: true}"))
    wait_for(lambda: engine.show()["stack_status"] == "CREATE_FAILED")
    assert engine.resources()["slow"] == "CREATE_IN_PROGRESS"
    cloud.gate.set()
    assert (engine.wait(), engine.resources()["slow"]) == ("CREATE_FAILED", "CREATE_COMPLETE")


def test_an_update_during_a_delete_makes_again_what_goes_meanwhile(engine, cloud):
    engine.create(things(last="{label: last}"))
    cloud.slow_deletes.add("last")
    engine.client.delete_stack(engine.id)
    wait_for(lambda: ("delete", "last") in cloud.calls)
    engine.client.update_stack(
        engine.id, {"template": things(first="{slow: true}", last="{uses: {get_resource: first}}")}
    )
    wait_for(lambda: ("create", "first") in cloud.calls)
    cloud.slow_deletes.clear()
    wait_for(lambda: "last" not in engine.resources())
    cloud.gate.set()
    assert (engine.wait(), set(cloud.things)) == ("UPDATE_COMPLETE", set(engine.ids().values()))
    assert engine.resources() == {"first": "CREATE_COMPLETE", "last": "CREATE_COMPLETE"}


def test_retained_and_external_resources_are_left(engine, cloud):
    text = hot("""
        resources:
          kept: {type: Test::Thing, deletion_policy: Retain, properties: {label: kept}}
          inner: {type: child.yaml, deletion_policy: Retain}
          borrowed: {type: Test::Thing, external_id: thing-1}
        outputs: {label: {value: {get_attr: [borrowed, label]}}}
    """)
    cloud.add("", label="borrowed", uses=None)
    engine.create(text, files={"child.yaml": things(deep="{label: deep}")})
    assert engine.outputs() == {"label": "borrowed"}
    assert (engine.delete(), cloud.labels()) == ("DELETE_COMPLETE", ["borrowed", "deep", "kept"])


def test_restricted_actions(engine, cloud):
    engine.create(PAIR)
    environment = {"resource_registry": {"resources": {"d*": {"restricted_actions": "replace"}}}}
    assert engine.update(PAIR, environment=environment, parameters={"label": "b"}) == "UPDATE_COMPLETE"
    assert engine.update(PAIR, environment=environment, parameters={"image": "v2"}) == "UPDATE_FAILED"
    assert cloud.made == 2


def test_an_immutable_parameter_refuses_the_update(engine):
    text = hot("parameters: {zone: {type: number, immutable: true}}")
    engine.create(text, parameters={"zone": 1})
    assert engine.update(text, parameters={"zone": "1"}) == "UPDATE_COMPLETE"
    with pytest.raises(HeatLikeError, match='"zone" is immutable'):
        engine.update(text, parameters={"zone": 2})


def test_one_becoming_true_is_a_change(engine):
    text = hot("""
        resources: {v: {type: OS::Heat::Value, properties: {value: [1]}}}
        outputs: {o: {value: {get_attr: [v, value, 0]}}}
    """)
    engine.create(text)
    engine.update(text.replace("[1]", "[true]"))
    assert engine.outputs()["o"] is True


def test_names_are_checked_and_free_after_a_delete(engine):
    engine.create(hot(""))
    for name, kind in (("stack", "StackExists"), ("1 a", "StackValidationFailed")):
        with pytest.raises(HeatLikeError) as raised:
            engine.client.create_stack(name, {"template": hot("")})
        assert raised.value.kind == kind
    engine.delete()
    assert engine.create(hot("")) == "CREATE_COMPLETE"


def test_a_long_chain_needs_no_recursion(engine):
    resources = {"r0": {"type": "OS::Heat::Value", "properties": {"value": "end"}}}
    for n in range(1, 3000):
        resources[f"r{n}"] = {"type": "OS::Heat::Value", "properties": {"value": {"get_attr": [f"r{n - 1}", "value"]}}}
    outputs = {"o": {"value": {"get_attr": ["r2999", "value"]}}}
    engine.create({"heat_template_version": "wallaby", "resources": resources, "outputs": outputs})
    assert (engine.outputs(), engine.delete()) == ({"o": "end"}, "DELETE_COMPLETE")
