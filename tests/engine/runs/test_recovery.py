import itertools
import threading
from contextlib import contextmanager

import pytest

from heat_like.db.errors import StoreError
from heat_like.engine.workers.worker import Worker
from heat_like.records import Signal
from tests.servers import DATABASES
from tests.support import hot, wait_for

FILES = {
    "child.yaml": hot("""
        parameters: {image: {type: string}}
        resources: {disk: {type: Test::Thing, properties: {label: disk, image: {get_param: image}}}}
        outputs: {OS::stack_id: {value: {get_resource: disk}}}
    """)
}
TEMPLATE = hot("""
    parameters: {image: {type: string, default: v1}, fail: {type: boolean, default: false}}
    resources:
      inner: {type: child.yaml, properties: {image: {get_param: image}}}
      server: {type: Test::Thing, properties: {label: server, uses: {get_resource: inner}, fail: {get_param: fail}}}
""")
SOURCE = {"template": TEMPLATE, "files": FILES}
ROLLS_BACK = {"disable_rollback": False}
OPERATIONS = {
    "create": (lambda client: client.create_stack("stack", SOURCE), "CREATE_COMPLETE"),
    "replace": (
        lambda client: client.update_stack("stack", SOURCE | {"parameters": {"image": "v2"}}),
        "UPDATE_COMPLETE",
    ),
    "roll back": (
        lambda client: client.update_stack("stack", SOURCE | {"parameters": {"image": "v2", "fail": True}}, ROLLS_BACK),
        "ROLLBACK_COMPLETE",
    ),
    "delete": (lambda client: client.delete_stack("stack"), "DELETE_COMPLETE"),
}


def die_after(engine, commits):
    """Every later commit of this process is lost, as in a crash. Gives the event that says it has happened."""
    write, left, has_died = engine.node.store.write, itertools.count(commits, -1), threading.Event()

    @contextmanager
    def mortal_write():
        with write() as rows:
            if next(left) <= 0:
                has_died.set()
                raise StoreError("dead")
            yield rows

    engine.node.store.write = mortal_write
    return has_died


def on_database(number, operation, afterwards):
    database = DATABASES[number % len(DATABASES)]
    is_slow = database != "sqlite" and operation in ("replace", "roll back")
    return pytest.param(database, operation, afterwards, marks=[pytest.mark.slow] if is_slow else [])


# Each database meets every operation and every sequel.
@pytest.mark.parametrize(
    ("database", "operation", "afterwards"),
    [
        on_database(row + column, operation, afterwards)
        for row, operation in enumerate(OPERATIONS)
        for column, afterwards in enumerate(["continue", "update", "delete"])
    ],
)
def test_a_crash_at_any_commit_leaves_no_orphan(start_engine, cloud, operation, afterwards):
    request, ending = OPERATIONS[operation]
    for commits in itertools.count(1):
        doomed = start_engine()
        if operation != "create":
            doomed.create(TEMPLATE, files=FILES)
        has_died = die_after(doomed, commits)
        stack_id = request(doomed.client)["id"]
        wait_for(lambda: has_died.is_set() or not doomed.client.watch_stack(stack_id)["is_busy"])  # noqa: B023
        doomed.stop()
        heir = start_engine()
        heir.id = stack_id
        if afterwards == "continue" or not has_died.is_set():
            heir.client.continue_stack(stack_id)
            assert heir.wait() == ending, commits
        elif afterwards == "update":
            assert heir.update(TEMPLATE, files=FILES, parameters={"image": "v3"}) == "UPDATE_COMPLETE", commits
        if heir.show()["stack_status"] != "DELETE_COMPLETE":
            if afterwards != "delete":
                known = {physical_id for physical_id in heir.ids().values() if physical_id.startswith("thing")}
                assert (set(cloud.things), cloud.labels()) == (known, ["disk", "server"]), commits
            assert heir.delete() == "DELETE_COMPLETE", commits
        assert cloud.things == {}, commits
        heir.stop()
        if not has_died.is_set():
            break
    assert commits > 5


