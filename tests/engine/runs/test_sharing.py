"""How stacks and projects share workers and clouds."""

import threading

import pytest

from heat_like.engine.processes.agenda import Agenda
from heat_like.engine.runs.admission import share_of
from heat_like.rpc.client import Client
from tests.support import Thing, hot, wait_for


def things(count, **properties):
    resources = {f"r{number}": {"type": "Test::Thing", "properties": properties} for number in range(count)}
    return {"heat_template_version": "wallaby", "resources": resources}


def in_project(engine, project):
    engine.client = Client(engine.transport, project)
    return engine


def queued(engine):
    return sum("room" in reason for reason in engine.waiting().values())


@pytest.mark.parametrize(
    ("limit", "load", "share"),
    [
        pytest.param(10, {}, 8, id="alone, four fifths"),
        pytest.param(10, {"ours": 3}, 5, id="less what it has"),
        pytest.param(10, {"other": 8}, 1, id="a latecomer gets some"),
        pytest.param(10, {"ours": 8, "other": 1}, 0, id="it gives way as others come"),
        pytest.param(1, {}, 1, id="the only place is used"),
        pytest.param(10, {"other": 12}, 0, id="a limit that was lowered"),
    ],
)
def test_a_share_of_a_cloud(limit, load, share):
    assert share_of(limit, load, "ours") == share


def test_a_stack_has_only_so_many_steps_in_flight_with_its_nested_stacks_and_after_a_restart(start_engine, cloud):
    first = start_engine(max_steps_per_stack=3)
    template = things(4, slow=True)
    template["resources"]["inner"] = {"type": "child.yaml"}
    first.start(template, files={"child.yaml": hot("resources: {r: {type: Test::Thing, properties: {slow: true}}}")})
    wait_for(lambda: queued(first) == 2 and cloud.made == 3)
    first.stop()
    second = start_engine(max_steps_per_stack=4, is_server=True)
    second.id = first.id
    wait_for(lambda: queued(second) == 1 and cloud.made == 4)
    cloud.gate.set()
    assert (second.wait(), cloud.made) == ("CREATE_COMPLETE", 5)


def test_a_delete_drops_what_is_queued_without_a_call(start_engine, cloud):
    engine = start_engine(max_steps_per_stack=2)
    engine.start(things(6, slow=True))
    wait_for(lambda: cloud.made == 2)
    assert (engine.delete(), cloud.made, cloud.things) == ("DELETE_COMPLETE", 2, {})


def test_a_project_that_fills_a_cloud_leaves_room_for_another(start_engine, cloud):
    big, sibling, small = (start_engine(max_steps_per_cloud=5, is_server=True) for _ in range(3))
    big.start(things(10, slow=True))
    wait_for(lambda: cloud.made == 4)
    sibling.start(things(1), name="sibling")
    assert in_project(small, "other").create(things(3)) == "CREATE_COMPLETE"
    wait_for(lambda: (queued(big), queued(sibling), cloud.made) == (6, 1, 7))
    cloud.gate.set()
    assert (big.wait(), sibling.wait(), cloud.made) == ("CREATE_COMPLETE", "CREATE_COMPLETE", 14)


def test_a_small_stack_gets_the_next_free_thread(start_engine, cloud, monkeypatch):
    engine, turns, create = start_engine(worker_threads=2), threading.Semaphore(0), Thing.create

    def blocking(thing, step):
        if step.properties["label"] == "big":
            turns.acquire()
        return create(thing, step)

    monkeypatch.setattr(Thing, "create", blocking)
    engine.start(things(40, label="big"))
    wait_for(lambda: "CREATE_IN_PROGRESS" in engine.resources().values())
    in_project(engine, "other").start(things(1))
    wait_for(lambda: engine.waiting() == {"r0": "its create to end"})
    try:
        turns.release()
        wait_for(lambda: "" in cloud.labels())
        assert cloud.made <= 3
    finally:
        turns.release(40)
    assert engine.wait() == "CREATE_COMPLETE"


def test_lanes_take_turns():
    gate, order = threading.Event(), []
    agenda = Agenda("test", lambda key: (order.append(key), gate.wait()), 1)
    agenda.schedule("first")
    wait_for(lambda: order)
    for key in ("a1", "a2", "a3", "b1", "c1", "b2"):
        agenda.schedule(key, lane=key[0])
    gate.set()
    wait_for(lambda: len(order) == 7)
    agenda.stop(1)
    assert order[1:] == ["a1", "b1", "c1", "a2", "b2", "a3"]
