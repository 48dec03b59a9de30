"""The exported playbooks, as far as they need no cloud. tests/clouds/translate/test_playbooks.py has the rest."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from heat_like.errors import HeatLikeError
from heat_like.template.problems import TemplateError
from heat_like.translate.exporters.ansible.catalog import load_catalog
from heat_like.translate.mapping.provider import load_provider
from heat_like.translate.providers import OpenStack
from tests.support import COMMAND, REPOSITORY, require, tosca

SHOP = REPOSITORY / "examples" / "any-cloud" / "shop.yaml"
HOSTILE = '{{ 6 * 7 }} {% if x %} {# c #} it\'s "é☃" \\n $HOME\n#jinja2: yes\n'


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", lambda loader, node: ("unsafe", node.value))


@pytest.fixture
def export(cli):
    def run(template, *flags, provider="openstack"):
        if isinstance(template, str):
            Path("app.yaml").write_text(template)
        path = "app.yaml" if isinstance(template, str) else template
        return cli("translate", path, "--provider", provider, "--cluster-name", "demo", *flags)

    return run


def tasks_of(result):
    assert result.status == 0, result.err
    (play,) = yaml.load(result.out, Loader)
    return {task["name"]: task for task in play["tasks"][0]["block"]}


def node(type_name, properties, inputs="{}"):
    return tosca(f"""
        topology_template:
          inputs: {inputs}
          node_templates:
            it: {{type: {type_name}, properties: {properties}}}
    """)


def test_the_same_input_gives_the_same_bytes(export, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    command = [*COMMAND, "translate", shutil.copy(SHOP, folder), "--provider", "amazon", "--cluster-name", "demo"]
    other = subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert export(SHOP, provider="amazon").out == other


def test_resources_call_their_modules_in_order_and_are_deleted_in_reverse(export):
    up, down = tasks_of(export(SHOP)), tasks_of(export(SHOP, "--delete"))
    assert up["Create Subnet private_subnet"]["openstack.cloud.subnet"] == {
        "name": "shop_subnet",
        "network": "{{ hl_steps.private_network.id }}",
        "cidr": "192.168.56.0/24",
    }
    chain = ["Network private_network", "Port database_port_port", "Server database_server", "Server web_server"]
    assert sorted(chain, key=lambda step: list(up).index(f"Create {step}")) == chain
    assert sorted(chain, key=lambda step: -list(down).index(f"Delete {step}")) == chain
    assert up["Create Network private_network"]["poll"] == 0


@pytest.mark.parametrize("provider", ["openstack", "amazon", "kubernetes"])
def test_every_type_has_a_module_both_ways(provider, export):
    types = load_provider(provider).types
    nodes = {name.lower(): {"type": f"{provider}.nodes.{name}"} for name in types}
    template = tosca(yaml.safe_dump({"topology_template": {"node_templates": nodes}}))
    for verb, flags in (("Create", []), ("Delete", ["--delete"])):
        tasks = tasks_of(export(template, *flags, provider=provider))
        modules = [list(tasks[f"{verb} {name} {name.lower()}"])[1] for name in types]
        assert all(re.fullmatch(r"(openstack\.cloud|amazon\.aws|kubernetes\.core)\.\w+", one) for one in modules)


def test_only_the_jinja_of_a_providers_node_is_a_template(export):
    inputs = "{text: {type: string, default: '{{ data }}'}}"
    result = export(node("openstack.nodes.Volume", "{name: '{{ code }}', description: {get_input: text}}", inputs))
    assert tasks_of(result)["Create Volume it"]["openstack.cloud.volume"]["name"] == "{{ code }}"
    assert yaml.load(result.out, Loader)[0]["vars"] == {"text": ("unsafe", "{{ data }}")}
    volume = tasks_of(export(node("BlockStorage", "{name: '{{ data }}', size: 1 GiB}")))["Create Volume it_volume"]
    assert volume["openstack.cloud.volume"]["name"] == ("unsafe", "{{ data }}")


def test_an_input_that_only_jinja_names_is_a_variable(export):
    inputs = "{label: {type: string, default: data}, unused: {type: string, default: x}}"
    result = export(node("openstack.nodes.Volume", "{name: '{{ label | upper }}'}", inputs))
    assert yaml.load(result.out, Loader)[0]["vars"] == {"label": "data"}


def test_a_hidden_input_is_not_written_and_its_tasks_are_not_logged(export):
    inputs = "{word: {type: string, default: swordfish, metadata: {hidden: true}}}"
    result = export(node("openstack.nodes.User", "{password: {get_input: word}}", inputs), "--extra", "no_log=false")
    assert tasks_of(result)["Create User it"]["no_log"] is True
    assert "swordfish" not in result.out


def test_extra_keywords_go_to_each_resources_task(export):
    tasks = tasks_of(export(SHOP, "--extra", "retries=3"))
    creating = [task for name, task in tasks.items() if name.startswith("Create ")]
    assert {(task["retries"], "async" in task) for task in creating} == {(3, False)}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        pytest.param(["--extra", "retrys=3"], 'Did you mean "retries"', id="no keyword"),
        pytest.param(["--extra", "ignore_errors=true"], "cannot set ignore_errors", id="would break the record"),
        pytest.param(["--extra", "retries=many"], "retries must be a whole number", id="wrong type"),
    ],
)
def test_bad_flags_are_refused(export, flags, message):
    result = export(SHOP, *flags)
    assert (result.status, result.out, message in result.err) == (1, "", True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("module: openstack.cloud.router\n", "module: router\n", "a module needs its full name, with its collection"),
        ("  Pool:", "  Pol:", 'there is no type "Pol"'),
        ("{pool: $pool}", "{pool: $pol}", 'there is no argument "pol"'),
        ("drops: [port, server]", "drops: port", "drops must be a list"),
        ("{address: OBJECT.floating_ip_address, ", "{", '"address" is missing'),
    ],
)
def test_a_fault_in_a_providers_modules_is_located(old, new, message, tmp_path):
    class Own(OpenStack):
        folder = shutil.copytree(OpenStack.folder, tmp_path / "own")

    provider, path = Own("own"), Own.folder / "ansible.yaml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(TemplateError, match=rf"ansible.yaml:\d+:\d+: error: {message}"):
        load_catalog(provider)
    path.unlink()
    with pytest.raises(HeatLikeError, match=r"the provider own has no ansible\.yaml"):
        load_catalog(provider)


LOCAL = tosca(f"""
    node_types:
      App:
        derived_from: tosca.nodes.Root
        attributes: {{count: {{type: integer}}}}
    topology_template:
      inputs:
        text: {{type: string, default: {json.dumps(HOSTILE)}}}
        port: {{type: integer, default: 1}}
        word: {{type: string, metadata: {{hidden: true}}}}
      node_templates:
        a-b:
          type: App
          interfaces:
            Standard:
              create:
                implementation: {{primary: make.sh, dependencies: [suffix.txt]}}
                inputs: {{text: {{get_input: text}}, db-port: {{get_input: port}}, word: {{get_input: word}}}}
                outputs: {{count: [SELF, count]}}
              delete: {{implementation: unmake.sh, inputs: {{port: {{get_input: port}}}}}}
        a_b:
          type: App
          interfaces:
            Standard:
              create:
                implementation: tasks.yaml
                inputs: {{given: [{{get_input: text}}, {{get_input: port}}, "yes", "1.10", "[1]"]}}
      outputs:
        made: {{value: {{get_operation_output: [a-b, Standard, create, made]}}}}
        count: {{value: {{get_attribute: [a-b, count]}}}}
        back: {{value: {{get_operation_output: [a_b, Standard, create, back]}}}}
        piece: {{value: {{token: [{{join: [[a, {{get_input: port}}, "b/c"], ":"]}}, "/:", 1]}}}}
        joined: {{value: {{concat: ["{{", "{{ 1 }}}} ", {{get_input: port}}]}}}}
