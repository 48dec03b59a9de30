"""Creates, adopts, updates, deletes and abandons stacks."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes.call import ACCEPTED, Call, links, without
from heat_like.rpc.client import messages


def create(call: Call) -> Any:
    name, options = bodies.required(call.body, "stack_name", str), bodies.stack_options(call.body)
    if (data := bodies.adopt_data(call.body, call.settings)) is None:
        accepted = call.client.create_stack(name, bodies.stack_source(call.body, call.settings), options)
    else:
        source = bodies.stack_source(without(call.body, "template", "template_url"), call.settings)
        accepted = call.client.adopt_stack(name, data, source, options)
    call.response.set_header("Location", url := call.stack_url(accepted))
    return {"stack": {"id": accepted["id"], "links": links(self=url)}}


def update(call: Call) -> Any:
    call.client.update_stack(call.stack, bodies.stack_source(call.body, call.settings), update_options(call))
    return ACCEPTED


def rule_of_patch(call: Call) -> str | None:
    """Clients send the empty fields too."""
    return "stacks:update_no_change" if all(value in (None, {}) for value in call.body.values()) else None


def delete(call: Call) -> Any:
    if to_abandon := call.texts("abandon"):
        call.authorize("stacks:abandon")
        call.response.status = 200
    return {"abandoned": call.client.delete_stack(call.stack, to_abandon).get("abandoned")}


def abandon(call: Call) -> Any:
    return call.client.abandon_stack(call.stack)["data"]


def update_options(call: Call) -> messages.StackOptions:
    options = bodies.stack_options(call.body)
    options["existing"] = call.request.method == "PATCH"
    if not options["existing"]:
        options.setdefault("tags", [])  # as in Heat, which keeps the other options
    return options
