import json
import stat

import pytest

from heat_like.errors import HeatLikeError
from heat_like.resources.schema import String
from tests.support import Thing, hot

SECRET = "hunter2-7731"
CHILD = hot("""
    parameters: {text: {type: string}, own: {type: string, hidden: true, default: child-default-7731}}
    resources: {v: {type: OS::Heat::Value, properties: {value: [{get_param: text}, {get_param: own}]}}}
    outputs: {text: {value: {get_attr: [v, value, 0]}}}
""")
TEMPLATE = hot("""
    parameters: {password: {type: string, hidden: true}, fail: {type: boolean, default: false}}
    resources:
      random: {type: OS::Heat::RandomString, properties: {character_classes: [], character_sequences: [{sequence: q}]}}
      inner:
        type: child.yaml
        properties: {text: {list_join: [':', [user, {get_param: password}]]}, own: literal-7731}
      group:
        type: OS::Heat::ResourceGroup
        properties:
          resource_def: {type: OS::Heat::Value, properties: {value: {open: visible, shut: {get_param: password}}}}
      config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_resource: random}}}
      mime: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: config}}]}}
      copy: {type: OS::Heat::Value, properties: {value: {get_attr: [mime, config]}}}
      thing:
        type: Test::Thing
        depends_on: [group, copy]
        metadata: {m: {get_param: password}}
        properties: {label: {get_attr: [inner, text]}, image: plain, fail: {get_param: fail}}
    outputs:
      asked: {value: {get_attr: [inner, text]}}
      broken: {value: {digest: [{get_attr: [inner, text]}, x]}}
""")


@pytest.mark.parametrize("fail", [False, True])
def test_hidden_values_show_only_where_they_are_asked_for(engine, cloud, tmp_path, caplog, fail):
    environment = {"e.yaml": f"parameters: {{password: {SECRET}, fail: {fail}}}"}
    engine.create(TEMPLATE, files={"child.yaml": CHILD, **environment}, environment_files=["e.yaml"])
    client, outputs = engine.client, engine.outputs()
    assert outputs["asked"] == f"user:{SECRET}"
    assert cloud.labels() == [f"user:{SECRET}"]
    stacks = [client.show_stack(stack["id"], False) for stack in client.list_stacks({"show_nested": True})]
    resources = client.list_resources("stack", {"nested_depth": 5, "with_detail": True})
    for listed in list(resources):
        resource = client.show_resource(listed["stack"]["id"], listed["resource_name"])
        if listed["resource_type"] == "OS::Heat::RandomString":
            assert resource.pop("attributes") == {"value": "q" * 32}
        resources.append(resource)
    shown = json.dumps([stacks, resources, engine.events(), outputs["broken"], caplog.text]).encode()
    at_rest = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    for secret in (SECRET.encode(), b"-7731", b"q" * 32):
        assert secret not in shown
        assert secret not in at_rest
    assert ("the cloud refused ******" in engine.reason()) == fail


def test_events_record_what_is_not_hidden(engine, cloud):
    engine.create(TEMPLATE, files={"child.yaml": CHILD}, parameters={"password": SECRET})
    recorded = {event["resource_name"]: event.get("resource_properties") for event in engine.events()}
    assert recorded["thing"] == {"label": "******", "image": "plain", "uses": None, "slow": False, "fail": False}
    assert recorded["0"]["value"] == {"open": "visible", "shut": "******"}


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("{type: number, hidden: true}", "1"),
        ("{type: json, hidden: true}", "1"),
        ("{type: string, hidden: true, constraints: [{allowed_values: [hunter2-7732]}]}", "1"),
        ("{type: string, hidden: true, constraints: [{custom_constraint: ip_addr}]}", "1"),
        (f"{{type: string, hidden: true, default: {SECRET}, lable: x}}", "1"),
        ("{type: string, hidden: true}", "{get_param: p}"),
        ("{type: string, hidden: true}", "{yaql: {expression: int($.data), data: {get_param: p}}}"),
        ("{type: string, hidden: true}", "{get_param: {get_param: p}}"),
    ],
)
@pytest.mark.parametrize("other", ["1", "bad"])
def test_refusals_do_not_quote_hidden_values(engine, parameter, value, other):
    text = hot(f"""
        parameters: {{p: {parameter}, n: {{type: number}}}}
        resources: {{r: {{type: OS::Heat::RandomString, properties: {{length: {value}}}}}}}
    """)
    with pytest.raises(HeatLikeError) as raised:
        engine.start(text, environment=f"parameters: {{p: {SECRET}, n: {other}}}")
    assert SECRET not in raised.value.message


@pytest.mark.databases("sqlite")
def test_the_key_is_made_on_first_use_for_its_owner_alone(engine, tmp_path):
    modes = [stat.S_IMODE((tmp_path / "state" / name).stat().st_mode) for name in ("", "key", "heat-like.sqlite")]
    assert modes == [0o700, 0o600, 0o600]


def test_a_value_under_a_former_name_is_hidden_in_events_and_in_the_clouds_refusal(engine, cloud, monkeypatch):
    monkeypatch.setitem(Thing.properties, "label", String("", formerly=["title"]))
    template = hot("""
        parameters: {secret: {type: string, hidden: true}}
        resources: {it: {type: Test::Thing, properties: {title: {get_param: secret}, fail: true}}}
    """)
    assert engine.create(template, parameters={"secret": "hunter2"}) == "CREATE_FAILED"
    assert (cloud.labels(), "hunter2" in str(engine.events())) == (["hunter2"], False)
    assert "the cloud refused ******" in engine.reason()
