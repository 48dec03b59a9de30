"""AWS::SQS::Queue."""

import json
from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names, marked_tags
from heat_like.resources.amazon.fields import TAGS, Document, Text, described
from heat_like.resources.amazon.places import Placed, generated_name
from heat_like.resources.amazon.values import agrees, as_text, picked, tag_list
from heat_like.resources.contract import Step
from heat_like.resources.schema import Boolean, Integer, Property


def _number(description: str, minimum: int, maximum: int, default: int | None = None) -> Integer:
    return Integer(description, default=default, updatable=True, minimum=minimum, maximum=maximum)


_REDRIVE = {
    "deadLetterTargetArn": Text("The queue that takes them."),
    "maxReceiveCount": Integer("How often a message is received first.", minimum=1),
}
# The properties that are attributes of the API, each with the value that undoes it.
_SETTINGS: dict[str, tuple[Property, Any]] = {
    "ContentBasedDeduplication": (Boolean("Whether equal bodies are duplicates.", updatable=True), False),
    "DeduplicationScope": (Text("messageGroup or queue.", updatable=True), "queue"),
    "DelaySeconds": (_number("Seconds before a message can be received.", 0, 900, 0), 0),
    "FifoThroughputLimit": (Text("perQueue or perMessageGroupId.", updatable=True), "perQueue"),
    "KmsDataKeyReusePeriodSeconds": (_number("Seconds for which a data key is reused.", 60, 86400), 300),
    "KmsMasterKeyId": (Text("The KMS key that encrypts messages.", updatable=True), ""),
    "MaximumMessageSize": (_number("In bytes.", 1024, 1048576), 1048576),
    "MessageRetentionPeriod": (_number("Seconds for which a message is kept.", 60, 1209600, 345600), 0),
    "ReceiveMessageWaitTimeSeconds": (_number("Seconds that a receive waits for a message.", 0, 20, 0), 0),
    "RedriveAllowPolicy": (Document("Which queues may send their dead letters here.", updatable=True), ""),
    "RedrivePolicy": (Document("Where dead letters go.", updatable=True, fields=_REDRIVE), ""),
    "SqsManagedSseEnabled": (Boolean("Whether SQS encrypts messages with its own key.", updatable=True), True),
    "VisibilityTimeout": (_number("Seconds for which a received message is hidden.", 0, 43200, 30), 0),
}


class Queue(Placed):
    """A queue of SQS. A reference gives its URL."""

    noun, unique, is_deleted_slowly = "queue", ("QueueName",), True
    properties = {
        "QueueName": Text("Its name, which for a FIFO queue ends in .fifo."),
        "FifoQueue": Boolean("Whether it keeps messages in order.", default=False),
        **{name: field for name, (field, _) in _SETTINGS.items()},
        **TAGS,
    }
    attributes = described(Arn="Its ARN.", QueueName="Its name.", QueueUrl="Its URL.")
    paths = {"Arn": "QueueArn"}

    def place(self, aws: Aws, step: Step) -> str | None:
        return (aws.sqs.maybe("get_queue_url", QueueName=_name(step)) or {}).get("QueueUrl")

    def make(self, aws: Aws, step: Step) -> str:
        # SQS refuses FifoQueue for a standard queue, even as false.
        values = picked(step.properties, *_SETTINGS) | ({"FifoQueue": True} if step.properties["FifoQueue"] else {})
        attributes = {name: as_text(value) for name, value in values.items()}
        answer = aws.sqs.call("create_queue", QueueName=_name(step), Attributes=attributes, tags=marked_tags(step))
        return str(answer["QueueUrl"])

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        answer = aws.sqs.maybe("get_queue_attributes", QueueUrl=physical_id, AttributeNames=["All"])
        if answer is None or (tags := aws.sqs.maybe("list_queue_tags", QueueUrl=physical_id)) is None:
            return None
        name = physical_id.rpartition("/")[2]
        return {
            **answer["Attributes"],
            "QueueUrl": physical_id,
            "QueueName": name,
            "Tags": tag_list(tags.get("Tags", {})),
        }

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        value = super().read(aws, step, found, name)
        is_json = name in _SETTINGS and not isinstance(self.properties[name], Text)
        return json.loads(value or "null") if is_json else value

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        return agrees(wanted or None if isinstance(wanted, dict) else wanted, actual)

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        values = {name: step.properties[name] for name in names if name in _SETTINGS}
        values = {name: _SETTINGS[name][1] if value is None else value for name, value in values.items()}
        if step.properties["KmsMasterKeyId"] and step.properties["SqsManagedSseEnabled"] is None:
            values.pop("SqsManagedSseEnabled", None)  # a queue has one kind of encryption
        if values:
            attributes = {name: as_text(value) for name, value in values.items()}
            aws.sqs.call("set_queue_attributes", QueueUrl=step.physical_id, Attributes=attributes)

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            aws.sqs.call("untag_queue", QueueUrl=found["QueueUrl"], TagKeys=removed)
        if added:
            aws.sqs.call("tag_queue", QueueUrl=found["QueueUrl"], Tags=added)

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.sqs.maybe("delete_queue", QueueUrl=step.physical_id)


def _name(step: Step) -> str:
    suffix = ".fifo" if step.properties["FifoQueue"] else ""
    return step.properties["QueueName"] or generated_name(step, 80 - len(suffix), r"\w-") + suffix
