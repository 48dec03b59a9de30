"""The plans that a server gives. Heat has only previews, which name the resources and no values."""

from typing import Any

from heat_like.remote.answers import read
from heat_like.rpc.client import messages

_ACTIONS: dict[str, messages.Action] = {
    "added": "create",
    "updated": "update",
    "replaced": "replace",
    "deleted": "delete",
}
_ONLY_A_PREVIEW = (
    "The server is not known to be heat-like, so this is Heat's preview: it has no values, causes or deletion "
    "policies, counts every nested stack as updated, and can miss what follows from another change."
)


def read_plan(answer: dict[str, Any]) -> messages.Plan:
    resources = [read(messages.ResourceChange, item) for item in answer.get("resources") or ()]
    return read(messages.Plan, answer, resources=resources)


def plan_from_preview(preview: messages.Preview, is_new: bool) -> messages.Plan:
    resources: list[messages.ResourceChange] = [
        {
            "path": item["path"],
            "resource_type": item["resource_type"],
            "physical_resource_id": item["physical_resource_id"],
            "action": _ACTIONS[item["change"]],
            "is_certain": True,
            "is_retained": False,
            "has_unknown_content": False,
            "causes": [],
            "differences": [],
        }
        for item in sorted(preview["changes"], key=lambda item: item["path"])
        if item["change"] in _ACTIONS
    ]
    name = preview["stack"]["stack_name"]
    return {"stack_name": name, "is_new": is_new, "resources": resources, "differences": [], "notes": [_ONLY_A_PREVIEW]}
