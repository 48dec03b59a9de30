import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for

WAIT = hot("""
    parameters: {count: {type: number, default: 2}, timeout: {type: number, default: 600}}
    resources:
      handle: {type: OS::Heat::WaitConditionHandle}
      wait:
        type: OS::Heat::WaitCondition
        properties: {handle: {get_resource: handle}, count: {get_param: count}, timeout: {get_param: timeout}}
    outputs: {data: {value: {get_attr: [wait, data]}}, token: {value: {get_attr: [handle, token]}}}
""")
AWS_WAIT = """
    Resources:
      handle: {Type: AWS::CloudFormation::WaitConditionHandle}
      wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref handle, Timeout: 600}}
    Outputs: {data: {Value: !GetAtt wait.Data}, url: {Value: !Ref handle}}
"""
AWS_SIGNAL = {"Status": "SUCCESS", "Reason": "up", "UniqueId": "web", "Data": "done"}


def begin(engine, template=WAIT, **source):
    engine.start(template, **source)
    wait_for(lambda: engine.resources().get("wait") == "CREATE_IN_PROGRESS")


def test_it_counts_signals_by_their_ids(engine):
    begin(engine)
    for _ in range(2):
        engine.client.signal_by_token(engine.outputs()["token"], {"id": "a", "data": "first"})
    wait_for(lambda: engine.waiting() == {"wait": "signals to its handle, 1 of 2 received"})
    engine.signal("handle")
    assert (engine.wait(), engine.outputs()["data"]) == ("CREATE_COMPLETE", '{"a": "first", "2": null}')
    assert engine.client.show_metadata(engine.id, "handle")["2"] == {
        "status": "SUCCESS",
        "reason": "Signal 2 received",
        "data": None,
    }


def test_a_failure_fails_it(engine):
    begin(engine)
    engine.signal("handle", {"status": "FAILURE", "reason": "no disk"})
    assert (engine.wait(), "no disk" in engine.reason()) == ("CREATE_FAILED", True)


def test_its_timeout_says_what_is_missing(engine):
    assert engine.create(WAIT, parameters={"timeout": 1}) == "CREATE_FAILED"
    assert "Timed out after waiting 1 s for signals to its handle, 0 of 2 received" in engine.reason()


@pytest.mark.parametrize("body", [{"state": "SUCCESS"}, {"status": "fine"}, {"status": []}, [1], "text"])
def test_a_malformed_signal_is_refused(engine, body):
    begin(engine)
    with pytest.raises(HeatLikeError, match="handle: "):
        engine.signal("handle", body)


def test_a_wait_outlives_its_process_and_an_update(start_engine):
    begin(first := start_engine())
    first.signal("handle")
    first.stop()
    second = start_engine()
    second.id = first.id
    second.client.update_stack(second.id, {"template": WAIT})
    second.signal("handle")
    assert (second.wait(), second.resources()["wait"]) == ("UPDATE_COMPLETE", "CREATE_COMPLETE")


def test_a_delete_does_not_wait_for_it(engine):
    begin(engine)
    assert engine.delete() == "DELETE_COMPLETE"


def test_it_needs_a_handle(engine):
    assert engine.create(WAIT.replace("{get_resource: handle}", "other")) == "CREATE_FAILED"
    assert "does not name a wait condition handle" in engine.reason()


@pytest.mark.parametrize("handle", ["AWS::CloudFormation::WaitConditionHandle", "OS::Heat::UpdateWaitConditionHandle"])
def test_the_reference_of_cloudformations_handle_is_its_url(engine, handle):
    begin(engine, text := AWS_WAIT.replace("AWS::CloudFormation::WaitConditionHandle", handle))
    engine.client.signal_by_token((url := engine.outputs()["url"]).rpartition("/")[2], AWS_SIGNAL)
    assert (engine.wait(), engine.outputs()["data"]) == ("CREATE_COMPLETE", '{"web": "done"}')
    assert url not in str(engine.events())
    engine.client.update_stack(engine.id, {"template": text})
    if "Update" in handle:
        wait_for(lambda: "wait" in engine.waiting())
        engine.signal("handle", AWS_SIGNAL)
    assert (engine.wait(), engine.outputs()["url"] != url) == ("UPDATE_COMPLETE", "Update" in handle)
