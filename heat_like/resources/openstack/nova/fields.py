"""A server's fields in Nova, and the calls that the parts of the type share."""

import json
from typing import Any

from heat_like.resources.openstack.api import COMPUTE, SERVERS, Api, Object
from heat_like.template.evaluator.function import BadValue

TASK = "OS-EXT-STS:task_state"
MOST_TAGS, _LONGEST_TAG, _LONGEST_METADATA = 50, 60, 255


def validate(properties: dict[str, Any]) -> None:
    for key, value in metadata_as_text(properties["metadata"]).items():
        if max(len(key), len(value)) > _LONGEST_METADATA:
            raise BadValue(f"the metadata {{}} is longer than {_LONGEST_METADATA} characters", key)
    if len(tags := properties["tags"] or ()) > MOST_TAGS:
        raise BadValue(f"a server has at most {MOST_TAGS} tags")
    for tag in tags:
        if not 0 < len(tag) <= _LONGEST_TAG or set(tag) & set(",/"):
            raise BadValue(f"the tag {{}} must have 1 to {_LONGEST_TAG} characters, and no comma or slash", tag)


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
    actions = api.call(COMPUTE, "GET", path)["instanceActions"]
    latest: Object = next((one for one in actions if one["action"] == action), {})
    try:
        # Only from Victoria on does Nova tell an ordinary user more than "Error".
        answer = api.call(COMPUTE, "GET", f"{path}/{latest.get('request_id')}", microversion="2.84")
        words = [event["details"] for event in answer["instanceAction"]["events"] if event.get("details")]
    except HttpException:
        words = []
    return "; ".join(dict.fromkeys(words)) or latest.get("message") or "Nova gives no reason"
