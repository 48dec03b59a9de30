"""What the commands must do alike: embedded, against our server, and against Heat.

A test class inherits `Verbs`, and gives the fixture `flags`, which leads to its engine.
"""

import json
import shlex
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml

from tests.support import hot, running, wait_for

FILES = {
    "shop.yaml": hot("""
        parameters:
          town: {type: string, default: Ghent}
          fail: {type: boolean, default: false}
        resources:
          token: {type: OS::Heat::RandomString, metadata: {owner: shop}}
          inner: {type: parts/inner.yaml, properties: {fail: {get_param: fail}}}
        outputs:
          town: {value: {get_param: town}}
          token: {value: {get_attr: [token, value]}}
          text: {value: {get_attr: [inner, text]}}
    """),
    "parts/inner.yaml": hot("""
        parameters: {fail: {type: boolean}}
        resources:
          sign: {type: OS::Heat::TestResource, properties: {value: {get_file: sign.txt}, fail: {get_param: fail}}}
        outputs: {text: {value: {get_attr: [sign, output]}}}
    """),
    "parts/sign.txt": "open",
    "site/lille.yaml": "parameters: {town: Lille}",
}


class Commands:
    """Runs a line, in which STACK stands for a name that no other test has."""

    def __init__(self, cli, flags):
        self._cli, self._flags, self.name = cli, flags, f"cli{uuid.uuid4().hex[:8]}"

    def words(self, line):
        return [*shlex.split(line.replace("STACK", self.name)), *self._flags]

    def __call__(self, line):
        return self._cli(*self.words(line))

    def out(self, line):
        result = self(line)
        assert result.status == 0, result.err
        return result.out.strip()

    def json(self, line):
        return json.loads(self.out(f"{line} -f json"))

    def output(self, key):
        return self.json(f"stack output show STACK {key}")["output_value"]

    def status(self):
        return self.json("stack show STACK")["stack_status"]


