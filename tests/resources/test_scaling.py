import json

import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for


def fleet(policy=None, member=None, **group):
    policy = {"scaling_adjustment": 1, "adjustment_type": "change_in_capacity", **(policy or {})}
    resources = {
        "fleet": {
            "type": "OS::Heat::AutoScalingGroup",
            "properties": {"min_size": 1, "max_size": 9, "resource": member or {"type": "Test::Thing"}, **group},
        },
        "policy": {
            "type": "OS::Heat::ScalingPolicy",
            "properties": {"auto_scaling_group_id": {"get_resource": "fleet"}, **policy},
        },
    }
    outputs = {
        "refs": {"value": {"get_attr": ["fleet", "refs"]}},
        "url": {"value": {"get_attr": ["policy", "alarm_url"]}},
    }
    return {"heat_template_version": "wallaby", "resources": resources, "outputs": outputs}


def signalled(engine, times=1, body=None, path="policy"):
    for _ in range(times):
        engine.signal(path, body)
    return engine.wait()


@pytest.mark.parametrize(
    ("kind", "adjustment", "step", "size"),
    [
        ("change_in_capacity", -2, None, 2),
        ("change_in_capacity", 20, None, 9),
        ("exact_capacity", 0, None, 1),
        ("percent_change_in_capacity", 70, None, 6),
        ("percent_change_in_capacity", -1, None, 3),
        ("percent_change_in_capacity", 10, 3, 7),
    ],
)
def test_adjustments(engine, cloud, kind, adjustment, step, size):
    policy = {"adjustment_type": kind, "scaling_adjustment": adjustment, "min_adjustment_step": step}
    engine.create(fleet(policy, desired_capacity=4))
    assert (signalled(engine), len(cloud.things), len(engine.outputs()["refs"])) == ("CREATE_COMPLETE", size, size)
    assert engine.client.show_metadata(engine.id, "fleet") == {"scaling_in_progress": False}


@pytest.mark.parametrize(
    ("template", "body", "size"),
    [
        pytest.param(fleet(), None, 4, id="without a cooldown every signal counts"),
        pytest.param(fleet({"cooldown": 600}), None, 2, id="the policy's cooldown"),
        pytest.param(fleet(cooldown=600), None, 1, id="the group's cooldown starts at its create"),
        pytest.param(fleet(), {"current": "ok"}, 1, id="an alarm that has ended"),
    ],
)
def test_three_signals(engine, cloud, template, body, size):
    engine.create(template)
    signalled(engine, 3, body)
    assert len(cloud.things) == size


def test_the_unhealthy_go_first_and_then_the_oldest(engine, cloud):
    engine.create(fleet({"scaling_adjustment": -2}, desired_capacity=4))
    refs = engine.outputs()["refs"]
    engine.client.mark_resource(engine.ids()["fleet"], refs[2], True)
    signalled(engine)
    assert engine.outputs()["refs"] == [refs[1], refs[3]]


def test_a_nested_group_is_resized_alone_with_its_own_registry(engine, cloud):
    top = hot("resources: {inner: {type: sub/fleet.json}, other: {type: Test::Thing}}")
    member = hot("resources: {m: {type: My::Thing}}")
    files = {"sub/fleet.json": json.dumps(fleet(member={"type": "m.yaml"})), "sub/m.yaml": member}
    engine.create(top, files=files, environment={"resource_registry": {"My::Thing": "Test::Thing"}})
    engine.client.mark_resource(engine.id, "other", True)
    cloud.calls.clear()
    signalled(engine, path="inner/policy")
    assert cloud.calls == [("create", "m")]
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_resize_outlives_its_process_and_signals_queue_behind_it(start_engine, cloud):
    first = start_engine()
    first.create(fleet(member={"type": "Test::Thing", "properties": {"slow": True}}, min_size=0))
    first.signal("policy")
    wait_for(lambda: cloud.made)
    first.stop()
    second = start_engine()
    second.id = first.id
    second.signal("policy")
    cloud.gate.set()
    assert (second.wait(), cloud.made, len(second.outputs()["refs"])) == ("CREATE_COMPLETE", 2, 2)


def test_a_failed_resize_fails_the_group_alone(engine, cloud):
    engine.create(fleet(member={"type": "Test::Thing", "properties": {"fail": True}}, min_size=0))
    assert (signalled(engine), engine.resources()["fleet"], cloud.made) == ("CREATE_COMPLETE", "UPDATE_FAILED", 1)


def test_neither_an_update_nor_its_rollback_undoes_a_resize(engine, cloud):
    engine.create(fleet())
    signalled(engine)
    refs, broken = engine.outputs()["refs"], fleet(min_size=3)
    broken["resources"]["bad"] = {"type": "Test::Thing", "properties": {"fail": True}, "depends_on": "fleet"}
    assert (engine.update(broken, {"disable_rollback": False}), engine.outputs()["refs"]) == ("ROLLBACK_COMPLETE", refs)
    assert (engine.update(fleet()), engine.outputs()["refs"]) == ("UPDATE_COMPLETE", refs)


def test_a_suspended_policy_refuses_signals(engine, cloud):
    engine.create(fleet())
    engine.act("SUSPEND")
    with pytest.raises(HeatLikeError, match="SUSPEND_COMPLETE"):
        engine.signal("policy")


def test_a_token_signals_its_resource_and_dies_with_it(engine, cloud):
    engine.create(fleet())
    token = engine.outputs()["url"].rpartition("/")[2]
    engine.client.signal_by_token(token)
    engine.wait()
    assert (len(cloud.things), token in str(engine.events())) == (2, False)
    for refused in (
        lambda: engine.client.metadata_by_token(token),
        lambda: engine.client.signal_by_token(token[:-1] + "é"),
    ):
        with pytest.raises(HeatLikeError, match="stands for no resource"):
            refused()
    engine.delete()
    with pytest.raises(HeatLikeError, match="stands for no resource"):
        engine.client.signal_by_token(token)


def test_a_member_that_does_not_fit_its_template_is_a_warning_until_it_would_be_made(check):
    member, files = {"type": "m.yaml", "properties": {"stray": 1}}, {"m.yaml": hot("")}
    offline = check(fleet(member=member), offline=True, files=files)
    assert (offline.errors, len(offline.warnings)) == ([], 1)
    assert check(fleet(member=member), files=files).errors[0].message == offline.warnings[0].message
    assert check(fleet(member=member, min_size=0), files=files).errors == []
