import pytest

from tests.support import hot


def template(declaration):
    return hot(f"parameters: {{p: {declaration}}}\noutputs: {{o: {{value: {{get_param: p}}}}}}")


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("string", True, "True"),
        ("number", "010", 10),
        ("number", "2.50", 2.5),
        ("boolean", "Off", False),
        ("comma_delimited_list", "a, b,", ["a", " b", ""]),
        ("comma_delimited_list", [1, "x,y"], ["1", "x,y"]),
        ("json", '{"a": null}', {"a": None}),
        ("json", "", ""),
    ],
)
def test_conversions(output, kind, given, expected):
    assert output(template(f"{{type: {kind}}}"), parameters={"p": given}) == expected


@pytest.mark.parametrize(
    ("kind", "constraint", "good", "bad"),
    [
        ("string", "length: {min: 2, max: 2}", "ñü", "a"),
        ("number", "range: {max: '2.5'}", 2.5, 3),
        ("number", "range: {min: 0}", 0, "nan"),
        ("number", "modulo: {step: 5, offset: 2}", -3, 3),
        ("string", "allowed_values: [80]", "80", "81"),
        ("comma_delimited_list", "allowed_values: [a, b]", "b,a", "a,c"),
        ("string", "allowed_pattern: 'x|xl'", "xl", "xll"),
        ("string", "custom_constraint: ip_addr", "2001:db8::1", "192.0.2.300"),
        ("string", "custom_constraint: net_cidr", "192.0.2.0/24", "192.0.2.0"),
        ("string", "custom_constraint: ip_or_cidr", "192.0.2.0", "host"),
        ("string", "custom_constraint: mac_addr", "02:00:00:aa:bb:cc", "02:00"),
        ("string", "custom_constraint: dns_name", "a.example.", "-a.example"),
        ("string", "custom_constraint: rel_dns_name", "a.example", "a.example."),
        ("string", "custom_constraint: dns_domain", "example.", "example"),
        ("string", "custom_constraint: iso_8601", "2030-01-02T03:04:05Z", "2030-13-01"),
        ("string", "custom_constraint: expiration", "9999-01-01", "2001-01-01"),
        ("string", "custom_constraint: timezone", "UTC", "Mars/Base"),
        ("string", "custom_constraint: json_string", "{}", "{"),
        ("string", "custom_constraint: cron_expression", "*/5 * * * *", "often"),
    ],
)
def test_constraints(errors, kind, constraint, good, bad):
    text = template(f"{{type: {kind}, constraints: [{{{constraint}}}]}}")
    assert errors(text, parameters={"p": good}) == []
    [message] = errors(text, parameters={"p": bad})
    assert message.startswith('parameter "p": ')


@pytest.mark.parametrize(
    ("declaration", "given", "kind"),
    [
        ("{type: string}", {}, "UserParameterMissing"),
        ("{type: string, default: a}", {"q": 1}, "UnknownUserParameter"),
        ("{type: integer}", {}, "InvalidSchemaError"),
        ("text", {}, "InvalidSchemaError"),
        ("{type: number, default: 9, constraints: [{range: {max: 5}}]}", {"p": 1}, "InvalidSchemaError"),
        ("{type: string, default: a, constraints: [{range: {max: 5}}]}", {}, "InvalidSchemaError"),
        ("{type: string, default: a, constraints: [{allowed_pattern: '[a-'}]}", {}, "InvalidSchemaError"),
        ("{type: json}", {"p": "a: 1"}, "StackValidationFailed"),
        ("{type: json}", {"p": '{"a": "\\ud800"}'}, "StackValidationFailed"),
        ("{type: string, default: a, constraints: [{custom_constraint: lucky}]}", {}, "StackValidationFailed"),
    ],
)
def test_one_fault_is_one_error_under_heats_name(check, declaration, given, kind):
    assert [problem.kind for problem in check(template(declaration), parameters=given).errors] == [kind]


def test_a_default_of_the_wrong_type_counts_only_if_it_is_used(check):
    text = template("{type: number, default: ''}")
    overridden = check(text, parameters={"p": 1})
    assert (len(overridden.errors), len(overridden.warnings), len(check(text).errors)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("strategy", "kind", "first", "second", "expected"),
    [
        ("overwrite", "json", "{a: 1}", "{b: 2}", {"b": 2}),
        ("merge", "string", "sun", "rise", "sunrise"),
        ("merge", "comma_delimited_list", "a,b", "[c]", ["a", "b", "c"]),
        ("merge", "number", "1", "2", 2),
        ("merge", "json", "{a: {x: 1}, k: 1}", '\'{"a": {"y": 2}}\'', {"a": {"y": 2}, "k": 1}),
        ("deep_merge", "json", "{a: {l: [1], z: 1}}", "{a: {l: [2], z: null}}", {"a": {"l": [1, 2], "z": 1}}),
    ],
)
@pytest.mark.parametrize("section", ["parameters", "parameter_defaults"])
def test_merge_strategies(output, section, strategy, kind, first, second, expected):
    files = {
        "a": f"parameter_merge_strategies: {{p: {strategy}}}\n{section}:\n  p: {first}",
        "b": f"{section}:\n  p: {second}",
    }
    assert output(template(f"{{type: {kind}}}"), files=files, environment_files=["a", "b"]) == expected


def test_precedence(output):
    text = template("{type: string, default: bad, constraints: [{length: {max: 1}}]}")
    defaults = {"parameter_defaults": {"p": "d"}}
    assert output(text, environment=defaults, parameters={"p": None}) == "d"
    assert output(text, environment=defaults | {"parameters": {"p": "e"}}) == "e"
    assert output(text, environment=defaults | {"parameters": {"p": "e"}}, parameters={"p": "r"}) == "r"
