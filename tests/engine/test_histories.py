"""Random histories of one stack. Whatever was asked on the way, the cloud and the rows agree at the end."""

import contextlib
import os
import random
import time

import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot

CHILD = hot("""
    parameters: {uses: {type: string, default: ''}, image: {type: string}, fail: {type: boolean}}
    resources:
      thing:
        type: Test::Thing
        properties: {uses: {get_param: uses}, image: {get_param: image}, fail: {get_param: fail}}
    outputs: {OS::stack_id: {value: {get_resource: thing}}}
""")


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


@pytest.mark.parametrize("seed", range(int(os.environ.get("HEAT_LIKE_TEST_HISTORIES", 25))))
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
