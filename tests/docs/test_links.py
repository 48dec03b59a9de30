from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, README, read_page
from tests.support import REPOSITORY


def local_links(path):
    for link in read_page(path).links:
        if not (url := urlsplit(link)).scheme:
            yield link, (path.parent / unquote(url.path)).resolve() if url.path else path, unquote(url.fragment)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(REPOSITORY)))
def test_each_link_leads_somewhere(path):
    broken = [
        link
        for link, target, anchor in local_links(path)
        if not target.exists() or (anchor and anchor not in read_page(target).anchors)
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    reached = [README]
    for path in reached:
        reached += {target for _, target, _ in local_links(path) if target in PAGES} - set(reached)
    assert sorted(set(PAGES) - set(reached)) == []
