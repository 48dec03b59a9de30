"""The WSGI application and its guard."""

from urllib.parse import urlsplit

import falcon
from falcon import Request, Response

from heat_like.api.access import Access
from heat_like.api.faults import add_error_handling
from heat_like.api.routes import add_routes
from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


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
    add_error_handling(app)
    add_routes(app, Access(transport, settings), settings)
    return app


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
