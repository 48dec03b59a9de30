import pytest

from tests.clouds.amazon.parts import INSTANCE, ROLE, SUBNET, VPC, ref, resource
from tests.clouds.amazon.proxy import UNANSWERED, proxy_to


@pytest.fixture
def proxy(account, monkeypatch):
    monkeypatch.setattr("heat_like.resources.amazon.api.READ_TIMEOUT", 4)
    with proxy_to(account.endpoint) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy


def test_what_passes_is_tried_again(proxy, stack):
    proxy.faults["CreateVpc"] = [(503, "RequestLimitExceeded"), (429, "TooManyRequests"), (500, "InternalError")]
    proxy.faults["CreateSubnet"] = [(400, "InvalidVpcID.NotFound")]
    proxy.faults["DescribeSubnets"] = [(400, "InvalidSubnetID.NotFound")]
    proxy.faults["DeleteVpc"] = [(400, "DependencyViolation"), (409, "Conflict")]
    stack.create(SUBNET)
    stack.delete()
    assert [proxy.calls[action] for action in ("CreateVpc", "CreateSubnet", "DeleteVpc")] == [4, 2, 3]


def test_a_quota_fails_at_once_in_awss_words(proxy, stack):
    proxy.faults["CreateVpc"] = [(400, "VpcLimitExceeded")]
    stack.create(VPC, fails="CreateVpc: So says the proxy. (VpcLimitExceeded)")
    assert proxy.calls["CreateVpc"] == 1


def test_a_create_that_timed_out_is_found_and_not_sent_again(account, proxy, stack):
    actions = ["RunInstances", "AssociateRouteTable", "CreateQueue", "CreateRole", f"PUT /{account.unique}-late"]
    for action in actions:
        proxy.faults[action] = [UNANSWERED]
    stack.create(
        {
            **SUBNET,
            "server": INSTANCE,
            "table": resource("EC2::RouteTable", VpcId=ref("vpc")),
            "link": resource("EC2::SubnetRouteTableAssociation", SubnetId=ref("subnet"), RouteTableId=ref("table")),
            "queue": resource("SQS::Queue"),
            "role": ROLE,
            "bucket": resource("S3::Bucket", BucketName=f"{account.unique}-late"),
        }
    )
    assert [proxy.calls[action] for action in actions] == [1] * len(actions)


def test_a_key_pair_whose_private_key_was_lost_is_made_again(account, proxy, stack):
    proxy.faults["CreateKeyPair"] = [UNANSWERED]
    stack.create({"key": resource("EC2::KeyPair", KeyName="lost")})
    [key_id] = account.all("ec2", "describe_key_pairs", "KeyPairs[].KeyPairId")
    assert account.ssm.get_parameter(Name=f"/ec2/keypair/{key_id}")["Parameter"]["Type"] == "SecureString"
    assert proxy.calls["CreateKeyPair"] == 2


def test_an_instance_whose_change_is_refused_is_started_again(account, proxy, stack):
    server = stack.create(SUBNET | {"server": INSTANCE})["server"]
    proxy.faults["ModifyInstanceAttribute"] = [(400, "InvalidParameterValue")]
    larger = resource("EC2::Instance", **INSTANCE["properties"] | {"InstanceType": "t3.large"})
    stack.update(SUBNET | {"server": larger}, fails="So says the proxy.")
    assert (proxy.calls["StopInstances"], account.instance(server)["State"]["Name"]) == (1, "running")
    assert stack.update(SUBNET | {"server": larger})["server"] == server
    assert [account.instance(server)[key] for key in ("InstanceType", "State")] == [
        "t3.large",
        {"Code": 16, "Name": "running"},
    ]
