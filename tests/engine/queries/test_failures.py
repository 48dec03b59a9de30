"""The causes that `list_failures` gives, with their places."""

import pytest

from tests.support import aws, hot, tosca, wait_for

pytestmark = pytest.mark.databases("sqlite")

INNER = hot("""
    parameters:
      size: {type: number, default: 1}
      fail: {type: boolean, default: true}
    resources:
      fine: {type: OS::Heat::None}
      disk:
        type: Test::Thing
        properties: {label: disk, fail: {get_param: fail}}
""")
WORD = "  word: {type: OS::Heat::Value, properties: {value: abc}}\n"


def places(engine, stack=None):
    return [
        ("/".join(one["path"]), one["status"], f"{one['file']}:{one['line']}", one["template_path"])
        for one in engine.client.list_failures(stack or engine.id)
    ]


def resources(text):
    return hot("resources:\n" + WORD + "".join(f"  {line}\n" for line in text.strip().splitlines()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("a: {type: OS::Heat::None}", [], id="nothing failed"),
        pytest.param(
            "a: {type: Test::Thing, properties: {fail: true}}",
            [("a", "CREATE_FAILED", "top.yaml:4", "resources.a")],
            id="the cloud refuses",
        ),
        pytest.param(
            "a:\n  type: Test::Thing\n  properties:\n    label: x\n    slow: {get_attr: [word, value]}",
            [("a", "CREATE_FAILED", "top.yaml:8", "resources.a.properties.slow")],
            id="a property is wrong",
        ),
        pytest.param(
            "a:\n  type: Test::Thing\n  properties:\n    label:\n      str_split: [',', {get_attr: [word, value]}, 5]",
            [("a", "CREATE_FAILED", "top.yaml:8", "resources.a.properties.label.str_split")],
            id="a function fails",
        ),
        pytest.param(
            "a: {type: inner.yaml}",
            [("a/disk", "CREATE_FAILED", "inner.yaml:7", "resources.disk")],
            id="in a nested template",
        ),
        pytest.param(
            "a:\n  type: OS::Heat::Stack\n  properties:\n    template: {get_file: inner.yaml}\n"
            "    parameters:\n      size: {get_attr: [word, value]}",
            [("a", "CREATE_FAILED", "top.yaml:9", "resources.a.properties.parameters.size")],
            id="a nested parameter is refused",
        ),
        pytest.param(
            "g:\n  type: OS::Heat::ResourceGroup\n  properties:\n    resource_def: {type: inner.yaml}",
            [("g/0/disk", "CREATE_FAILED", "inner.yaml:7", "resources.disk")],
            id="in a member's template",
        ),
        pytest.param(
            "g:\n  type: OS::Heat::ResourceGroup\n  properties:\n"
            "    resource_def: {type: Test::Thing, properties: {fail: true}}",
            [("g/0", "CREATE_FAILED", "top.yaml:7", "resources.g.properties.resource_def")],
            id="a member",
        ),
    ],
)
@pytest.mark.parametrize("rolls_back", [False, True], ids=["kept", "rolled back"])
def test_a_failure_has_the_place_of_its_innermost_cause(engine, cloud, text, expected, rolls_back):
    options = {"disable_rollback": not rolls_back}
    engine.create(resources(text), options=options, template_name="top.yaml", files={"inner.yaml": INNER})
    assert places(engine) == expected
    assert all(one["is_rolled_back"] == rolls_back for one in engine.client.list_failures(engine.id))


@pytest.mark.databases("sqlite", "postgresql", "mariadb")
def test_a_rolled_back_update_names_the_lines_of_the_template_that_failed(engine, cloud):
    engine.create(resources("a: {type: Test::Thing}"), template_name="old.yaml", options={"disable_rollback": False})
    failing = resources("a:\n  type: Test::Thing\n  properties:\n    fail: {get_attr: [word, value]}")
    assert engine.update(failing, template_name="new.yaml") == "ROLLBACK_COMPLETE"
    assert places(engine) == [("a", "UPDATE_FAILED", "new.yaml:7", "resources.a.properties.fail")]
    assert engine.update(resources("a: {type: Test::Thing}")) == "UPDATE_COMPLETE"
    assert places(engine) == []


def test_what_a_rollback_cancels_is_no_cause(engine, cloud, monkeypatch):
    monkeypatch.setattr("heat_like.engine.runs.run._PATIENCE", 0.05)
    template = resources("slow: {type: slow.yaml}\nbad: {type: Test::Thing, properties: {fail: true}}")
    files = {"slow.yaml": resources("wait: {type: Test::Thing, properties: {slow: true}}")}
    engine.create(template, options={"disable_rollback": False}, files=files)
    assert [path for path, *_ in places(engine)] == ["bad"]


