"""Writes values as YAML."""

from typing import Any

import yaml


class PlainDumper(yaml.SafeDumper):
    """Values that functions share would otherwise come out as anchors."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def dump(value: Any, dumper: type[PlainDumper] = PlainDumper, **options: Any) -> str:
    text: str = yaml.dump(value, Dumper=dumper, **options)
    # Only a line of its own is the end-of-document marker; a value may end in dots too.
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text
