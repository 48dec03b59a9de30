"""The WSGI application: its guard, and Heat's error bodies."""

from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import falcon
from falcon import Request, Response

from heat_like.api.routes import Routes
from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
# Any other kind is the caller's fault.
_STATUSES = {
    "Forbidden": 403,
    "EntityNotFound": 404,
    "NotFound": 404,
    "ResourceNotFound": 404,
    "StackExists": 409,
    "ActionInProgress": 409,
    "InternalError": 500,
    "StoreError": 503,
    "Unavailable": 503,
}


class _LoopbackOnly:
    """There is no authentication, so a web page in a browser on this machine must not reach the API."""

    def process_request(self, request: Request, response: Response) -> None:
        for header, prefix in (("Host", "//"), ("Origin", "")):
            if (value := request.get_header(header)) is not None and _host_of(prefix + value) not in _LOOPBACK_NAMES:
                raise HeatLikeError(
                    f"this server answers only on loopback, and the {header} header is foreign", "Forbidden"
                )


def make_app(transport: Transport, settings: Settings) -> falcon.App[Request, Response]:
    app: falcon.App[Request, Response] = falcon.App(middleware=[_LoopbackOnly()])
    app.req_options.strip_url_path_trailing_slash = True
    app.add_error_handler(HeatLikeError, _on_our_error)
    app.set_error_serializer(_on_http_error)
    Routes(transport, settings).add_to(app)
    return app


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _on_our_error(request: Request, response: Response, error: HeatLikeError, params: dict[str, Any]) -> None:
    _write_error(response, _STATUSES.get(error.kind, 400), error.kind, error.message)


def _on_http_error(request: Request, response: Response, error: falcon.HTTPError) -> None:
    status = HTTPStatus(error.status_code)
    _write_error(response, status, f"HTTP{status.phrase.replace(' ', '')}", error.description or status.description)


def _write_error(response: Response, code: int, kind: str, message: str) -> None:
    status = HTTPStatus(code)
    response.status = int(code)
    response.media = {
        "code": int(code),
        "title": status.phrase,
        "explanation": status.description,
        "error": {"type": kind, "message": message, "traceback": None},
    }
