"""Says what a request would do: validation, and the previews and plans of a create and of an update."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes import changes, stacks
from heat_like.api.routes.call import Call, without
from heat_like.rpc.client import messages

# Heat's id for a stack that is yet to be made.
_NO_ID = "None"


def validate(call: Call) -> Any:
    # These are Heat's codes for a cloud service that is absent. Nothing here raises one.
    for code in call.words("ignore_errors"):
        bodies.whole_number("ignore_errors", code.strip())
    return call.client.validate_template(bodies.stack_source(call.body, call.settings), call.flag("show_nested"))


def preview_create(call: Call) -> Any:
    name, options = bodies.required(call.body, "stack_name", str), bodies.stack_options(call.body)
    source = bodies.stack_source(call.body, call.settings)
    if call.flag("as_plan"):
        return {"plan": call.client.plan_stack(name, source, options, is_new=True)}
    preview = call.client.preview_stack(name, source, options, is_new=True)
    # A nested stack is shown as the list of its resources.
    lists: dict[tuple[str, ...], list[Any]] = {(): []}
    for change in preview["changes"]:
        path = tuple(change["path"])
        if change["is_nested_stack"]:
            lists[path[:-1]].append(lists.setdefault(path, []))
        else:
            lists[path[:-1]].append(_resource(call, change) | {"properties": change["properties"]})
    stack = without(stacks.in_full(call, preview["stack"]), "stack_status", "stack_status_reason")
    return {"stack": stack | {"resources": lists[()]}}


def preview_update(call: Call) -> Any:
    stack, shows_nested = call.stack, call.flag("show_nested")
    source = bodies.stack_source(call.body, call.settings)
    if call.flag("as_plan"):
        return {"plan": call.client.plan_stack(stack, source, changes.update_options(call))}
    sections: dict[str, list[Any]] = {name: [] for name in ("unchanged", "updated", "replaced", "added", "deleted")}
    for change in call.client.preview_stack(stack, source, changes.update_options(call))["changes"]:
        if shows_nested or len(change["path"]) == 1:
            # Heat updates every nested stack, changed or not.
            is_visited = change["is_nested_stack"] and change["change"] == "unchanged"
            sections["updated" if is_visited else change["change"]].append(_resource(call, change))
    return {"resource_changes": sections}


def _resource(call: Call, change: messages.PlannedChange) -> dict[str, Any]:
    (*parents, name), stack = change["path"], change["stack"]
    identity = {"tenant": call.project, "stack_name": stack["stack_name"], "stack_id": stack["id"] or _NO_ID}
    action, _, status = change["resource_status"].partition("_")
    shown = without(change, "path", "change", "is_nested_stack", "stack", "properties", "attribute_names") | {
        "resource_name": name,
        "resource_action": action,
        "resource_status": status,
        "resource_identity": identity | {"path": f"/resources/{name}"},
        "stack_identity": identity | {"path": ""},
        "stack_name": stack["stack_name"],
        "attributes": dict.fromkeys(change["attribute_names"]),
    }
    return shown | {"parent_resource": parents[-1]} if parents else shown
