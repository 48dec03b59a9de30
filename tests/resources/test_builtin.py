import email
import re

import pytest
import yaml

from tests.support import hot, wait_for

GROUP = hot("""
    parameters:
      count: {type: number, default: 3}
      drop: {type: json, default: []}
      mode: {type: string, default: append}
      fail: {type: boolean, default: false}
    resources:
      g:
        type: OS::Heat::ResourceGroup
        properties:
          count: {get_param: count}
          removal_policies: [{resource_list: {get_param: drop}}]
          removal_policies_mode: {get_param: mode}
          resource_def: {type: OS::Heat::TestResource, properties: {value: 'm%index%'}}
      after: {type: OS::Heat::TestResource, depends_on: g, properties: {fail: {get_param: fail}}}
    outputs: {o: {value: {get_attr: [g, output]}}}
""")


@pytest.fixture
def attribute(engine):
    def run(resources, path, **source):
        assert engine.create(
            hot(f"resources: {resources}\noutputs: {{o: {{value: {{get_attr: {path}}}}}}}"), **source
        ) == ("CREATE_COMPLETE")
        return engine.outputs()["o"]

    return run


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("[g, value, seat]", ["s0", "s1"]),
        ("[g, attributes, value, seat]", {"0": "s0", "1": "s1"}),
        ("[g, resource.1.value]", {"seat": "s1"}),
        ("[g, refs, 5]", None),
        ("[g, removed_rsrc_list]", []),
    ],
)
def test_group_attributes(attribute, path, expected):
    member = "{type: OS::Heat::Value, properties: {value: {seat: 's%index%'}}}"
    assert (
        attribute(f"{{g: {{type: OS::Heat::ResourceGroup, properties: {{count: 2, resource_def: {member}}}}}}}", path)
        == expected
    )


def test_removed_members_stay_out_until_the_mode_is_update(engine):
    engine.create(GROUP)
    engine.update(GROUP, parameters={"drop": ["0", engine.ids()["g/1"]]})
    assert engine.outputs()["o"] == ["m2", "m3", "m4"]
    engine.update(GROUP, parameters={"count": 1})
    assert engine.outputs()["o"] == ["m2"]
    engine.update(GROUP, parameters={"count": 1, "mode": "update"})
    assert engine.outputs()["o"] == ["m0"]


def test_a_rollback_takes_back_a_removal(engine):
    engine.create(GROUP)
    before = engine.ids()["g/1"]
    assert (
        engine.update(GROUP, {"disable_rollback": False}, parameters={"drop": [1], "fail": True}) == "ROLLBACK_COMPLETE"
    )
    assert (engine.outputs()["o"], engine.ids()["g/1"]) == (["m0", "m1", "m2"], before)


def test_a_count_that_is_known_late_is_limited_too(engine):
    text = hot("""
        resources:
          n: {type: OS::Heat::Value, properties: {value: 1000000000}}
          g:
            type: OS::Heat::ResourceGroup
            properties: {count: {get_attr: [n, value]}, resource_def: {type: OS::Heat::None}}
    """)
    assert (engine.create(text), "max_resources" in engine.reason()) == ("CREATE_FAILED", True)
    assert engine.delete() == "DELETE_COMPLETE"


def test_a_chain_stops_at_a_failure(engine):
    properties = (
        "{resources: [OS::Heat::None, OS::Heat::TestResource, OS::Heat::None], resource_properties: {fail: true}}"
    )
    engine.create(hot(f"resources: {{c: {{type: OS::Heat::ResourceChain, properties: {properties}}}}}"))
    assert list(engine.resources().values()) == ["CREATE_FAILED", "CREATE_COMPLETE", "CREATE_FAILED", "INIT_COMPLETE"]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        pytest.param("{}", ["d", ["d"]], id="defaults"),
        pytest.param("{s: null, l: null}", ["", []], id="null gives the empty value"),
        pytest.param("{s: 5, l: ['a,b', c]}", ["5", ["a", "b", "c"]], id="a list travels as text"),
        pytest.param("{l: [{a: 1}]}", ["d", [".member.0.a=1"]], id="maps become members"),
    ],
)
def test_properties_of_a_nested_template(attribute, properties, expected):
    child = hot("""
        parameters: {s: {type: string, default: d}, l: {type: comma_delimited_list, default: d}}
        outputs: {o: {value: [{get_param: s}, {get_param: l}]}}
    """)
    assert (
        attribute(f"{{c: {{type: c.yaml, properties: {properties}}}}}", "[c, o]", files={"c.yaml": child}) == expected
    )


