"""Logins to AWS: a profile, or whatever else boto3 finds in the environment."""

import os
from contextlib import suppress

from heat_like.resources.amazon import refusals
from heat_like.resources.amazon.api import partition_and_domain
from heat_like.resources.amazon.lookups import stored_parameter
from heat_like.resources.amazon.sessions import connect, region_of_environment
from heat_like.resources.connector import Applicant, Connector, NoLogin
from heat_like.resources.contract import Login
from heat_like.template.evaluator.function import BadValue


class AmazonConnector(Connector):
    title, extra, client_module = "AWS", "aws", "boto3"

    def log_in(self, applicant: Applicant) -> Login:
        self.require_client()
        stored = applicant.stored or {}
        if stored and not applicant.profile:
            with suppress(NoLogin):
                connect(stored)
                return stored
        # boto3 puts keys in the environment before the profile that the environment names.
        named = "" if os.environ.get("AWS_ACCESS_KEY_ID") else os.environ.get("AWS_PROFILE", "")
        aws = connect(login := stored | {"profile": applicant.profile or named})
        return login | {"region": aws.region, "partition": aws.partition, "account": aws.account}

    def explain(self, error: Exception) -> Exception | None:
        try:
            return refusals.explain(error)
        except ModuleNotFoundError:  # without the client, no error is the client's
            return None

    def availability_zones(self, login: Login, region: str) -> list[str]:
        """As in CloudFormation: those with a default subnet, or all if none has one."""
        ec2 = connect(login).service("ec2", region)
        defaults = ec2.list("describe_subnets", "Subnets", Filters=[{"Name": "default-for-az", "Values": ["true"]}])
        if defaults:
            return sorted({subnet["AvailabilityZone"] for subnet in defaults})
        zones = ec2.list("describe_availability_zones", "AvailabilityZones")
        return sorted(zone["ZoneName"] for zone in zones if zone["ZoneType"] == "availability-zone")

    def pseudo_parameters(self, login: Login | None) -> dict[str, str]:
        if not (region := login["region"] if login else region_of_environment()):
            return {}
        partition, domain = partition_and_domain(region)
        known = {"AWS::Region": region, "AWS::Partition": partition, "AWS::URLSuffix": domain}
        return known | {"AWS::AccountId": login["account"], "AWS::Partition": login["partition"]} if login else known

    def stored_value(self, login: Login, name: str) -> str:
        parameter = stored_parameter(connect(login), name)
        if parameter["Type"] == "SecureString":
            raise BadValue("the SSM parameter {} is a SecureString, which a template's parameter cannot take", name)
        return str(parameter["Value"])


CONNECTOR = AmazonConnector()
