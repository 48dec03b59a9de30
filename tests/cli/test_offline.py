import functools
import http.server
import json
import subprocess
import sys
import threading

import pytest
import yaml

from tests.support import aws, hot

SHOP = hot("""
    parameters:
      town: {type: string, default: Malmö}
      size: {type: number}
      password: {type: string, hidden: true, default: hunter2}
    conditions:
      north: {equals: [{get_param: town}, Malmö]}
      big: {equals: [{get_param: size}, 9]}
    resources:
      heater: {type: OS::Heat::None, condition: {not: north}}
      box:
        type: OS::Heat::Value
        properties:
          value:
            town: {if: [north, {get_param: town}, elsewhere]}
            size: {if: [big, L, {get_param: size}]}
            login: {list_join: [':', [me, {get_param: password}]]}
    outputs:
      o: {value: {get_attr: [box, value, {get_param: town}]}}
""")


def test_resolve_prints_what_the_static_pass_leaves(cli, write):
    result = cli("resolve", write("shop.yaml", SHOP))
    resolved = yaml.safe_load(result.out)
    assert (result.status, result.err, "hunter2" in result.out) == (0, "", False)
    assert resolved["conditions"] == {"north": True, "big": {"equals": [{"get_param": "size"}, 9]}}
    value = {"town": "Malmö", "size": {"if": ["big", "L", {"get_param": "size"}]}, "login": "******"}
    assert resolved["resources"] == {"box": {"type": "OS::Heat::Value", "properties": {"value": value}}}
    assert resolved["outputs"] == {"o": {"value": {"get_attr": ["box", "value", "Malmö"]}}}
    assert cli("validate", write("again.yaml", result.out)).status == 0


def test_resolve_of_cloudformation_is_a_template_too(cli, write):
    text = aws("""
        Parameters: {Town: {Type: String}}
        Resources: {Box: {Type: OS::Heat::None}}
        Outputs: {O: {Value: !Sub '${Town}-${Box.x}', Export: {Name: !Sub '${AWS::StackName}'}}}
    """)
    result = cli("resolve", write("t.yaml", text), "--parameter", "Town=a=b", "-f", "json")
    assert json.loads(result.out)["Outputs"]["O"]["Value"] == {
        "Fn::Join": ["", ["a=b", "-", {"Fn::GetAtt": ["Box", "x"]}]]
    }
    assert cli("validate", write("again.json", result.out)).status == 0


def test_an_ellipsis_at_the_very_end_is_kept(cli, write):
    result = cli("resolve", write("t.yaml", hot("outputs: {o: {value: Loading...}}")))
    assert result.out.endswith("value: Loading...\n")


def test_validate_goes_through_every_file(cli, write):
    result = cli("validate", write("bad.yaml", hot("resources: [a]")), "gone.yaml", write("good.yaml", SHOP))
    assert (result.status, result.out) == (1, "good.yaml: valid\n")
    assert result.err.startswith("bad.yaml:2:12: error: resources must be a map, not a list\n")
    assert result.err.endswith("error: cannot read gone.yaml: No such file or directory\n")


