"""Takes docs/ui.png: the web page while examples/web-shop is being created.

Run it as `python -m tools.screenshot`. It needs the `test` extra, and Chromium.
"""

import subprocess
import tempfile

from tests.page.chromium import running_chromium
from tests.support import COMMAND, REPOSITORY, serving

EXAMPLE, PICTURE = REPOSITORY / "examples/web-shop", REPOSITORY / "docs/ui.png"
# For a few seconds the first web server is ready and the second is not, so the graph has three states.
MOMENT = "[aria-label^='web/0, '].complete"


def main() -> None:
    with tempfile.TemporaryDirectory() as state, serving(state) as (_, endpoint), running_chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 690}, device_scale_factor=1.4, locale="en-GB")
        page.goto(endpoint.replace("/v1/", "/ui#/"))
        files = ["-t", EXAMPLE / "shop.yaml", "-e", EXAMPLE / "demo-types.yaml"]
        subprocess.run([*COMMAND, "stack", "create", "shop", *files, "--url", endpoint], check=True)
        page.goto(f"{page.url}/shop/graph?all=yes")
        page.wait_for_selector(MOMENT)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