class Verbs:
    @pytest.fixture
    def run(self, cli, flags, write):
        for name, text in FILES.items():
            write(name, text)
        yield (commands := Commands(cli, flags))
        commands("stack delete STACK --yes")

    @pytest.fixture
    def shop(self, run):
        run.out("stack create STACK -t shop.yaml --wait")
        return run

    def test_a_parameter_wins_over_an_environment(self, run):
        created = run("stack create STACK -t shop.yaml -e site/lille.yaml --parameter town=Arras --wait -f json")
        assert json.loads(created.out)["stack_status"] == "CREATE_COMPLETE"
        assert ".sign]: CREATE_COMPLETE" in created.err
        assert (run.output("town"), run.output("text")) == ("Arras", "open")
        assert run.json("stack environment show STACK")["parameters"] == {"town": "Arras"}
        assert "open" in run.json("stack file list STACK")["files"].values()
        run.out("stack update STACK --existing -e site/lille.yaml --wait")
        assert run.output("town") == "Lille"

    def test_names_are_relative_to_the_file_that_holds_them(self, run, write):
        write("site/types.yaml", "resource_registry: {Shop::Inner: ../parts/inner.yaml}")
        template = hot("""
            resources:
              alias: {type: Shop::Inner, properties: &sound {fail: false}}
              group:
                type: OS::Heat::ResourceGroup
                properties: {count: 1, resource_def: {type: parts/inner.yaml, properties: *sound}}
              chain:
                type: OS::Heat::ResourceChain
                properties: {resources: [parts/inner.yaml], resource_properties: *sound}
            outputs: {texts: {value: [{get_attr: [alias, text]}, {get_attr: [group, text]}, {get_attr: [chain, text]}]}}
        """)
        run.out(f"stack create STACK -t {write('all.yaml', template)} -e site/types.yaml --wait")
        assert run.output("texts") == ["open", ["open"], ["open"]]

    def test_a_graph_has_edges_states_and_nested_stacks(self, run, write):
        write("shop.yaml", FILES["shop.yaml"].replace("inner: {", "inner: {depends_on: token, "))
        run.out("stack create STACK -t shop.yaml --wait")
        lines = run.out("graph --stack STACK -f mermaid").splitlines()
        assert lines[1].startswith('  subgraph r_inner["inner · ')
        assert lines[2:6] == [
            '    r_inner_sign("sign<br>OS::Heat::TestResource<br>CREATE_COMPLETE")',
            "  end",
            '  r_token("token<br>OS::Heat::RandomString<br>CREATE_COMPLETE")',
            "  r_token --> r_inner",
        ]
        closed = run.out("graph --stack STACK -f dot -n 0")
        assert ("inner.yaml (1)" in closed, run.out("stack resource list STACK -f dot")) == (True, closed)
        filtered = run.out("stack resource list STACK -f dot -n 1 --filter name=sign")
        assert ('"inner/sign"' in filtered, "token" in filtered) == (True, False)

    def test_wait_tells_each_update_from_the_one_before(self, shop):
        shop.out("stack update STACK --existing --parameter town=Arras --wait")
        failed = shop("stack update STACK --existing --parameter fail=true --wait")
        assert (failed.status, failed.err.splitlines()[-1]) == (1, f"The stack {shop.name} is UPDATE_FAILED.")
        assert "UPDATE_COMPLETE  Stack" not in failed.err
        failures = yaml.safe_load(shop.out("stack failures list STACK"))
        assert {path: each["status"] for path, each in failures.items()} == {f"{shop.name}.inner.sign": "UPDATE_FAILED"}
        assert shop.json("stack update STACK -t shop.yaml --wait")["stack_status"] == "UPDATE_COMPLETE"

    def test_wait_outstays_a_rollback(self, shop):
        result = shop("stack update STACK --existing --parameter fail=true --rollback enabled --wait")
        assert (result.status, result.err.splitlines()[-1]) == (1, f"The stack {shop.name} is ROLLBACK_COMPLETE.")
        assert "failed sign" in result.err.splitlines()[-2]

    def test_wait_follows_a_stack_without_resources(self, run, write):
        run.out(f"stack create STACK -t {write('empty.yaml', hot(''))} --wait")
        for template in ("empty.yaml", "empty.yaml", "shop.yaml"):
            result = run(f"stack update STACK -t {template} --wait")
            own = [line.split()[3] for line in result.err.splitlines() if f"[{run.name}]" in line]
            assert (result.status, own) == (0, ["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"])

    def test_dry_run(self, shop):
        def names(changes):
            return {change["resource_name"] for change in changes}

        assert names(shop.json("stack create STACKb -t shop.yaml --dry-run")["added"]) >= {"token", "inner/sign"}
        planned = shop.json("stack update STACK -t shop.yaml --parameter fail=true --dry-run --show-nested")
        assert (names(planned["updated"]), names(planned["unchanged"])) == ({"inner", "inner/sign"}, {"token"})

    def test_actions(self, shop):
        for verb in ("suspend", "resume", "check"):
            [row] = shop.json(f"stack {verb} STACK --wait")
            assert (row["Stack Name"], row["Stack Status"]) == (shop.name, f"{verb.upper()}_COMPLETE")

    def test_resources_and_events(self, shop):
        assert shop.json("stack resource metadata STACK token") == {"owner": "shop"}
        listed = shop.json("stack resource list STACK -n 1")
        assert sorted(row["resource_name"] for row in listed) == ["inner", "sign", "token"]
        event_id = shop.json("stack event list STACK --resource token")[-1]["id"]
        event = shop.json(f"stack event show STACK token {event_id}")
        assert (event["resource_type"], event["resource_status"]) == ("OS::Heat::RandomString", "CREATE_COMPLETE")
        shop.out("stack resource mark unhealthy STACK token 'it leaked'")
        token = shop.json("stack resource show STACK token")
        assert (token["resource_status"], token["resource_status_reason"]) == ("CHECK_FAILED", "it leaked")
        shop.out("stack resource mark unhealthy STACK token --reset")
        assert shop.json("stack resource show STACK token")["resource_status"] == "CHECK_COMPLETE"
        assert shop("stack resource signal STACK token --data {}").status == 1

    def test_a_signal_scales_a_group(self, run, write):
        template = hot("""
            resources:
              group:
                type: OS::Heat::AutoScalingGroup
                properties: {min_size: 0, max_size: 3, resource: {type: OS::Heat::RandomString}}
              grow:
                type: OS::Heat::ScalingPolicy
                properties:
                  {auto_scaling_group_id: {get_resource: group}, adjustment_type: exact_capacity, scaling_adjustment: 2}
            outputs: {size: {value: {get_attr: [group, current_size]}}}
        """)
        run.out(f"stack create STACK -t {write('group.yaml', template)} --wait")
        run.out(f"stack resource signal STACK grow --data-file {write('data.json', '{}')}")
        wait_for(lambda: run.output("size") == 2)

    def test_snapshots(self, shop):
        snapshot = shop.json("stack snapshot create STACK --name first")["ID"]
        wait_for(lambda: shop.json(f"stack snapshot show STACK {snapshot}")["snapshot"]["status"] == "COMPLETE")
        wait_for(lambda: shop.status().endswith("COMPLETE"))
        assert [(row["id"], row["name"]) for row in shop.json("stack snapshot list STACK")] == [(snapshot, "first")]
        shop.out("stack update STACK --existing --parameter town=Arras --wait")
        shop.out(f"stack snapshot restore STACK {snapshot} --wait")
        assert (shop.status(), shop.output("town")) == ("RESTORE_COMPLETE", "Ghent")
        shop.out(f"stack snapshot delete STACK {snapshot}")
        wait_for(lambda: shop.json("stack snapshot list STACK") == [])

    def test_what_is_abandoned_can_be_adopted(self, shop):
        token = shop.output("token")
        assert set(shop.json("stack export STACK")["resources"]) == {"token", "inner"}
        assert shop.out("stack abandon STACK --output-file data.json --wait") == ""
        assert (Path("data.json").stat().st_mode & 0o777, list(Path().glob("stack-*"))) == (0o600, [])
        assert shop("stack show STACK").status == 1
        adopted = shop.json("stack adopt STACK --adopt-file data.json --parameter town=Arras --wait")
        assert (adopted["stack_status"], shop.output("token"), shop.output("town")) == (
            "ADOPT_COMPLETE",
            token,
            "Arras",
        )

    def test_hooks(self, run):
        def paused():
            result = run("stack hook poll STACK --nested-depth 1 -f value -c resource_name")
            return sorted(result.out.split())

        line = "stack create STACK -t shop.yaml -e site/lille.yaml --pre-create token --pre-create inner/s* --wait"
        with running(*run.words(line), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            advice = next(line for line in process.stderr if line.startswith("inner/sign waits on its pre-create hook"))
            wait_for(lambda: paused() == ["sign", "token"])
            assert run("stack hook clear STACK token --pre-update").status == 1
            run.out("stack hook clear STACK t*")
            wait_for(lambda: paused() == ["sign"])
            run.out(advice.partition(": heat-like ")[2])
            process.communicate()
        assert (process.returncode, run.output("town")) == (0, "Lille")

    def test_delete_waits_for_the_end(self, shop):
        stack_id = shop.json("stack show STACK")["id"]
        assert shop.out("stack delete STACK --wait") == ""
        listed = shop.json(f"stack list --deleted --property id={stack_id}")
        assert [row["Stack Status"] for row in listed] == ["DELETE_COMPLETE"]

    def test_software(self, run, write):
        write("run.sh", "echo $port\n")
        write("definition.yaml", "inputs: [{name: port, default: '80'}, {name: host}]\noutputs: [{name: result}]")
        config = run.json("software config create web --config-file run.sh --definition-file definition.yaml")["id"]
        assert run.out(f"software config show {config} --config-only") == "echo $port"
        assert config in run.out("software config list -f value -c id").split()
        deployment = run.json(f"software deployment create one --config {config} --server STACK --input-value host=h")
        assert run.out("software deployment list --server STACK -f value -c id") == deployment["id"]
        assert run.json(f"software deployment show {deployment['id']} --long")["status"] == "IN_PROGRESS"
        assert run.out(f"software deployment output show {deployment['id']} --all") == "output_values:"
        [derived] = json.loads(run.out("software deployment metadata show STACK"))
        values = {item["name"]: item["value"] for item in derived["inputs"]}
        assert (values["port"], values["host"], values["deploy_server_id"]) == ("80", "h", run.name)
        run.out(f"software deployment delete {deployment['id']}")
        assert run(f"software config delete {derived['id']} {config}").status == 1
        assert run(f"software config show {config}").status == 1

    def test_the_catalog(self, run):
        assert run.out("resource type list --filter name=.*Random -f value") == "OS::Heat::RandomString"
        assert "length" in run.json("resource type show OS::Heat::RandomString")["properties"]
        template = run.json("resource type show OS::Heat::RandomString --template-type hot")
        assert template["resources"]["RandomString"]["type"] == "OS::Heat::RandomString"
        assert "heat_template_version.2018-08-31" in run.out("template version list -f value -c version").split()
        assert "not" in run.out("template function list rocky --with_conditions -f value -c functions").split()
        assert "revision" in run.json("build info")["engine"]
