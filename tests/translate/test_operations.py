"""Translated operations on the engine. With no server they run here, so no cloud is needed."""

import json
import shutil

import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, require, serving, tosca
from tests.translate.conftest import topology

NOTE = 'echo "$who" >>"$log"; [ ! -e "$log.$who" ]; status=$?; token="of $who"; exit $status'
STANDARD = ("create", "configure", "start", "stop", "delete")
CONFIGURE = [f"{when}_configure_{end}" for when in ("pre", "post") for end in ("source", "target")]
CONFIGURE += [f"{verb}_{end}" for verb in ("add", "remove") for end in ("source", "target")]


def operations(who, names, **inputs):
    return {
        name: {
            "implementation": "note.sh",
            "inputs": {"who": f"{who}{name}", "log": {"get_input": "log"}, **inputs.get(name, {})},
        }
        for name in names
    }


def node(who, names=STANDARD, requires=None, link=(), **inputs):
    own = {"type": "Root", "interfaces": {"Standard": operations(f"{who}.", names, **inputs)}}
    relationship = {"type": "DependsOn", "interfaces": {"Configure": operations("", link)}}
    return own | (
        {"requirements": [{"dependency": {"node": requires, "relationship": relationship}}]} if requires else {}
    )


def service(outputs=None, **nodes):
    sections = {"inputs": {"log": {"type": "string"}}, "node_templates": nodes, "outputs": outputs or {}}
    return json.dumps({"tosca_definitions_version": "tosca_simple_yaml_1_3", "topology_template": sections})


class Stack:
    def __init__(self, engine, log):
        self.engine, self.log = engine, log
        self.source = {"files": {"note.sh": NOTE}, "parameters": {"log": str(log)}}

    def create(self, template, expected="CREATE_COMPLETE"):
        return self._done(self.engine.create(template, provider="openstack", **self.source), expected)

    def update(self, template, expected="UPDATE_COMPLETE", **options):
        return self._done(self.engine.update(template, options, **self.source), expected)

    def delete(self):
        return self._done(self.engine.delete(), "DELETE_COMPLETE")

    def breaking(self, who):
        (path := self.log.with_name(f"log.{who}")).touch()
        return path

    def _done(self, status, expected):
        assert status == expected, self.engine.reason()
        done = self.log.read_text().split() if self.log.exists() else []
        self.log.write_text("")
        return done


@pytest.fixture
def stack(engine, tmp_path):
    return Stack(engine, tmp_path / "log")


