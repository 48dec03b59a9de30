"""Software configs, and the agents that fetch them: what several types and the API share."""

import email
import uuid
from email.message import Message
from typing import Any

from heat_like.records import Config, timestamp
from heat_like.resources.facilities import Facilities
from heat_like.resources.schema import Boolean, List, Map, Property, String

UNGROUPED = "Heat::Ungrouped"
ACTIONS = ("CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME")
LONGEST_ID = 255
SIGNAL_TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL")
CONFIG_TRANSPORT = String(
    "Every transport polls the one metadata URL.",
    default="POLL_SERVER_CFN",
    choices=("POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL", "ZAQAR_MESSAGE"),
    updatable=True,
)

_SHARED_FIELDS: dict[str, Property] = {
    "name": String("Its name.", required=True),
    "description": String("What it is for.", default=""),
    "type": String(
        "Its type.", default="String", choices=("String", "Number", "CommaDelimitedList", "Json", "Boolean")
    ),
}
INPUT_FIELDS = {
    **_SHARED_FIELDS,
    "default": Property("Its value, unless a deployment gives one."),
    "replace_on_change": Boolean("Whether a new value replaces the deployment.", default=False),
}
INPUTS = List("Its inputs.", item=Map("", fields=INPUT_FIELDS))
OUTPUTS = List(
    "Its outputs.",
    item=Map("", fields={**_SHARED_FIELDS, "error_output": Boolean("Whether a value means failure.", default=False)}),
)


def shown_config(config: Config) -> dict[str, Any]:
    body = config.body
    return {
        "id": config.id,
        "name": config.name,
        "group": config.group,
        "creation_time": timestamp(config.created_at),
        "config": body.config,
        "inputs": [{key: value for key, value in entry.items() if _is_said(key, value)} for entry in body.inputs],
        "outputs": body.outputs,
        "options": body.options,
    }


def stored_config(engine: Facilities, text: str) -> Config | None:
    """For a property that holds either a configuration or the id of one."""
    try:
        is_id = str(uuid.UUID(text)) == text
    except ValueError:
        return None
    return engine.config(text) if is_id else None


def mime_parts(text: str) -> list[Message] | None:
    """None unless it is a multipart MIME message."""
    message = email.message_from_string(text)
    return [part for part in message.walk() if not part.is_multipart()] if message.is_multipart() else None


def collector_settings(metadata_url: str | None) -> dict[str, Any]:
    """What has os-collect-config on a server poll this URL."""
    return {"collectors": ["request", "local"], "request": {"metadata_url": metadata_url}}


def agent_metadata(engine: Facilities, server_id: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What it finds there."""
    return {"deployments": list(map(shown_config, engine.server_configs(server_id))), "os-collect-config": settings}


def _is_said(key: str, value: Any) -> bool:
    """Heat leaves out these fields of an input unless they are set."""
    return (key != "default" or value is not None) and (key != "replace_on_change" or value)
