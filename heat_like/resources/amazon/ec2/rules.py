"""The rules of a security group, between CloudFormation's form and EC2's."""

from dataclasses import dataclass
from typing import NamedTuple

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.ec2.base import group_id, tagging
from heat_like.resources.amazon.ec2.kinds import RULES
from heat_like.resources.amazon.fields import MARK, Text, exactly_one
from heat_like.resources.amazon.values import canonical, dig, mark_of
from heat_like.resources.schema import Integer, Property

# The mark of a rule that a group's own properties give. One that is a resource has its step's token.
INLINE = "inline"
_PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": "-1"}


class Traffic(NamedTuple):
    """What tells one rule from another. The peer is a CIDR block, a prefix list or a group."""

    protocol: str
    from_port: int
    to_port: int
    peer: str

    @classmethod
    def of(cls, rule: Object, peer: str) -> "Traffic":
        protocol = _PROTOCOLS.get(written := str(rule["IpProtocol"]).lower(), written)
        has_ports = protocol in ("icmp", "tcp", "udp", "icmpv6")
        first, last = (rule[key] if has_ports and rule.get(key) is not None else -1 for key in ("FromPort", "ToPort"))
        return cls(protocol, first, last, canonical(peer))

    @classmethod
    def listed(cls, rule: Object) -> "Traffic":
        peers = (dig(rule, path) for path in ("CidrIpv4", "CidrIpv6", "PrefixListId", "ReferencedGroupInfo.GroupId"))
        return cls.of(rule, next(filter(None, peers), ""))

    @property
    def peer_kind(self) -> int:
        """An index into IPv4, IPv6, prefix list and group."""
        return {"pl-": 2, "sg-": 3}.get(self.peer[:3], int(":" in self.peer))

    def ports(self) -> Object:
        return {"IpProtocol": self.protocol, "FromPort": self.from_port, "ToPort": self.to_port}


def is_default(rule: Object) -> bool:
    """Whether it is one by which EC2 lets all traffic out of a new group."""
    traffic = Traffic.listed(rule)
    is_open = traffic.protocol == "-1" and traffic.peer in ("0.0.0.0/0", "::/0")
    return is_open and rule["IsEgress"] and not mark_of(rule) and not rule.get("Description")


def describe_rule(aws: Aws, rule: Object, description: str) -> None:
    if (rule.get("Description") or "") != description:
        traffic = Traffic.listed(rule)
        key = ("CidrIpv4", "CidrIpv6", "PrefixListId", "ReferencedGroupId")[traffic.peer_kind]
        fields = traffic.ports() | {key: traffic.peer, "Description": description}
        change = {"SecurityGroupRuleId": rule["SecurityGroupRuleId"], "SecurityGroupRule": fields}
        aws.ec2.call("modify_security_group_rules", GroupId=rule["GroupId"], SecurityGroupRules=[change])


@dataclass(frozen=True)
class Direction:
    """`end` starts the names of the fields for the peer."""

    name: str
    end: str

    @property
    def peers(self) -> tuple[str, ...]:
        by_name = ("SourceSecurityGroupName",) if self is INGRESS else ()
        return ("CidrIp", "CidrIpv6", f"{self.end}PrefixListId", f"{self.end}SecurityGroupId", *by_name)

    def fields(self) -> dict[str, Property]:
        words = ("IPv4 addresses", "IPv6 addresses", "a prefix list", "a group", "a group, by name")
        owner = {"SourceSecurityGroupOwnerId": Text("The account of that group.")} if self is INGRESS else {}
        return {
            "IpProtocol": Text("tcp, udp, icmp, icmpv6, a number, or -1 for all.", required=True),
            "FromPort": Integer("The first port, or the ICMP type.", minimum=-1, maximum=65535),
            "ToPort": Integer("The last port, or the ICMP code.", minimum=-1, maximum=65535),
            **{name: Text(f"The other end: {peer}.") for name, peer in zip(self.peers, words, strict=False)},
            **owner,
            "Description": Text("What it is for.", updatable=True),
        }

    def validate(self, rule: Object) -> None:
        exactly_one(rule, *self.peers)

    def traffic(self, aws: Aws, rule: Object, vpc_id: str | None) -> Traffic:
        name, peer = next((name, rule[name]) for name in self.peers if rule.get(name))
        return Traffic.of(rule, group_id(aws, peer, vpc_id) if "SecurityGroup" in name else peer)

    def as_written(self, rule: Object) -> Object:
        traffic = Traffic.listed(rule)
        return traffic.ports() | {self.peers[traffic.peer_kind]: traffic.peer, "Description": rule.get("Description")}

    def rules(self, aws: Aws, group: str) -> list[Object]:
        return [rule for rule in RULES.where(aws, {"group-id": group}) if rule["IsEgress"] == (self is EGRESS)]

    def authorize(self, aws: Aws, group: str, rules: dict[Traffic, Object], mark: str) -> list[Object]:
        permissions = []
        for traffic, rule in rules.items():
            listing, key = (
                ("IpRanges", "CidrIp"),
                ("Ipv6Ranges", "CidrIpv6"),
                ("PrefixListIds", "PrefixListId"),
                ("UserIdGroupPairs", "GroupId"),
            )[traffic.peer_kind]
            peer = {key: traffic.peer, "Description": rule.get("Description") or None}
            owner = {"UserId": rule.get("SourceSecurityGroupOwnerId") or None} if key == "GroupId" else {}
            permissions.append(traffic.ports() | {listing: [peer | owner]})
        operation, tags = f"authorize_security_group_{self.name}", tagging(RULES, {MARK: mark})
        return aws.ec2.list(
            operation, "SecurityGroupRules", GroupId=group, IpPermissions=permissions, TagSpecifications=tags
        )

    def revoke(self, aws: Aws, rules: list[Object]) -> None:
        if rules:
            ids = dig(rules, "SecurityGroupRuleId")
            aws.ec2.maybe(f"revoke_security_group_{self.name}", GroupId=rules[0]["GroupId"], SecurityGroupRuleIds=ids)


INGRESS, EGRESS = Direction("ingress", "Source"), Direction("egress", "Destination")
