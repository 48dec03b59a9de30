"""What an upgrade of HOT or CloudFormation writes, what it refuses, and the check behind both."""

import pytest
import yaml

from heat_like.template.upgrade.equivalents import EQUIVALENTS
from tests.support import aws, hot, tosca

WALLABY = "heat_template_version 2021-04-16"
DECLARED = """\
Transform: AWS::LanguageExtensions
Parameters:
  S: {Type: String, Default: a.b}
  N: {Type: Number, Default: 2}
  L: {Type: CommaDelimitedList, Default: "x,y"}
Mappings: {M: {a.b: {k: found}, "2": {k: two}}}
"""


def in_aws(snippet, condition="!Equals [a, a]"):
    """The condition is on line 8, and the value on line 11."""
    resources = "Resources: {R: {Type: OS::Heat::None}}"
    return aws(f"{DECLARED}Conditions: {{C: {condition}}}\n{resources}\nOutputs:\n  o: {{Value: {snippet}}}\n")


def in_hot(snippet, version="2013-05-23"):
    return hot(f"outputs: {{o: {{value: {snippet}}}}}\n", version)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("!Ref S", "{get_param: S}"),
        ("!Ref R", "{get_resource: R}"),
        ("!Ref AWS::StackName", "{get_param: 'OS::stack_name'}"),
        ("!GetAtt R.a.b", "{get_attr: [R, a.b]}"),
        ("!Join [-, [a, 1, true]]", "{list_join: [-, [a, '1', 'true']]}"),
        ("!Split [., !Ref S]", "{str_split: [., {get_param: S}]}"),
        ("!Select [1, !Ref L]", "{get_param: [L, 1]}"),
        ("!Select [1, [a, b]]", "b"),
        ("!FindInMap [M, !Ref S, k]", "{get_param: [M, {get_param: S}, k]}"),
        ("!If [C, a, b]", "{if: [C, a, b]}"),
        ("[!If [C, !Ref AWS::NoValue, b], !Ref AWS::NoValue]", "[{if: [{not: C}, b]}]"),
        ("!Sub '${R}'", "{str_replace: {template: '${R}', params: {'${R}': {get_resource: R}}}}"),
        ("!Sub plain", "plain"),
        ("!Base64 a", "a"),
    ],
)
def test_a_call_in_the_words_of_hot(upgraded, old, new):
    assert yaml.safe_load(upgraded(in_aws(old)))["outputs"]["o"]["value"] == yaml.safe_load(new)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (in_aws("!Sub ['${S} ${!S} ${N} ${v}', {v: true}]"), "a.b ${S} 2 true"),
        (in_aws("!Join ['', [!Ref N, !Ref S]]"), "2a.b"),
        (in_aws("!Select [1, !Split [., !Ref S]]"), "b"),
        (in_aws("!Select [9, !Split [., !Ref S]]"), ""),
        (in_aws("!Select [-1, [a, !Ref S]]"), "a.b"),
        (in_aws("!Select [!Ref N, [a, b, !Ref S]]"), "a.b"),
        (in_aws("!Select ['1', !If [C, [a, b], {'1': c}]]"), "b"),
        (in_aws("!FindInMap [M, !Ref N, k]"), "two"),
        (in_aws("{'Fn::Length': !Ref L}"), 2),
        (in_aws("{'Fn::Replace': [{a: b}, !Ref S]}"), "b.b"),
        (in_hot("{'Fn::Join': [-, {'Fn::Split': [., a.b]}]}"), "a-b"),
        pytest.param(in_hot("[{filter: strict}, {if: {a: b}}]"), [{"filter": "strict"}, {"if": {"a": "b"}}], id="data"),
        pytest.param(in_aws("{Ref2: {digest: 1}}"), {"Ref2": {"digest": 1}}, id="data of AWS"),
    ],
    ids=lambda row: str(row).splitlines()[-1].strip() if row else "",
)
def test_both_have_the_same_value(upgraded, output, text, expected):
    assert output(upgraded(text)) == output(text) == expected


@pytest.mark.parametrize(
    ("condition", "given", "verdict"),
    [
        ("!Equals [1, '1']", {}, True),
        ("!Equals [!Ref N, '2']", {}, True),
        ("!Equals [!Ref N, !Ref S]", {"S": "2"}, True),
        ("!Equals [!Join ['', !Ref L], '']", {"L": ""}, True),
        ("!Equals [!Join ['', !Ref L], '']", {}, False),
        ("!Equals [!Select [0, !Split [., !Ref S]], a]", {}, True),
        ("!Equals [!Sub '${S}-${N}', a.b-2]", {}, True),
        ("!Equals [!FindInMap [M, !Ref N, k], two]", {}, True),
        ("!Or [!Not [!Equals [a, a]], !And [!Equals [a, a], !Equals [!Ref S, b]]]", {}, False),
    ],
)
def test_both_have_the_same_verdict(upgraded, output, condition, given, verdict):
    text = in_aws("!If [C, true, false]", condition)
    assert output(upgraded(text), parameters=given) is output(text, parameters=given) is verdict


