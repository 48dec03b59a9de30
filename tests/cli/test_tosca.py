import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import running, wait_for

SERVICE = """\
tosca_definitions_version: tosca_simple_yaml_1_3
metadata: {template_name: shop, template_version: "1.10"}
interface_types:
  Care: {derived_from: tosca.interfaces.Root, operations: {grow: {description: More.}}}
capability_types:
  Port: {derived_from: tosca.capabilities.Root, properties: {number: {type: integer, default: 1}}}
node_types:
  Part:
    derived_from: tosca.nodes.Root
    properties: {size: {type: integer, default: 1}}
    attributes: {ticket: {type: string, default: none}}
    capabilities: {port: {type: Port}}
    interfaces:
      Standard:
        inputs:
          who: {type: string, default: {get_attribute: [SELF, tosca_name]}}
        operations: {create: create.sh, delete: delete.sh}
      Care:
        type: Care
        inputs:
          who: {type: string, default: {get_attribute: [SELF, tosca_name]}}
        operations: {grow: grow.sh}
  Bigger: {derived_from: Part}
topology_template:
  inputs:
    size: {type: integer, default: 1}
  node_templates:
    db: {type: Part, properties: {size: {get_input: size}}}
    app: {type: Part, requirements: [{dependency: db}]}
  policies:
    - busy:
        type: tosca.policies.Scaling
        targets: [app]
        triggers: {more: {event: load, action: [{call_operation: Care.grow}]}}
  workflows:
    feed: {steps: {one: {target: db, activities: [{call_operation: Care.grow}]}}}
  outputs:
    size: {description: Größe, value: {get_input: size}}
    ticket: {value: {get_attribute: [db, ticket]}}
"""
# A file named after an operation makes it fail, or hang.
SCRIPT = """\
echo "$who {name}${{notification:+ $notification}}" >> '{folder}/trace'
printf 'said \\033[31m%s\\n' "$who"
while [ -e "{folder}/hang-$who-{name}" ]; do sleep 0.02; done
[ ! -e "{folder}/fail-$who-{name}" ]
"""
DEPLOYED, UNDEPLOYED = ["db create", "app create"], ["app delete", "db delete"]


class Tosca:
    def __init__(self, cli, folder):
        self._cli, self._trace = cli, folder / "trace"

    def __call__(self, *arguments):
        return self._cli("tosca", *arguments)

    def ran(self, *arguments, status=0):
        """The operations that a command runs."""
        self._trace.write_text("")
        self.last = self(*arguments)
        assert self.last.status == status, self.last
        return self.trace

    def json(self, *arguments):
        result = self(*arguments, "-f", "json")
        assert result.status == 0, result
        return json.loads(result.out)

    @property
    def trace(self):
        return self._trace.read_text().splitlines() if self._trace.exists() else []

    @property
    def status(self):
        return self.json("info")["status"]


@pytest.fixture
def tosca(cli, write, tmp_path):
    write("service.yaml", SERVICE), write("in.yaml", "size: 2")
    for name in ("create", "delete", "grow"):
        write(f"{name}.sh", SCRIPT.format(name=name, folder=tmp_path))
    return Tosca(cli, tmp_path)


@pytest.fixture
def deployed(tosca):
    assert tosca.ran("deploy", "service.yaml") == DEPLOYED
    return tosca


@pytest.fixture
def failed(tosca):
    Path("fail-app-create").touch()
    assert tosca.ran("deploy", "-i", "in.yaml", "service.yaml", status=1) == DEPLOYED
    os.remove("fail-app-create")
    return tosca


def edit(name, old, new, into=None):
    text = Path(name).read_text()
    assert old in text
    Path(into or name).write_text(text.replace(old, new))
    return into or name


class TestValidate:
    def test_a_valid_template(self, tosca):
        assert tosca("validate", "service.yaml") == (0, "Validating TOSCA CSAR or service template...\nDone.\n", "")
        assert tosca("validate").status == 0
        assert not os.path.exists(".opera")

    def test_a_bad_input_is_shown_at_its_line(self, tosca, write):
        result = tosca("validate", "-i", write("bad.yaml", "\nsize: big"), "service.yaml")
        assert (result.status, result.err.startswith("bad.yaml:2:"), "Done" in result.out) == (1, True, False)

    @pytest.mark.parametrize("command", ["validate", "deploy"])
    def test_another_language_is_refused(self, tosca, write, command):
        result = tosca(command, write("hot.yaml", "heat_template_version: rocky"))
        assert (result.status, "hot.yaml is not a TOSCA service template" in result.err) == (1, True)

    def test_executors(self, tosca, write):
        write("create.yaml", "- hosts: all\n  tusks: []\n")
        edit("service.yaml", "create.sh", "create.yaml")
        assert tosca("validate", "service.yaml").status == 0
        result = tosca("validate", "-e", "service.yaml")
        assert (result.status, result.err.startswith("service.yaml:"), "tusks" in result.err) == (1, True, True)

    def test_it_imports_no_engine(self, tosca):
        script = "import sys; from heat_like.cli.main import main; print(main(), *sys.modules)"
        printed = subprocess.check_output(
            [sys.executable, "-c", script, "tosca", "validate", "service.yaml"], text=True
        )
        status, *modules = printed.splitlines()[-1].split()
        assert (status, {"sqlalchemy", "heat_like.engine", "shtab", "ansible"} & set(modules)) == ("0", set())