def test_a_nested_stack_that_was_cut_short_is_no_cause(start_engine, cloud, monkeypatch):
    monkeypatch.setattr("heat_like.engine.runs.run._PATIENCE", 0.05)
    engine = start_engine(error_wait_time=0)
    template = resources("slow: {type: slow.yaml}\nbad: {type: Test::Thing, properties: {fail: true}}")
    engine.create(template, files={"slow.yaml": resources("wait: {type: Test::Thing, properties: {slow: true}}")})
    assert [engine.resources()[path] for path in ("slow", "slow/wait")] == ["CREATE_FAILED"] * 2
    assert [path for path, *_ in places(engine)] == ["bad"]


@pytest.mark.parametrize("rollback", [False, True])
def test_a_cancelled_stack_is_its_own_cause(start_engine, cloud, rollback):
    engine = start_engine(error_wait_time=0)
    engine.start(resources("a: {type: Test::Thing, properties: {slow: true}}"), template_name="top.yaml")
    wait_for(lambda: cloud.things)
    engine.client.cancel_stack(engine.id, rollback)
    engine.wait()
    assert places(engine) == [("", "CREATE_FAILED", "top.yaml:None", None)]
    assert engine.client.list_failures(engine.id)[0]["reason"] == "Stack CREATE cancelled"


def test_a_stack_can_fail_with_no_failed_resource(engine):
    template = aws("""
        Resources:
          A: {Type: OS::Heat::None}
        Outputs:
          Net: {Value: x, Export: {Name: net}}
    """)
    engine.create(template, "first")
    assert engine.create(template, "second", template_name="top.yaml") == "CREATE_FAILED"
    assert places(engine) == [("", "CREATE_FAILED", "top.yaml:5", "Outputs.Net")]


def test_a_resource_that_a_loop_made_has_the_line_in_the_loop(engine, cloud):
    template = aws("""
        Transform: AWS::LanguageExtensions
        Resources:
          Fn::ForEach::Things:
            - Name
            - [A]
            - Thing${Name}: {Type: Test::Thing, Properties: {fail: true}}
    """)
    engine.create(template, template_name="top.yaml")
    assert places(engine) == [("ThingA", "CREATE_FAILED", "top.yaml:7", "Resources.ThingA")]


def test_more_failures_than_are_noted_are_found_in_the_rows(engine):
    text = "g:\n  type: OS::Heat::ResourceGroup\n  properties:\n    count: 120\n    resource_def:\n"
    text += "      type: OS::Heat::RandomString\n      properties: {length: {get_attr: [word, value]}}"
    engine.create(resources(text), template_name="top.yaml")
    failed = {path for path, status in engine.resources().items() if status == "CREATE_FAILED"} - {"g"}
    assert len(failed) == 120
    assert sorted(path for path, *_ in places(engine)) == sorted(failed)
    assert {place for _, _, place, _ in places(engine)} == {"top.yaml:10", "top.yaml:8"}


def test_a_failed_delete_and_a_marked_resource_have_their_definitions(engine, cloud):
    files = {"inner.yaml": INNER}
    engine.create(resources("a: {type: inner.yaml, properties: {fail: false}}"), template_name="top.yaml", files=files)
    engine.client.mark_resource(engine.id, "word", True, "it is stale")
    assert places(engine) == [("word", "CHECK_FAILED", "top.yaml:3", "resources.word")]
    cloud.undeletable.add("disk")
    engine.delete()
    assert places(engine) == [("a/disk", "DELETE_FAILED", "inner.yaml:7", "resources.disk")]
    assert places(engine, engine.ids()["a"]) == [("disk", "DELETE_FAILED", "inner.yaml:7", "resources.disk")]


def test_a_tosca_failure_names_its_operation(engine):
    template = tosca("""
        topology_template:
          node_templates:
            app:
              type: tosca.nodes.Root
              interfaces:
                Standard:
                  operations:
                    create: fail.sh
    """)
    engine.create(template, template_name="top.yaml", files={"fail.sh": "echo no room >&2; exit 3"})
    path = "topology_template.node_templates.app.interfaces.Standard.operations.create"
    assert places(engine) == [("app", "CREATE_FAILED", "top.yaml:9", path)]
    assert engine.client.list_failures(engine.id)[0]["reason"].startswith("Standard.create on app_0: ")


def test_the_command_keeps_the_fields_of_heats_and_adds_the_place(cli, cloud, write):
    write("inner.yaml", INNER)
    cli("stack", "create", "shop", "-t", write("top.yaml", resources("a: {type: inner.yaml}")))
    assert cli("stack", "failures", "list", "shop").out.splitlines() == [
        "shop.a.disk:",
        "  resource_type: Test::Thing",
        "  physical_resource_id: thing-1",
        "  status: CREATE_FAILED",
        "  status_reason: |",
        "    the cloud refused disk",
        "  location: inner.yaml:7",
        "  template_path: resources.disk",
    ]
    assert '"line": 7' in cli("stack", "failures", "list", "shop", "-f", "json").out
