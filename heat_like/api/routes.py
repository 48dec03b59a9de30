"""The routes of Heat's Orchestration API v1. Each translates to RPC calls, and adds Heat's links to the answer."""

from typing import Any
from urllib.parse import quote

import falcon
from falcon import Request, Response

from heat_like.api import bodies
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client, messages
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings
from heat_like.template.problems import MALFORMED

_STACK = "/v1/{project}/stacks/{name}/{stack}"
_STACK_FILTERS = ("id", "name", "status", "action", "owner_id")
_EVENT_FILTERS = ("resource_name", "resource_type", "resource_action", "resource_status")
_DEEPEST = 1000


class Routes:
    def __init__(self, transport: Transport, settings: Settings) -> None:
        self._transport, self._settings = transport, settings

    def add_to(self, app: falcon.App[Request, Response]) -> None:
        routes = {
            "/v1/{project}/validate": "validate",
            "/v1/{project}/stacks": "stacks",
            "/v1/{project}/stacks/{name}": "lookup",
            _STACK: "stack",
            f"{_STACK}/actions": "actions",
            f"{_STACK}/template": "template",
            f"{_STACK}/outputs": "outputs",
            f"{_STACK}/outputs/{{key:path}}": "output",
            f"{_STACK}/resources": "resources",
            f"{_STACK}/resources/{{resource}}": "resource",
            f"{_STACK}/events": "events",
        }
        for path, suffix in routes.items():
            app.add_route(path, self, suffix=suffix)

    def on_post_validate(self, request: Request, response: Response, project: str) -> None:
        source = bodies.stack_source(bodies.read_body(request, self._settings))
        response.media = self._client(project).validate_template(source)

    def on_get_stacks(self, request: Request, response: Response, project: str) -> None:
        query: messages.StackQuery = {
            "filters": _filters(request, _STACK_FILTERS),
            "show_nested": _flag(request, "show_nested", False),
            "show_deleted": _flag(request, "show_deleted", False),
        }
        if (limit := _number(request, "limit")) is not None:
            query["limit"] = limit
        if marker := request.get_param("marker"):
            query["marker"] = marker
        stacks = self._client(project).list_stacks(query)
        response.media = {"stacks": [_linked_stack(request, project, stack) for stack in stacks]}

    def on_post_stacks(self, request: Request, response: Response, project: str) -> None:
        body = bodies.read_body(request, self._settings)
        if (name := bodies.field(body, "stack_name", str)) is None:
            raise HeatLikeError("the request has no stack_name", MALFORMED)
        accepted = self._client(project).create_stack(name, bodies.stack_source(body), bodies.stack_options(body))
        response.status, response.location = falcon.HTTP_201, (url := _stack_url(request, project, accepted))
        response.media = {"stack": {"id": accepted["id"], "links": _links(self=url)}}

    def on_get_lookup(self, request: Request, response: Response, project: str, name: str) -> None:
        url = _stack_url(request, project, self._client(project).show_stack(name, resolve_outputs=False))
        raise falcon.HTTPFound(f"{url}?{request.query_string}" if request.query_string else url)

    on_put_lookup = on_patch_lookup = on_delete_lookup = on_get_lookup

    def on_get_stack(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        detail = self._client(project).show_stack(stack, _flag(request, "resolve_outputs", True))
        description = detail["description"] or "No description"
        extras = {
            "description": description,
            "template_description": description,
            "capabilities": [],
            "notification_topics": [],
        }
        response.media = {"stack": _linked_stack(request, project, detail) | extras}

    def on_put_stack(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        body = bodies.read_body(request, self._settings)
        options = bodies.stack_options(body)
        options["existing"] = request.method == "PATCH"
        self._client(project).update_stack(stack, bodies.stack_source(body), options)
        response.status = falcon.HTTP_202
        response.media = {"code": "202 Accepted", "title": "Accepted", "message": "The update has started."}

    on_patch_stack = on_put_stack

    def on_delete_stack(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        self._client(project).delete_stack(stack)
        response.status = falcon.HTTP_204

    def on_post_actions(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        actions = list(bodies.read_body(request, self._settings))
        if actions not in (["cancel_update"], ["cancel_without_rollback"]):
            raise HeatLikeError("the body must name one action: cancel_update or cancel_without_rollback", MALFORMED)
        self._client(project).cancel_stack(stack, rollback=actions == ["cancel_update"])
        response.text = "null"

    def on_get_template(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        response.media = self._client(project).show_template(stack)

    def on_get_outputs(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        response.media = {"outputs": self._client(project).list_outputs(stack)}

    def on_get_output(
        self, request: Request, response: Response, project: str, name: str, stack: str, key: str
    ) -> None:
        response.media = {"output": self._client(project).show_output(stack, key)}

    def on_get_resources(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        resources = self._client(project).list_resources(stack, {"nested_depth": _nested_depth(request)})
        response.media = {"resources": [_linked_resource(request, project, resource) for resource in resources]}

    def on_get_resource(
        self, request: Request, response: Response, project: str, name: str, stack: str, resource: str
    ) -> None:
        found = self._client(project).show_resource(stack, resource, request.get_param_as_list("with_attr"))
        response.media = {"resource": _linked_resource(request, project, found)}

    def on_get_events(self, request: Request, response: Response, project: str, name: str, stack: str) -> None:
        query: messages.EventQuery = {
            "filters": _filters(request, _EVENT_FILTERS),
            "nested_depth": _nested_depth(request),
            "newest_first": request.get_param("sort_dir") != "asc",
            "marker": request.get_param("marker"),
        }
        if (limit := _number(request, "limit")) is not None:
            query["limit"] = limit
        events = self._client(project).list_events(stack, query)
        response.media = {"events": [_linked_event(request, project, event) for event in events]}

    def _client(self, project: str) -> Client:
        return Client(self._transport, project)


def _filters(request: Request, names: tuple[str, ...]) -> dict[str, list[str]]:
    return {name: values for name in names if (values := request.get_param_as_list(name))}


def _flag(request: Request, name: str, default: bool) -> bool:
    return bodies.truth(name, request.get_param(name) or default)


def _number(request: Request, name: str) -> int | None:
    return None if (value := request.get_param(name)) is None else bodies.whole_number(name, value)


def _nested_depth(request: Request) -> int:
    return _DEEPEST if request.get_param("nested_depth") == "MAX" else _number(request, "nested_depth") or 0


def _stack_url(request: Request, project: str, stack: messages.StackRef) -> str:
    return f"{request.prefix}/v1/{quote(project, safe='')}/stacks/{quote(stack['stack_name'], safe='')}/{stack['id']}"


def _links(**urls: str) -> list[dict[str, str]]:
    return [{"href": url, "rel": relation} for relation, url in urls.items()]


def _linked_stack(request: Request, project: str, stack: messages.StackSummary) -> dict[str, Any]:
    links = _links(self=_stack_url(request, project, stack))
    return {**stack, "stack_owner": None, "stack_user_project_id": None, "links": links}


def _linked_resource(request: Request, project: str, resource: messages.Resource) -> dict[str, Any]:
    name, stack_url = resource["resource_name"], _stack_url(request, project, resource["stack"])
    links = _links(self=f"{stack_url}/resources/{quote(name, safe='')}", stack=stack_url)
    if nested := resource["nested_stack"]:
        links += _links(nested=_stack_url(request, project, nested))
    hidden = ("stack", "nested_stack") if resource["parent_resource"] else ("stack", "nested_stack", "parent_resource")
    return {key: value for key, value in resource.items() if key not in hidden} | {
        "logical_resource_id": name,
        "links": links,
    }


def _linked_event(request: Request, project: str, event: messages.Event) -> dict[str, Any]:
    name, stack_url = event["resource_name"], _stack_url(request, project, event["stack"])
    links = _links(resource=f"{stack_url}/resources/{quote(name, safe='')}", stack=stack_url)
    return {key: value for key, value in event.items() if key != "stack"} | {
        "logical_resource_id": name,
        "links": links,
    }
