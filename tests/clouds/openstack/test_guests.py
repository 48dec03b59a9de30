"""A software deployment's way to a guest and back. The test cloud boots none, so the test plays cloud-init's part."""

import base64
import email
import json
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

import requests

from heat_like.resources.openstack.api import SERVERS
from tests.support import hot, require, serving, wait_for

TEMPLATE = hot("""
    resources:
      boot: {type: OS::Heat::CloudConfig, properties: {cloud_config: {timezone: UTC}}}
      server:
        type: OS::Nova::Server
        properties:
          image: test-image
          flavor: m1.tiny
          networks: [{allocate_network: none}]
          user_data_format: SOFTWARE_CONFIG
          user_data: {get_resource: boot}
        metadata: {role: web}
      config:
        type: OS::Heat::SoftwareConfig
        properties: {group: script, config: echo $word, inputs: [{name: word}], outputs: [{name: result}]}
      deployment:
        type: OS::Heat::SoftwareDeployment
        properties: {config: {get_resource: config}, server: {get_resource: server}, input_values: {word: hello}}
    outputs:
      result: {value: {get_attr: [deployment, result]}}
      agent: {value: {get_attr: [server, os_collect_config]}}
""")


def boot(user_data, root):
    """Run the part handler as cloud-init does, below `root`. Gives the text of each part."""
    parts = [part for part in email.message_from_bytes(user_data).walk() if not part.is_multipart()]
    texts, handler = {part.get_filename(): part.get_payload(decode=True).decode() for part in parts}, {}
    exec(texts["part-handler.py"], handler)
    handler["FOLDERS"] = [f"{root}{folder}" for folder in handler["FOLDERS"]]
    handler["handle_part"](None, "__begin__", None, None)
    for part in parts:
        if part.get_content_type() in handler["list_types"]():
            handler["handle_part"](None, part.get_content_type(), part.get_filename(), texts[part.get_filename()])
    return texts


def collect(metadata_url, folder):
    """Only the one collector: the default ones would call a metadata address."""
    assert urlsplit(metadata_url).hostname == "127.0.0.1"
    (settings := folder / "agent.conf").write_text(f"[request]\nmetadata_url = {metadata_url}\n")
    program = "import sys; from os_collect_config.collect import main; sys.exit(main())"
    caches = ["--cachedir", folder / "cache", "--backup-cachedir", folder / "backup"]
    command = [sys.executable, "-c", program, "--config-file", settings, *caches, "--one-time", "--print", "request"]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)


def test_the_stock_agent_gets_a_deployment_and_a_signal_completes_it(openstack_cloud, tmp_path):
    require(find_spec("os_collect_config"), "needs os-collect-config")
    from os_collect_config.heat_local import HEAT_METADATA_PATH

    before = openstack_cloud.listing()
    with serving(tmp_path / "state") as (_, url):

        def ended():
            stack = requests.get(f"{url}/stacks/{stack_path}").json()["stack"]
            return not stack["stack_status"].endswith("IN_PROGRESS") and stack

        def offered():
            assert not (stack := ended()), stack["stack_status_reason"]
            return requests.get(f"{url}/software_deployments").json()["software_deployments"]

        created = requests.post(f"{url}/stacks", json={"stack_name": "guest", "template": TEMPLATE})
        assert created.ok, created.text
        stack_path = f"guest/{created.json()['stack']['id']}"
        try:
            [deployment] = wait_for(offered, 300)
            user_data = openstack_cloud.api.get(SERVERS, deployment["server_id"])["OS-EXT-SRV-ATTR:user_data"]
            parts = boot(base64.b64decode(user_data), tmp_path / "guest")
            assert parts["userdata"].split() == ["#cloud-config", "timezone:", "UTC"]
            local = json.loads((tmp_path / f"guest{HEAT_METADATA_PATH[0]}").read_text())
            agent = local["os-collect-config"]
            assert (local["role"], agent["collectors"]) == ("web", ["request", "local"])

            collected = collect(agent["request"]["metadata_url"], tmp_path)["request"]
            assert collected["os-collect-config"] == agent, "or the agent would forget its settings"
            [config] = collected["deployments"]
            inputs = {port["name"]: port["value"] for port in config["inputs"]}
            assert (config["group"], config["config"], inputs["word"]) == ("script", "echo $word", "hello")
            assert urlsplit(inputs["deploy_signal_id"]).hostname == "127.0.0.1"
            assert requests.post(inputs["deploy_signal_id"], json={"result": "done", "deploy_status_code": 0}).ok

            stack = wait_for(ended)
            outputs = {output["output_key"]: output["output_value"] for output in stack["outputs"]}
            assert (stack["stack_status"], outputs) == ("CREATE_COMPLETE", {"result": "done", "agent": agent})
        finally:
            requests.delete(f"{url}/stacks/{stack_path}")
            wait_for(lambda: not requests.get(f"{url}/stacks").json()["stacks"], 300)
    assert openstack_cloud.listing() == before
