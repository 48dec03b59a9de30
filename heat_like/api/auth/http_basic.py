"""`auth_strategy = http_basic`: passwords from an htpasswd file, projects and roles from the settings."""

import base64

import falcon
from falcon import Request

from heat_like.api.auth.caller import Caller
from heat_like.api.auth.htpasswd import Htpasswd
from heat_like.api.auth.loopback import host_of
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
        # A browser repeats a password that it was once given, whichever page sends the request.
        if (origin := request.get_header("Origin")) is not None and host_of(origin) != host_of(f"//{request.netloc}"):
            raise HeatLikeError("the Origin header is foreign", "Forbidden")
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


def _credentials(header: str) -> tuple[str, bytes]:
    scheme, _, encoded = header.partition(" ")
    try:
        user, _, password = base64.b64decode(encoded.strip(), validate=True).partition(b":")
        return (user.decode(), password) if scheme.lower() == "basic" else ("", b"")
    except ValueError:
        return "", b""
