"""What a template may cost. Refusals are known by their words; nothing here is timed."""

import json
from collections import abc  # noqa: F401  yaql 3.2 fails to import unless this came first
from dataclasses import replace

import pytest
import yaql

from heat_like.errors import HeatLikeError, suggest
from heat_like.settings import Limits, Settings
from heat_like.template.problems import TemplateError

MEGA = "x" * 2**20
NUMBERS = [str(number) for number in range(1000)]
P = {"get_param": "p"}
SLOW_PATTERN, SLOW_TEXT = "(a|aa)+(a|aa)+b", "a" * 100 + "bc"
# Sizes are tested without a clock to race them, and times with little to wait for.
PATIENT = Limits(max_evaluation_time=100.0)
HASTY = Limits(max_evaluation_time=0.05)


def hot(*outputs, resources=None, p=None, **declaration):
    parameters = {"p": {"type": "string" if isinstance(p, str) else "json", "default": p, **declaration}}
    template = {
        "heat_template_version": "2021-04-16",
        "parameters": {} if p is None else parameters,
        "resources": resources or {},
        "outputs": {f"o{index or ''}": {"value": output} for index, output in enumerate(outputs)},
    }
    return json.dumps(template, indent=1)


def cfn(output=1, resources=None):
    template = {
        "Transform": "AWS::LanguageExtensions",
        "Parameters": {"p": {"Type": "String", "Default": MEGA}},
        "Resources": resources or {},
        "Outputs": {"o": {"Value": output}},
    }
    return json.dumps(template, indent=1)


def value(content):
    return {"type": "OS::Heat::Value", "properties": {"value": content}}


