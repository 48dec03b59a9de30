"""The short cuts that only large stacks take give what the long way gives."""

import pytest

from heat_like.engine.runs import resting
from heat_like.settings import Limits, Settings
from heat_like.template import excerpts
from tests.support import aws, hot

pytestmark = pytest.mark.databases("sqlite")

PARENT = hot("""
    parameters: {label: {type: string, default: a}}
    resources:
      same: {type: middle.yaml, properties: {label: fixed}}
      other: {type: middle.yaml, properties: {label: {get_param: label}}}
""")
MIDDLE = hot("""
    parameters: {label: {type: string}}
    resources: {inner: {type: leaf.yaml, properties: {label: {get_param: label}}}}
""")
LEAF = """
    parameters: {label: {type: string}, image: {type: string, default: x}, fail: {type: boolean, default: false}}
    resources:
      thing:
        type: Test::Thing
        properties: {label: {get_param: label}, image: {get_param: image}, fail: {get_param: fail}}
"""
FILES = {"middle.yaml": MIDDLE, "leaf.yaml": hot(LEAF)}


@pytest.fixture
def tree(engine, cloud, monkeypatch):
    monkeypatch.setattr(resting, "_MOST_RESOURCES_OF_A_SMALL_TREE", 0)
    assert engine.create(PARENT, files=FILES) == "CREATE_COMPLETE"
    return engine


def changed(engine):
    return {path: state for path, state in engine.resources().items() if state != "CREATE_COMPLETE"}


def test_only_the_nested_stacks_that_change_are_shown_as_updated(tree):
    before = len(tree.events())
    assert tree.update(PARENT, files=FILES, parameters={"label": "b"}) == "UPDATE_COMPLETE"
    assert changed(tree) == dict.fromkeys(["other", "other/inner", "other/inner/thing"], "UPDATE_COMPLETE")
    assert [event["resource_status"] for event in tree.events()[before:]] == [
        *["UPDATE_IN_PROGRESS"] * 6,
        *["UPDATE_COMPLETE"] * 6,
    ]


def test_a_change_deep_inside_starts_the_update_of_all_around_it_from_the_top(tree, cloud):
    tree.client.mark_resource(*tree.stack_of("same/inner/thing"), True)
    before = len(tree.events())
    assert tree.update(PARENT, files=FILES) == "UPDATE_COMPLETE"
    assert changed(tree) == {"same": "UPDATE_COMPLETE", "same/inner": "UPDATE_COMPLETE"}
    names = [event["resource_name"] for event in tree.events()[before:]]
    assert [name for name in names if not name.startswith("stack")][:3] == ["same", "inner", "thing"]
    assert (tree.ids()["same/inner/thing"], cloud.labels()) == ("thing-3", ["a", "fixed"])


def test_a_template_that_changes_no_resource_is_stored(tree):
    files = FILES | {"leaf.yaml": hot(f"{LEAF}    outputs: {{new: {{value: 1}}}}")}
    assert tree.update(PARENT, files=files) == "UPDATE_COMPLETE"
    assert tree.client.show_output(tree.ids()["same/inner"], "new")["output_value"] == 1


def test_a_failure_inside_fails_all_around_it_and_is_rolled_back(tree, cloud):
    things, environment = dict(cloud.things), {"parameter_defaults": {"image": "y", "fail": True}}
    assert tree.update(PARENT, {"disable_rollback": False}, files=FILES, environment=environment) == "ROLLBACK_COMPLETE"
    assert cloud.things == things
    assert {"same", "inner"} < {e["resource_name"] for e in tree.events() if e["resource_status"] == "UPDATE_FAILED"}


def test_a_hook_of_a_stack_that_does_not_change_is_still_met(tree):
    hooks = {"resource_registry": {"resources": {"same": {"hooks": "post-update"}}}}
    tree.client.update_stack(tree.id, {"template": PARENT, "files": FILES, "environment": hooks})
    tree.clear("same", "post-update")
    assert tree.wait() == "UPDATE_COMPLETE"


HOT_OUTPUTS = hot("""
    parameters: {which: {type: string, default: b}, secret: {type: string, hidden: true, default: s}}
    conditions: {never: false}
    resources:
      a: {type: OS::Heat::Value, properties: {value: &list [1, 2.0, yes]}}
      b: {type: OS::Heat::Value, properties: {value: b}}
      idle: {type: OS::Heat::Value, properties: {value: 1}, condition: never}
    outputs:
      anchor: {value: [*list, {get_attr: [a, value, 1]}], description: Words.}
      chosen: {value: {get_attr: [{get_param: which}, value]}}
      secret: {value: {get_param: secret}}
      unused: {value: {if: [never, {get_attr: [idle, value]}, {get_file: note}]}}
      switched off: {value: 1, condition: never}
      gone: {value: {get_resource: idle}}
      broken: {value: {str_split: [',', {get_attr: [b, value]}, 5]}}
""")
AWS_OUTPUTS = aws("""
    Transform: AWS::LanguageExtensions
    Mappings: {M: {k: {v: found}}}
    Resources:
      Fn::ForEach::Values: [N, [A, B], {"V${N}": {Type: OS::Heat::Value, Properties: {value: !Ref N}}}]
    Outputs:
      Sub: {Value: !Sub "${VA.value} of ${AWS::StackName}"}
      Ref: {Value: !Ref VB}
      Map: {Value: !FindInMap [M, k, v]}
      Fn::ForEach::Each: [N, [A, B], {"O${N}": {Value: !Ref N}}]
""")


@pytest.mark.parametrize("template", [HOT_OUTPUTS, AWS_OUTPUTS], ids=["hot", "cloudformation"])
def test_an_output_from_an_excerpt_is_that_of_the_whole_template(engine, monkeypatch, template):
    monkeypatch.setattr(excerpts, "_FEWEST_RESOURCES", 0)
    monkeypatch.setattr(excerpts, "_LARGEST_SHARE", 1)
    assert engine.create(template, files={"note": "text"}) == "CREATE_COMPLETE", engine.reason()
    with engine.node.store.read() as rows:
        assert rows.root(engine.id).definition.excerpts
    whole = engine.client.show_stack(engine.id)["outputs"]
    assert [engine.client.show_output(engine.id, output["output_key"]) for output in whole] == whole


def test_a_long_chain_earns_the_time_that_it_takes(start_engine, monkeypatch):
    """By a clock that charges 3 microseconds for each look at it."""
    looks = iter(range(10**9))
    monkeypatch.setattr("heat_like.template.limits.budget.work_time", lambda: next(looks) * 3e-6)
    monkeypatch.setattr("heat_like.template.limits.budget.monotonic", lambda: next(looks) * 3e-6)
    links = {
        f"r{n}": {"type": "OS::Heat::Value", "properties": {"value": {"get_attr": [f"r{n - 1}", "value"]} if n else 1}}
        for n in range(4000)
    }
    engine = start_engine(settings=Settings(limits=Limits(max_evaluation_time=0.03)))
    assert engine.create({"heat_template_version": "wallaby", "resources": links}) == "CREATE_COMPLETE", engine.reason()