class TestLifecycle:
    def test_deploy_and_undeploy(self, deployed):
        assert deployed.last.out.splitlines() == [
            "[Worker_0]   Deploying db_0",
            "[Worker_0]     Executing create on db_0",
            "[Worker_0]   Deployment of db_0 complete",
            "[Worker_0]   Deploying app_0",
            "[Worker_0]     Executing create on app_0",
            "[Worker_0]   Deployment of app_0 complete",
        ]
        assert deployed("deploy") == (0, "All instances have already been deployed.\n", "")
        assert (deployed.ran("undeploy"), deployed.last.err) == (UNDEPLOYED, "")
        assert deployed.last.out.splitlines()[:3] == [
            "[Worker_0]   Undeploying app_0",
            "[Worker_0]     Executing delete on app_0",
            "[Worker_0]   Undeployment of app_0 complete",
        ]
        assert deployed("undeploy") == (0, "All instances have already been undeployed.\n", "")

    def test_verbose_shows_output_that_cannot_steer_the_terminal(self, tosca):
        printed = tosca("deploy", "-v", "service.yaml").out
        assert ("said " in printed, "\x1b" in printed) == (True, False)

    def test_the_last_template_and_inputs_are_remembered(self, tosca):
        tosca.ran("deploy", "-i", "in.yaml", "service.yaml"), tosca.ran("undeploy")
        assert (tosca.status, tosca.json("outputs")["size"]["value"]) == ("undeployed", 2)
        assert (tosca.ran("deploy"), tosca.json("info")["inputs"]) == (DEPLOYED, {"size": 2})
        tosca.ran("deploy", "-c", "-f", edit("service.yaml", "size", "width", "other.yaml"))
        assert tosca.json("info")["inputs"] == {}

    @pytest.mark.parametrize(
        ("arguments", "status", "said"),
        [
            (["undeploy"], 0, "Nothing is deployed in .opera."),
            (["notify", "-e", "load"], 0, "Nothing is deployed"),
            (["outputs"], 0, "{}"),
            (["info"], 0, "status: null"),
            (["update", "service.yaml"], 1, "Nothing is deployed"),
            (["diff", "service.yaml"], 1, "Nothing is deployed"),
            (["run", "feed"], 1, "Nothing is deployed"),
            (["update"], 1, "give the service template"),
            (["diff"], 1, "give the service template"),
            (["info", "-p", "typo"], 1, "there is no state folder typo"),
            (["info", "gone.zip"], 1, "there is no gone.zip"),
            (["deploy", "-w", "0", "service.yaml"], 1, "--workers must be at least 1"),
            (["deploy", "gone.yaml"], 2, "gone.yaml"),
            (["deploy", "-r", "-c"], 2, "not allowed with"),
        ],
    )
    def test_in_an_empty_folder(self, tosca, arguments, status, said):
        result = tosca(*arguments)
        assert (result.status, said in result.out + result.err, os.path.exists(".opera")) == (status, True, False)

    def test_a_failure_says_what_failed_and_how_to_go_on(self, failed):
        for part in ("app", "create", "said", "heat-like tosca deploy --resume"):
            assert part in failed.last.err
        assert failed.status == "error"
        for command in ("deploy", "undeploy"):
            assert (failed.ran(command), "--resume" in failed.last.out) == ([], True)

    def test_each_node_that_fails_is_named_once(self, tosca):
        Path("fail-app-create").touch(), Path("fail-db-create").touch()
        edit("service.yaml", ", requirements: [{dependency: db}]", "")
        result = tosca("deploy", "-w", "2", "service.yaml")
        assert [result.err.count(f"Standard.create on {node}_0") for node in ("app", "db")] == [1, 1]
        assert "[Worker_1]   Deploying" in result.out

    def test_a_failed_undeploy_can_be_turned_back(self, deployed):
        Path("fail-db-delete").touch()
        deployed.ran("undeploy", status=1), os.remove("fail-db-delete")
        assert (deployed.ran("deploy", "-r", "-f")[-2:], deployed.status) == (DEPLOYED, "deployed")

    @pytest.mark.parametrize(
        ("typed", "status", "ran"),
        [("what\nNo\n", 0, []), ("\n", 0, ["app create"]), ("", 1, [])],
        ids=["no", "an empty line is a yes", "no answer"],
    )
    def test_resume_asks(self, failed, monkeypatch, typed, status, ran):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert failed.ran("deploy", "-r", status=status) == ran
        assert failed.json("info")["inputs"] == {"size": 2}

    def test_a_clean_start_with_a_bad_template_forgets_nothing(self, deployed):
        broken = edit("service.yaml", "dependency: db", "dependency: gone", "broken.yaml")
        assert deployed.ran("deploy", "-c", "-f", broken, status=1) == []
        assert deployed.ran("undeploy") == UNDEPLOYED

    def test_a_mended_script_is_used(self, deployed):
        Path("fail-db-delete").touch()
        assert deployed.ran("undeploy", status=1) == UNDEPLOYED
        edit("delete.sh", "fail-", "never-")
        assert (deployed.ran("undeploy", "-r", "-f"), deployed.status) == (["db delete"], "undeployed")

    @pytest.mark.parametrize(
        "spoil",
        [
            pytest.param(lambda: os.remove("service.yaml"), id="template gone"),
            pytest.param(lambda: os.remove("delete.sh"), id="script gone"),
            pytest.param(lambda: edit("service.yaml", "type: Part", "type: Gone"), id="template invalid"),
        ],
    )
    def test_the_stored_copy_stands_in(self, deployed, spoil):
        spoil()
        assert (deployed.ran("undeploy"), "the stored copy is used" in deployed.last.err) == (UNDEPLOYED, True)

    def test_a_copied_project_uses_its_own_files(self, deployed, tmp_path, monkeypatch):
        shutil.copytree(tmp_path, "copy", ignore=shutil.ignore_patterns("copy"))
        monkeypatch.chdir("copy")
        edit("delete.sh", "$who delete", "$who anew")
        assert deployed.ran("undeploy") == ["app anew", "db anew"]

    def test_a_zip_is_not_needed_again(self, tosca, tmp_path):
        tosca("package", "-o", "app", "."), os.remove("service.yaml")
        assert tosca.ran("deploy", "-p", "new/state", "app.zip") == DEPLOYED
        os.remove("app.zip")
        info = tosca.json("info", "-p", "new/state")
        assert (info["content_root"], info["csar_valid"]) == (f"{tmp_path}/app.zip", True)
        assert tosca.ran("undeploy", "-p", "new/state") == UNDEPLOYED
        assert tosca.ran("deploy", "-p", "new/state") == DEPLOYED

    def test_a_failed_update_is_resumed_as_an_update(self, deployed):
        Path("fail-app-delete").touch()
        assert deployed.ran("update", "-i", "in.yaml", "service.yaml", status=1) == ["app delete"]
        os.remove("fail-app-delete")
        assert deployed.ran("deploy", "-r", "-f") == UNDEPLOYED + DEPLOYED
        assert deployed.json("diff", "-i", "in.yaml", "service.yaml") == {}

    def test_an_update_after_an_undeploy_deploys(self, deployed):
        deployed.ran("undeploy")
        assert deployed.ran("update", "service.yaml") == DEPLOYED


