"""YAML that every reader takes alike, for templates and manifests."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from heat_like.template.loading.dumping import PlainDumper, dump

# Some reader of YAML takes these for no text: 1e3 and 0o7 in 1.2, y and n in Go.
_DOUBTFUL = re.compile(r"[-+.]?\d[\w.:+-]*|[yYnN]|=")


class _Dumper(PlainDumper):
    def represent_str(self, text: str) -> yaml.ScalarNode:
        is_block = "\n" in text and text.replace("\n", "").isprintable()
        style = "|" if is_block else None if text.isprintable() and not _DOUBTFUL.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(document: Any) -> str:
    return dump(document, _Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def comment(lines: Iterable[str]) -> str:
    """No text can end the comment."""
    return "".join(f"# {line if line.isprintable() else json.dumps(line)}\n" for line in lines)