@pytest.mark.databases("sqlite")
class TestOrder:
    def test_a_relationships_operations_fall_between_its_ends_and_a_delete_is_in_reverse(self, stack):
        assert stack.create(service(app=node("app", requires="db", link=CONFIGURE), db=node("db"))) == [
            *("db.create", "pre_configure_target", "db.configure", "post_configure_target", "db.start"),
            *("app.create", "pre_configure_source", "app.configure", "post_configure_source", "app.start"),
            *("add_target", "add_source"),
        ]
        assert stack.delete() == ["remove_source", "remove_target", "app.stop", "app.delete", "db.stop", "db.delete"]

    def test_an_output_is_waited_for_and_only_by_the_operation_that_reads_it(self, stack, engine):
        def output(who, name):
            return {"get_operation_output": [who, "Standard", name, "token"]}

        a = node("a", ["create", "start"], start={"who": {"concat": ["a:", {"token": [output("b", "start"), " ", 1]}]}})
        b = node("b", ["create", "start"], create={"unused": output("a", "create")})
        assert stack.create(service({"o": {"value": output("b", "create")}}, a=a, b=b)) == [
            "a.create",
            "b.create",
            "b.start",
            "a:b.start",
        ]
        assert engine.outputs() == {"o": "of b.create"}

    def test_outputs_in_a_circle_are_refused(self, stack):
        nodes = {
            who: node(who, ["create"], create={"x": {"get_operation_output": [other, "Standard", "create", "x"]}})
            for who, other in ("ab", "ba")
        }
        with pytest.raises(HeatLikeError, match="in a circle: a_create -> b_create -> a_create"):
            stack.create(service(**nodes))

    def test_independent_operations_run_at_once(self, stack):
        stack.source["files"]["note.sh"] = 'echo "$who" >>"$log"; until [ "$(wc -l <"$log")" = 2 ]; do sleep 0.02; done'
        assert sorted(stack.create(service(a=node("a", ["create"]), b=node("b", ["create"])))) == [
            "a.create",
            "b.create",
        ]

    def test_what_follows_a_changed_operation_is_undone_first_and_done_again(self, stack, engine):
        def version(**inputs):
            return service(
                db=node("db", **inputs), app=node("app", ["create", "delete"], "db"), other=node("other", ["create"])
            )

        stack.create(version())
        assert stack.update(version(stop={"x": 1})) == []
        changed = version(configure={"x": 1})
        preview = engine.client.preview_stack("stack", {"template": changed, **stack.source}, {})["changes"]
        assert sorted(one["path"][0] for one in preview if one["change"] == "replaced") == [
            "app_create",
            "app_delete",
            "db_configure",
            "db_start",
            "db_stop",
        ]
        assert stack.update(changed) == ["app.delete", "db.stop", "db.configure", "db.start", "app.create"]
        assert stack.update(version(create={"x": 1}))[:4] == ["app.delete", "db.stop", "db.delete", "db.create"]
        assert stack.update(service(db=node("db", create={"x": 1}))) == ["app.delete"]

    def test_a_node_that_leaves_goes_first_and_an_operation_that_leaves_does_not_run(self, stack):
        stack.create(service(old=node("old")))
        assert stack.update(service(new=node("new"))) == [
            "old.stop",
            "old.delete",
            "new.create",
            "new.configure",
            "new.start",
        ]
        assert stack.update(service(new=node("new", ["create", "start"]))) == []
        assert stack.delete() == []

    def test_two_changes_undo_a_shared_follower_once(self, stack):
        def version(x):
            app = node("app", ["create", "delete"]) | {"requirements": [{"dependency": "a"}, {"dependency": "b"}]}
            return service(app=app, **{who: node(who, ["create"], create={"x": x}) for who in "ab"})

        stack.create(version(1))
        first, *middle, last = stack.update(version(2))
        assert (first, sorted(middle), last) == ("app.delete", ["a.create", "b.create"], "app.create")

    def test_an_update_goes_on_from_the_operation_that_failed(self, stack, engine):
        broken = stack.breaking("a.configure")
        assert stack.create(service(a=node("a")), "CREATE_FAILED") == ["a.create", "a.configure"]
        assert "Standard.configure on a_0: the script exited with status 1" in engine.reason()
        broken.unlink()
        assert stack.update(service(a=node("a"))) == ["a.configure", "a.start"]

    def test_a_delete_after_a_failure_undoes_what_was_done(self, stack):
        stack.breaking("a.start")
        stack.create(service(a=node("a")), "CREATE_FAILED")
        assert stack.delete() == ["a.delete"]

    def test_a_rollback_deploys_the_old_operations_again(self, stack):
        names = ["create", "start", "delete"]
        stack.create(service(a=node("a", names)))
        stack.breaking("bad")
        done = stack.update(
            service(a=node("a", names, create={"x": 1}, start={"who": "bad"})),
            "ROLLBACK_COMPLETE",
            disable_rollback=False,
        )
        assert done == ["a.delete", "a.create", "bad", "a.delete", "a.create", "a.start"]

    def test_an_undoing_that_fails_is_tried_with_the_new_files(self, stack):
        stack.create(service(a=node("a", ["create", "delete"])))
        stack.breaking("a.delete")
        changed = service(a=node("a", ["create", "delete"], create={"x": 1}))
        assert stack.update(changed, "UPDATE_FAILED") == ["a.delete"]
        stack.source["files"]["note.sh"] = 'echo "new-$who" >>"$log"'
        assert stack.update(changed) == ["new-a.delete", "new-a.create"]


TASK_LIST = tosca("""
    node_types:
      App:
        attributes:
          size: {type: integer}
          said: {type: string, default: nothing}
          unset: {type: string, default: usual}
        interfaces:
          Standard:
            create: {implementation: tasks.yaml, inputs: {text: {get_input: text}}}
            start: {implementation: count.sh, inputs: {text: {get_attribute: [SELF, said]}}, outputs: {n: [SELF, size]}}
    topology_template:
      inputs: {text: {type: string, metadata: {hidden: true}}}
      node_templates: {app: {type: App}}
      outputs:
        all: {value: [get_attribute: [app, said], get_attribute: [app, size], get_attribute: [app, unset]]}
""")


@pytest.mark.databases("sqlite")
def test_a_task_list_sets_attributes_and_its_inputs_are_data(engine):
    files = {
        "tasks.yaml": "- set_fact: {text: '<{{ text }}>'}\n- set_fact: {said: '{{ text }}'}",
        "count.sh": "n=${#text}",
    }
    status = engine.create(TASK_LIST, provider="amazon", files=files, parameters={"text": "{{ s3cret }}"})
    assert status == "CREATE_COMPLETE", engine.reason()
    assert engine.outputs() == {"all": ["<{{ s3cret }}>", 14, "usual"]}
    assert "s3cret" not in json.dumps(engine.events())


