"""The routes of Heat's Orchestration API v1. Each translates to RPC calls, and gives the answer Heat's form."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace

import falcon
from falcon import Request, Response

from heat_like.api.access import Access
from heat_like.api.routes.call import Call
from heat_like.api.routes.table import ROUTES, Route
from heat_like.settings import Settings

__all__ = ["ROUTES", "Route", "add_routes"]

# Some servers decode an escaped slash, and some do not.
_STACK_BY_ARN = re.compile(
    r"(/v1/[^/]+/stacks)/arn:openstack:heat::[^/:]*:stacks(?:/|%2[Ff])([^/]+?)(?:/|%2[Ff])([^/%]+)(/.+)?", re.S
)


def add_routes(app: falcon.App[Request, Response], access: Access, settings: Settings) -> None:
    responders: dict[str, dict[str, Callable[..., None]]] = defaultdict(dict)
    for route in ROUTES:
        responders[route.path][f"on_{route.method.lower()}"] = _responder(route, access, settings)
    for path, by_method in responders.items():
        app.add_route(path, SimpleNamespace(**by_method))
    app.add_middleware(_ArnRewriter())


class _ArnRewriter:
    """Clients put a nested stack's reference, which is an ARN, where a stack's name or `name/id` goes."""

    def process_request(self, request: Request, response: Response) -> None:
        if match := _STACK_BY_ARN.fullmatch(request.path):
            stacks, name, stack_id, rest = match.groups()
            request.path = f"{stacks}/{name}/{stack_id}{rest}" if rest else f"{stacks}/{stack_id}"


def _responder(route: Route, access: Access, settings: Settings) -> Callable[..., None]:
    def respond(request: Request, response: Response, **path: str) -> None:
        call = Call(request, response, path, access, settings)
        rule = route.rule
        if route.narrower_rule:
            call.authorize("stacks:lookup")  # a stranger's body is not read
            rule = route.narrower_rule(call) or rule
        call.admit(rule)
        response.status = route.status
        answer = route.handler(call)
        if response.status_code != 204:
            response.text = json.dumps(answer)

    return respond
