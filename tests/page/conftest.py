import os
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from heat_like.api.app import make_app
from heat_like.api.server import Server
from heat_like.config import read_settings
from heat_like.settings import Api
from tests.api.hosts import api_with
from tests.page.chromium import find_chromium, running_chromium
from tests.support import require

PATIENCE = 30_000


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
    expect.set_options(timeout=PATIENCE)
    with running_chromium() as started:
        yield started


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
def visit(browser, host):
    """Opens a URL in a browser of its own. No page may do anything but read from its origin, or have a script fail."""
    contexts, faults = [], []

    def run(url, **options):
        origin = "/".join(url.split("/")[:3]) + "/"
        contexts.append(browser.new_context(**{"viewport": {"width": 1200, "height": 800}, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda one: (one.method == "GET" and one.url.startswith(origin)) or faults.append(one))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        # What the content security policy has stopped is told only here.
        page.on("console", lambda line: line.text.startswith("Failed to load resource") or faults.append(line))
        page.opening = page.goto(url)
        return page

    yield run
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def show(visit, host):
    """Opens a place in the project `demo`, such as `stack/events`."""
    return lambda place="", **options: visit(f"{host()}/ui#/demo/{place}", **options)