def test_a_late_piece_can_be_selected_on_amazon(upgraded, nowhere_to_go):
    new = yaml.safe_load(
        upgraded(in_aws("!Select [11, !Split [., !Ref S]]").replace(", Default: a.b", ""), "--provider", "amazon")
    )
    assert new["outputs"]["o"]["value"] == {"str_split": [".", {"get_param": "S"}, 11]}


def test_declarations_and_the_keys_of_resources(upgraded):
    old = aws("""
        Metadata:
          AWS::CloudFormation::Interface:
            ParameterGroups: [{Label: {default: Main}, Parameters: [Size, Gone]}]
            ParameterLabels: {Size: {default: How many}}
        Parameters:
          Size: {Type: Number, MinValue: 1, MaxValue: "9", ConstraintDescription: one digit}
          Key: {Type: String, NoEcho: "true", Default: 12, AllowedPattern: "[0-9]+"}
        Mappings: {Key: {a: {b: c}}}
        Resources:
          A: {Type: OS::Heat::None, DeletionPolicy: Retain, UpdateReplacePolicy: Retain}
          B: {Type: OS::Heat::None, DependsOn: A, Metadata: {m: !FindInMap [Key, a, b]}}
    """)
    assert yaml.safe_load(upgraded(old)) == yaml.safe_load("""
        heat_template_version: wallaby
        parameter_groups: [{label: Main, parameters: [Size]}]
        parameters:
          Size: {type: number, label: How many, constraints: [{range: {min: 1, max: 9}, description: one digit}]}
          Key: {type: string, hidden: true, default: 12, constraints: [{allowed_pattern: "[0-9]+"}]}
          KeyMap: {type: json, default: {a: {b: c}}}
        resources:
          A: {type: OS::Heat::None, deletion_policy: Retain}
          B: {type: OS::Heat::None, depends_on: A, metadata: {m: {get_param: [KeyMap, a, b]}}}
    """)


def test_a_loop_is_written_out(upgraded):
    old = aws("""
        Transform: AWS::LanguageExtensions
        Resources: {Fn::ForEach::Both: [X, [a, b], {"R${X}": {Type: OS::Heat::None}}]}
    """)
    assert yaml.safe_load(upgraded(old))["resources"] == {name: {"type": "OS::Heat::None"} for name in ("Ra", "Rb")}


@pytest.mark.parametrize(
    ("text", "name", "given", "expected"),
    [
        (in_aws("!FindInMap [M, !Ref AWS::Region, k]"), "AWS::Region", "a.b", "found"),
        (in_aws("!Sub 'arn:${AWS::Partition}'"), "AWS::Partition", "aws-cn", "arn:aws-cn"),
        (in_aws("!Select [1, !GetAZs {Ref: 'AWS::Region'}]"), "AWS::AvailabilityZones", "x,y", "y"),
        (in_hot("{'Fn::GetAZs': ''}"), "AWS::AvailabilityZones", "x,y", ["x", "y"]),
    ],
    ids=["region", "partition", "zones", "zones of HOT"],
)
def test_what_the_cloud_supplied_becomes_a_parameter(upgrade, output, errors, text, name, given, expected):
    result = upgrade(text)
    assert result.err.count("becomes the parameter") == result.err.count(f'becomes the parameter "{name}"') == 1
    assert output(result.out, parameters={name: given}) == expected
    assert [name in message for message in errors(result.out)] == [True]


