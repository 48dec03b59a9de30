"""Views of who is looking, of a project's stacks, and of one stack as a whole."""

from contextlib import suppress
from typing import Any

from heat_like.api.page.views.query import required, searched
from heat_like.api.page.views.texts import named_texts, text_of
from heat_like.api.routes.call import Call
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages

_UNIQUE_ENDING = len("-0123456789ab")


def session(call: Call) -> Any:
    """The first project is where the page opens."""
    caller, own = call.access.identify(call.request) or (None, [])
    usual = own[0] if own else call.settings.service.default_project
    in_use: list[str] = []
    with suppress(HeatLikeError):  # most callers may not; and the next request will tell if the engine is away
        client = call.access.client(call.request, usual, "stacks:global_index")
        in_use = sorted({stack["project"] for stack in client.list_stacks({"all_projects": True})})
    first = own or ([usual] if usual in in_use else [])
    return {
        "user": caller and caller.user_name,
        "projects": list(dict.fromkeys([*first, *in_use, usual])),
        "names": [[caller.project_id, caller.project_name]] if caller and caller.project_name else [],
    }


def index(call: Call) -> Any:
    stacks = [
        {
            "id": stack["id"],
            "name": stack["stack_name"],
            "state": stack["stack_status"],
            "reason": stack["stack_status_reason"],
            "description": stack["description"],
            "tags": stack["tags"] or [],
            "changed": stack["deletion_time"] or stack["updated_time"] or stack["creation_time"],
        }
        for stack in call.client.list_stacks({"show_deleted": bool(call.text("deleted"))})
    ]
    return searched(call, stacks, lambda stack: [stack["name"], *stack["tags"]])


def head(call: Call) -> Any:
    """What the page polls. `revision` changes with each event of the tree. `holders` are the stacks around it."""
    stack = call.client.show_stack(required(call, "stack"), resolve_outputs=False)
    line: list[messages.StackSummary] = [stack]
    while parent := line[0]["parent"]:
        line.insert(0, call.client.find_stack(parent))
    newest = call.client.list_events(
        line[0]["id"], {"nested_depth": messages.EVERY_DEPTH, "newest_first": True, "limit": 1}
    )
    revision = newest[0]["id"] if newest else None
    progress = call.client.watch_stack(line[0]["id"], revision)
    names = [line[0]["stack_name"], *map(_resource_name, line[1:], line)]
    return {
        **{key: value for key, value in stack.items() if key != "parameters"},
        "name": names[-1],
        "holders": [{"id": holder["id"], "name": name} for holder, name in zip(line[:-1], names, strict=False)],
        "waiting": stack.get("waiting", []),
        "revision": revision,
        "is_busy": progress["is_busy"],
        "is_interrupted": progress["is_interrupted"],
    }


def outputs(call: Call) -> Any:
    stack = call.client.show_stack(required(call, "stack"), resolve_outputs=False)
    is_going = stack["stack_status"].startswith("DELETE_")
    found = [] if is_going else call.client.list_outputs(stack["id"], with_values=True, masks=True)
    return {"outputs": list(map(_output, found)), "parameters": named_texts(_declared_first(stack["parameters"]))}


def _resource_name(nested: messages.StackSummary, parent: messages.StackSummary) -> str:
    """A nested stack is named after its parent and its resource, unless that would be too long."""
    return nested["stack_name"][len(parent["stack_name"]) + 1 : -_UNIQUE_ENDING] or nested["stack_name"]


def _output(output: messages.Output) -> dict[str, Any]:
    return {
        "name": output["output_key"],
        "description": "" if output["description"] == messages.NO_DESCRIPTION else output["description"],
        "text": text_of(output["output_value"]),
        "error": output.get("output_error"),
    }


def _declared_first(parameters: dict[str, str]) -> dict[str, str]:
    return dict(sorted(parameters.items(), key=lambda entry: entry[0].startswith(("OS::", "AWS::"))))