""")
LOCAL_FILES = {
    "make.sh": 'made="$text$(cat suffix.txt)${#word}"; count=$((db_port + 1)); echo create >>"$HOME/log"',
    "suffix.txt": "{{ suffix }}",
    "unmake.sh": 'echo "delete $port" >>"$HOME/log"',
    "tasks.yaml": "- set_fact: {back: '{{ given + [word is defined] }}'}",
}


def test_operations_run_with_their_text_intact_and_are_undone(export, tmp_path):
    folder = os.environ.get("HEAT_LIKE_TEST_ANSIBLE") or os.path.dirname(sys.executable)
    require(program := shutil.which("ansible-playbook", path=folder), "needs ansible-core")
    for name, text in LOCAL_FILES.items():
        Path(name).write_text(text)
    (scratch := tmp_path / "tmp").mkdir()
    own = {"ANSIBLE_GATHERING": "explicit", "TMPDIR": str(scratch), "HEAT_LIKE_HIDDEN_INPUTS": '{"word": "swordfish"}'}

    def run(flags, *arguments):
        assert export(LOCAL, "--output-file", "play.yaml", *flags).status == 0
        command = [program, "-v", "play.yaml", *arguments]
        ran = subprocess.run(command, env=os.environ | own, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert not re.search("swordfish|suffix }}9", ran.stdout + ran.stderr)
        return int(re.findall(r"changed=(\d+)", ran.stdout)[-1])

    assert run([], "-e", "input_port=80") == 2
    ids = Path("id_vars_demo.yaml")
    assert (ids.stat().st_mode & 0o777, "swordfish" in (kept := ids.read_text())) == (0o600, False)
    assert yaml.safe_load(kept)["outputs"] == {
        "made": HOSTILE + "{{ suffix }}9",
        "count": 81,
        "back": [HOSTILE, 80, "yes", "1.10", "[1]", False],
        "piece": "80",
        "joined": "{{ 1 }} 80",
    }
    assert run(["--delete"]) == 1
    assert (Path("log").read_text(), ids.exists(), list(scratch.iterdir())) == ("create\ndelete 80\n", False, [])
