"""Create calls that take effect after their step has been given up, or done by another worker."""

import threading

import pytest

from heat_like.db import tables, upkeep
from tests.support import Thing, hot, wait_for

ONE = hot("resources: {a: {type: Test::Thing}}")


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("heat_like.engine.workers.strays._SHORTEST_PAUSE", 0.05)
    monkeypatch.setattr("heat_like.engine.steps.cleanup._SECONDS_FOR_STRAYS", 1)
    monkeypatch.setattr("heat_like.engine.runs.owner._RING_AGAIN_SECONDS", 0.05)


@pytest.fixture
def overtaken(start_engine, cloud, monkeypatch):
    """Creates a stack while a first worker, taken for dead, hangs in its call. Gives the engine and that call's end."""
    began, may_end, create = threading.Event(), threading.Event(), Thing.create

    def hanging(thing, step):
        if step.name == "a" and step.attempt == 1:
            began.set()
            may_end.wait()
        return create(thing, step)

    def run(template):
        monkeypatch.setattr(Thing, "create", hanging)
        frozen, heir = start_engine(), start_engine(is_server=True)
        frozen.start(template)
        began.wait()
        frozen.node.presence.leave()
        heir.id = heir.client.continue_stack("stack")["id"]
        assert heir.wait() == "CREATE_COMPLETE"
        return heir, may_end.set

    yield run
    may_end.set()


@pytest.mark.parametrize("can_find", [True, False], ids=["found by its token", "known only from its worker"])
def test_a_late_twin_is_deleted_and_the_stack_keeps_its_own(overtaken, cloud, monkeypatch, can_find):
    if not can_find:
        monkeypatch.setattr(Thing, "find", lambda *_: None)
    engine, end_the_call = overtaken(ONE)
    end_the_call()
    wait_for(lambda: "stray" in engine.events()[-1]["resource_status_reason"])
    assert (cloud.made, list(cloud.things), engine.ids()) == (2, ["thing-1"], {"a": "thing-1"})


def test_a_stray_of_a_deleted_stack_goes_and_what_was_retained_stays(overtaken, cloud):
    engine, end_the_call = overtaken(hot("resources: {a: {type: Test::Thing, deletion_policy: Retain}}"))
    engine.delete()
    assert upkeep.purge(engine.node.store, 2e10, None) == 0
    end_the_call()
    wait_for(lambda: "stray" in engine.events()[-1]["resource_status_reason"])
    assert (cloud.made, list(cloud.things)) == (2, ["thing-1"])


def test_a_late_report_of_a_name_that_the_stack_has_deletes_nothing(overtaken, cloud, monkeypatch):
    monkeypatch.setattr(Thing, "find", lambda *_: None)
    monkeypatch.setattr(cloud, "add", lambda token, **fields: cloud.things.update(name=fields) or "name")
    engine, end_the_call = overtaken(ONE)
    end_the_call()

    def is_settled():
        with engine.node.store.read() as rows:
            (token,) = rows._connection.scalars(tables.doubts.select().with_only_columns(tables.doubts.c.id))
            return (doubt := rows.doubt(token)).findings.late and doubt.due_at is None

    wait_for(is_settled)
    assert (list(cloud.things), ("delete", "a") in cloud.calls) == (["name"], False)


@pytest.fixture
def timed_out(start_engine, cloud, monkeypatch):
    """Creates a stack whose resource `a` times out. Gives the engine, and what lets that call land."""

    def run(template, **options):
        steps, create = [], Thing.create

        def unanswered(thing, step):
            if step.name != "a":
                return create(thing, step)
            steps.append(step)
            raise TimeoutError

        monkeypatch.setattr(Thing, "create", unanswered)
        engine = start_engine(**options)
        assert engine.create(template) == "CREATE_FAILED"
        return engine, lambda: cloud.add(steps[0].token, **steps[0].properties)

    return run


def test_a_stray_that_cannot_be_deleted_is_tried_again(timed_out, cloud):
    engine, land = timed_out(ONE, is_server=True)
    cloud.undeletable.add("a")
    land()
    wait_for(lambda: cloud.calls.count(("delete", "a")) >= 2)
    cloud.undeletable.clear()
    wait_for(lambda: not cloud.things)
    assert engine.show()["stack_status"] == "CREATE_FAILED"


@pytest.mark.parametrize("is_server", [True, False], ids=["server", "command"])
def test_a_delete_waits_for_a_stray_that_is_in_its_way(timed_out, cloud, monkeypatch, is_server):
    template = hot(
        "resources: {disk: {type: Test::Thing}, a: {type: Test::Thing, properties: {uses: {get_resource: disk}}}}"
    )
    engine, land = timed_out(template, is_server=is_server)
    with engine.node.store.backend.writers.connect() as connection:  # as if the next look were hours away
        connection.execute(tables.doubts.update().values(due_at=2e10))
    land()
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_the_watch_ends(timed_out):
    engine, _ = timed_out(ONE, is_server=True, stray_watch_time=0)
    engine.delete()
    wait_for(lambda: upkeep.purge(engine.node.store, 2e10, None))
    assert engine.count(tables.doubts) == 0
