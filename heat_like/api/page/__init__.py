"""The read-only web page at /ui. Its routes are private: only the scripts of the same release call them."""

import falcon
from falcon import Request, Response

from heat_like.api.access import Access
from heat_like.api.page.serving import Answers, Files, SafetyHeaders
from heat_like.settings import Settings


def add_page(app: falcon.App[Request, Response], access: Access, settings: Settings) -> None:
    app.add_middleware(SafetyHeaders())
    files = Files(access, settings)
    app.add_route("/ui", files, suffix="page")
    app.add_route("/ui/static/{name}", files)
    app.add_route("/ui/data/{view}", Answers(access, settings))
