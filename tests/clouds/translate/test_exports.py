"""The templates and manifests that `translate` writes, in the programs that they are for."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import requests
import yaml

from heat_like.resources.openstack import api as apis
from tests.clouds.conftest import USERS_ENVIRONMENT
from tests.clouds.translate import shop
from tests.clouds.translate.heat import running_heat
from tests.clouds.translate.test_stacks import KEY, SCALED
from tests.support import SHARED, require, wait_for
from tests.translate.samples import SOFTWARE, SOFTWARE_FILES

CORPUS = SHARED / "corpora" / "clouni"
# The others have Jinja, or are for another provider.
FOR_BOTH = [
    path for path in sorted(CORPUS.glob("t*.yaml")) if not path.stem.endswith(("kubernetes", "openstack", "amazon"))
]
TOOLS = {"openstack": "hot", "amazon": "cloudformation", "kubernetes": "kubernetes"}


@pytest.fixture
def export(cli):
    def run(template, provider, *flags):
        tool = TOOLS[provider]
        result = cli(
            "translate", template, "--provider", provider, "--configuration-tool", tool, "--cluster-name", "c", *flags
        )
        assert result.status == 0, result.err
        return result.out

    return run


def test_hot_validates_and_deploys_in_heat(openstack_cloud, export, write, tmp_path):
    cloud, before = openstack_cloud, openstack_cloud.listing()
    auth = cloud.config["auth"]
    headers = {
        "X-Auth-Token": cloud.connection.auth_token,
        "X-Auth-User": auth["username"],
        "X-Auth-Key": auth["password"],
    }
    for name, text in SOFTWARE_FILES.items():
        write(name, text)
    templates = [*FOR_BOTH, write("scaled.yaml", SCALED), write("software.yaml", SOFTWARE), shop.SHOP]
    with running_heat(tmp_path) as endpoint:

        def call(method, path, body=None):
            return requests.request(method, f"{endpoint}/{cloud.project_id}{path}", json=body, headers=headers)

        def status():
            answer = call("GET", "/stacks/shop")
            found = answer.json()["stack"] if answer.ok else {"stack_status": "DELETE_COMPLETE"}
            return not found["stack_status"].endswith("IN_PROGRESS") and found

        for template in templates:
            answer = call("POST", "/validate", {"template": (text := export(template, "openstack"))})
            assert answer.ok, (template, answer.text)
        assert not call("POST", "/validate", {"template": text.replace("port_range_min", "lowest")}).ok

        parameters = {"public_key": KEY, "web_flavor": "m1.tiny", "database_flavor": "m1.small"}
        parameters |= {"web_image": "test-image", "database_image": "test-image"}
        answer = call("POST", "/stacks", {"stack_name": "shop", "template": text, "parameters": parameters})
        assert answer.ok, answer.text
        try:
            stack = wait_for(status, 300)
            assert stack["stack_status"] == "CREATE_COMPLETE", stack["stack_status_reason"]
            database, web = shop.check(cloud)
            outputs = {one["output_key"]: one["output_value"] for one in stack["outputs"]}
            assert outputs == {"database_address": database, "shop_url": f"http://{web}:8080"}
        finally:
            call("DELETE", f"/stacks/shop/{answer.json()['stack']['id']}")
            wait_for(lambda: (status() or {}).get("stack_status", "").startswith("DELETE"), 300)
    assert (cloud.listing(), list(cloud.api.list(apis.SERVERS))) == (before, [])


def test_cloudformation_passes_cfn_lint(export, write):
    linter = Path(USERS_ENVIRONMENT.get("HEAT_LIKE_TEST_ANSIBLE", "")) / "cfn-lint"
    require(linter.exists() and FOR_BOTH, "needs cfn-lint and the corpora: see tools/check-clouds")
    templates = [*FOR_BOTH, write("scaled.yaml", SCALED), shop.SHOP]
    names = [write(f"{number}.yaml", export(template, "amazon")) for number, template in enumerate(templates)]
    result = subprocess.run([linter, "--region", "us-east-1", "--", *names], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_cloudformation_deploys(amazon_cloud, export, engine):
    account, before = amazon_cloud, amazon_cloud.listing()
    (image, *_) = account.all("ec2", "describe_images", "Images[?contains(Name, 'ubuntu')].ImageId")
    parameters = {"PublicKey": KEY, "WebImage": image, "DatabaseImage": image}
    parameters |= {"WebInstanceType": "t2.nano", "DatabaseInstanceType": "t2.micro"}
    assert engine.create(export(shop.SHOP, "amazon"), provider="amazon", parameters=parameters) == "CREATE_COMPLETE"
    database, web = shop.check(account)
    assert engine.outputs() == {"DatabaseAddress": database, "ShopUrl": f"http://{web}:8080"}
    assert (engine.delete(), account.listing()) == ("DELETE_COMPLETE", before)


@pytest.fixture
def kubectl(kubernetes_cloud, monkeypatch):
    require("KUBECTL" in USERS_ENVIRONMENT, "needs kubectl: see tools/check-clouds")
    monkeypatch.setenv("PATH", os.path.dirname(USERS_ENVIRONMENT["KUBECTL"]), prepend=os.pathsep)
    before = kubernetes_cloud.listing()
    yield lambda *words, text: subprocess.run(["kubectl", *words], input=text, capture_output=True, text=True)
    wait_for(lambda: kubernetes_cloud.listing() == before, 120)


def test_manifests_apply_twice_and_delete(kubernetes_cloud, kubectl, export):
    export(shop.SHOP, "kubernetes", "--run")
    shop.check(kubernetes_cloud)
    again = kubectl("diff", "-f", "-", text=export(shop.SHOP, "kubernetes"))
    assert (again.returncode, again.stdout) == (0, "")
    export(shop.SHOP, "kubernetes", "--run", "--delete")


def test_the_server_reads_odd_names_and_texts_as_they_were_written(kubectl, export, write):
    texts = ["y", "1e3", "0o17", "a: b\n# c\n", "{{ 7 * 7 }}", "\u2028\x85é"]
    capabilities = {"os": {"properties": {"type": "nginx"}}, "endpoint": {"properties": {"port": 80}}}
    names = ["Web_1", "web-1", "9", "x" * 90, "é", "a.b"]
    nodes = {
        name: {"type": "Compute", "properties": {"meta": text}, "capabilities": capabilities}
        for name, text in zip(names, texts, strict=True)
    }
    template = {"tosca_definitions_version": "tosca_simple_yaml_1_0", "topology_template": {"node_templates": nodes}}
    text = export(write("odd.json", json.dumps(template)), "kubernetes")
    result = kubectl("create", "--dry-run=server", "-o", "jsonpath={.metadata}{'\\n'}", "-f", "-", text=text)
    assert result.returncode == 0, result.stderr
    read = [json.loads(line) for line in result.stdout.split("\n") if line]
    assert [one["annotations"]["meta"] for one in read if "annotations" in one] == texts
    assert len({one["name"] for one in read}) == len(list(yaml.safe_load_all(text))) == 12
