"""`auth_strategy = keystone`: keystonemiddleware checks the token."""

import logging
from typing import Any

import falcon
import webob
from falcon import Request
from keystonemiddleware import auth_token

from heat_like.api.auth.caller import Caller
from heat_like.errors import HeatLikeError

LOG = logging.getLogger(__name__)

_SECTION = "keystone_authtoken"
# Without these, a silent Keystone holds a request for ever, and a credential with access rules is refused.
_DEFAULTS = {"http_connect_timeout": 10, "http_request_max_retries": 1, "service_type": "orchestration"}
# The middleware sees nothing else of a request, so no other header can count. Access rules match method and path.
_SHOWN = ("HTTP_X_AUTH_TOKEN", "HTTP_X_SERVICE_TOKEN", "REQUEST_METHOD", "SCRIPT_NAME", "PATH_INFO")


class KeystoneLogin:
    def __init__(self, conf: Any) -> None:
        conf.register_opts(dict(auth_token.list_opts())[_SECTION], group=_SECTION)
        for name, value in _DEFAULTS.items():
            conf.set_default(name, value, group=_SECTION)
        try:
            if not conf[conf[_SECTION].auth_section or _SECTION].auth_type:
                raise ValueError("auth_type is not set")
            # To delay the decision would make a Keystone that is down look like a bad token.
            options = {"oslo_config_config": conf, "delay_auth_decision": False}
            self._middleware = auth_token.AuthProtocol(webob.Response(), options)
        except Exception as error:  # each of Keystone's login plug-ins has its own
            raise HeatLikeError(f"[{_SECTION}] cannot be used: {error}") from None

    def identify(self, request: Request, project: str) -> Caller:
        shown = {key: request.env[key] for key in _SHOWN if key in request.env}
        for key in _SHOWN[:2]:
            # One that cannot be sent on to Keystone would look like a fault of Keystone's.
            if not ((token := shown.get(key, "")).isascii() and token.isprintable() and 0 < len(token.strip()) < 4096):
                shown.pop(key, None)
        probe = webob.Request.blank("/", shown)
        try:
            reply = probe.get_response(self._middleware)
        except Exception as error:
            LOG.error("Keystone could not check a token: %s: %s", type(error).__name__, error)
            raise _unavailable() from None
        if reply.status_int == 401:
            raise falcon.HTTPUnauthorized(
                description="the request needs a valid Keystone token", challenges=[reply.headers["WWW-Authenticate"]]
            )
        if reply.status_int != 200:
            raise _unavailable()
        user = probe.environ["keystone.token_auth"].user
        return Caller(
            user_id=user.user_id,
            user_name=user.username,
            project_id=user.project_id,
            roles=tuple(user.role_names),
            is_admin_project=user.is_admin_project,
            project_name=user.project_name,
            user_domain_id=user.user_domain_id,
            project_domain_id=user.project_domain_id,
            token=shown["HTTP_X_AUTH_TOKEN"].strip(),
        )

    def projects(self, caller: Caller) -> list[str]:
        return [caller.project_id] if caller.project_id else []


def _unavailable() -> HeatLikeError:
    return HeatLikeError("Keystone cannot check the token now", "Unavailable")
