"""The failures of a stack on a Heat, which tells only the status of each resource."""

import re
from collections.abc import Callable

from heat_like.rpc.client import messages

_ABORTED = re.compile(r"[A-Z]+ aborted\b")


def listed_failures(
    top: messages.StackDetail, resources_of: Callable[[str], list[messages.Resource]]
) -> list[messages.Failure]:
    found: dict[tuple[str, ...], messages.Failure] = {}
    stacks: list[tuple[tuple[str, ...], str]] = [((), top["id"])]
    if top["stack_status"].endswith("FAILED") or top["stack_status"].startswith("ROLLBACK"):
        found[()] = _failure((), "OS::Heat::Stack", top["id"], top["stack_status"], top["stack_status_reason"])
    for above, stack_id in stacks:
        for resource in resources_of(stack_id):
            if (status := resource["resource_status"]).endswith("FAILED"):
                path, reason = (*above, resource["resource_name"]), resource["resource_status_reason"]
                found.pop(above, None)
                found[path] = _failure(
                    path, resource["resource_type"], resource["physical_resource_id"], status, reason
                )
                if nested := resource["nested_stack"]:
                    stacks.append((path, nested["id"]))
    failures = list(found.values())
    return [failure for failure in failures if not _ABORTED.match(failure["reason"])] or failures


def _failure(path: tuple[str, ...], type_name: str, physical_id: str, status: str, reason: str) -> messages.Failure:
    return {
        "path": list(path),
        "resource_type": type_name,
        "physical_resource_id": physical_id,
        "status": status,
        "reason": reason,
        "file": None,
        "line": None,
        "template_path": None,
        "is_rolled_back": status == "ROLLBACK_COMPLETE",
    }
