"""`auth_strategy = http_basic`: passwords from an htpasswd file, projects and roles from the settings."""

import base64

import falcon
from falcon import Request

from heat_like.api.auth.caller import Caller
from heat_like.api.auth.htpasswd import Htpasswd
from heat_like.errors import HeatLikeError
from heat_like.settings import HttpBasic

_EVERY_PROJECT = "*"
# Keystone's own implications.
_IMPLIED = {"admin": ("member", "reader"), "member": ("reader",)}


class BasicLogin:
    def __init__(self, settings: HttpBasic) -> None:
        if not settings.htpasswd_file:
            raise HeatLikeError("auth_strategy is http_basic, but [http_basic] htpasswd_file is not set")
        self._passwords = Htpasswd(settings.htpasswd_file)
        self._grants: dict[str, list[tuple[str, str]]] = {}
        for grant in settings.grants:
            if len(parts := [part.strip() for part in grant.split(":")]) != 3 or not all(parts):
                raise HeatLikeError(f'"{grant}" is not USER:PROJECT:ROLE ([http_basic] grants)')
            self._grants.setdefault(parts[0], []).append((parts[1], parts[2].lower()))

    def identify(self, request: Request, project: str) -> Caller:
        _refuse_other_pages(request)
        user, password = _credentials(request.auth or "")
        if not user or not self._passwords.accepts(user, password):
            raise falcon.HTTPUnauthorized(
                description="the request needs a valid user name and password",
                challenges=['Basic realm="heat-like", charset="UTF-8"'],
            )
        if grants := self._grants.get(user, []):
            granted = {role for where, role in grants if where in (project, _EVERY_PROJECT)}
        else:
            granted = {"member"} if project == user else set()
        return Caller(
            user_id=user,
            user_name=user,
            project_id=project if granted else None,
            roles=tuple(granted.union(*(_IMPLIED.get(role, ()) for role in granted))),
            is_admin_project=(_EVERY_PROJECT, "admin") in grants,
        )

    def projects(self, caller: Caller) -> list[str]:
        if grants := self._grants.get(caller.user_name):
            return list(dict.fromkeys(project for project, _ in grants if project != _EVERY_PROJECT))
        return [caller.user_name]


def _refuse_other_pages(request: Request) -> None:
    """A browser repeats a password that it was once given, whichever page sends the request. Links may be followed."""
    origin = request.get_header("Origin")
    if origin is not None and _address(origin.partition("://")[2]) != _address(request.netloc):
        raise HeatLikeError("the Origin header is foreign", "Forbidden")
    follows_link = request.method == "GET" and request.get_header("Sec-Fetch-Dest") == "document"
    if request.get_header("Sec-Fetch-Site") in ("cross-site", "same-site") and not follows_link:
        raise HeatLikeError("the request comes from a foreign page", "Forbidden")


def _address(netloc: str) -> str:
    """A proxy may have ended TLS, so neither the scheme nor its usual port counts."""
    return netloc.lower().removesuffix(":80").removesuffix(":443")


def _credentials(header: str) -> tuple[str, bytes]:
    scheme, _, encoded = header.partition(" ")
    try:
        user, _, password = base64.b64decode(encoded.strip(), validate=True).partition(b":")
        return (user.decode(), password) if scheme.lower() == "basic" else ("", b"")
    except ValueError:
        return "", b""
