"""AWS::SNS::Topic."""

import json
import re
from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names, marked_tags, previously
from heat_like.resources.amazon.fields import TAGS, Document, Text, described, records, unsupported
from heat_like.resources.amazon.places import Placed, generated_name
from heat_like.resources.amazon.values import as_text, picked, tag_list
from heat_like.resources.contract import Step
from heat_like.resources.schema import Boolean, Integer, Property

# The properties that are attributes of the API, each with the value that undoes it.
_SETTINGS: dict[str, tuple[Property, Any]] = {
    "ArchivePolicy": (Document("How long a FIFO topic keeps messages.", updatable=True), {}),
    "ContentBasedDeduplication": (Boolean("Whether equal bodies are duplicates.", updatable=True), False),
    "DisplayName": (Text("The sender that SMS and mail show.", updatable=True), ""),
    "FifoThroughputScope": (Text("Topic or MessageGroup.", updatable=True), "Topic"),
    "KmsMasterKeyId": (Text("The KMS key that encrypts messages.", updatable=True), ""),
    "MaximumMessageSize": (Integer("In bytes.", updatable=True, minimum=1024, maximum=1048576), 262144),
    "SignatureVersion": (Text("1 signs with SHA-1, and 2 with SHA-256.", updatable=True), "1"),
    "TracingConfig": (Text("PassThrough or Active.", updatable=True), "PassThrough"),
}
_SUBSCRIPTION = {
    "Endpoint": Text("Where messages go.", required=True),
    "Protocol": Text("Such as sqs, https or email.", required=True),
}


class Topic(Placed):
    """A topic of SNS. A reference gives its ARN."""

    noun, unique, after_create = "topic", ("TopicName",), ("Subscription",)
    properties = {
        "TopicName": Text("Its name, which for a FIFO topic ends in .fifo."),
        "FifoTopic": Boolean("Whether it keeps messages in order.", default=False),
        "Subscription": records("Who gets its messages.", _SUBSCRIPTION, updatable=True),
        **{name: field for name, (field, _) in _SETTINGS.items()},
        **TAGS,
        **unsupported("DataProtectionPolicy", "DeliveryStatusLogging"),
    }
    attributes = described(TopicArn="Its ARN.", TopicName="Its name.")

    def place(self, aws: Aws, step: Step) -> str:
        return f"arn:{aws.partition}:sns:{aws.region}:{aws.account}:{_name(step)}"

    def make(self, aws: Aws, step: Step) -> str:
        values = picked(step.properties, *_SETTINGS) | ({"FifoTopic": True} if step.properties["FifoTopic"] else {})
        attributes, tags = {name: as_text(value) for name, value in values.items()}, tag_list(marked_tags(step))
        return str(aws.sns.call("create_topic", Name=_name(step), Attributes=attributes, Tags=tags)["TopicArn"])

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        answer = aws.sns.maybe("get_topic_attributes", TopicArn=physical_id)
        if answer is None or (tags := aws.sns.maybe("list_tags_for_resource", ResourceArn=physical_id)) is None:
            return None
        return {**answer["Attributes"], **tags, "TopicArn": physical_id, "TopicName": physical_id.rpartition(":")[2]}

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if name == "Subscription":  # others may subscribe too
            subscribed = _subscriptions(aws, step)
            return [wanted for wanted in step.properties[name] if _key(wanted) in subscribed]
        if name not in _SETTINGS:
            return found.get(name)
        field, default = _SETTINGS[name]
        return default if not (value := found.get(name)) else value if isinstance(field, Text) else json.loads(value)

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        for name in _SETTINGS.keys() & names:
            value = as_text(_SETTINGS[name][1] if step.properties[name] is None else step.properties[name])
            aws.sns.call("set_topic_attributes", TopicArn=step.physical_id, AttributeName=name, AttributeValue=value)
        if "Subscription" in names:
            wanted = {_key(one): one for one in step.properties["Subscription"] or ()}
            subscribed = _subscriptions(aws, step)
            for key in {_key(one) for one in previously(step, "Subscription") or ()} - wanted.keys():
                if subscribed.get(key, "").startswith("arn:"):  # one that is not confirmed has none, and expires
                    aws.sns.maybe("unsubscribe", SubscriptionArn=subscribed[key])
            for key in wanted.keys() - subscribed.keys():
                aws.sns.call("subscribe", TopicArn=step.physical_id, **wanted[key])

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            aws.sns.call("untag_resource", ResourceArn=found["TopicArn"], TagKeys=removed)
        if added:
            aws.sns.call("tag_resource", ResourceArn=found["TopicArn"], Tags=tag_list(added))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.sns.maybe("delete_topic", TopicArn=step.physical_id)


def _name(step: Step) -> str:
    suffix = ".fifo" if step.properties["FifoTopic"] else ""
    return step.properties["TopicName"] or generated_name(step, 256 - len(suffix), r"\w-") + suffix


def _subscriptions(aws: Aws, step: Step) -> dict[tuple[str, str], str]:
    listed = aws.sns.list("list_subscriptions_by_topic", "Subscriptions", TopicArn=step.physical_id)
    return {_key(one): one["SubscriptionArn"] for one in listed}


def _key(subscription: Object) -> tuple[str, str]:
    """SNS lists a URL with stars for its password."""
    return subscription["Protocol"].lower(), re.sub(r"(://[^/:@]*):[^/@]*@", r"\1@", subscription["Endpoint"])
