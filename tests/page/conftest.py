import os
import threading
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from heat_like.api.app import make_app
from heat_like.api.server import Server
from heat_like.config import read_settings
from heat_like.settings import Api
from tests.api.hosts import api_with
from tests.page.chromium import find_chromium, running_chromium
from tests.support import require


@pytest.fixture
def read(engine):
    """Gives the data of a view of the engine's stack, as the page's scripts get it."""
    api = api_with(engine.transport, "")

    def run(view, **query):
        reply = api.get(f"/ui/data/{view}", params={"project": "demo", "stack": engine.id, **query})
        assert reply.status_code == 200, reply.text
        return reply.json

    return run


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: Playwright keeps an event loop going in this thread."""
    require(find_chromium(), "needs Chromium: see HEAT_LIKE_TEST_CHROMIUM")
    expect.set_options(timeout=30_000)
    with running_chromium() as started:
        yield started


@pytest.fixture(scope="module")
def shared_page(browser):
    """A new window costs more than most tests. Each test has an origin of its own, so they share no storage."""
    return browser.new_page()


@pytest.fixture
def host(engine):
    """Serves the engine's API with some settings, and gives its origin. `around` wraps the WSGI application."""
    with ExitStack() as servers:

        def start(config="", around=lambda application: application):
            Path("page.conf").write_text(config)
            files = [os.path.abspath("page.conf")]
            server = Server(Api(port=0), around(make_app(engine.transport, read_settings(files), files)))
            server.expiration_interval = 0.02  # it notices no sooner that it is to stop
            server.prepare()
            threading.Thread(target=server.serve, daemon=True).start()
            servers.callback(server.stop)
            return f"http://127.0.0.1:{server.bind_addr[1]}"

        yield start


@pytest.fixture
def visit(browser, shared_page, host):
    """Opens a URL. No page may do anything but read from its origin, or have a script fail.

    With a `password`, the browser gives that and the `user` when it is asked for them.
    """
    faults = []
    with ExitStack() as pages:

        def run(url, width=1000, user=None, password=None):
            def on_request(request):
                if (request.method, origin_of(request.url)) != ("GET", origin_of(url)):
                    faults.append(request)

            def on_console(line):  # what the content security policy has stopped is told only here
                if not line.text.startswith("Failed to load resource"):
                    faults.append(line)

            def on_fault(fault):
                faults.append(fault)

            page = shared_page
            if password:
                page = browser.new_page(http_credentials={"username": user, "password": password})
                pages.callback(page.close)
            pages.callback(page.goto, "about:blank")
            listeners = {"request": on_request, "console": on_console, "pageerror": on_fault, "dialog": on_fault}
            for event, listener in listeners.items():
                page.on(event, listener)
                pages.callback(page.remove_listener, event, listener)
            page.set_viewport_size({"width": width, "height": 700})
            page.goto(url)
            return page

        yield run
    assert faults == []


@pytest.fixture
def show(visit, host):
    """Opens a place in the project `demo`, such as `stack/events`."""
    return lambda place="", **options: visit(f"{host()}/ui#/demo/{place}", **options)


def origin_of(url):
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port
