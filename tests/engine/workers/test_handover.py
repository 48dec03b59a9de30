"""Work that passes from one process to another, and calls that arrive twice."""

import json
import threading
import time

import pytest

from heat_like.db.reader import Reader
from heat_like.engine.processes.agenda import Agenda
from heat_like.rpc.transport import ENGINE_TOPIC
from tests.servers import SERVER_URLS
from tests.support import Playbook, hot, wait_for

SCALING = hot("""
    resources:
      group:
        type: OS::Heat::AutoScalingGroup
        properties: {min_size: 1, max_size: 9, resource: {type: OS::Heat::None}}
      up:
        type: OS::Heat::ScalingPolicy
        properties:
          {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
    outputs: {size: {value: {get_attr: [group, current_size]}}}
""")


def call(engine, call_id, method, seconds=60, **arguments):
    context = {"project": "demo", "user": "", "reaches_all": False, "type_rules": {}}
    context |= {"call_id": call_id, "expires_at": time.time() + seconds}
    return engine.transport.call(ENGINE_TOPIC, "1.0", context, method, arguments)


def test_a_call_that_arrives_twice_counts_once_and_gets_the_same_answer(start_engine):
    one, other = start_engine(), start_engine()
    request = {"name": "stack", "source": {"template": SCALING}, "options": {}}
    answer = call(one, "create", "create_stack", **request)
    assert call(other, "create", "create_stack", **request) == answer
    one.id = answer["result"]["id"]
    one.wait()
    for engine in (one, other):
        call(engine, "signal", "signal_resource", stack="stack", name="up", body=None)
    assert (one.wait(), one.outputs()) == ("CREATE_COMPLETE", {"size": 2})


def test_a_call_whose_caller_has_given_up_is_not_committed(engine):
    engine.create(hot(""))
    assert call(engine, "late", "delete_stack", -1, stack="stack", abandon=[])["error"]["kind"] == "Unavailable"
    assert engine.wait() == "CREATE_COMPLETE"


def test_a_drain_ends_calls_under_way_and_hands_over_steps_that_must_not_run_twice(start_engine, cloud, monkeypatch):
    began, may_end, create = threading.Event(), threading.Event(), Playbook.create
    monkeypatch.setattr(Playbook, "create", lambda *step: (began.set(), may_end.wait(), create(*step))[-1])
    first = start_engine(worker_threads=2, is_server=True)
    # Its second thread never gets to its step.
    monkeypatch.setattr(first.node._worker._visits, "_most_threads", 1)
    first.start(hot("resources: {a: {type: Test::Playbook}, b: {type: Test::Playbook}, c: {type: Test::Playbook}}"))
    began.wait()
    stop = Agenda.stop
    monkeypatch.setattr(
        Agenda, "stop", lambda agenda, patience: (threading.Timer(0.1, may_end.set).start(), stop(agenda, patience))
    )
    first.stop()
    assert cloud.made == 1
    second = start_engine(is_server=True)
    second.id = first.id
    assert (second.wait(), cloud.made) == ("CREATE_COMPLETE", 3)


def test_an_outage_while_a_value_is_evaluated_fails_no_resource(engine, monkeypatch):
    export = Reader.export
    engine.create(
        {
            "AWSTemplateFormatVersion": "2010-09-09",
            "Resources": {},
            "Outputs": {"o": {"Value": "v", "Export": {"Name": "e"}}},
        },
        name="exporter",
    )
    child = {
        "AWSTemplateFormatVersion": "2010-09-09",
        "Resources": {},
        "Outputs": {"o": {"Value": {"Fn::ImportValue": "e"}}},
    }
    failures = []

    def failing_once(rows, *arguments):
        if threading.current_thread().name == "engine" and not failures:
            failures.append(arguments)
            rows._connection.exec_driver_sql("SELECT nothing FROM nowhere")
        return export(rows, *arguments)

    monkeypatch.setattr(Reader, "export", failing_once)
    template = hot("resources: {c: {type: c.yaml}}\noutputs: {o: {value: {get_attr: [c, o]}}}")
    assert (engine.create(template, files={"c.yaml": json.dumps(child)}), engine.outputs()) == (
        "CREATE_COMPLETE",
        {"o": "v"},
    )
    assert failures


@pytest.mark.databases(*SERVER_URLS)
@pytest.mark.parametrize(
    ("folder", "status", "reason"),
    [("state", "CREATE_COMPLETE", "successfully"), ("elsewhere", "CREATE_FAILED", "the machine that ran it is gone")],
)
def test_a_local_job_is_followed_only_where_it_began(start_engine, tmp_path, monkeypatch, folder, status, reason):
    monkeypatch.setattr("heat_like.engine.workers.spools._LEASES_TO_COME_BACK", 0.01)
    monkeypatch.setattr("heat_like.engine.runs.owner._RING_AGAIN_SECONDS", 0.05)
    first = start_engine()
    command = "echo run >>log; for i in $(seq 600); do test -e gate && break; sleep 0.05; done"
    first.start(hot(f"resources: {{job: {{type: Local::Command, properties: {{command: '{command}'}}}}}}"))
    wait_for((tmp_path / "log").exists)
    first.stop()
    (tmp_path / "gate").touch()
    second = start_engine(is_server=True, state_dir=str(tmp_path / folder))
    second.id = first.id
    assert (second.wait(), reason in second.reason(), (tmp_path / "log").read_text()) == (status, True, "run\n")
