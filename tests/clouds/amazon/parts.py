"""Pieces of the templates in these tests."""

# One of the images that the emulator comes with.
IMAGE = "ami-12c6146b"
ZONE = "us-east-1a"


def resource(type_name, **properties):
    return {"type": f"AWS::{type_name}", "properties": properties}


def ref(name):
    return {"get_resource": name}


def attribute(*path):
    return {"get_attr": list(path)}


def tags(**values):
    return [{"Key": key, "Value": value} for key, value in values.items()]


def policy(action, **statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": [action], **statement}]}


def trust(service="ec2"):
    return policy("sts:AssumeRole", Principal={"Service": f"{service}.amazonaws.com"})


def has_tags(listed, properties):
    actual = {tag["Key"]: tag["Value"] for tag in listed}
    assert actual.pop("heat-like:token")
    assert actual == {tag["Key"]: str(tag["Value"]) for tag in properties["Tags"]}


ROLE = resource("IAM::Role", AssumeRolePolicyDocument=trust())
VPC = {"vpc": resource("EC2::VPC", CidrBlock="10.0.0.0/16")}
SUBNET = VPC | {"subnet": resource("EC2::Subnet", VpcId=ref("vpc"), CidrBlock="10.0.1.0/24", AvailabilityZone=ZONE)}
INSTANCE = resource("EC2::Instance", ImageId=IMAGE, InstanceType="t3.micro", SubnetId=ref("subnet"))
GROUP = resource("EC2::SecurityGroup", GroupDescription="a group", VpcId=ref("vpc"))
TAGGED, RETAGGED = {"Tags": tags(kept=1, changed="a", removed="b")}, {"Tags": tags(kept=1, changed="c", added="d")}
