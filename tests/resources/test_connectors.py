"""Providers and credentials, as far as they need no cloud."""

import base64
import json
import subprocess
import sys

import pytest

from heat_like.config import read_settings
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from tests.support import aws, hot

RESOURCES = {
    "openstack": "{type: OS::Neutron::Net}",
    "aws": "{type: AWS::SQS::Queue}",
    "kubernetes": "{type: Kubernetes::Object, properties: {manifest: {"
    "apiVersion: v1, kind: Namespace, metadata: {name: a}}}}",
}
WITHOUT_CLIENTS = """
import sys
sys.modules.update(dict.fromkeys(["openstack", "keystoneauth1", "boto3", "botocore", "kubernetes"]))
from heat_like.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


pytestmark = pytest.mark.usefixtures("nowhere_to_go")


def without_clients(*arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_CLIENTS, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("extra", RESOURCES)
def test_without_its_extra_a_type_validates_and_a_create_says_what_to_install(write, extra):
    template = write("t.yaml", hot(f"resources: {{it: {RESOURCES[extra]}}}"))
    validated = without_clients("validate", template, "--strict")
    assert (validated.returncode, validated.stderr) == (0, "")
    [line] = without_clients("stack", "create", "s", "-t", template, "--provider", "amazon").stderr.splitlines()
    assert line.endswith(f"pip install 'heat-like[{extra}]'")


def test_every_schema_loads_without_any_client():
    listed = without_clients("resource", "type", "list", "-f", "value").stdout.split()
    assert {"OS::Nova::Server", "AWS::EC2::Instance", "AWS::IAM::Role", "Kubernetes::Object"} <= set(listed)
    assert len(listed) == len(set(listed)) > 75


@pytest.mark.parametrize(("extra", "hint"), [("openstack", "OS_CLOUD"), ("aws", "AWS_"), ("kubernetes", "KUBECONFIG")])
def test_without_credentials_a_create_says_so_in_one_line(cli, write, extra, hint):
    template = write("t.yaml", hot(f"resources: {{it: {RESOURCES[extra]}}}"))
    result = cli("stack", "create", "s", "-t", template, "--provider", "amazon")
    [line] = result.err.splitlines()
    assert (result.status, cli("stack", "list", "-f", "value").out) == (1, "")
    assert hint in line


def test_a_server_validates_without_credentials(engine):
    parameter = "{type: string, default: a, constraints: [custom_constraint: nova.flavor]}"
    template = hot(f"parameters: {{f: {parameter}}}\nresources: {{it: {RESOURCES['openstack']}}}")
    assert (
        engine.client.validate_template({"template": template})["Parameters"]["f"]["CustomConstraint"] == "nova.flavor"
    )


@pytest.mark.parametrize("extra", RESOURCES)
def test_callers_who_log_in_get_the_servers_credentials_only_by_a_setting(start_engine, extra):
    cloud = extra.replace("aws", "amazon")
    engine = start_engine(cloud_profiles=(f"shop:{cloud}:for-shop",), default_provider="amazon")
    source = {"template": hot(f"resources: {{it: {RESOURCES[extra]}}}")}
    for project, cause in (("lab", "cloud_profiles"), ("shop", "for-shop|kubeconfig")):
        client = Client(engine.transport, project, "ann", caller={"user_id": "ann", "project_id": project})
        with pytest.raises(HeatLikeError, match=cause):
            client.create_stack("s", source)


def test_the_provider_is_kept_by_an_update_and_an_export(engine):
    template = hot("outputs: {o: {value: {'Fn::Base64': hi}}}", "2013-05-23")
    engine.create(template, provider="amazon")
    engine.update(template)
    assert (engine.outputs(), engine.client.export_stack("stack")["provider"]) == ({"o": "aGk="}, "amazon")
    engine.update(template, provider="openstack")
    assert engine.outputs() == {"o": "hi"}
    with pytest.raises(HeatLikeError, match="the provider must be one of: amazon, kubernetes, openstack"):
        engine.update(template, provider="azure")


def test_a_type_of_aws_alone_needs_its_provider(engine):
    with pytest.raises(HeatLikeError, match="AWS::SQS::Queue needs the provider amazon"):
        engine.create(aws("Resources: {Queue: {Type: AWS::SQS::Queue}}"))


@pytest.mark.parametrize(
    ("properties", "accepted_by"),
    [
        pytest.param("{NovaSchedulerHints: [{Key: a, Value: b}]}", {None, "openstack"}, id="Heat's"),
        pytest.param("{EbsOptimized: true}", {None, "amazon"}, id="AWS's"),
        pytest.param("{Colour: red}", set(), id="neither's"),
    ],
)
def test_with_no_provider_named_either_schema_will_do(cli, write, properties, accepted_by):
    properties = "{ImageId: a, InstanceType: b, " + properties[1:]
    template = write("t.yaml", aws(f"Resources: {{It: {{Type: AWS::EC2::Instance, Properties: {properties}}}}}"))
    flags = {None: [], "openstack": ["--provider=openstack"], "amazon": ["--provider=amazon"]}
    assert {provider for provider in flags if cli("validate", template, *flags[provider]).status == 0} == accepted_by


@pytest.mark.parametrize(
    ("snippet", "on_openstack", "on_amazon"),
    [
        pytest.param("!Base64 süß", "süß", base64.b64encode("süß".encode()).decode(), id="Base64 encodes"),
        pytest.param("!Select [1, [a, b]]", "b", "b", id="Select in range"),
        pytest.param("!Select [2, [a, b]]", "", "no item 2: the list has 2", id="Select out of range fails"),
        pytest.param("!Select [-1, [a, b]]", "b", "no item -1: the list has 2", id="no index is negative"),
        pytest.param("!Ref AWS::Region", {"Ref": "AWS::Region"}, "eu-west-3", id="the region is the real one"),
    ],
)
def test_resolve_gives_each_providers_answers(cli, write, monkeypatch, snippet, on_openstack, on_amazon):
    def resolved(*flags):
        result = cli("resolve", template, "-f", "json", *flags)
        if result.status:
            return result.err.splitlines()[0].partition("there is ")[2]
        return json.loads(result.out)["Resources"]["It"]["Properties"]["value"]

    monkeypatch.setenv("AWS_REGION", "eu-west-3")
    template = write("t.yaml", aws(f"Resources: {{It: {{Type: OS::Heat::Value, Properties: {{value: {snippet} }}}}}}"))
    assert (resolved(), resolved("--provider", "amazon")) == (on_openstack, on_amazon)


@pytest.mark.parametrize(
    ("text", "username"),
    [
        pytest.param("[keystone_authtoken]\nauth_url = http://k\nusername = a", "a", id="the user that checks tokens"),
        pytest.param(
            "[keystone_authtoken]\nauth_section = s\n[s]\nauth_url = http://k\nusername = b", "b", id="its section"
        ),
        pytest.param(
            "[keystone_authtoken]\nusername = a\n[trustee]\nauth_url = http://k\nusername = c", "c", id="its own"
        ),
    ],
)
def test_the_trustee(write, text, username):
    trustee = read_settings([write("a.conf", text)]).trustee
    assert (trustee.auth_url, trustee.username) == ("http://k", username)
