import json
import zipfile

import pytest

from heat_like.template.findings import RULES
from tests.support import hot, tosca

SHOP = hot("""
    parameters:
      spare: {type: string, default: a}
    resources:
      database: {type: OS::Heat::None}
      url: {type: OS::Heat::Value, properties: {value: {get_attr: [databse, address]}}}
""")
SPARE = hot("parameters:\n  spare: {type: string, default: a}")


@pytest.fixture
def findings(cli):
    def run(*arguments):
        result = cli("validate", "-f", "json", *arguments)
        report = json.loads(result.out)
        assert (result.err, result.status) == ("", 0 if report["valid"] else 1)
        assert {finding["rule"] for finding in report["findings"]} <= set(RULES)
        return [(one["severity"], one["rule"], one["file"], one["line"]) for one in report["findings"]]

    return run


@pytest.fixture
def results(cli):
    def run(*arguments):
        (only,) = json.loads(cli("validate", "-f", "sarif", *arguments).out)["runs"]
        rules = only["tool"]["driver"]["rules"]
        assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in only["results"])
        return only["results"]

    return run


def test_json_is_one_document_for_all_files(cli, write):
    result = cli("validate", "-f", "json", write("shop.yaml", SHOP), write("good.yaml", hot("")))
    place = {"file": "shop.yaml", "line": 3, "column": 3, "end_line": 3, "end_column": 8, "path": "parameters.spare"}
    warning = {"severity": "warning", "rule": "unused-parameter", "message": 'the parameter "spare" is never used'}
    error = {
        "severity": "error",
        "rule": "unknown-name",
        "message": 'get_attr: there is no resource named "databse"',
        "hint": 'Did you mean "database"?',
        "file": "shop.yaml",
        "line": 6,
        "column": 64,
        "end_line": 6,
        "end_column": 71,
        "path": "resources.url.properties.value.get_attr[0]",
    }
    assert (result.status, result.err) == (1, "")
    assert json.loads(result.out) == {
        "valid": False,
        "files": [{"file": "shop.yaml", "status": "invalid"}, {"file": "good.yaml", "status": "valid"}],
        "findings": [warning | place | {"hint": ""}, error],
    }


@pytest.mark.parametrize(
    ("arguments", "rule", "file", "line"),
    [
        ("gone.yaml", "unreadable-file", "gone.yaml", None),
        ("broken.yaml", "malformed-file", "broken.yaml", 2),
        ("latin.yaml", "malformed-file", "latin.yaml", 1),
        ("future.yaml", "unknown-version", "future.yaml", 1),
        ("parent.yaml", "unknown-version", "future.yaml", 1),
        ("good.yaml -e gone.yaml", "unreadable-file", "gone.yaml", None),
        ("good.yaml good.yaml -e broken.yaml", "malformed-file", "broken.yaml", 2),
        ("good.yaml --parameter-file a=gone.txt", "unreadable-file", "gone.txt", None),
        ("good.yaml --parameter a=1", "unknown-name", "good.yaml", None),
        ("good.yaml --provider nobody", "invalid", "good.yaml", None),
        ("good.yaml --config-file gone.conf", "unreadable-file", "gone.conf", None),
    ],
)
def test_whatever_goes_wrong_is_a_finding(findings, results, write, arguments, rule, file, line):
    write("good.yaml", hot(""))
    write("broken.yaml", "a: b\n\tc: d")
    write("latin.yaml", "description: Malmö".encode("latin-1"))
    write("future.yaml", hot("", "2999-01-01"))
    write("parent.yaml", hot("resources: {a: {type: future.yaml}}"))
    assert findings(*arguments.split()) == [("error", rule, file, line)]
    (result,) = results(*arguments.split())
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (file, line or 1)


