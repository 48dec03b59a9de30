"""`heat-like translate`: its flags, and what the exports do with inputs and texts."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import COMMAND, SHARED, require
from tests.translate.conftest import topology
from tests.translate.samples import SOFTWARE, SOFTWARE_FILES

SHOP = Path(__file__).parents[2] / "examples" / "any-cloud" / "shop.yaml"
CORPUS = SHARED / "corpora" / "clouni"
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJm0 someone"
ONLY_FOR = {
    "tosca-server-example-kubernetes": ["kubernetes"],
    "tosca-network-and-server-example": ["openstack"],
    "tosca-server-example-openstack": ["openstack"],
    "tosca-server-example-amazon": ["amazon"],
}


def test_clounis_examples_translate_for_their_providers(cli):
    require(CORPUS.is_dir(), f"needs the corpora in {SHARED}")
    paths = sorted(CORPUS.glob("t*.yaml"))
    assert len(paths) == 12
    for path in paths:
        assert cli("translate", "--template-file", path, "--validate-only").out == f"{path}: valid\n"
        assert cli("validate", path).status == 0
        for provider in ONLY_FOR.get(path.stem, ["openstack", "amazon"]):
            tool = "kubernetes" if provider == "kubernetes" else "ansible"
            for flags in ([], ["--delete"]):
                result = cli(
                    "translate",
                    path,
                    "--provider",
                    provider,
                    "--cluster-name",
                    "c",
                    "--configuration-tool",
                    tool,
                    *flags,
                )
                assert (result.status, bool(result.out)) == (0, True), result.err


def test_the_same_input_gives_the_same_bytes(tmp_path, write):
    script = """
        for pair in openstack:ansible openstack:hot amazon:cloudformation kubernetes:kubernetes; do
            "$@" translate shop.yaml --provider "${pair%:*}" --configuration-tool "${pair#*:}" --cluster-name c || exit
        done"""
    outputs = set()
    for seed in "12":
        write(f"{seed}/shop.yaml", SHOP.read_text())
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = ["sh", "-c", script, "sh", *COMMAND]
        outputs.add(
            subprocess.run(command, cwd=tmp_path / seed, env=environment, capture_output=True, check=True).stdout
        )
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--provider openstack", "--cluster-name is required"),
        ("--cluster-name c", "--provider is required"),
        ("--provider openstack --cluster-name ../c", "it has up to 100 letters"),
        ("--provider azure --cluster-name c", "the provider must be one of: amazon, kubernetes, openstack"),
        ("--validate-only --template-file t.yaml", "give the template once"),
        ("--validate-only --configuration-tool hoot", 'Did you mean "hot"?'),
        ("--provider amazon --cluster-name c --configuration-tool hot", "needs --provider openstack"),
        ("--provider openstack --cluster-name c --configuration-tool hot --run", "deploys with no export"),
        ("--provider openstack --cluster-name c --configuration-tool hot --delete", "--delete does not go with"),
        ("--provider openstack --cluster-name c --configuration-tool hot --extra a=1", "--extra does not go with"),
        ("--provider openstack --cluster-name c --public-key-path t.yaml", "t.yaml is no public key"),
        ("--provider openstack --cluster-name c --output-file no/such", "cannot write no/such"),
    ],
)
def test_flags_that_do_not_go_together(cli, write, flags, expected):
    result = cli("translate", write("t.yaml", topology("box: {type: Compute}")), *flags.split())
    assert (result.status > 0, expected in result.err) == (True, True), result.err


def test_only_tosca_is_translated(translate):
    assert "only TOSCA is translated" in translate("heat_template_version: rocky").err


def test_an_output_file_takes_the_place_of_printing_and_debug_runs_nothing(translate, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    printed = translate(SHOP.read_text(), "kubernetes", "--run", "--debug", "--log-level", "error")
    assert (printed.status, printed.err) == (0, "")
    assert translate(SHOP.read_text(), "kubernetes", "--output-file", "saved").out == ""
    assert (tmp_path / "saved").read_text() == printed.out
    assert "--run needs the program kubectl" in translate(SHOP.read_text(), "kubernetes", "--run").err


def test_manifests_for_a_delete_come_in_reverse(exported):
    assert exported(SHOP.read_text(), "kubernetes", "--delete") == exported(SHOP.read_text(), "kubernetes")[::-1]


INPUTS = topology(
    """
    box:
      type: Compute
      properties: {meta: {password: {get_input: password}, note: {concat: [<value1>, {get_input: note}, 5]}}}
      capabilities:
        scalable: {properties: {min_instances: {get_input: count}}}
    """,
    """
    inputs:
      count: {type: integer}
      note: {type: string, default: "{get_param: x}"}
      password: {type: string, default: hunter2, metadata: {hidden: true}}
    outputs:
      count: {value: {get_input: count}}
    """,
)


def test_an_input_stays_a_parameter_unless_it_decides_something(translate, exported, write):
    assert 'the translation depends on the input "count": give it with --parameter' in translate(INPUTS).err
    flags = ["--parameter", "count=1", "--public-key-path", write("key.pub", KEY + "\n")]
    template = exported(INPUTS, "openstack", *flags)
    assert {name: template["parameters"].get(name) for name in ("count", "note", "password")} == {
        "count": None,
        "note": {"type": "string", "default": "{get_param: x}"},
        "password": {"type": "string", "hidden": True},
    }
    assert (template["outputs"], template["parameters"]["public_key"]["default"]) == ({"count": {"value": 1}}, KEY)


@pytest.mark.parametrize("provider", ["openstack", "amazon", "kubernetes"])
def test_a_hidden_input_is_never_written(translate, provider):
    template = INPUTS.replace("capabilities:", "capabilities:\n        os: {properties: {type: a}}")
    result = translate(template, provider, "--parameter", "count=1")
    assert result.status == (provider == "kubernetes"), result.err
    assert "hunter2" not in result.out + result.err


def test_text_stays_text_in_hot(translate, cli, write):
    flags = [f"--parameter={name}=x" for name in ("password", "public_key", "box_image", "box_flavor")]
    result = cli("resolve", write("hot.yaml", translate(INPUTS, "openstack", "--parameter", "count=1").out), *flags)
    metadata = yaml.safe_load(result.out)["resources"]["box_server"]["properties"]["metadata"]
    assert metadata["note"] == "<value1>{get_param: x}5"
    assert "would be a call" in translate(topology("box: {type: Compute, properties: {meta: get_param=x}}")).err


def test_the_scripts_of_hots_deployments_run_as_an_agent_runs_them(exported, write, tmp_path):
    for name, text in SOFTWARE_FILES.items():
        write(name, text)
    resources = exported(SOFTWARE)["resources"]
    assert resources["box_server"]["properties"]["user_data_format"] == "SOFTWARE_CONFIG"
    assert [resources[f"app_{name}"]["properties"]["actions"][0] for name in ("create", "delete")] == [
        "CREATE",
        "DELETE",
    ]

    def run(name, output, **inputs):
        environment = os.environ | inputs | {"heat_outputs_path": str(tmp_path / "out")}
        environment["PATH"] += os.pathsep + os.path.dirname(COMMAND[0])
        script = resources[f"app_{name}_config"]["properties"]["config"]
        subprocess.run(["sh", "-c", script], env=environment, check=True, stdin=subprocess.DEVNULL, capture_output=True)
        return (tmp_path / f"out.{output}").read_text()

    made = run("create", "made", text="{{ 7 * 7 }} $(id)", count="3")
    assert run("configure", "loud", text=made) == "{{ 7 * 7 }} $(ID) 3 IT'S\x07"


def test_an_implementation_is_also_found_from_the_current_folder(cli, write):
    for name, text in SOFTWARE_FILES.items():
        write(name, text)
    flags = [write("elsewhere/t.yaml", SOFTWARE), "--provider", "openstack", "--validate-only"]
    assert cli("translate", *flags).status == 0
    write("tasks.yaml", "- a: [")
    assert "tasks.yaml:1:7: error: this file is no YAML" in cli("translate", *flags).err
