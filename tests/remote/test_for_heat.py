"""What only Heat needs: renamed files, and patience with a status that lags."""

import json

import pytest

from heat_like.remote import answers
from heat_like.remote.bodies import source_body
from heat_like.remote.watch import Watch
from heat_like.settings import Limits


def test_names_become_the_keys_of_heats_own_client():
    source = {
        "template_name": "/shop/top.yaml",
        "template": "resources: {a: &a {type: parts/a.yaml}, b: *a, c: {type: OS::Heat::None}}",
        "files": {
            "/shop/parts/a.yaml": "outputs: {o: {value: {get_file: ../my text}}}",
            "/shop/my text": "type: parts/a.yaml",
            "/shop/site/env.yaml": "{parameters: {p: 1, q: 2}, resource_registry: {My::A: ../parts/a.yaml}}",
        },
        "environment_files": ["/shop/site/env.yaml"],
        "parameters": {"p": "3"},
    }
    nested, text, environment = "file:///shop/parts/a.yaml", "file:///shop/my%20text", "file:///shop/site/env.yaml"
    assert source_body(source, Limits(), resolves_names=False) == {
        "template": {"resources": {"a": {"type": nested}, "b": {"type": nested}, "c": {"type": "OS::Heat::None"}}},
        "files": {
            nested: json.dumps({"outputs": {"o": {"value": {"get_file": text}}}}),
            text: "type: parts/a.yaml",
            environment: json.dumps({"parameters": {"q": 2}, "resource_registry": {"My::A": nested}}),
        },
        "environment_files": [environment],
        "parameters": {"p": "3"},
    }


@pytest.mark.parametrize(
    ("before", "looks"),
    [
        pytest.param("UPDATE_COMPLETE", ["UPDATE_COMPLETE", "UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"], id="stale"),
        pytest.param("UPDATE_COMPLETE", ["UPDATE_IN_PROGRESS UPDATE_COMPLETE"], id="over between two looks"),
        pytest.param("CREATE_COMPLETE", ["UPDATE_COMPLETE"], id="its events are lost"),
        pytest.param(
            "UPDATE_IN_PROGRESS",
            ["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE", "UPDATE_IN_PROGRESS UPDATE_COMPLETE"],
            id="the end of the update before",
        ),
        pytest.param("CREATE_COMPLETE", ["UPDATE_FAILED", "ROLLBACK_IN_PROGRESS", "ROLLBACK_COMPLETE"], id="rollback"),
    ],
)
def test_only_the_last_look_shows_the_end(before, looks):
    """A look is the statuses of the stack's new events, and then the status that it shows."""
    watch, busy = Watch(before), []
    for look in looks:
        *statuses, shown = look.split()
        own = {"physical_resource_id": "s", "stack": {"id": "s"}}
        watch.take("s", [own | {"id": status, "resource_status": status} for status in statuses])
        busy.append(watch.is_busy({"stack_status": shown, "disable_rollback": False}))
    assert busy == [True] * (len(looks) - 1) + [False]


def test_a_preview_of_groups_of_stacks_has_whole_paths():
    member = {"resource_name": "sign", "parent_resource": "0", "stack_name": "shop-the-group-0"}
    assert [change["path"] for change in answers.additions([[[member]], []], "shop")] == [["the-group", "0", "sign"]]
