"""The stack commands take TOSCA like any other template, embedded or through a server."""

import json
import zipfile

import pytest

from tests.sshd import running_sshd
from tests.support import serving, tosca

SERVICE = tosca("""
imports: [types.yaml]
topology_template:
  inputs:
    address: {type: string, default: localhost}
    count: {type: integer, default: 1}
  node_templates:
    box: {type: Compute, attributes: {public_address: {get_input: address}}}
    app: {type: App, requirements: [{host: box}]}
  policies:
    - again:
        type: Update
        targets: [app]
        triggers: {redo: {event: redo, action: [{call_operation: Standard.create}]}}
  outputs:
    seen: {value: {get_attribute: [app, seen]}}
""")
TYPES = tosca("""
node_types:
  App:
    derived_from: SoftwareComponent
    attributes: {seen: {type: string}}
    artifacts: {blob: ../files/blob}
    interfaces:
      Standard:
        create:
          implementation: scripts/create.sh
          inputs: {blob: {get_artifact: [SELF, blob]}, count: {get_input: count}}
          outputs: {seen: [SELF, seen]}
        configure: {implementation: play.yaml, inputs: {so_far: {get_attribute: [SELF, seen]}}}
""")
FILES = {
    "TOSCA-Metadata/TOSCA.meta": "Entry-Definitions: Definitions/service.yaml\n",
    "Definitions/service.yaml": SERVICE,
    "Definitions/types.yaml": TYPES.replace("        configure:", "        # configure:"),
    "scripts/create.sh": """
        test "$notification" != fail || exit 1
        seen="$(od -An -tx1 "$blob" | xargs) x$count$notification${SSH_CONNECTION:+ by ssh}"
    """,
    "files/blob": b"\x00\xff\r\n",
}


def archive(files):
    with zipfile.ZipFile("app.csar", "w") as written:
        for name, content in files.items():
            written.writestr(name, content)
    return "app.csar"


@pytest.fixture(params=["embedded", "server"])
def flags(request, tmp_path, write):
    if request.param == "embedded":
        yield []
        return
    with serving(tmp_path / "server", "--config-file", write("a.conf", "[DEFAULT]\nallow_local_types = true")) as (
        _,
        url,
    ):
        yield ["--url", url]


def seen(cli, *flags):
    return json.loads(cli("stack", "output", "show", "app", "seen", "-f", "json", *flags).out)["output_value"]


def test_a_csar_is_created_notified_updated_and_deleted(cli, flags, write):
    csar = archive(FILES)
    assert cli("validate", csar).out == "app.csar: valid\n"
    assert (
        json.loads(cli("resolve", csar, "--parameter", "count=4", "-f", "json").out)["topology_template"]["inputs"][
            "count"
        ]["default"]
        == 4
    )
    assert cli("stack", "create", "app", "-t", csar, "--wait", *flags).status == 0
    assert seen(cli, *flags) == "00 ff 0d 0a x1"
    notified = cli("tosca", "notify", "--stack", "app", "-e", "redo", "-n", write("note", "!"), *flags)
    assert (notified.status, seen(cli, *flags)) == (0, "00 ff 0d 0a x1!")
    failed = cli(
        "tosca", "run", "--stack", "app", "app", "Standard.create", "-i", write("in", "notification: fail"), *flags
    )
    assert (failed.status, "Standard.create on app_0" in failed.err) == (1, True)
    assert cli("stack", "update", "app", "--existing", "--parameter", "count=2", "--wait", *flags).status == 0
    assert seen(cli, *flags) == "00 ff 0d 0a x2"
    assert "tosca_simple_yaml_1_3" in cli("template", "version", "list", *flags).out
    assert cli("stack", "delete", "app", "--wait", *flags).status == 0


def test_a_server_refuses_operations_by_default(cli, tmp_path):
    with serving(tmp_path / "server") as (_, url):
        result = cli("stack", "create", "app", "-t", archive(FILES), "--url", url)
    assert (result.status, "this server runs no playbook or script" in result.err) == (1, True)


def test_operations_run_on_the_host_of_their_node(cli, monkeypatch):
    play = """
    - hosts: all
      gather_facts: false
      tasks:
        - {shell: 'echo ${SSH_CONNECTION:+ssh}', register: how}
        - set_stats: {data: {seen: "{{ so_far }}, {{ how.stdout }}"}}
    """
    csar = archive(FILES | {"Definitions/types.yaml": TYPES, "Definitions/play.yaml": play})
    with running_sshd() as sshd:
        for name, value in sshd.environment.items():
            monkeypatch.setenv(name, value)
        result = cli("stack", "create", "app", "-t", csar, "--parameter", f"address={sshd.address}")
    assert result.status == 0, result.err
    assert seen(cli) == "00 ff 0d 0a x1 by ssh, ssh"
