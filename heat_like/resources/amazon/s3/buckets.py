"""Buckets and their policies."""

import json
import re
from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.amazon.api import Aws, Object, code_of
from heat_like.resources.amazon.base import Names, marked_tags
from heat_like.resources.amazon.fields import TAGS, Document, Text, described, unsupported
from heat_like.resources.amazon.places import Link, generated_name
from heat_like.resources.amazon.s3.schema import CONFIGURATIONS
from heat_like.resources.amazon.s3.settings import SETTINGS, comparable
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import agrees, as_text, mark_of, tag_list, tag_map
from heat_like.resources.contract import Step, StepFailed
from heat_like.resources.schema import Boolean

_OWNER_ONLY = ("Private", "BucketOwnerFullControl", "BucketOwnerRead")
_ACLS = (*_OWNER_ONLY, "AuthenticatedRead", "AwsExecRead", "LogDeliveryWrite", "PublicRead", "PublicReadWrite")
# Their web sites have a dash before the region, where the others have a dot.
_OLD_REGIONS = re.compile(r"us-east-1|us-west-[12]|us-gov-west-1|eu-west-1|ap-southeast-[12]|ap-northeast-1|sa-east-1")
_RESERVED_STARTS = re.compile(r"^(xn-|sthree|amzn-s3-demo)-")


def _owned(aws: Aws, bucket: str) -> Object:
    """Names are global, and one that is given up can go to another account."""
    return {"Bucket": bucket, "ExpectedBucketOwner": aws.account}


def _is_imitation(aws: Aws) -> bool:
    """Other stores with S3's API drop the tags of a create call, and may keep those of a deleted bucket."""
    return not aws.s3.host.endswith(f".{aws.domain}")


