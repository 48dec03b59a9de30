"""The reference of settings, from the fields of `heat_like.settings`."""

from collections.abc import Iterator
from typing import Any

from heat_like.config import list_options
from tools.reference.markdown import bounds, code, codes, link_to, prose, sentences, table


def pages() -> dict[str, Iterator[str]]:
    return {"settings.md": _page()}


def _page() -> Iterator[str]:
    sections = list_options()
    yield "# Settings"
    yield "[Server and settings](../server.md#settings) says where they are read from."
    yield ", ".join(link_to(f"[{section}]") for section, _ in sections)
    for section, options in sections:
        yield f"## `[{section}]`"
        yield table(["Setting", "Default", "Meaning"], map(_row, options))


def _row(option: Any) -> list[str]:
    choices = getattr(option.type, "choices", None)
    default = ",".join(option.default) if isinstance(option.default, list) else option.default
    meaning = sentences(
        prose(option.help, f"the setting {option.name}"),
        choices and f"One of {codes(choices)}.",
        bounds(getattr(option.type, "min", None), getattr(option.type, "max", None)),
    )
    return [code(option.name), "" if default == "" else code(default), meaning]
