"""The machine's own Chromium, which reaches nothing but loopback."""

import os
import shutil
import tempfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_FLAGS = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    # Parts of the window that are web pages themselves, and take a third of the time.
    "--disable-features=InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,"
    "SpareRendererForSitePerProcess,BackForwardCache,RenderDocument,PaintHolding,OptimizationHints,Translate",
]


def find_chromium():
    given = os.environ.get("HEAT_LIKE_TEST_CHROMIUM")
    return next(filter(None, map(shutil.which, [given] if given else ["chromium", "chromium-browser"])), None)


@contextmanager
def running_chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, sync_playwright() as playwright:
        variables = {**os.environ, "HOME": home}
        with playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS, env=variables) as browser:
            yield browser
