import pytest

from heat_like.settings import Limits
from heat_like.template.loading.document import decode, load_map
from heat_like.template.problems import TemplateError

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


def load(text, **options):
    return load_map(text, "t.yaml", Limits(), "a template", **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("v: [0644, 22:30, NO, 1e3, 1.10]", [420, 1350, False, "1e3", 1.1], id="YAML 1.1 scalars"),
        pytest.param("v: 2030-13-45", "2030-13-45", id="dates stay text"),
        pytest.param("v: {on: 1, 2: b, null: c}", {"true": 1, "2": "b", "null": "c"}, id="keys become text"),
        pytest.param("b: &b {x: 1, y: 1}\nv: {x: 2, <<: [{y: 3}, *b]}", {"x": 2, "y": 3}, id="merge keys"),
        pytest.param("v: [<<, =]", ["<<", "="], id="merge and value signs are text as values"),
        pytest.param("v: !!str 0644", "0644", id="standard tag"),
        pytest.param(
            "v: !If [!Ref A, !GetAtt B.C]", {"Fn::If": [{"Ref": "A"}, {"Fn::GetAtt": "B.C"}]}, id="short tags"
        ),
        pytest.param('{\n\t"v": ["\\ud83d\\ude00", 1e3]}', ["😀", 1000.0], id="JSON is read as JSON"),
        pytest.param("{v: 1}", 1, id="a flow map is not JSON"),
        pytest.param("\ufeffv: |\r\n  a\r\n", "a\n", id="byte order mark and CRLF"),
    ],
)
def test_values(text, expected):
    assert load(text).data["v"] == expected


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("a:\n\tb: 1", "t.yaml:2:1: error: not valid YAML"),
        ('{"a": 1\n "b": 2}', "t.yaml:2:2: error: not valid JSON"),
        ("a: *nowhere", "t.yaml:1:4: error: the alias *nowhere has no anchor"),
        ("a: &x [*x]", "t.yaml:1:8: error: the alias *x contains itself"),
        ("a: 1\n---\nb: 2", "t.yaml:2:1: error: a second YAML document"),
        ("- a", "t.yaml:1:1: error: a template must be a map of sections, not a list"),
        ("a: !!python/tuple [1]", "t.yaml:1:4: error: there is no YAML tag !!python/tuple"),
        ("a: é\nb: \a", "t.yaml:2:4: error: YAML forbids the character U+0007"),
        ("a: .nan", "t.yaml:1:4: error: a template cannot hold an infinite or undefined number"),
        ("a: {{ name }}", "t.yaml:1:5: error: a key cannot be a map"),
        ("a: !!int x", "t.yaml:1:4: error: this is not a valid int"),
        ('{"a": "\\ud800"}', "t.yaml:1:1: error: the text holds half of a surrogate pair"),
    ],
)
def test_faults_are_located(text, start):
    with pytest.raises(TemplateError) as raised:
        load(text)
    assert raised.value.message.startswith(start)


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        pytest.param(LAUGHS, "max_expanded_items", id="aliases of aliases"),
        pytest.param(f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "max_expanded_items", id="aliases of a long text"),
        pytest.param("a: " + "[" * 100_000, "max_nesting", id="deep YAML"),
        pytest.param('{"a": ' + "[" * 100_000, "max_nesting", id="deep JSON"),
        pytest.param("#" * (16 * 2**20 + 1), "max_file_size", id="long file"),
    ],
)
def test_a_refusal_names_the_limit(text, setting):
    with pytest.raises(TemplateError, match=setting):
        load(text)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: 1\na: 2", 1, "duplicate"),
        ('{"a": 1,\n "a": 2}', 1, "duplicate"),
        ("a: 0\nb: '0644'\nc: 0644", 2, "leading zero"),
        ("a: 22:30", 0, "base 60"),
    ],
)
def test_silent_changes_are_warned_of(text, line, words):
    [warning] = load(text).warnings
    assert warning.span.line == line
    assert words in warning.message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_encodings(encoding):
    assert decode("a: café".encode(encoding), "t.yaml") == "a: café"


def test_a_legacy_encoding_is_named_with_its_line():
    with pytest.raises(TemplateError, match=r"t.yaml:2:7: error: this file is not valid UTF-8"):
        decode("a: 1\nb: café".encode("cp1252"), "t.yaml")


@pytest.mark.parametrize("value", ["*hunter2", "!hunter2 x", '"hunter2', "hunter2: x: y", "[hunter2"])
def test_a_broken_environment_does_not_show_its_values(value):
    with pytest.raises(TemplateError) as raised:
        load(f"parameters:\n  password: {value}", holds_values=True)
    assert "hunter2" not in raised.value.message


def test_a_no_break_space_is_pointed_out():
    with pytest.raises(TemplateError, match="no-break space"):
        load("a: 1\nb:\xa02: 3: 4")