@pytest.fixture
def crash_in_create(start_engine, cloud):
    """Die between a create call and the commit of its result. Gives the next engine."""

    def crash(template):
        doomed = start_engine()
        has_died = die_after(doomed, 3)  # the request, the intent and the claim
        doomed.start(template)
        wait_for(has_died.is_set)
        doomed.stop()
        heir = start_engine()
        heir.id = doomed.id
        assert (len(cloud.things), heir.client.watch_stack(heir.id)["is_interrupted"]) == (1, True)
        return heir

    return crash


@pytest.mark.parametrize("afterwards", ["continue_stack", "delete_stack"])
def test_spare_copies_go_to_cleanup(crash_in_create, cloud, afterwards):
    heir = crash_in_create(hot("resources: {a: {type: Test::Thing}}"))
    cloud.add(**cloud.things["thing-1"])
    getattr(heir.client, afterwards)(heir.id)
    assert heir.wait().endswith("_COMPLETE")
    assert list(cloud.things) == (["thing-1"] if afterwards == "continue_stack" else [])


def test_a_step_that_cannot_be_found_or_repeated_says_that_its_result_is_unknown(crash_in_create, cloud):
    heir = crash_in_create(hot("resources: {a: {type: Test::Playbook}}"))
    heir.client.continue_stack(heir.id)
    assert (heir.wait(), cloud.made) == ("CREATE_FAILED", 1)
    assert "its result is unknown" in heir.reason()


def test_a_run_that_is_taken_over_does_not_roll_the_dice_again(crash_in_create, cloud):
    heir = crash_in_create(
        hot("resources: {a: {type: Test::Thing, properties: {image: {yaql: {expression: str(random())}}}}}")
    )
    heir.client.continue_stack(heir.id)
    assert (heir.wait(), cloud.made) == ("CREATE_COMPLETE", 1)


def test_a_server_adopts_an_orphan_and_an_embedded_engine_does_not(crash_in_create, start_engine):
    heir = crash_in_create(hot("resources: {a: {type: Test::Thing}}"))
    stack_id = heir.id
    heir.create(hot(""), name="other")
    assert heir.client.watch_stack(stack_id)["is_interrupted"]
    server = start_engine(is_server=True)
    server.id = stack_id
    assert server.wait() == "CREATE_COMPLETE"


def test_a_lost_doorbell_is_rung_again(engine, cloud, monkeypatch):
    ring, lost = Worker.ring, []
    monkeypatch.setattr(Worker, "ring", lambda worker, *steps: ring(worker, *steps) if lost else lost.append(steps))
    assert (engine.create(hot("resources: {a: {type: Test::Thing}}")), cloud.made) == ("CREATE_COMPLETE", 1)


def test_a_request_from_another_process_reaches_the_living_owner(start_engine, cloud):
    owner, other = start_engine(), start_engine()
    owner.start(hot("resources: {a: {type: Test::Thing, properties: {slow: true}}}"))
    wait_for(lambda: cloud.things)
    other.id = owner.id
    assert (other.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_fault_of_the_engine_fails_the_stack_and_does_not_loop(engine, monkeypatch):
    monkeypatch.setattr("heat_like.engine.runs.walk.Walk.advance", lambda walk, most: 1 / 0)
    assert engine.create(hot("")) == "CREATE_FAILED"
    assert engine.reason().startswith("Internal error: ZeroDivisionError")


def test_a_signal_that_cannot_be_stored_is_refused_and_holds_up_no_other(engine):
    engine.create(hot("resources: {handle: {type: OS::Heat::WaitConditionHandle}}"))
    with engine.node.store.write() as rows:
        (handle,) = rows.tree_copies(engine.id)
        for reason in ("before", "\ud800"):
            rows.add_signal(Signal(engine.id, handle.id, has_body=True, body={"reason": reason}))
    engine.signal("handle", {"reason": "after"})
    assert engine.wait() == "CREATE_COMPLETE"
    assert [(event["resource_status"], event["resource_status_reason"]) for event in engine.events()[-3:]] == [
        ("SIGNAL_COMPLETE", "Signal: status:SUCCESS reason:before"),
        ("SIGNAL_FAILED", "Signal: the database cannot store a value: it holds half of a surrogate pair"),
        ("SIGNAL_COMPLETE", "Signal: status:SUCCESS reason:after"),
    ]
