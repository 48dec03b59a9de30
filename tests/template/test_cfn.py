import pytest

from heat_like.template.problems import TemplateError
from tests.support import aws

HEADER = """
Transform: AWS::LanguageExtensions
Parameters:
  Town: {Type: String, Default: Ghent}
  Flag: {Type: String, Default: true, AllowedValues: ['true', 'false']}
  Port: {Type: Number, Default: 80}
  Ports: {Type: List<Number>, Default: '80, 443'}
Mappings: {Sizes: {Ghent: {Ram: 16}}}
Conditions:
  IsOn: !Equals [!Ref Flag, true]
  IsOff: !Not [!Condition IsOn]
  IsWeb: !And [!Equals [!Ref Port, '80'], !Or [!Condition IsOn, IsOff]]
"""


@pytest.fixture
def resolve(output):
    return lambda snippet: output(aws(f"{HEADER}Outputs:\n  o:\n    Value: {snippet}"))


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        pytest.param(
            "!Sub '${Town}:${Port} ${!HOME} $x ${AWS::Region}'", "Ghent:80 ${HOME} $x ap-southeast-1", id="Sub"
        ),
        pytest.param("!Sub ['${Town}', {Town: '${Port}'}]", "${Port}", id="a variable's value is data"),
        pytest.param("!Join [':', [a, !Ref Port, !Ref 'AWS::NoValue', true]]", "a:80:true", id="Join takes scalars"),
        pytest.param("!Select [1, !Ref Ports]", "443", id="a list of numbers holds text"),
        pytest.param("!Select [5, !GetAZs '']", "", id="Select past the end is Heat's"),
        pytest.param("!Base64 plain", "plain", id="Base64 is Heat's"),
        pytest.param("!FindInMap [Sizes, !Ref Town, Ram]", 16, id="FindInMap"),
        pytest.param("[!FindInMap [Sizes, x, y, {DefaultValue: !Ref 'AWS::NoValue'}]]", [], id="a default of no value"),
        pytest.param("!Cidr [10.8.0.0/16, '2', 8]", ["10.8.0.0/24", "10.8.1.0/24"], id="Cidr"),
        pytest.param("!Cidr ['2001:db8::/56', 1, 64]", ["2001:db8::/64"], id="Cidr of IPv6"),
        pytest.param(
            "[!If [IsWeb, a, b], !If [IsOff, c, !Ref 'AWS::NoValue']]", ["a"], id="conditions compare as text"
        ),
        pytest.param("{'Fn::Length': !Split [., a.b]}", 2, id="Length"),
        pytest.param("{'Fn::ToJsonString': {é: [!Ref Port]}}", '{"é":[80]}', id="ToJsonString"),
        pytest.param("{'Fn::Replace': [{$a: 1}, x$a]}", "x1", id="Replace"),
        pytest.param(
            "{'Fn::MemberListToMap': [K, V, [.member.0.K=a, .member.0.V=b=c]]}", {"a": "b=c"}, id="MemberListToMap"
        ),
        pytest.param(
            "{'Fn::ForEach::A': [X, [a-1], {'Fn::ForEach::B': [Y, !Ref Ports, {'K&{X}${Y}': !Sub '${X} ${Town}'}]}]}",
            {"Ka180": "a-1 Ghent", "Ka1443": "a-1 Ghent"},
            id="loops nest",
        ),
        pytest.param("{'Fn::ForEach::A': [X, ['${Town}'], {K: !Sub '${X}'}]}", {"K": "${Town}"}, id="an item is data"),
    ],
)
def test_values(resolve, snippet, expected):
    assert resolve(snippet) == expected


@pytest.mark.parametrize(
    ("snippet", "words"),
    [
        ("!Sub '${Twon}'", 'Did you mean "Town"'),
        ("!Cidr [192.0.2.0/24, 3, 7]", "has no room for 3 blocks"),
        ("!FindInMap [Sizes, Lille, Ram]", 'there is no top-level key "Lille"'),
        ("{'Fn::Transform': {Name: M}}", "macros are not supported"),
        ("{K: 1, 'Fn::ForEach::A': [X, [K], {'${X}': 2}]}", 'makes the name "K", which is taken'),
    ],
)
def test_faults(resolve, snippet, words):
    with pytest.raises(TemplateError) as raised:
        resolve(snippet)
    assert words in raised.value.message


def test_extensions_need_their_transform(output):
    with pytest.raises(TemplateError, match="Transform: AWS::LanguageExtensions"):
        output(aws("Outputs: {o: {Value: {'Fn::Length': []}}}"))


def test_heats_own_version_has_only_heats_functions(output):
    text = "HeatTemplateFormatVersion: 2012-12-12\nOutputs: {o: {Value: {'Fn::Sub': a}}}"
    assert output(text) == {"Fn::Sub": "a"}


def test_sub_makes_edges_for_its_references_alone(check):
    text = aws("""
        Resources:
          A: {Type: OS::Heat::None}
          B: {Type: OS::Heat::None}
          C: {Type: OS::Heat::None, Version: '1.0'}
          D: {Type: OS::Heat::Value, Properties: {value: !Sub ['${A.x} ${!B} ${C}', {C: text}]}}
    """)
    report = check(text)
    assert (report.errors, list(report.plan.blueprint.resources["D"].requires)) == ([], ["A"])


def test_rules(errors):
    text = aws("""
        Parameters: {Stage: {Type: String}, Zones: {Type: CommaDelimitedList, Default: a}}
        Rules:
          Live:
            RuleCondition: !Equals [!Ref Stage, live]
            Assertions: [{Assert: {'Fn::EachMemberIn': [!Ref Zones, [b]]}, AssertDescription: use zone b}]
    """)
    assert errors(text, parameters={"Stage": "test"}) == errors(text, offline=True) == []
    assert errors(text, parameters={"Stage": "live"}) == ['rule "Live" is broken: use zone b']


def test_patterns_may_use_javas_syntax(errors):
    text = aws(r"Parameters: {P: {Type: CommaDelimitedList, AllowedPattern: '[\w-\+]+\p{L}'}}")
    assert errors(text, parameters={"P": "a+é,b-c"}) == []
    assert len(errors(text, parameters={"P": "a+é,1"})) == 1


def test_a_loop_over_an_unknown_list_leaves_its_names_open(errors):
    text = aws("""
        Transform: AWS::LanguageExtensions
        Parameters: {Names: {Type: CommaDelimitedList}}
        Resources: {'Fn::ForEach::L': [N, !Ref Names, {'Box${N}': {Type: OS::Heat::None}}]}
        Outputs: {o: {Value: !GetAtt BoxOne.x}}
    """)
    assert errors(text, offline=True) == errors(text, parameters={"Names": "One"}) == []
    assert errors(text, parameters={"Names": "Two"}) == ['Fn::GetAtt: there is no resource named "BoxOne"']


def test_a_value_in_systems_manager_is_unknown_offline_and_refused_on_openstack(check):
    text = aws("Parameters: {Ami: {Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: /a}}")
    offline = check(text, offline=True)
    assert (len(offline.errors), len(offline.warnings), len(check(text).errors)) == (0, 0, 1)
