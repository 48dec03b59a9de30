"""Tells templates from the other files of a Git repository, and finds those that bear on a changed one."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from heat_like import entry_points
from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.sources.data_files import read_map
from heat_like.sources.names import absolute
from heat_like.template.loading.document import load_map
from heat_like.template.loading.files import TEMPLATE_SUFFIXES

TEMPLATE, ENVIRONMENT = "template", "environment"
# Many other tools have a section "parameters" too.
_ENVIRONMENT_KEYS = frozenset(("parameter_defaults", "parameter_merge_strategies", "resource_registry"))
# Sections that mark a template with no version, if its types look like this.
_TYPES_IN = {"Resources": r"""\bType["']?\s*:\s*["']?\w+::\w""", "resources": r"""\btype["']?\s*:\s*["']?OS::"""}


def kind_of(path: str, limits: Limits) -> str | None:
    """A file that cannot be parsed is known by its keys, so that a broken template is not taken for something else."""
    try:
        with open(path, "rb") as file:
            content = file.read(limits.max_file_size)
    except (OSError, ValueError):
        return TEMPLATE  # a CSAR's folder, or else the check says what is wrong
    if path.endswith(".csar"):
        return TEMPLATE
    text = content.decode(json.detect_encoding(content), "replace")
    marks = {name.partition(".")[0] for name in entry_points.TEMPLATES.names}
    marks |= {section for section, pattern in _TYPES_IN.items() if section in text and re.search(pattern, text)}
    if not any(key in text for key in marks | _ENVIRONMENT_KEYS):
        return None
    try:
        data = load_map(text, path, limits, "a file").data
        keys = {key for key, value in data.items() if key not in _TYPES_IN or isinstance(value, dict)}
    except HeatLikeError:
        is_json = re.match(r'\s*\{\s*"', text)
        keys = set(re.findall(r'"(\w+)"\s*:' if is_json else r"""(?m)^["']?(\w+)["']?[ \t]*:""", text))
    return TEMPLATE if keys & marks else ENVIRONMENT if keys & _ENVIRONMENT_KEYS else None


def possible_users(doubted: list[str], given: list[str], limits: Limits) -> list[str]:
    """The other templates that name one of these files, or name a file that does."""
    found, seen, others = [], set(map(absolute, doubted)), set(map(absolute, given))
    while doubted:
        naming = [path for path in _files_holding(map(os.path.basename, doubted)) if absolute(path) not in seen]
        seen.update(map(absolute, naming))
        doubted = [path for path in naming if kind_of(path, limits) == TEMPLATE]
        found += [path for path in doubted if absolute(path) not in others]
    return found


def mapped_types(limits: Limits) -> set[str]:
    """The names and globs that any environment maps, even for a single resource."""
    mapped, pending = set[str](), []
    for path in _files_holding(["resource_registry"]):
        with suppress(HeatLikeError):  # its own check says why
            pending.append(read_map(path, limits, "an environment").data.get("resource_registry"))
    for entries in pending:
        if isinstance(entries, dict):
            mapped.update(name for name, target in entries.items() if isinstance(target, str))
            pending += entries.values()
    return mapped


def _files_holding(texts: Iterable[str]) -> list[str]:
    """The repository's templates and environments that hold any of the texts. Outside one, there are none."""
    patterns = b"\n".join(filter(None, set(map(os.fsencode, texts))))
    command = ["git", "grep", "--no-color", "--no-full-name", "-lzF", "-f", "-", "--"]
    command += [f":/*{suffix}" for suffix in TEMPLATE_SUFFIXES]
    try:
        listed = subprocess.run(command, input=patterns, capture_output=True, check=False).stdout
    except OSError:
        return []
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]
