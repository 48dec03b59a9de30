"""What a server is handed at its first boot, in the places where images that were built for Heat look for it."""

import base64
import json
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any

from heat_like.resources.contract import Step
from heat_like.resources.facilities import TO_READ_METADATA
from heat_like.resources.openstack.nova.server_schema import RAW, SOFTWARE_CONFIG
from heat_like.resources.software import collector_settings, mime_parts, stored_config
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.text import as_text

_LONGEST = 65535
# cfn-init and os-collect-config read the first, and older images the second.
_FOLDERS = ("/var/lib/heat-cfntools", "/var/lib/cloud/data")
_METADATA_FILE, _SCRIPT_FILE, _FILE_TYPE = "cfn-init-data", "cfn-userdata", "x-cfninitdata"
# cloud-init tells what such a part is by its first line.
_DIRECTIVES = ("#cloud-", "#include", "#part-handler", "## template:")

# A handler, because a cloud-config's `write_files` would be overridden by the user's. It runs on Python 2 too.
_HANDLER = f"""\
#part-handler
import os

FOLDERS = {_FOLDERS!r}


def list_types():
    return ["text/{_FILE_TYPE}"]


def handle_part(data, content_type, filename, payload):
    if content_type not in list_types():
        return
    for folder in FOLDERS:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        path = os.path.join(folder, os.path.basename(filename))
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
"""
_RUNNER = f"""\
#!/bin/sh
folder={_FOLDERS[0]}
log=/var/log/heat-provision.log
# Templates call the tools as /opt/aws/bin/cfn-*.
if command -v cfn-create-aws-symlinks >/dev/null; then cfn-create-aws-symlinks; fi
(umask 077 && : >>"$log")
chmod 700 "$folder/{_SCRIPT_FILE}"
"$folder/{_SCRIPT_FILE}" >>"$log" 2>&1
status=$?
date >"$folder/provision-finished"
exit $status
"""


def validate(properties: dict[str, Any]) -> None:
    _in_base64(properties["user_data"])
    if properties["admin_user"] and properties["user_data_format"] == RAW:
        raise BadValue("admin_user has no effect on RAW user data: name the user in the user data")


def agent_settings(step: Step) -> dict[str, Any]:
    """For os-collect-config. It needs the engine."""
    if step.properties["user_data_format"] != SOFTWARE_CONFIG:
        return {}
    return collector_settings(step.engine.url(TO_READ_METADATA))


def prepared(step: Step) -> dict[str, Any]:
    """The ingredients that only the engine has."""
    ingredients: dict[str, Any] = {"agent": agent_settings(step)}
    if config := stored_config(step.engine, step.properties["user_data"]):
        ingredients["config"] = as_text(config.body.config)
    if step.properties["user_data_format"] != RAW:
        ingredients["metadata"] = step.engine.metadata  # in which cfn-init finds its work
    return ingredients


def encoded(step: Step) -> str:
    """As Nova takes it."""
    properties, text = step.properties, step.prepared.get("config", step.properties["user_data"])
    if properties["user_data_format"] == RAW:
        return _in_base64(text)
    metadata = step.prepared["metadata"]
    if properties["user_data_format"] == SOFTWARE_CONFIG:
        metadata = metadata | {"os-collect-config": step.prepared["agent"], "deployments": []}
        if ignition := _for_ignition(text, metadata):
            return _in_base64(ignition)
        parts = _users_parts(text)
    else:
        parts = [_part(text, _FILE_TYPE, _SCRIPT_FILE), _part(_RUNNER, "x-shellscript", "run-userdata.sh")]
    if metadata:
        parts.append(_part(json.dumps(metadata), _FILE_TYPE, _METADATA_FILE))
    if properties["admin_user"]:
        parts.insert(0, _part(f"user: {json.dumps(properties['admin_user'])}\n", "cloud-config", "cloud-config"))
    message = MIMEMultipart(_subparts=[_part(_HANDLER, "part-handler", "part-handler.py"), *parts])
    return _in_base64(message.as_string())


def _in_base64(text: str) -> str:
    # Nova's own refusal would quote all of it, secrets included, in a form that nothing masks.
    if len(result := base64.b64encode(text.encode()).decode()) > _LONGEST:
        raise BadValue(f"the user data takes {len(result)} bytes in base64, and Nova takes at most {_LONGEST}")
    return result


def _part(text: str, subtype: str, filename: str) -> Message:
    part = MIMEText(text, subtype)
    part.add_header("Content-Disposition", "attachment", filename=filename)
    return part


def _users_parts(text: str) -> list[Message]:
    if not text:
        return []
    if (parts := mime_parts(text)) is not None:
        return parts
    return [_part(text, "plain" if text.startswith(_DIRECTIVES) else "x-shellscript", "userdata")]


def _for_ignition(text: str, metadata: dict[str, Any]) -> str | None:
    """None unless it is a config of CoreOS's Ignition, which takes no MIME."""
    try:
        config = json.loads(text)
        version = str(config["ignition"]["version"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    source = f"data:;base64,{base64.b64encode(json.dumps(metadata).encode()).decode()}"
    file = {"mode": 0o600, "contents": {"source": source}} | ({"filesystem": "root"} if version[:2] == "2." else {})
    try:
        files = config.setdefault("storage", {}).setdefault("files", [])
        files.extend(file | {"path": f"{folder}/{_METADATA_FILE}"} for folder in _FOLDERS)
    except AttributeError:
        raise BadValue("in the user data for Ignition, storage must be a map and its files a list") from None
    return json.dumps(config)