class Bucket(Link):
    """A bucket of S3. A reference gives its name."""

    noun, unique, write_only = "bucket", ("BucketName",), ("AccessControl",)
    after_create = ("AccessControl", *SETTINGS)
    properties = {
        "BucketName": Text("Its name, which no other bucket of any account may have."),
        "AccessControl": Text("A canned ACL.", updatable=True, choices=_ACLS),
        "ObjectLockEnabled": Boolean("Whether objects can be locked. It cannot be undone.", updatable=True),
        **CONFIGURATIONS,
        **TAGS,
        **unsupported("AbacStatus", "BucketNamePrefix", "BucketNamespace", "DefaultStorageClass"),
        **unsupported("AnalyticsConfigurations", "IntelligentTieringConfigurations", "InventoryConfigurations"),
        **unsupported("MetadataConfiguration", "MetadataTableConfiguration", "MetricsConfigurations"),
    }
    attributes = described(
        Arn="Its ARN.",
        DomainName="Its host.",
        DualStackDomainName="Its host for IPv4 and IPv6.",
        RegionalDomainName="Its host in its region.",
        WebsiteURL="The URL of its web site.",
    )

    def place(self, aws: Aws, step: Step) -> str:
        generated = _RESERVED_STARTS.sub(r"\g<1>0", generated_name(step, 63, "a-zA-Z0-9-").lower()).lstrip("-")
        return step.properties["BucketName"] or generated

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [("bucket", name)] if (name := properties["BucketName"]) else []

    def is_ours(self, step: Step, found: Object) -> bool:
        may_be_unmarked = _is_imitation(connect(step.login)) and self.was_vacant(step)
        return mark_of(found) == step.token or (may_be_unmarked and not found["Tags"])

    def find(self, step: Step) -> list[str]:
        try:
            return super().find(step)
        except Exception as error:
            if code_of(error) != "AccessDenied":
                raise
        return []

    def claim(self, step: Step) -> str:
        try:
            return super().claim(step)
        except Exception as error:
            if code_of(error) != "AccessDenied":
                raise
        raise StepFailed("the bucket's name is taken by another account, or s3:GetBucketTagging is not allowed")

    def make(self, aws: Aws, step: Step) -> str:
        region = None if aws.region == "us-east-1" else aws.region
        aws.s3.call(
            "create_bucket",
            Bucket=(name := self.place(aws, step)),
            CreateBucketConfiguration={"LocationConstraint": region, "Tags": tag_list(marked_tags(step))},
            ObjectLockEnabledForBucket=step.properties["ObjectLockEnabled"] or None,
        )
        if _is_imitation(aws):
            self.retag(aws, {"Name": name, "Tags": []}, marked_tags(step), [])
        return name

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        try:
            tags = aws.s3.call("get_bucket_tagging", **_owned(aws, physical_id))["TagSet"]
        except Exception as error:
            if code_of(error) == "NoSuchBucket":
                return None
            if code_of(error) != "NoSuchTagSet":
                raise
            tags = []
        before_region = "-" if _OLD_REGIONS.fullmatch(aws.region) else "."
        return {
            "Name": physical_id,
            "Tags": tags,
            "Arn": f"arn:{aws.partition}:s3:::{physical_id}",
            "DomainName": f"{physical_id}.s3.{aws.domain}",
            "DualStackDomainName": f"{physical_id}.s3.dualstack.{aws.region}.{aws.domain}",
            "RegionalDomainName": f"{physical_id}.s3.{aws.region}.{aws.domain}",
            "WebsiteURL": f"http://{physical_id}.s3-website{before_region}{aws.region}.{aws.domain}",
        }

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        bucket = _owned(aws, found["Name"])
        if name == "ObjectLockEnabled":
            return bool(SETTINGS["ObjectLockConfiguration"].get(aws, bucket))
        if name not in SETTINGS:
            return found[name]
        actual, wanted = comparable(SETTINGS[name].get(aws, bucket)), step.properties[name]
        return wanted if agrees(comparable(SETTINGS[name].body(wanted, found["Name"])), actual or {}) else actual

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        return bool(wanted == actual)  # `read` has compared them in S3's terms

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        bucket, values = _owned(aws, found["Name"]), step.properties
        if step.previous is None and not found["Tags"]:
            self.retag(aws, found, marked_tags(step), [])
        changed = {name: values[name] for name in SETTINGS if name in names}
        if "ObjectLockEnabled" in names:
            if values["ObjectLockEnabled"]:
                changed["ObjectLockConfiguration"] = values["ObjectLockConfiguration"]
            elif self.read(aws, step, found, "ObjectLockEnabled") and not values["ObjectLockConfiguration"]:
                raise StepFailed("S3 cannot turn ObjectLockEnabled off again")
        acl = values["AccessControl"] or "Private"
        if "AccessControl" in names and acl in _OWNER_ONLY and step.previous is not None:
            # First, since ownership cannot be enforced while an ACL names others.
            aws.s3.maybe("put_bucket_acl", "AccessControlListNotSupported", **bucket, ACL="private")
        if changed.get("ReplicationConfiguration", True) is None:  # versioning cannot end before it
            SETTINGS["ReplicationConfiguration"].put(aws, bucket, changed.pop("ReplicationConfiguration"))
        for name, setting in SETTINGS.items():
            if name in changed:
                setting.put(aws, bucket, changed[name])
        if "AccessControl" in names and acl not in _OWNER_ONLY:
            aws.s3.call("put_bucket_acl", **bucket, ACL="-".join(re.findall("[A-Z][a-z]+", acl)).lower())

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        kept = {key: value for key, value in tag_map(found["Tags"]).items() if key not in removed}
        if tags := tag_list(kept | added):
            aws.s3.call("put_bucket_tagging", **_owned(aws, found["Name"]), Tagging={"TagSet": tags})
        else:
            aws.s3.call("delete_bucket_tagging", **_owned(aws, found["Name"]))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.s3.maybe("delete_bucket", **_owned(aws, found["Name"]))


class BucketPolicy(Link):
    """The one policy of a bucket."""

    noun, unique = "policy of the bucket", ("Bucket",)
    properties = {
        "Bucket": Text("The bucket's name.", required=True),
        "PolicyDocument": Document("What it allows and denies.", required=True, updatable=True),
    }

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        """Templates spell out the bucket's name where a reference would close a circle."""
        return [("bucket", properties["Bucket"])]

    def place(self, aws: Aws, step: Step) -> str:
        return str(step.properties["Bucket"])

    def make(self, aws: Aws, step: Step) -> str:
        bucket = self.place(aws, step)
        aws.s3.call("put_bucket_policy", **_owned(aws, bucket), Policy=as_text(step.properties["PolicyDocument"]))
        return bucket

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        answer = aws.s3.maybe("get_bucket_policy", **_owned(aws, physical_id))
        return answer and {"Bucket": physical_id, "PolicyDocument": json.loads(answer["Policy"])}

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if names:
            self.make(aws, step)

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.s3.maybe("delete_bucket_policy", **_owned(aws, found["Bucket"]))
