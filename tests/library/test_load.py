import pickle
from pathlib import Path

import pytest

import heat_like
from heat_like import UNKNOWN
from tests.support import aws, hot, tosca

HOT = hot("""
    parameters: {name: {type: string}, key: {type: string, hidden: true, default: hunter2}}
    resources:
      a: {type: OS::Heat::Value, properties: {value: [{get_param: name}, {get_param: key}]}}
      b: {type: OS::Heat::Value, properties: {value: {get_attr: [a, value]}}}
      c: {type: OS::Heat::None, condition: false}
    outputs: {name: {value: {get_param: name}}, key: {value: {get_param: key}}, late: {value: {get_attr: [b, value]}}}
""")
AWS = aws("""
    Parameters: {name: {Type: String}, key: {Type: String, NoEcho: true, Default: hunter2}}
    Resources:
      a: {Type: OS::Heat::Value, Properties: {value: [!Ref name, !Ref key]}}
      b: {Type: OS::Heat::Value, Properties: {value: !GetAtt a.value}}
    Outputs: {name: {Value: !Ref name}, key: {Value: !Ref key}, late: {Value: !GetAtt b.value}}
""")
TOSCA = tosca("""
    node_types: {Holder: {derived_from: tosca.nodes.Root, properties: {value: {type: string, required: false}}}}
    topology_template:
      inputs: {name: {type: string}}
      node_templates:
        a: {type: Holder, properties: {value: {get_input: name}}}
        b: {type: Holder, properties: {value: {get_attribute: [a, tosca_id]}}, requirements: [dependency: a]}
      outputs: {name: {value: {get_property: [a, value]}}, late: {value: {get_attribute: [b, state]}}}
""")


def summary(loaded):
    return {name: (one.type, one.properties, one.needs) for name, one in loaded.resources.items()}


@pytest.mark.parametrize(("text", "version"), [(HOT, "2021-04-16"), (AWS, "2010-09-09")], ids=["hot", "cfn"])
def test_values_are_plain_masked_or_unknown(write, text, version):
    loaded = heat_like.load(Path(write("t.yaml", text)), parameters={"name": "shop"})
    assert (loaded.version, loaded.parameters, loaded.warnings) == (version, {"name": "shop", "key": "******"}, [])
    assert summary(loaded) == {
        "a": ("OS::Heat::Value", {"value": "******"}, []),
        "b": ("OS::Heat::Value", {"value": UNKNOWN}, ["a"]),
    }
    assert loaded.outputs == {"name": "shop", "key": "******", "late": UNKNOWN}
    assert "hunter2" not in repr(loaded.resolved())


def test_tosca_nodes_are_resources(write):
    loaded = heat_like.load(write("t.yaml", TOSCA), parameters={"name": "shop"})
    assert summary(loaded) == {"a": ("Holder", {"value": "shop"}, []), "b": ("Holder", {"value": UNKNOWN}, ["a"])}
    assert (loaded.language, loaded.outputs) == ("tosca", {"name": "shop", "late": UNKNOWN})


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        pytest.param("default: {a: 1}", ({"a": 1}, False), id="known"),
        pytest.param("hidden: false", ({}, True), id="unknown"),
        pytest.param("hidden: true, default: {a: 1}", ({}, True), id="hidden"),
    ],
)
def test_properties_are_a_map_even_if_one_function_gives_them(write, declaration, expected):
    text = f"parameters: {{all: {{type: json, {declaration}}}}}\n"
    text += "resources: {a: {type: OS::Heat::None, properties: {get_param: all}}}"
    resource = heat_like.load(write("t.yaml", hot(text))).resources["a"]
    assert (resource.properties, resource.has_unlisted_properties) == expected


def test_a_parameter_comes_from_an_environment_or_is_unknown(write):
    write("t.yaml", HOT)
    assert heat_like.load("t.yaml").outputs["name"] is UNKNOWN
    assert heat_like.load("t.yaml", environments=[write("e.yaml", "parameters: {name: x}")]).outputs["name"] == "x"


def test_changing_a_result_does_not_change_the_next(write):
    write("t.yaml", hot("resources: {a: {type: OS::Heat::None, properties: {list: [1]}}}"))
    heat_like.load("t.yaml").resources["a"].properties["list"].append(2)
    heat_like.load("t.yaml").resolved()["resources"]["a"]["properties"]["list"].append(3)
    assert heat_like.load("t.yaml").resources["a"].properties == {"list": [1]}


def test_warnings_are_those_of_validate(write):
    (warning,) = heat_like.load(write("t.yaml", hot("parameters: {p: {type: string}}"))).warnings
    assert (warning.rule, warning.line, warning.path) == ("unused-parameter", 2, "parameters.p")


def test_all_errors_come_with_their_places_and_survive_a_pickle(write):
    write("t.yaml", hot("outputs:\n  a: {value: {get_attr: [x, y]}}\n  b: {value: {get_attr: [z, y]}}"))
    with pytest.raises(heat_like.InvalidTemplate, match=r"t\.yaml:3:26: error: ") as raised:
        heat_like.load("t.yaml")
    findings = pickle.loads(pickle.dumps(raised.value)).findings
    assert [(one.severity, Path(one.file).name, one.line) for one in findings] == [
        ("error", "t.yaml", n) for n in (3, 4)
    ]


@pytest.mark.parametrize(
    ("path", "arguments", "error", "message"),
    [
        pytest.param("none.yaml", {}, heat_like.InvalidTemplate, "cannot read none.yaml", id="no file"),
        pytest.param("t.yaml", {"parameters": {"key": {1j}}}, heat_like.HeatLikeError, "JSON cannot", id="a set"),
        pytest.param("t.yaml", {"environments": "e.yaml"}, TypeError, "a list of paths", id="one path for a list"),
        pytest.param(HOT, {}, ValueError, "not its text$", id="text for a path"),
        pytest.param("t.yaml", {"provider": "amazn"}, heat_like.InvalidTemplate, "amazon", id="no such provider"),
    ],
)
def test_bad_arguments(write, path, arguments, error, message):
    write("t.yaml", HOT)
    with pytest.raises(error, match=message):
        heat_like.load(path, **arguments)