@pytest.mark.parametrize(
    "body",
    [
        "resources: {a: {type: OS::Nova::Future}}",
        "parameters: {a: {type: string, constraints: [{custom_constraint: nova.future}]}}",
        "outputs: {a: {value: 0644}}",
        "outputs: {a: {value: {get_param: gone}}}",
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_warning_is_an_error_with_strict(cli, write, body, is_nested):
    name = write("sub/t.yaml", hot(body.replace("type: string", "type: string, default: a")))
    if is_nested:
        name = write("top.yaml", hot("resources: {inner: {type: sub/t.yaml}}"))
    lenient, strict = cli("validate", name), cli("validate", name, "--strict")
    assert (lenient.status, strict.status) == (0, 1)
    assert lenient.err.startswith("sub/t.yaml:2:")
    assert lenient.err.replace("warning", "error") == strict.err


def test_names_are_relative_to_the_file_that_holds_them(cli, write):
    write("env/site.yaml", "resource_registry: {My::Part: ../parts/part.yaml, My::Unused: gone.yaml}")
    write("parts/part.yaml", hot("resources: {v: {type: OS::Heat::Value, properties: {value: {get_file: motd}}}}"))
    write("parts/motd", "hi")
    top = write("app/top.yaml", hot("resources: {a: {type: My::Part}, b: {type: ../parts/part.yaml}}"))
    assert cli("validate", top, "-e", "env/site.yaml", "--strict") == (0, "app/top.yaml: valid\n", "")


def test_a_missing_included_file_is_one_error(cli, write):
    result = cli(
        "validate", write("t.yaml", hot("resources: {v: {type: OS::Heat::Value, properties: {value: {get_file: x}}}}"))
    )
    assert (result.status, result.err.count('error: get_file: there is no file "x"')) == (1, 1)


def test_a_template_on_the_web_may_name_its_neighbours_but_no_local_file(cli, write, tmp_path):
    write("www/motd", "hi")
    write("www/good.yaml", hot("outputs: {o: {value: {get_file: motd}}}"))
    write("www/bad.yaml", hot(f"outputs: {{o: {{value: {{get_file: 'file://{tmp_path}/www/motd'}}}}}}"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "www")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        good, bad = (cli("resolve", f"http://127.0.0.1:{server.server_port}/{name}.yaml") for name in ("good", "bad"))
        server.shutdown()
    assert yaml.safe_load(good.out)["outputs"] == {"o": {"value": "hi"}}
    assert (bad.status, "cannot name a local one" in bad.err) == (1, True)


SAVED_AS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16 with CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "JSON": lambda text: (
        json.dumps(yaml.safe_load(text), default=str, indent="\t").encode() if ":" in text else text.encode()
    ),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(cli, write, save):
    texts = {
        "t.yaml": SHOP.replace("size: {type: number}", "size: {type: string}"),
        "e.yaml": "parameters:\n  town: Łódź\n",
    }
    texts["size.txt"] = "très\ngrand\n"
    results = []
    for encode in (str.encode, save):
        for name, text in texts.items():
            write(name, encode(text))
        results.append(cli("resolve", "t.yaml", "-e", "e.yaml", "--parameter-file", "size=size.txt"))
    assert results[0] == results[1]
    assert "Łódź" in results[0].out


def test_versions_and_functions_are_listed(cli):
    versions = json.loads(cli("template", "version", "list", "-f", "json").out)
    assert {
        "Version": "heat_template_version.2016-10-14",
        "Type": "hot",
        "Aliases": "heat_template_version.newton",
    } in versions
    assert [row["Type"] for row in versions] == ["cfn"] * 2 + ["hot"] * 11 + ["tosca"] * 5
    plain = cli("template", "function", "list", "newton", "-f", "value", "-c", "Functions").out.split()
    both = cli(
        "template", "function", "list", "heat_template_version.2016-10-14", "--with_conditions", "-f", "json"
    ).out
    assert {row["Functions"] for row in json.loads(both) if row["Description"]} - set(plain) == {
        "and",
        "equals",
        "not",
        "or",
    }
    unknown = cli("template", "function", "list", "2019")
    assert (unknown.status, "wallaby" in unknown.err) == (1, True)


def test_settings_come_from_a_file(cli, write):
    name = write("t.yaml", hot("resources: {a: {type: OS::Heat::None}, b: {type: OS::Heat::None}}"))
    assert (
        "more than 1 resources" in cli("validate", name, "--config-file", write("c", "[limits]\nmax_resources = 1")).err
    )
    for config in (write("c", "[limits]\nmax_resources = few"), "gone.conf"):
        assert "error: cannot read the configuration" in cli("--config-file", config, "validate", name).err


@pytest.mark.parametrize(("later", "status"), [("max_nesting = 50", 1), ("max_resources = 2", 0)])
def test_settings_before_and_after_the_command_both_count(cli, write, later, status):
    name = write("t.yaml", hot("resources: {a: {type: OS::Heat::None}, b: {type: OS::Heat::None}}"))
    first, second = write("first", "[limits]\nmax_resources = 1"), write("second", f"[limits]\n{later}")
    assert cli("--config-file", first, "validate", name, "--config-file", second).status == status


def test_validate_needs_no_database_and_no_heavy_import(write, tmp_path):
    script = "import sys; from heat_like.cli.main import main; main(['validate', 't.yaml']); print(*sys.modules)"
    write("t.yaml", SHOP)
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "valid" in modules
    assert not {"sqlalchemy", "oslo_messaging", "yaql", "falcon", "heat_like.template.cfn.versions"} & set(modules)
    assert not (tmp_path / "state").exists()
