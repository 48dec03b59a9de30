import pytest

from heat_like.template.problems import TemplateError
from tests.support import hot

PARAMETERS = "parameters: {site: {type: json, default: {hosts: [ash, elm], code: {get_param: site}}}}\n"


@pytest.fixture
def resolve(output):
    def run(snippet, version="2021-04-16"):
        return output(hot(f"{PARAMETERS}outputs: {{o: {{value: {snippet}}}}}", version), files={"motd": "hi"})

    return run


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        pytest.param("{get_param: [site, hosts, '-1']}", "elm", id="get_param follows a path"),
        pytest.param("{get_param: [site, hosts, 9]}", "", id="a dead end is empty text"),
        pytest.param("{get_param: [site, code]}", {"get_param": "site"}, id="results are not parsed again"),
        pytest.param("{get_param: OS::stack_name}", "stack", id="pseudo parameter"),
        pytest.param("{get_file: motd}", "hi", id="get_file"),
        pytest.param("{list_join: ['-', [a, null], null, [{z: 1, a: 2}]]}", 'a--{"a": 2, "z": 1}', id="list_join"),
        pytest.param(
            "{str_replace: {template: $a $ab, params: {$a: $ab, $ab: 2}}}", "$ab 2", id="longest key first, once"
        ),
        pytest.param(
            "{str_replace: {template: B N, params: {B: true, N: null}}}", "True ", id="scalars as Heat writes them"
        ),
        pytest.param("{str_replace_vstrict: {template: Z, params: {Z: 0}}}", "0", id="zero is not empty"),
        pytest.param("{str_split: [',', 'a,,c']}", ["a", "", "c"], id="keeps empty pieces"),
        pytest.param("{str_split: [',', 'a,b', '-1']}", "b", id="index may be text"),
        pytest.param("{str_split: [',', null]}", None, id="null passes through"),
        pytest.param("{digest: [MD5, café]}", "961f50f6282239d09e48f812c1ca7276", id="digest of Latin-1"),
        pytest.param("{digest: [md5, 大]}", "ab18e30c0dc4093ceeda8961fac3d1f4", id="digest beyond Latin-1"),
        pytest.param(
            "{make_url: {scheme: https, username: a, password: 'p@', host: '::1', port: 81,"
            " path: a b, query: {q: /x y}}}",
            "https://a:p%40@[::1]:81/a%20b?q=/x+y",
            id="make_url escapes",
        ),
        pytest.param(
            "{repeat: {for_each: {A: [x, y], B: [1]}, template: {kA: AB}}}", [{"kx": "x1"}, {"ky": "y1"}], id="repeat"
        ),
        pytest.param(
            "{repeat: {for_each: {A: [x, y], B: [1, 2]}, template: AB, permutations: false}}", ["x1", "y2"], id="rows"
        ),
        pytest.param("{map_merge: [{a: {x: 1}}, null, {a: {y: 2}}]}", {"a": {"y": 2}}, id="map_merge is shallow"),
        pytest.param("{map_replace: [{a: old}, {keys: {a: b}, values: {old: [1]}}]}", {"b": [1]}, id="map_replace"),
        pytest.param("{filter: [[null, '1'], [1, '1', null]]}", [1], id="filter"),
        pytest.param(
            "{list_concat_unique: [[b, {k: 1}], null, [a, b, {k: 1}]]}", ["b", {"k": 1}, "a"], id="keeps the first"
        ),
        pytest.param("{contains: [ell, hello]}", True, id="contains in text"),
        pytest.param("{yaql: {expression: $.data.hosts.len(), data: {get_param: site}}}", 2, id="yaql"),
        pytest.param("{yaql: {expression: 'dict(1 => set(2))'}}", {"1": [2]}, id="yaql gives JSON"),
        pytest.param(
            "{if: [{not: {equals: [1, '1']}}, a, {list_join: oops}]}", "a", id="a dead branch is not looked at"
        ),
        pytest.param("[a, {if: [false, b]}, {k: {if: [{or: [false, false]}, c]}}]", ["a", {}], id="a short if removes"),
    ],
)
def test_values(resolve, snippet, expected):
    assert resolve(snippet) == expected


@pytest.mark.parametrize(
    ("snippet", "message", "is_refused"),
    [
        ("{get_param: sight}", 'get_param: there is no parameter named "sight"', False),
        ("{list_join: [',']}", "list_join: it takes a list [delimiter, items, more items, ...], not a list of 1", True),
        ("{list_join: [',', [1]]}", "list_join: it cannot join 1, which is a whole number", False),
        ("{str_split: [',', a, 2]}", "str_split: there is no piece 2: the last is 0", False),
        ("{str_split: [',', 1.5]}", "str_split: text must be text or null, not a number", False),
        ("{str_replace: {template: a}}", "str_replace: it needs params", True),
        (
            "{str_replace_strict: {template: a, params: {b: c}}}",
            'str_replace_strict: the template does not hold ["b"]',
            False,
        ),
        ("{make_url: {port: 0}}", "make_url: the port 0 is not a number from 1 to 65535", True),
        ("{map_replace: [{a: 1, b: 2}, {keys: {a: b}}]}", 'map_replace: the new key "b" is taken', False),
        (
            "{yaql: {expression: sequence()}}",
            "yaql: a collection has more than 10000 items ([limits] yaql_iterators)",
            False,
        ),
        ("{str_replace: {template: a, params: [b]}}", "str_replace: params must be a map, not a list", True),
        ("{get_attr: [a, 1]}", "get_attr: an attribute's name must be text, not a whole number", True),
        ("{if: [phantom, a, b]}", 'there is no condition named "phantom"', True),
        ("{if: [{get_attr: [a, b]}, a, b]}", "get_attr: it cannot be used in a condition", True),
        ("{resource_facade: metadata}", "resource_facade: only a nested stack has a parent resource", False),
    ],
)
def test_faults(resolve, errors, snippet, message, is_refused):
    with pytest.raises(TemplateError) as raised:
        resolve(snippet)
    assert [problem.message for problem in raised.value.problems] == [message]
    assert errors(hot(f"outputs: {{o: {{value: {snippet}}}}}")) == [message] * is_refused


def test_a_newer_function_is_data_and_a_removed_one_is_refused(resolve):
    assert resolve("{digest: [md5, a]}", "2014-10-16") == {"digest": ["md5", "a"]}
    assert resolve("{'Fn::Join': ['', [a, {Ref: OS::project_id}]]}", "2013-05-23") == "ademo"
    with pytest.raises(TemplateError, match="Ref: version 2014-10-16 removed this function"):
        resolve("{Ref: site}", "2014-10-16")