def test_a_nested_template_reads_its_facade(attribute):
    files = {"c.yaml": hot("outputs: {o: {value: {resource_facade: metadata}}}")}
    assert attribute("{c: {type: c.yaml, metadata: {table: 12}}}", "[c, o, table]", files=files) == 12


def test_random_string(attribute):
    properties = "{length: 8, character_classes: [{class: digits, min: 7}], character_sequences: [{sequence: '!'}]}"
    value = attribute(f"{{r: {{type: OS::Heat::RandomString, properties: {properties}}}}}", "[r, value]")
    assert re.fullmatch(r"\d*!\d*", value)
    assert len(value) == 8


def test_multipart_mime_holds_other_configs(attribute):
    resources = """{
      cloud: {type: OS::Heat::CloudConfig, properties: {cloud_config: {hostname: café}}},
      inner: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: cloud}}]}},
      outer: {type: OS::Heat::MultipartMime, properties: {parts: [
        {config: {get_resource: inner}, type: multipart}, {config: é, filename: a.sh, subtype: x-shellscript}]}}}"""
    first, second = email.message_from_string(attribute(resources, "[outer, config]")).get_payload()
    assert first.get_payload().startswith("#cloud-config\n")
    assert yaml.safe_load(first.get_payload()) == {"hostname": "café"}
    assert (second.get_content_type(), second.get_filename()) == ("text/x-shellscript", "a.sh")
    assert second.get_payload(decode=True).decode() == "é"


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        pytest.param("{cloud_config: {final_message: Done...}}", "final_message: Done...\n", id="an ellipsis stays"),
        pytest.param("{}", "null\n", id="no end marker"),
    ],
)
def test_cloud_config(attribute, properties, expected):
    resources = f"{{c: {{type: OS::Heat::CloudConfig, properties: {properties}}}}}"
    assert attribute(resources, "[c, config]") == f"#cloud-config\n{expected}"


def test_a_config_of_another_stack_is_found_by_its_id(engine, attribute):
    engine.create(hot("resources: {c: {type: OS::Heat::SoftwareConfig, properties: {config: far away}}}"), name="other")
    resources = f"{{m: {{type: OS::Heat::MultipartMime, properties: {{parts: [{{config: {engine.ids()['c']}}}]}}}}}}"
    assert "far away" in attribute(resources, "[m, config]")


def test_a_filename_cannot_add_a_header(engine):
    parts = '[{config: a, filename: "a\\nX-Evil: 1"}]'
    assert (
        engine.create(hot(f"resources: {{m: {{type: OS::Heat::MultipartMime, properties: {{parts: {parts}}}}}}}"))
        == "CREATE_FAILED"
    )


def test_delay_waits_only_in_its_actions(engine):
    text = hot("resources: {d: {type: OS::Heat::Delay, properties: {min_wait: 3600, actions: [DELETE]}}}")
    assert engine.create(text) == "CREATE_COMPLETE"
    engine.client.update_stack("stack", {"template": text.replace("d: {", "e: {").replace("DELETE", "CREATE")})
    wait_for(lambda: engine.resources().get("e") == "CREATE_IN_PROGRESS")
    engine.client.cancel_stack("stack")
    assert (engine.wait(), engine.resources()) == ("ROLLBACK_COMPLETE", {"d": "CREATE_COMPLETE"})
