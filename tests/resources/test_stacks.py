import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot

INNER = hot("""
    parameters: {p: {type: string, hidden: true}}
    resources: {v: {type: leaf.yaml}}
    outputs: {o: {value: {get_param: p}}}
""")
FILES = {"sub/inner.yaml": INNER, "sub/leaf.yaml": hot("")}
OURS = "{type: OS::Heat::Stack, properties: {template: {get_file: sub/inner.yaml}, parameters: {p: hunter2}}}"
AWS = "{type: AWS::CloudFormation::Stack, properties: {TemplateURL: sub/inner.yaml, Parameters: {p: hunter2}}}"


def top(resource, path="outputs, o"):
    return hot(f"""
        parameters: {{s: {{type: string, hidden: true, default: x}}}}
        resources: {{s1: {resource}}}
        outputs: {{o: {{value: {{get_attr: [s1, {path}]}}}}}}
    """)


@pytest.mark.parametrize(("resource", "path"), [(OURS, "outputs, o"), (AWS, "Outputs.o")])
def test_parameters_go_in_and_outputs_come_out(engine, resource, path):
    assert (engine.create(top(resource, path), files=FILES), engine.outputs()) == ("CREATE_COMPLETE", {"o": "hunter2"})
    assert "hunter2" not in str(engine.events())
    before = engine.ids()
    engine.update(top(resource.replace("hunter2", "new"), path), files=FILES)
    assert (engine.outputs(), engine.ids()) == ({"o": "new"}, before)


@pytest.mark.parametrize(
    ("resource", "words"),
    [
        (OURS.replace("p: hunter2", "q: 1"), 'no parameter "q"'),
        (OURS.replace("parameters", "context: {region_name: Mars}, parameters"), "region_name"),
        (OURS.replace("parameters", "context: {credential_secret_id: a}, parameters"), "another cloud"),
        (OURS.replace("{get_file: sub/inner.yaml}", "'a: ['"), "template#s1:2:1: error: not valid YAML"),
        (OURS.replace("{get_file: sub/inner.yaml}", "{get_param: s}"), "cannot derive from a hidden value"),
        (AWS.replace("sub/inner.yaml", "'http://127.0.0.1:9/a.yaml'"), "was not found"),
    ],
)
def test_refusals(engine, resource, words):
    with pytest.raises(HeatLikeError, match=words):
        engine.start(top(resource), files=FILES)


def test_a_template_may_come_from_a_resource(engine):
    text = hot("""
        resources:
          text:
            type: OS::Heat::Value
            properties: {value: "{heat_template_version: wallaby, outputs: {o: {value: 1}}}"}
          s1: {type: OS::Heat::Stack, properties: {template: {get_attr: [text, value]}, timeout: 5}}
        outputs: {o: {value: {get_attr: [s1, outputs]}}}
    """)
    assert (engine.create(text), engine.outputs()) == ("CREATE_COMPLETE", {"o": {"o": 1}})
    assert engine.client.show_stack(engine.ids()["s1"])["timeout_mins"] == 5


def test_its_own_timeout_fails_the_stack(engine, cloud, monkeypatch):
    monkeypatch.setattr("heat_like.resources.builtin.stacks.Stack.timeout_mins", lambda self, properties: 0.01)
    files = {
        "sub/inner.yaml": INNER,
        "sub/leaf.yaml": hot("resources: {t: {type: Test::Thing, properties: {slow: true}}}"),
    }
    assert engine.create(top(OURS), files=files) == "CREATE_FAILED"
    assert engine.reason().startswith("Timed out: s1/v/t waited")