@pytest.mark.databases("sqlite")
def test_a_nested_topology_is_translated_too_and_an_export_keeps_the_provider(stack, engine):
    stack.source["files"]["inner.yaml"] = service(a=node("a", ["create", "delete"]))
    outer = hot(
        "parameters: {log: {type: string}}\nresources: {inner: {type: inner.yaml, properties: {log: {get_param: log}}}}"
    )
    assert stack.create(outer) == ["a.create"]
    assert list(engine.resources()) == ["inner", "inner/a_create", "inner/a_delete"]
    exported = engine.client.export_stack(engine.id)
    engine.id = engine.client.adopt_stack("twin", exported, {}, {})["id"]
    assert (engine.wait(), stack.delete()) == ("ADOPT_COMPLETE", ["a.delete"])


@pytest.mark.databases("sqlite")
def test_a_server_that_runs_no_local_types_runs_no_operation(start_engine, tmp_path):
    with pytest.raises(HeatLikeError, match="this server runs no playbook or script"):
        Stack(start_engine(allow_local_types=False), tmp_path / "log").create(service(a=node("a")))


def test_no_template_can_name_the_types_of_a_translation(errors):
    assert 'no installed plug-in has the resource type "TOSCA::Operation"' in errors(
        hot("resources: {a: {type: 'TOSCA::Operation'}}")
    )


@pytest.mark.databases("sqlite")
def test_a_host_that_does_not_answer_fails_before_any_operation(engine, monkeypatch, closed_port):
    require(shutil.which("ssh"), "needs ssh")
    monkeypatch.setenv("HEAT_LIKE_SSH_WAIT", "0")
    monkeypatch.setenv("ANSIBLE_SSH_COMMON_ARGS", "-F /dev/null")
    template = tosca(f"""
        node_types:
          Machine: {{attributes: {{public_address: {{type: string}}}}, capabilities: {{host: Compute}}}}
        topology_template:
          node_templates:
            box: {{type: Machine, attributes: {{public_address: "127.0.0.1:{closed_port}"}}}}
            app:
              type: SoftwareComponent
              requirements: [host: box]
              interfaces: {{Standard: {{create: a.sh, delete: a.sh}}}}
    """)
    assert engine.create(template, provider="openstack", files={"a.sh": "true"}) == "CREATE_FAILED"
    assert f"cannot log in to 127.0.0.1:{closed_port}: ssh: connect" in engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"


def test_a_stack_takes_the_default_key_once_and_keeps_it(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def access():
        return json.loads(cli("stack", "export", "s").out)["ssh_access"]

    write(".ssh/id_ed25519.pub", "ssh-ed25519 AAAA first\n")
    template = write("t.yaml", topology("a: {type: Root}"))
    assert cli("stack", "create", "s", "-t", template, "--provider", "kubernetes").status == 0
    write(".ssh/id_ed25519.pub", "ssh-ed25519 BBBB second\n")
    assert (
        cli(
            "stack", "update", "s", "-t", template, "--provider", "kubernetes", "--host-parameter", "private_address"
        ).status
        == 0
    )
    assert access() == {"public_key": "ssh-ed25519 AAAA first", "host_parameter": "private_address"}
    assert (
        "name one" in cli("stack", "create", "plain", "-t", template, "--public-key-path", "~/.ssh/id_ed25519.pub").err
    )


def test_a_server_translates_what_the_command_sends(cli, write, tmp_path):
    write("note.sh", NOTE)
    flags = ["-t", write("t.json", service(a=node("a", ["create"]))), "--parameter", f"log={tmp_path / 'log'}"]
    write("c.conf", "[DEFAULT]\nallow_local_types = true\n")
    with serving(tmp_path / "server", "--config-file", "c.conf") as (_, url):
        access = ["--provider", "amazon", "--public-key-path", write("k.pub", "ssh-rsa AAAA")]
        assert cli("--url", url, "stack", "create", "s", "--wait", *flags, *access).status == 0
        assert (
            cli("--url", url, "stack", "resource", "list", "s", "-f", "value", "-c", "resource_name").out
            == "a_create\n"
        )
        assert json.loads(cli("--url", url, "stack", "export", "s").out)["ssh_access"] == {"public_key": "ssh-rsa AAAA"}
