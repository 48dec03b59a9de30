"""What of AWS's types needs no emulator."""

import json
import subprocess
import sys

import boto3
import pytest
from botocore import exceptions
from botocore.stub import Stubber

from heat_like import entry_points
from heat_like.resources.amazon.api import Service
from heat_like.resources.amazon.connector import CONNECTOR
from heat_like.resources.amazon.values import agrees, is_same_policy
from heat_like.resources.connector import AMAZON, Applicant, NoLogin
from heat_like.resources.contract import StepFailed, TryAgain
from heat_like.resources.installed import load_type
from heat_like.settings import Settings
from heat_like.template.evaluator.evaluation import UNKNOWN
from tests.support import aws


@pytest.fixture(autouse=True)
def nowhere(monkeypatch, closed_port):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed_port}")


def checked(type_name, properties):
    values = load_type(f"AWS::{type_name}").check_properties(properties, faults := [])
    assert faults == []
    return values


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, "AWS needs a region: set AWS_REGION"),
        ({"AWS_REGION": "us-east-1"}, "AWS needs credentials: set AWS_PROFILE"),
        ({"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "half"}, "missing: AWS_SECRET_ACCESS_KEY"),
        ({"AWS_PROFILE": "shop"}, r"profile \(shop\) could not be found"),
    ],
)
def test_what_a_login_lacks_is_one_line(monkeypatch, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(NoLogin, match=f"^.*{words}.*$"):
        CONNECTOR.log_in(Applicant(Settings()))


def test_pseudo_parameters_without_a_login(monkeypatch):
    assert CONNECTOR.pseudo_parameters(None) == {}
    monkeypatch.setenv("AWS_DEFAULT_REGION", "cn-north-1")
    assert CONNECTOR.pseudo_parameters(None) == {
        "AWS::Region": "cn-north-1",
        "AWS::Partition": "aws-cn",
        "AWS::URLSuffix": "amazonaws.com.cn",
    }


def test_validation_imports_no_client(write):
    types = ["S3::Bucket", "SQS::Queue", "SNS::Topic", "EC2::InternetGateway", "EC2::EIP"]
    resources = {f"R{index}": {"Type": f"AWS::{name}"} for index, name in enumerate(types)}
    path = write("t.yaml", aws(f"Resources: {json.dumps(resources)}"))
    hidden = "import sys; sys.modules['boto3'] = sys.modules['botocore'] = None"
    command = [sys.executable, "-c", f"{hidden}; from heat_like.cli.main import main; sys.exit(main())"]
    result = subprocess.run([*command, "validate", path, "--provider", "amazon"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def refusal(status, code, message="No.", operation="CreateThing"):
    answer = {"Error": {"Code": code, "Message": message}, "ResponseMetadata": {"HTTPStatusCode": status}}
    return exceptions.ClientError(answer, operation)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (refusal(400, "Throttling"), "again"),
        (refusal(429, "Whatever"), "again"),
        (refusal(409, "OperationAborted"), "again"),
        (refusal(400, "DependencyViolation"), "again"),
        (refusal(400, "InvalidSubnetID.NotFound"), "again"),
        (refusal(400, "InvalidParameterValue", "Value (p) is invalid. Invalid IAM Instance Profile name"), "again"),
        (refusal(400, "MalformedPolicy", "Invalid principal in policy"), "again"),
        (refusal(500, "InternalError", operation="DescribeThings"), "again"),
        (exceptions.EndpointConnectionError(endpoint_url="here"), "again"),
        (refusal(500, "InternalError"), "look first"),
        (exceptions.ReadTimeoutError(endpoint_url="here"), "look first"),
        (exceptions.ConnectionClosedError(endpoint_url="here"), "look first"),
        (refusal(409, "BucketNotEmpty"), "fail"),
        (refusal(409, "EntityAlreadyExists"), "fail"),
        (refusal(409, "LimitExceeded"), "fail"),
        (refusal(400, "InvalidAMIID.NotFound"), "fail"),
        (refusal(403, "UnauthorizedOperation"), "fail"),
        (KeyError("ours"), None),
    ],
    ids=str,
)
def test_errors(error, expected):
    explanation = CONNECTOR.explain(error)
    outcome = type(explanation), getattr(explanation, "may_have_acted", None)
    kinds = {(TryAgain, False): "again", (TryAgain, True): "look first", (StepFailed, None): "fail"}
    assert kinds.get(outcome) == expected


def client(name):
    return boto3.Session("key", "secret", region_name="us-east-1").client(name)


def test_the_clients_own_complaint_quotes_no_value():
    with pytest.raises(exceptions.ParamValidationError) as raised:
        client("iam").get_role(RoleName=["swordfish"])
    assert "RoleName" in (words := str(CONNECTOR.explain(raised.value)))
    assert "swordfish" not in words


def test_lists_are_paged():
    with Stubber(iam := client("iam")) as stub:
        stub.add_response("list_role_policies", {"PolicyNames": ["a"], "IsTruncated": True, "Marker": "m"})
        stub.add_response("list_role_policies", {"PolicyNames": ["b"]}, {"RoleName": "r", "Marker": "m"})
        assert Service(iam).list("list_role_policies", "PolicyNames", RoleName="r") == ["a", "b"]


@pytest.mark.parametrize(
    ("type_name", "properties", "words"),
    [
        ("EC2::VPC", "{}", "it needs CidrBlock or Ipv4IpamPoolId"),
        ("EC2::Route", "{RouteTableId: t, DestinationCidrBlock: c, GatewayId: g, InstanceId: i}", "cannot both"),
        ("EC2::SecurityGroup", "{GroupDescription: d, SecurityGroupIngress: [{IpProtocol: 6}]}", "it needs CidrIp"),
        ("EC2::Instance", "{ImageId: i, UserData: '#!/bin/sh'}", "wrap it in Fn::Base64"),
        ("IAM::Role", "{AssumeRolePolicyDocument: '{'}", "a map, or the JSON of one"),
        ("SQS::Queue", "{Tags: [{Key: 'heat-like:token'}]}", "is heat-like's own"),
        ("S3::Bucket", "{LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationDate: soon}]}}", "not a date"),
    ],
)
def test_bad_properties(cli, write, type_name, properties, words):
    path = write("t.yaml", aws(f"Resources: {{It: {{Type: AWS::{type_name}, Properties: {properties}}}}}"))
    result = cli("validate", path, "--provider", "amazon")
    assert result.status == 1
    assert words in result.err


def test_values_are_taken_loosely():
    values = checked("SQS::Queue", {"FifoQueue": "true", "DelaySeconds": "8", "Tags": [{"Key": 1, "Value": 1.5}]})
    assert [values[name] for name in ("FifoQueue", "DelaySeconds", "Tags")] == [True, 8, [{"Key": "1", "Value": "1.5"}]]


def disk(**ebs):
    return {"BlockDeviceMappings": [{"DeviceName": "/dev/sdb", "Ebs": ebs}]}


def primary(address):
    return {"PrivateIpAddresses": [{"PrivateIpAddress": address, "Primary": True}]}


@pytest.mark.parametrize(
    ("type_name", "old", "change", "is_replaced"),
    [
        ("EC2::Instance", disk(VolumeSize=1), disk(VolumeSize=1, DeleteOnTermination=False), False),
        ("EC2::Instance", disk(VolumeSize=1), disk(VolumeSize=2), True),
        ("EC2::Instance", {"Tenancy": "host"}, {"Tenancy": "dedicated"}, False),
        ("EC2::Instance", {}, {"Tenancy": "dedicated"}, True),
        ("EC2::VPC", {}, {"InstanceTenancy": "dedicated"}, True),
        ("EC2::Subnet", {"VpcId": "v"}, {"Ipv6CidrBlock": "fd00::/64"}, False),
        ("EC2::Subnet", {"VpcId": "v", "Ipv6CidrBlock": "fd00::/64"}, {"Ipv6CidrBlock": "fd01::/64"}, True),
        ("EC2::NetworkInterface", {"SubnetId": "s", **primary("10.0.0.5")}, primary("10.0.0.6"), True),
        ("EC2::VPCGatewayAttachment", {"VpcId": "v", "InternetGatewayId": "a"}, {"InternetGatewayId": "b"}, False),
    ],
)
def test_changes_that_replace_only_sometimes(type_name, old, change, is_replaced):
    replacing = load_type(f"AWS::{type_name}").replacing_properties(
        checked(type_name, old), checked(type_name, old | change)
    )
    assert replacing == (list(change) if is_replaced else [])


def test_a_preview_may_know_nothing_of_the_new_values():
    kinds = [
        load_type(name) for name in entry_points.RESOURCE_TYPES.names if name.startswith("AWS::") and "@" not in name
    ]
    for kind in [kind for kind in kinds if kind.connector == AMAZON]:
        old, new = dict.fromkeys(kind.properties), dict.fromkeys(kind.properties, UNKNOWN)
        assert {name for name, field in kind.properties.items() if not field.updatable} <= set(
            kind.replacing_properties(old, new)
        )
        assert kind.must_delete_first(old, new) in (True, False)


@pytest.mark.parametrize(
    ("wanted", "actual", "expected"),
    [
        pytest.param({"A": 80, "B": True}, {"A": "80", "B": "true", "C": 1}, True, id="text and added fields"),
        pytest.param(["a", "b"], ["b", "a"], True, id="order"),
        pytest.param(["a"], ["a", "b"], False, id="an added item"),
        pytest.param("10.0.0.1/8", "10.0.0.0/8", True, id="a rewritten block"),
        pytest.param({"Prefix": "", "On": False}, {}, True, id="empty values left out"),
        pytest.param({"Bridge": {}}, {}, False, id="a switch that is an empty map"),
    ],
)
def test_what_agrees(wanted, actual, expected):
    assert agrees(wanted, actual) is expected


def test_a_policy_is_the_same_as_aws_rewrites_it():
    written = {"Statement": [{"Principal": {"AWS": [111122223333]}, "Action": ["b", "a"], "If": {"Bool": False}}]}
    statement = {"Sid": "", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}, "If": {"Bool": "false"}}
    assert is_same_policy(written, {"Version": "2008-10-17", "Statement": [statement | {"Action": ["a", "b"]}]})
    assert not is_same_policy(written, {"Statement": [statement | {"Action": ["a", "b", "c"]}]})
