import pytest

from tests.support import hot, wait_for


def group(policy, count=4, **properties):
    member = {"type": "Test::Thing", "properties": properties}
    resource = {
        "type": "OS::Heat::ResourceGroup",
        "update_policy": policy,
        "properties": {"count": count, "resource_def": member},
    }
    return {"heat_template_version": "wallaby", "resources": {"g": resource}}


def batches(calls, size):
    return [sorted(calls[start : start + size]) for start in range(0, len(calls), size)]


def test_a_batch_waits_for_the_one_before(engine, cloud):
    engine.start(group({"batch_create": {"max_batch_size": 3}}, slow=True))
    # A step counts as waiting from when it is handed out, which may be before its call.
    wait_for(lambda: cloud.made >= 3 and len(engine.waiting()) == 3)
    assert cloud.made == 3
    cloud.gate.set()
    assert (engine.wait(), cloud.made) == ("CREATE_COMPLETE", 4)


def test_a_pause_shows_and_outlives_its_process(start_engine, cloud):
    first = start_engine()
    first.start(group({"batch_create": {"max_batch_size": 2, "pause_time": 2}}))
    wait_for(lambda: first.waiting() == {"g": "the pause of 2 s between batches"})
    first.stop()
    second = start_engine(is_server=True)
    second.id = first.id
    assert (second.wait(), cloud.made) == ("CREATE_COMPLETE", 4)


def test_each_batch_deletes_what_it_replaced_before_the_next(engine, cloud):
    policy = {"rolling_update": {"max_batch_size": 2}}
    engine.create(group(policy, image="one"))
    cloud.calls.clear()
    assert engine.update(group(policy, image="two")) == "UPDATE_COMPLETE"
    assert batches(cloud.calls, 2) == [
        [(action, name) for name in names] for names in ("01", "23") for action in ("create", "delete")
    ]


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        pytest.param(2, ["create 2", "update 0", "update 1", "delete 2"], id="a spare stands in"),
        pytest.param(1, ["update 0", "delete 1"], id="a member that leaves stands in"),
    ],
)
def test_enough_members_stay_in_service(engine, cloud, count, expected):
    policy = {"rolling_update": {"min_in_service": 2}}
    engine.create(group(policy, 2))
    cloud.calls.clear()
    assert engine.update(group(policy, count, label="new")) == "UPDATE_COMPLETE"
    assert ([" ".join(call) for call in cloud.calls], cloud.labels()) == (expected, ["new"] * count)


def test_an_update_of_nothing_does_not_pause(engine, cloud):
    text = group({"rolling_update": {"pause_time": 600, "min_in_service": 4}})
    engine.create(text)
    assert (engine.update(text), cloud.made) == ("UPDATE_COMPLETE", 4)


def test_a_failed_batch_stops_the_rest(engine, cloud):
    engine.create(group({"rolling_update": {}}, label="old"))
    assert engine.update(group({"rolling_update": {}}, label="new", fail=True)) == "UPDATE_FAILED"
    assert cloud.labels() == ["new", "old", "old", "old"]


def test_a_changed_file_is_rolled_out_too_with_a_nested_spare(engine, cloud):
    text = group({"rolling_update": {"min_in_service": 2}}, 2)
    text["resources"]["g"]["properties"]["resource_def"] = {"type": "m.yaml"}
    member = hot("resources: {m: {type: Test::Thing, properties: {image: one}}}")
    engine.create(text, files={"m.yaml": member})
    cloud.calls.clear()
    engine.update(text, files={"m.yaml": member.replace("one", "two")})
    assert [action for action, _ in cloud.calls] == ["create", "create", "delete", "create", "delete", "delete"]


def test_pauses_longer_than_the_timeout_fail_at_once(engine, cloud):
    assert engine.create(group({"batch_create": {"pause_time": 30}}), options={"timeout_mins": 1}) == "CREATE_FAILED"
    assert ("longer than the stack's timeout" in engine.reason(), cloud.made) == (True, 0)


def test_a_policy_is_checked(errors, cloud):
    assert errors(group({"rolling_update": {"max_batch_size": 0}})) == [
        'resource "g", property "rolling_update.max_batch_size": 0 is below the minimum of 1'
    ]
