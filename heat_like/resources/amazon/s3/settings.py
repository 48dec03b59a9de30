"""Each configuration of a bucket as S3's API has it, which is seldom quite as CloudFormation does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heat_like.resources.amazon.api import Aws, Object, given
from heat_like.resources.amazon.s3.schema import moment
from heat_like.resources.amazon.values import picked, rekeyed


@dataclass(frozen=True)
class Setting:
    """The calls put_, get_ and delete_`call`. Put takes it as `argument`, and get gives it so too if it `is_wrapped`.

    One with an `off` is not deleted, but put so. `beside` are fields that the calls have outside of it.
    """

    call: str
    argument: str
    convert: Callable[[Object], Object] = dict
    is_wrapped: bool = False
    off: Object | None = None
    deletion: str = ""
    beside: tuple[str, ...] = ()

    def body(self, value: Object, bucket: str) -> Object:
        if self.call == "bucket_logging":
            value = value | {"DestinationBucketName": value["DestinationBucketName"] or bucket}
        return dict(given(self.convert(given(value))))

    def get(self, aws: Aws, bucket: Object) -> Object | None:
        answer = aws.s3.maybe(f"get_{self.call}", **bucket)
        return (answer and self.is_wrapped and answer.get(self.argument)) or answer or None

    def put(self, aws: Aws, bucket: Object, value: Object | None) -> None:
        body = self.off if value is None else self.body(value, bucket["Bucket"])
        if body is None:
            aws.s3.maybe(f"delete_{self.deletion or self.call}", **bucket)
        else:
            inner = {key: item for key, item in body.items() if key not in self.beside}
            aws.s3.call(f"put_{self.call}", **bucket, **{self.argument: inner}, **picked(body, *self.beside))


def _renaming(**names: str) -> Callable[[Object], Object]:
    return lambda value: rekeyed(value, **names)


def _lifecycle(value: Object) -> Object:
    return value | {"Rules": [_lifecycle_rule(rule) for rule in value["Rules"]]}


def _lifecycle_rule(rule: Object) -> Object:
    def timed(part: Object) -> Object:
        return part | {"Date": moment(part["Date"])} if "Date" in part else part

    def moves(name: str, days: str) -> list[Object] | None:
        listed = rule.get(f"{name}s", []) + ([rule[name]] if name in rule else [])
        listed = [move | {"StorageClass": move["StorageClass"].upper()} for move in listed]
        return [timed(rekeyed(move, TransitionInDays=days, TransitionDate="Date")) for move in listed] or None

    conditions = picked(rule, "Prefix", "ObjectSizeGreaterThan", "ObjectSizeLessThan")
    if len(conditions) + len(tags := rule.get("TagFilters", [])) > 1:
        conditions = {"And": conditions | {"Tags": tags or None}}
    elif tags:
        conditions = {"Tag": tags[0]}
    expiration = timed(picked(rule, ExpirationDate="Date", ExpirationInDays="Days"))
    if rule.get("ExpiredObjectDeleteMarker"):
        expiration["ExpiredObjectDeleteMarker"] = True
    noncurrent = picked(rule, NoncurrentVersionExpirationInDays="NoncurrentDays")
    return picked(rule, "Status", "AbortIncompleteMultipartUpload", Id="ID") | {
        "Filter": conditions or {"Prefix": ""},
        "Expiration": expiration or None,
        "NoncurrentVersionExpiration": rule.get("NoncurrentVersionExpiration") or noncurrent or None,
        "NoncurrentVersionTransitions": moves("NoncurrentVersionTransition", "NoncurrentDays"),
        "Transitions": moves("Transition", "Days"),
    }


def _logging(value: Object) -> Object:
    return {"LoggingEnabled": rekeyed(value, DestinationBucketName="TargetBucket", LogFilePrefix="TargetPrefix")}


def _notifications(value: Object) -> Object:
    targets = {"Function": "LambdaFunctionArn", "Queue": "QueueArn", "Topic": "TopicArn"}
    body = rekeyed(
        value, LambdaConfigurations="LambdaFunctionConfigurations", S3Key="Key", Rules="FilterRules", **targets
    )
    is_bridged = body.pop("EventBridgeConfiguration", {}).get("EventBridgeEnabled")
    for listed in body.values():
        for one in listed:
            one["Events"] = [one.pop("Event")]
    return {**body, "EventBridgeConfiguration": {} if is_bridged else None}


def _replication(value: Object) -> Object:
    body: Object = rekeyed(value, Id="ID", TagFilter="Tag", TagFilters="Tags")
    # A rule needs one of the two.
    return body | {"Rules": [rule if "Filter" in rule else {"Prefix": ""} | rule for rule in body["Rules"]]}


def _website(value: Object) -> Object:
    body: Object = rekeyed(value, RoutingRuleCondition="Condition", RedirectRule="Redirect")
    pages = {"IndexDocument": "Suffix", "ErrorDocument": "Key"}
    return body | {name: {key: body[name]} for name, key in pages.items() if name in body}


_BLOCKED = dict.fromkeys(("BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"), True)
_SUSPENDED = {"Status": "Suspended"}

# In the order in which they can be put: a lock and replication need versioning.
SETTINGS = {
    "OwnershipControls": Setting("bucket_ownership_controls", "OwnershipControls", is_wrapped=True),
    "PublicAccessBlockConfiguration": Setting(
        "public_access_block", "PublicAccessBlockConfiguration", is_wrapped=True, off=_BLOCKED
    ),
    "BucketEncryption": Setting(
        "bucket_encryption",
        "ServerSideEncryptionConfiguration",
        _renaming(
            ServerSideEncryptionConfiguration="Rules",
            ServerSideEncryptionByDefault="ApplyServerSideEncryptionByDefault",
        ),
        is_wrapped=True,
    ),
    "VersioningConfiguration": Setting("bucket_versioning", "VersioningConfiguration", off=_SUSPENDED),
    "ObjectLockConfiguration": Setting(
        "object_lock_configuration", "ObjectLockConfiguration", is_wrapped=True, off={"ObjectLockEnabled": "Enabled"}
    ),
    "AccelerateConfiguration": Setting(
        "bucket_accelerate_configuration",
        "AccelerateConfiguration",
        _renaming(AccelerationStatus="Status"),
        off=_SUSPENDED,
    ),
    "CorsConfiguration": Setting(
        "bucket_cors",
        "CORSConfiguration",
        _renaming(CorsRules="CORSRules", Id="ID", ExposedHeaders="ExposeHeaders", MaxAge="MaxAgeSeconds"),
    ),
    "LifecycleConfiguration": Setting(
        "bucket_lifecycle_configuration",
        "LifecycleConfiguration",
        _lifecycle,
        deletion="bucket_lifecycle",
        beside=("TransitionDefaultMinimumObjectSize",),
    ),
    "LoggingConfiguration": Setting("bucket_logging", "BucketLoggingStatus", _logging, off={}),
    "NotificationConfiguration": Setting(
        "bucket_notification_configuration", "NotificationConfiguration", _notifications, off={}
    ),
    "ReplicationConfiguration": Setting(
        "bucket_replication", "ReplicationConfiguration", _replication, is_wrapped=True
    ),
    "WebsiteConfiguration": Setting("bucket_website", "WebsiteConfiguration", _website),
}


def comparable(value: Any) -> Any:
    """As JSON, and with the names of filter rules in one case: S3 gives them back capitalised."""
    if isinstance(value, dict):
        return {key: item.lower() if key == "Name" else comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return moment(value.isoformat()).isoformat() if hasattr(value, "isoformat") else value