class TestInterruptions:
    @pytest.fixture
    def hanging(self, tosca):
        Path("hang-app-create").touch()
        with running("tosca", "deploy", "service.yaml", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            try:
                wait_for(lambda: tosca.trace == DEPLOYED)
                yield process
            finally:
                Path("hang-app-create").unlink(missing_ok=True)

    def test_others_may_look_but_not_change(self, tosca, hanging):
        refused = tosca("undeploy")
        assert (tosca.status, refused.status, "another command is working" in refused.err) == ("deploying", 1, True)
        hanging.send_signal(signal.SIGINT)
        assert ("heat-like tosca deploy --resume" in hanging.stderr.read(), hanging.wait()) == (True, 1)

    @pytest.mark.parametrize(
        ("arguments", "status", "creates_of_db"),
        [(["deploy"], "deployed", 0), (["deploy", "-c", "-f"], "deployed", 1), (["undeploy"], "undeployed", 0)],
    )
    def test_after_a_kill(self, tosca, hanging, arguments, status, creates_of_db):
        hanging.kill(), hanging.wait(), os.remove("hang-app-create")
        assert (tosca.ran(*arguments).count("db create"), tosca.status) == (creates_of_db, status)


class TestTasks:
    def test_a_notify_that_was_killed_does_not_block_the_next(self, deployed):
        Path("hang-app-grow").touch()
        try:
            with running("tosca", "notify", "-e", "load", stdout=subprocess.DEVNULL):
                wait_for(lambda: "app grow" in deployed.trace)
        finally:
            os.remove("hang-app-grow")
        assert deployed.ran("run", "feed")[-1] == "db grow"

    def test_notify_and_run(self, deployed, write):
        assert deployed.ran("notify", "-e", "load", "-n", write("alert", "$(high)")) == ["app grow $(high)"]
        assert deployed.last.out.splitlines() == [
            "[Worker_0]   Notifying app_0",
            "[Worker_0]     Executing grow on app_0",
            "[Worker_0]   Notification on app_0 complete",
        ]
        assert deployed.ran("run", "feed") == ["db grow"]
        assert deployed.ran("run", "db", "Care.grow", "-i", write("i.yaml", "notification: now")) == ["db grow now"]
        assert (deployed.ran("notify", "-t", "flood", status=1), "flood" in deployed.last.err) == ([], True)

    def test_a_failure_leaves_the_status_alone(self, deployed):
        Path("fail-app-grow").touch()
        assert (deployed.ran("notify", "-t", "more", status=1), deployed.status) == (["app grow"], "deployed")
        edit("grow.sh", "fail-", "never-")
        assert deployed.ran("notify", "-t", "more") == ["app grow"]


class TestReports:
    def test_outputs(self, deployed):
        expected = "size:\n  description: \"Gr\\xF6\\xDFe\"\n  value: 1\nticket:\n  description: ''\n  value: none\n"
        assert deployed("outputs") == (0, expected, "")
        assert deployed("outputs", "-f", "json", "-o", "saved") == (0, "", "")
        assert json.loads(Path("saved").read_text()) == yaml.safe_load(expected)
        assert "cannot write no/saved" in deployed("outputs", "-o", "no/saved").err

    def test_info(self, deployed):
        assert deployed("info").out == (
            "service_template: service.yaml\ncontent_root: null\ninputs: {}\nstatus: deployed\ncsar_metadata: null\n"
            "service_template_metadata: null\ncsar_valid: false\n"
        )

    def test_info_of_a_csar(self, tosca):
        tosca("package", "-o", "app", ".")
        assert tosca.json("info", "app.zip") == {
            "service_template": "service.yaml",
            "content_root": "app.zip",
            "inputs": None,
            "status": None,
            "csar_metadata": {
                "Name": None,
                "Content-Type": None,
                "TOSCA-Meta-File-Version": "1.1",
                "CSAR-Version": "1.1",
                "Created-By": "heat-like",
                "Entry-Definitions": "service.yaml",
            },
            "service_template_metadata": {"template_name": "shop", "template_author": None, "template_version": "1.10"},
            "csar_valid": True,
        }

    def test_diff(self, deployed, write):
        def nodes(old, new, *flags):
            return deployed.json("diff", *flags, edit("service.yaml", old, new, "next.yaml")).get("nodes")

        app, db = "app: {type: Part", "{get_input: size}}}"
        assert nodes(db, "1}}") is None
        assert nodes(db, "2}}") == {"db": {"properties": {"size": [1, 2]}}, "app": {"dependencies": ["db"]}}
        assert nodes(db, "2}}", "-t") == {"db": {"properties": {"size": [1, 2]}}}
        assert nodes(app, "app: {type: Bigger") == {"app": {"types": ["Part", "Bigger"]}}
        assert nodes(", requirements: [{dependency: db}]", "") == {"app": {"requirements": {"deleted": ["dependency"]}}}
        assert nodes("[{dependency: db}]}", "[{dependency: new}]}\n    new: {type: Part}") == {
            "added": ["new"],
            "changed": {"app": {"requirements": {"dependency": {"target": ["db", "new"]}}}},
        }
        assert nodes(app, app + ", capabilities: {port: {properties: {number: 2}}}") == {
            "app": {"capabilities": {"port": {"properties": {"number": [1, 2]}}}}
        }
        for operation, expected in (
            (write("other.sh", "true"), {"primary": "file create.sh"}),
            ("{outputs: {more: [SELF, size]}}", {"outputs": {"added": ["more"]}}),
            (
                "{inputs: {who: me, more: 1}}",
                {"inputs": {"added": ["more"], "changed": {"who": [{"get_attribute": ["app", "tosca_name"]}, "me"]}}},
            ),
        ):
            changed = nodes(app, f"{app}, interfaces: {{Standard: {{operations: {{create: {operation}}}}}}}")
            assert changed == {"app": {"interfaces": {"Standard": {"operations": {"create": expected}}}}}
        deployed.ran("undeploy")
        assert nodes(app, "app: {type: Bigger") == {"app": {"types": ["Part", "Bigger"]}}


def left_by_opera(db="started", app="started", root_file="service.yaml"):
    instances = {
        "db_0": {"state": db, "ticket": "T-1", "size": {"get_input": "size"}},
        "app_0": {"state": app},
        "app_0--db_0": {"state": "initial"},
    }
    os.makedirs(".opera/instances", exist_ok=True)
    for key, values in instances.items():
        entries = {name: {"is_set": True, "data": value} for name, value in values.items()}
        Path(".opera/instances", key).write_text(json.dumps(entries))
    Path(".opera/inputs").write_text('{"size": 7}')
    Path(".opera/root_file").write_text(root_file)


class TestTakingOver:
    def test_a_deployment_is_taken_over_once(self, tosca):
        left_by_opera()
        files = {path: path.read_bytes() for path in Path(".opera").rglob("*") if path.is_file()}
        assert {name: output["value"] for name, output in tosca.json("outputs").items()} == {"size": 7, "ticket": "T-1"}
        assert (tosca.ran("deploy", "service.yaml"), tosca.json("diff", "-i", ".opera/inputs", "service.yaml")) == (
            [],
            {},
        )
        assert (tosca.ran("undeploy"), tosca.status, tosca.ran("undeploy")) == (UNDEPLOYED, "undeployed", [])
        assert (tosca.ran("deploy"), tosca.json("outputs")["ticket"]["value"]) == (DEPLOYED, "none")
        assert {path: path.read_bytes() for path in files} == files

    @pytest.mark.parametrize(
        ("db", "app", "status", "arguments", "ran"),
        [
            ("started", "error", "error", ["deploy", "-r", "-f"], ["app create"]),
            ("started", "creating", "deploying", ["deploy"], ["app create"]),
            ("error", "initial", "error", ["undeploy", "-r", "-f"], ["db delete"]),
            ("deleting", "initial", "undeploying", ["undeploy"], ["db delete"]),
            ("initial", "initial", "undeployed", ["deploy"], DEPLOYED),
        ],
    )
    def test_other_states(self, tosca, db, app, status, arguments, ran):
        left_by_opera(db, app)
        assert (tosca.status, tosca.ran(*arguments), tosca.json("info")["inputs"]) == (status, ran, {"size": 7})

    def test_opera_may_go_on_after_a_look(self, tosca):
        left_by_opera()
        assert tosca.status == "deployed"
        left_by_opera("initial", "initial")
        assert tosca.status == "undeployed"

    def test_a_zipped_csar_is_found_in_a_state_folder_that_has_moved(self, tosca):
        tosca("package", "-o", "app", "."), tosca("unpackage", "-d", ".opera/csars/csar", "app.zip")
        os.remove("service.yaml")
        left_by_opera(root_file="/gone/.opera/csars/csar/service.yaml")
        assert (tosca.json("info")["csar_valid"], tosca.ran("undeploy")) == (True, UNDEPLOYED)

    def test_a_template_that_is_gone(self, tosca):
        left_by_opera(root_file="gone.yaml")
        assert tosca.ran("undeploy", status=1) == []
        assert ("gone.yaml" in tosca.last.err, "edit .opera/root_file" in tosca.last.err) == (True, True)
        assert (tosca.ran("deploy", "-c", "-f", "service.yaml"), tosca.ran("undeploy")) == (DEPLOYED, UNDEPLOYED)
        assert tosca.status == "undeployed"

    @pytest.mark.parametrize("content", ['{"state": {"is_s', "[]"])
    def test_a_damaged_instance_is_named(self, tosca, content):
        left_by_opera()
        Path(".opera/instances/db_0").write_text(content)
        assert (tosca.ran("undeploy", status=1), ".opera/instances/db_0" in tosca.last.err) == ([], True)


def test_version_and_completion(cli):
    assert f"heat-like {cli('tosca', '-v').out}" == cli("--version").out
    script = cli("tosca", "--shell-completion", "bash").out
    assert ("--clean-state" in script, "--enable-rollback" in script) == (True, True)
