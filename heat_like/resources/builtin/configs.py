"""Types that hold the configuration of a server's software. None can change in place."""

import email
import os
import time
import uuid
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any

from heat_like.resources.contract import Done, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Attribute, Boolean, Fault, List, Map, Property, String
from heat_like.template.dumping import dump
from heat_like.template.source import Path
from heat_like.template.text import as_text

_GROUP = String("The kind of tool that will apply it.", default="Heat::Ungrouped")
_PORT_FIELDS: dict[str, Property] = {
    "name": String("", required=True),
    "description": String("", default=""),
    "type": String("", default="String", choices=("String", "Number", "CommaDelimitedList", "Json", "Boolean")),
}


class _Config(ResourceType):
    has_effects = False
    attributes = {"config": Attribute("The configuration."), "show": Attribute("The whole record, as a map.")}

    def create(self, step: Step) -> Progress:
        created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return Done(str(uuid.uuid4()), {"config": self.content(step), "creation_time": created})

    def attribute(self, step: Step, name: str) -> Any:
        if name != "show":
            return super().attribute(step, name)
        empty = {"group": _GROUP.default, "inputs": [], "outputs": [], "options": {}}
        fields = {key: step.properties.get(key) or value for key, value in empty.items()}
        return {"id": step.physical_id, "name": step.physical_name, **fields, **step.data}

    def content(self, step: Step) -> Any:
        return step.properties["config"]


class SoftwareConfig(_Config):
    """A script or manifest, with the inputs that it takes and the outputs that it gives."""

    properties = {
        "group": _GROUP,
        "config": String("The script or manifest."),
        "options": Map("Settings for the tool that will apply it."),
        "inputs": List(
            "Its inputs.",
            item=Map(
                "", fields={**_PORT_FIELDS, "default": Property(""), "replace_on_change": Boolean("", default=False)}
            ),
        ),
        "outputs": List(
            "Its outputs.", item=Map("", fields={**_PORT_FIELDS, "error_output": Boolean("", default=False)})
        ),
    }


class _Structure(Map):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        return value if isinstance(value, list) else super().convert(value, path, faults)


class StructuredConfig(SoftwareConfig):
    """A software config that is data, not text."""

    properties = {**SoftwareConfig.properties, "config": _Structure("A map, or a list such as a Chef run list.")}


class CloudConfig(_Config):
    """A cloud-init configuration, written as YAML."""

    properties = {"cloud_config": Map("The settings for cloud-init.")}

    def content(self, step: Step) -> Any:
        return "#cloud-config\n" + dump(step.properties["cloud_config"])


class MultipartMime(_Config):
    """Several configurations as one MIME message."""

    properties = {
        "group": _GROUP,
        "parts": List(
            "The parts. The config of each is its text, or the id of another config.",
            default=[],
            item=Map(
                "",
                fields={
                    "config": String("", required=True),
                    "filename": String(""),
                    "type": String("", default="text", choices=("text", "multipart")),
                    "subtype": String(""),
                },
            ),
        ),
    }

    def content(self, step: Step) -> Any:
        message = MIMEMultipart()
        for part in step.properties["parts"]:
            stored = step.neighbour(part["config"], "config") if _is_uuid(part["config"]) else None
            text = part["config"] if stored is None else as_text(stored)
            for attachment in _inner_parts(text) if part["type"] == "multipart" else [_text_part(text, part)]:
                message.attach(attachment)
        return message.as_string()


def _is_uuid(text: str) -> bool:
    try:
        return str(uuid.UUID(text)) == text
    except ValueError:
        return False


def _inner_parts(text: str) -> list[Message]:
    message = email.message_from_string(text)
    if not message.is_multipart():
        raise StepFailed("a part of type multipart must be a multipart MIME message")
    return [part for part in message.walk() if not part.is_multipart()]


def _text_part(text: str, part: dict[str, Any]) -> Message:
    filename = part["filename"] or ""
    # Heat takes the subtype from the file's stem; cloud-init looks at the first line of such a part.
    subtype = part["subtype"] or os.path.splitext(filename)[0] or "plain"
    if not (filename + subtype).isprintable():
        raise StepFailed("a part's filename and subtype cannot hold line breaks or control characters")
    message = MIMEText(text, subtype)
    if filename:
        message.add_header("Content-Disposition", "attachment", filename=filename)
    return message
