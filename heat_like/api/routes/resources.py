"""Lists, shows, signals and marks the resources of a stack."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes.call import Call, links, url_below, without
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages
from heat_like.template.problems import MALFORMED

_FILTERS = ("name", "id", "type", "action", "status", "physical_resource_id")


def index(call: Call) -> Any:
    if unknown := sorted(call.request.params.keys() - {"nested_depth", "with_detail", *_FILTERS}):
        raise HeatLikeError(f"Invalid filter parameters {unknown}; the filters are: {', '.join(_FILTERS)}", MALFORMED)
    query: messages.ResourceQuery = {
        "filters": call.filters(_FILTERS),
        "nested_depth": call.nested_depth(),
        "with_detail": call.flag("with_detail"),
    }
    return {"resources": [_linked(call, resource) for resource in call.client.list_resources(call.stack, query)]}


def show(call: Call) -> Any:
    resource = call.client.show_resource(call.stack, call.path["resource"], call.texts("with_attr"))
    return {"resource": _linked(call, resource)}


def metadata(call: Call) -> Any:
    return {"metadata": call.client.show_metadata(call.stack, call.path["resource"])}


def signal(call: Call) -> None:
    call.client.signal_resource(call.stack, call.path["resource"], bodies.read_json(call.request, call.settings))


def mark(call: Call) -> None:
    stack, body = call.stack, call.body
    if unknown := sorted(body.keys() - {"mark_unhealthy", "resource_status_reason"}):
        raise HeatLikeError(f"Invalid keys in resource mark unhealthy: {', '.join(unknown)}", MALFORMED)
    is_unhealthy = bodies.truth("mark_unhealthy", bodies.required(body, "mark_unhealthy", bool, str))
    reason = bodies.field(body, "resource_status_reason", str) or ""
    call.client.mark_resource(stack, call.path["resource"], is_unhealthy, reason)


def _linked(call: Call, resource: messages.Resource) -> dict[str, Any]:
    name, stack_url = resource["resource_name"], call.stack_url(resource["stack"])
    urls = {"self": url_below(stack_url, "resources", name), "stack": stack_url}
    if nested := resource["nested_stack"]:
        urls["nested"] = call.stack_url(nested)
    # The metadata has a route, and a policy rule, of its own.
    shown = without(resource, "stack", "nested_stack", "metadata")
    if not resource["parent_resource"]:
        del shown["parent_resource"]
    return shown | {"logical_resource_id": name, "links": links(**urls)}