@pytest.mark.parametrize(
    ("comment", "flags", "severities"),
    [
        ("", "", ["warning"]),
        ("", "--strict", ["error"]),
        ("", "--strict --ignore duplicate-key,unused-parameter", []),
        ("", "--ignore duplicate-key", ["warning"]),
        ("  # heat-like: ignore duplicate-key, unused-parameter", "--strict", []),
        ("  # heat-like: ignore duplicate-key", "", ["warning"]),
        ("\n# heat-like: ignore unused-parameter", "", ["warning"]),
    ],
)
def test_a_warning_is_raised_or_switched_off(findings, write, comment, flags, severities):
    found = findings(write("t.yaml", SPARE + comment), *flags.split())
    assert found == [(severity, "unused-parameter", "t.yaml", 3) for severity in severities]


def test_an_error_cannot_be_switched_off(findings, write):
    name = write("t.yaml", SHOP.rstrip() + " # heat-like: ignore unknown-name")
    assert findings(name, "--ignore", "unknown-name,unused-parameter") == [("error", "unknown-name", "t.yaml", 6)]


def test_a_misspelt_rule_is_refused(cli, write):
    result = cli("validate", write("t.yaml", SPARE), "--ignore", "unused-parameters")
    assert (result.status, 'Did you mean "unused-parameter"?' in result.err) == (2, True)


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
@pytest.mark.parametrize(
    "environment", ["parameters: {key: hunter2}", "parameters: {key: hunter2, [}", "parameters: {key: *hunter2}"]
)
def test_hidden_values_are_in_no_report(cli, write, form, environment):
    name = write("t.yaml", hot("parameters: {key: {type: number, hidden: true, default: hunter2}}"))
    result = cli("validate", "-f", form, name, "-e", write("env.yaml", environment))
    assert (result.status, "hunter2" in result.out + result.err) == (1, False)


def test_sarif_names_files_from_the_top_of_the_repository(results, write, monkeypatch):
    write(".git/HEAD", "")
    write("my stacks/å#1.yaml", SPARE)
    monkeypatch.chdir("my stacks")
    location = {
        "physicalLocation": {
            "artifactLocation": {"uri": "my%20stacks/%C3%A5%231.yaml", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": 3, "startColumn": 3, "endLine": 3, "endColumn": 8},
        },
        "logicalLocations": [{"fullyQualifiedName": "parameters.spare"}],
    }
    message = {"text": 'the parameter "spare" is never used'}
    assert results("å#1.yaml") == [
        {"ruleId": "unused-parameter", "ruleIndex": 0, "level": "warning", "message": message, "locations": [location]}
    ]


def test_sarif_puts_a_finding_inside_a_zip_on_the_zip_and_keeps_text_as_text(results):
    with zipfile.ZipFile("app.csar", "w") as archive:
        archive.writestr("service.yaml", tosca("topology_template: {inputs: {'[{0}](x)': {type: string}}}"))
    (result,) = results("app.csar")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app.csar"
    assert result["message"]["text"] == 'app.csar/service.yaml:2:30: the input "[{{0}}] (x)" is never used'


@pytest.mark.parametrize(
    ("inside", "typed", "shown"),
    [(".", "app", "app/"), (".", "app/", "app/"), ("app", ".", ""), ("app", "./", ""), ("app/lib", "..", "../")],
)
def test_a_folders_files_are_named_as_it_was_typed(findings, write, monkeypatch, inside, typed, shown):
    write("app/service.yaml", tosca("topology_template: {inputs: {spare: {type: string}}}"))
    write("app/lib/notes", "")
    monkeypatch.chdir(inside)
    assert findings(typed) == [("warning", "unused-parameter", f"{shown}service.yaml", 2)]


def test_text_tells_once_of_a_place_that_several_files_lead_to(cli, write):
    child, parent = write("child.yaml", SPARE), write("parent.yaml", hot("resources: {a: {type: child.yaml}}"))
    result = cli("validate", "--strict", parent, child)
    assert (result.status, result.out, result.err.count("error: ")) == (1, "", 1)
    assert result.err.startswith('child.yaml:3:3: error: the parameter "spare" is never used [unused-parameter]\n')
