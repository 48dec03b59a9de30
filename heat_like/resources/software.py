"""The forms of software configs, which resources and the API share."""

import time
from typing import Any

from heat_like.records import Config
from heat_like.resources.schema import Boolean, List, Map, Property, String

UNGROUPED = "Heat::Ungrouped"
ACTIONS = ("CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME")
LONGEST_ID = 255

_PORT_FIELDS: dict[str, Property] = {
    "name": String("Its name.", required=True),
    "description": String("What it is for.", default=""),
    "type": String(
        "Its type.", default="String", choices=("String", "Number", "CommaDelimitedList", "Json", "Boolean")
    ),
}
INPUT_FIELDS = {
    **_PORT_FIELDS,
    "default": Property("Its value, unless a deployment gives one."),
    "replace_on_change": Boolean("Whether a new value replaces the deployment.", default=False),
}
INPUTS = List("Its inputs.", item=Map("", fields=INPUT_FIELDS))
OUTPUTS = List(
    "Its outputs.",
    item=Map("", fields={**_PORT_FIELDS, "error_output": Boolean("Whether a value means failure.", default=False)}),
)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def shown_config(config: Config) -> dict[str, Any]:
    body = config.body
    return {
        "id": config.id,
        "name": config.name,
        "group": config.group,
        "creation_time": timestamp(config.created_at),
        "config": body.config,
        "inputs": [{key: value for key, value in port.items() if _is_said(key, value)} for port in body.inputs],
        "outputs": body.outputs,
        "options": body.options,
    }


def _is_said(key: str, value: Any) -> bool:
    """Heat leaves out these fields of an input unless they are set."""
    return (key != "default" or value is not None) and (key != "replace_on_change" or value)