@pytest.mark.parametrize(
    ("text", "to", "what"),
    [
        (in_aws("!ImportValue a"), "2021-04-16", "11 Fn::ImportValue"),
        (in_aws("!Cidr [10.0.0.0/16, 2, 8]"), "2021-04-16", "11 Fn::Cidr"),
        (in_aws("!GetAZs eu-west-1"), "2021-04-16", "11 Fn::GetAZs of a region that is not the stack's"),
        (in_aws("!FindInMap [M, a, b, {DefaultValue: c}]"), "2021-04-16", "11 Fn::FindInMap with a DefaultValue"),
        (in_aws("a, Export: {Name: b}"), "2021-04-16", "11 an export"),
        (in_aws("[!If [C, a, !Ref AWS::NoValue]]"), "2018-08-31", "11 Fn::If with AWS::NoValue"),
        (in_aws("a"), "2016-04-08", "8 the section Conditions"),
        (in_aws("a", "!Equals [!Join [a, !Ref L], b]"), "2016-10-14", "8 Fn::Join, as it is used in this condition,"),
        (aws("Rules: {R: {Assertions: []}}"), "2021-04-16", "2 the section Rules"),
        (
            aws("Parameters: {P: {Type: 'AWS::SSM::Parameter::Value<String>'}}"),
            "2021-04-16",
            "2 a value from AWS Systems Manager",
        ),
        (in_hot("{'Fn::Split': [a, b]}"), "2014-10-16", "2 Fn::Split"),
    ],
    ids=lambda row: row if "\n" not in row else "",
)
def test_what_has_no_equivalent_is_refused(refusals, text, to, what):
    assert refusals(text, to=to) == [f"{what} has no equivalent in heat_template_version {to}"]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        pytest.param(
            in_hot("{str_split: [a, b]}"),
            f"2 this is plain data, but {WALLABY} would take it for a call of str_split",
            id="data that would become a call",
        ),
        pytest.param(
            in_hot("{repeat: {for_each: {A: [a, b], B: [c, d]}, template: AB, permutations: false}}", "ocata"),
            f"2 this would resolve differently in {WALLABY}",
            id="an argument that was ignored",
        ),
        pytest.param(
            in_hot("a, condition: false"),
            "2 this condition is ignored in 2013-05-23, but would count in 2021-04-16",
            id="a condition that was ignored",
        ),
        pytest.param(
            in_hot("{Ref: a}", "2014-10-16"), "2 Ref: version 2014-10-16 removed this function", id="not valid as it is"
        ),
        pytest.param(
            in_aws("!Ref Gone"),
            "11 the upgrade of this cannot be checked: it fails for every value that was tried",
            id="a value that always fails",
        ),
    ],
)
def test_what_would_change_is_refused(refusals, text, error):
    assert refusals(text) == [error]


def test_base64_cannot_be_left_out_on_amazon(refusals, nowhere_to_go):
    found = refusals(in_aws("!Base64 a"), "--provider", "amazon")
    assert found == [f"11 Fn::Base64 on amazon has no equivalent in {WALLABY}"]


@pytest.mark.parametrize(
    ("text", "to", "words"),
    [
        (hot(""), "newton", "is older than the template's"),
        (hot(""), "2010-09-09", "another language"),
        (tosca(""), "wallaby", "see heat-like translate"),
        (hot(""), "zed", 'there is no template version "zed"'),
    ],
)
def test_a_wrong_target(refusals, text, to, words):
    assert [words in error for error in refusals(text, to=to)] == [True]


@pytest.mark.parametrize(
    ("text", "name", "wrong"),
    [
        (in_aws("!Join [-, [a, !Ref S]]"), "Fn::Join", lambda items: {"list_join": ["+", items[1]]}),
        (in_aws("!If [C, a, b]"), "Fn::If", lambda items: {"if": [items[0], "a", "a"]}),
        (in_aws("!GetAtt R.a"), "Fn::GetAtt", lambda _: {"get_attr": ["R", "b"]}),
        (in_aws("!Ref S"), "Ref", lambda _: "a.b"),
        (in_aws("!Ref AWS::Region"), "Ref", lambda _: {"get_param": "AWS::Partition"}),
        (in_aws("a", "!Equals [!Ref N, !Ref S]"), "Fn::Equals", lambda items: {"equals": items}),
    ],
    ids=["delimiter", "branch not taken", "attribute", "default for parameter", "pseudo parameter", "types"],
)
def test_the_check_finds_a_wrong_rewriting(refusals, monkeypatch, text, name, wrong):
    monkeypatch.setitem(EQUIVALENTS, name, lambda call: wrong(call.arguments))
    assert [error.partition(" ")[2] for error in refusals(text)] == [f"this would resolve differently in {WALLABY}"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (in_aws("a"), "each mapping becomes a json parameter"),
        (in_aws("!Base64 a"), "Fn::Base64 is left out"),
        (in_aws("!Select ['0', !GetAtt R.a]"), "must be a list or a map from now on"),
        (aws("Metadata: {a: b}"), "the section Metadata is left out"),
        (aws("Parameters: {P: {Type: List<String>}}"), "no longer trimmed"),
        (aws("Parameters: {P: {Type: String, Default: true}}"), "now becomes the text True or False"),
    ],
    ids=lambda row: row if "\n" not in row else "",
)
def test_what_the_check_cannot_cover_is_a_warning(upgrade, text, words):
    result = upgrade(text)
    assert (result.status, words in result.err) == (0, True)
