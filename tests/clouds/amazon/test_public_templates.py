"""Templates of the aws-cloudformation-templates project, unchanged."""

import json

import pytest

from tests.clouds.amazon.parts import IMAGE, ZONE
from tests.support import SHARED, require

TEMPLATES = SHARED / "corpora/aws-cloudformation-templates"
SERVER = {"KeyName": "key", "Subnets": "{subnet}"}


@pytest.fixture
def surroundings(account, later):
    """What the templates expect to be there."""
    require(TEMPLATES.is_dir(), f"needs the corpora in {SHARED}")
    ec2 = account.ec2
    ec2.create_key_pair(KeyName="key")
    later(ec2.delete_key_pair, KeyName="key")
    [subnet] = account.all("ec2", "describe_subnets", f"Subnets[?DefaultForAz && AvailabilityZone == '{ZONE}']")
    vpc = subnet["VpcId"]
    other = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    later(ec2.delete_vpc, VpcId=other)
    peering = ec2.create_vpc_peering_connection(VpcId=vpc, PeerVpcId=other)["VpcPeeringConnection"]
    later(ec2.delete_vpc_peering_connection, VpcPeeringConnectionId=peering["VpcPeeringConnectionId"])
    in_vpc = f"[?VpcId == '{vpc}']"
    return {
        "unique": account.unique,
        "vpc": vpc,
        "subnet": subnet["SubnetId"],
        "net": subnet["CidrBlock"].rpartition(".")[0],
        "table": account.all("ec2", "describe_route_tables", f"RouteTables{in_vpc}.RouteTableId")[0],
        "group": account.all("ec2", "describe_security_groups", f"SecurityGroups{in_vpc}.GroupId")[0],
        "peering": peering["VpcPeeringConnectionId"],
    }


ROWS = [
    ("CloudFormation/StackSets/common-resources-pkg.json", {"AppName": "{unique}"}),
    ("EC2/EC2InstanceWithSecurityGroupSample.yaml", SERVER),
    ("EC2/EC2_Instance_With_Ephemeral_Drives.yaml", SERVER),
    ("EC2/EIP_With_Association.yaml", SERVER),
    ("EC2/SingleENIwithMultipleEIPs.yaml", {"Subnet": "{subnet}"}),
    ("S3/compliant-bucket.yaml", {"AppName": "{unique}"}),
    ("S3/s3-bucket-and-policy-for-caa-v1.yaml", {"BucketName": "{unique}", "PublisherAccountID": "111122223333"}),
    ("SQS/SQSFIFOQueue.yaml", {"QueueName": "orders", "UsedeadletterQueue": "true"}),
    ("SQS/SQSStandardQueue.json", {"UsedeadletterQueue": "true"}),
    (
        "Solutions/TaggingRootVolumesInEC2/Tagging_Root_volume.yaml",
        {"KeyName": "key", "InstanceAZ": ZONE, "SubnetId": "{subnet}", "WindowsAMIID": "/images/windows"},
    ),
    ("Solutions/VPCPeering/templates/VPCPeering-Accepter-Role.cfn.yaml", {"PeerOwnerIds": "111122223333"}),
    (
        "Solutions/VPCPeering/templates/VPCPeering-Updates.cfn.yaml",
        {
            "NumberOfRouteTables": "1",
            "NumberOfSecurityGroups": "1",
            "PeerName": "peer",
            "PeerVPCCIDR": "10.9.0.0/16",
            "RouteTableIds": "{table}",
            "SecurityGroupIds": "{group}",
            "VPCPeeringConnectionId": "{peering}",
        },
    ),
    (
        "VPC/VPC_EC2_Instance_With_Multiple_Static_IPAddresses.yaml",
        {
            "KeyName": "key",
            "VpcId": "{vpc}",
            "SubnetId": "{subnet}",
            "PrimaryIPAddress": "{net}.10",
            "SecondaryIPAddress": "{net}.11",
        },
    ),
]

# The emulator knows no instance stores, overlooks the Iops of a disk, and takes no conditions in a policy for logs.
# These must fail in its words, and leave nothing.
BEYOND_THE_EMULATOR = {
    "EC2_Instance_With_Ephemeral_Drives.yaml": "must contain the parameter ebs",
    "Tagging_Root_volume.yaml": "requires the parameter Iops",
    "common-resources-pkg.json": "InvalidTargetBucketForLogging",
    "compliant-bucket.yaml": "InvalidTargetBucketForLogging",
}


@pytest.mark.parametrize(("path", "parameters"), ROWS, ids=[path.rpartition("/")[2] for path, _ in ROWS])
def test_it_creates_and_deletes(account, later, surroundings, cli, path, parameters):
    def succeed(*arguments):
        result = cli("stack", *arguments)
        assert result.status == 0, result.out + result.err
        return result.out

    account.ssm.put_parameter(Name="/images/windows", Value=IMAGE, Type="String")
    later(account.ssm.delete_parameter, Name="/images/windows")
    before = account.listing()
    given = [f"--parameter={name}={value.format(**surroundings)}" for name, value in parameters.items()]
    try:
        creation = cli("stack", "create", "s", "-t", TEMPLATES / path, "--provider", "amazon", "--wait", *given)
        assert account.listing() != before, creation.err
        if words := BEYOND_THE_EMULATOR.get(path.rpartition("/")[2]):
            assert words in creation.err
        else:
            assert creation.status == 0, creation.err
            outputs = json.loads(succeed("output", "show", "s", "--all", "-f", "json"))
            assert [name for name, output in outputs.items() if output["output_value"] is None] == []
            succeed("drift", "s", "--detailed-exitcode")
    finally:
        deletion = cli("stack", "delete", "s")
    assert deletion.status == 0, deletion.err
    assert account.listing() == before
