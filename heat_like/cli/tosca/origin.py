"""Remembers where a deployment's template lies, and notices when its files change."""

import json
import os
from dataclasses import asdict, dataclass, field

from heat_like.cli.saving import save
from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Limits
from heat_like.sources.csar import open_files, read_meta

_FILE = "origin.json"


@dataclass
class Origin:
    """The stack has `tag` too, so that a record which a killed command left behind is not taken for its own."""

    tag: str
    typed: str
    path: str
    state_folder: str
    # For a CSAR: the entry template's name in it, and its TOSCA.meta.
    entry: str | None = None
    meta: dict[str, str] = field(default_factory=dict)
    # Sizes and times, since the digest of a small file would give its secret away.
    stamps: dict[str, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, typed: str, source: StackSource, state_folder: str, limits: Limits) -> "Origin":
        path = typed if "://" in typed else os.path.abspath(typed)
        origin = cls(f"origin:{os.urandom(8).hex()}", typed, path, state_folder)
        names = {source["template_name"], *source["files"]}
        if package := open_files(typed, limits):
            origin.entry, origin.meta = os.path.relpath(source["template_name"], package.root), read_meta(package)
        if package and package.is_zip:
            names = {path}
        else:  # a folder among the dependencies may gain a file
            names |= {os.path.dirname(name) for name in names} - {os.path.dirname(source["template_name"])}
        origin.stamps = {name: _stamp(name) for name in names}
        return origin

    @classmethod
    def load(cls, state_folder: str, tags: list[str]) -> "Origin | None":
        try:
            with open(os.path.join(state_folder, _FILE), "rb") as file:
                origin = cls(**json.load(file))
        except (OSError, ValueError, TypeError):
            return None
        return origin if origin.tag in tags else None

    def save(self, state_folder: str) -> None:
        save(os.path.join(state_folder, _FILE), json.dumps(asdict(self)))

    def present_path(self, state_folder: str) -> str:
        """A project that was moved or copied has taken its template along."""
        beside = os.path.normpath(os.path.join(state_folder, os.path.relpath(self.path, self.state_folder)))
        return beside if os.path.exists(beside) else self.path

    def is_unchanged(self, state_folder: str) -> bool:
        is_in_place = self.present_path(state_folder) == self.path
        return is_in_place and all(_stamp(name) == stamp for name, stamp in self.stamps.items())

    def gone_files(self) -> list[str]:
        return sorted(name for name, stamp in self.stamps.items() if stamp and not _stamp(name))


def _stamp(name: str) -> list[int]:
    try:
        status = os.stat(name)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