def group(count, member):
    return {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": member}}


def read(name):
    return {"get_attr": [name, "value"]}


def query(expression, data=None):
    return {"yaql": {"expression": expression, "data": data}}


def loop(name, items, body):
    return {f"Fn::ForEach::{name}": [name, items, body]}


def wrapped(times, wrap, core):
    for _ in range(times):
        core = wrap(core)
    return core


@pytest.fixture
def refusal(check):
    """The one problem that a template is refused for, as it is shown."""

    def run(template, limits=PATIENT, **source):
        with pytest.raises(TemplateError) as raised:
            check(template, limits, **source).raise_errors()
        assert len(raised.value.problems) == 1
        return raised.value.message

    return run


TOO_LARGE = {
    "repeat: copies": hot({"repeat": {"for_each": dict.fromkeys("ABCDE", NUMBERS), "template": "A"}}),
    "repeat: a large template": hot({"repeat": {"for_each": {"A": NUMBERS}, "template": MEGA}}),
    "repeat: long items": hot({"repeat": {"for_each": {"A": [MEGA]}, "template": "A" * 10**5}}),
    "str_replace": hot({"str_replace": {"template": "A" * 10**5, "params": {"A": MEGA}}}),
    "list_join": hot({"list_join": [MEGA, NUMBERS * 10]}),
    "list_concat": hot({"list_concat": [P] * 1000}, p=NUMBERS * 10),
    "map_merge": hot({"map_merge": [P] * 1000}, p={"a": MEGA}),
    "map_replace": hot({"map_replace": [dict.fromkeys(NUMBERS, "a"), {"values": {"a": MEGA}}]}),
    "str_split": hot({"str_split": [",", "," * 2**21]}),
    "make_url": hot({"make_url": {"path": " " * 2**23}}),
    "a shared parameter": hot([P] * 1000, p=MEGA),
    "a shared parameter beside a reference": hot([P] * 1000 + [read("a")], resources={"a": value(1)}, p=MEGA),
    "escapes count": hot([P] * 10, p="\0" * 2**20),
    "a list parameter": hot(p="," * 2**21, type="comma_delimited_list"),
    "Fn::Sub": cfn({"Fn::Sub": "${p}" * 1000}),
    "Fn::Join": cfn({"Fn::Join": [{"Ref": "p"}, NUMBERS]}),
    "Fn::ToJsonString": cfn(wrapped(40, lambda inner: {"Fn::ToJsonString": [inner]}, '"')),
    "Fn::ForEach": cfn(resources=loop("a", [MEGA], {"${a}" * 1000: {"Type": "OS::Heat::None"}})),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_a_value_that_is_too_large(refusal, case):
    first_line = refusal(TOO_LARGE[case]).splitlines()[0]
    assert first_line.startswith("template:")
    assert first_line.endswith("a value would take more than 33554432 bytes ([limits] max_value_size)")


def test_a_refusal_points_at_the_call_and_shows_no_hidden_value(refusal):
    text = """heat_template_version: 2021-04-16
parameters: {p: {type: string, hidden: true, default: hunter2}}
outputs:
  o: {value: {list_join: [{get_param: p}, [a, b, c, d, e, f, g, h]]}}
"""
    assert refusal(text.replace("hunter2", "hunter2" * 10), Limits(max_value_size=480)).splitlines() == [
        "template:4:15: error: list_join: a value would take more than 480 bytes ([limits] max_value_size)",
        "  4 |   o: {value: {list_join: [{get_param: p}, [a, b, c, d, e, f, g, h]]}}",
        "    |               ^^^^^^^^^",
        "  in outputs.o.value.list_join",
    ]
    shown = refusal(text, Limits(max_evaluated_size=5))
    assert ("max_evaluated_size" in shown, "hunter2" in shown) == (True, False)


TOO_MUCH = {
    "outputs": hot(*[[P] * 20] * 50, p=MEGA),
    "resources": hot(resources={name: value([P] * 20) for name in NUMBERS[:50]}, p=MEGA),
    "values that are built and dropped": hot(*[{"digest": ["md5", {"list_join": ["", [P] * 9]}]}] * 50, p=MEGA),
    "members": hot(resources={"g": group(10_000, value(MEGA))}),
    "yaql": hot(query("range(999).toDict($, 'a' * 9000000 + str($)).len()")),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_values_that_add_up_to_too_much_are_refused_once(refusal, case):
    assert "the values add up to more than 67108864 bytes ([limits] max_evaluated_size)" in refusal(TOO_MUCH[case])


def test_nested_templates_cannot_multiply_a_value(refusal):
    text = hot(resources={"r": {"type": "self.yaml", "properties": {"p": [P] * 30}}}, p=[1])
    assert "max_value_size" in refusal(text, files={"self.yaml": text})


TOO_SLOW = {
    "loops": hot(query("range(9999).select(range(9999).sum()).sum()")),
    "an endless stream": hot(query("generate(0, true, $ + 1).where(false).len()")),
    "many expressions": hot(*[query("range(20).sum()")] * 3000),
    "a long expression": hot(query("1 + " * 10_000 + "1")),
    "a quadratic strip": hot(query("('a' * 999999).trim('b' * 999999 + 'a')")),
    "a long date": hot(query("datetime('1 ' * 999999)")),
    "many keys": hot({"str_replace": {"template": "ab" * 10**5, "params": {"a": ""} | dict.fromkeys(NUMBERS, "")}}),
    "Fn::Sub in Fn::Sub": cfn(wrapped(20, lambda inner: {"Fn::Sub": ["${a}" * 10, {"a": inner}]}, "")),
}


@pytest.mark.parametrize("case", TOO_SLOW)
def test_evaluation_that_takes_too_long(refusal, case):
    assert " 0.05 s ([limits] max_evaluation_time)" in refusal(TOO_SLOW[case], HASTY)


@pytest.mark.parametrize(
    ("expression", "setting"),
    [
        ("sequence()", "yaql_iterators"),
        ("'a' * 10000000000", "yaql_memory"),
        ("pow(9, pow(9, 9))", "yaql_memory"),
        ("shiftBitsLeft(1, 100000000000)", "yaql_memory"),
        ("range(40).aggregate($1 * $1, 3)", "yaql_memory"),
        ("round(1, -1000000000)", "yaql_memory"),
        ("[1] * 10000000000", "max_value_size"),
        ("sequence().len()", "max_value_size"),
        ("('a' * 999999).replace('a', 'b' * 999999)", "max_value_size"),
        ("('a' * 999999).replace({a => 'b' * 999999})", "max_value_size"),
        ("regex('').replace('a' * 99999, 'b' * 999999)", "max_value_size"),
        ("range(9999).join('a' * 9000000)", "max_value_size"),
        ("range(60).aggregate([$1, $1], 1).toSet().len()", "max_value_size"),
        ("range(60).aggregate(let($1.memorize()) -> $.zip($), [1]).distinct().len()", "max_value_size"),
        ("range(9999).aggregate([$1], 1)", "max_nesting"),
        (f"{SLOW_TEXT} =~ '^{SLOW_PATTERN}$'", "max_pattern_time"),
        ("regex('(a{1000}){1000}')", "max_pattern_time"),
    ],
)
def test_yaql_that_costs_too_much(refusal, expression, setting):
    first_line = refusal(hot(resources={"r": value(query(expression))})).splitlines()[0]
    assert ("error: yaql: " in first_line, first_line.rpartition(" (")[2]) == (True, f"[limits] {setting})")


@pytest.mark.parametrize(
    "expression",
    [
        "[abc =~ 'b+', abc !~ 'b+', abc.matches('^b'), abc =~ regex('B', ignoreCase => true), isRegex(regex(a))]",
        "[regex('a.').search(cabad), regex('a(.)').search(cabad, $2.value), regex('a.').searchAll(cabad)]",
        "[regex('(,)|;').split('a,b;c'), 'a,b,c'.split(regex(','), 1), regex('x*').split(axb)]",
        r"[regex('(a)(x)?').replace(banana, `<\1\2>`, 2), banana.replace(regex('a*'), '-')]",
        "[regex('a').replaceBy(banana, $.value.toUpper()), regex('a').replace(banana, o, -1)]",
        "[pow(2, 100), pow(2, -1), pow(0, 99999), pow(-1, 9999), pow(3, 9999, 7), shiftBitsLeft(1, 70), round(15, -1)]",
        "[[1, null].join('-'), '-'.join([a]), aba.replace({a => 1}), aba.replace(a, cc, 1), [1] * 2, 2 * [1]]",
        "[' a '.trim(), 'a b c'.rightSplit(' ', 1), aba.lastIndexOf(a), isEmpty(null), norm(' '), ab.toCharArray()]",
        "[datetime('2020-01-02').format('%Y'), concat(a, b), 'a b'.split()]",
        "let(m => $.data.select($.a).memorize()) -> [$m.sum(), $m.sum(), $m.defaultIfEmpty([0]).first()]",
        "def(twice, $ * 2) -> $.data.orderBy(-$.a).thenBy($.b).select(twice($.a))",
        "[$.data.groupBy($.b, $.a), $.data.b.toSet(), $.data[0].keys().toList(), $.data[0].mergeWith({c => [1]})]",
    ],
)
def test_guarded_yaql_gives_the_librarys_answers(output, expression):
    data = [{"a": 1, "b": "x"}, {"a": 2, "b": "x"}]
    engine = yaql.YaqlFactory().create({"yaql.convertSetsToLists": True})
    assert output(hot(query(expression, data))) == engine(expression).evaluate({"data": data})


@pytest.mark.parametrize(
    "pattern",
    [
        SLOW_PATTERN,
        "(a{1000}){1000}",
        "(a{1000}[)]){1000}",
        "(a{1000})(?i){1000}",
        "(?x)(a{1 000} # )\n){1 000}",
        pytest.param("(a|b)" * 10_000, id="long"),
    ],
)
def test_a_pattern_that_costs_too_much(refusal, pattern):
    shown = refusal(hot(p=SLOW_TEXT, hidden=True, constraints=[{"allowed_pattern": pattern}]))
    assert 'parameter "p": patterns take more than 0.5 s ([limits] max_pattern_time)' in shown
    assert SLOW_TEXT[:20] not in shown


def test_patterns_share_their_time(refusal):
    constraints = [{"allowed_pattern": f"{SLOW_PATTERN}|a*bc"}] * 5000
    assert "max_pattern_time" in refusal(hot(p="a" * 16 + "bc", constraints=constraints))


def test_a_pattern_with_many_counts_passes(errors):
    pattern = "|".join(f"([0-9a-f]{{1,4}}:){{{count}}}(:[0-9a-f]{{4}}){{{8 - count}}}" for count in range(1, 8))
    assert errors(hot(p="1:2:3:4:5:6:7::abcd", constraints=[{"allowed_pattern": pattern}])) == []


TOO_MANY = {
    "YAML": "heat_template_version: 2021-04-16\ndescription: [" + "a," * 1000 + "]",
    "aliases": "heat_template_version: 2021-04-16\ndescription: [&a [" + "a," * 50 + "]" + ", *a" * 50 + "]",
    "merge keys": "a0: &a0 {k: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(20)),
    "JSON": hot(NUMBERS),
    "a JSON parameter": hot(p=json.dumps(NUMBERS), type="json"),
    "Fn::Select": cfn({"Fn::Select": [0, json.dumps(NUMBERS)]}),
    "loops": cfn(
        resources=loop("a", NUMBERS[:50], loop("b", NUMBERS[:50], {"r${a}x${b}": {"Type": "OS::Heat::None"}}))
    ),
}


@pytest.mark.parametrize("case", TOO_MANY)
def test_too_many_items(refusal, case):
    shown = refusal(TOO_MANY[case], replace(PATIENT, max_expanded_items=1000))
    assert ("more than 1000 items" in shown, "([limits] max_expanded_items)" in shown) == (True, True)


def test_marks_inside_texts_are_not_items(errors):
    assert errors(hot("[{,:" * 1000), Limits(max_expanded_items=1000)) == []


def test_nested_templates_share_the_limit_on_items(refusal):
    files = {f"{name}.yaml": hot(NUMBERS[:600]) for name in "ab"}
    text = hot(resources={name[0]: {"type": name} for name in files})
    assert "the nested templates have more than 1000 items" in refusal(
        text, Limits(max_expanded_items=1000), files=files
    )


def test_a_deep_json_parameter(refusal):
    shown = refusal(hot(p="[" * 101 + "]" * 101, type="json"))
    assert 'parameter "p": the value is nested more than 100 deep ([limits] max_nesting)' in shown


def test_checking_stops_after_a_thousand_errors(check):
    text = hot(resources={f"resource_{index}": value(read(f"resourse_{index}")) for index in range(3000)})
    with pytest.raises(TemplateError) as raised:
        check(text, PATIENT).raise_errors()
    assert raised.value.message.endswith("... and at least 901 more")


def test_a_long_name_is_cut_in_messages(errors):
    [message] = errors(hot({"if": [MEGA, 1, 2]}))
    assert (message[:30], len(message)) == ('there is no condition named "x', 4000)


def test_the_nearest_name_is_suggested():
    assert suggest("DataBse", ["data", "databases", "Database"]) == 'Did you mean "Database"?'


def test_large_legitimate_values_pass(output):
    assert len(output(hot({"get_file": "f"}), files={"f": MEGA * 16})) == Limits().max_file_size
    assert len(output(hot({"repeat": {"for_each": {"A": NUMBERS, "B": NUMBERS[:10]}, "template": ["A-B"]}}))) == 10_000
    assert output(hot({"filter": [list(range(1, 20_000)), list(range(20_000))]})) == [0]


def test_each_resource_earns_time(errors):
    resources = {f"r{index}": value({"list_join": ["-", [P, "a"]]}) for index in range(10_000)}
    assert errors(hot(resources=resources, p="name"), Limits(max_evaluation_time=0.5)) == []


@pytest.mark.parametrize(
    ("link", "setting"),
    [
        pytest.param(lambda last: [last, last], "max_value_size", id="doubles a list"),
        pytest.param(lambda last: {"list_join": ["", [last, last]]}, "max_value_size", id="doubles a text"),
        pytest.param(lambda last: [last], "max_nesting", id="deepens"),
    ],
)
def test_a_chain_of_resources_cannot_grow_a_value_without_end(start_engine, link, setting):
    engine = start_engine(settings=Settings(limits=Limits(max_value_size=10_000, max_nesting=20)))
    resources = {f"r{index}": value(link(read(f"r{index - 1}")) if index else "x") for index in range(60)}
    assert engine.create(hot(resources=resources)) == "CREATE_FAILED"
    assert f"([limits] {setting}) (template:" in engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"


def test_a_group_is_charged_before_its_members_are_made(engine):
    assert engine.create(hot(resources={"n": value(10_000), "g": group(read("n"), value(MEGA))})) == "CREATE_FAILED"
    assert "max_evaluated_size" in engine.reason()


def test_an_output_that_is_too_large_spoils_only_itself(engine):
    engine.create(hot([read("a")] * 1000, read("b"), resources={"a": value(MEGA), "b": value(1)}))
    outputs = engine.outputs()
    assert ("([limits] max_value_size) (template:" in outputs["o"], outputs["o1"]) == (True, 1)


def test_the_service_refuses_a_costly_output_and_goes_on(engine):
    with pytest.raises(HeatLikeError, match="max_value_size") as raised:
        engine.create(TOO_LARGE["str_replace"])
    assert (raised.value.kind, engine.create(hot(1))) == ("RequestLimitExceeded", "CREATE_COMPLETE")


@pytest.mark.parametrize("command", ["validate", "resolve"])
def test_the_offline_commands_refuse_too(cli, write, command):
    result = cli(command, write("t.yaml", TOO_LARGE["a shared parameter"]))
    assert (result.status, result.out, result.err.count("max_value_size")) == (1, "", 1)


def test_templates_that_multiply_one_another_are_refused_before_they_are_opened(errors, monkeypatch):
    files = {
        f"{level}.yaml": hot(resources={name: {"type": f"{level + 1}.yaml"} for name in "abcde"}) for level in range(8)
    }
    monkeypatch.setattr("heat_like.plan.tree.stacks.StackPlan.open_template", None)
    (message,) = errors(files["0.yaml"], files=files | {"8.yaml": hot()})
    assert "max_resources" in message


def test_environments_share_the_limit_on_items(check):
    files = {name: json.dumps({"parameter_defaults": {name: NUMBERS}}) for name in "ab"}
    with pytest.raises(TemplateError, match="the environments have more than 1500 items"):
        check(hot(), Limits(max_expanded_items=1500), files=files, environment_files=list(files))


def test_an_error_in_one_huge_line_names_its_path_and_quotes_nothing(check):
    template = json.loads(hot({"get_attr": ["gone", "a"]}, p=MEGA, hidden=True))
    (problem,) = check(template).errors
    assert problem.render().splitlines() == [
        'template:1:1: error: get_attr: there is no resource named "gone"',
        "  in outputs.o.value.get_attr[0]",
    ]
