"""Types that hold the configuration of a server's software. None can change in place."""

import os
import time
import uuid
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any

from heat_like.records import Config, ConfigBody
from heat_like.resources.contract import Done, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Attribute, Fault, List, Map, String
from heat_like.resources.software import ACTIONS, INPUTS, OUTPUTS, UNGROUPED, mime_parts, shown_config, stored_config
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.text import as_text
from heat_like.template.loading.dumping import dump
from heat_like.template.loading.source import Path

_GROUP = String("The kind of tool that will apply it.", default=UNGROUPED)
_OPTIONS = Map("Settings for the tool that will apply it.")


class _Config(ResourceType):
    """Each is also a software config of the API, under its physical id."""

    has_effects = False
    attributes = {"config": Attribute("The configuration."), "show": Attribute("The whole record, as a map.")}

    def create(self, step: Step) -> Progress:
        return self.adopt(step, {})

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        config_id, properties = step.physical_id or str(uuid.uuid4()), step.properties
        inputs, outputs = (properties.get(key) or [] for key in ("inputs", "outputs"))
        body = ConfigBody(self.content(step), inputs, outputs, properties.get("options") or {}, bool(step.secrecy))
        config = Config(config_id, step.engine.stack.project, step.physical_name, self.group(step), time.time(), body)
        step.engine.put_config(config_id, config)
        return Done(config_id, {})

    def delete(self, step: Step) -> Progress:
        step.engine.put_config(str(step.physical_id), None)
        return Done()

    def check(self, step: Step) -> Progress:
        if step.engine.config(str(step.physical_id)) is None:
            raise StepFailed(f"the software config {step.physical_id} is gone")
        return Done()

    def attribute(self, step: Step, name: str) -> Any:
        if (config := step.engine.config(str(step.physical_id))) is None:
            return None
        return shown_config(config) if name == "show" else config.body.config

    def content(self, step: Step) -> Any:
        return step.properties["config"]

    def group(self, step: Step) -> str:
        return str(step.properties.get("group", UNGROUPED))


class SoftwareConfig(_Config):
    """A script or manifest, with the inputs that it takes and the outputs that it gives."""

    properties = {
        "group": _GROUP,
        "config": String("The script or manifest."),
        "options": _OPTIONS,
        "inputs": INPUTS,
        "outputs": OUTPUTS,
    }


class SoftwareComponent(_Config):
    """The configs of one piece of software, each for some actions of its life."""

    properties = {
        "configs": List(
            "The configs.",
            required=True,
            item=Map(
                "",
                fields={
                    "actions": List("The actions that apply it.", default=list(ACTIONS[:2]), item=String("")),
                    "config": String("The script or manifest."),
                    "tool": String("The tool that will apply it.", required=True),
                },
            ),
        ),
        "inputs": INPUTS,
        "outputs": OUTPUTS,
        "options": _OPTIONS,
    }
    attributes = {**_Config.attributes, "configs": Attribute("The configs.")}

    def validate(self, properties: dict[str, Any]) -> None:
        if not properties["configs"] or not all(entry["actions"] for entry in properties["configs"]):
            raise BadValue("it needs at least one config, and each config at least one action")
        seen = set()
        for action in (action for entry in properties["configs"] for action in entry["actions"]):
            if action in seen:
                raise BadValue("more than one config has the action {}", action)
            seen.add(action)

    def attribute(self, step: Step, name: str) -> Any:
        if name == "show":
            return super().attribute(step, name)
        return step.properties["configs"] if name == "configs" else None

    def content(self, step: Step) -> Any:
        return {"configs": step.properties["configs"]}

    def group(self, step: Step) -> str:
        return "component"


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
            "The parts.",
            default=[],
            item=Map(
                "",
                fields={
                    "config": String("Its text, or the id of any config of the project.", required=True),
                    "filename": String("The name that cloud-init gives it."),
                    "type": String("multipart unpacks a MIME message.", default="text", choices=("text", "multipart")),
                    "subtype": String("Its MIME subtype; by default the stem of filename, else plain."),
                },
            ),
        ),
    }

    def content(self, step: Step) -> Any:
        message = MIMEMultipart()
        for part in step.properties["parts"]:
            stored = stored_config(step.engine, part["config"])
            text = part["config"] if stored is None else as_text(stored.body.config)
            for attachment in _inner_parts(text) if part["type"] == "multipart" else [_text_part(text, part)]:
                message.attach(attachment)
        return message.as_string()


def _inner_parts(text: str) -> list[Message]:
    if (parts := mime_parts(text)) is None:
        raise StepFailed("a part of type multipart must be a multipart MIME message")
    return parts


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
