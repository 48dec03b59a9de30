"""Sends the page's files and its data, with the headers that keep both safe in a browser."""

import hashlib
import json
from functools import cache
from pathlib import Path

import falcon
from falcon import Request, Response

from heat_like.api.access import Access
from heat_like.api.page import views
from heat_like.api.routes.call import Call
from heat_like.settings import Settings

_TYPES = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
_HEADERS = {
    # With Trusted Types and no policy for them, a browser refuses every way of parsing text as markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class SafetyHeaders:
    def process_response(self, request: Request, response: Response, resource: object, succeeded: bool) -> None:
        if isinstance(resource, Files | Answers):
            response.set_headers(_HEADERS)


class Files:
    """The page, its scripts and its styles. They hold nothing of any stack."""

    def __init__(self, access: Access, settings: Settings) -> None:
        self._access, self._settings = access, settings

    def on_get_page(self, request: Request, response: Response) -> None:
        # A browser asks for a password by itself. For a token it needs the page's form.
        if self._settings.service.auth_strategy != "keystone":
            self._access.identify(request)
        # Relative addresses hold behind any prefix, but start from a different folder with a slash at the end.
        folder = b"static" if request.env["PATH_INFO"].endswith("/") else b"ui/static"
        response.content_type, response.cache_control = falcon.MEDIA_HTML, ["no-store"]
        response.data = _files()["index.html"].replace(b"{static}", folder)

    def on_get(self, request: Request, response: Response, name: str) -> None:
        if name not in _files() or not (kind := _TYPES.get(Path(name).suffix)):
            raise falcon.HTTPNotFound()
        response.content_type, response.cache_control = kind, ["no-cache"]
        _send_if_changed(request, response, _files()[name])

    on_head_page, on_head = on_get_page, on_get


class Answers:
    """The data of each view, for a caller who passes its rules."""

    def __init__(self, access: Access, settings: Settings) -> None:
        self._access, self._settings = access, settings

    def on_get(self, request: Request, response: Response, view: str) -> None:
        if view not in views.VIEWS:
            raise falcon.HTTPNotFound()
        response.cache_control = ["no-store"]
        rules, answer = views.VIEWS[view]
        path = {"project": request.get_param("project", required=True)} if rules else {}
        call = Call(request, response, path, self._access, self._settings)
        for rule in rules:
            call.admit(rule)
        _send_if_changed(request, response, json.dumps(answer(call)).encode())


@cache
def _files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(__file__).with_name("static").iterdir()}


def _send_if_changed(request: Request, response: Response, body: bytes) -> None:
    response.etag = tag = hashlib.sha256(body).hexdigest()[:32]
    if tag in (request.if_none_match or ()):
        response.status = 304
    else:
        response.data = body
