"""`explain --stack`, embedded and through a server."""

import json

import pytest

from heat_like.remote.failures import listed_failures
from tests.support import hot, serving

TOP = hot("""
    parameters:
      label: {type: string, default: plain}
      other: {type: string, default: x}
    resources:
      inner: {type: inner.yaml, properties: {label: {get_param: label}}}
    outputs:
      out: {value: {get_attr: [inner, out]}}
""")
INNER = hot("""
    parameters:
      label: {type: string}
    resources:
      thing: {type: OS::Heat::TestResource, properties: {value: {get_param: label}, fail: false}}
    outputs:
      out: {value: {get_attr: [thing, output]}}
""")
CREATE = ["stack", "create", "s", "-t", "t.yaml", "-e", "env.yaml", "--wait"]


@pytest.fixture(autouse=True)
def files(write):
    write("t.yaml", TOP)
    write("inner.yaml", INNER)
    write("env.yaml", "# The site.\nparameters:\n  other: y\n\n  label: first\n")


def test_an_attribute_has_its_real_value(cli, tree):
    cli(*CREATE)
    assert tree("--stack", "s", "outputs.out")[-1].strip() == (
        'resources.inner.resources.thing.attributes.output = "first"  (OS::Heat::TestResource, inner.yaml:5)'
    )


def test_an_environment_keeps_its_lines_through_updates(cli, tree, write):
    cli(*CREATE)
    write("env.yaml", "parameters: {other: z}")
    assert cli("stack", "update", "s", "--existing", "-e", "env.yaml").status == 0
    assert tree("--stack", "s", "label")[1] == '   set by: the environment = "first"  (env.yaml:5)'
    assert tree("--stack", "s", "other")[1:3] == [
        '   set by: the environment = "z"  (env.yaml:1)',
        '   overrides: the environment = "y"  (env.yaml:3)',
    ]
    assert cli("stack", "update", "s", "--existing", "--clear-parameter", "label").status == 0
    assert tree("--stack", "s", "label")[1:] == ['   set by: the default = "plain"  (t.yaml:3)']


def test_a_nested_stack_leads_up_to_its_root(cli, steps):
    cli(*CREATE)
    nested = json.loads(cli("stack", "resource", "show", "s", "inner", "-f", "json").out)["physical_resource_id"]
    last = steps("--stack", nested, "thing.value")[-2]
    assert (last["role"], last["file"], last["line"]) == ("set by", "env.yaml", 5)


def test_after_a_failed_update_a_property_shows_what_the_resource_has(cli, tree, write):
    cli(*CREATE)
    failing = "  bad: {type: OS::Heat::TestResource, properties: {fail: true}}\n  inner: {depends_on: bad, "
    write("t.yaml", TOP.replace("  inner: {", failing))
    assert cli("stack", "update", "s", "-t", "t.yaml", "--parameter", "label=second").status == 1
    lines = tree("--stack", "s", "resources.inner.properties.label")
    assert lines[0] == 'resources.inner.properties.label = "second"  (t.yaml:7)'
    assert lines[-1] == '   differs from: the resource = "first"  (as it was last set)'


def test_a_member_is_found_by_its_name_when_others_are_removed(cli, steps, write):
    template = hot("""
        parameters:
          word: {type: string, hidden: true, default: x}
        resources:
          pool:
            type: OS::Heat::ResourceGroup
            properties:
              count: 2
              removal_policies: [resource_list: ["0"]]
              resource_def: {type: OS::Heat::Value, properties: {value: {get_param: word}}}
        outputs:
          all: {value: {get_attr: [pool, attributes, value]}}
    """)
    assert cli("stack", "create", "s", "-t", write("t.yaml", template)).status == 0
    assert steps("--stack", "s", "all.1")[3]["name"] == "resources.pool.resources.1.attributes.value"


def test_a_server_knows_the_lines(cli, tree, write, tmp_path):
    write("inner.yaml", INNER.replace("fail: false", "fail: true"))
    with serving(tmp_path / "served", "--config-file", write("empty.conf", "")) as (_, url):
        assert cli(*CREATE, "--parameter", "other=z", "--url", url).status == 1
        assert tree("--stack", "s", "other", "--url", url)[1:3] == [
            '   set by: the command line or the API = "z"',
            '   overrides: the environment = "y"  (env.yaml:3)',
        ]
        assert cli("explain", "--stack", "s", "outputs.oot", "--url", url).err == (
            'error: outputs has no "oot". It has: out.\n'
        )
        (failure,) = json.loads(cli("stack", "failures", "list", "s", "-f", "json", "--url", url).out)
    assert (failure["path"], failure["file"], failure["line"]) == (["inner", "thing"], "inner.yaml", 5)


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        pytest.param({"top": ["a:broke", "b:CREATE aborted"]}, [["a"]], id="without those that were aborted"),
        pytest.param({"top": ["a:inside"], "a": ["b:broke"]}, [["a", "b"]], id="the innermost"),
        pytest.param({"top": ["a:refused"], "a": []}, [["a"]], id="a nested stack with no failed resource"),
        pytest.param({"top": []}, [[]], id="the stack alone"),
    ],
)
def test_the_failures_of_a_heat_come_from_its_resources(resources, expected):
    def listed(stack_id):
        return [
            {
                "resource_name": name,
                "resource_type": "T",
                "physical_resource_id": name,
                "resource_status": "CREATE_FAILED",
                "resource_status_reason": reason,
                "nested_stack": {"id": name} if name in resources else None,
            }
            for name, reason in (entry.split(":") for entry in resources[stack_id])
        ]

    top = {"id": "top", "stack_status": "CREATE_FAILED", "stack_status_reason": "it failed"}
    assert [failure["path"] for failure in listed_failures(top, listed)] == expected
