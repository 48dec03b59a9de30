"""Reads the manual's pages: their fenced blocks, their links and their anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = [README, *sorted((REPOSITORY / "docs").rglob("*.md"))]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    """That of the opening fence."""
    file_name: str | None
    """From a comment `<!-- file: NAME -->` just above it."""


@dataclass(frozen=True)
class Page:
    blocks: list[Block]
    links: list[str]
    anchors: set[str]


@cache
def read_page(path: Path) -> Page:
    tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))
    blocks, links, headings = [], [], []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            named = before and before.type == "html_block" and re.fullmatch(r"<!-- file: (\S+) -->\s*", before.content)
            blocks.append(Block(token.info.strip(), token.content, token.map[0] + 1, named[1] if named else None))
        elif token.type == "inline":
            links += filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in token.children))
            if before.type == "heading_open":
                headings.append("".join(child.content for child in token.children))
    return Page(blocks, links, _anchors(headings))


def _anchors(headings):
    """As GitHub makes them: a heading that comes again gets a number."""
    counts = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{number}" if number else slug for slug, count in counts.items() for number in range(count)}
