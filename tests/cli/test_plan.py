import io
import json
import subprocess
import sys

import pytest

from tests.support import COMMAND, hot, serving

SHOP = hot("""
    parameters: {image: {type: string, default: v1}, word: {type: string, default: s3cret, hidden: true}}
    resources:
      disk: {type: OS::Heat::TestResource, properties: {update_replace_value: {get_param: image}}}
      note: {type: OS::Heat::Value, properties: {value: {get_param: word}}}
""")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def flags():
    return []


@pytest.fixture
def run(cli, write, flags):
    write("shop.yaml", SHOP)
    return lambda line: cli("stack", *line.split(), *flags)


@pytest.fixture
def shop(run):
    assert run("create shop -t shop.yaml --wait").status == 0
    return run


def test_the_text(run, write):
    def template(image, line, more):
        return hot(f"""
            resources:
              disk: {{type: OS::Heat::TestResource, properties: {{update_replace_value: {image}}}}}
              server: {{type: OS::Heat::RandomString, properties: {{salt: {{get_attr: [disk, output]}}}}}}
              "te\\e[2Jxt":
                type: OS::Heat::Value
                properties: {{value: {{lines: "a\\nb\\n{line}\\nd", long: {"x" * 300}{line}}}}}
              {more}
        """)

    write("old.yaml", template("v1", "c", "logs: {type: OS::Heat::None, deletion_policy: Retain}"))
    write("new.yaml", template("v2", "C", "cache: {type: OS::Heat::None}"))
    run("create shop -t old.yaml")
    long = "..." + "x" * 50
    assert run("plan shop -t new.yaml").out.splitlines() == [
        "The stack shop will be updated.",
        "",
        "-/+ disk         OS::Heat::TestResource  will be replaced",
        '      update_replace_value  "v1" -> "v2"  # forces replacement',
        "-/+ server       OS::Heat::RandomString  may be replaced",
        '      salt  "test_string" -> (known after apply)  # may force replacement',
        "  ~ te\\x1b[2Jxt  OS::Heat::Value         will be updated",
        "      value.lines",
        "          b",
        "        - c",
        "        + C",
        "          d",
        f'      value.long   {long}c" -> {long}C"',
        "  + cache        OS::Heat::None          will be created",
        "  < logs         OS::Heat::None          will be left in place",
        "",
        "Plan: 1 to create, 1 to update, 1 to replace, 0 to delete, 1 to retain; 1 may be replaced.",
    ]


@pytest.mark.parametrize(("variable", "is_coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals(run, monkeypatch, variable, is_coloured):
    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    monkeypatch.setenv("NO_COLOR", variable)
    monkeypatch.setenv("TERM", "xterm")
    run("plan shop -t shop.yaml")
    assert ("\x1b[32m  + disk" in terminal.getvalue()) == is_coloured


def test_exit_statuses(shop):
    expected = {
        "shop -t shop.yaml": 0,
        "shop --existing": 0,
        "shop --converge": 0,
        "shop --existing --parameter image=v2": 2,
        "other -t shop.yaml": 2,
        "other --existing": 1,
        "shop -t absent.yaml": 1,
        "shop": 1,
        "shop --existing --no-such-flag": 1,
    }
    assert {line: shop(f"plan {line} --detailed-exitcode").status for line in expected} == expected
    assert shop("plan shop --existing --parameter image=v2").status == 0
    shop("delete shop")
    assert shop("plan shop -t shop.yaml").out.startswith("The stack shop does not exist, and will be created.")


@pytest.mark.parametrize(
    ("more", "answer", "is_asked", "status"),
    [
        pytest.param("--parameter image=v2", "y\n", True, 0, id="yes"),
        pytest.param("--parameter image=v2", "\n", True, 1, id="no is the default"),
        pytest.param("--parameter image=v2", "", True, 1, id="so is the end of the input"),
        pytest.param("--parameter image=v2 -y", "", False, 0, id="told not to ask"),
        pytest.param("--parameter word=other", "", False, 0, id="nothing is destroyed"),
        pytest.param("--parameter image=v2 --no-replace", "y\n", False, 1, id="refused without a question"),
    ],
)
def test_a_terminal_is_asked(shop, monkeypatch, more, answer, is_asked, status):
    monkeypatch.setattr(sys, "stdin", Terminal(answer))
    result = shop(f"update shop --existing {more}")
    assert (result.status, "will be replaced" in result.err, "Update shop? [y/N]" in result.err) == (
        status,
        *[is_asked] * 2,
    )
    assert shop("show shop -f value -c stack_status").out == ("CREATE_COMPLETE\n" if status else "UPDATE_COMPLETE\n")


def test_a_yes_holds_only_for_what_was_shown(shop, write, monkeypatch):
    write("more.yaml", SHOP + "  late: {type: OS::Heat::None}\n")

    class Slow(Terminal):
        def readline(self):
            if not self.tell():
                subprocess.run([*COMMAND, "stack", "update", "shop", "-t", "more.yaml", "-y"], check=True)
            return super().readline()

    monkeypatch.setattr(sys, "stdin", Slow("y\nn\n"))
    result = shop("update shop -t shop.yaml --parameter image=v2")
    first, second = result.err.split("The stack has changed meanwhile")
    assert (result.status, "- late" in first, "- late" in second) == (1, False, True)
    assert "late" in shop("resource list shop").out


def test_without_a_terminal_no_plan_is_made(shop, monkeypatch):
    monkeypatch.delattr("heat_like.engine.forecasts.forecaster.Forecaster.forecast")
    assert shop("update shop --existing --parameter image=v2").status == 0


class TestOverRest:
    @pytest.fixture
    def flags(self, tmp_path):
        with serving(tmp_path / "server") as (_, url):
            yield ["--url", url]

    def test_plan_refusal_and_rename(self, shop, write):
        assert json.loads(shop("plan other -t shop.yaml -f json").out)["is_new"]
        hidden = {"old": "******", "new": "******", "is_unknown": False, "forces_replacement": False}
        plan = json.loads(shop("plan shop --existing --parameter word=other -f json").out)
        assert plan["resources"][0].pop("physical_resource_id").startswith("shop-note-")
        assert plan == {
            "stack_name": "shop",
            "is_new": False,
            "resources": [
                {
                    "path": ["note"],
                    "resource_type": "OS::Heat::Value",
                    "action": "update",
                    "is_certain": True,
                    "is_retained": False,
                    "has_unknown_content": False,
                    "causes": [],
                    "differences": [{"field": "properties.value", **hidden}],
                }
            ],
            "differences": [{"field": "parameters.word", **hidden}],
            "notes": [],
        }
        write("shop.yaml", SHOP.replace("disk:", "volume:"))
        assert "which would delete disk" in shop("update shop -t shop.yaml --no-replace").err
        assert shop("resource rename shop disk volume").status == 0
        assert shop("plan shop -t shop.yaml").out == "No changes to the stack shop.\n"
        assert shop("update shop -t shop.yaml --no-replace --wait").status == 0

    def test_a_server_that_is_taken_for_heat(self, shop, monkeypatch):
        monkeypatch.setattr("heat_like.remote.client.RestClient._is_ours", False)
        result = shop("plan shop --existing --parameter image=v2")
        assert result.out.splitlines()[2:4] == ["-/+ disk  OS::Heat::TestResource  will be replaced", ""]
        assert "this is Heat's preview" in result.err
        assert "Heat would ignore --no-replace" in shop("update shop --existing --no-replace").err
        assert "Heat renames no resource" in shop("resource rename shop disk volume").err
