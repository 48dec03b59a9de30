"""A server's fields in Nova, and the calls that the parts of the type share."""

import json
from typing import Any

from heat_like.resources.openstack.api import COMPUTE, SERVERS, Api, Object

TASK = "OS-EXT-STS:task_state"


def is_busy(server: Object) -> bool:
    return bool(server.get(TASK)) or server["status"] == "BUILD"


def metadata_as_text(metadata: dict[str, Any]) -> dict[str, str]:
    return {str(key): value if isinstance(value, str) else json.dumps(value) for key, value in metadata.items()}


def act(api: Api, server_id: str, action: str, arguments: Object | None = None) -> None:
    api.call(COMPUTE, "POST", SERVERS.path_of(server_id, "action"), {action: arguments})


def put_part(api: Api, server_id: str, part: str, value: Any) -> None:
    """All of its `tags`, or of its `metadata`."""
    api.call(COMPUTE, "PUT", SERVERS.path_of(server_id, part), {part: value})


def why_it_failed(api: Api, server_id: str, action: str) -> str:
    """Nova's words for an action that failed and left the server as it was."""
    from openstack.exceptions import HttpException

    path = SERVERS.path_of(server_id, "os-instance-actions")
    latest = next((one for one in api.call(COMPUTE, "GET", path)["instanceActions"] if one["action"] == action), {})
    try:
        # Only from Victoria on does Nova tell an ordinary user more than "Error".
        answer = api.call(COMPUTE, "GET", f"{path}/{latest.get('request_id')}", microversion="2.84")
        words = [event["details"] for event in answer["instanceAction"]["events"] if event.get("details")]
    except HttpException:
        words = []
    return "; ".join(dict.fromkeys(words)) or latest.get("message") or "Nova gives no reason"
