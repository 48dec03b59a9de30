"""The properties of a bucket that configure it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from heat_like.resources.amazon.fields import TAG, Text, records, texts, unsupported
from heat_like.resources.schema import Boolean, Fault, Integer, Map, Property
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Path


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)


class _Date(Text):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        try:
            moment(text := super().convert(value, path, faults))
        except (ValueError, OverflowError):
            raise BadValue("{} is not a date such as 2030-01-31T00:00:00Z", value) from None
        return text


def _part(description: str, required: bool = False, **fields: Property) -> Map:
    return Map(description, required=required, fields=fields)


def _setting(description: str, **fields: Property) -> Map:
    return Map(description, updatable=True, fields=fields)


def _rules(fields: Mapping[str, Property]) -> Property:
    return records("The rules.", fields, required=True)


def _status(off: str = "Disabled") -> Text:
    return Text("Whether it is on.", required=True, choices=("Enabled", off))


_ID, _PREFIX = Text("A name for the rule."), Text("Only keys that start so.")
_TAG_FILTERS = records("Only objects with all these tags.", TAG)
_DAYS = Integer("After so many days.", minimum=0)
_NEWER = Integer("How many newer noncurrent versions are spared.")
_CLASS = Text("The storage class to move to.", required=True)
_PROTOCOL = Text("The scheme to redirect to.", choices=("http", "https"))
_MINUTES = _part("The limit.", Minutes=Integer("In minutes.", required=True))

_ENCRYPTION_RULE = {
    "ServerSideEncryptionByDefault": _part(
        "For objects that ask for nothing else.",
        SSEAlgorithm=Text("The kind.", required=True, choices=("AES256", "aws:kms", "aws:kms:dsse")),
        KMSMasterKeyID=Text("The KMS key."),
    ),
    "BucketKeyEnabled": Boolean("Whether a key of the bucket saves calls to KMS."),
    "BlockedEncryptionTypes": _part("What uploads may not use.", EncryptionType=texts("SSE-C or NONE.")),
}
_CORS_RULE = {
    "Id": _ID,
    "AllowedHeaders": texts("Headers that a request may have."),
    "AllowedMethods": texts("Methods that it may use.", required=True),
    "AllowedOrigins": texts("Origins that it may come from.", required=True),
    "ExposedHeaders": texts("Headers of the answer that scripts may read."),
    "MaxAge": Integer("Seconds for which a preflight is cached.", minimum=0),
}
_TRANSITION = {"StorageClass": _CLASS, "TransitionDate": _Date("On this day."), "TransitionInDays": _DAYS}
_NONCURRENT_TRANSITION = {"StorageClass": _CLASS, "TransitionInDays": _DAYS, "NewerNoncurrentVersions": _NEWER}
_LIFECYCLE_RULE = {
    "Id": _ID,
    "Status": _status(),
    "Prefix": _PREFIX,
    "TagFilters": _TAG_FILTERS,
    "ObjectSizeGreaterThan": Integer("Only objects of more bytes."),
    "ObjectSizeLessThan": Integer("Only objects of fewer bytes."),
    "AbortIncompleteMultipartUpload": _part("Ends unfinished uploads.", DaysAfterInitiation=_DAYS),
    "ExpirationDate": _Date("Objects expire on this day."),
    "ExpirationInDays": _DAYS,
    "ExpiredObjectDeleteMarker": Boolean("Whether delete markers with no versions are removed."),
    "NoncurrentVersionExpiration": _part("Ends old versions.", NoncurrentDays=_DAYS, NewerNoncurrentVersions=_NEWER),
    "NoncurrentVersionExpirationInDays": _DAYS,
    "NoncurrentVersionTransition": Map("One move of old versions.", fields=_NONCURRENT_TRANSITION),
    "NoncurrentVersionTransitions": records("Moves of old versions.", _NONCURRENT_TRANSITION),
    "Transition": Map("One move of objects.", fields=_TRANSITION),
    "Transitions": records("Moves of objects.", _TRANSITION),
}
_REPLICATION_RULE = {
    "Id": _ID,
    "Status": _status(),
    "Prefix": _PREFIX,
    "Priority": Integer("The higher wins where rules overlap."),
    "Filter": _part(
        "Which objects.",
        Prefix=_PREFIX,
        TagFilter=Map("Only objects with this tag.", fields=TAG),
        And=_part("Several conditions.", Prefix=_PREFIX, TagFilters=_TAG_FILTERS),
    ),
    "DeleteMarkerReplication": _part("Copies delete markers.", Status=_status()),
    "SourceSelectionCriteria": _part(
        "What else is copied.",
        ReplicaModifications=_part("Changes of replicas.", Status=_status()),
        SseKmsEncryptedObjects=_part("Objects under KMS keys.", Status=_status()),
    ),
    "Destination": _part(
        "Where the copies go.",
        required=True,
        Bucket=Text("The bucket's ARN.", required=True),
        Account=Text("Its owner."),
        StorageClass=Text("The storage class of the copies."),
        AccessControlTranslation=_part("Gives the copies away.", Owner=Text("Destination.", required=True)),
        EncryptionConfiguration=_part("Encrypts the copies.", ReplicaKmsKeyID=Text("The KMS key.", required=True)),
        Metrics=_part("Measures the copying.", Status=_status(), EventThreshold=_MINUTES),
        ReplicationTime=_part("Bounds the delay.", Status=_status(), Time=_MINUTES),
    ),
}
_ROUTING_RULE = {
    "RoutingRuleCondition": _part(
        "When to redirect.", HttpErrorCodeReturnedEquals=Text("On this status."), KeyPrefixEquals=_PREFIX
    ),
    "RedirectRule": _part(
        "Where to.",
        required=True,
        HostName=Text("The host."),
        HttpRedirectCode=Text("The status."),
        Protocol=_PROTOCOL,
        ReplaceKeyPrefixWith=Text("A new start for the key."),
        ReplaceKeyWith=Text("A new key."),
    ),
}


def _notifications(target: str) -> Property:
    rule = {"Name": Text("prefix or suffix.", required=True), "Value": Text("That of the key.", required=True)}
    fields = {
        target: Text("Its ARN.", required=True),
        "Event": Text("Such as s3:ObjectCreated:*.", required=True),
        "Filter": _part("Which objects.", S3Key=_part("By key.", required=True, Rules=_rules(rule))),
    }
    return records(f"Events for a {target.lower()}.", fields)


CONFIGURATIONS = {
    "AccelerateConfiguration": _setting("Transfer acceleration.", AccelerationStatus=_status("Suspended")),
    "BucketEncryption": _setting("Encryption at rest.", ServerSideEncryptionConfiguration=_rules(_ENCRYPTION_RULE)),
    "CorsConfiguration": _setting("Requests from other origins.", CorsRules=_rules(_CORS_RULE)),
    "LifecycleConfiguration": _setting(
        "When objects move and expire.",
        Rules=_rules(_LIFECYCLE_RULE),
        TransitionDefaultMinimumObjectSize=Text("varies_by_storage_class or all_storage_classes_128K."),
    ),
    "LoggingConfiguration": _setting(
        "Access logs.",
        DestinationBucketName=Text("The bucket for them; by default this one."),
        LogFilePrefix=Text("The start of their keys.", default=""),
        TargetObjectKeyFormat=_part(
            "The form of their keys.",
            SimplePrefix=_part("Flat."),
            PartitionedPrefix=_part("By date.", PartitionDateSource=Text("EventTime or DeliveryTime.")),
        ),
    ),
    "NotificationConfiguration": _setting(
        "Who hears of changes.",
        EventBridgeConfiguration=_part("EventBridge.", EventBridgeEnabled=Boolean("Whether it does.", default=True)),
        LambdaConfigurations=_notifications("Function"),
        QueueConfigurations=_notifications("Queue"),
        TopicConfigurations=_notifications("Topic"),
    ),
    "ObjectLockConfiguration": _setting(
        "How objects are locked.",
        ObjectLockEnabled=Text("Enabled.", default="Enabled", choices=("Enabled",)),
        Rule=_part(
            "For new objects.",
            DefaultRetention=Map(
                "How long they are kept.",
                fields={
                    "Mode": Text("Who may lift it.", choices=("COMPLIANCE", "GOVERNANCE")),
                    "Days": Integer("In days."),
                    "Years": Integer("In years."),
                    **unsupported("DefaultEventHold"),
                },
            ),
        ),
    ),
    "OwnershipControls": _setting(
        "Who owns uploaded objects.",
        Rules=_rules({"ObjectOwnership": Text("BucketOwnerEnforced, BucketOwnerPreferred or ObjectWriter.")}),
    ),
    "PublicAccessBlockConfiguration": _setting(
        "Guards against public access.",
        BlockPublicAcls=Boolean("Refuses public ACLs.", default=False),
        BlockPublicPolicy=Boolean("Refuses a public policy.", default=False),
        IgnorePublicAcls=Boolean("Disregards public ACLs.", default=False),
        RestrictPublicBuckets=Boolean("Keeps other accounts out in spite of a public policy.", default=False),
    ),
    "ReplicationConfiguration": _setting(
        "Copies objects to other buckets.",
        Role=Text("The ARN of the role that copies.", required=True),
        Rules=_rules(_REPLICATION_RULE),
    ),
    "VersioningConfiguration": _setting("Keeps old versions of objects.", Status=_status("Suspended")),
    "WebsiteConfiguration": _setting(
        "Serves it as a web site.",
        IndexDocument=Text("The page of a folder."),
        ErrorDocument=Text("The page for errors."),
        RedirectAllRequestsTo=_part("Another site.", HostName=Text("Its host.", required=True), Protocol=_PROTOCOL),
        RoutingRules=records("Redirects.", _ROUTING_RULE),
    ),
}
