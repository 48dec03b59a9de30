"""The custom constraints that name an object, for parameter types such as AWS::EC2::KeyPair::KeyName."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.ec2 import kinds
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.connector import AMAZON
from heat_like.resources.contract import Login
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.constraints import CloudConstraint


@dataclass(frozen=True)
class Lookup(CloudConstraint):
    noun: str
    get: Callable[[Aws, str], object]
    connector = AMAZON

    def __call__(self, login: Login, value: Any) -> None:
        aws = connect(login)
        for item in value if isinstance(value, list) else [value]:
            if not (str(item) and self.get(aws, str(item))):
                raise BadValue(f"the account has no {self.noun} {{}} in {aws.region}", item)


def stored_parameter(aws: Aws, name: str) -> Object:
    if not (answer := name and aws.ssm.maybe("get_parameter", "ValidationException", Name=name)):
        raise BadValue(f"the account has no SSM parameter {{}} in {aws.region}", name)
    return dict(answer["Parameter"])


def _has_zone(aws: Aws, name: str) -> bool:
    return any(zone["ZoneName"] == name for zone in aws.ec2.list("describe_availability_zones", "AvailabilityZones"))


def _of(kind: kinds.Kind) -> Lookup:
    return Lookup(kind.noun, kind.get)


AWS_AVAILABILITY_ZONE = Lookup("availability zone", _has_zone)
AWS_HOSTED_ZONE = Lookup("hosted zone", lambda aws, zone: aws.service("route53").maybe("get_hosted_zone", Id=zone))
AWS_IMAGE = _of(kinds.IMAGES)
AWS_INSTANCE = _of(kinds.INSTANCES)
AWS_KEY_PAIR = _of(kinds.KEY_PAIRS)
AWS_SECURITY_GROUP = _of(kinds.GROUPS)
AWS_SECURITY_GROUP_NAME = Lookup("security group", lambda aws, name: kinds.GROUPS.where(aws, {"group-name": name}))
AWS_SSM_PARAMETER = Lookup("SSM parameter", stored_parameter)
AWS_SUBNET = _of(kinds.SUBNETS)
AWS_VOLUME = _of(kinds.VOLUMES)
AWS_VPC = _of(kinds.VPCS)
