"""An account of its own on the emulator, which makes one for any role that is assumed."""

import os
import secrets
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

from tests.support import require

REGION = "us-east-1"
IMAGE_PARAMETER = "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2"


class Account:
    provider = "amazon"

    def __init__(self, endpoint):
        self.endpoint, self.unique = endpoint, f"t{secrets.token_hex(4)}"
        self.id = str(10**11 + secrets.randbelow(9 * 10**11))
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
        }
        role = f"arn:aws:iam::{self.id}:role/tests"
        keys = self._session().client("sts", endpoint_url=endpoint).assume_role(RoleArn=role, RoleSessionName="tests")
        self.environment |= {
            "AWS_ACCESS_KEY_ID": keys["Credentials"]["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["Credentials"]["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["Credentials"]["SessionToken"],
        }
        session = self._session()
        self.client = cache(lambda name, region=REGION: session.client(name, region, endpoint_url=endpoint))

    def __getattr__(self, name):
        if name not in ("ec2", "iam", "s3", "sns", "sqs", "ssm"):
            raise AttributeError(name)
        return self.client(name)

    def _session(self):
        import boto3

        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        return boto3.Session(*map(self.environment.get, names), region_name=REGION)

    def all(self, service, operation, expression, **arguments):
        import jmespath

        return jmespath.search(expression, getattr(self.client(service), operation)(**arguments)) or []

    def image(self):
        return self.ssm.get_parameter(Name=IMAGE_PARAMETER)["Parameter"]["Value"]

    def instance(self, instance_id):
        return self.ec2.describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"][0]

    def _finish_terminations(self):
        """EC2 deletes the interfaces that it made for an instance with that instance, and the emulator does not."""
        ended = self.all(
            "ec2", "describe_instances", "Reservations[].Instances[?State.Name == 'terminated'][].InstanceId"
        )
        for interface in self.all("ec2", "describe_network_interfaces", "NetworkInterfaces[?!TagSet]"):
            if interface.get("Attachment", {}).get("InstanceId") in ended:
                self.ec2.delete_network_interface(NetworkInterfaceId=interface["NetworkInterfaceId"])

    def listing(self):
        self._finish_terminations()
        found = {
            (f"{operation} {expression}", str(one))
            for service, operation, expression in _LISTINGS
            for one in self.all(service, operation, expression)
        }
        for role in self.all("iam", "list_roles", "Roles[].RoleName"):
            found |= {(role, name) for name in self.all("iam", "list_role_policies", "PolicyNames", RoleName=role)}
        keys = [{"Key": "Name", "Option": "BeginsWith", "Values": ["/ec2/keypair/"]}]
        return found | {
            ("private key", one)
            for one in self.all("ssm", "describe_parameters", "Parameters[].Name", ParameterFilters=keys)
        }


_LISTINGS = [
    ("ec2", "describe_addresses", "Addresses[].[PublicIp, AssociationId]"),
    ("ec2", "describe_instances", "Reservations[].Instances[?State.Name != 'terminated'][].InstanceId"),
    ("ec2", "describe_internet_gateways", "InternetGateways[].[InternetGatewayId, Attachments[].VpcId]"),
    ("ec2", "describe_key_pairs", "KeyPairs[].KeyPairId"),
    ("ec2", "describe_network_interfaces", "NetworkInterfaces[].NetworkInterfaceId"),
    ("ec2", "describe_route_tables", "RouteTables[].[RouteTableId, Routes, Associations[].SubnetId]"),
    ("ec2", "describe_security_group_rules", "SecurityGroupRules[].SecurityGroupRuleId"),
    ("ec2", "describe_security_groups", "SecurityGroups[].GroupId"),
    ("ec2", "describe_subnets", "Subnets[].SubnetId"),
    ("ec2", "describe_volumes", "Volumes[].[VolumeId, Attachments[].InstanceId]"),
    ("ec2", "describe_vpcs", "Vpcs[].VpcId"),
    ("iam", "list_instance_profiles", "InstanceProfiles[].[Arn, Roles[].RoleName]"),
    ("iam", "list_roles", "Roles[].Arn"),
    ("s3", "list_buckets", "Buckets[].Name"),
    ("sns", "list_subscriptions", "Subscriptions[].SubscriptionArn"),
    ("sns", "list_topics", "Topics[].TopicArn"),
    ("sqs", "list_queues", "QueueUrls"),
]


@contextmanager
def opened():
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    require(endpoint, "needs an emulator of AWS: AWS_ENDPOINT_URL is not set")
    if urlsplit(endpoint).hostname not in ("127.0.0.1", "::1"):
        raise RuntimeError(f"these tests run only on loopback, and AWS_ENDPOINT_URL is {endpoint}")
    yield Account(endpoint)
