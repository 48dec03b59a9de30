import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot

FILES = {
    "/app/inner.yaml": hot(
        "resources: {key: {type: OS::Heat::RandomString}}\noutputs: {key: {value: {get_attr: [key, value]}}}"
    )
}
TREE = hot("""
    parameters: {secret: {type: string, hidden: true}}
    resources:
      disk: {type: Test::Thing, properties: {label: {get_param: secret}}}
      group:
        type: OS::Heat::ResourceGroup
        properties: {count: 2, removal_policies: [{resource_list: ['1', '7']}], resource_def: {type: inner.yaml}}
      fleet: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 3, resource: {type: Test::Thing}}}
      grow:
        type: OS::Heat::ScalingPolicy
        properties:
          {auto_scaling_group_id: {get_resource: fleet}, scaling_adjustment: 1, adjustment_type: change_in_capacity}
      config: {type: OS::Heat::SoftwareConfig, properties: {config: text}}
    outputs:
      keys: {value: {get_attr: [group, key]}}
      fleet: {value: {get_attr: [fleet, refs_map]}}
      config: {value: [{get_resource: config}, {get_attr: [config, config]}]}
""")
SOURCE = {"files": FILES, "template_name": "/app/top.yaml", "parameters": {"secret": "hunter2"}}
ONE = {"heat_template_version": "wallaby", "resources": {"a": {"type": "OS::Heat::TestResource"}}}


def adopt(engine, data, **source):
    engine.id = engine.client.adopt_stack("adopted", data, source)["id"]
    return engine.wait()


def test_an_abandoned_tree_is_adopted_whole(engine, cloud):
    engine.create(TREE, options={"tags": ["t"]}, **SOURCE)
    engine.signal("grow")
    engine.wait()
    outputs, things = engine.outputs(), dict(cloud.things)
    data = engine.client.abandon_stack(engine.id)["data"]
    cloud.calls.clear()
    assert (engine.wait(), adopt(engine, data)) == ("DELETE_COMPLETE", "ADOPT_COMPLETE")
    assert (engine.update(TREE, **SOURCE), engine.outputs(), engine.show()["tags"]) == (
        "UPDATE_COMPLETE",
        outputs,
        ["t"],
    )
    assert (cloud.things, cloud.calls) == (things, [])
    assert "hunter2" not in str([engine.events(), engine.client.show_environment(engine.id)])
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_heats_form_has_no_data_for_groups_and_a_handles_signals_as_metadata(engine):
    text = hot("""
        resources:
          group: {type: OS::Heat::ResourceGroup, properties: {count: 1, resource_def: {type: OS::Heat::RandomString}}}
          handle: {type: OS::Heat::WaitConditionHandle}
          wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 9}}
        outputs: {o: {value: [{get_attr: [group, refs_map]}, {get_attr: [wait, data]}]}}
    """)
    resources = {
        "group": {"action": "SUSPEND", "resources": {"2": {"resource_id": "r", "resource_data": {"value": "v"}}}},
        "handle": {"resource_id": "h", "metadata": {"1": {"status": "SUCCESS", "reason": "", "data": "d"}}},
        "wait": {"resource_id": None},
    }
    assert (adopt(engine, {"template": text, "resources": resources}), engine.act("RESUME")) == (
        "ADOPT_COMPLETE",
        "RESUME_COMPLETE",
    )
    assert (engine.update(text), engine.outputs()) == ("UPDATE_COMPLETE", {"o": [{"2": "v"}, '{"1": "d"}']})


def test_what_had_failed_is_replaced_by_the_next_update(engine):
    entry = {"resource_id": "old", "action": "UPDATE", "status": "FAILED"}
    assert adopt(engine, {"template": ONE, "resources": {"a": entry}}) == "ADOPT_COMPLETE"
    assert engine.update(ONE) == "UPDATE_COMPLETE"
    assert engine.ids()["a"] != "old"


def test_an_export_lists_what_a_failed_update_has_replaced(engine, cloud):
    text = hot("resources: {a: {type: Test::Thing, properties: {image: one}}}")
    engine.create(text)
    old = engine.ids()["a"]
    engine.update(text.replace("one", "two, fail: true"))
    assert [entry["resource_id"] for entry in engine.client.export_stack(engine.id)["replaced_resources"]] == [old]


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({}, "the export has no such resource"),
        ({"a": {"type": "OS::Heat::None"}}, "the export has OS::Heat::None in its place"),
        ({"a": {"resources": {}}}, "the export has a nested stack in its place"),
    ],
)
def test_an_export_that_does_not_fit_fails(engine, resources, words):
    assert adopt(engine, {"template": ONE, "resources": resources}) == "ADOPT_FAILED"
    assert words in engine.reason()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"template": ONE}, "resources must be a map"),
        (
            {"template": ONE, "resources": {"a": {"resources": {"b": {"resource_id": 1}}}}},
            "resources.a.resources.b.resource_id",
        ),
        ({"resources": {}}, "no template"),
    ],
)
def test_malformed_data_is_refused(engine, data, words):
    with pytest.raises(HeatLikeError, match=words):
        adopt(engine, data)
