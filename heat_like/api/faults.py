"""Writes errors with Heat's statuses and body."""

import json
from http import HTTPStatus
from typing import Any

import falcon
from falcon import Request, Response

from heat_like.errors import HeatLikeError

# Any other kind is a bad request.
_STATUSES = {
    "NotAuthenticated": 401,
    "Forbidden": 403,
    "InvalidTenant": 403,
    "EntityNotFound": 404,
    "HTTPNotFound": 404,
    "NotFound": 404,
    "PhysicalResourceNotFound": 404,
    "ResourceNotAvailable": 404,
    "ResourceNotFound": 404,
    "SnapshotNotFound": 404,
    "ActionInProgress": 409,
    "StackExists": 409,
    "InternalError": 500,
    "StoreError": 503,
    "Unavailable": 503,
    "UnsupportedVersion": 503,
}
_EXPLANATIONS = {
    400: "The server could not comply with the request since it is either malformed or otherwise incorrect.",
    403: "Access was denied to this resource.",
    404: "The resource could not be found.",
    409: "There was a conflict when trying to complete your request.",
}


def add_error_handling(app: falcon.App[Request, Response]) -> None:
    app.add_error_handler(HeatLikeError, _on_our_error)
    app.set_error_serializer(_on_http_error)


def error_body(code: int, kind: str, message: str) -> dict[str, Any]:
    return {
        "code": code,
        "title": HTTPStatus(code).phrase,
        "explanation": _explanation(code),
        "error": {"type": kind, "message": message, "traceback": None},
    }


def _explanation(code: int) -> str:
    return _EXPLANATIONS.get(code, HTTPStatus(code).description)


def _on_our_error(request: Request, response: Response, error: HeatLikeError, params: dict[str, Any]) -> None:
    _write(response, _STATUSES.get(error.kind, 400), error.kind, error.message)


def _on_http_error(request: Request, response: Response, error: falcon.HTTPError) -> None:
    code = error.status_code
    _write(response, code, f"HTTP{HTTPStatus(code).phrase.replace(' ', '')}", error.description or _explanation(code))


def _write(response: Response, code: int, kind: str, message: str) -> None:
    response.status, response.content_type = code, falcon.MEDIA_JSON
    response.text = json.dumps(error_body(code, kind, message))
