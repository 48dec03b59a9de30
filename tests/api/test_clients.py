"""The stock clients, unchanged, against `heat-like serve`."""

import json
import subprocess
import sys
import time

import openstack
import pytest

from tests.support import hot, serving

TEMPLATE = hot("""
    parameters: {word: {type: string, default: a}, fail: {type: boolean, default: false}}
    resources:
      test: {type: OS::Heat::TestResource, properties: {value: {get_param: word}, fail: {get_param: fail}}}
      outer: {type: child.yaml}
    outputs: {word: {value: {get_attr: [test, output]}}}
""")
CHILD = hot("resources: {inner: {type: OS::Heat::Value, properties: {value: {get_file: text.txt}}}}")
# The clients sleep 5 s if their first look at the events comes too soon.
IMPATIENT = "import sys, time; sleep = time.sleep; time.sleep = lambda seconds: sleep(min(seconds, 0.05))"


@pytest.fixture(autouse=True)
def files(write):
    write("top.yaml", TEMPLATE)
    write("child.yaml", CHILD)
    write("text.txt", "é")
    write("env.yaml", "parameters: {word: b}")


@pytest.fixture
def endpoint(tmp_path):
    with serving(tmp_path / "state") as (_, url):
        yield url


@pytest.fixture
def stack(endpoint, tmp_path):
    """Runs `openstack stack ...`, and gives what it printed."""

    def run(arguments, status=0):
        program = f"{IMPATIENT}; from openstackclient.shell import main; sys.exit(main())"
        environment = {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": endpoint, "HOME": str(tmp_path), "PYTHONUTF8": "1"}
        command = [sys.executable, "-c", program, "stack", *arguments.split()]
        result = subprocess.run(command, env=environment, input="", capture_output=True, text=True, timeout=90)
        assert result.returncode == status, result.stderr
        return result.stdout

    return run


@pytest.fixture
def sdk(endpoint, monkeypatch):
    sleep = time.sleep
    monkeypatch.setattr("time.sleep", lambda seconds: sleep(min(seconds, 0.05)))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    options = {"auth_type": "none", "auth": {"endpoint": endpoint}, "api_timeout": 30}
    with openstack.connect(load_yaml_config=False, load_envvars=False, **options) as connection:
        yield connection


@pytest.mark.timeout(600)
def test_the_openstack_command_through_a_stacks_life(stack):
    created = stack("create s -t top.yaml -e env.yaml --wait")
    assert "[s.test]: CREATE_COMPLETE" in created
    assert "[s]: CREATE_COMPLETE" in created
    updated = stack("update s --existing --parameter word=c --wait")
    assert "[s]: UPDATE_COMPLETE" in updated
    assert "[s]: CREATE" not in updated
    assert json.loads(stack("output show s word -f json"))["output_value"] == "c"
    assert "[s]: UPDATE_FAILED" in stack("update s --existing --parameter fail=true --wait", status=1)
    events = json.loads(stack("event list s --nested-depth 1 -f json"))
    assert [event["resource_status"] for event in (events[0], events[-1])] == ["CREATE_IN_PROGRESS", "UPDATE_FAILED"]
    assert "inner" in [event["resource_name"] for event in events]
    stack("delete s --yes --wait")
    assert stack("list --deleted -f value -c stack_status") == "DELETE_COMPLETE\n"


def test_the_sdks_cloud_layer_waits_for_each_end(sdk):
    made = sdk.create_stack("s", template_file="top.yaml", environment_files=["env.yaml"], tags=["t"], wait=True)
    assert (made.status, made.tags, made.outputs[0]["output_value"]) == ("CREATE_COMPLETE", ["t"], "b")
    for reference, word in ((made.id, "c"), ("s", "d"), ("s", "d")):
        updated = sdk.update_stack(reference, template_file="top.yaml", wait=True, word=word)
        assert (updated.status, updated.outputs[0]["output_value"]) == ("UPDATE_COMPLETE", word)
    assert (sdk.delete_stack("s", wait=True), sdk.get_stack("s"), sdk.delete_stack("s")) == (True, None, False)


def test_the_sdks_cloud_layer_sees_a_failure_that_is_rolled_back_at_once(sdk):
    ends = ("CREATE_FAILED", "UPDATE_FAILED", "ROLLBACK_IN_PROGRESS", "ROLLBACK_COMPLETE")
    assert sdk.create_stack("bad", template_file="top.yaml", wait=True, fail=True).status in ends
    made = sdk.create_stack("s", template_file="top.yaml", wait=True)
    assert sdk.update_stack("s", template_file="top.yaml", wait=True, fail=True).status in ends
    assert (sdk.delete_stack(made.id, wait=True), sdk.get_stack(made.id)) == (True, None)


def test_the_sdks_proxy(sdk):
    heat = sdk.orchestration
    source = heat.read_env_and_templates(template_file="top.yaml")

    def wait(status):
        return heat.wait_for_status(heat.get_stack("s"), status, interval=0.05, wait=60)

    assert heat.validate_template({"heat_template_version": "wallaby"}).description == "No description"
    assert heat.create_stack(preview=True, name="s", **source).id == "None"
    heat.create_stack(name="s", **source)
    stack = wait("CREATE_COMPLETE")
    assert [each.id for each in heat.stacks(limit=1)] == [stack.id]
    assert sorted(resource.name for resource in heat.resources(stack)) == ["outer", "test"]
    assert len(list(heat.stack_events(stack, "test", limit=1))) == 2
    assert heat.get_stack_template(stack).resources.keys() == {"outer", "test"}
    assert "é" in heat.get_stack_files(stack).values()
    heat.update_stack(stack, parameters={"word": "b"}, **source)
    wait("UPDATE_COMPLETE")
    assert heat.get_stack_environment(stack).parameters == {"word": "b"}
    for act, status in ((heat.suspend_stack, "SUSPEND"), (heat.resume_stack, "RESUME"), (heat.check_stack, "CHECK")):
        act(stack)
        wait(f"{status}_COMPLETE")
    config = heat.create_software_config(name="c", config="text")
    deployment = heat.create_software_deployment(config_id=config.id, server_id="server")
    assert heat.update_software_deployment(deployment, status="COMPLETE").status == "COMPLETE"
    assert heat.export_stack(stack)["name"] == "s"
    heat.delete_stack(stack)
    heat.wait_for_delete(stack, interval=0.05)
    assert list(heat.stacks()) == []
