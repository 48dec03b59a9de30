"""Random histories of one stack. Whatever was asked on the way, the cloud and the rows agree at the end."""

import contextlib
import os
import random
import time

import pytest

from heat_like.errors import HeatLikeError
from tests.servers import seeds_in_turn
from tests.support import hot

HISTORIES = int(os.environ.get("HEAT_LIKE_TEST_HISTORIES", 18))
CHILD = hot("""
    parameters: {uses: {type: string, default: ''}, image: {type: string}, fail: {type: boolean}}
    resources:
      thing:
        type: Test::Thing
        properties: {uses: {get_param: uses}, image: {get_param: image}, fail: {get_param: fail}}
    outputs: {OS::stack_id: {value: {get_resource: thing}}}
""")


@pytest.fixture(autouse=True)
def every_other_tree_counts_as_large(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("heat_like.engine.runs.resting._MOST_RESOURCES_OF_A_SMALL_TREE", 0)
        monkeypatch.setattr("heat_like.engine.runs.run._STEPS_PER_COMMIT", 2)
        monkeypatch.setattr("heat_like.engine.runs.walk._CROWD", 1)


def random_source(dice, may_fail):
    """Gives a request, and the number of things that it makes."""
    resources, ids = {}, [""]
    for name in dice.sample("abcdef", dice.randint(1, 6)) if dice.random() < 0.2 else sorted(dice.sample("abcdef", 5)):
        kind = dice.choice(["Test::Thing", "Test::Thing", "child.yaml", "OS::Heat::Value"])
        if kind == "OS::Heat::Value":
            resources[name] = {"type": kind, "properties": {"value": dice.choice(ids)}}
            ids.append({"get_attr": [name, "value"]})
            continue
        fail = may_fail and dice.random() < 0.15
        resources[name] = {
            "type": kind,
            "properties": {"uses": dice.choice(ids), "image": dice.choice("xxy"), "fail": fail},
        }
        ids.append({"get_resource": name})
    things = sum(resource["type"] != "OS::Heat::Value" for resource in resources.values())
    return {
        "template": {"heat_template_version": "wallaby", "resources": resources},
        "files": {"child.yaml": CHILD},
    }, things


@seeds_in_turn(HISTORIES)
def test_history(engine, cloud, seed):
    dice = random.Random(seed)
    engine.start(**random_source(dice, True)[0])
    for _ in range(6):
        if dice.random() < 0.5:
            engine.wait()
        time.sleep(dice.random() / 50)
        if dice.random() < 0.2:
            with contextlib.suppress(HeatLikeError):  # the operation may have ended
                engine.client.cancel_stack("stack", dice.random() < 0.5)
        else:
            engine.client.update_stack("stack", random_source(dice, True)[0], {"disable_rollback": dice.random() < 0.5})
    source, things = random_source(dice, False)
    assert engine.update(options={"disable_rollback": True}, **source) == "UPDATE_COMPLETE", engine.reason()
    assert set(cloud.things) == {
        physical_id for physical_id in engine.ids().values() if physical_id.startswith("thing")
    }
    assert len(cloud.things) == things
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


GROUPS = hot("""
    parameters: {image: {type: string}, count: {type: number}, fail: {type: boolean, default: false}}
    resources:
      group:
        type: OS::Heat::ResourceGroup
        update_policy: {rolling_update: {min_in_service: 2, pause_time: 0.01}, batch_create: {max_batch_size: 2}}
        properties:
          count: {get_param: count}
          resource_def: {type: child.yaml, properties: {image: {get_param: image}, fail: {get_param: fail}}}
      fleet:
        type: OS::Heat::AutoScalingGroup
        properties:
          min_size: 1
          max_size: 4
          rolling_updates: {min_in_service: 1}
          resource: {type: Test::Thing, properties: {image: {get_param: image}}}
      up: &policy
        type: OS::Heat::ScalingPolicy
        properties: &steps
          {auto_scaling_group_id: {get_resource: fleet}, adjustment_type: change_in_capacity, scaling_adjustment: 2}
      down: {<<: *policy, properties: {<<: *steps, scaling_adjustment: -1}}
    outputs: {things: {value: {list_concat: [{get_attr: [group, refs]}, {get_attr: [fleet, refs]}]}}}
""")


@seeds_in_turn(HISTORIES)
def test_history_of_groups_with_signals_actions_and_restarts(start_engine, cloud, seed):
    dice, engine = random.Random(seed), start_engine()

    def source(may_fail):
        values = {"image": dice.choice("xy"), "count": dice.randint(0, 3), "fail": may_fail and dice.random() < 0.2}
        return {"template": GROUPS, "files": {"child.yaml": CHILD}, "parameters": values}

    def some_resource():
        resources = engine.client.list_resources("stack", {"nested_depth": 5})
        return dice.choice(resources) if resources else {"stack": {"id": "none"}, "resource_name": "none"}

    def delete_nested():
        if (stack := some_resource()["stack"]["id"]) != engine.id:
            engine.client.delete_stack(stack)

    def mark():
        resource = some_resource()
        engine.client.mark_resource(resource["stack"]["id"], resource["resource_name"], True)

    requests = [
        lambda: engine.client.update_stack("stack", source(True), {"disable_rollback": dice.random() < 0.5}),
        lambda: engine.client.signal_resource("stack", dice.choice(["up", "down"])),
        lambda: engine.client.act_on_stack("stack", dice.choice(["SUSPEND", "RESUME", "CHECK"])),
        lambda: engine.client.cancel_stack("stack", dice.random() < 0.5),
        delete_nested,
        mark,
    ]
    engine.start(**source(True))
    for _ in range(10):
        time.sleep(dice.random() / 50)
        if dice.random() < 0.15:
            engine.stop()
            stack_id, engine = engine.id, start_engine()
            engine.id = engine.client.continue_stack(stack_id)["id"]
        if dice.random() < 0.5:
            engine.wait()
        try:
            dice.choices(requests, [3, 3, 2, 1, 1, 1])[0]()
        except HeatLikeError as error:  # a request may not fit the state
            assert error.kind != "InternalError"  # noqa: PT017
    if engine.wait().startswith("SUSPEND"):
        engine.act("RESUME")
    assert engine.update(options={"disable_rollback": True}, **source(False)) == "UPDATE_COMPLETE", engine.reason()
    assert sorted(cloud.things) == sorted(engine.outputs()["things"])
    assert not [event for event in engine.events() if "Error" in event["resource_status_reason"]]
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})
