"""The files that come with a template, and how one names another."""

import posixpath
from collections.abc import Mapping
from urllib.parse import urljoin

TEMPLATE_SUFFIXES = (".yaml", ".yml", ".template", ".json")
# Either marks the top folder of a CSAR.
META_FILES = ("TOSCA-Metadata/TOSCA.meta", "TOSCA.meta")

Files = Mapping[str, str]


def join(base: str, name: str) -> str:
    """What `name` means when it is written in the file `base`."""
    if "://" in name:
        return name
    if "://" in base:
        try:
            return urljoin(base, name)
        except ValueError:
            return name
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), name))


def find(files: Files, base: str, name: str) -> str | None:
    """The key of the file that `base` calls `name`.

    Heat's clients rewrite names to the keys that they send. Ours sends texts unchanged, so errors keep their lines.
    """
    if name in files:
        return name
    return joined if (joined := join(base, name)) in files else None
