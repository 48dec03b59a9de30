"""Puts the WSGI application together."""

from collections.abc import Sequence

import falcon
from falcon import Request, Response

from heat_like.api import fetch
from heat_like.api.access import Access
from heat_like.api.auth.loopback import LoopbackOnly
from heat_like.api.faults import add_error_handling
from heat_like.api.health import HealthCheck
from heat_like.api.middleware import BehindProxy, RequestIds, keep_crash
from heat_like.api.page import add_page
from heat_like.api.routes import add_routes
from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings


def make_app(
    transport: Transport, settings: Settings, config_files: Sequence[str] = ()
) -> falcon.App[Request, Response]:
    """`config_files` are where `settings` came from; keystonemiddleware and oslo.policy read their sections there."""
    fetch.check_settings(settings)
    app: falcon.App[Request, Response] = falcon.App(middleware=[RequestIds()])
    app.req_options.strip_url_path_trailing_slash = True
    if settings.service.auth_strategy == "none":
        if settings.api.behind_proxy:
            raise HeatLikeError("[api] behind_proxy needs an auth_strategy: all who reach the proxy would be admins")
        app.add_middleware(LoopbackOnly())
    elif settings.api.behind_proxy:
        app.add_middleware(BehindProxy())
    app.add_error_handler(Exception, keep_crash)
    add_error_handling(app)
    access = Access(transport, settings, config_files)
    add_routes(app, access, settings)
    add_page(app, access, settings)
    app.add_route("/healthcheck", HealthCheck(access.public_client()))
    return app
