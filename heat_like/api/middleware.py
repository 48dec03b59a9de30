"""What happens to every request, whatever its route."""

import logging
import re
import uuid
from typing import Any

import falcon
from falcon import Request, Response

LOG = logging.getLogger(__name__)

REQUEST_ID = "X-Openstack-Request-Id"
_WELL_FORMED_ID = re.compile(r"req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HOST = re.compile(r"([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_PREFIX = re.compile(r"(/[A-Za-z0-9._~-]+)+")


def new_request_id() -> str:
    return f"req-{uuid.uuid4()}"


class RequestIds:
    """As in other OpenStack services, an answer has an id of its own, and the log ties it to the caller's."""

    def process_response(self, request: Request, response: Response, resource: object, succeeded: bool) -> None:
        response.set_header(REQUEST_ID, own_id := new_request_id())
        if (status := response.status_code) >= 400:
            given = request.get_header(REQUEST_ID, default="")
            ids = f"{given} {own_id}" if _WELL_FORMED_ID.fullmatch(given) else own_id
            level, crash = logging.ERROR if status >= 500 else logging.WARNING, request.context.get("crash")
            LOG.log(level, "[%s] %s %s: %d", ids, request.method, _path_for_log(request), status, exc_info=crash)


def keep_crash(request: Request, response: Response, error: Exception, params: dict[str, Any]) -> None:
    """RequestIds logs it. falcon's own handler would log the URL, which can hold a token."""
    request.context.crash = error
    raise falcon.HTTPInternalServerError()


class BehindProxy:
    """Makes a request look as the caller sent it to the proxy, so that links lead back through the proxy."""

    def process_request(self, request: Request, response: Response) -> None:
        scheme, host = request.forwarded_scheme, request.forwarded_host
        if scheme in ("http", "https"):
            request.env["wsgi.url_scheme"] = scheme
        if _HOST.fullmatch(host):
            request.env["HTTP_HOST"] = host
        if _PREFIX.fullmatch(prefix := request.get_header("X-Forwarded-Prefix", default="").rstrip("/")):
            request.env["SCRIPT_NAME"] = prefix + request.root_path


def _path_for_log(request: Request) -> str:
    """A signal URL is a secret, and so is one with a slip in it."""
    if request.uri_template is None:
        return "(no route)"
    return request.uri_template if "{token" in request.uri_template else ascii(request.path[:500])[1:-1]
