"""The commands with the engine inside them."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from tests.cli.verbs import Verbs
from tests.support import running


@pytest.fixture
def flags():
    return []


class TestEmbedded(Verbs):
    def test_clearing_a_hook_finishes_what_was_interrupted(self, run):
        line = "stack create STACK -t shop.yaml --pre-create token"
        with running(*run.words(line), stderr=subprocess.PIPE) as process:
            next(line for line in process.stderr if "waits on its pre-create hook" in line)
            assert [wait["resource"] for wait in run.json("stack show STACK")["waiting"]] == ["token"]
            process.send_signal(signal.SIGINT)
            process.communicate()
        run.out("stack hook clear STACK token")
        assert run.status() == "CREATE_COMPLETE"

    def test_delete_lists_what_it_left(self, shop):
        physical_id = shop.json("stack resource show STACK token")["physical_resource_id"]
        left = shop.json("stack delete STACK --abandon token --abandon inner/sign")
        assert sorted(row["resource_name"] for row in left) == ["inner/sign", "token"]
        assert ["token", "OS::Heat::RandomString", physical_id] in [list(row.values()) for row in left]

    def test_an_export_replaces_a_file_that_others_can_read(self, shop, write):
        os.chmod(write("data.json", "old"), 0o644)
        os.symlink("data.json", "link.json")
        shop.out("stack export STACK --output-file link.json")
        data = Path("data.json")
        assert (data.stat().st_mode & 0o777, json.loads(data.read_text())["name"]) == (0o600, shop.name)

    def test_printed_yaml_can_be_adopted(self, shop, write):
        token, printed = shop.output("token"), shop.out("stack abandon STACK -f yaml")
        assert yaml.safe_load(printed)["name"] == shop.name
        shop.out(f"stack adopt STACK --adopt-file {write('data.yaml', printed)}")
        assert shop.output("token") == token

    def test_nothing_is_abandoned_if_the_data_has_nowhere_to_go(self, shop):
        for target in ("gone/data.json", "parts", "''", "shop.yaml/data.json"):
            result = shop(f"stack abandon STACK --output-file {target}")
            assert (result.status, result.err.startswith("error: cannot write")) == (1, True)
        assert (shop("stack abandon STACK -c name").status, shop.status()) == (2, "CREATE_COMPLETE")

    def test_nothing_is_abandoned_to_a_closed_output(self, shop, monkeypatch):
        with monkeypatch.context() as closed:
            closed.setattr(sys, "stdout", None)
            assert shop("stack abandon STACK").status == 2
        assert shop.status() == "CREATE_COMPLETE"

    def test_the_data_outlives_a_failed_write(self, shop, tmp_path, monkeypatch):
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        result = shop("stack abandon STACK --output-file /dev/full")
        [spare] = tmp_path.glob("stack-*.json")
        assert (result.status, str(spare) in result.err, json.loads(spare.read_text())["name"]) == (1, True, shop.name)

    @pytest.mark.parametrize(("kind", "spares"), [("Forbidden", 0), ("Unavailable", 1)])
    def test_a_copy_stays_only_if_the_stack_may_have_gone(self, shop, write, monkeypatch, kind, spares):
        def refuse(self, stack):
            raise HeatLikeError("no", kind)

        monkeypatch.setattr(Client, "abandon_stack", refuse)
        assert shop(f"stack abandon STACK --output-file {write('data.json', 'old')}").status == 1
        assert (Path("data.json").read_text(), len(list(Path().glob("stack-*")))) == ("old", spares)


@pytest.mark.parametrize(
    ("line", "content", "expected"),
    [
        ("stack adopt s --adopt-file", '{"name": "s",\n "x": "s3cret" "y"}', "given:2:16: error: not valid JSON"),
        ("stack adopt s --adopt-file", "[s3cret]", "given:1:1: error: an adopt file must be a map"),
        ("stack adopt s --adopt-file", "", 'error: given has no map "template"'),
        ("stack resource signal s r --data-file", "{\n'a': 's3cret'}", "given:2:1: error: not valid JSON"),
        ("stack resource signal s r --data-file", "[" * 200 + "]" * 200, "error: given is nested more than"),
        ("software config create c --definition-file", "input: []", "given:1:1: error: "),
        ("software config create c --definition-file", "options: {}\ninputs: port", 'given:2:9: error: "inputs" must'),
        ("software config create c --definition-file", "outputs: [port]", "given:1:11: error: each of the outputs"),
    ],
)
def test_a_fault_in_a_given_file_is_located(cli, write, line, content, expected):
    result = cli(*line.split(), write("given", content))
    assert (result.status, result.err[: len(expected)], "s3cret" in result.err) == (1, expected, False)


@pytest.mark.parametrize(
    "line",
    [
        "stack delete a b --abandon r",
        "stack resource signal s r --data {} --data-file f",
        "stack hook clear s",
        "software deployment create d --server s --signal-transport ZAQAR_SIGNAL",
        "software deployment output show d",
        "resource type list --filter version=1",
        "tosca run backup --transport-url rabbit://127.0.0.1:1",
        "--url http://127.0.0.1:1/v1/demo validate t.yaml",
        "--url http://127.0.0.1:1/v1/demo stack list --state-dir here",
    ],
)
def test_misuse(cli, line):
    assert cli(*line.split()).status == 2


def test_types_are_listed_without_a_store(cli, tmp_path):
    assert "Local::File" in cli("resource", "type", "list", "-f", "value").out.split()
    assert not (tmp_path / "state").exists()


def test_a_long_log_is_cut_to_its_end(cli, engine, monkeypatch):
    monkeypatch.setenv("OS_DEFAULT__DEFAULT_PROJECT", "demo")
    client = engine.client
    deployment = client.create_deployment({"config_id": client.create_config({"name": "c"})["id"], "server_id": "s"})
    client.update_deployment(deployment["id"], {"output_values": {"deploy_stdout": "first\n" + "more\n" * 10, "n": 1}})
    show = ("software", "deployment", "output", "show", deployment["id"])
    assert ["first" in cli(*show, "--all", *flags).out for flags in ([], ["--long"])] == [False, True]
    assert cli(*show, "n").out == "output_value: 1\n"
