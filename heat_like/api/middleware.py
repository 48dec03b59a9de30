"""What happens to every request, whatever its route."""

import logging
import re
import time
from typing import Any

import falcon
from falcon import Request, Response

from heat_like import metrics
from heat_like.tracing import new_request_id

LOG = logging.getLogger(__name__)

REQUEST_ID = "X-Openstack-Request-Id"
_WELL_FORMED_ID = re.compile(r"req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HOST = re.compile(r"([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_PREFIX = re.compile(r"(/[A-Za-z0-9._~-]+)+")


class RequestIds:
    """As in other OpenStack services, an answer has an id of its own, and the log ties it to the caller's."""

    def process_request(self, request: Request, response: Response) -> None:
        request.context.request_id, request.context.began = new_request_id(), time.monotonic()

    def process_response(self, request: Request, response: Response, resource: object, succeeded: bool) -> None:
        if "request_id" not in request.context:  # falcon has refused it before any middleware
            self.process_request(request, response)
        response.set_header(REQUEST_ID, own_id := request.context.request_id)
        status, seconds = response.status_code, time.monotonic() - request.context.began
        method = request.method if request.method in falcon.HTTP_METHODS else "other"
        metrics.HTTP_REQUESTS.record(method, request.uri_template or "", str(status), amount=seconds)
        usual = logging.DEBUG if request.method in ("GET", "HEAD") else logging.INFO
        if LOG.isEnabledFor(level := logging.ERROR if status >= 500 else logging.WARNING if status >= 400 else usual):
            given, crash = request.get_header(REQUEST_ID, default=""), request.context.get("crash")
            ids = f"{given} {own_id}" if _WELL_FORMED_ID.fullmatch(given) else own_id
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
