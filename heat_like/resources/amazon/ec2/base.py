"""What the objects of EC2 share: an id of EC2's choosing, and tags from the call that creates them."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import AmazonType, marked_tags
from heat_like.resources.amazon.ec2.kinds import GROUPS, VPCS, Kind
from heat_like.resources.amazon.fields import MARK
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import mark_of, tag_list
from heat_like.resources.contract import NotYet, ResourceType, Step, TryAgain

# What every VPCGatewayAttachment offers.
ATTACHED_GATEWAY = "a gateway that is attached to a VPC"
_BUSY = ("pending", "creating", "stopping")
_FAILED = ("error", "failed", "failed-insufficient-capacity")


def tagging(kind: Kind, tags: dict[str, str]) -> list[Object]:
    return [{"ResourceType": kind.spelled("-"), "Tags": tag_list(tags)}]


def find_group(aws: Aws, name_or_id: str, vpc_id: str | None = None) -> Object | None:
    """A name is that of a group in this VPC, or else in the default one."""
    if name_or_id.startswith("sg-"):
        return GROUPS.get(aws, name_or_id)
    vpc_ids = [vpc_id] if vpc_id else [vpc["VpcId"] for vpc in VPCS.where(aws, {"is-default": "true"})]
    return next((one for one in GROUPS.where(aws, {"group-name": name_or_id}) if one["VpcId"] in vpc_ids), None)


def group_id(aws: Aws, name_or_id: str, vpc_id: str | None = None) -> str:
    if name_or_id.startswith("sg-"):
        return name_or_id
    if (group := find_group(aws, name_or_id, vpc_id)) is None:
        raise TryAgain(f"{vpc_id or 'the default VPC'} has no security group named {name_or_id}")
    return str(group["GroupId"])


class AfterGateways(ResourceType):
    """EC2 refuses a route or a public address before the gateway is attached, and the detaching while one is left."""

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [ATTACHED_GATEWAY]


class Ec2Object(AmazonType):
    kind: ClassVar[Kind]
    # The field by which it is tagged, if that is not its physical id.
    tagged_by: ClassVar[str] = ""

    def creation(self, aws: Aws, step: Step) -> Object:
        """The arguments of the create call, less the tags."""
        return {}

    def make(self, aws: Aws, step: Step) -> str:
        answer = self.send(aws, step, f"create_{self.kind.spelled('_')}", **self.creation(aws, step))
        return str(answer.get(self.kind.name, answer)[self.kind.id_key])

    def send(self, aws: Aws, step: Step, operation: str, /, **arguments: Any) -> Object:
        """The call that creates it, with the mark."""
        tags = tagging(self.kind, marked_tags(step)) + arguments.pop("TagSpecifications", [])
        return aws.ec2.call(operation, TagSpecifications=tags, **arguments)

    def find(self, step: Step) -> list[str]:
        listed = self.kind.where(connect(step.login), {f"tag:{MARK}": step.token})
        return [found[self.kind.id_key] for found in listed if mark_of(found) == step.token]

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        return self.kind.get(aws, physical_id)

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        resources = [found[self.tagged_by or self.kind.id_key]]
        if removed:
            aws.ec2.call("delete_tags", Resources=resources, Tags=[{"Key": key} for key in removed])
        if added:
            aws.ec2.call("create_tags", Resources=resources, Tags=tag_list(added))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.ec2.maybe(f"delete_{self.kind.spelled('_')}", **{self.kind.id_key: found[self.kind.id_key]})

    def state(self, found: Object) -> str | None:
        return found.get("State")

    def waiting(self, found: Object) -> NotYet | None:
        state = self.state(found)
        return NotYet(waiting_for=f"the {self.kind.noun}, which is {state}") if state in _BUSY else None

    def fault(self, found: Object) -> str | None:
        return f"the {self.kind.noun} went to the state {state}" if (state := self.state(found)) in _FAILED else None
