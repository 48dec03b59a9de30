import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for

PAIR = hot("""
    parameters: {label: {type: string, default: a}, image: {type: string, default: one}}
    resources:
      disk: {type: Test::Thing, properties: {label: {get_param: label}, image: {get_param: image}}}
      server: {type: Test::Thing, depends_on: disk}
""")


def hooked(*hooks):
    return {"resource_registry": {"resources": {"d*": {"hooks": list(hooks)}}}}


def paused_at(engine, hook):
    wait_for(lambda: engine.waiting() == {"disk": f"the hook {hook} to be cleared"})


def test_each_hook_holds_its_step_and_what_follows(engine, cloud):
    environment = hooked(*(f"{side}-{action}" for side in ("pre", "post") for action in ("create", "update", "delete")))

    def passes(*stops):
        for hook, calls in stops:
            paused_at(engine, hook)
            assert cloud.calls == calls
            engine.clear("disk", hook)
        status = engine.wait()
        cloud.calls.clear()
        return status

    engine.start(PAIR, environment=environment)
    assert passes(("pre-create", []), ("post-create", [("create", "disk")])) == "CREATE_COMPLETE"
    engine.client.update_stack(engine.id, {"template": PAIR, "environment": environment})
    assert passes(("pre-update", [])) == "UPDATE_COMPLETE"
    engine.client.update_stack(engine.id, {"parameters": {"label": "b"}}, {"existing": True})
    assert passes(("pre-update", []), ("post-update", [("update", "disk")])) == "UPDATE_COMPLETE"
    engine.client.delete_stack(engine.id)
    first, both = [("delete", "server")], [("delete", "server"), ("delete", "disk")]
    assert (passes(("pre-delete", first), ("post-delete", both)), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_hook_outlives_its_process_and_is_passed_once(start_engine, cloud):
    engine = start_engine()
    engine.start(PAIR, environment=hooked("pre-create", "post-create"))
    for hook in ("pre-create", "post-create"):
        paused_at(engine, hook)
        engine.stop()
        stack_id, engine = engine.id, start_engine()
        engine.id = stack_id
        engine.clear("disk", hook)
    assert (engine.wait(), cloud.made) == ("CREATE_COMPLETE", 2)
    assert sum("paused" in event["resource_status_reason"] for event in engine.events()) == 2


def test_patterns_add_up_in_nested_stacks(engine, cloud):
    registry = {"resources": {"*": {"disk": {"hooks": "pre-create"}}, "inner": {"disk": {"hooks": "post-create"}}}}
    engine.start(
        hot("resources: {inner: {type: p.yaml}}"), files={"p.yaml": PAIR}, environment={"resource_registry": registry}
    )
    engine.clear("inner/disk", "pre-create")
    engine.clear("inner/disk", "post-create")
    assert engine.wait() == "CREATE_COMPLETE"


def test_only_a_hook_that_holds_can_be_cleared(engine, cloud):
    engine.start(PAIR, environment=hooked("pre-create"))
    paused_at(engine, "pre-create")
    for name, hook in (("disk", "pre-update"), ("disk", ["odd"]), ("server", "pre-create")):
        with pytest.raises(HeatLikeError) as caught:
            engine.signal(name, {"unset_hook": hook})
        assert caught.value.kind == "InvalidBreakPointHook"
    assert (engine.update(PAIR), engine.waiting()) == ("UPDATE_COMPLETE", {})


def test_a_timeout_names_the_hook_and_a_rollback_keeps_the_old_object(start_engine, cloud):
    engine = start_engine(stack_timeout=1)
    engine.create(PAIR)
    before = engine.ids()
    status = engine.update(
        PAIR, {"disable_rollback": False}, environment=hooked("pre-create"), parameters={"image": "two"}
    )
    assert (status, engine.ids()) == ("ROLLBACK_COMPLETE", before)
    assert "Timed out: disk waited for the hook pre-create to be cleared since 20" in engine.reason()


def test_an_unknown_hook_is_refused(errors):
    (message,) = errors(hot(""), environment=hooked("pre-crate"))
    assert message.startswith("hooks takes any of: pre-create")
