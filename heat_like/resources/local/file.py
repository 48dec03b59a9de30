"""Local::File."""

import contextlib
import hashlib
import os
import re
from pathlib import Path
from typing import Any

import six

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Attribute, Fault, Property, String
from heat_like.secrecy import within
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading import source


class _Mode(Property):
    def convert(self, value: Any, path: source.Path, faults: list[Fault]) -> Any:
        # A number cannot say whether it was written as 0644 or as 420.
        if not isinstance(value, str) or not re.fullmatch("0?[0-7]{3}", value):
            raise BadValue('it must be octal digits in quotes, such as "0644"')
        return value


class File(ResourceType):
    """A text file. It never takes over a file that is already there."""

    is_local = True
    safe_to_repeat = True
    repairs_in_place = True
    reference_attribute = "path"
    properties = {
        "path": String("Where to write it; missing folders are made.", required=True, shortest=1),
        "content": String("The text, written as UTF-8.", default="", updatable=True),
        "mode": _Mode('Its permissions: "0600" if the content is hidden, else "0644".', updatable=True),
    }
    attributes = {
        "path": Attribute("The absolute path."),
        "content": Attribute("What the file holds now; null if it is gone.", live=True),
        "sha256": Attribute("The hash of what was written."),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        if "\0" in properties["path"]:
            raise BadValue("path cannot hold a NUL character")

    def create(self, step: Step) -> Progress:
        """Only claims the path: it is stored before anything is written, so no crash can lose the file."""
        path = Path(os.path.abspath(Path(step.directory, os.path.expanduser(step.properties["path"]))))
        if os.path.lexists(path):
            raise _taken(path)
        return NotYet(step.physical_name, {"path": str(path)}, after=0)

    def poll_create(self, step: Step) -> Progress:
        path = Path(step.data["path"])
        try:
            _make_folders(path, step.spool)
            path.touch(0o600, exist_ok=step.attempt > 1)
        except OSError as error:
            _remove_folders(path, step.spool)
            raise _taken(path) if os.path.isfile(path) else _unwritable(path, error, left_nothing=True) from None
        return self.update(step)

    def update(self, step: Step) -> Progress:
        path, content = Path(step.data["path"]), six.ensure_binary(step.properties["content"])
        mode = step.properties["mode"] or ("600" if within(step.secrecy, "content") else "644")
        try:
            _make_folders(path, step.spool)
            with open(_draft(path), "wb", opener=_open_privately) as draft:
                draft.write(content)
                draft.flush()
                os.fchmod(draft.fileno(), int(mode, 8))
                os.fsync(draft.fileno())
            _draft(path).replace(path)
        except OSError as error:
            raise _unwritable(path, error) from None
        return Done(data=step.data | {"sha256": hashlib.sha256(content).hexdigest()})

    def delete(self, step: Step) -> Progress:
        path = Path(step.data["path"])
        try:
            for doomed in (_draft(path), path):
                with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                    doomed.unlink()
        except OSError as error:
            raise StepFailed(f"cannot delete {path}: {error.strerror}") from None
        _remove_folders(path, step.spool)
        return Done()

    def check(self, step: Step) -> Progress:
        if "path" not in step.data:  # an external resource: nothing was written
            return Done()
        path = Path(step.data["path"])
        try:
            content = path.read_bytes()
        except OSError as error:
            raise StepFailed(f"cannot read {path}: {error.strerror}") from None
        if content != six.ensure_binary(step.properties["content"]):
            raise StepFailed(f"{path} has been changed")
        return Done()

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        if not isinstance(step.data.get("path"), str):
            raise StepFailed("its resource_data has no path")
        return Done()

    def attribute(self, step: Step, name: str) -> Any:
        if name != "content" or "path" not in step.data:
            return super().attribute(step, name)
        try:
            return six.ensure_text(Path(step.data["path"]).read_bytes(), errors="replace")
        except FileNotFoundError:
            return None


def _make_folders(path: Path, spool: str) -> None:
    """Note each folder that is made, so that the last file to leave it removes it, whichever that is."""
    for folder in path.parents:
        if not folder.exists():
            Path(spool).mkdir(mode=0o700, exist_ok=True)
            _note_of(folder, spool).touch()
    path.parent.mkdir(parents=True, exist_ok=True)


def _remove_folders(path: Path, spool: str) -> None:
    for folder in path.parents:
        if (note := _note_of(folder, spool)).exists():
            with contextlib.suppress(OSError):  # one that holds anything else stays
                folder.rmdir()
            if not os.path.lexists(folder):
                note.unlink(missing_ok=True)


def _note_of(folder: Path, spool: str) -> Path:
    return Path(spool, f"folder-{_digest(folder)}")


def _draft(path: Path) -> Path:
    """Not named after the file, whose name may already be as long as a name can be."""
    return path.with_name(f".heat-like-{_digest(path)[:16]}")


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def _open_privately(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW, 0o600)


def _taken(path: Path) -> StepFailed:
    return StepFailed(f"{path} already exists, and this resource did not make it", left_nothing=True)


def _unwritable(path: Path, error: OSError, left_nothing: bool = False) -> StepFailed:
    return StepFailed(f"cannot write {path}: {error.strerror}", left_nothing=left_nothing)
